"""Batches kept for later passes: in memory up to a budget, and then in a nameless temporary file."""

import shutil
import tempfile
import threading
import weakref
from collections.abc import Callable, Hashable, Iterator
from typing import IO

import polars as pl

MEMORY_BUDGET = 400_000_000
SPILL_BUDGET, SPILL_SHARE = 20_000_000_000, 0.25  # in bytes, and of the free space

Kept = pl.DataFrame | tuple[int, int]  # a batch, or its start and length in the file


class Store:
    def __init__(self, may_spill: bool, full: bool = False) -> None:
        self._may_spill, self._full, self._size, self._room = may_spill, full, 0, 0.0
        self._kept: dict[Hashable, list[Kept]] = {}
        self._file: IO[bytes] | None = None
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[type, tuple[bool, bool]]:
        """A worker keeps nothing."""
        return Store, (False, True)

    def through(self, key: Hashable, read: Callable[[], Iterator[pl.DataFrame]]) -> Iterator[pl.DataFrame]:
        """What `read` gives, or gave the last time."""
        if key in self._kept:
            yield from map(self._restored, self._kept[key])
            return
        kept: list[Kept] = []
        for batch in read():
            if not self._full and (copy := self._keep(batch)) is not None:
                kept.append(copy)
            else:
                self._full, kept = True, []
            yield batch.clone()
        if not self._full:
            self._kept[key] = kept

    def _keep(self, batch: pl.DataFrame) -> Kept | None:
        self._size += int(batch.estimated_size()) + 16 * batch.height * batch.width  # it omits the string views
        if self._size <= MEMORY_BUDGET:
            return batch
        if self._may_spill:
            return self._spill(batch)
        self._kept.clear()  # a corpus this large has better uses for the memory
        return None

    def _restored(self, kept: Kept) -> pl.DataFrame:
        if isinstance(kept, pl.DataFrame):
            return kept.clone()
        assert self._file
        with self._lock:
            self._file.seek(kept[0])
            data = self._file.read(kept[1])
        return pl.read_ipc(data)

    def _spill(self, batch: pl.DataFrame) -> Kept | None:
        try:
            if self._file is None:
                self._room = min(SPILL_BUDGET, SPILL_SHARE * shutil.disk_usage(tempfile.gettempdir()).free)
                self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
                weakref.finalize(self, self._file.close)
            data = batch.write_ipc(None, compat_level=pl.CompatLevel.oldest()).getvalue()
            with self._lock:
                start = self._file.seek(0, 2)
                fits = start + len(data) <= self._room and self._file.write(data) == len(data)
            return (start, len(data)) if fits else None
        except OSError:
            return None
