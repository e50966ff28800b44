// What the writers of lists and logs share.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/prefetch.hpp"
#include "itemsim/array.hpp"
#include "itemsim/ids.hpp"

namespace itemsim {

// Short text is copied in one step of this many bytes, whatever its length.
inline constexpr std::size_t kCopyStep = 32;

// Each id as a format spells it, worked out once.
class SpelledIds {
 public:
  // spell(text, id) appends to the text.
  SpelledIds(const Ids& ids, int threads, const std::function<void(std::string&, std::string_view)>& spell);

  // Followed by kCopyStep bytes that may be read.
  std::string_view operator[](std::int32_t index) const { return spellings_[index]; }
  void prefetch_place(std::int32_t index) const { prefetch(&spellings_[index]); }
  void prefetch_text(std::int32_t index) const { prefetch(spellings_[index].data()); }
  [[nodiscard]] std::size_t longest() const { return longest_; }

 private:
  std::vector<std::string> blocks_;
  Array<std::string_view> spellings_;
  std::size_t longest_ = 0;
};

inline char* put(char* out, std::string_view text) { return std::ranges::copy(text, out).out; }

// For text that is followed by kCopyStep bytes that may be read.
inline char* put_padded(char* out, std::string_view text) {
  if (text.size() > kCopyStep) return put(out, text);
  std::memcpy(out, text.data(), kCopyStep);
  return out + text.size();
}

// One thread's text for a piece of a file.
class alignas(64) PieceText {
 public:
  // Where to write up to `bytes` more after `end`, which is null for a new piece.
  char* room(const char* end, std::size_t bytes) {
    const std::size_t used = end == nullptr ? 0 : end - buffer_.data();
    if (used + bytes + kCopyStep > buffer_.size()) buffer_.resize(2 * used + bytes + kCopyStep);
    return buffer_.data() + used;
  }
  [[nodiscard]] std::string_view up_to(const char* end) const { return {buffer_.data(), end}; }

 private:
  Array<char> buffer_;
};

}  // namespace itemsim
