#include "api/engine_choice.hpp"

#include <atomic>
#include <chrono>
#include <future>
#include <mutex>

#include "base/host_backend.hpp"
#include "base/message.hpp"
#include "itemsim/names.hpp"
#include "model/families/families.hpp"

namespace itemsim {
namespace {

using Clock = std::chrono::steady_clock;

constexpr double kContextSeconds = 0.3;  // to start CUDA
constexpr double kExitSeconds = 0.1;     // that a process with a context takes to end
constexpr double kCallSeconds = 0.003;
// Below this many bytes of log a thread, the CPU is done before a context is.
constexpr std::int64_t kBytesWorthAContext = 16 << 20;

// The start of the CUDA context, which happens once in a process.
class Context {
 public:
  static Context& instance() {
    static Context context;
    return context;
  }

  // Where no thread can start, the first use of the GPU starts the context.
  void start(int device) {
    const std::lock_guard lock(mutex_);
    if (starting_.valid()) return;
    began_ = Clock::now();
    starting_ = std::async(std::launch::async | std::launch::deferred, [this, device] { open(device); });
  }

  // Starts the context now, and returns gpu_obstacle.
  std::string open(int device) {
    std::string obstacle = gpu_obstacle(device);
    is_open_ = true;
    return obstacle;
  }

  double seconds_to_pay() {
    if (is_open_) return 0;
    const std::lock_guard lock(mutex_);
    if (!starting_.valid()) return kContextSeconds + kExitSeconds;
    return std::max(kContextSeconds - std::chrono::duration<double>(Clock::now() - began_).count(),
                    kContextSeconds / 6);
  }

 private:
  std::atomic<bool> is_open_ = false;
  std::mutex mutex_;
  std::future<void> starting_;
  Clock::time_point began_;
};

// From the users' lengths alone, as if the items were all alike.
double rough_seconds_saved(const MatrixView& matrix, const SimilarityParams& params, const Execution& execution) {
  if (matrix.items == 0) return 0;
  const cpu::HostBackend backend(execution);
  const double items = matrix.items;
  const auto offsets =
      needs_order(params.measure) && !matrix.events.offsets.empty() ? matrix.events.offsets : matrix.offsets;
  const auto products = static_cast<double>(backend.sum(matrix.users,
                                                        [&](std::int64_t user) {
                                                          const std::int64_t length = offsets[user + 1] - offsets[user];
                                                          return length <= params.max_user_items.value_or(length)
                                                                     ? length * (length - 1)
                                                                     : 0;
                                                        })) /
                        items;
  const RowShape average{products, static_cast<double>(offsets.back()) / items, items, 1 / items};
  const Work work = with_family(params.measure, [&](auto family) { return family.row_work(params, average); });
  const double rows = params.only_items ? static_cast<double>(params.only_items->size()) : items;
  return rows * (work.core_nanoseconds / backend.threads() - work.gpu_nanoseconds) * 1e-9;
}

bool gpu_is_faster(const MatrixView& matrix, const SimilarityParams& params, const Execution& execution) {
  const double overhead = Context::instance().seconds_to_pay() + kCallSeconds;
  if (rough_seconds_saved(matrix, params, execution) > overhead) return true;
  if (!with_family(params.measure, [](auto family) { return family.kFewRowsCanBeAllTheWork; })) return false;
  const Estimate closer = estimate(matrix, params, execution);
  return closer.cpu_seconds - closer.gpu_seconds > overhead;
}

}  // namespace

void warm_up(const Execution& execution, std::int64_t input_bytes) {
  const bool likely = execution.engine == Engine::automatic
                          ? input_bytes > kBytesWorthAContext * thread_count(execution)
                          : execution.engine != Engine::cpu;
  if (likely) Context::instance().start(execution.device);
}

Engine choose_engine(const MatrixView& matrix, const SimilarityParams& params, const Execution& execution) {
  const bool automatic = execution.engine == Engine::automatic;
  if (execution.engine == Engine::cpu || (automatic && !gpu_is_faster(matrix, params, execution))) return Engine::cpu;
  const std::string obstacle = Context::instance().open(execution.device);
  if (obstacle.empty()) return automatic ? Engine::gpu : execution.engine;
  if (automatic) return Engine::cpu;
  throw DeviceError(message("`--engine {}` cannot run: {}", name_of(execution.engine), obstacle));
}

}  // namespace itemsim
