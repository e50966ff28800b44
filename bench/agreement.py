"""Whether two contenders gave the same answer."""

from __future__ import annotations

import math
from typing import Any

# Peers sum in float32, and order equal scores as they come.
SCORE_TOLERANCE = 2e-3
RECALL_TOLERANCE = 2e-3

ScoredList = list[tuple[str, float]]


def list_difference(wanted: ScoredList, found: ScoredList) -> str | None:
    if len(found) != len(wanted):
        return f"{len(found)} entries, not {len(wanted)}"
    scores = dict(found)
    for rank, ((item, score), (_, other)) in enumerate(zip(wanted, found, strict=False), 1):
        slack = SCORE_TOLERANCE * wanted[0][1]
        if abs(score - other) > slack:
            return f"score {other:.6g} at rank {rank}, not {score:.6g}"
        # An item may be absent only if it ties with the last, where the list is cut.
        if abs(scores.get(item, wanted[-1][1]) - score) > 2 * slack:
            return f"item {item} has score {scores.get(item)}, not {score:.6g}"
    return None


def difference(wanted: Any, found: Any) -> str | None:
    """An answer is a recall, a sample of lists by id, or None for a task that has none."""
    if not isinstance(wanted, dict) or not isinstance(found, dict):
        numbers = isinstance(wanted, (int, float)) and isinstance(found, (int, float))
        same = math.isclose(wanted, found, abs_tol=RECALL_TOLERANCE) if numbers else wanted == found
        return None if same else f"{str(found)[:40]}, not {str(wanted)[:40]}"
    if wanted.keys() != found.keys():
        return "other rows"
    faults = ((row, list_difference(wanted[row], found[row])) for row in wanted)
    return next((f"row {row}: {fault}" for row, fault in faults if fault), None)
