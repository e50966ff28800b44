#include "io/bytes/stream.hpp"

#include <iconv.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <cstring>

#include "base/message.hpp"
#include "itemsim/array.hpp"
#include "itemsim/errors.hpp"

namespace itemsim {
namespace {

constexpr std::size_t kBufferBytes = std::size_t{1} << 17;

class DecodingStream : public Stream {
 public:
  DecodingStream(std::unique_ptr<Stream> source, std::string name, std::string encoding)
      : source_(std::move(source)),
        name_(std::move(name)),
        encoding_(std::move(encoding)),
        converter_(iconv_open("UTF-8", encoding_.c_str())) {
    if (reinterpret_cast<std::intptr_t>(converter_) == -1) {
      throw OptionError(message("`--encoding`: '{}' is unknown; `iconv -l` lists the names", encoding_));
    }
  }
  DecodingStream(const DecodingStream&) = delete;
  DecodingStream& operator=(const DecodingStream&) = delete;
  ~DecodingStream() override { iconv_close(converter_); }

  std::size_t read(char* out, std::size_t size) override {
    std::size_t done = 0;
    while (done < size && (!ready_.empty() || convert())) {
      const std::size_t copied = ready_.copy(out + done, size - done);
      ready_.remove_prefix(copied);
      done += copied;
    }
    return done;
  }

 private:
  // Returns false at the end.
  bool convert() {
    const std::size_t fresh = source_->read(raw_.data() + waiting_, raw_.size() - waiting_);
    waiting_ += fresh;
    char* from = raw_.data();
    char* to = text_.data();
    std::size_t room = text_.size();
    // Without input, iconv gives up a letter that it held back in case an accent followed.
    const bool at_end = waiting_ == 0;
    const bool stopped = iconv(converter_, at_end ? nullptr : &from, &waiting_, &to, &room) == SIZE_MAX;
    const bool invalid = stopped && (errno == EILSEQ || (errno == EINVAL && fresh == 0));
    ready_ = {text_.data(), to};
    lines_ += std::ranges::count(ready_, '\n');
    if (invalid) {
      throw InputError(message("{}, line {}: byte 0x{:02X} is not {} text; check `--encoding`", name_, lines_ + 1,
                               static_cast<unsigned char>(*from), encoding_));
    }
    std::memmove(raw_.data(), from, waiting_);
    return !at_end || !ready_.empty();
  }

  std::unique_ptr<Stream> source_;
  std::string name_;
  std::string encoding_;
  iconv_t converter_;
  Array<char> raw_ = Array<char>(kBufferBytes);
  Array<char> text_ = Array<char>(4 * kBufferBytes);
  std::size_t waiting_ = 0;
  std::string_view ready_;
  std::int64_t lines_ = 0;
};

}  // namespace

std::unique_ptr<Stream> decoded(std::unique_ptr<Stream> source, std::string name, std::string encoding) {
  return std::make_unique<DecodingStream>(std::move(source), std::move(name), std::move(encoding));
}

}  // namespace itemsim
