#include "io/bytes/gzip.hpp"

#include <fmt/format.h>
#include <isa-l/igzip_lib.h>
#include <libdeflate.h>

#include <cstdint>
#include <new>

#include "itemsim/errors.hpp"

namespace itemsim {
namespace {

// Higher ones take up to twice as long, and save a twentieth.
constexpr int kCompressionLevel = 1;

std::string_view fault_of(int status) {
  switch (status) {
    case ISAL_INVALID_WRAPPER:
    case ISAL_UNSUPPORTED_METHOD:
      return "incorrect header";
    case ISAL_INCORRECT_CHECKSUM:
      return "incorrect checksum";
    default:
      return "invalid code";
  }
}

class GzipStream : public Stream {
 public:
  GzipStream(std::unique_ptr<Stream> source, std::string name) : source_(std::move(source)), name_(std::move(name)) {
    isal_inflate_init(&state_);
  }

  std::size_t read(char* out, std::size_t size) override {
    state_.next_out = reinterpret_cast<std::uint8_t*>(out);
    state_.avail_out = static_cast<std::uint32_t>(size);
    while (state_.avail_out > 0 && (in_member_ || begin_member())) {
      // Even without input, the library may still hold text.
      const bool had_input = has_input();
      check(isal_inflate(&state_));
      in_member_ = state_.block_state != ISAL_BLOCK_FINISH;
      if (in_member_ && !had_input && state_.avail_out > 0) refuse_truncated();
    }
    return size - state_.avail_out;
  }

 private:
  static constexpr std::size_t kBufferBytes = std::size_t{1} << 17;

  bool has_input() {
    if (state_.avail_in == 0) {
      state_.next_in = reinterpret_cast<std::uint8_t*>(buffer_.data());
      state_.avail_in = static_cast<std::uint32_t>(source_->read(buffer_.data(), buffer_.size()));
    }
    return state_.avail_in > 0;
  }

  // Returns false if there is no other. isal_inflate could read the header, too, but not one that spans two buffers.
  bool begin_member() {
    // Tapes and some stores pad a file with zeros.
    for (; has_input() && *state_.next_in == 0; --state_.avail_in) ++state_.next_in;
    if (state_.avail_in == 0) return false;
    if (static_cast<char>(*state_.next_in) != kGzipMagic.front()) check(ISAL_INVALID_WRAPPER);
    isal_inflate_reset(&state_);
    isal_gzip_header header{};
    while (check(isal_read_gzip_header(&state_, &header)) == ISAL_END_INPUT) {
      if (!has_input()) refuse_truncated();
    }
    state_.crc_flag = ISAL_GZIP_NO_HDR_VER;
    return true;
  }

  int check(int status) const {
    if (status < 0) throw InputError(fmt::format("{}: the gzip data is damaged ({})", name_, fault_of(status)));
    return status;
  }

  [[noreturn]] void refuse_truncated() const { throw InputError(name_ + ": the gzip data is truncated"); }

  std::unique_ptr<Stream> source_;
  std::string name_;
  Array<char> buffer_ = Array<char>(kBufferBytes);
  inflate_state state_{};
  bool in_member_ = false;
};

}  // namespace

std::unique_ptr<Stream> gunzipped(std::unique_ptr<Stream> source, std::string name) {
  return std::make_unique<GzipStream>(std::move(source), std::move(name));
}

GzipPacker::GzipPacker() : compressor_(libdeflate_alloc_compressor(kCompressionLevel), libdeflate_free_compressor) {
  if (!compressor_) throw std::bad_alloc();
}

std::string_view GzipPacker::member(std::string_view text) {
  bytes_.resize(libdeflate_gzip_compress_bound(compressor_.get(), text.size()));
  return {bytes_.data(),
          libdeflate_gzip_compress(compressor_.get(), text.data(), text.size(), bytes_.data(), bytes_.size())};
}

}  // namespace itemsim
