// Adds up heads: the dense starts of histories, which have a place for every column.
#pragma once

#include <array>
#include <cstdint>
#include <span>

namespace itemsim::cpu {

inline constexpr int kBlock = 256;  // columns in one block of a head
inline constexpr int kBlockWords = kBlock / 32;

// A head has a bit for each column or, with small ratings, a nibble.
struct Head {
  const std::uint8_t* bits;
  std::int32_t blocks;
  std::uint32_t weight;
};

// Bits with a value for each that is set, which `left` multiplies.
template <class Value>
struct ValuedHead {
  const std::uint8_t* bits;
  std::int32_t blocks;
  const Value* values;  // from the first block to be added
  double left;
};

inline constexpr int kMostHeads = 128;  // in one call; their sums stay in registers

// A block of nibbles is 16-bit words. Word w holds the columns w, w + kNibbleWords and so on.
inline constexpr int kNibbleBits = 4;
inline constexpr int kLargestNibble = (1 << kNibbleBits) - 1;
inline constexpr int kNibblesAWord = 16 / kNibbleBits;
inline constexpr int kNibbleWords = kBlock / kNibblesAWord;

inline constexpr int kNeverPays = 1 << 20;

struct HeadKernels {
  // A block is faster than a list of this many columns.
  int bit_break_even;
  int nibble_break_even;
  int valued_break_even;

  std::array<std::uint8_t, kBlock> bit_places;  // of a block's columns, where the bits have no values

  // Each adds the heads' blocks [first, last) to the sums.
  void (*add_bits)(std::span<const Head> heads, int first, int last, std::uint32_t* sums);
  void (*add_nibbles)(std::span<const Head> heads, int first, int last, std::uint32_t* sums);
  void (*add_floats)(std::span<const ValuedHead<float>> heads, int first, int last, std::int64_t* sums);
  void (*add_doubles)(std::span<const ValuedHead<double>> heads, int first, int last, std::int64_t* sums);
};

const HeadKernels& head_kernels();

}  // namespace itemsim::cpu
