"""Draws results that run.py saved as a bar chart in SVG: a group of bars for each case."""

from __future__ import annotations

import argparse
import re
from collections.abc import Iterator
from html import escape
from pathlib import Path

from results import Row, duration, load

WIDTH = 760
BARS_LEFT = 170
BARS_WIDTH = 440
LINE = 20
PEER_LABELS = {
    "pipeline": "Arrow + similaripy",
    "numpy": "dense NumPy",
    "librecommender": "LibRecommender",
    "lenskit": "LensKit",
}
STYLE = """
text { font: 13px system-ui, sans-serif; fill: #1f2328 }
.title { font-weight: 600 } .note { fill: #59636e; font-size: 12px }
.page { fill: #fff } .ours { fill: #0969da } .peer { fill: #afb8c1 }
@media (prefers-color-scheme: dark) {
  text { fill: #e6edf3 } .note { fill: #9198a1 } .page { fill: #0d1117 } .ours { fill: #4493f8 } .peer { fill: #656c76 }
}
"""


def text(x: float, line: float, content: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{line * LINE:.0f}" {attributes}>{escape(content)}</text>'


def bars_of(row: Row, only: str) -> list[tuple[str, float, bool]]:
    return [
        (
            PEER_LABELS.get(entry.name, entry.name) if entry.peer else f"itemsim, {entry.name.rpartition(' ')[2]}",
            entry.seconds,
            entry.peer,
        )
        for entry in row.entries
        if entry.seconds and (entry.peer or re.search(only, entry.name))
    ]


def group(row: Row, only: str, line: float) -> Iterator[str]:
    """Each group has its own linear scale, so that a bar's length is its share of the slowest."""
    bars = bars_of(row, only)
    longest = max(seconds for _, seconds, _ in bars)
    best_peer = min((seconds for _, seconds, peer in bars if peer), default=None)
    yield text(12, line, row.title.replace("_", " "), 'class="title"')
    for at, (name, seconds, peer) in enumerate(bars, 1):
        length = max(1.5, BARS_WIDTH * seconds / longest)
        lead = f" ({best_peer / seconds:.1f}\N{MULTIPLICATION SIGN})" if best_peer and not peer else ""
        yield text(BARS_LEFT - 8, line + at, name, 'text-anchor="end"')
        yield (
            f'<rect class="{"peer" if peer else "ours"}" x="{BARS_LEFT}" y="{(line + at) * LINE - 12:.0f}" '
            f'width="{length:.1f}" height="15" rx="1.5"/>'
        )
        yield text(BARS_LEFT + length + 6, line + at, duration(seconds) + lead)


def chart(machine: dict[str, object], rows: list[Row], only: str) -> str:
    parts: list[str] = []
    line = 1.2
    for row in rows:
        parts += group(row, only, line)
        line += len(bars_of(row, only)) + 1.6
    hardware = f"{machine['cpu']}, {machine['threads']} threads"
    if isinstance(machine["gpu"], str):
        hardware += f"; {machine['gpu']}"
    parts.append(
        text(12, line, f"Shorter is faster. In brackets, the lead over the best peer. {hardware}", 'class="note"')
    )
    size = f'width="{WIDTH}" height="{(line + 0.7) * LINE:.0f}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} role="img">'
    heading = [opening, "<title>Time of itemsim and its peers</title>", f"<style>{STYLE}</style>"]
    return "\n".join([*heading, f'<rect class="page" {size} rx="6"/>', *parts, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, nargs="+", help="files of one machine")
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--match", default="", help="only cases whose title matches this regular expression")
    parser.add_argument("--only", help="itemsim's contenders to show, as a regular expression (cpu and gpu)")
    arguments = parser.parse_args()
    loaded = [load(path) for path in arguments.results]
    rows = [row for _, rows in loaded for row in rows if re.search(arguments.match, row.title)]
    for row in rows:
        # One interface is enough: the command where there is one.
        interface = row.entries[0].name.partition(" ")[0] if row.entries else ""
        row.entries = [entry for entry in row.entries if entry.peer or entry.name.startswith(interface)]
    only = arguments.only or " (cpu|gpu)$"
    rows = [row for row in rows if bars_of(row, only)]
    if not rows:
        parser.error("no case matches")
    arguments.output.write_text(chart(loaded[0][0], rows, only))


if __name__ == "__main__":
    main()
