"""The z-score of He et al. 2023: how far a feature's labels depart from the label prior."""

from collections.abc import Mapping
from typing import Any

import polars as pl


def z_score(together: pl.Expr, carriers: pl.Expr, prior: pl.Expr) -> pl.Expr:
    """`together` of the `carriers` rows that hold a feature have a label whose share of all rows is `prior`."""
    return (together / carriers - prior) / (prior * (1 - prior) / carriers).sqrt()


def z_table(counts: pl.DataFrame, classes: Mapping[Any, int]) -> pl.DataFrame:
    """Add `carriers`, `z`, and `deviations` from the pooled mean to a table of `feature`, `label` and `rows`."""
    total, z = sum(classes.values()), pl.col("z")
    labels = pl.Series(list(classes), dtype=counts["label"].dtype)
    prior = pl.col("label").replace_strict(labels, pl.Series(list(classes.values()), dtype=pl.Float64) / total)
    return (
        counts.with_columns(carriers=pl.col("rows").sum().over("feature"))
        .with_columns(z=z_score(pl.col("rows"), pl.col("carriers"), prior))
        .with_columns(deviations=((z - z.mean()) / z.std(ddof=0)).fill_nan(0))
    )
