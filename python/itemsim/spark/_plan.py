"""What the driver knows about the items, and how it divides them into shards."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from itemsim import _core
from itemsim._call import Call
from itemsim._errors import InputError, OutOfMemoryError
from itemsim._tables import read_alone
from itemsim.spark._tasks import Totals

# What a task holds at its peak.
_BYTES_A_BINARY_ENTRY = 28
_BYTES_A_VALUED_ENTRY = 60
_BYTES_AN_EVENT = 30  # besides those of an entry: its time, and its place among its item's events
_BYTES_A_USER = 80
_BYTES_A_SEEN_ITEM = 120
_BYTES_A_NEIGHBOR = 8
_BYTES_A_CATALOG_ITEM = 48  # besides its id


class Catalog:
    """Every item of the log, in id order."""

    def __init__(self, sums: pa.Table, call: Call) -> None:
        """`sums` has a row for each item, and one without an item for the whole log."""
        items = sums.filter(sums["item"].is_valid())
        if len(items) == 0:
            raise InputError(_core.NO_COUNTS)
        rows = read_alone(items["item"], "item", {}, call)
        self.ids = rows.native.item_ids
        self.typed_ids = rows.item_type.restore(self.ids)
        self.counts = np.empty(len(items), np.int64)
        self.counts[rows.native.items] = items["users"].to_numpy()
        # The total length of the histories of each item's users.
        self.products = np.empty(len(items), np.int64)
        self.products[rows.native.items] = items["products"].to_numpy()
        [whole] = sums.filter(sums["item"].is_null()).to_pylist()
        if call.options.get("values") == "rating" and not whole["rated"]:
            raise InputError(_core.NO_RATINGS)
        self.entries: int = whole["products"]
        used_items = int(np.count_nonzero(self.counts))
        self.totals: Totals = (whole["users"], used_items, whole["longest"], whole["negative"], 0.0)


class Planner:
    """Gives each of the `needed` items a shard, and the others -1."""

    def __init__(
        self, catalog: Catalog, needed: NDArray[np.bool_] | None, setting: _core.Setting, call: Call, memory: int
    ) -> None:
        self._catalog = catalog
        self._setting = setting
        self._memory = memory
        self._items = np.flatnonzero((catalog.counts > 0) & (True if needed is None else needed))
        self._counts = catalog.counts[self._items]
        self._products = catalog.products[self._items]
        self._neighbors = np.minimum(self._products - self._counts, min(call.options.get("k", 100), len(catalog.ids)))
        self._entry_bytes = _BYTES_A_VALUED_ENTRY if call.is_valued else _BYTES_A_BINARY_ENTRY
        self._entry_bytes += _BYTES_AN_EVENT if call.needs_order else 0
        self._catalog_bytes = _BYTES_A_CATALOG_ITEM * len(catalog.ids) + 2 * len(catalog.ids.text)
        self._refuse_oversized_item()

    def assign(self, shards: int) -> NDArray[np.int32]:
        """Balances the work."""
        owners = np.full(len(self._catalog.ids), -1, np.int32)
        owners[self._items] = _core.assign_shards(self._products, self._counts, self._setting, min(shards, 2**31 - 1))
        return owners

    def fit(self, shards: int, measure: Callable[[NDArray[np.int32]], pa.Table]) -> NDArray[np.int32]:
        """Adds to `shards` until every task fits in memory. `measure` counts the users and entries of each."""
        all_users, all_entries = self._catalog.totals[0], self._catalog.entries
        while shards < len(self._items):
            owners = self.assign(shards)
            users, entries, neighbors = (
                np.bincount(owners[self._items], weights) for weights in (self._counts, self._products, self._neighbors)
            )
            # These bounds count a user once for each of a shard's items that they have.
            peak = self._task_bytes(np.minimum(users, all_users), np.minimum(entries, all_entries), neighbors).max()
            if peak > self._memory:
                sizes = measure(owners)
                shard, users, entries = (sizes[name].to_numpy() for name in ("shard", "users", "entries"))
                peak = self._task_bytes(users, entries, neighbors[shard]).max()
            if peak <= self._memory:
                return owners
            shards = math.ceil(shards * max(peak / self._memory, 2))
        return self.assign(shards)

    def _task_bytes(self, users: NDArray[Any], entries: NDArray[Any], neighbors: NDArray[Any]) -> NDArray[Any]:
        needed: NDArray[Any] = (
            users * _BYTES_A_USER
            + entries * self._entry_bytes
            + np.minimum(entries, len(self._catalog.ids)) * _BYTES_A_SEEN_ITEM
            + neighbors * _BYTES_A_NEIGHBOR
            + self._catalog_bytes
        )
        return needed

    def _refuse_oversized_item(self) -> None:
        """No number of shards helps here, because an item's list is computed by one task."""
        if self._catalog_bytes > self._memory:
            raise OutOfMemoryError(
                f"every task holds the ids and counts of all {len(self._catalog.ids):,} items, {self._catalog_bytes:,} "
                f"bytes, and `memory` is {self._memory:,}; raise it, or leave out rare items"
            )
        alone = self._task_bytes(self._counts, self._products, self._neighbors)
        if alone.max(initial=0) > self._memory:
            at = alone.argmax()
            raise OutOfMemoryError(
                f"the item {self._catalog.typed_ids[self._items[at]].as_py()!r} has {self._counts[at]:,} users with "
                f"{self._products[at]:,} items between them, so its task needs {alone[at]:,} bytes, and `memory` is "
                f"{self._memory:,}; raise that, drop the longest histories with `max_user_items`, or leave the item out"
            )
