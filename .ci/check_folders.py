"""Fails if a folder includes from a later one, or has grown too large. docs/architecture.md explains the order."""

import re
import sys
from pathlib import Path

# A folder may include from earlier lines, but not from the others on its own.
ORDER = """
host/base
host/base/containers host/model
host/model/covisit host/model/options
host/model/families
host/log
host/generate host/io/text
host/io/bytes
host/io/rows
host/io/table host/io/json
host/io/read host/io/write
host/cpu/select cuda/runtime
host/cpu cuda/select
host/cpu/product host/cpu/swing cuda/fused cuda/cusparse cuda/swing cuda/covisit
host/cpu/covisit
cuda/calls
host/api
host/recommend
host/evaluate
host/tune host/explore
host/cli
host/cli/program
python/src
"""
LEVELS = {folder: level for level, line in enumerate(ORDER.splitlines()) for folder in line.split()}
MOST_FILES = 22


def faults() -> list[str]:
    files = [path for root in ("host", "cuda", "python/src") for path in Path(root).rglob("*.*")]
    found = []
    for folder in sorted({path.parent for path in files}):
        own = [path for path in files if path.parent == folder]
        if str(folder) not in LEVELS:
            found.append(f"{folder} has no place in {__file__}")
        elif len(own) > MOST_FILES:
            found.append(f"{folder} has {len(own)} files; divide it")
        else:
            found += [fault for path in own for fault in upward_includes(path)]
    return found


def upward_includes(path: Path) -> list[str]:
    names = re.findall(r'^#include "(.+)"', path.read_text(), re.MULTILINE)
    targets = [root / name for name in names for root in (Path("host"), Path("cuda")) if (root / name).exists()]
    return [
        f"{path} must not include {target}"
        for target in targets
        if target.parent != path.parent and LEVELS.get(str(target.parent), 0) >= LEVELS[str(path.parent)]
    ]


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or 0)
