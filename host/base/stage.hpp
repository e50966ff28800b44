#pragma once

#include <atomic>
#include <chrono>
#include <exception>
#include <string_view>
#include <thread>

#include "itemsim/errors.hpp"
#include "itemsim/execution.hpp"

namespace itemsim {

// A named part of a call: tells the observer its progress and, at the end of its scope, its time.
class Stage {
 public:
  Stage(const Execution& execution, std::string_view name, double total_work = 1)
      : observer_(execution.observer), name_(name), total_(total_work) {}
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;
  ~Stage() {
    if (observer_ != nullptr && std::uncaught_exceptions() == exceptions_) {
      observer_->stage_finished(name_, std::chrono::duration<double>(Clock::now() - start_).count());
    }
  }

  // For work that is known only after the stage has begun.
  void expect(double total_work) { total_ = total_work; }

  // Safe from any thread, and cheap enough for every 100 µs. Throws Interrupted once the observer
  // has asked to stop.
  void advance(double work) {
    if (observer_ == nullptr) return;
    const double done = done_.fetch_add(work, std::memory_order_relaxed) + work;
    if (std::this_thread::get_id() == owner_ && Clock::now() >= next_report_) {
      next_report_ = Clock::now() + kReportInterval;
      if (!observer_->progress(name_, done < total_ ? done / total_ : 1.0)) stopped_ = true;
    }
    if (stopped_) throw Interrupted();
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds kReportInterval{50};

  Observer* observer_;
  std::string_view name_;
  double total_;
  std::atomic<double> done_ = 0;
  std::atomic<bool> stopped_ = false;
  std::thread::id owner_ = std::this_thread::get_id();
  Clock::time_point start_ = Clock::now();
  Clock::time_point next_report_ = start_;
  int exceptions_ = std::uncaught_exceptions();
};

inline void note(const Execution& execution, std::string_view text) {
  if (execution.observer != nullptr) execution.observer->note(text);
}

// For what is lost or ignored, which every front shows at once.
inline void warn(const Execution& execution, std::string_view text) {
  if (execution.observer != nullptr) execution.observer->warning(text);
}

}  // namespace itemsim
