"""Rows are tried in a random order, until enough of them have taken an attack's change."""

from collections.abc import Callable

import numpy as np
import polars as pl
from numpy.typing import NDArray

FEWEST_TRIED = 8
Change = Callable[[pl.Series, np.random.Generator], pl.Series]  # null where a text cannot take it


def shuffled(rows: NDArray[np.intp], height: int, rng: np.random.Generator) -> NDArray[np.intp]:
    """In an order that does not depend on which other rows are eligible."""
    queue: NDArray[np.intp] = rows[np.argsort(rng.random(height)[rows])]
    return queue


def fill(
    texts: pl.Series, queue: NDArray[np.intp], count: int, change: Change, rng: np.random.Generator
) -> pl.DataFrame:
    """Go down the queue until `count` texts have changed. A text that stays as it was is not poison."""
    changes, tried = pl.DataFrame(schema={"index": pl.Int64, "text": pl.String}), 0
    while changes.height < count and tried < len(queue):
        batch = queue[tried : tried + max(count - changes.height, FEWEST_TRIED)]
        before = texts.gather(batch)
        after = change(before, rng)
        changes = pl.concat([changes, pl.DataFrame({"index": batch, "text": after}).filter(after != before)])
        tried += len(batch)
    return changes.head(count).sort("index")
