#include <string>

#include "base/exact_sums.hpp"
#include "cusparse/spgemm.cuh"
#include "itemsim/spelling.hpp"
#include "model/checks.hpp"

namespace itemsim::gpu {
namespace {

void check_cusparse(cusparseStatus_t status) {
  if (status == CUSPARSE_STATUS_SUCCESS) return;
  const std::string message = std::string("cuSPARSE failed: ") + cusparse_library().error_text(status);
  if (status == CUSPARSE_STATUS_ALLOC_FAILED) throw DeviceMemoryError(message);
  throw DeviceError(message);
}

using Descriptor = std::unique_ptr<cusparseSpMatDescr, decltype(&cusparseDestroySpMat)>;

// cuSPARSE takes its inputs through pointers to non-const, and does not write to them.
Descriptor describe(Csr<DeviceBackend> csr, std::int32_t* offsets) {
  cusparseSpMatDescr_t matrix = nullptr;
  check_cusparse(cusparse_library().create_csr(
      &matrix, csr.rows.count, csr.columns, csr.rows.entries, offsets, const_cast<std::int32_t*>(csr.indices),
      const_cast<double*>(csr.values), CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F));
  return {matrix, cusparse_library().destroy_matrix};
}

template <class To, class From>
DeviceVector<To> convert_offsets(DeviceBackend& backend, const From* offsets, std::int32_t rows) {
  return tabulate<To>(backend, rows + std::int64_t{1},
                      [=] ITEMSIM_SHARED(std::int64_t row) { return static_cast<To>(offsets[row]); });
}

struct WeightedValue {
  Csr<DeviceBackend> csr;
  const double* column_weights;  // null means 1
  bool absolute;

  ITEMSIM_SHARED double operator()(std::int64_t /*row*/, std::int64_t at) const {
    return (absolute ? fabs(csr.values[at]) : csr.values[at]) *
           (column_weights != nullptr ? column_weights[csr.indices[at]] : 1);
  }
};

// The totals of the rows of csr × right, from the right's totals alone. Without those, of csr itself.
Spgemm::RowTotals totals_of(DeviceBackend& backend, Csr<DeviceBackend> csr, const Spgemm::RowTotals* right) {
  return {
      exact_sums(backend, csr.rows, WeightedValue{csr, right != nullptr ? right->sums.data() : nullptr, false}),
      exact_sums(backend, csr.rows, WeightedValue{csr, right != nullptr ? right->magnitudes.data() : nullptr, true})};
}

void check_product(DeviceBackend& backend, const Spgemm::RowTotals& expected, Csr<DeviceBackend> product) {
  const auto found = exact_sums(backend, product.rows, WeightedValue{product, nullptr, false});
  const double* got = found.data();
  const double* want = expected.sums.data();
  const double* scale = expected.magnitudes.data();
  const std::int64_t row = first_fault(backend, product.rows.count, [=] ITEMSIM_SHARED(std::int64_t at) {
    return !(fabs(got[at] - want[at]) <= 1e-9 * scale[at]);
  });
  if (row >= 0) throw DeviceError(spelled("cusparseSpGEMM returned wrong sums; use `--engine gpu`"));
}

}  // namespace

Spgemm::Spgemm(DeviceBackend& backend, Csr<DeviceBackend> right)
    : backend_(backend), right_(right), handle_(nullptr, cusparse_library().destroy) {
  if (right.rows.entries > INT32_MAX)
    throw DeviceError(
        spelled("`--engine cusparse` takes at most 2^31 - 1 pairs of a user and an item; use `--engine gpu`"));
  right_offsets_ = convert_offsets<std::int32_t>(backend, right.rows.offsets, right.rows.count);
  right_totals_ = totals_of(backend, right, nullptr);
  cusparseHandle_t handle = nullptr;
  check_cusparse(cusparse_library().create(&handle));
  handle_.reset(handle);
  check_cusparse(cusparse_library().set_stream(handle, backend.workspace().stream()));
}

OwnedCsr<DeviceBackend> Spgemm::multiply(Csr<DeviceBackend> left) {
  const CusparseLibrary& library = cusparse_library();
  const std::int32_t rows = left.rows.count;
  const auto left_offsets = convert_offsets<std::int32_t>(backend_, left.rows.offsets, rows);
  const auto offsets = backend_.make<std::int32_t>(rows + std::int64_t{1});
  const Descriptor a = describe(left, left_offsets.data());
  const Descriptor b = describe(right_, right_offsets_.data());
  const Descriptor c = describe({{nullptr, rows, 0}, right_.columns}, offsets.data());
  cusparseSpGEMMDescr_t created = nullptr;
  check_cusparse(library.create_plan(&created));
  const std::unique_ptr<cusparseSpGEMMDescr, decltype(library.destroy_plan)> plan(created, library.destroy_plan);

  const double one = 1;
  const double zero = 0;
  const auto call = [&](auto step, auto... more) {
    check_cusparse(step(handle_.get(), CUSPARSE_OPERATION_NON_TRANSPOSE, CUSPARSE_OPERATION_NON_TRANSPOSE, &one,
                        a.get(), b.get(), &zero, c.get(), CUDA_R_64F, CUSPARSE_SPGEMM_DEFAULT, plan.get(), more...));
  };
  // Each step runs twice: to size its buffer, and to work. The buffers must last until the copy.
  const auto with_buffer = [&](auto step) {
    std::size_t bytes = 0;
    call(step, &bytes, nullptr);
    auto buffer = backend_.make<char>(static_cast<std::int64_t>(bytes) + 1);
    call(step, &bytes, buffer.data());
    return buffer;
  };
  OwnedCsr<DeviceBackend> product{.columns = right_.columns};
  {
    const auto estimate_buffer = with_buffer(library.estimate_work);
    const auto compute_buffer = with_buffer(library.compute);
    std::int64_t result_rows = 0;
    std::int64_t result_columns = 0;
    std::int64_t entries = 0;
    check_cusparse(library.get_size(c.get(), &result_rows, &result_columns, &entries));
    product.indices = backend_.make<std::int32_t>(entries);
    product.values = backend_.make<double>(entries);
    check_cusparse(library.set_pointers(c.get(), offsets.data(), product.indices.data(), product.values.data()));
    call(library.copy);
  }
  product.offsets = convert_offsets<std::int64_t>(backend_, offsets.data(), rows);
  check_product(backend_, totals_of(backend_, left, &right_totals_), product.view());
  return product;
}

}  // namespace itemsim::gpu
