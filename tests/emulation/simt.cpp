#include "simt.hpp"

#include <sanitizer/asan_interface.h>

#include <algorithm>
#include <array>
#include <random>
#include <stdexcept>
#include <utility>
#include <vector>

#include "races.hpp"

// Saves the registers that a call must preserve, and changes stacks. swapcontext would add a system
// call to each of millions of switches.
extern "C" void simt_switch(void** from, void* to);
asm(R"(
.pushsection .text
.globl simt_switch
simt_switch:
  push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
  ret
.popsection
)");

namespace simt {
namespace {

constexpr std::size_t kStackBytes = 64 << 10;
constexpr int kWarp = 32;

struct Fiber {
  std::vector<char> stack = std::vector<char>(kStackBytes);
  void* context = nullptr;
};

// Two sets of values, because a fast lane may give its next before a slow one has read the last.
struct Warp {
  std::array<std::array<std::uint64_t, kWarp>, 2> values{};
  int turn = 0;
  int arrived = 0;
};

std::vector<Fiber> fibers;
std::vector<Warp> warps;
std::vector<unsigned> ready;
std::vector<unsigned> at_barrier;
unsigned running = 0;
bool any_flag = false;
bool barrier_result = false;
std::vector<char> shared;
void* scheduler = nullptr;
const std::function<void()>* kernel = nullptr;

void pause() { simt_switch(&fibers[threadIdx.x].context, scheduler); }

[[noreturn]] void fiber_main() {
  (*kernel)();
  --running;
  pause();
  __builtin_unreachable();
}

void start(Fiber& fiber) {
  constexpr int kSavedRegisters = 6;
  constexpr std::size_t kLeftByTheLastRun = 1024;
  char* top = fiber.stack.data() + kStackBytes;
  ASAN_UNPOISON_MEMORY_REGION(top - kLeftByTheLastRun, kLeftByTheLastRun);
  void** frame = reinterpret_cast<void**>(top) - kSavedRegisters - 2;
  frame[kSavedRegisters] = reinterpret_cast<void*>(fiber_main);
  frame[kSavedRegisters + 1] = nullptr;
  fiber.context = frame;
}

}  // namespace

void run_grid(unsigned blocks, unsigned threads, std::size_t shared_bytes, const std::function<void()>& body) {
  static std::minstd_rand random;
  kernel = &body;
  races::start_launch();
  gridDim.x = blocks;
  blockDim.x = threads;
  if (fibers.size() < threads) fibers.resize(threads);
  for (blockIdx.x = 0; blockIdx.x < blocks; ++blockIdx.x) {
    shared = std::vector<char>(shared_bytes, static_cast<char>(0xcd));
    races::watch(shared.data(), shared_bytes);
    races::start_block();
    warps.assign(threads / kWarp, {});
    for (unsigned thread = 0; thread < threads; ++thread) {
      start(fibers[thread]);
      ready.push_back(thread);
    }
    for (running = threads; running > 0;) {
      if (ready.empty()) {
        if (at_barrier.size() != running) throw std::logic_error("the threads of a block diverge at a barrier");
        ready.swap(at_barrier);
        races::pass_barrier();
        barrier_result = std::exchange(any_flag, false);
      }
      std::swap(ready[random() % ready.size()], ready.back());
      threadIdx.x = ready.back();
      ready.pop_back();
      simt_switch(&scheduler, fibers[threadIdx.x].context);
    }
    races::forget(shared.data());
  }
  races::end_launch();
}

char* shared_memory() { return shared.data(); }

bool block_barrier(bool flag) {
  any_flag |= flag;
  at_barrier.push_back(threadIdx.x);
  pause();
  return barrier_result;
}

const std::uint64_t* warp_exchange(std::uint64_t value) {
  Warp& warp = warps[threadIdx.x / kWarp];
  auto& values = warp.values[warp.turn];
  values[threadIdx.x % kWarp] = value;
  if (++warp.arrived == kWarp) {
    warp.arrived = 0;
    warp.turn ^= 1;
    for (unsigned lane = 0; lane < kWarp; ++lane) ready.push_back(threadIdx.x / kWarp * kWarp + lane);
  }
  pause();
  return values.data();
}

}  // namespace simt
