#include "cpu/product/layout.hpp"

namespace itemsim::cpu {

std::uint32_t pack_head(StoredHistory& history, std::int32_t* words, int break_even, Array<std::int32_t>& scratch) {
  if (history.length < kBlockWords) return 0;

  std::int64_t best_gain = 0;
  std::int64_t packed = 0;
  for (std::int64_t count = 1; count <= history.length; ++count) {
    const std::int64_t blocks = words[count - 1] / kBlock + 1;
    const std::int64_t gain = blocks * kBlockWords <= count ? count - blocks * break_even : 0;
    packed = gain > best_gain ? count : packed;
    best_gain = std::max(best_gain, gain);
  }
  if (packed == 0) return 0;

  history.blocks = words[packed - 1] / kBlock + 1;
  history.length -= packed;
  scratch.assign(history.blocks * kBlockWords, 0);
  auto* bytes = reinterpret_cast<std::uint8_t*>(scratch.data());
  for (std::int64_t at = 0; at < packed; ++at) bytes[words[at] >> 3] |= 1U << (words[at] & 7);
  std::int32_t* tail = std::ranges::copy(scratch, words).out;
  std::memmove(tail, words + packed, (history.length + 1) * sizeof *words);
  return packed;
}

}  // namespace itemsim::cpu
