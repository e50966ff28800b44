// ISA-L reads gzip, because libdeflate cannot stream. libdeflate writes it, because ISA-L's bytes vary between runs.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "io/bytes/stream.hpp"
#include "itemsim/array.hpp"

struct libdeflate_compressor;

namespace itemsim {

inline constexpr std::string_view kGzipMagic = "\x1f\x8b";

// Decompresses one gzip member or several. `name` is for messages.
std::unique_ptr<Stream> gunzipped(std::unique_ptr<Stream> source, std::string name);

// Compresses one thread's texts.
class GzipPacker {
 public:
  GzipPacker();

  // The text as a whole gzip member, which stays in place until the next call.
  std::string_view member(std::string_view text);

 private:
  std::unique_ptr<libdeflate_compressor, void (*)(libdeflate_compressor*)> compressor_;
  Array<char> bytes_;
};

}  // namespace itemsim
