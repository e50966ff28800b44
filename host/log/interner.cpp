#include "log/interner.hpp"

#include <algorithm>
#include <bit>
#include <functional>

#include "base/parallel.hpp"
#include "itemsim/errors.hpp"

namespace itemsim {
namespace {

constexpr int kAddressBits = 48;
constexpr std::uint64_t kAddressMask = (std::uint64_t{1} << kAddressBits) - 1;
constexpr int kFirstTableBits = 4;
constexpr std::size_t kBatch = 64;
constexpr std::int64_t kSerialsAtOnce = 256;

template <class T>
T* address_in(std::uint64_t word) {
  return reinterpret_cast<T*>(word & kAddressMask);  // NOLINT(performance-no-int-to-ptr): a tagged pointer
}

std::uint64_t fold_product(std::uint64_t left, std::uint64_t right) {
  const auto product = static_cast<__uint128_t>(left) * right;
  return static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64);
}

// Differs from run to run, so that no log collides every time. No result depends on it.
const auto kHashSeed = fold_product(reinterpret_cast<std::uintptr_t>(&kAddressMask), 0x9e3779b97f4a7c15);

// The top 16 bits are the tag, the lowest pick the shard, and those above them the slot.
[[gnu::always_inline]] inline std::uint64_t table_hash(std::string_view text) {
  constexpr std::uint64_t kOdd = 0xd6e8feb86659fd93;
  const char* at = text.data();
  const char* end = at + text.size();
  std::uint64_t state = kHashSeed + text.size();
  std::uint64_t first = 0;
  std::uint64_t last = 0;
  if (text.size() >= 8) {
    for (; end - at > 16; at += 16) {
      state = fold_product(load_word<std::uint64_t>(at) ^ kOdd, load_word<std::uint64_t>(at + 8) ^ state);
    }
    first = load_word<std::uint64_t>(std::min(at, end - 8));
    last = load_word<std::uint64_t>(end - 8);
  } else if (text.size() >= 4) {
    first = load_word<std::uint32_t>(at);
    last = load_word<std::uint32_t>(end - 4);
  } else {
    for (; at < end; ++at) first = first << 8 | static_cast<unsigned char>(*at);
  }
  return fold_product(fold_product(first ^ kOdd, last ^ state), kOdd);
}

// Unlike memcmp, reads no cache line that the id does not reach into.
inline bool has_text(const InternedId& id, std::string_view text) {
  if (id.size != text.size()) return false;
  if (text.size() < 8) return std::equal(text.begin(), text.end(), id.text().begin(), std::equal_to());
  const auto differ = [&](std::size_t at) {
    return load_word<std::uint64_t>(&text[at]) ^ load_word<std::uint64_t>(id.text().data() + at);
  };
  const std::size_t last = text.size() - 8;
  for (std::size_t at = 0; at < last; at += 8) {
    if (differ(at) != 0) return false;
  }
  return differ(last) == 0;
}

std::uint64_t read_slot(std::uint64_t& slot) { return std::atomic_ref(slot).load(std::memory_order_acquire); }

// From `place` on, the first slot that is empty or has the hash's tag.
std::uint64_t next_candidate(std::uint64_t* slots, std::uint64_t mask, std::uint64_t hash, std::uint64_t& place) {
  for (;; ++place) {
    const std::uint64_t slot = read_slot(slots[place & mask]);
    if (slot == 0 || (slot ^ hash) >> kAddressBits == 0) return slot;
  }
}

// The id, or null with `place` at the empty slot where it belongs.
const InternedId* find(std::uint64_t* slots, std::uint64_t mask, std::string_view text, std::uint64_t hash,
                       std::uint64_t& place) {
  for (;; ++place) {
    const auto* id = address_in<const InternedId>(next_candidate(slots, mask, hash, place));
    if (id == nullptr || has_text(*id, text)) return id;
  }
}

}  // namespace

Interner::Interner(int workers) : shards_(kShards), workers_(workers) {
  for (int shard = 0; shard < kShards; ++shard) grow(shard, kFirstTableBits, workers_[0]);
}

Interner::Table Interner::table_of(std::uint64_t shard) const {
  const std::uint64_t word = tables_[shard].load(std::memory_order_acquire);
  return {address_in<Slot>(word), (std::uint64_t{1} << (word >> kAddressBits)) - 1};
}

void Interner::intern(std::span<const Request> requests, int worker) {
  std::array<std::uint64_t, kBatch> hashes;
  std::array<const InternedId*, kBatch> candidates;
  for (std::size_t first = 0; first < requests.size(); first += kBatch) {
    const auto batch = requests.subspan(first, std::min(kBatch, requests.size() - first));
    for (std::size_t at = 0; at < batch.size(); ++at) {
      const std::uint64_t hash = hashes[at] = table_hash(batch[at].text);
      const Table table = table_of(hash % kShards);
      __builtin_prefetch(&table.slots[(hash >> kShardBits) & table.mask]);
    }
    for (std::size_t at = 0; at < batch.size(); ++at) {
      const Table table = table_of(hashes[at] % kShards);
      std::uint64_t place = hashes[at] >> kShardBits;
      // Without a branch, which would often be guessed wrong.
      place += static_cast<int>((read_slot(table.slots[place & table.mask]) ^ hashes[at]) >> kAddressBits != 0);
      candidates[at] = address_in<const InternedId>(next_candidate(table.slots, table.mask, hashes[at], place));
      if (candidates[at] == nullptr) continue;
      __builtin_prefetch(candidates[at]);
      __builtin_prefetch(reinterpret_cast<const char*>(candidates[at] + 1) + batch[at].text.size() - 1);
    }
    for (std::size_t at = 0; at < batch.size(); ++at) {
      const InternedId* id = candidates[at];
      if (id == nullptr || !has_text(*id, batch[at].text)) id = insert(batch[at].text, hashes[at], workers_[worker]);
      *batch[at].code = ~id->serial;
    }
  }
}

const InternedId* Interner::insert(std::string_view text, std::uint64_t hash, Worker& worker) {
  const std::uint64_t shard = hash % kShards;
  Table table = table_of(shard);
  std::uint64_t place = hash >> kShardBits;
  if (const InternedId* id = find(table.slots, table.mask, text, hash, place)) return id;

  const std::lock_guard lock(shards_[shard].mutex);
  table = table_of(shard);
  if (2 * shards_[shard].size > table.mask) table = grow(shard, std::popcount(table.mask) + 1, worker);
  place = hash >> kShardBits;
  if (const InternedId* id = find(table.slots, table.mask, text, hash, place)) return id;
  const InternedId* id = store(text, worker);
  std::atomic_ref(table.slots[place & table.mask])
      .store((hash & ~kAddressMask) | reinterpret_cast<std::uintptr_t>(id), std::memory_order_release);
  ++shards_[shard].size;
  return id;
}

const InternedId* Interner::store(std::string_view text, Worker& worker) {
  if (worker.next_serial == worker.serial_end) {
    worker.next_serial = next_serial_.fetch_add(kSerialsAtOnce);
    worker.serial_end = worker.next_serial + kSerialsAtOnce;
  }
  if (worker.next_serial >= INT32_MAX) throw InputError("a log can have at most 2147483647 users, and as many items");
  InternedId* id = worker.ids.take(1 + (text.size() + sizeof(InternedId) - 1) / sizeof(InternedId));
  *id = {static_cast<std::int32_t>(worker.next_serial++), static_cast<std::uint32_t>(text.size())};
  std::ranges::copy(text, reinterpret_cast<char*>(id + 1));
  return id;
}

Interner::Table Interner::grow(std::uint64_t shard, int bits, Worker& worker) {
  constexpr std::uint64_t kAhead = 32;
  const Table table{worker.tables.take(std::size_t{1} << bits), (std::uint64_t{1} << bits) - 1};
  std::fill_n(table.slots, table.mask + 1, 0);
  const Table old = table_of(shard);
  for (std::uint64_t at = 0; old.slots != nullptr && at <= old.mask; ++at) {
    __builtin_prefetch(address_in<const InternedId>(old.slots[(at + kAhead) & old.mask]));
    if (old.slots[at] == 0) continue;
    std::uint64_t place = table_hash(address_in<const InternedId>(old.slots[at])->text()) >> kShardBits;
    while (table.slots[place & table.mask] != 0) ++place;
    table.slots[place & table.mask] = old.slots[at];
  }
  tables_[shard].store(static_cast<std::uint64_t>(bits) << kAddressBits | reinterpret_cast<std::uintptr_t>(table.slots),
                       std::memory_order_release);
  return table;
}

Array<IdHandle> Interner::release(int threads) {
  std::array<std::uint64_t, kShards + 1> starts{};
  for (int shard = 0; shard < kShards; ++shard) starts[shard + 1] = starts[shard] + shards_[shard].size;
  Array<IdHandle> ids(starts.back());
  parallel_tasks(kShards, threads, [&](std::int64_t shard, int /*worker*/) {
    const Table table = table_of(shard);
    std::uint64_t next = starts[shard];
    for (const Slot slot : std::span(table.slots, table.mask + 1)) {
      if (slot != 0) ids[next++].id = address_in<const InternedId>(slot);
    }
  });
  for (Worker& worker : workers_) worker.tables = {};
  return ids;
}

}  // namespace itemsim
