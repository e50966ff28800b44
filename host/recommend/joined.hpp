#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "itemsim/execution.hpp"
#include "itemsim/lists.hpp"
#include "itemsim/log.hpp"
#include "itemsim/recommend.hpp"

namespace itemsim::eval {

// A log and neighbour lists, renumbered to the union of their items. Whatever keeps its numbers is
// not copied, so both must outlive this.
class Joined {
 public:
  Joined(const Log& log, const NamedLists& neighbors, Scoring scoring, const Execution& execution);
  Joined(const Joined&) = delete;
  Joined& operator=(const Joined&) = delete;
  ~Joined() = default;

  [[nodiscard]] const std::shared_ptr<const Ids>& item_ids() const { return item_ids_; }
  [[nodiscard]] const MatrixView& histories() const { return histories_; }
  [[nodiscard]] const Lists& lists() const { return *lists_; }

 private:
  void renumber_histories(const Ids& old_ids, int threads);
  void renumber_lists(const NamedLists& neighbors, int threads);

  std::shared_ptr<const Ids> item_ids_;
  MatrixView histories_;
  const Lists* lists_;
  Array<std::int32_t> own_columns_;
  Lists own_lists_;
};

// Sorts `numbers`, removes repeats and returns them.
std::span<const std::int32_t> make_distinct(std::vector<std::int32_t>& numbers);

// `find_ids` for --exclude-items, with a note of how many are known, or a warning if none is.
std::vector<std::int32_t> excluded_items(const std::vector<std::string>& excluded, const Ids& ids,
                                         const Execution& execution);

// Throws an InputError that shows an id of each, unless `positions` finds some of `here` in `there`.
// `kind` is "user" or "item".
void require_overlap(std::span<const std::int32_t> positions, std::string_view kind, const Ids& here,
                     std::string_view here_name, const Ids& there, std::string_view there_name);

}  // namespace itemsim::eval
