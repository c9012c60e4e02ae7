"""How unlikely a count or a measurement is, in nats."""

import numpy as np
from numpy.typing import ArrayLike

from datalint.stats.sketch import Floats

_FREEDOM = 6


def excess(hits: ArrayLike, trials: ArrayLike, rate: ArrayLike) -> Floats:
    """Chernoff's bound on minus the log of the binomial tail; negative when there are fewer hits than expected."""
    hits, trials, rate = np.asarray(hits), np.maximum(trials, hits), np.clip(rate, 1e-9, 1 - 1e-9)
    expected, misses = trials * rate, trials - hits
    divergence = hits * np.log((hits + 1e-12) / (expected + 1e-12))
    divergence += misses * np.log((misses + 1e-12) / (trials - expected + 1e-12))
    return np.asarray(np.sign(hits - expected) * divergence)


def log_normal(value: ArrayLike, mean: ArrayLike, spread: ArrayLike, error: ArrayLike) -> Floats:
    """The log density of a value measured with a standard `error` in a normal population, up to a constant."""
    scale = np.hypot(spread, error)
    return np.asarray(-((np.subtract(value, mean) / scale) ** 2) / 2 - np.log(scale))


def log_student(value: ArrayLike, mean: ArrayLike, spread: ArrayLike, error: ArrayLike) -> Floats:
    """The same in a population with heavy tails, as real text has."""
    scale = np.hypot(spread, error)
    return np.asarray(
        -(_FREEDOM + 1) / 2 * np.log1p((np.subtract(value, mean) / scale) ** 2 / _FREEDOM) - np.log(scale)
    )
