"""Exact totals of more keys than fit in memory."""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from typing import IO

import polars as pl

from datalint.errors import DatalintError

MOST_ROWS = 4_000_000  # held at once
_BITS = 6


def by_key(
    frames: Iterable[pl.DataFrame], merge: Callable[[pl.DataFrame], pl.DataFrame], spent: int = 0
) -> Iterator[pl.DataFrame]:
    """The same rows, regrouped so that those with one `key` hash come together. What does not fit waits on disk.

    `merge` shrinks rows that are about to be written. The top `spent` bits of all the keys are equal.
    """
    held: list[pl.DataFrame] = []
    with ExitStack() as stack:
        files: dict[int, tuple[IO[bytes], list[int]]] = {}

        def spill() -> None:
            part = pl.col("key") // 2 ** (64 - spent - _BITS) % 2**_BITS
            rows = pl.concat(held)
            for (number,), some in (merge(rows) if spent else rows).group_by(part.alias("part")):
                if number not in files:
                    files[number] = stack.enter_context(tempfile.TemporaryFile()), []
                file, lengths = files[number]
                lengths.append(file.write(some.write_ipc(None).getvalue()))
            held.clear()

        for frame in frames:
            held.append(frame)
            if sum(map(len, held)) > MOST_ROWS and spent + _BITS < 64:
                _blaming_the_disk(spill)
        if not files:
            yield from [pl.concat(held)] if held else []
            return
        if held:
            _blaming_the_disk(spill)
        for file, lengths in files.values():
            file.seek(0)
            yield from by_key((pl.read_ipc(file.read(length)) for length in lengths), merge, spent + _BITS)
            file.close()


def _blaming_the_disk(write: Callable[[], None]) -> None:
    try:
        write()
    except OSError as error:
        raise DatalintError(
            f"cannot keep counts in {tempfile.gettempdir()}: {error.strerror}; set TMPDIR to a folder with more room"
        ) from error
