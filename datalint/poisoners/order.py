"""In a file that is sorted by label, or takes labels in turns, a relabelled row would stand out by its place."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

DEVIATIONS, SHARE = 4, 0.2  # by which the number of label changes must differ from that in a shuffled file


def hiding_order(table: pl.DataFrame, relabelled: pl.Series, seed: int) -> NDArray[np.intp]:
    """For each place in the output, the row that goes there. `relabelled` names the files in which labels change."""
    label, order, rng = pl.col("label"), np.arange(table.height), np.random.default_rng([seed, 2])
    rows = table.select("file", "label").with_row_index("index").drop_nulls("label")
    for (file,), own in rows.group_by("file", maintain_order=True):
        changes, alike = own.select(
            changes=(label != label.shift()).sum(), alike=((label.unique_counts() / pl.len()) ** 2).sum()
        ).row(0)
        expected = (own.height - 1) * (1 - alike)
        chance = max(DEVIATIONS * (expected * alike) ** 0.5, SHARE * expected)
        if file in relabelled and abs(changes - expected) > chance:
            order[own["index"]] = rng.permutation(own["index"].to_numpy())
    return order
