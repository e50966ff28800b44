"""Shows what the library reports while it works."""

import logging
import sys
import time
import warnings
from collections.abc import Callable

from itemsim._errors import respell

_LOGGER = logging.getLogger("itemsim")
_QUIET_SECONDS = 0.5
_CELLS = 30


class Observer:
    """Sends notes to the logger "itemsim", warnings to `warnings`, and progress to a bar or a function."""

    def __init__(self, progress: bool | Callable[[str, float], object] | None) -> None:
        if progress is None:
            progress = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
        self._progress = progress
        self._start = time.monotonic()
        self._stage = ""
        self._stage_start = self._start
        self._width = 0

    def progress(self, stage: str, share: float) -> None:
        if callable(self._progress):
            self._progress(stage, share)
        elif self._progress:
            self._draw(stage, share)

    def stage_finished(self, stage: str, seconds: float) -> None:
        self._stage = ""
        self.note(f"{stage} took {seconds:.3f} s")

    def note(self, text: str) -> None:
        self.erase()
        if _LOGGER.isEnabledFor(logging.INFO):
            _LOGGER.info(respell(text))

    def warning(self, text: str) -> None:
        self.erase()
        warnings.warn(respell(text), RuntimeWarning, stacklevel=3)

    def erase(self) -> None:
        if self._width:
            self._show("")
            self._width = 0

    def _draw(self, stage: str, share: float) -> None:
        now = time.monotonic()
        if stage != self._stage:
            self._stage, self._stage_start = stage, now
        if now - self._start < _QUIET_SECONDS:
            return
        line = f"{stage} [{'#' * int(share * _CELLS):.<{_CELLS}}] {share:4.0%}"
        spent = now - self._stage_start
        if share > 0 and spent >= _QUIET_SECONDS:
            line += f"  {spent * (1 - share) / share + 1:,.0f} s left"
        self._show(line)

    # Notebooks know the carriage return, but no code that clears a line.
    def _show(self, line: str) -> None:
        self._width = max(self._width, len(line))
        print(f"\r{line:{self._width}}", end="" if line else "\r", file=sys.stderr, flush=True)
