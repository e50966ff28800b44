#include "io/table/regular_scan.hpp"

#include <bit>
#include <utility>

#include "base/vector_targets.hpp"

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "io/table/regular_scan.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "base/vector_bits.hpp"

HWY_BEFORE_NAMESPACE();
namespace itemsim::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// Bit n is set if bytes[n] is `wanted`, for 64 bytes.
std::uint64_t matches(const char* bytes, char wanted) {
  constexpr hn::CappedTag<std::uint8_t, 64> kBytes;
  std::uint64_t bits = 0;
  for (std::size_t at = 0; at < 64; at += hn::MaxLanes(kBytes)) {
    const auto loaded = hn::LoadU(kBytes, reinterpret_cast<const std::uint8_t*>(bytes + at));
    bits |= cpu::HWY_NAMESPACE::bits_of(kBytes, hn::Eq(loaded, hn::Set(kBytes, wanted))) << at;
  }
  return bits;
}

// Bit n is the parity of the bits up to n.
std::uint64_t running_parity(std::uint64_t bits) {
  for (int shift = 1; shift < 64; shift *= 2) bits ^= bits << shift;
  return bits;
}

// Writes a fixed number of positions at a time, which spares a mispredicted branch.
std::size_t write_positions(std::uint64_t bits, std::uint32_t base, std::uint32_t* out) {
  const int count = std::popcount(bits);
  const auto write = [&](int many) {
    for (int at = 0; at < many; ++at, bits &= bits - 1) *out++ = base + std::countr_zero(bits);
  };
  write(8);
  if (count > 8) write(6);
  for (int done = 14; done < count; done += 4) write(4);
  return count;
}

// A set of bytes in one 64-byte step after another.
class Follower {
 public:
  // The bytes that follow those in `bits`.
  std::uint64_t after(std::uint64_t bits) { return bits << 1 | std::exchange(carry_, bits >> 63); }

 private:
  std::uint64_t carry_ = 0;
};

HWY_FLATTEN std::optional<Scan> scan_steps(std::string_view text, Dialect dialect, std::uint32_t* ends) {
  const char separator = dialect.byte();
  const bool one_byte = dialect.separator != Separator::colons && dialect.separator != Separator::spaces;
  Scan scan;
  std::uint64_t irregular = 0;
  std::uint64_t escapes = 0;
  std::uint64_t quoted_breaks = 0;
  std::uint64_t in_quotes = 0;
  const std::uint64_t quotes_count = dialect.quoting == Quoting::none ? 0 : ~std::uint64_t{0};
  Follower closings;
  Follower separators;
  for (std::size_t at = 0; at < text.size() && irregular == 0; at += 64) {
    const char* bytes = text.data() + at;
    const std::uint64_t present =
        text.size() - at >= 64 ? ~std::uint64_t{0} : ~(~std::uint64_t{0} << (text.size() - at));
    const std::uint64_t quotes = matches(bytes, '"') & present & quotes_count;
    std::uint64_t row_ends = matches(bytes, dialect.newline) & present;
    std::uint64_t cell_ends = matches(bytes, separator) & present;
    const bool starts_cell = at == 0 || bytes[-1] == separator || bytes[-1] == dialect.newline;
    if (!one_byte) {
      if (dialect.separator == Separator::colons) {
        cell_ends &= matches(bytes + 1, ':');
      } else {
        irregular |= (matches(bytes, '\t') & present) | (cell_ends & (row_ends << 1 | std::uint64_t{starts_cell}));
      }
      irregular |= quotes | (separators.after(cell_ends) & cell_ends);
    }
    cell_ends |= row_ends;

    const std::uint64_t inside = quotes == 0 ? in_quotes : running_parity(quotes) ^ in_quotes;
    const std::uint64_t after_closing = closings.after(quotes & ~inside);
    if ((quotes | after_closing) != 0) {
      const std::uint64_t misplaced = after_closing & ~(cell_ends | quotes);
      irregular |= quotes & inside & ~(cell_ends << 1 | std::uint64_t{starts_cell} | after_closing);
      if (misplaced != 0) irregular |= misplaced & ~(matches(bytes, '\r') & matches(bytes + 1, dialect.newline));
      irregular |= quotes & (matches(bytes, '\\') << 1 | std::uint64_t{at != 0 && bytes[-1] == '\\'});
      escapes |= quotes & after_closing;
      in_quotes = inside >> 63 != 0 ? ~std::uint64_t{0} : 0;
    }
    quoted_breaks |= row_ends & inside;
    row_ends &= ~inside;
    if (row_ends != 0) scan.bytes = at + 64 - __builtin_clzll(row_ends);
    if (ends != nullptr)
      scan.cells += write_positions(cell_ends & ~inside, static_cast<std::uint32_t>(at), ends + scan.cells);
  }
  if (irregular != 0 || (escapes != 0 && dialect.quoting == Quoting::backslash)) return std::nullopt;
  while (scan.cells > 0 && ends[scan.cells - 1] >= scan.bytes) --scan.cells;
  scan.escapes = escapes != 0 || dialect.quoting.value_or(Quoting::rfc) != Quoting::rfc;
  scan.spans_lines = quoted_breaks != 0;
  return scan;
}

}  // namespace
}  // namespace itemsim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace itemsim {

HWY_EXPORT(scan_steps);

std::optional<Scan> scan_regular(std::string_view text, Dialect dialect, std::uint32_t* ends) {
  return HWY_DYNAMIC_DISPATCH(scan_steps)(text, dialect, ends);
}

}  // namespace itemsim
#endif
