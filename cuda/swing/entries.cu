#include <bit>

#include "swing/entries.cuh"

namespace itemsim::gpu {
namespace {

// On a sparse log most items come up once in a row, and sorting them would be most of the work. A
// table for each such row has two bits a slot: seen, and seen again.
struct Sightings {
  const std::int64_t* offsets;  // of each row's words; a row without any keeps all its entries
  std::uint32_t* words;
};

constexpr int kSlotsAWord = 16;
constexpr std::int64_t kMostWordsARow = 1 << 27;  // whose slots can be numbered in 32 bits

enum class Pass { mark, count, write };

struct EntryJob {
  SwingRows<DeviceBackend> rows;
  BatchView batch;
  const std::int32_t* users;  // by member
  Sightings sightings;
  std::int64_t* counts;
  int item_bits;
  int row_shift;  // rows that do not fit in a key share its top bits
  std::uint32_t* keys;
  std::int32_t* entries;
  std::int32_t* member_of_entry;
};

// A warp a member.
template <Pass kPass>
__global__ void entries_kernel(const EntryJob job) {
  const std::int64_t member = grid_thread() / kWarp;
  if (member >= job.batch.members.entries) return;
  const std::int32_t row = job.batch.row_of_member[member];
  const std::int32_t own_item = job.batch.items[row];
  std::uint32_t* words = job.sightings.words + job.sightings.offsets[row];
  const auto slots =
      static_cast<std::uint32_t>(kSlotsAWord * (job.sightings.offsets[row + 1] - job.sightings.offsets[row]));
  const Segments<DeviceBackend>& histories = job.rows.histories.rows;
  const std::int32_t user = job.users[member];
  if (kPass != Pass::write && slots == 0) {
    if (kPass == Pass::count && lane_index() == 0) job.counts[member + 1] = histories.length(user) - 1;
    return;
  }

  std::int64_t out = kPass == Pass::write ? job.batch.entry_offsets[member] : 0;
  for (std::int64_t base = histories.offsets[user], end = histories.offsets[user + 1]; base < end; base += kWarp) {
    const std::int32_t item = base + lane_index() < end ? job.rows.histories.indices[base + lane_index()] : own_item;
    const std::uint32_t slot = __umulhi(item * kSpreadingFactor, slots);
    const std::uint32_t seen = 1U << (2 * (slot % kSlotsAWord));
    if (kPass == Pass::mark) {
      if (item != own_item && (atomicOr(words + slot / kSlotsAWord, seen) & 3 * seen) == seen)
        atomicOr(words + slot / kSlotsAWord, 2 * seen);
      continue;
    }
    const bool keep = item != own_item && (slots == 0 || (words[slot / kSlotsAWord] & 2 * seen) != 0);
    const unsigned kept = __ballot_sync(kAllLanes, keep);
    if (kPass == Pass::write && keep) {
      const std::int64_t entry = out + __popc(kept & ((1U << lane_index()) - 1));
      job.keys[entry] = static_cast<std::uint32_t>(row >> job.row_shift) << job.item_bits | item;
      job.entries[entry] = static_cast<std::int32_t>(entry);
      job.member_of_entry[entry] = static_cast<std::int32_t>(member);
    }
    out += __popc(kept);
  }
  if (kPass == Pass::count && lane_index() == 0) job.counts[member + 1] = out;
}

DeviceVector<std::int32_t> list_members(DeviceBackend& backend, SwingRows<DeviceBackend> rows,
                                        const std::int32_t* items, std::int32_t count, SwingBatch& batch) {
  batch.member_offsets =
      backend.offsets_of(count, [=] ITEMSIM_SHARED(std::int64_t row) { return rows.members.rows.length(items[row]); });
  const Segments<DeviceBackend> members{batch.member_offsets.data(), count,
                                        backend.read(batch.member_offsets.data() + count)};
  batch.row_of_member = backend.make<std::int32_t>(members.entries);
  batch.weights = backend.make<float>(members.entries);
  auto users = backend.make<std::int32_t>(members.entries);
  backend.each_entry(members, [=, row_of = batch.row_of_member.data(), weight_of = batch.weights.data(),
                               user_of = users.data()] __device__(std::int64_t row, std::int64_t member) {
    const std::int32_t item = items[row];
    const std::int32_t user = rows.members.indices[rows.members.rows.offsets[item] + member - members.offsets[row]];
    row_of[member] = static_cast<std::int32_t>(row);
    weight_of[member] = rows.member_weight(item, user);
    user_of[member] = user;
  });
  batch.view = {items, members, batch.row_of_member.data(), batch.weights.data()};
  return users;
}

// The sort was stable, so the entries of one key are in the order of their rows and members.
void find_later_members(DeviceBackend& backend, const DeviceVector<std::int32_t>& entries, SwingBatch& batch) {
  const auto count = static_cast<std::int64_t>(entries.size());
  batch.later = backend.make<Later>(count);
  backend.each(
      count, [=, view = batch.view, entry_at = entries.data(), later = batch.later.data()] __device__(std::int64_t at) {
        const std::uint32_t key = view.keys[at];
        std::int64_t last = at;
        if (at + 1 < count && view.keys[at + 1] == key) {
          const std::int64_t row_end = view.members.offsets[view.row_of_member[view.grouped_members[at]] + 1];
          const auto in_group = [&](std::int64_t other) {
            return other < count && view.keys[other] == key && view.grouped_members[other] < row_end;
          };
          std::int64_t step = 1;
          for (; in_group(last + step); step *= 2) last += step;
          for (step /= 2; step > 0; step /= 2) last += in_group(last + step) ? step : 0;
        }
        later[entry_at[at]] = {static_cast<std::uint32_t>(at + 1), static_cast<std::uint32_t>(last + 1)};
      });
  batch.view.later = batch.later.data();
}

}  // namespace

SwingBatch group_entries(DeviceBackend& backend, SwingRows<DeviceBackend> rows, const std::int32_t* items,
                         std::int32_t count, int tile) {
  SwingBatch batch;
  const auto users = list_members(backend, rows, items, count, batch);
  const std::int64_t members = batch.view.members.entries;
  const Grid warps{divide_up(members * kWarp, kPlainThreads), kPlainThreads};

  const auto word_offsets = backend.offsets_of(count, [=] ITEMSIM_SHARED(std::int64_t row) {
    const auto products = static_cast<std::int64_t>(rows.products[items[row]]);
    return products < rows.histories.columns / 2 ? lesser<std::int64_t>(products, kMostWordsARow) : 0;
  });
  const auto words = backend.zeros<std::uint32_t>(backend.read(word_offsets.data() + count));
  batch.entry_offsets = backend.zeros<std::int64_t>(members + 1);
  batch.view.entry_offsets = batch.entry_offsets.data();
  EntryJob job{rows, batch.view, users.data(), {word_offsets.data(), words.data()}, batch.entry_offsets.data()};
  if (!words.empty()) launch(backend.workspace(), entries_kernel<Pass::mark>, warps, job);
  launch(backend.workspace(), entries_kernel<Pass::count>, warps, job);
  backend.add_up(batch.entry_offsets);

  const std::int64_t total = backend.read(batch.entry_offsets.data() + members);
  batch.keys = backend.make<std::uint32_t>(total);
  auto entries = backend.make<std::int32_t>(total);
  auto member_of_entry = backend.make<std::int32_t>(total);
  // A few bits of the row keep its groups near each other; all of them would cost a pass of the sort.
  job.item_bits = std::bit_width(static_cast<std::uint32_t>(rows.histories.columns));
  const int row_bits = std::bit_width(static_cast<std::uint32_t>(count - 1));
  const int key_bits =
      lesser<int>(job.item_bits + row_bits, lesser<std::int64_t>(divide_up(job.item_bits + 4, 8) * 8, 32));
  job.row_shift = job.item_bits + row_bits - key_bits;
  job.keys = batch.keys.data();
  job.entries = entries.data();
  job.member_of_entry = member_of_entry.data();
  launch(backend.workspace(), entries_kernel<Pass::write>, warps, job);
  backend.sort_pairs(batch.keys, entries, key_bits);

  batch.grouped_members = backend.make<std::int32_t>(total);
  batch.slots = backend.make<std::uint16_t>(total);
  backend.each(total, [=, view = batch.view, entry_at = entries.data(), member_of = member_of_entry.data(),
                       whole = batch.grouped_members.data(), slots = batch.slots.data()] __device__(std::int64_t at) {
    const std::int32_t member = member_of[entry_at[at]];
    whole[at] = member;
    slots[at] =
        static_cast<std::uint16_t>(4 * ((member - view.members.offsets[view.row_of_member[member]]) & (tile - 1)));
  });
  member_of_entry = {};
  batch.view.keys = batch.keys.data();
  batch.view.item_mask = (1U << job.item_bits) - 1;
  batch.view.grouped_members = batch.grouped_members.data();
  batch.view.slots = batch.slots.data();
  find_later_members(backend, entries, batch);
  batch.sums = backend.zeros<std::uint64_t>(total);
  batch.view.sums = batch.sums.data();
  return batch;
}

}  // namespace itemsim::gpu
