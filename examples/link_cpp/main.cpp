// Splits a generated log, computes its neighbours, and measures their recall.
#include <iostream>
#include <itemsim/evaluate.hpp>
#include <itemsim/generate.hpp>
#include <itemsim/similarity.hpp>
#include <itemsim/split.hpp>

int main() try {
  // itemsim::read_rows("ratings.csv") reads a file instead.
  auto [train_rows, test_rows] = itemsim::split(itemsim::generate({.shape = itemsim::Shape::tiny}));
  const itemsim::Log train = itemsim::make_log(std::move(train_rows));
  const itemsim::Log test = itemsim::make_log(std::move(test_rows));

  const itemsim::NamedLists neighbors = itemsim::similarity(train, {.measure = itemsim::Measure::swing, .k = 50});
  const itemsim::Ids& ids = *neighbors.item_ids;
  for (const itemsim::Entry entry : neighbors.lists[0].first(3)) {
    std::cout << ids[0] << " is like " << ids[entry.item] << ": " << entry.score << '\n';
  }

  const double recall = itemsim::evaluate(train, test, neighbors, {.at = {100}}).at[0][itemsim::Metric::recall].value;
  std::cout << "recall@100: " << recall << '\n';
  return recall > 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
