#pragma once

#include <exception>
#include <optional>

#include "gil.hpp"
#include "itemsim/execution.hpp"
#include "options.hpp"

namespace itemsim::python {

// Runs library calls without the GIL, and tells a Python observer about them.
class Call final : private Observer {
 public:
  Call(const nb::dict& keywords, nb::object observer);

  [[nodiscard]] const Execution& execution() const { return execution_; }

  // Returns work(execution). What the observer or a signal handler raises ends the work and is raised again.
  template <class Work>
  auto run(const Work& work) {
    try {
      auto result = [&] {
        Unlocked unlocked;
        unlocked_ = &unlocked;
        return work(execution_);
      }();
      if (!raised_) return result;
    } catch (const Interrupted&) {
      if (!raised_) throw;
    }
    std::rethrow_exception(std::exchange(raised_, nullptr));
  }

  template <class Work>
  void perform(const Work& work) {
    run([&](const Execution& execution) {
      work(execution);
      return true;
    });
  }

 private:
  bool progress(std::string_view stage, double share_done) override;
  void stage_finished(std::string_view stage, double seconds) override;
  void engine_chosen(Engine engine) override;
  void note(std::string_view text) override;
  void warning(std::string_view text) override;

  template <class... Numbers>
  void tell(const char* method, std::string_view text, Numbers... numbers) noexcept;

  Execution execution_;
  nb::object observer_;
  std::exception_ptr raised_;
  Unlocked* unlocked_ = nullptr;  // during `run`, the only time that the observer is told anything
};

void bind_call(nb::module_& module);

}  // namespace itemsim::python
