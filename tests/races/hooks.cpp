// With -fsanitize=thread, the compiler reports each access to functions of these names. They stand in for
// ThreadSanitizer's own, which knows nothing of blocks and barriers.
#include <cstdint>

#include "races.hpp"

using races::Access;

#define NOTE(place, bytes, access) races::note(place, bytes, Access::access, __builtin_return_address(0))

#define PLAIN_HOOKS(bytes)                                                 \
  void __tsan_read##bytes(const void* place) { NOTE(place, bytes, read); } \
  void __tsan_write##bytes(const void* place) { NOTE(place, bytes, write); }

#define EXCHANGE_HOOK(bits, strength)                                                                               \
  bool __tsan_atomic##bits##_compare_exchange_##strength(std::uint##bits##_t* place, std::uint##bits##_t* expected, \
                                                         std::uint##bits##_t value) {                               \
    NOTE(place, sizeof *place, atomic);                                                                             \
    return __atomic_compare_exchange_n(place, expected, value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);          \
  }

#define UPDATE_HOOK(bits, operation)                                                                             \
  std::uint##bits##_t __tsan_atomic##bits##_##operation(std::uint##bits##_t* place, std::uint##bits##_t value) { \
    NOTE(place, sizeof *place, atomic);                                                                          \
    return __atomic_##operation(place, value, __ATOMIC_SEQ_CST);                                                 \
  }

#define ATOMIC_HOOKS(bits)                                                                  \
  std::uint##bits##_t __tsan_atomic##bits##_load(const std::uint##bits##_t* place) {        \
    NOTE(place, sizeof *place, atomic);                                                     \
    return __atomic_load_n(place, __ATOMIC_SEQ_CST);                                        \
  }                                                                                         \
  void __tsan_atomic##bits##_store(std::uint##bits##_t* place, std::uint##bits##_t value) { \
    NOTE(place, sizeof *place, atomic);                                                     \
    __atomic_store_n(place, value, __ATOMIC_SEQ_CST);                                       \
  }                                                                                         \
  UPDATE_HOOK(bits, fetch_add)                                                              \
  UPDATE_HOOK(bits, fetch_sub) UPDATE_HOOK(bits, fetch_or) EXCHANGE_HOOK(bits, weak) EXCHANGE_HOOK(bits, strong)

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses): the compiler's own names
extern "C" {

void __tsan_init() { races::enable(); }
void __tsan_vptr_update(const void* /*place*/, const void* /*table*/) {}
void __tsan_read_range(const void* place, std::size_t bytes) { NOTE(place, bytes, read); }
void __tsan_write_range(const void* place, std::size_t bytes) { NOTE(place, bytes, write); }

// clang-format off
PLAIN_HOOKS(1) PLAIN_HOOKS(2) PLAIN_HOOKS(4) PLAIN_HOOKS(8) PLAIN_HOOKS(16)
ATOMIC_HOOKS(8) ATOMIC_HOOKS(32) ATOMIC_HOOKS(64)
// clang-format on
}
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses)
