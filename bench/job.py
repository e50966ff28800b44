"""What a Python contender is asked, the arrays that it starts from, and the timing of it."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import scipy.sparse as sp

SAMPLE_ROWS = 200

Result = TypeVar("Result")
Report = dict[str, object]
Sparse = Any  # a SciPy CSR matrix


class Ids:
    """The ids that the driver exported beside a log."""

    def __init__(self, log: str, role: str) -> None:
        self.bytes = Path(f"{log}.{role}_bytes").read_bytes()
        self.offsets = np.fromfile(f"{log}.{role}_offsets", np.int64)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int) -> str:
        return self.bytes[self.offsets[index] : self.offsets[index + 1]].decode()

    def positions_in(self, other: Ids) -> Any:
        """-1 for an id that `other` lacks."""
        places = {other[index]: index for index in range(len(other))}
        return np.array([places.get(self[index], -1) for index in range(len(self))])


def load_matrix(log: str, rated: bool) -> Sparse:
    columns = np.fromfile(f"{log}.columns", np.int32)
    ratings = np.fromfile(f"{log}.ratings", np.float64).astype(np.float32) if rated else np.empty(0)
    values = ratings if len(ratings) else np.ones(len(columns), np.float32)
    shape = len(Ids(log, "user")), len(Ids(log, "item"))
    return sp.csr_matrix((values, columns, np.fromfile(f"{log}.offsets", np.int64)), shape=shape)


class Job:
    def __init__(self, settings: dict[str, Any]) -> None:
        self.settings = settings
        self.task: str = settings.get("task", "")
        self.log: str = settings["log"]
        self.threads: int = settings.get("threads", 0)
        self.measure: str = settings.get("measure", "itemcf")
        self.k: int = settings.get("k", 100)
        self._stages: dict[str, float] = {}

    def matrix(self) -> Sparse:
        return load_matrix(self.log, self.task != "similarity" or "values" in self.settings)

    def neighbors(self) -> Sparse:
        entries = np.fromfile(f"{self.log}.list_entries", [("item", np.int32), ("score", np.float32)])
        offsets = np.fromfile(f"{self.log}.list_offsets", np.int64)
        shape = len(offsets) - 1, len(offsets) - 1
        return sp.csr_matrix((entries["score"].copy(), entries["item"].copy(), offsets), shape=shape)

    def test_matrix(self) -> tuple[Sparse, Any]:
        """The test pairs in the training log's rows and columns, and each row's number of test items."""
        test = self.settings["test"]
        pairs = load_matrix(test, rated=False).tocoo()
        users, items = Ids(self.log, "user"), Ids(self.log, "item")
        rows = Ids(test, "user").positions_in(users)[pairs.row]
        columns = Ids(test, "item").positions_in(items)[pairs.col]
        known = (rows >= 0) & (columns >= 0)
        matrix = sp.csr_matrix((pairs.data[known], (rows[known], columns[known])), shape=(len(users), len(items)))
        return matrix, np.bincount(rows[rows >= 0], minlength=len(users))

    def sample_rows(self, count: int) -> range:
        return range(0, count, max(1, count // SAMPLE_ROWS))

    def sample(self, lists: Sparse) -> dict[str, list[tuple[str, float]]]:
        """The rows that the driver samples, ranked and cut. An item is not its own neighbour."""
        items = Ids(self.log, "item")
        rows = items if self.task == "similarity" else Ids(self.log, "user")
        sample = {}
        for row in self.sample_rows(len(rows)):
            span = slice(lists.indptr[row], lists.indptr[row + 1])
            ranked = sorted(zip(lists.data[span].tolist(), lists.indices[span].tolist(), strict=False), reverse=True)
            kept = [(items[item], score) for score, item in ranked if score > 0 and (rows is not items or item != row)]
            sample[rows[row]] = kept[: self.k]
        return sample

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self._stages[name] = time.perf_counter() - start

    def best_of(self, run: Callable[[], Result], answer_of: Callable[[Result], object]) -> Report:
        timings: list[tuple[float, dict[str, float]]] = []
        while True:
            self._stages = {}
            # Replacing a file takes longer than writing a new one.
            if output := self.settings.get("output"):
                for old in Path(output).parent.glob("output.*"):
                    old.unlink()
            start = time.perf_counter()
            result = run()
            timings.append((time.perf_counter() - start, self._stages))
            spent = sum(seconds for seconds, _ in timings)
            if len(timings) >= self.settings["repeats"] or spent >= self.settings["patience"]:
                seconds, stages = min(timings, key=lambda timing: timing[0])
                return {"seconds": seconds, "stages": stages, "answer": answer_of(result)}
            del result
