// Small inputs, and the plain code that the tests compare with.
#pragma once

#include <cstdint>
#include <map>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "itemsim/evaluate.hpp"

namespace itemsim::eval {

// Items with ratings or scores.
using Scored = std::vector<std::pair<std::string, float>>;
using ScoredById = std::map<std::string, Scored>;

Log log_of(const ScoredById& histories);
// Each list must be best first.
NamedLists lists_of(const ScoredById& lists);
ScoredById plain(const NamedLists& lists);

// Ratings and scores are small multiples of 1/8, so that sums are exact and ties are common.
Matrix random_matrix(std::mt19937& random, std::int32_t users, std::int32_t items, int longest, int lowest_rating = 1);
Lists random_lists(std::mt19937& random, std::int32_t items, int longest);

// What history item `source` adds to `candidate` for `user`, if one lists the other.
std::optional<float> plain_term(const MatrixView& histories, const Lists& neighbors, const Ranking& ranking,
                                std::int32_t user, std::int32_t source, std::int32_t candidate);
std::vector<Entry> plain_recommendations(const MatrixView& histories, const Lists& neighbors,
                                         const RecommendParams<std::int32_t>& params, std::int32_t user);

// Every combination of scoring, history and fill.
std::vector<Ranking> all_rankings();

struct NoteTaker : Observer {
  void note(std::string_view text) override { notes.append(text).append("\n"); }
  void warning(std::string_view text) override { warnings.append(text).append("\n"); }
  std::string notes;
  std::string warnings;
};

}  // namespace itemsim::eval
