"""Progress on long runs: one line rewritten in place on a terminal, an occasional plain line in a log."""

import os
from collections.abc import Callable
from contextlib import suppress
from shutil import get_terminal_size
from time import monotonic
from typing import TextIO

from datalint.render.visible import visible

QUIET_SECONDS = 2.0
TERMINAL_INTERVAL = 0.1
LOG_INTERVAL = 15.0


class Progress:
    """A `datalint.progress.Listener`."""

    def __init__(self, stream: TextIO, clock: Callable[[], float] = monotonic) -> None:
        self.stream, self.clock = stream, clock
        self.live = stream.isatty() and os.environ.get("TERM") != "dumb"
        self.started = clock()
        self.due = self.started + (QUIET_SECONDS if self.live else LOG_INTERVAL)
        self.drawn = False

    def __call__(self, doing: str, done: int, total: int | None) -> None:
        now = self.clock()
        if now >= self.due:
            self.due = now + (TERMINAL_INTERVAL if self.live else LOG_INTERVAL)
            share = f" of {total:,} ({done / total:.0%})" if total else ""
            line = f"[{now - self.started:.0f} s] {visible(doing)}: {done:,}{share}"
            self._write(f"\r{line[: get_terminal_size().columns - 1]}\x1b[K" if self.live else f"{line}\n")
            self.drawn = self.live
        if total and done >= total:
            self.erase()

    def erase(self) -> None:
        if self.drawn:
            self._write("\r\x1b[K")
            self.drawn = False

    def _write(self, text: str) -> None:
        with suppress(OSError):  # a lost progress line is no reason to lose the run
            self.stream.write(text)
            self.stream.flush()
