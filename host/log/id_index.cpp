#include "log/id_index.hpp"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <atomic>
#include <charconv>
#include <numeric>

#include "base/group_by.hpp"
#include "base/parallel.hpp"
#include "base/sort.hpp"

namespace itemsim {
namespace {

constexpr std::int64_t kRunsATask = 32;
constexpr int kNumberDigits = 8;

// Packs the ids that text_of(position, scratch) gives for the positions below `count`, leaving out
// empty ones, and calls placed(position, index) for each.
template <class TextOf, class Placed>
std::shared_ptr<const Ids> pack_ids(std::int64_t count, int threads, const TextOf& text_of, const Placed& placed) {
  constexpr std::int64_t kGrain = 1 << 14;
  struct Start {
    std::int32_t index = 0;
    std::int64_t byte = 0;
  };
  std::vector<Start> starts(count / kGrain + 2);
  parallel_ranges(count, kGrain, threads, [&](std::int64_t begin, std::int64_t end, int /*worker*/) {
    std::array<char, kNumberDigits> scratch;
    Start size;
    for (std::int64_t at = begin; at < end; ++at) {
      const std::int64_t length = std::ssize(text_of(at, scratch.data()));
      size = {size.index + (length > 0 ? 1 : 0), size.byte + length};
    }
    starts[begin / kGrain + 1] = size;
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin(), [](Start sum, Start size) {
    return Start{sum.index + size.index, sum.byte + size.byte};
  });

  auto ids = std::make_shared<Ids>();
  ids->bytes.resize(starts.back().byte);
  ids->offsets.resize(starts.back().index + std::int64_t{1});
  parallel_ranges(count, kGrain, threads, [&](std::int64_t begin, std::int64_t end, int /*worker*/) {
    std::array<char, kNumberDigits> scratch;
    Start next = starts[begin / kGrain];
    for (std::int64_t at = begin; at < end; ++at) {
      const std::string_view text = text_of(at, scratch.data());
      if (text.empty()) continue;
      std::ranges::copy(text, ids->bytes.data() + next.byte);
      placed(at, next.index);
      ids->offsets[++next.index] = next.byte += std::ssize(text);
    }
  });
  return ids;
}

std::string_view decimal(std::int64_t number, char* scratch) {
  return {scratch, std::to_chars(scratch, scratch + kNumberDigits, static_cast<std::uint32_t>(number)).ptr};
}

// Dense numbers are put in order by marking them in a table.
IdIndex index_numbers(const std::vector<std::span<IdCode>>& runs, IdCode largest, int threads) {
  IdIndex index{nullptr, Array<std::int32_t>(largest + 1)};
  std::int32_t* table = index.indices.data();
  parallel_for(largest + 1, threads, [&](std::int64_t number) { table[number] = 0; });
  parallel_ranges(std::ssize(runs), kRunsATask, threads, [&](std::int64_t begin, std::int64_t end, int /*worker*/) {
    for (std::int64_t run = begin; run < end; ++run) {
      for (const IdCode code : runs[run]) {
        // Writing only once leaves popular ids in every core's cache.
        const std::atomic_ref mark(table[code]);
        if (mark.load(std::memory_order_relaxed) == 0) mark.store(1, std::memory_order_relaxed);
      }
    }
  });
  index.ids = pack_ids(
      largest + 1, threads,
      [&](std::int64_t number, char* scratch) { return table[number] != 0 ? decimal(number, scratch) : ""; },
      [&](std::int64_t number, std::int32_t position) { table[number] = position; });
  return index;
}

void intern_numbers(const std::vector<std::span<IdCode>>& runs, Interner& interner, int threads) {
  parallel_ranges(std::ssize(runs), kRunsATask, threads, [&](std::int64_t begin, std::int64_t end, int worker) {
    std::vector<char> digits;
    std::vector<Interner::Request> requests;
    for (std::int64_t run = begin; run < end; ++run) {
      digits.resize(runs[run].size() * kNumberDigits);
      requests.clear();
      for (IdCode& code : runs[run]) {
        if (code >= 0) requests.push_back({decimal(code, &digits[requests.size() * kNumberDigits]), &code});
      }
      interner.intern(requests, worker);
    }
  });
}

// An id under eight bytes of its sort key. Id order is the order of its size, then its bytes.
using Keyed = hwy::uint128_t;

const InternedId* id_of(const Keyed& keyed) {
  return reinterpret_cast<const InternedId*>(keyed.lo);  // NOLINT(performance-no-int-to-ptr): sorted as a number
}

std::uint64_t key_from(std::string_view text, std::size_t depth) {
  std::array<char, 8> bytes{};
  if (depth < text.size()) text.copy(bytes.data(), bytes.size(), depth);
  return __builtin_bswap64(load_word<std::uint64_t>(bytes.data()));
}

class KeySorter {
 public:
  void sort(std::span<Keyed> ids) const {
    // Highway makes a system call for each sort.
    constexpr std::size_t kFewIds = 32;
    if (has_vectors_ && ids.size() > kFewIds) return sorter_(ids.data(), ids.size(), hwy::SortAscending());
    std::ranges::sort(ids, {}, &Keyed::hi);
  }

 private:
  hwy::Sorter sorter_;
  // Without vector instructions, Highway aborts on keys of 128 bits.
  bool has_vectors_ = sorts_with_vectors();
};

// Sorts ids of one size that agree in their first `depth` bytes or, with no depth, any ids.
void sort_from(std::span<Keyed> ids, std::optional<std::size_t> depth, const KeySorter& sorter) {
  for (Keyed& keyed : ids) keyed.hi = depth ? key_from(id_of(keyed)->text(), *depth) : id_of(keyed)->size;
  const auto differ = [](const Keyed& left, const Keyed& right) { return left.hi != right.hi; };
  if (std::ranges::adjacent_find(ids, differ) != ids.end()) sorter.sort(ids);
  for (std::size_t begin = 0, end = 0; begin < ids.size(); begin = end) {
    while (end < ids.size() && ids[end].hi == ids[begin].hi) ++end;
    if (end - begin > 1) sort_from(ids.subspan(begin, end - begin), depth ? *depth + 8 : 0, sorter);
  }
}

// A sample sort. The ids come in the order of their hashes, so any of them are a fair sample.
Array<Keyed> sort_ids(const Array<IdHandle>& ids, int threads) {
  constexpr std::int64_t kSamplesABucket = 16;
  constexpr std::int64_t kAhead = 16;
  const std::int64_t count = std::ssize(ids);
  const auto buckets = static_cast<std::int32_t>(std::clamp<std::int64_t>(count >> 12, 1, 8 * threads));
  std::vector<std::string_view> sample;
  for (std::int64_t at = 0; buckets > 1 && at < buckets * kSamplesABucket; ++at) sample.push_back(ids[at].id->text());
  std::ranges::sort(sample, id_before);
  std::vector<std::string_view> splitters;
  for (std::int32_t bucket = 1; bucket < buckets; ++bucket) splitters.push_back(sample[bucket * kSamplesABucket]);

  Array<std::int32_t> bucket_of(count);
  parallel_for(count, threads, [&](std::int64_t at) {
    __builtin_prefetch(ids[std::min(at + kAhead, count - 1)].id);
    bucket_of[at] = std::ranges::upper_bound(splitters, ids[at].id->text(), id_before) - splitters.begin();
  });
  Grouping grouping(bucket_of, buckets, threads);
  Array<Keyed> sorted(count);
  grouping.scatter([&](std::int64_t /*first*/) {
    return [&](std::int64_t from, std::int64_t to) { sorted[to].lo = reinterpret_cast<std::uintptr_t>(ids[from].id); };
  });
  const auto& offsets = grouping.offsets();
  parallel_tasks(buckets, threads, [&](std::int64_t bucket, int /*worker*/) {
    sort_from({sorted.data() + offsets[bucket], sorted.data() + offsets[bucket + 1]}, std::nullopt, KeySorter());
  });
  return sorted;
}

}  // namespace

IdIndex index_ids(const std::vector<std::span<IdCode>>& runs, IdCode largest, Interner& interner, int threads) {
  std::int64_t codes = 0;
  for (const auto run : runs) codes += std::ssize(run);
  if (interner.serial_limit() == 0 && largest < 2 * codes + (1 << 20)) return index_numbers(runs, largest, threads);

  if (largest >= 0) intern_numbers(runs, interner, threads);
  const Array<Keyed> sorted = sort_ids(interner.release(threads), threads);
  IdIndex index{nullptr, Array<std::int32_t>(interner.serial_limit())};
  index.ids = pack_ids(
      std::ssize(sorted), threads,
      [&](std::int64_t at, char* /*scratch*/) {
        __builtin_prefetch(id_of(sorted[std::min(at + 16, std::ssize(sorted) - 1)]));
        return id_of(sorted[at])->text();
      },
      [&](std::int64_t at, std::int32_t position) { index.indices[id_of(sorted[at])->serial] = position; });
  return index;
}

}  // namespace itemsim
