"""Results as tables."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from itemsim import _core
from itemsim._call import PIECE_ROWS, Call
from itemsim._ids import IdType
from itemsim._keywords import IN_GROUP
from itemsim._options import Path
from itemsim._parquet import has_parquet_name

if TYPE_CHECKING:
    import pandas
    import polars


class Tabular(ABC):
    _threads = 0

    @abstractmethod
    def to_arrow(self) -> pa.Table: ...

    def to_pandas(self) -> "pandas.DataFrame":
        import pandas

        table = self.to_arrow()
        # Arrow's own threads abort the process if they cannot start.
        parts = [table.select([name]) for name in table.column_names] if len(table) > PIECE_ROWS else [table]
        frames = self._call().map(lambda part: part.to_pandas(use_threads=False), parts)
        frame = pandas.DataFrame({name: part[name] for part in frames for name in part}, copy=False)
        return frame.astype(self._dtypes("pandas"))

    def to_polars(self) -> "polars.DataFrame":
        import polars

        return polars.DataFrame(self.to_arrow()).cast(dict(self._dtypes("polars").items()))

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.to_arrow().__arrow_c_stream__(requested_schema)

    def _call(self) -> Call:
        return Call({"threads": self._threads, "progress": False})

    def _id_types(self) -> Mapping[str, IdType]:
        """By the column's name."""
        return {}

    def _dtypes(self, library: str) -> dict[str, Any]:
        return {name: kind.dtypes[library] for name, kind in self._id_types().items() if library in kind.dtypes}


def check_output(path: Path, source: Path | None) -> None:
    """Refuses to write over the log that a result came from."""
    _core.check_paths([] if source is None else [source], [path])


def save_if_parquet(result: Tabular, path: Path, call: Call) -> bool:
    """Like every output, the file appears whole or not at all."""
    if not has_parquet_name(path) or "output_format" in call.options:
        return False
    import pyarrow.parquet

    call.refuse(IN_GROUP["output"], "on Parquet")
    buffer = pa.BufferOutputStream()
    pyarrow.parquet.write_table(result.to_arrow(), buffer)
    _core.write_bytes(path, np.frombuffer(buffer.getvalue(), np.uint8), call.native)
    return True
