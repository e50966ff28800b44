// Letting go of the GIL, in a way that survives the interpreter's exit.
#pragma once

#include <Python.h>
#include <unistd.h>

namespace itemsim::python {

// Runs a step, made only of Python's C calls, that may wait for the GIL. Once the interpreter is exiting,
// Python before 3.14 ends such a thread by unwinding its stack, which aborts the process at the first noexcept
// function. The thread sleeps here instead, as in later versions. Inlined, the guard could be optimized away.
template <class Step>
[[gnu::noinline]] void sleep_if_exiting(const Step& step) {
  struct Guard {
    bool returned = false;
    ~Guard() {
      while (!returned) pause();
    }
  } guard;
  step();
  guard.returned = true;
}

// Other Python threads run during its scope.
class Unlocked {
 public:
  Unlocked() : thread_(PyEval_SaveThread()) {}
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;
  ~Unlocked() { lock(); }

  // Holds the GIL for a step that does not throw. Only for the thread that let go of it.
  template <class Step>
  void with_gil(const Step& step) {
    lock();
    step();
    thread_ = PyEval_SaveThread();
  }

 private:
  void lock() const {
    sleep_if_exiting([&] { PyEval_RestoreThread(thread_); });
  }

  PyThreadState* thread_;
};

}  // namespace itemsim::python
