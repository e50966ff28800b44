// Parallel loops. An exception stops the loop and is thrown again on the calling thread.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <exception>
#include <mutex>
#include <span>

#include "base/memory.hpp"
#include "base/thread_pool.hpp"
#include "itemsim/array.hpp"
#include "itemsim/errors.hpp"
#include "itemsim/execution.hpp"

namespace itemsim {

inline int thread_count(const Execution& execution) {
  if (execution.threads < 0) throw OptionError("--threads must not be negative");
  return execution.threads > 0 ? execution.threads : default_thread_count();
}

// Hands out the tasks 0 .. count - 1 in order, as run(task, worker). Worker 0 is the calling thread.
// Of several failures, the earliest task's is thrown, so errors do not depend on the schedule.
template <class Run>
void parallel_tasks(std::int64_t count, int threads, const Run& run) {
  if (count <= 1 || threads <= 1) {
    for (std::int64_t task = 0; task < count; ++task) run(task, 0);
    return;
  }
  std::atomic<std::int64_t> next = 0;
  std::mutex mutex;
  std::exception_ptr failure;
  std::int64_t failed_task = count;
  run_with_helpers(static_cast<int>(std::min<std::int64_t>(threads, count)), [&](int worker) {
    for (std::int64_t task = next++; task < count; task = next++) {
      try {
        run(task, worker);
      } catch (...) {
        next = count;
        const std::lock_guard lock(mutex);
        if (task < failed_task) {
          failed_task = task;
          failure = std::current_exception();
        }
      }
    }
  });
  if (failure) std::rethrow_exception(failure);
}

// Calls run(begin, end, worker) on ranges of `grain` that cover 0 .. count - 1.
template <class Run>
void parallel_ranges(std::int64_t count, std::int64_t grain, int threads, const Run& run) {
  parallel_tasks((count + grain - 1) / grain, threads, [&](std::int64_t task, int worker) {
    run(task * grain, std::min(count, (task + 1) * grain), worker);
  });
}

// The elements of one task that fills a new array. Threads that fill the same huge page would each clear it.
template <class T>
inline constexpr std::int64_t kFillGrain = kHugePage / sizeof(T);

// How much of `count` small steps makes a task.
inline std::int64_t grain_of(std::int64_t count, int threads) {
  constexpr std::int64_t kTasksAThread = 8;
  constexpr std::int64_t kWorthAThread = 1 << 12;
  return std::clamp(count / (kTasksAThread * threads), kWorthAThread, kFillGrain<std::int32_t>);
}

// Calls run(index) for indices of about equal, small cost.
template <class Run>
void parallel_for(std::int64_t count, int threads, const Run& run) {
  parallel_ranges(count, grain_of(count, threads), threads, [&](std::int64_t begin, std::int64_t end, int /*worker*/) {
    for (std::int64_t index = begin; index < end; ++index) run(index);
  });
}

// The first of the segments whose offset is `entry` or more.
inline std::int64_t segment_from(const std::int64_t* offsets, std::int64_t segments, std::int64_t entry) {
  return std::lower_bound(offsets, offsets + segments, entry) - offsets;
}

// Calls run(segment, worker) for each segment of a CSR, in tasks of about equal entries.
template <class Run>
void parallel_segments(const std::int64_t* offsets, std::int64_t segments, int threads, const Run& run) {
  const std::int64_t grain = grain_of(offsets[segments], threads);
  parallel_tasks(offsets[segments] / grain + 1, threads, [&](std::int64_t task, int worker) {
    const std::int64_t end = segment_from(offsets, segments, (task + 1) * grain);
    for (std::int64_t at = segment_from(offsets, segments, task * grain); at < end; ++at) run(at, worker);
  });
}

// A copy of the values as `To`, made by several threads.
template <class To, class From>
Array<To> converted(std::span<const From> values, int threads) {
  Array<To> copy(values.size());
  parallel_ranges(std::ssize(values), kFillGrain<To>, threads,
                  [&](std::int64_t begin, std::int64_t end, int /*worker*/) {
                    std::transform(values.begin() + begin, values.begin() + end, copy.begin() + begin,
                                   [](From value) { return static_cast<To>(value); });
                  });
  return copy;
}

}  // namespace itemsim
