"""Sparse matrices of SciPy, CuPy and PyTorch. Matrices that are equal give equal results: entries in one
place add up, and a stored 0 is no entry.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from itemsim import _core
from itemsim._call import Call
from itemsim._errors import InputError
from itemsim._frameworks import Csr, framework_of, is_sparse

_NATIVE_DTYPES = (np.float64, np.float32, np.int64, np.int32, np.int8, np.uint8, np.bool_)


class HostMatrix(NamedTuple):
    """A well-formed CSR whose columns rise."""

    offsets: NDArray[np.int64]
    columns: NDArray[Any]  # 32 or 64 bits
    values: NDArray[Any]
    items: int

    def native(self, keep_ratings: bool, call: Call) -> _core.Matrix:
        return _core.Matrix(self.offsets, self.columns, self.values if keep_ratings else None, self.items, call.native)

    def to_log(self, keep_ratings: bool, keep_empty_users: bool, call: Call) -> _core.Log:
        if keep_empty_users:
            return self.native(keep_ratings, call).to_log(None, call.native)
        users = np.flatnonzero(np.diff(self.offsets)).astype(np.int32)
        compact = self._replace(offsets=np.append(self.offsets[users], self.offsets[-1]))
        return compact.native(keep_ratings, call).to_log(users, call.native)


def is_matrix(data: object) -> bool:
    return framework_of(data) is not None or is_sparse(data, "scipy.sparse")


def users_by_items(matrix: Any, call: Call) -> Any:
    if len(matrix.shape) != 2 or max(matrix.shape) >= 2**31:
        raise InputError(f"a matrix needs two dimensions, each below 2^31, and this one is {tuple(matrix.shape)}")
    if "complex" in str(matrix.dtype):
        raise InputError(f"a matrix must hold real numbers, not {matrix.dtype}")
    if not call.options.get("similar_users"):
        return matrix
    return matrix.t() if hasattr(matrix, "t") else matrix.T


def host_matrix(data: Any, call: Call) -> HostMatrix:
    """Takes a CSR's own arrays if they are in order, and never changes them."""
    data = users_by_items(data, call)
    if framework := framework_of(data):
        csr = Csr(*map(framework.to_numpy, framework.csr(data)))
    elif data.format == "coo":
        csr = _summed(data)
    else:
        rows = data.tocsr()
        csr = Csr(rows.indptr, rows.indices, rows.data)
    matrix = _plain(csr, data.shape[1])
    if len(matrix.offsets) == data.shape[0] + 1 and _core.is_canonical(*matrix, call.native):
        return matrix

    from scipy import sparse

    try:
        copy = sparse.csr_array((matrix.values, matrix.columns, matrix.offsets), shape=tuple(data.shape), copy=True)
        copy.check_format()
    except ValueError as error:
        raise InputError(f"the matrix is malformed: {error}") from error
    matrix = _plain(_summed(copy.tocoo(copy=False)), matrix.items)
    if not _core.is_canonical(*matrix, call.native):
        raise InputError("the matrix has a value that is not finite")
    return matrix


def _summed(entries: Any) -> Csr:
    from scipy import sparse

    # In their own type, small integers would overflow.
    rows = sparse.csr_array((entries.data.astype(np.float64), (entries.row, entries.col)), shape=entries.shape)
    rows.eliminate_zeros()
    return Csr(rows.indptr, rows.indices, rows.data)


def _plain(csr: Csr, items: int) -> HostMatrix:
    return HostMatrix(
        np.ascontiguousarray(csr.offsets, np.int64),
        np.ascontiguousarray(csr.columns, np.int32 if csr.columns.dtype == np.int32 else np.int64),
        np.ascontiguousarray(csr.values, None if csr.values.dtype in _NATIVE_DTYPES else np.float64),
        items,
    )


def to_scipy(offsets: NDArray[np.int64], columns: NDArray[np.int32], values: NDArray[Any], items: int) -> Any:
    """Takes over `columns` and `values`."""
    from scipy import sparse

    # With 64-bit offsets SciPy would widen the columns too.
    narrow = offsets.astype(np.int32 if offsets[-1] < 2**31 else np.int64)
    matrix = sparse.csr_array((values, columns, narrow), shape=(len(offsets) - 1, items))
    matrix.sort_indices()
    return matrix
