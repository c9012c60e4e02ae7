"""Grouping of large arrays with one plain sort, which NumPy does ten times as fast as an argsort."""

import numpy as np
from numpy.typing import NDArray

from datalint.stats.sketch import Hashes, Indices, Mask


def group(keys: Hashes) -> tuple[Indices, Mask]:
    """An order that brings equal keys together, each group in its original order, and where in it a group opens."""
    index = np.uint64(2 ** len(keys).bit_length() - 1)
    packed = keys & ~index | np.arange(len(keys), dtype=np.uint64)
    packed.sort()
    return (packed & index).view(np.int64), changes(packed & ~index)


def changes(values: NDArray[np.generic]) -> Mask:
    """Where a run of equal values opens."""
    opens = np.ones(len(values), np.bool_)
    opens[1:] = values[1:] != values[:-1]
    return opens


def lengths(opens: Mask) -> Indices:
    """Of each run."""
    return np.diff(np.flatnonzero(opens), append=len(opens))


def places(opens: Mask) -> Indices:
    """Each element's place within its run, from 0."""
    index = np.arange(len(opens))
    return index - np.maximum.accumulate(index * opens)


def ranges(starts: Indices, sizes: Indices) -> Indices:
    """All the indices of the given ranges, one range after another."""
    return np.asarray(np.repeat(starts - (np.cumsum(sizes) - sizes), sizes) + np.arange(sizes.sum()))
