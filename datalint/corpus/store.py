"""Batches kept for later passes: in memory up to a budget, and then in a nameless temporary file."""

import shutil
import tempfile
import threading
import weakref
from collections.abc import Iterator
from typing import IO

import polars as pl

MEMORY_BUDGET = 400_000_000
SPILL_BUDGET, SPILL_SHARE = 20_000_000_000, 0.25  # in bytes, and of the free space


class Store:
    def __init__(self, may_spill: bool) -> None:
        self.complete = True  # False once it has given up, and the source must be read again
        self._may_spill, self._size, self._room = may_spill, 0, 0.0
        self._kept: list[pl.DataFrame] = []
        self._spilled: list[tuple[int, int]] = []
        self._file: IO[bytes] | None = None
        self._lock = threading.Lock()

    def add(self, batch: pl.DataFrame) -> None:
        self._size += int(batch.estimated_size()) + 16 * batch.height * batch.width  # it omits the string views
        if self._size <= MEMORY_BUDGET:
            self._kept.append(batch)
        elif self.complete and not (self._may_spill and self._spill(batch)):
            self.complete, self._kept = False, []
            if self._file:
                self._file.close()

    def __iter__(self) -> Iterator[pl.DataFrame]:
        yield from (batch.clone() for batch in self._kept)
        for start, length in self._spilled:
            assert self._file
            with self._lock:
                self._file.seek(start)
                data = self._file.read(length)
            yield pl.read_ipc(data)

    def _spill(self, batch: pl.DataFrame) -> bool:
        try:
            if self._file is None:
                self._room = min(SPILL_BUDGET, SPILL_SHARE * shutil.disk_usage(tempfile.gettempdir()).free)
                self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
                weakref.finalize(self, self._file.close)
            data = batch.write_ipc(None, compat_level=pl.CompatLevel.oldest()).getvalue()
            self._spilled.append((self._file.tell(), len(data)))
            return self._file.write(data) == len(data) and self._file.tell() <= self._room
        except OSError:
            return False
