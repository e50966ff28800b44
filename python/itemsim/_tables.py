"""Logs in data frames, Arrow tables and Parquet files."""

import os
import sys
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from itemsim import _core
from itemsim._call import PIECE_ROWS, Call
from itemsim._errors import Error, FileError, InputError
from itemsim._ids import ARROW_ERRORS, IdType, plain_ids, to_array

_TICKS_A_SECOND = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}


class Table(NamedTuple):
    """Columns that are converted only if they are used."""

    labels: Sequence[Hashable]
    column: Callable[[int], Any]
    library: str | None = None  # whose dtypes come back


class TypedRows(NamedTuple):
    native: _core.Rows
    user_type: IdType
    item_type: IdType
    time_type: pa.DataType | None = None  # if the times were timestamps


def is_instance(data: object, module: str, name: str) -> bool:
    """Needs no import, because whoever has such an object has imported its module."""
    return module in sys.modules and isinstance(data, getattr(sys.modules[module], name))


def has_parquet_name(path: str | os.PathLike[str]) -> bool:
    return Path(path).suffix.lower() in (".parquet", ".pq")


def is_parquet(path: str | os.PathLike[str]) -> bool:
    return has_parquet_name(path) or (Path(path).is_dir() and any(Path(path).rglob("*.parquet")))


def as_table(data: Any) -> Table | None:
    if isinstance(data, str | os.PathLike):
        return _parquet_table(os.fspath(data)) if is_parquet(data) else None
    if is_instance(data, "pandas", "DataFrame"):
        # After a groupby, the ids are in the index.
        levels = [name for name in data.index.names if name is not None and name not in data.columns]
        width = data.shape[1]
        return Table(
            [*data.columns, *levels],
            lambda at: data.iloc[:, at] if at < width else data.index.get_level_values(levels[at - width]),
            "pandas",
        )
    if is_instance(data, "polars", "LazyFrame"):
        data = data.collect()
    if is_instance(data, "polars", "DataFrame"):
        return Table(data.columns, data.to_series, "polars")
    if hasattr(data, "__arrow_c_stream__") and not hasattr(data, "dtype"):
        table = pa.table(data)
        return Table(table.column_names, table.column)
    if isinstance(data, Mapping) and not hasattr(data, "tocsr"):
        return Table(list(data), list(data.values()).__getitem__)
    return None


@contextmanager
def _reading(path: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as error:
        raise FileError(f"cannot open {path}: No such file or directory") from error
    except OSError as error:
        raise FileError(f"cannot read {path}: {error}") from error
    except ARROW_ERRORS as error:
        raise InputError(f"{path}: {error}") from error


def _parquet_table(path: str) -> Table:
    import pyarrow.dataset

    with _reading(path):
        dataset = pyarrow.dataset.dataset(os.path.abspath(path), format="parquet", partitioning="hive")

    def column(at: int) -> pa.ChunkedArray:
        with _reading(path):
            return dataset.to_table(columns=[dataset.schema.names[at]], batch_size=PIECE_ROWS).column(0)

    return Table(dataset.schema.names, column)


def read_options(options: Mapping[str, Any], labels: Sequence[Hashable] = ()) -> _core.ReadOptions:
    """In a mapping of columns, a label goes before a position: pandas counts unnamed columns from 0."""
    columns = options.get("columns", "")
    if isinstance(columns, Mapping):
        columns = ",".join(
            f"{role}={labels.index(label) + 1 if label in labels else label}" for role, label in columns.items()
        )
    return _core.ReadOptions({**options, "columns": columns})


def find_columns(
    labels: Sequence[Hashable], options: Mapping[str, Any], need_time: bool
) -> tuple[int, int, int | None, int | None]:
    """The positions of the user, the item, the rating and, if it is needed, the time."""
    user, item, rating, time = _core.find_columns(list(map(str, labels)), read_options(options, labels), need_time)
    return user, item, rating, time if need_time else None


def table_rows(table: Table, options: Mapping[str, Any], need_time: bool, call: Call) -> TypedRows:
    positions = find_columns(table.labels, options, need_time)
    originals = [None if at is None else table.column(at) for at in positions]
    arrays = [None if original is None else to_array(original) for original in originals]
    if len({len(array) for array in arrays if array is not None}) > 1:
        raise InputError("the table's columns differ in length")
    chunks: list[list[_core.Chunk]] = []
    for role, at, array, convert in zip(
        ("user", "item", "rating", "time"),
        positions,
        arrays,
        (plain_ids, plain_ids, _plain_numbers, _plain_times),
        strict=True,
    ):
        try:
            chunks.append([] if array is None else [_chunk(piece) for piece in _converted(array, convert, call)])
        except (Error, *ARROW_ERRORS) as error:
            raise InputError(f"the {role} column {table.labels[at or 0]!r}: {error}") from error
        if at is not None:
            call.observer.note(f"the table: the {role} is {table.labels[at]!r}")
    users, items, ratings, times = chunks
    native = _core.make_rows(users, items, ratings, times, read_options(options, table.labels), call.native)
    user_type, item_type = (_id_type(arrays[role], originals[role], table.library) for role in range(2))
    if options.get("similar_users"):
        user_type, item_type = item_type, user_type
    time_type = None if arrays[3] is None else arrays[3].type
    is_moment = time_type is not None and (pa.types.is_timestamp(time_type) or pa.types.is_date(time_type))
    return TypedRows(native, user_type, item_type, time_type if is_moment else None)


def _id_type(array: pa.ChunkedArray, original: Any, library: str | None) -> IdType:
    dictionaries = [chunk.dictionary for chunk in array.chunks] if pa.types.is_dictionary(array.type) else []
    # Categories that are not plain values were read as text, which they would not take back.
    lost = library == "pandas" and original.dtype == "category" and not dictionaries
    return IdType(array.type, dictionaries, {library: original.dtype} if library and not lost else {})


def _plain_numbers(values: pa.Array) -> pa.Array:
    if values.type in (pa.string(), pa.large_string(), pa.string_view()):
        return plain_ids(values)
    return values if values.type == pa.int64() else values.cast(pa.float64(), safe=False)


def _plain_times(times: pa.Array) -> pa.Array:
    if pa.types.is_date(times.type):
        times = times.cast(pa.timestamp("ms"))
    if not pa.types.is_timestamp(times.type):
        return _plain_numbers(times)
    return pc.divide(times.cast(pa.int64()).cast(pa.float64(), safe=False), _TICKS_A_SECOND[times.type.unit])


def restore_times(seconds: pa.Array, kind: pa.DataType) -> pa.Array:
    """Seconds as a float are exact to the microsecond."""
    microseconds = pc.round(pc.multiply(seconds, _TICKS_A_SECOND["us"])).cast(pa.int64())
    return microseconds.cast(pa.timestamp("us", getattr(kind, "tz", None))).cast(kind, safe=False)


def _converted(column: pa.ChunkedArray, convert: Callable[[pa.Array], pa.Array], call: Call) -> list[pa.Array]:
    is_number = column.type == pa.float64() and convert is not plain_ids
    if is_number or column.type in (pa.int64(), pa.string(), pa.large_string()):
        return [chunk for chunk in column.chunks if len(chunk) > 0]
    jobs = []
    for chunk in column.chunks:
        work, source = convert, chunk
        if pa.types.is_dictionary(chunk.type):
            work, source = convert(chunk.dictionary).take, chunk.indices
        jobs += [(work, source.slice(start, PIECE_ROWS)) for start in range(0, len(chunk), PIECE_ROWS)]
    return call.map(lambda job: job[0](job[1]), jobs)


def _chunk(array: pa.Array) -> "_core.Chunk":
    validity, values, *text = array.buffers()
    dtype = np.dtype({pa.float64(): np.float64, pa.string(): np.int32}.get(array.type, np.int64))
    return (
        np.frombuffer(values, dtype, len(array) + len(text), array.offset * dtype.itemsize),
        np.frombuffer(text[0] or b"", np.uint8) if text else None,
        np.frombuffer(validity, np.uint8) if array.null_count else None,
        array.offset,
    )
