"""Whether a call's inputs mean the same by an id. A matrix has numbers for ids, which may or may not be a table's."""

import numpy as np
from numpy.typing import NDArray

from itemsim import _core
from itemsim._call import Call
from itemsim._errors import InputError
from itemsim._lists import Neighbors
from itemsim._logs import Log, used_columns


def check_logs(train: Log, held_out: Log, name: str) -> None:
    """Both are tables, or both are matrices of one shape."""
    shapes = [(log._user_type.axis_length, log._item_type.axis_length) for log in (train, held_out)]
    if shapes[0] != shapes[1]:
        first, second = ("a log with ids" if rows is None else f"a {rows} by {items} matrix" for rows, items in shapes)
        raise InputError(f"`train` is {first}, but `{name}` is {second}; `split` gives two parts that fit together")


def check_neighbors(log: Log, neighbors: Neighbors, call: Call) -> None:
    columns, listed_columns = log._item_type.axis_length, neighbors._item_type.axis_length
    lists = neighbors._lists
    if columns is not None and listed_columns is not None:
        if columns != listed_columns:
            raise InputError(
                f"the matrix has {columns} items, but `neighbors` is for {listed_columns}; is one of them transposed?"
            )
    elif columns is not None:
        # A file may hold another matrix's neighbours, so its ids need only be in range.
        used = np.empty(0, np.int32)
        if not neighbors._is_stored:
            used = _numbers(log._native.item_ids, columns, call)[used_columns(log._native)]
        if not (_are_numbers(lists.row_ids, columns, used, call) and _are_numbers(lists.item_ids, columns, used, call)):
            raise InputError(
                "the ids of `neighbors` are not the matrix's column numbers; give the log with its ids, or compute "
                "the neighbours from the matrix"
            )
    elif listed_columns is not None:
        used = _numbers(lists.row_ids, listed_columns, call)[np.diff(lists.offsets()) > 0]
        if not _are_numbers(log._native.item_ids, listed_columns, used, call):
            raise InputError(
                "`neighbors` has a matrix's column numbers, which may not be the log's ids; compute it from the log "
                "or, if they are the same, give it as a table: read_neighbors(neighbors).to_arrow()"
            )


def _numbers(ids: _core.Ids, count: int, call: Call) -> NDArray[np.int32]:
    """Each id as a number below `count`, or else -1."""
    return ids.positions_in(_core.numbered_ids(count, call.native))


def _are_numbers(ids: _core.Ids, count: int, used: NDArray[np.int32], call: Call) -> bool:
    """Whether the ids are in range and include every number that is in use. Ids that were renumbered are not."""
    numbers = _numbers(ids, count, call)
    return bool((numbers >= 0).all() and np.isin(used, numbers).all())
