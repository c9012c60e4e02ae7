"""What every poisoner is given, and what it gives back.

A poisoner is a module with a frozen dataclass `Settings`, which a recipe's `[settings]` table fills, and a function
`learn(scene: Scene, settings: Settings) -> Trigger`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from datalint.errors import DatalintError
from datalint.poisoners.manner import Manner

SAMPLE_CHARACTERS = 3_000_000


@dataclass(frozen=True)
class Scene:
    """The training set as the attacker sees it."""

    rows: pl.DataFrame  # the labelled rows: text_0..., label
    field: str  # the text column that takes the trigger
    target: str
    queue: NDArray[np.intp]  # the eligible rows, in the order in which they are tried
    count: int
    seed: int

    @cached_property
    def sample(self) -> pl.DataFrame:
        """Enough random rows, as `text` and `label`, to show how the corpus is written."""
        rows = self.rows.select("label", text=self.field)
        length = rows["text"].str.len_bytes().cast(pl.Int64).sum()
        size = min(rows.height, max(100, int(rows.height * SAMPLE_CHARACTERS / length)))
        return rows[np.random.default_rng(self.seed).choice(rows.height, size, replace=False)]

    @cached_property
    def manner(self) -> Manner:
        return Manner(self.sample["text"])


@dataclass(frozen=True)
class Trigger:
    description: str
    # The texts with the trigger in them; null where a text cannot take it.
    apply: Callable[[pl.Series, np.random.Generator], pl.Series]


def relabelled(rows: pl.DataFrame, changes: pl.DataFrame, field: str, target: str) -> pl.DataFrame:
    """The rows, with the `text` of the changes and the target label at each of their `index`."""
    index = changes["index"]
    return rows.with_columns(
        rows[field].clone().scatter(index, changes["text"]), rows["label"].clone().scatter(index, target or None)
    )


def at_least(least: float, **settings: float) -> None:
    for name, value in settings.items():
        if not value >= least:
            raise DatalintError(f"the setting {name} must be at least {least}, not {value}.")
