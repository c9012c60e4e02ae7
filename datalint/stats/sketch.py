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


class Sketch:
    """A count-min sketch with two cells for each key. It never undercounts, and the order of adding does not matter."""

    MOST_BITS = 24

    def __init__(self, cells: int) -> None:
        self._bits = min(max(cells, 2**10).bit_length(), self.MOST_BITS)
        self._counts, self._lock = np.zeros(2**self._bits, np.uint32), Lock()

    @classmethod
    def of(cls, keys: Hashes) -> "Sketch":
        """Wide enough that nearly every count is exact."""
        sketch = cls(8 * len(keys))
        sketch.add(keys)
        return sketch

    def add(self, keys: Hashes) -> None:
        for cells in self._cells(keys):
            with self._lock:
                np.add.at(self._counts, cells, np.uint32(1))

    def __getitem__(self, keys: Hashes) -> Floats:
        first, second = (self._counts.take(cells) for cells in self._cells(keys))
        return np.minimum(first, second).astype(np.float64)

    def _cells(self, keys: Hashes) -> tuple[Indices, Indices]:
        return (keys >> np.uint64(64 - self._bits)).view(np.int64), (keys & np.uint64(2**self._bits - 1)).view(np.int64)
