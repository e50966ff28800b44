#pragma once

#include <cstddef>
#include <memory>
#include <string>

namespace itemsim {

// Bytes that can be read only in order.
class Stream {
 public:
  virtual ~Stream() = default;
  // Gives fewer than `size` bytes only at the end.
  virtual std::size_t read(char* out, std::size_t size) = 0;
};

struct Unpacked {
  std::unique_ptr<Stream> stream;
  std::string compression;  // empty if the bytes are passed on as they are
  std::string member;       // the name of a zip archive's file
};

// Decompresses bzip2, xz, zstd, or a zip archive that holds one file.
Unpacked unpacked(std::unique_ptr<Stream> source, std::string name);

// Converts to UTF-8. An encoding that iconv does not know is an OptionError.
std::unique_ptr<Stream> decoded(std::unique_ptr<Stream> source, std::string name, std::string encoding);

}  // namespace itemsim
