// What the writers of lists and logs share.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/memory.hpp"
#include "base/prefetch.hpp"
#include "itemsim/array.hpp"
#include "itemsim/ids.hpp"
#include "log/arena.hpp"
#include "log/id_code.hpp"

namespace itemsim {

// Short text is copied in one step of this many bytes, whatever its length.
inline constexpr std::size_t kCopyStep = 32;

// Each id as a format spells it, worked out once. Among many ids, finding one costs a wait for memory, so each has a
// slot within one cache line: its text or, if that does not fit, a view of it, and its length in the last byte.
class SpelledIds {
 public:
  // spell(text, id) appends to the text.
  SpelledIds(const Ids& ids, int threads, const std::function<void(std::string&, std::string_view)>& spell);

  // At least kCopyStep bytes may be read.
  std::string_view operator[](std::int32_t index) const {
    const char* slot = slot_of(index);
    const std::size_t size = static_cast<unsigned char>(slot[slot_bytes_ - 1]);
    return size != kElsewhere ? std::string_view(slot, size) : load_word<std::string_view>(slot);
  }
  void prefetch(std::int32_t index) const { itemsim::prefetch(slot_of(index)); }
  [[nodiscard]] std::size_t longest() const { return longest_; }

 private:
  static constexpr unsigned char kElsewhere = 255;

  [[nodiscard]] const char* slot_of(std::int32_t index) const { return slots_.data() + index * slot_bytes_; }

  std::size_t slot_bytes_;
  Array<char> slots_;
  std::vector<Arena<char>> long_texts_;
  std::size_t longest_ = 0;
};

inline char* put(char* out, std::string_view text) { return std::ranges::copy(text, out).out; }

// For text from whose start kCopyStep bytes may be read.
inline char* put_padded(char* out, std::string_view text) {
  std::memcpy(out, text.data(), kCopyStep);
  if (text.size() > kCopyStep) put(out, text);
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
