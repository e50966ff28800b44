"""The library's ids are text. These turn typed ids into text and back, an array at a time."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from itemsim import _core
from itemsim._errors import InputError, OptionError
from itemsim._options import IdList

TEXT = pa.large_string()
ARROW_ERRORS = (pa.ArrowInvalid, pa.ArrowNotImplementedError, pa.ArrowTypeError)


def to_array(values: Any) -> pa.ChunkedArray:
    """A column of any library as Arrow. Objects of mixed types, as in spreadsheets, become text."""
    if isinstance(values, pa.ChunkedArray):
        return values
    try:
        array = values.to_arrow() if hasattr(values, "to_arrow") else pa.array(values, from_pandas=True)
    except (*ARROW_ERRORS, OverflowError):
        array = None
    if array is None or isinstance(array.type, pa.BaseExtensionType):
        missing = np.asarray(values.isna()) if hasattr(values, "isna") else None
        array = pa.array([_text_of_object(value) for value in values], TEXT, mask=missing)
    return array if isinstance(array, pa.ChunkedArray) else pa.chunked_array([array])


def _text_of_object(value: object) -> str | None:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return None if value is None or (isinstance(value, float) and math.isnan(value)) else str(value)


def plain_ids(ids: pa.Array) -> pa.Array:
    """Ids as the library takes them: 64-bit integers or strings."""
    if pa.types.is_floating(ids.type):
        return _whole_numbers(ids)
    if pa.types.is_integer(ids.type) and (ids.type != pa.uint64() or (pc.max(ids).as_py() or 0) < 2**63):
        return ids.cast(pa.int64())
    if ids.type == pa.string():
        return ids
    try:
        return ids.cast(TEXT)
    except ARROW_ERRORS as error:
        raise InputError(f"ids must be integers or text, not {ids.type}") from error


# pandas holds integers with gaps as floats.
def _whole_numbers(ids: pa.Array) -> pa.Array:
    numbers = ids.to_numpy(zero_copy_only=False)
    missing = np.isnan(numbers)
    exact = (numbers == np.floor(numbers)) & (np.abs(numbers) < 2.0 ** (np.finfo(numbers.dtype).nmant + 1))
    if not (exact | missing).all():
        example = numbers[~(exact | missing)][0]
        raise InputError(f"the id {example} is not a whole number that a float holds exactly; read the ids as text")
    return pa.array(np.where(missing, 0, numbers).astype(np.int64), mask=missing)


def text_of(ids: _core.Ids) -> pa.Array:
    return pa.Array.from_buffers(TEXT, len(ids), [None, pa.py_buffer(ids.offsets), pa.py_buffer(ids.text)])


def packed(ids: IdList, option: str) -> "_core.Texts":
    """A list of ids as the offsets and bytes of their text."""
    if isinstance(ids, str | bytes) or not hasattr(ids, "__iter__"):
        raise OptionError(f"`{option}` must be a list of ids, such as [{ids!r}]")
    if not hasattr(ids, "__array__"):
        ids = list(ids)
    elif hasattr(ids, "__cuda_array_interface__") or hasattr(ids, "is_cuda"):
        ids = ids.tolist()  # type: ignore[attr-defined]
    column = to_array(ids)
    chunks = [chunk.dictionary_decode() if pa.types.is_dictionary(chunk.type) else chunk for chunk in column.chunks]
    text = pa.concat_arrays([pa.array([], TEXT), *(plain_ids(chunk).cast(TEXT) for chunk in chunks)]).drop_null()
    _, offsets, data = text.buffers()
    return np.frombuffer(offsets, np.int64, len(text) + 1), np.frombuffer(data or b"", np.uint8)


def columns_of(ids: IdList, known: _core.Ids, option: str) -> NDArray[np.int32]:
    """The positions in `known` of the ids that an option lists."""
    offsets, text = packed(ids, option)
    if len(offsets) == 1:
        raise InputError(f"`{option}` has no id")
    columns = known.find((offsets, text))
    if len(columns) == 0 and len(known) > 0:
        raise InputError(
            f"`{option}`: none of its ids, such as {text[: offsets[1]].tobytes().decode()!r}, is in the log, "
            f"which has ids such as {text_of(known)[0].as_py()!r}"
        )
    return columns


@dataclass(frozen=True, eq=False)
class IdType:
    """The type in which ids came."""

    arrow: pa.DataType = TEXT
    dictionaries: list[pa.Array] = field(default_factory=list)
    # The dtype of the column, under the name of the data frame library that held it.
    dtypes: dict[str, Any] = field(default_factory=dict)

    def restore(self, ids: _core.Ids) -> pa.Array:
        text = text_of(ids)
        if not pa.types.is_dictionary(self.arrow):
            return text.cast(_without_view(self.arrow))
        value_type = _without_view(self.arrow.value_type)
        categories = pc.unique(pa.chunked_array([part.cast(value_type) for part in self.dictionaries], value_type))
        indices = pc.index_in(text.cast(value_type), categories)
        if len(categories) < 1 << (self.arrow.index_type.bit_width - 1):
            indices = indices.cast(self.arrow.index_type)
        return pa.DictionaryArray.from_arrays(indices, categories, ordered=self.arrow.ordered)

    def holds(self, ids: _core.Ids) -> bool:
        """Whether ids from elsewhere survive `restore`. As an integer, "007" would not."""
        try:
            restored = self.restore(ids)
            if pa.types.is_dictionary(restored.type):
                restored = restored.dictionary_decode()
            return bool(plain_ids(restored).cast(TEXT).equals(text_of(ids)))
        except (*ARROW_ERRORS, InputError):
            return False


def _without_view(kind: pa.DataType) -> pa.DataType:
    """Few of Arrow's kernels take views."""
    return {pa.string_view(): TEXT, pa.binary_view(): pa.large_binary()}.get(kind, kind)


NUMBERS = IdType(pa.int32())
