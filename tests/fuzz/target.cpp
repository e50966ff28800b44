#include <cstddef>
#include <cstdint>

#include "fuzz/harness.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size > 0) itemsim::fuzz::READER(data[0], {reinterpret_cast<const char*>(data) + 1, size - 1});
  return 0;
}
