"""Runs a contender in a process of its own, which is how its peak memory is known."""

from __future__ import annotations

import os
import subprocess
import tempfile
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass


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
    seconds: float
    peak_bytes: int


def execute(command: Sequence[object], timeout: float | None = None, threads: int | None = None) -> Finished:
    limits = {name: str(threads) for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS") if threads}
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        start = time.perf_counter()
        process = subprocess.Popen([str(word) for word in command], stdout=out, stderr=err, env=os.environ | limits)
        timer = threading.Timer(timeout or threading.TIMEOUT_MAX, process.kill)
        timer.start()
        try:
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
        finally:
            timer.cancel()
            process.kill()
        seconds = time.perf_counter() - start
        out.seek(0)
        err.seek(0)
        finished = Finished(out.read(), err.read(), seconds, usage.ru_maxrss * 1024)
    reason = finished.err.strip().rpartition("\n")[2]
    if process.returncode < 0 and timeout and seconds >= timeout:
        raise Unavailable(f"cut off after {timeout:g} s")
    if process.returncode == NOT_INSTALLED:
        raise Unavailable(reason)
    if process.returncode != 0:
        raise Failed(f"status {process.returncode}: {reason}")
    return finished
