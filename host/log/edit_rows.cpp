#include "log/edit_rows.hpp"

#include <algorithm>
#include <numeric>

namespace itemsim {
namespace {

template <class T>
void keep_values(Array<T>& column, std::span<const std::uint8_t> flags) {
  std::size_t kept = 0;
  for (std::size_t row = 0; row < column.size(); ++row) {
    column[kept] = column[row];
    kept += static_cast<std::size_t>(flags[row] != 0);
  }
  column.resize(kept);
}

void keep_ids(std::shared_ptr<const Ids>& ids, Array<std::int32_t>& column, std::span<const std::uint8_t> flags) {
  Array<std::uint8_t> stays(ids->size(), 1);
  for (const std::int32_t id : column) stays[id] = 0;
  keep_values(column, flags);
  for (const std::int32_t id : column) stays[id] = 1;

  auto kept = std::make_shared<Ids>();
  Array<std::int32_t> new_index(ids->size());
  for (std::int32_t id = 0; id < ids->size(); ++id) {
    new_index[id] = kept->size();
    if (stays[id] != 0) append_id(*kept, (*ids)[id]);
  }
  for (std::int32_t& id : column) id = new_index[id];
  ids = std::move(kept);
}

}  // namespace

std::int64_t keep_rows(Rows& rows, std::span<const std::uint8_t> flags) {
  keep_ids(rows.user_ids, rows.users, flags);
  keep_ids(rows.item_ids, rows.items, flags);
  keep_values(rows.ratings, flags);
  keep_values(rows.times, flags);
  return std::ssize(flags) - rows.size();
}

void respell_ids(std::shared_ptr<const Ids>& ids, Array<std::int32_t>& column,
                 const std::function<std::string_view(std::string_view)>& respell) {
  std::vector<std::string_view> texts(ids->size());
  for (std::int32_t id = 0; id < ids->size(); ++id) texts[id] = respell((*ids)[id]);
  Array<std::int32_t> order(ids->size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, id_before, [&](std::int32_t id) { return texts[id]; });

  auto merged = std::make_shared<Ids>();
  Array<std::int32_t> new_index(ids->size());
  for (const std::int32_t id : order) {
    if (merged->size() == 0 || (*merged)[merged->size() - 1] != texts[id]) append_id(*merged, texts[id]);
    new_index[id] = merged->size() - 1;
  }
  for (std::int32_t& id : column) id = new_index[id];
  ids = std::move(merged);
}

}  // namespace itemsim
