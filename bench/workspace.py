"""The files that the contenders read. Each is made once and kept for later runs."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from cases import Log, real_log_at
from processes import execute

WORKER = Path(__file__).with_name("worker.py")


@dataclass
class Workspace:
    folder: Path
    program: Path
    driver: Path

    def _made(self, name: str, make: Callable[[Path], object]) -> Path:
        """`make` must leave the file whole or not at all."""
        path = self.folder / name
        if not path.exists():
            make(path)
        return path

    def file(self, log: Log) -> Path:
        def generate(path: Path) -> None:
            options = ["--shape", log.shape, "--user-scale", log.scale, "--order", log.order]
            execute([self.program, "generate", "-o", path, *options, *(["--text-ids"] if log.text_ids else [])])

        def rewrite(path: Path) -> None:
            plain = self.file(replace(log, form="csv"))
            execute([sys.executable, WORKER, "rewrite", json.dumps({"log": str(plain), "output": str(path)})])

        def flatten(path: Path) -> None:
            source = Path(log.source or "")
            options = (f"{name}={value}" for name, value in real_log_at(source).reading.items())
            if source.name == "ratings.csv":
                path.symlink_to(source.resolve())
            else:
                execute([self.driver, "flatten", f"log={source}", f"output={path}", *options])

        def add_stars(path: Path) -> None:
            execute([self.driver, "add-stars", f"log={self.file(replace(log, stars=False))}", f"output={path}"])

        make = flatten if log.source else rewrite if log.form in ("quoted.csv", "dates.csv") else generate
        return self._made(f"{log.name}.{log.form}", add_stars if log.stars else make)

    def split(self, log: Log) -> tuple[Path, Path]:
        test = self.folder / f"{log.name}.test.csv"
        train = self._made(
            f"{log.name}.train.csv",
            lambda path: execute(
                [self.program, "split", self.file(log), "--by", "random", "--train", path, "--test", test]
            ),
        )
        return train, test

    def neighbors(self, log: Log) -> Path:
        return self._made(
            f"{log.name}.neighbors.json", lambda path: execute([self.program, "similarity", self.file(log), "-o", path])
        )

    def counts(self, file: Path) -> dict[str, float]:
        count = [self.driver, "count", f"log={file}"]
        counts = self._made(f"{file.name}.counts", lambda path: path.write_text(execute(count).out))
        return {**json.loads(counts.read_text()), "bytes": file.stat().st_size}

    def matrix(self, file: Path) -> None:
        """Puts the log's arrays beside it."""
        export = [self.driver, "export", f"log={file}", f"output={file}"]
        self._made(f"{file.name}.item_offsets", lambda _: execute(export))

    def lists(self, file: Path) -> None:
        """Puts its neighbours beside it, so that peers recommend from the same ones."""
        export = [self.driver, "export-lists", f"log={file}", f"output={file}"]
        self._made(f"{file.name}.list_entries", lambda _: execute(export))
