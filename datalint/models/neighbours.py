"""Nearest neighbours by cosine, through FAISS."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from datalint.models.loading import require
from datalint.models.network import Floats

EXACT_PAIRS = 20_000**2  # beyond this many comparisons, search the nearest cells of an inverted file
PROBED_CELLS = 24
TRAINING_ROWS_PER_CELL = 40


def nearest(
    vectors: Floats, count: int, rows: NDArray[Any] | None = None, *, exact: bool | None = None
) -> tuple[Floats, NDArray[np.int64]]:
    """For each of `rows` (by default all), the cosines and numbers of the `count` nearest other rows, nearest first.

    The vectors have length 1, and there are more than `count` of them. Where an approximate search finds too few
    neighbours, the row itself fills the gap, with a cosine of -1.
    """
    faiss = require("faiss")
    rows = np.arange(len(vectors)) if rows is None else rows
    width = vectors.shape[1]
    if len(rows) * len(vectors) <= EXACT_PAIRS if exact is None else exact:
        index = faiss.IndexFlatIP(width)
    else:
        cells = max(1, min(int(2 * np.sqrt(len(vectors))), len(vectors) // TRAINING_ROWS_PER_CELL))
        index = faiss.index_factory(width, f"IVF{cells},Flat", faiss.METRIC_INNER_PRODUCT)
        index.cp.max_points_per_centroid = TRAINING_ROWS_PER_CELL
        index.nprobe = PROBED_CELLS
    if faiss.get_num_gpus():
        index = faiss.index_cpu_to_all_gpus(index)
    index.train(vectors)
    index.add(vectors)
    cosines, found = index.search(vectors[rows], count + 1)

    others = np.argsort(found == rows[:, None], axis=1, kind="stable")[:, :count]
    cosines, found = np.take_along_axis(cosines, others, 1), np.take_along_axis(found, others, 1)
    return np.where(found < 0, np.float32(-1), cosines), np.where(found < 0, rows[:, None], found)
