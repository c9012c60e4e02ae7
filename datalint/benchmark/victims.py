"""The models that are trained on poisoned and cleaned data."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from datalint.models.finetune import Training, finetune
from datalint.models.loading import fingerprint, require
from datalint.models.network import texts_of

LINEAR = "linear"
Predict = Callable[[pl.DataFrame], NDArray[np.intp]]


@dataclass(frozen=True)
class Victim:
    name: str
    training: Training
    quality = "cacc"

    def identity(self, seed: int) -> str:
        """All that its predictions depend on, besides the data."""
        if self.name == LINEAR:
            return LINEAR
        require("transformers")
        return f"{fingerprint(self.name)}, {self.training}, seed {seed}"

    def examine(self, rows: pl.DataFrame, seed: int) -> Callable[[str, pl.DataFrame], float]:
        """Train on the rows. The result gives a measure on a test table: here always the share with their `label`."""
        predict = self.train(rows, seed)
        return lambda _, test: int((predict(test) == test["label"]).sum()) / test.height

    def train(self, rows: pl.DataFrame, seed: int) -> Callable[[pl.DataFrame], pl.Series]:
        """Learn from a table of text columns and `label`. The result predicts the labels of other such tables."""
        classes, labels = numbered(rows["label"])
        predict = self._fit(rows.drop("label"), labels, len(classes), seed)
        return lambda test: classes.gather(predict(test.drop("label")).clip(max=len(classes) - 1))

    def _fit(self, texts: pl.DataFrame, labels: NDArray[np.intp], classes: int, seed: int) -> Predict:
        if self.name == LINEAR:
            from datalint.benchmark.linear import fit

            probabilities = fit(texts, labels, classes)
            return lambda test: probabilities(test).argmax(axis=1)
        model = finetune(texts_of(texts), labels.tolist(), seed=seed, encoder=self.name, training=self.training)
        return lambda test: model.predict(texts_of(test))


def numbered(labels: pl.Series) -> tuple[pl.Series, NDArray[np.intp]]:
    """The distinct labels, and each row's place among them."""
    classes = labels.unique().sort()
    return classes, classes.search_sorted(labels).to_numpy().astype(np.intp)
