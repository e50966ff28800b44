#pragma once

#include <atomic>
#include <cstdint>
#include <thread>

#include "itemsim/errors.hpp"

namespace itemsim {

// Lets parallel tasks do one short step each in the order of their numbers.
class Turns {
 public:
  // Runs prepare(), then step() once every earlier task has done its step. If an earlier task failed
  // before that, throws Interrupted, which parallel_tasks drops in favour of the earlier failure.
  template <class Prepare, class Step>
  void take(std::int64_t task, const Prepare& prepare, const Step& step) {
    try {
      prepare();
      wait_for(task);
      if (broken_) throw Interrupted();
      step();
    } catch (...) {
      wait_for(task);
      broken_ = true;
      pass(task);
      throw;
    }
    pass(task);
  }

 private:
  // Waking a thread takes longer than most steps, so a thread sleeps only after a while.
  static constexpr int kTriesAwake = 200;

  void wait_for(std::int64_t task) const {
    int tries = 0;
    for (auto now = turn_.load(); now != static_cast<std::uint32_t>(task); now = turn_.load()) {
      if (++tries < kTriesAwake) {
        std::this_thread::yield();
      } else {
        turn_.wait(now);
      }
    }
  }

  void pass(std::int64_t task) {
    turn_ = static_cast<std::uint32_t>(task + 1);
    turn_.notify_all();
  }

  std::atomic<std::uint32_t> turn_ = 0;
  bool broken_ = false;
};

}  // namespace itemsim
