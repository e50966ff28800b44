// The users that count, by user and by item.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "base/csr.hpp"
#include "base/hashing.hpp"
#include "itemsim/array.hpp"
#include "itemsim/params.hpp"

namespace itemsim {

template <class Backend>
struct KeptUsers {
  Histories<Backend> histories;  // the caller's, or a view of the copy below
  OwnedCsr<Backend> by_item;

  OwnedCsr<Backend> copy;
  VectorOf<Backend, std::int64_t> row_counts;
};

// Empties the histories that the user limits drop. Under Swing's cap it also renumbers the users by
// their hash, so that an item's sample is its first users.
template <class Backend>
KeptUsers<Backend> keep_users(Backend& backend, Histories<Backend> all, const SimilarityParams& params) {
  if (params.values == Values::binary) all.csr.values = nullptr;
  KeptUsers<Backend> kept{.histories = all};
  if (params.min_user_items || params.max_user_items || params.max_item_users) {
    const std::int32_t users = all.csr.rows.count;
    VectorOf<Backend, std::int32_t> order;
    if (params.max_item_users) {
      const std::uint64_t seed = params.seed.value_or(0);
      order = backend.order_by(
          tabulate<std::uint64_t>(
              backend, users,
              [=] ITEMSIM_SHARED(std::int64_t user) {
                return seeded_hash(all.user_hashes != nullptr ? all.user_hashes[user] : decimal_id_hash(user), seed);
              }),
          64);
    }
    const std::int32_t* ordered = data_or_null(order);
    const std::int64_t least = params.min_user_items.value_or(0);
    const std::int64_t most = params.max_user_items.value_or(INT64_MAX);
    const auto source = [=] ITEMSIM_SHARED(std::int64_t user) { return ordered != nullptr ? ordered[user] : user; };
    kept.copy = gather_rows(backend, all.csr, users, source, [=] ITEMSIM_SHARED(std::int64_t user) {
      const std::int64_t length = all.csr.rows.length(source(user));
      return length >= least && length <= most ? length : 0;
    });
    kept.row_counts = tabulate<std::int64_t>(
        backend, users, [=] ITEMSIM_SHARED(std::int64_t user) { return all.row_count(source(user)); });
    kept.histories = {kept.copy.view(), kept.row_counts.data()};
  }
  kept.by_item = backend.transpose(kept.histories.csr);
  return kept;
}

// A subset of the items.
struct ItemFilter {
  const std::uint8_t* flags;  // null means all

  [[nodiscard]] ITEMSIM_SHARED bool contains(std::int64_t item) const { return flags == nullptr || flags[item] != 0; }
};

// The flags of an ItemFilter.
template <class Backend>
VectorOf<Backend, std::uint8_t> flag_items(Backend& backend, std::optional<std::span<const std::int32_t>> listed,
                                           std::int32_t items) {
  if (!listed) return {};
  Array<std::uint8_t> flags(items, 0);
  for (const std::int32_t item : *listed) flags[item] = 1;
  return backend.upload(std::span<const std::uint8_t>(flags));
}

}  // namespace itemsim
