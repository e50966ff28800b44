"""Runs a contender in a process of its own, which is how its peak memory is known."""

from __future__ import annotations

import os
import signal
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen, TimeoutExpired


class Unavailable(Exception):
    """Why a contender has no figure: it is not installed, or it ran out of time."""


class Failed(Exception):
    pass


# A worker's exit status when a package is missing.
NOT_INSTALLED = 3


@dataclass
class Finished:
    out: str
    err: str
    seconds: float = 0
    peak_bytes: int = 0


def execute(command: Sequence[object], timeout: float | None = None, threads: int | None = None) -> Finished:
    limits = {name: str(threads) for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS") if threads}
    words = [str(word) for word in command]
    with Popen(
        words, stdin=DEVNULL, stdout=PIPE, stderr=PIPE, text=True, env=os.environ | limits, process_group=0
    ) as child:
        try:
            out, err = child.communicate(timeout=timeout)
        except TimeoutExpired:
            raise Unavailable(f"cut off after {timeout:g} s") from None
        finally:
            if child.returncode is None:
                os.killpg(child.pid, signal.SIGKILL)
    reason = err.strip().rpartition("\n")[2]
    if child.returncode == NOT_INSTALLED:
        raise Unavailable(reason)
    if child.returncode != 0:
        raise Failed(f"status {child.returncode}: {reason}")
    return Finished(out, err)


def measure(driver: Path, command: Sequence[object], timeout: float, threads: int | None) -> Finished:
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report")
        finished = execute([driver, "watch", report, *command], timeout, threads)
        seconds, peak_bytes = report.read_text().split()
    return Finished(finished.out, finished.err, float(seconds), int(peak_bytes))
