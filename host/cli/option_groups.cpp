#include "cli/option_groups.hpp"

#include "itemsim/similarity.hpp"

namespace itemsim::cli {

void LabelOptions::declare(Arguments& arguments, std::string_view meaning) {
  arguments.add_input("--labels", file, meaning).is_required = false;
  arguments.add("--label-columns", columns, "Names the columns of --labels, by header or by position from 1",
                {.placeholder = "id=COLUMN,title=COLUMN"});
}

Labels LabelOptions::read(const std::string& encoding) const {
  if (file.empty() && !columns.empty()) throw OptionError("--label-columns has no effect without --labels");
  return file.empty() ? Labels() : read_labels(file, encoding, columns);
}

void NeighborOptions::declare(Arguments& arguments) {
  Argument& neighbors = arguments.add(
      "--neighbors", files, "Read the neighbours, or their shards, instead of computing them", {.placeholder = "FILE"});
  neighbors.group = Group::ranking;
  neighbors.is_input = neighbors.is_greedy = true;
  arguments.add_table(measure, {Group::similarity});
}

void NeighborOptions::check(const Arguments& arguments, Engine engine) const {
  if (!files.empty()) arguments.refuse("with --neighbors", {Group::measure, Group::engine, Group::device});
  validate(measure, engine);
}

}  // namespace itemsim::cli
