"""Results as they are saved, and as a table."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path


@dataclass
class Entry:
    name: str
    peer: bool
    seconds: float | None = None  # None unless it finished with the right answer
    peak_bytes: int = 0
    stages: dict[str, float] = field(default_factory=dict)
    note: str = ""
    wrong: bool = False


@dataclass
class Row:
    suite: str
    shape: str
    title: str
    counts: dict[str, float]  # users, items, pairs, products, and the bytes of the input
    entries: list[Entry]

    def best(self, peer: bool) -> Entry | None:
        timed = [entry for entry in self.entries if entry.peer == peer and entry.seconds]
        return min(timed, key=lambda entry: entry.seconds or 0, default=None)


def save(path: Path, machine: dict[str, object], rows: list[Row]) -> None:
    path.write_text(json.dumps({"machine": machine, "rows": [asdict(row) for row in rows]}, indent=1) + "\n")


def load(path: Path) -> tuple[dict[str, object], list[Row]]:
    saved = json.loads(path.read_text())
    rows = [Row(**{**row, "entries": [Entry(**entry) for entry in row["entries"]]}) for row in saved["rows"]]
    return saved["machine"], rows


def duration(seconds: float) -> str:
    return (
        f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s" if seconds < 999 else f"{seconds:.0f} s"
    )


def row_lines(row: Row) -> Iterator[str]:
    counts = row.counts
    yield (
        f"{row.title}  ({counts['users']:,.0f} users, {counts['items']:,.0f} items, {counts['pairs']:,.0f} pairs, "
        f"{counts['products']:.2g} products)"
    )
    peer = row.best(peer=True)
    for entry in row.entries:
        if entry.seconds is None:
            yield f"  {entry.name:<18} {'WRONG' if entry.wrong else 'skipped'}: {entry.note}"
            continue
        lead = f"{peer.seconds / entry.seconds:.1f}x" if peer and peer.seconds and not entry.peer else ""
        details = [f"{stage} {duration(seconds)}" for stage, seconds in entry.stages.items()]
        if row.suite == "formats":
            details.append(f"{counts['bytes'] / entry.seconds / 1e6:,.0f} MB/s")
        if row.suite == "jobs" and peer and peer.seconds and not entry.peer:
            details.append(f"{entry.seconds / peer.seconds:.2f} of the time with {peer.name}")
        if entry.name.endswith(" auto"):
            interface = entry.name.removesuffix("auto")
            fixed = [other.seconds for other in row.entries if other.name in (f"{interface}cpu", f"{interface}gpu")]
            if any(fixed):
                details.append(f"{entry.seconds / min(filter(None, fixed)):.2f} of the better engine's time")
        yield (
            f"  {entry.name:<18} {duration(entry.seconds):>8} {lead:>7} {entry.peak_bytes / 1e6:>7,.0f} MB  "
            + ", ".join(filter(None, [entry.note, *details]))
        )


def growth_line(small: Row, large: Row) -> str:
    before, after = small.entries[0], large.entries[0]
    if not before.seconds or not after.seconds:
        return "  growth: not measured"
    pairs, products = (large.counts[name] / small.counts[name] for name in ("pairs", "products"))
    return (
        f"  growth of {after.name}: time x{after.seconds / before.seconds:.1f} for products x{products:.1f}; "
        f"memory x{after.peak_bytes / before.peak_bytes:.1f} for pairs x{pairs:.1f}"
    )
