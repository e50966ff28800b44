// The GPU engines on a matrix in the caller's device memory.
#include <optional>
#include <string>

#include "base/parallel.hpp"
#include "calls/list_job.cuh"
#include "itemsim/spelling.hpp"
#include "model/checks.hpp"

namespace itemsim::gpu {

struct Neighbors::Storage {
  Storage(int device, const Resources& resources) : workspace(device, resources) {}

  Workspace workspace;
  std::int64_t capacity = 0;
  DeviceVector<std::int64_t> offsets;
  DeviceVector<std::int32_t> lengths;
  DeviceVector<Entry> entries;

  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  ~Storage() {
    const DeviceScope scope(workspace.device(), std::nothrow);
    offsets = {};
    lengths = {};
    entries = {};
  }
};

namespace {

int device_of(const void* pointer, const char* name) {
  cudaPointerAttributes attributes{};
  if (pointer != nullptr) check(cudaPointerGetAttributes(&attributes, pointer), "finding the matrix's device");
  if (attributes.type != cudaMemoryTypeDevice && attributes.type != cudaMemoryTypeManaged) {
    throw InputError(std::string("the matrix's ") + name + " are not in device memory");
  }
  return attributes.device;
}

int device_of(const EventCsrView& input) {
  const CsrView& matrix = input.rows;
  if (matrix.users < 0 || matrix.items < 0 || matrix.entries < 0) throw InputError("the matrix has a negative size");
  const auto address = [](const auto& variant) {
    return std::visit([](const void* pointer) { return pointer; }, variant);
  };
  const int device = device_of(address(matrix.offsets), "offsets");
  const auto require_same = [device](const void* pointer, bool used, const char* name) {
    if (used && device_of(pointer, name) != device)
      throw InputError(std::string("the matrix's ") + name + " are on another device than its offsets");
  };
  require_same(address(matrix.columns), matrix.entries > 0, "columns");
  require_same(address(matrix.ratings), matrix.entries > 0 && address(matrix.ratings) != nullptr, "ratings");
  require_same(input.times, matrix.entries > 0 && input.times != nullptr, "times");
  require_same(matrix.row_counts, matrix.users > 0 && matrix.row_counts != nullptr, "row counts");
  require_same(matrix.user_hashes, matrix.users > 0 && matrix.user_hashes != nullptr, "user hashes");
  return device;
}

template <class To, class From>
DeviceVector<To> convert(DeviceBackend& backend, const From* values, std::int64_t count) {
  return tabulate<To>(backend, values != nullptr ? count : 0, [=] ITEMSIM_SHARED(std::int64_t at) {
    // A column too large for 32 bits must stay out of range.
    const bool lost = sizeof(To) < sizeof(From) && static_cast<From>(static_cast<To>(values[at])) != values[at];
    return lost ? To{-1} : static_cast<To>(values[at]);
  });
}

// The caller's array if it has the type that the engines use, or else a copy in `converted`.
template <class To, class First, class Second>
const To* as(DeviceBackend& backend, const std::variant<const First*, const Second*>& values, std::int64_t count,
             DeviceVector<To>& converted) {
  if (const auto* same = std::get_if<const To*>(&values)) return *same;
  converted = convert<To>(backend,
                          std::get<const std::conditional_t<std::is_same_v<To, First>, Second, First>*>(values), count);
  return converted.data();
}

// `input.rows` is a matrix unless the measure needs order.
Neighbors compute(const EventCsrView& input, const SimilarityParams& params, const Resources& resources) {
  const CsrView& matrix = input.rows;
  if (resources.engine == Engine::cpu)
    throw OptionError(spelled("a matrix in device memory needs `--engine gpu` or cusparse"));
  if (resources.budget < 0) throw OptionError(spelled("`--gpu-memory` must not be negative"));
  validate(params, resources.engine);
  check_columns(params, matrix.items);
  const int device = device_of(input);
  const Execution execution{.engine = resources.engine == Engine::cusparse ? Engine::cusparse : Engine::gpu,
                            .observer = resources.observer};
  if (execution.observer != nullptr) execution.observer->engine_chosen(execution.engine);
  Stage stage(execution, "similarity");
  const DeviceScope scope(device);
  auto storage = std::make_unique<Neighbors::Storage>(device, resources);
  DeviceBackend backend(storage->workspace);

  DeviceVector<std::int64_t> offsets;
  DeviceVector<std::int32_t> columns;
  DeviceVector<double> ratings;
  Histories<DeviceBackend> histories{
      {{as(backend, matrix.offsets, matrix.users + std::int64_t{1}, offsets), matrix.users, matrix.entries},
       matrix.items,
       as(backend, matrix.columns, matrix.entries, columns),
       params.values == Values::binary ? nullptr : as(backend, matrix.ratings, matrix.entries, ratings)},
      matrix.row_counts,
      matrix.user_hashes};
  histories.events = {histories.csr, input.times, input.rows_are_steps};
  if (!needs_order(params.measure)) check_matrix(backend, histories);

  ListJob job(backend, histories, params, execution);
  storage->entries = backend.make<Entry>(job.capacity);
  const std::int64_t most =
      job.engine().needs_room() ? storage->workspace.available() / 4 / std::int64_t{sizeof(Entry)} : job.capacity;
  for (ListJob::Batch& batch : job.batches(most)) {
    batch.output.entries = storage->entries.data() + batch.begin;
    job.compute(batch.output, stage);
  }
  storage->capacity = job.capacity;
  storage->offsets = std::move(job.offsets);
  storage->lengths = std::move(job.lengths);
  return Neighbors(std::move(storage));
}

}  // namespace

Neighbors::Neighbors(std::unique_ptr<Storage> storage) : storage_(std::move(storage)) {}
Neighbors::Neighbors(Neighbors&& other) noexcept = default;
Neighbors& Neighbors::operator=(Neighbors&& other) noexcept = default;
Neighbors::~Neighbors() = default;

int Neighbors::device() const { return storage_->workspace.device(); }

NeighborsView Neighbors::view() const {
  return {static_cast<std::int32_t>(storage_->lengths.size()), storage_->offsets.data(), storage_->lengths.data(),
          storage_->entries.data()};
}

Lists Neighbors::to_host() const {
  const DeviceScope scope(device());
  Workspace workspace = storage_->workspace;  // a copy, so that threads do not share its account
  DeviceBackend backend(workspace);
  const NeighborsView all = view();
  Lists lists(all.items);
  download_lists(backend,
                 {0, all.items, storage_->capacity, all.offsets, storage_->lengths.data(), storage_->entries.data()},
                 thread_count({}), lists);
  return lists;
}

Neighbors similarity(const CsrView& matrix, const SimilarityParams& params, const Resources& resources) {
  if (needs_order(params.measure))
    throw InputError("the measure needs the order of each user's rows, which a matrix lacks; pass the events");
  return compute({matrix}, params, resources);
}

Neighbors similarity(const EventCsrView& events, const SimilarityParams& params, const Resources& resources) {
  if (!needs_order(params.measure))
    throw OptionError(spelled("events in device memory need `--measure covisit`; for the others, pass a matrix"));
  return compute(events, params, resources);
}

}  // namespace itemsim::gpu
