#pragma once

#include <array>
#include <charconv>
#include <cstdint>
#include <cstring>
#include <span>

#include "io/text/numbers.hpp"
#include "itemsim/lists.hpp"

namespace itemsim {

// The digits of some scores, in arrays that vector instructions fill. They give to_chars's text several times as fast.
struct ScoreDigits {
  static constexpr std::size_t kMostScores = 128;
  static constexpr std::uint32_t kUnusual = UINT32_MAX;
  using Words = std::array<std::uint32_t, kMostScores>;

  // Of at most kMostScores entries.
  explicit ScoreDigits(std::span<const Entry> entries);

  // Writes the shortest text that reads back as the entry's score, and returns its end.
  char* write(char* out, std::size_t at, float score) const {
    const std::uint32_t whole = wholes[at];
    const std::uint32_t size = fraction_sizes[at];
    const std::array words{fractions[0][at], fractions[1][at], fractions[2][at]};
    if (whole < 10) {
      *out++ = static_cast<char>('0' + whole);
    } else if (whole != kUnusual) {
      out = std::to_chars(out, out + kLongestNumber, whole).ptr;
    } else {
      return std::to_chars(out, out + kLongestNumber, score).ptr;
    }
    for (std::size_t word = 0; word < words.size(); ++word)
      std::memcpy(out + word * sizeof whole, &words[word], sizeof whole);
    return out + size;
  }

  Words wholes;                    // or kUnusual, for a score that is left to to_chars
  std::array<Words, 3> fractions;  // the text of a point and ten decimals
  Words fraction_sizes;            // without the zeros at the end
};

}  // namespace itemsim
