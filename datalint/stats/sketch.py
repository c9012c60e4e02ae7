"""Counts of hashed keys in fixed memory."""

from threading import Lock

import numpy as np
from numpy.typing import NDArray

Hashes = NDArray[np.uint64]
Indices = NDArray[np.int64]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

_ODD = np.uint64(0x9E3779B97F4A7C15)


def combine(first: Hashes, second: Hashes) -> Hashes:
    """The hash of an ordered pair."""
    mixed = first * _ODD
    mixed += second
    return mixed


def mix(numbers: Hashes) -> Hashes:
    """Spread every bit over the whole number, in place."""
    for _ in range(2):
        numbers ^= numbers >> np.uint64(32)
        numbers *= _ODD
    numbers ^= numbers >> np.uint64(32)
    return numbers


class Sketch:
    """A count-min sketch with two cells for each key. It never undercounts, and the order of adding does not matter."""

    MOST_BITS = 26  # of all cells together: 256 MB

    def __init__(self, cells: int, columns: int = 1) -> None:
        """Each key has a separate count in each of the `columns`."""
        self._bits = min(max(cells, 2**10).bit_length(), self.MOST_BITS - (columns - 1).bit_length())
        self._counts, self._lock = np.zeros((2**self._bits, columns), np.uint32), Lock()

    @classmethod
    def of(cls, keys: Hashes) -> "Sketch":
        """Wide enough that nearly every count is exact."""
        sketch = cls(8 * int(np.count_nonzero(np.diff(np.sort(keys)))))
        sketch.add(keys)
        return sketch

    def add(self, keys: Hashes, column: Indices | None = None) -> None:
        for cells in self._cells(keys):
            if column is not None:
                cells *= self._counts.shape[1]
                cells += column
            with self._lock:
                np.add.at(self._counts.ravel(), cells, np.uint32(1))

    def columns(self, keys: Hashes) -> NDArray[np.uint32]:
        """A row of counts for each key."""
        first, second = (self._counts.take(cells, axis=0) for cells in self._cells(keys))
        return np.minimum(first, second, out=first)

    def __getitem__(self, keys: Hashes) -> Floats:
        return self.columns(keys)[:, 0].astype(np.float64)

    def _cells(self, keys: Hashes) -> tuple[Indices, Indices]:
        return (keys >> np.uint64(64 - self._bits)).view(np.int64), (keys & np.uint64(2**self._bits - 1)).view(np.int64)
