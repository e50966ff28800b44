// Adds the entries that the users of a block's row have in its span.
#pragma once

#include <cstdint>
#include <type_traits>

#include "base/hashing.hpp"
#include "fused/block.cuh"

namespace itemsim::gpu {

// Index is the type of a column: 16 bits halve the traffic where they are enough.
template <class Index, bool kValued>
class Walk {
 public:
  __device__ explicit Walk(const FusedJob& job) : job_(job), state_(fused_state()) {}

  // Adds the span's columns from `first` on. Returns false, part of the way through, if a table might
  // fill up. Ends with a barrier.
  __device__ bool run(std::int32_t first) const {
    std::uint32_t room = state_.span.slots * kFullEighths / 8;
    for (std::int64_t base = 0; first < state_.span.end && base < state_.users; base += blockDim.x) {
      // Each thread finds one user's entries in the span.
      const auto staged = static_cast<std::uint32_t>(lesser<std::int64_t>(state_.users - base, blockDim.x));
      const Part part = threadIdx.x < staged ? part_of(state_.first_user + base + threadIdx.x, first) : Part{};
      const std::uint32_t length = lesser(part.length, kLongestPart);
      const auto lead = static_cast<std::uint32_t>(part.begin) % kPiece;
      const std::uint32_t own_pieces = length == 0 ? 0 : (lead + length + kPiece - 1) / kPiece;
      const Scanned scanned = block_scan(std::uint64_t{length} << 32 | own_pieces, state_.scan);
      const std::uint32_t first_piece = static_cast<std::uint32_t>(scanned.through) - own_pieces;
      job_.shared.users[threadIdx.x] = {part.begin / kPiece - first_piece, first_piece * kPiece + lead, length};
      job_.shared.weights.as<Term>()[threadIdx.x] = part.weight;
      job_.shared.through[threadIdx.x] = first_piece + own_pieces;
      __syncthreads();

      // Their pieces are laid end to end and dealt out, so that long and short histories cost alike.
      const auto pieces = static_cast<std::uint32_t>(scanned.total);
      const Span span = state_.span;
      if (span.tags != 0 && scanned.total >> 32 > room) return false;
      room -= static_cast<std::uint32_t>(scanned.total >> 32);
      const Words sums = job_.shared.sums;
      if (span.tags != 0) {
        visit_pieces(staged, pieces,
                     [=](const Entries& entries) { add(entries, claim_slots(entries, sums, span), sums, span); });
      } else {
        visit_pieces(staged, pieces,
                     [=](const Entries& entries) { add(entries, entries.columns, sums.from(-span.begin), span); });
      }
    }
    __syncthreads();
    return true;
  }

 private:
  using Term = std::conditional_t<kValued, std::uint64_t, std::uint32_t>;

  using Words = SharedArray<std::uint32_t>;

  static constexpr std::uint32_t kFullEighths = 7;  // of a table, past which searches take too long
  // Above any dense span or table, and low enough for a block's total to fit in 32 bits.
  static constexpr std::uint32_t kLongestPart = 1 << 20;

  static constexpr std::uint32_t kWholePiece = (1U << kPiece) - 1;  // a bit an entry

  template <class T>
  struct alignas(16) Piece {
    T at[kPiece];
  };

  struct Part {
    std::int64_t begin;
    std::uint32_t length;
    Term weight;
  };

  // A piece of one user's history, of which a run of entries is in the span.
  struct Entries {
    Piece<Index> columns;
    Piece<double> values;
    Term weight;
    std::uint32_t present;  // a bit an entry

    [[nodiscard]] __device__ bool has(int at) const { return (present & 1U << at) != 0; }
    [[nodiscard]] __device__ Term term(int at) const {
      if constexpr (kValued)
        return nearest_integer(bits_as<double>(weight) * values.at[at]);
      else
        return weight;
    }
    // An entry's word in a plane, or the lane's spare one.
    [[nodiscard]] __device__ std::uint32_t* word(int at, Words plane, std::uint32_t slot) const {
      return &shared_at(has(at) ? plane.from(slot).offset
                                : offsetof(FusedState, spare) + sizeof(std::uint32_t) * lane_index());
    }
  };

  // A search that finds a slot taken leaps, to leave a crowded stretch, since a warp waits for its longest
  // search. The first leap depends on the tag, and each is shorter, down to single steps that reach every slot.
  static constexpr std::uint32_t kLeapDecrease = 4;
  static constexpr std::uint32_t kKindsOfLeap = 8;
  static constexpr std::uint32_t kShortestFirstLeap = 6 * kLeapDecrease + 1;
  static_assert(kShortestFirstLeap + kKindsOfLeap * kLeapDecrease < kSpareSlots);

  __device__ static std::uint32_t first_leap(std::uint32_t tag) {
    return kLeapDecrease * (tag % kKindsOfLeap) + kShortestFirstLeap;
  }
  __device__ static std::uint32_t next_leap(std::uint32_t leap) {
    return greater(leap, kLeapDecrease + 1) - kLeapDecrease;
  }

  // Finds each entry's slot in the span's hash table.
  __device__ static Piece<std::uint32_t> claim_slots(const Entries& entries, Words sums, Span span) {
    // Most columns get their first slot, so all are tried at once before any is followed up.
    const Words tags = sums.from(span.tags);
    ITEMSIM_RARE_PATH("a hash table");
    Piece<std::uint32_t> slots;
    Piece<std::uint32_t> found;
#pragma unroll
    for (int at = 0; at < kPiece; ++at) {
      slots.at[at] = __umulhi(entries.columns.at[at] * kSpreadingFactor, span.slots);
      found.at[at] = atomicCAS(entries.word(at, tags, slots.at[at]), 0U, entries.columns.at[at] + 1U);
    }
#pragma unroll
    for (int at = 0; at < kPiece; ++at) {
      const std::uint32_t tag = entries.columns.at[at] + 1U;
      for (std::uint32_t step = first_leap(tag); entries.has(at) && found.at[at] != 0 && found.at[at] != tag;
           step = next_leap(step)) {
        slots.at[at] = lesser(slots.at[at] + step, slots.at[at] + step - span.slots);  // wraps round
        found.at[at] = atomicCAS(&tags[slots.at[at]], 0U, tag);
      }
      __syncwarp();
    }
    return slots;
  }

  template <class Slot>
  __device__ static void add(const Entries& entries, const Piece<Slot>& slots, Words origin, Span span) {
    if (span.counts != 0) {
#pragma unroll
      for (int at = 0; at < kPiece; ++at) atomicAdd(entries.word(at, origin.from(span.counts), slots.at[at]), 1U);
    }
    if (!kValued && span.high == 0) {
#pragma unroll
      for (int at = 0; at < kPiece; ++at)
        atomicAdd(entries.word(at, origin, slots.at[at]), static_cast<std::uint32_t>(entries.weight));
      return;
    }
    Piece<std::uint32_t> highs;
    std::uint32_t any = 0;
#pragma unroll
    for (int at = 0; at < kPiece; ++at) {
      const Term term = entries.term(at);
      highs.at[at] =
          (std::uint64_t{term} + atomicAdd(entries.word(at, origin, slots.at[at]), static_cast<std::uint32_t>(term))) >>
          32;
      any |= highs.at[at];
    }
    if (any == 0) return;
#pragma unroll
    for (int at = 0; at < kPiece; ++at) atomicAdd(entries.word(at, origin.from(span.high), slots.at[at]), highs.at[at]);
  }

  struct Bracket {
    std::uint32_t least;
    std::uint32_t most;
  };

  // Bounds on how many of a user's entries come before `column`.
  [[nodiscard]] __device__ Bracket bracket(std::int64_t user, std::uint32_t length, std::int32_t column) const {
    if (column == 0) return {0, 0};
    if (column == job_.items()) return {length, length};
    if (job_.band_starts == nullptr) return {0, length};
    const int band = band_of(column);
    const std::uint16_t* starts = job_.band_starts + user * (job_.band_count + 1) + band;
    const Bracket known{starts[0], starts[band_start(band) == column ? 0 : 1]};
    return length <= UINT16_MAX ? known : Bracket{0, length};
  }

  [[nodiscard]] __device__ Part part_of(std::int64_t at, std::int32_t first) const {
    const std::int64_t user = job_.rows.by_item.indices[at];
    const HistoryPlace history = job_.places[user];
    const Index* columns = static_cast<const Index*>(job_.history_columns) + history.begin;

    const std::int32_t last = state_.span.end;
    auto [begin, begin_limit] = bracket(user, history.length, first);
    auto [end, end_limit] = bracket(user, history.length, last);
    // Both ends are searched in step, so that their loads overlap.
    const std::uint32_t widest = greater(begin_limit - begin, end_limit - end);
    for (std::uint32_t step = widest > 0 ? 0x80000000U >> __clz(widest) : 0; step > 0; step /= 2) {
      const std::int32_t front = begin + step <= begin_limit ? columns[begin + step - 1] : INT32_MAX;
      const std::int32_t back = end + step <= end_limit ? columns[end + step - 1] : INT32_MAX;
      begin += front < first ? step : 0;
      end += back < last ? step : 0;
    }
    Part part{history.begin + begin, end - begin, history.weight};
    if constexpr (kValued) part.weight = bits_as<std::uint64_t>(job_.rows.by_item.values[at] * state_.context.scale);
    return part;
  }

  // The staged user who has that piece, as the offset of its word in `through`. A binary search, unrolled.
  [[nodiscard]] __device__ std::uint32_t find_owner(std::uint32_t piece, std::uint32_t staged) const {
    Words through = job_.shared.through;
    const auto search = [&](std::uint32_t step) {
      if (through[step - 1] <= piece) through = through.from(step);
    };
    if (staged > 128) {
      if (staged > 512) search(512);
      if (staged > 256) search(256);
      search(128);
    }
    if (staged > 8) search(64), search(32), search(16), search(8);
    search(4), search(2), search(1);
    return through.offset - job_.shared.through.offset;
  }

  // That user's element of another array, which takes a shift less than going by its number.
  template <class T>
  __device__ static T of_owner(SharedArray<T> array, std::uint32_t owner) {
    constexpr std::uint32_t kWordBytes = sizeof(std::uint32_t);
    return shared_at<T>(array.offset + std::uint32_t{sizeof(T) / kWordBytes} * owner);
  }

  template <class Visit>
  __device__ void visit_pieces(std::uint32_t staged, std::uint32_t pieces, Visit visit) const {
    // Whole warps go round together; lanes past the end take the last piece, with no entry present.
    for (std::uint32_t turn = threadIdx.x; turn - lane_index() < pieces; turn += blockDim.x) {
      const std::uint32_t piece = lesser(turn, pieces - 1);
      const std::uint32_t owner = find_owner(piece, staged);
      const StagedUser user = of_owner(job_.shared.users, owner);
      Entries entries;
      entries.columns = static_cast<const Piece<Index>*>(job_.history_columns)[user.origin + piece];
      if constexpr (kValued)
        entries.values = reinterpret_cast<const Piece<double>*>(job_.history_values)[user.origin + piece];
      entries.weight = of_owner(job_.shared.weights.as<Term>(), owner);
      const auto from = static_cast<std::int32_t>(user.first_entry - piece * kPiece);
      const std::int32_t until = from + static_cast<std::int32_t>(user.length);
      entries.present =
          turn >= pieces ? 0 : (kWholePiece >> greater(kPiece - until, 0)) & (kWholePiece << greater(from, 0));
      visit(entries);
    }
  }

  const FusedJob& job_;

  FusedState& state_;
};

}  // namespace itemsim::gpu
