#pragma once

namespace itemsim {

// GCC drops a function or a loop that only prefetches; the empty statement keeps it.
inline void prefetch(const void* address) {
  __builtin_prefetch(address);
  asm volatile("");
}

}  // namespace itemsim
