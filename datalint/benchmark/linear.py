"""Logistic regression on words and word pairs: the victim that needs no extra."""

from collections.abc import Callable

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import log_softmax, softmax
from threadpoolctl import threadpool_limits

from datalint.poisoners.words import words

PENALTY = 0.1  # on the squared weights, against the summed loss
STEPS = 150


def fit(texts: pl.DataFrame, labels: NDArray[np.intp], classes: int) -> Callable[[pl.DataFrame], NDArray[np.float64]]:
    """Train on a table of text columns. The result gives the class probabilities of other such tables."""
    found = _features(texts)
    counts = found["feature"].value_counts().filter(pl.col("count") > 1).sort("feature")
    vocabulary = counts.select("feature", weight=1 + (texts.height / pl.col("count")).log()).with_row_index("column")

    def matrix(found: pl.DataFrame, rows: int) -> csr_array:
        weight = pl.col("weight")
        cells = found.join(vocabulary, on="feature").sort("row", "column")
        values = cells.select(weight / (weight**2).sum().over("row").sqrt()).to_series()
        return csr_array((values, (cells["row"], cells["column"])), shape=(rows, vocabulary.height))

    features, rows = matrix(found, texts.height), np.arange(texts.height)

    def loss(flat: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        bias, weights = flat[:classes], flat[classes:].reshape(-1, classes)
        logs = log_softmax(features @ weights + bias, axis=1)
        errors = np.exp(logs)
        errors[rows, labels] -= 1
        gradient = np.concatenate([errors.sum(axis=0), (features.T @ errors + PENALTY * weights).ravel()])
        return PENALTY / 2 * (weights**2).sum() - logs[rows, labels].sum(), gradient

    start = np.zeros((1 + vocabulary.height) * classes)
    with threadpool_limits(1, "blas"):  # more threads only spin on vectors this short
        flat = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": STEPS, "ftol": 1e-6}).x
    bias, weights = flat[:classes], flat[classes:].reshape(-1, classes)
    return lambda texts: softmax(matrix(_features(texts), texts.height) @ weights + bias, axis=1)


def _features(texts: pl.DataFrame) -> pl.DataFrame:
    """Each `row`'s distinct features, as hashes that differ between columns."""
    parts = []
    for seed, column in enumerate(texts.columns):
        word = pl.col("word")
        cut = texts.select(word=words(pl.col(column))).with_row_index("row").explode("word").drop_nulls()
        pair = pl.when(pl.col("row") == pl.col("row").shift()).then(word.shift() + " " + word)
        parts += [
            cut.select("row", feature=each).drop_nulls().with_columns(pl.col("feature").hash(seed))
            for each in (word, pair)
        ]
    return pl.concat(parts).unique()
