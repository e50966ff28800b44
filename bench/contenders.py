"""Who runs a case, and how each is started."""

from __future__ import annotations

import json
import os
import re
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from cases import Case
from processes import Finished, Unavailable, execute, measure
from results import duration
from workspace import WORKER, Workspace

SECONDS_IN = {"ms": 1e-3, "s": 1.0, "min": 60.0, "h": 3600.0}
COMPUTING_TASKS = ("similarity", "recommend", "evaluate", "tune")
SIMILARIPY_MEASURES = ("itemcf", "cosine", "jaccard", "dice", "tversky", "dot", "rp3beta")
JOBS_PER_CORE = 2


@dataclass
class Timing:
    seconds: float
    peak_bytes: int
    stages: dict[str, float] = field(default_factory=dict)
    engine: str = ""
    answer: Any = None
    note: str = ""


@dataclass
class Contender:
    name: str
    run: Callable[[], Timing]
    peer: bool = False


@dataclass
class Bench:
    workspace: Workspace
    python: Path  # has the itemsim package
    peer_python: Path
    engines: list[str]
    threads: int
    repeats: int
    patience: float  # seconds after which a contender is not run again
    timeout: float

    def inputs(self, case: Case) -> dict[str, Path]:
        if case.task in ("evaluate", "tune"):
            return dict(zip(("log", "test"), self.workspace.split(case.log), strict=False))
        return {"log": self.workspace.file(case.log)}

    def contenders(self, case: Case) -> Iterator[Contender]:
        """The first one's answer is the one that the others must give."""
        if case.task == "jobs":
            yield Contender("default threads", partial(self._jobs, case))
            yield Contender("--threads 1", partial(self._jobs, case, "--threads", 1), peer=True)
        elif case.task == "estimate":
            yield Contender("C++ cpu", partial(self._estimated, case))
        else:
            yield from self._interfaces(case)
            for peer in peers_of(case):
                yield Contender(peer, partial(self._worker, case, peer, self.peer_python), peer=True)

    def _interfaces(self, case: Case) -> Iterator[Contender]:
        computes = case.task in COMPUTING_TASKS and (case.whole or case.task == "similarity")
        swing = case.options.get("measure") == "swing"
        engines = [engine for engine in self.engines if not (swing and engine == "cusparse")] if computes else ["cpu"]
        reads = case.task.startswith("read")
        if case.whole and not reads:
            for engine in engines:
                yield Contender(f"command {engine}", partial(self._command, case, engine if computes else None))
        if case.task in ("lookup", "inspect", "generate"):
            return
        # The interfaces share their engines, so one engine is enough to compare them.
        for engine in engines[:1] if case.whole else engines:
            yield Contender(f"C++ {engine}", partial(self._library, case, engine))
        # A SciPy matrix has no ids, so Swing's cap would sample other users than it does from the log.
        if not reads and (case.whole or "max_item_users" not in case.options):
            yield Contender(f"Python {engines[0]}", partial(self._worker, case, "itemsim", self.python, engines[0]))
        if case.whole and case.task == "similarity" and case.log.form == "csv":
            frame = partial(self._worker, case, "itemsim_frame", self.python, engines[0])
            yield Contender(f"DataFrame {engines[0]}", frame)

    @property
    def _output(self) -> Path:
        return self.workspace.folder / "output.json"

    def _settings(self, case: Case, engine: str) -> dict[str, object]:
        files = {name: str(path) for name, path in self.inputs(case).items()}
        limits = {"threads": self.threads, "repeats": self.repeats, "patience": self.patience}
        scope = {"whole": 1, "output": str(self._output)} if case.whole else {}
        return {**files, **limits, **scope, **case.options, "engine": engine}

    def _remove_outputs(self) -> None:
        for old in self.workspace.folder.glob("output.*"):
            old.unlink()

    def _execute(self, *command: object) -> Finished:
        self._remove_outputs()
        return measure(self.workspace.driver, command, self.timeout, self.threads)

    def _best_process(self, *command: object) -> Finished:
        return self._best_of(partial(self._execute, *command))

    def _best_of(self, attempt: Callable[[], Finished]) -> Finished:
        start = time.perf_counter()
        runs = [attempt()]
        while len(runs) < self.repeats and time.perf_counter() - start < self.patience:
            runs.append(attempt())
        return min(runs, key=lambda run: run.seconds)

    def _answered(self, timing: Timing) -> Timing:
        if self._output.exists():
            timing.answer = json.loads(execute([self.workspace.driver, "sample", f"output={self._output}"]).out)
        return timing

    def _command(self, case: Case, engine: str | None) -> Timing:
        files: list[object] = list(self.inputs(case).values())
        output = self._output
        options: list[object] = ["--threads", self.threads, *(["--engine", engine] if engine else [])]
        for name, value in case.options.items():
            options += ["-k" if name == "k" else "--" + name.replace("_", "-"), value]
        if case.task == "generate":
            files = ["--shape", case.log.shape, "--user-scale", case.log.scale]
        elif case.task == "lookup":
            with self.workspace.neighbors(case.log).open() as neighbors:
                files = [neighbors.name, neighbors.read(100).split('"')[1]]
        outputs: dict[str, list[object]] = {
            "similarity": ["-o", output],
            "recommend": ["-o", output],
            "evaluate": ["--json"],
            "split": ["--train", f"{output}.train.csv", "--test", f"{output}.test.csv"],
            "generate": ["-o", f"{output}.csv"],
        }
        run = self._best_process(self.workspace.program, case.task, *files, *outputs.get(case.task, []), *options)

        summary = run.err.strip().rpartition("\n")[2]
        stages = re.findall(r"([a-z][a-z ]*) ([\d.]+) (ms|s|min|h)\b", summary)
        seconds = {name: float(number) * SECONDS_IN[unit] for name, number, unit in stages if name != "total"}
        chosen = re.match(r"engine (\w+)", summary)
        recall = json.loads(run.out)["metrics"]["recall@100"] if case.task == "evaluate" else None
        return self._answered(Timing(run.seconds, run.peak_bytes, seconds, chosen[1] if chosen else "", recall))

    def _jobs(self, case: Case, *options: object) -> Timing:
        """More commands at once than there are cores, until the last has ended."""
        command = [self.workspace.program, "similarity", self.workspace.file(case.log), "--engine", "cpu", *options]
        count = JOBS_PER_CORE * len(os.sched_getaffinity(0))
        outputs = [self._output, *(self._output.with_suffix(f".{job}.json") for job in range(1, count))]

        def run_one(output: Path) -> Finished:
            return measure(self.workspace.driver, [*command, "-o", output], self.timeout, None)

        def run_all() -> Finished:
            self._remove_outputs()
            start = time.perf_counter()
            with ThreadPoolExecutor(count) as pool:
                peak_bytes = sum(run.peak_bytes for run in pool.map(run_one, outputs))
            return Finished("", "", time.perf_counter() - start, peak_bytes)

        best = self._best_of(run_all)
        return self._answered(Timing(best.seconds, best.peak_bytes, note=f"{count} jobs"))

    def _drive(self, case: Case, engine: str) -> Finished:
        settings = (f"{name}={value}" for name, value in self._settings(case, engine).items())
        return self._execute(self.workspace.driver, case.task, *settings)

    def _library(self, case: Case, engine: str) -> Timing:
        run = self._drive(case, engine)
        return self._answered(Timing(peak_bytes=run.peak_bytes, **json.loads(run.out)))

    def _estimated(self, case: Case) -> Timing:
        """The time of `similarity`, beside that of `estimate`, which is the call behind `itemsim inspect`."""
        expected = float(self._drive(case, "cpu").out)
        note = f"estimated {duration(expected)}"
        if expected > self.timeout:
            raise Unavailable(f"{note}, which is past --timeout")
        timing = self._library(replace(case, task="similarity"), "cpu")
        return replace(timing, note=f"{note}, {expected / timing.seconds:.2f} of the time")

    def _worker(self, case: Case, name: str, python: Path, engine: str = "") -> Timing:
        if not python.exists():
            raise Unavailable(f"there is no {python}")
        for file in () if case.whole else self.inputs(case).values():
            self.workspace.matrix(file)
        if not case.whole and case.task != "similarity":
            self.workspace.lists(self.inputs(case)["log"])
        settings = {**self._settings(case, engine), "task": case.task}
        if name == "pipeline":
            # Like the command, it is timed as a process, imports included.
            run = self._best_process(python, WORKER, name, json.dumps(settings | {"repeats": 1}))
            return self._answered(Timing(run.seconds, run.peak_bytes, json.loads(run.out)["stages"]))
        run = self._execute(python, WORKER, name, json.dumps(settings))
        return self._answered(Timing(peak_bytes=run.peak_bytes, **json.loads(run.out)))


def peers_of(case: Case) -> list[str]:
    name = case.options.get("measure", "itemcf")
    if case.whole:
        return ["pipeline"] if case.task == "similarity" and case.log.form == "csv" else []
    if name == "swing":
        # Both need hours, or users x users memory, on the larger shapes.
        return {"tiny": ["numpy", "librecommender"], "movies-1m": ["numpy"]}.get(case.log.shape, [])
    if name not in SIMILARIPY_MEASURES or case.options.get("values", "rating") != "rating":
        return []
    if name not in ("itemcf", "cosine"):
        return ["similaripy"]
    return ["similaripy", "sparse_dot_topn", "implicit", *(["lenskit"] if case.task == "similarity" else [])]
