"""Runs one Python contender for run.py, and prints its time and answer as JSON.

usage: worker.py CONTENDER SETTINGS_AS_JSON
"""

from __future__ import annotations

import json
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

from processes import NOT_INSTALLED


def rewrite(settings: dict[str, Any]) -> None:
    """Copies a plain table with every cell quoted, or with dates for its times."""
    arrow, arrow_csv = import_module("pyarrow"), import_module("pyarrow.csv")
    table = arrow_csv.read_csv(settings["log"])
    output = Path(settings["output"])
    quoted = output.name.endswith("quoted.csv")
    if not quoted:
        table = table.set_column(3, "timestamp", table["timestamp"].cast(arrow.timestamp("s")))
    unfinished = output.with_suffix(".part")
    arrow_csv.write_csv(table, unfinished, arrow_csv.WriteOptions(quoting_style="all_valid" if quoted else "needed"))
    unfinished.rename(output)


def main(name: str, settings: dict[str, Any]) -> int:
    try:
        if name == "rewrite":
            rewrite(settings)
        else:
            contender = getattr(import_module("package" if name.startswith("itemsim") else "peers"), name)
            print(json.dumps(contender(import_module("job").Job(settings))))
    except ModuleNotFoundError as error:
        print(f"{error.name} is not installed", file=sys.stderr)
        return NOT_INSTALLED
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], json.loads(sys.argv[2])))
