#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace itemsim {

static_assert(std::endian::native == std::endian::little, "text is read eight bytes at a time");

inline constexpr std::size_t kLongestId = 1024;

// Until all ids are known, each has a code. A plain number below kSmallNumbers is its own code and
// needs no table; any other id has the complement of its serial number in an Interner.
using IdCode = std::int32_t;
inline constexpr IdCode kSmallNumbers = 100'000'000;

template <class Word>
Word load_word(const char* bytes) {
  Word word;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

// The value of up to eight digits with no leading zero, or else -1. Reads eight bytes in any case.
inline IdCode small_number(std::string_view text) {
  if (text.size() - 1 >= 8) return -1;
  const std::uint64_t raw = load_word<std::uint64_t>(text.data()) ^ 0x3030303030303030;
  std::uint64_t digits = raw << (64 - 8 * text.size());
  const bool leading_zero = (raw & 0xff) == 0 && text.size() > 1;
  if ((((digits + 0x7676767676767676) | digits) & 0x8080808080808080) != 0 || leading_zero) return -1;
  digits = (digits * 2561 >> 8) & 0x00ff00ff00ff00ff;
  digits = (digits * 6553601 >> 16) & 0x0000ffff0000ffff;
  return static_cast<IdCode>(digits * 42949672960001 >> 32);
}

// An id as it was read: a small number, or else text, or else missing.
struct RawId {
  IdCode number = -1;
  std::string_view text;

  [[nodiscard]] bool missing() const { return number < 0 && text.empty(); }
};

}  // namespace itemsim
