// Times gpu::similarity from a CSR on the device to neighbours on the device, and checks the result
// against the CPU's.
//
// usage: device_to_device SHAPE [SETTING]...
// A setting is words joined by commas: a measure, a kind of values, "cusparse", k=N, cap=N, "unchecked".
#include <cuda_runtime.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <sstream>
#include <string>

#include "itemsim/generate.hpp"
#include "itemsim/gpu.hpp"
#include "itemsim/names.hpp"
#include "itemsim/similarity.hpp"

namespace {

void check(cudaError_t status) {
  if (status != cudaSuccess) throw itemsim::DeviceError(cudaGetErrorString(status));
}

// Lives until the program ends.
template <class T>
const T* upload(const itemsim::Array<T>& values) {
  if (values.empty()) return nullptr;
  void* memory = nullptr;
  check(cudaMalloc(&memory, values.size() * sizeof(T)));
  check(cudaMemcpy(memory, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
  return static_cast<const T*>(memory);
}

// As a program that calls more than once would, so that timings hold no mapping of memory.
void keep_pool_memory() {
  cudaMemPool_t pool = nullptr;
  std::uint64_t keep = UINT64_MAX;
  check(cudaDeviceGetDefaultMemPool(&pool, 0));
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep));
}

struct Setting {
  itemsim::SimilarityParams params;
  itemsim::Engine engine = itemsim::Engine::gpu;
  bool checked = true;
};

Setting parse(const std::string& text) {
  Setting setting;
  std::istringstream words(text);
  for (std::string word; std::getline(words, word, ',');) {
    if (word == "cusparse")
      setting.engine = itemsim::Engine::cusparse;
    else if (word == "unchecked")
      setting.checked = false;
    else if (word.starts_with("k="))
      setting.params.k = std::stoll(word.substr(2));
    else if (word.starts_with("cap="))
      setting.params.max_item_users = std::stoll(word.substr(4));
    else if (std::ranges::count(itemsim::kNames<itemsim::Values>, word) > 0)
      setting.params.values = itemsim::from_name<itemsim::Values>(word);
    else
      setting.params.measure = itemsim::from_name<itemsim::Measure>(word);
  }
  return setting;
}

// The least of up to ten calls after a first, which loads the kernels.
template <class Compute>
double best_seconds(const Compute& compute) {
  double best = 1e9;
  double spent = 0;
  for (int call = 0; call < 2 || (call <= 10 && spent < 0.3); ++call) {
    const auto start = std::chrono::steady_clock::now();
    const auto neighbors = compute();
    check(cudaDeviceSynchronize());
    const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    if (call > 0) best = std::min(best, seconds);
    if (call > 0) spent += seconds;
  }
  return best;
}

// Tied neighbours may change places under cuSPARSE, so only its scores are compared.
bool agrees(const itemsim::Lists& found, const itemsim::Lists& expected, itemsim::Engine engine) {
  if (engine == itemsim::Engine::gpu) return found == expected;
  const auto close = [](itemsim::Entry left, itemsim::Entry right) {
    return std::abs(left.score - right.score) <= 1e-4F * right.score;
  };
  for (std::int32_t item = 0; item < found.size(); ++item) {
    if (!std::ranges::equal(found[item], expected[item], close)) return false;
  }
  return true;
}

}  // namespace

int main(int count, char** arguments) try {
  if (count < 2) throw itemsim::OptionError("usage: device_to_device SHAPE [SETTING]...");
  const bool has_order = std::any_of(arguments + 2, arguments + count,
                                     [](const char* text) { return itemsim::needs_order(parse(text).params.measure); });
  const itemsim::Matrix matrix =
      itemsim::make_log(itemsim::generate({.shape = itemsim::from_name<itemsim::Shape>(arguments[1])}),
                        {.keep_order = has_order})
          .matrix;
  keep_pool_memory();
  const itemsim::gpu::CsrView view{matrix.users,           matrix.items,           std::ssize(matrix.columns),
                                   upload(matrix.offsets), upload(matrix.columns), upload(matrix.ratings)};
  const itemsim::Events& events = matrix.events;
  const itemsim::gpu::EventCsrView event_view{{matrix.users, matrix.items, std::ssize(events.items),
                                               upload(events.offsets), upload(events.items), upload(events.ratings)},
                                              upload(events.times)};
  bool all_agree = true;
  for (int at = 2; at < std::max(count, 3); ++at) {
    const std::string text = at < count ? arguments[at] : "itemcf";
    const Setting setting = parse(text);
    const auto compute = [&] {
      const itemsim::gpu::Resources resources{.engine = setting.engine};
      return itemsim::needs_order(setting.params.measure)
                 ? itemsim::gpu::similarity(event_view, setting.params, resources)
                 : itemsim::gpu::similarity(view, setting.params, resources);
    };
    std::printf("%-12s %-28s %9.2f ms", arguments[1], text.c_str(), 1e3 * best_seconds(compute));
    if (setting.checked) {
      const auto start = std::chrono::steady_clock::now();
      const itemsim::Lists expected =
          itemsim::similarity(matrix.view(), setting.params, {.engine = itemsim::Engine::cpu});
      const std::chrono::duration<double> on_cpu = std::chrono::steady_clock::now() - start;
      const bool same = agrees(compute().to_host(), expected, setting.engine);
      std::printf("   cpu %9.2f ms, %s", 1e3 * on_cpu.count(), same ? "agrees" : "DIFFERS");
      all_agree &= same;
    }
    std::printf("\n");
    std::fflush(stdout);
  }
  return all_agree ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
