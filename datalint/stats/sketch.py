"""Counts of hashed keys in fixed memory."""

from threading import Lock
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Hashes = NDArray[np.uint64]
Indices = NDArray[np.int64]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Cells = NDArray[np.uint32]
# What some keys add to a sketch: places in its table and an amount for each, or a whole table of the same shape.
Hits = list[tuple[Indices, Cells]] | Cells

MOST_BITS = 26  # of all a sketch's cells together: 256 MB
_ADDING = Lock()
_UNUSED = np.uint64(2 ** (64 - MOST_BITS) - 2**MOST_BITS)  # the bits of a key that choose no cell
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


def totals(counts: Cells) -> Floats:
    """The sum of each row; far quicker than `sum` where rows are short."""
    return np.asarray(np.einsum("ij->i", counts), np.float64)


class Grid(NamedTuple):
    """A sketch's shape, which is all that it takes to say where keys are counted."""

    bits: int
    columns: int

    @classmethod
    def of(cls, cells: int, columns: int = 1) -> "Grid":
        return cls(min(max(cells, 2**10).bit_length(), MOST_BITS - (columns - 1).bit_length()), columns)

    def cells(self, keys: Hashes, column: Indices | None = None) -> list[Indices]:
        """Two for each key: rows of the table or, given each key's column, places in it."""
        both = [(keys >> np.uint64(64 - self.bits)).view(np.int64), (keys & np.uint64(2**self.bits - 1)).view(np.int64)]
        if column is not None:
            for cells in both:
                cells *= self.columns
                cells += column
        return both

    def hits(self, keys: Hashes, column: Indices | None = None) -> list[tuple[Indices, Cells]]:
        """Equal keys are summed here, on any thread, since adding to a table holds up all the others."""
        marks = np.asarray(0 if column is None else column << MOST_BITS, np.int64).view(np.uint64)
        marked, times = np.unique_counts(keys & ~_UNUSED | marks)
        both, amounts = self.cells(marked, (marked & _UNUSED).view(np.int64) >> MOST_BITS), times.astype(np.uint32)
        return [(cells, amounts) for cells in both]


class Sketch:
    """A count-min sketch with two cells for each key. It never undercounts, and the order of adding does not matter."""

    def __init__(self, cells: int | Grid, columns: int = 1) -> None:
        """Each key has a separate count in each of the `columns`."""
        self.grid = cells if isinstance(cells, Grid) else Grid.of(cells, columns)
        self.counts = np.zeros((2**self.grid.bits, self.grid.columns), np.uint32)

    @classmethod
    def of(cls, keys: Hashes) -> "Sketch":
        """Wide enough that nearly every count is exact."""
        distinct, times = np.unique_counts(keys)
        sketch = cls(8 * (len(distinct) - 1))
        sketch.absorb([(cells, times.astype(np.uint32)) for cells in sketch.grid.cells(distinct)])
        return sketch

    def add(self, keys: Hashes, column: Indices | None = None) -> None:
        self.absorb(self.grid.hits(keys, column))

    def absorb(self, hits: Hits) -> None:
        with _ADDING:
            if isinstance(hits, np.ndarray):
                self.counts += hits
            else:
                for cells, amounts in hits:
                    np.add.at(self.counts.ravel(), cells, amounts)

    def remove(self, keys: Hashes, column: Indices, times: Indices) -> None:
        for cells in self.grid.cells(keys, column):
            np.subtract.at(self.counts.ravel(), cells, times.astype(np.uint32))

    def noise(self) -> float:
        """The median count, in all columns together, of a key that was never added."""
        return float(np.median(self.columns(mix(np.arange(1, 4096, dtype=np.uint64))).sum(axis=1)))

    def columns(self, keys: Hashes) -> Cells:
        """A row of counts for each key."""
        first, second = (self.counts.take(cells, axis=0) for cells in self.grid.cells(keys))
        return np.minimum(first, second, out=first)

    def __getitem__(self, keys: Hashes) -> Floats:
        return self.columns(keys)[:, 0].astype(np.float64)
