#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <span>
#include <string_view>
#include <vector>

#include "itemsim/array.hpp"
#include "log/arena.hpp"
#include "log/id_code.hpp"

namespace itemsim {

// An id in an Interner's memory. Its bytes follow it.
struct InternedId {
  std::int32_t serial;
  std::uint32_t size;

  [[nodiscard]] std::string_view text() const { return {reinterpret_cast<const char*>(this + 1), size}; }
};

struct IdHandle {
  const InternedId* id;
};

// Numbers distinct ids from many threads at once. Finding a known id takes no lock and writes
// nothing, so threads share the table in their caches. Serial numbers have gaps and no order.
class Interner {
 public:
  struct Request {
    std::string_view text;
    IdCode* code;
  };

  explicit Interner(int workers);

  // Sets each request's code. Many at a time hide the cache misses.
  void intern(std::span<const Request> requests, int worker);

  // Every serial number is below this.
  [[nodiscard]] std::int64_t serial_limit() const { return next_serial_; }
  // Ends interning. The ids live as long as the interner.
  Array<IdHandle> release(int threads);

 private:
  // An InternedId's address under 16 bits of its hash, or 0.
  using Slot = std::uint64_t;
  static constexpr int kShardBits = 8;
  static constexpr int kShards = 1 << kShardBits;

  struct Table {
    Slot* slots;
    std::uint64_t mask;
  };
  struct alignas(64) Shard {
    std::mutex mutex;
    std::uint64_t size = 0;
  };
  struct alignas(64) Worker {
    Arena<InternedId> ids;
    // A table that has grown stays here, because another thread may still be searching it.
    Arena<Slot> tables;
    std::int64_t next_serial = 0;
    std::int64_t serial_end = 0;
  };

  [[nodiscard]] Table table_of(std::uint64_t shard) const;
  const InternedId* insert(std::string_view text, std::uint64_t hash, Worker& worker);
  const InternedId* store(std::string_view text, Worker& worker);
  Table grow(std::uint64_t shard, int bits, Worker& worker);

  // Each shard's slots, with the logarithm of their number above the address.
  std::array<std::atomic<std::uint64_t>, kShards> tables_{};
  std::vector<Shard> shards_;
  std::vector<Worker> workers_;
  alignas(64) std::atomic<std::int64_t> next_serial_ = 0;
};

}  // namespace itemsim
