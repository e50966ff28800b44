#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "itemsim/array.hpp"
#include "itemsim/ids.hpp"

namespace itemsim {

/// An item, by its column, with its score.
struct alignas(8) Entry {
  std::int32_t item;
  float score;

  friend bool operator==(const Entry&, const Entry&) = default;
};

/// A ranked list for each row: best first, equal scores by column. Scores are positive, but for Fill::popular's.
/// Move-only, because the lists point into blocks that it owns.
class Lists {
 public:
  Lists() = default;
  /// That many empty lists.
  explicit Lists(std::int32_t rows) : lists_(rows) {}
  Lists(Lists&&) = default;
  Lists& operator=(Lists&&) = default;
  Lists(const Lists&) = delete;
  Lists& operator=(const Lists&) = delete;
  ~Lists() = default;

  [[nodiscard]] std::int32_t size() const { return static_cast<std::int32_t>(lists_.size()); }
  std::span<const Entry> operator[](std::int32_t row) const { return lists_[row]; }
  /// The lists' total length.
  [[nodiscard]] std::int64_t entries() const;

  /// Takes over memory for lists to point into. Its address does not change.
  void adopt(Array<Entry> block) { blocks_.push_back(std::move(block)); }
  /// Points a row at part of an adopted block. Threads may set different rows at once.
  void set(std::int32_t row, std::span<const Entry> list) { lists_[row] = list; }

  friend bool operator==(const Lists& left, const Lists& right);

 private:
  Array<std::span<const Entry>> lists_;
  std::vector<Array<Entry>> blocks_;
};

/// Lists with their ids: each item's neighbours, or each user's recommendations.
struct NamedLists {
  std::shared_ptr<const Ids> row_ids;  ///< one a list
  std::shared_ptr<const Ids> item_ids;
  Lists lists;
  /// The rows that were asked for, rising, if not all were. The others are empty and not written.
  std::optional<Array<std::int32_t>> listed;
};

}  // namespace itemsim
