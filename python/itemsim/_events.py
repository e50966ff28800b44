"""Each user's events in arrays of NumPy, CuPy or PyTorch."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from itemsim import _core
from itemsim._call import Call
from itemsim._errors import InputError
from itemsim._frameworks import Framework, framework_of_array


class Events(NamedTuple):
    """User u's events are those from `offsets[u]` to `offsets[u + 1]`, oldest first, for a measure that needs order.

    `items` are numbers below `n_items`, and `times` are seconds. Events with equal times are one step, unless
    `rows_are_steps`; without times, each is one. Arrays in device memory are read there.
    """

    offsets: Any
    items: Any
    n_items: int
    times: Any = None
    ratings: Any = None
    rows_are_steps: bool = False


def checked(events: Events, call: Call) -> tuple[Events, Framework | None]:
    """With arrays of the types that the library takes, and their framework if they are on a device."""
    framework = framework_of_array(events.items)
    if framework is None:
        return _converted(events, np.asarray, np.ascontiguousarray, call), None
    with framework.current():
        events = _converted(events, framework.as_array, framework.contiguous, call)
    if framework.device is not None:
        return events, framework
    return Events._make(framework.to_numpy(field) if hasattr(field, "numpy") else field for field in events), None


def _converted(
    events: Events, as_array: Callable[[Any], Any], contiguous: Callable[[Any, str], Any], call: Call
) -> Events:
    def plain(name: str, kinds: tuple[str, ...], dtype: str) -> Any:
        if getattr(events, name) is None and name in ("times", "ratings"):
            return None
        array = as_array(getattr(events, name))
        found = str(array.dtype).removeprefix("torch.")
        if array.ndim != 1 or not found.startswith(kinds):
            raise InputError(f"the events' `{name}` must be one row of {'numbers' if 'float' in kinds else 'integers'}")
        return contiguous(array, found if (name, found) == ("items", "int32") else dtype)

    if not isinstance(events.n_items, int | np.integer) or not 0 <= events.n_items < 2**31:
        raise InputError(f"`n_items` must be a whole number from 0 to 2^31 - 1, not {events.n_items!r}")
    offsets, items = (plain(name, ("int", "uint"), "int64") for name in ("offsets", "items"))
    times, ratings = (plain(name, ("int", "uint", "float"), "float64") for name in ("times", "ratings"))
    if not 0 < len(offsets) <= 2**31 or any(len(each) != len(items) for each in (times, ratings) if each is not None):
        raise InputError("the events need an offset for each user and one more, and as many times and ratings as items")
    # Items of 64 bits would wrap around when they are narrowed.
    if len(items) > 0 and not 0 <= int(items.min()) <= int(items.max()) < events.n_items:
        raise InputError(f"the events' `items` must be from 0 to {events.n_items - 1}")
    return Events(
        offsets, items, int(events.n_items), times, ratings if call.is_valued else None, bool(events.rows_are_steps)
    )


def native_events(events: Events, call: Call, times_lack_unit: bool = False) -> _core.Matrix:
    """Of checked events on the host."""
    matrix = _core.Matrix(events.offsets, events.items, events.ratings, events.n_items, call.native)
    matrix.turn_into_events(
        np.empty(0) if events.times is None else events.times, events.rows_are_steps, times_lack_unit
    )
    return matrix
