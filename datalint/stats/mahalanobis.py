"""DAN's anomaly score (Chen et al. 2022): distance to the nearest class, standardised and pooled over layers."""

from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Aggregate = Literal["mean", "max"]

SHRINKAGE = 0.1
FITTED_SHARE = 0.8  # of the clean rows; the rest calibrate
TRUSTED_SHARE = 0.5  # of each class, in a robust fit
CONCENTRATION_STEPS = 4
MAD_TO_DEVIATION = 1.4826
TINY = 1e-12


@dataclass(frozen=True)
class Gaussians:
    """Class means with one shared covariance, for one layer."""

    means: Array  # whitened
    whitener: Array

    @classmethod
    def fit(cls, states: Array, labels: Array, shrinkage: float = SHRINKAGE) -> Self:
        classes, index = np.unique(labels, return_inverse=True)
        means = np.stack([states[labels == label].mean(axis=0, dtype=np.float64) for label in classes])
        centred = states - means[index]
        variances, axes = np.linalg.eigh(centred.T @ centred / len(states))
        whitener = axes / np.sqrt(np.maximum((1 - shrinkage) * variances + shrinkage * variances.mean(), TINY))
        return cls(means @ whitener, whitener)

    @classmethod
    def fit_robustly(cls, states: Array, labels: Array, shrinkage: float = SHRINKAGE) -> Self:
        """Fit the most compact half of each class, found by concentration steps from the class medians."""
        members = [np.flatnonzero(labels == label) for label in np.unique(labels)]
        offsets = [states[rows] - np.median(states[rows], axis=0) for rows in members]
        for _ in range(CONCENTRATION_STEPS):
            orders = [np.argsort(np.square(offset).sum(axis=1), kind="stable") for offset in offsets]
            nearest = [
                rows[order[: int(np.ceil(TRUSTED_SHARE * len(rows)))]]
                for rows, order in zip(members, orders, strict=True)
            ]
            trusted = np.concatenate(nearest)
            fitted = cls.fit(states[trusted], labels[trusted], shrinkage)
            offsets = [states[rows] @ fitted.whitener - mean for rows, mean in zip(members, fitted.means, strict=True)]
        return fitted

    def distances(self, states: Array) -> Array:
        """The squared Mahalanobis distance to the nearest class."""
        centre = self.means.mean(axis=0)
        points, means = states @ self.whitener - centre, self.means - centre
        nearest: Array = (np.square(means).sum(axis=1) - 2 * points @ means.T).min(axis=1)
        return nearest + np.einsum("ij,ij->i", points, points)  # type: ignore[no-any-return]


@dataclass(frozen=True)
class Dan:
    """Fitted on clean rows. All states are rows x layers x width."""

    layers: list[Gaussians]
    held_out: Array  # the calibration rows' distances, as rows x layers
    aggregate: Aggregate

    @classmethod
    def fit(
        cls,
        states: Array,
        labels: Array,
        shrinkage: float = SHRINKAGE,
        aggregate: Aggregate = "mean",
        rotate: bool = False,
    ) -> Self:
        """With `rotate`, the fitted rows are held out in turn as well, which steadies the threshold."""

        def fit_without(rows: Array) -> tuple[list[Gaussians], Array]:
            kept = np.setdiff1d(np.arange(len(states)), rows)
            layers = [Gaussians.fit(layer, labels[kept], shrinkage) for layer in states[kept].swapaxes(0, 1)]
            return layers, _distances(layers, states[rows])

        fitted, held_out = _split(len(states), FITTED_SHARE)
        layers, distances = fit_without(held_out)
        folds = np.array_split(fitted, round(len(fitted) / len(held_out))) if rotate else []
        return cls(layers, np.concatenate([distances, *(fit_without(fold)[1] for fold in folds)]), aggregate)

    def scores(self, states: Array) -> Array:
        return self.pooled(_distances(self.layers, states))

    def threshold(self, false_rejections: float) -> float:
        """The score that this share of clean rows exceeds."""
        return float(np.quantile(self.pooled(self.held_out), 1 - false_rejections))

    def pooled(self, distances: Array) -> Array:
        standard = (distances - self.held_out.mean(axis=0)) / np.maximum(self.held_out.std(axis=0), TINY)
        pooled: Array = getattr(standard, self.aggregate)(axis=1)
        return pooled


def robust_scores(states: Array, labels: Array, shrinkage: float = SHRINKAGE, aggregate: Aggregate = "mean") -> Array:
    """DAN without clean rows, in robust deviations: each half of the data is scored by a robust fit of the other."""
    halves, scores = _split(len(states), 0.5), np.empty(len(states))
    for fitted, scored in (halves, halves[::-1]):
        layers = [Gaussians.fit_robustly(layer, labels[fitted], shrinkage) for layer in states[fitted].swapaxes(0, 1)]
        standard = _robustly_standardised(np.log(np.maximum(_distances(layers, states[scored]), TINY)))
        scores[scored] = _robustly_standardised(getattr(standard, aggregate)(axis=1))
    return scores


def _split(rows: int, share: float) -> tuple[Array, Array]:
    order = np.random.default_rng(42).permutation(rows)
    return order[: int(share * rows)], order[int(share * rows) :]


def _distances(layers: list[Gaussians], states: Array) -> Array:
    return np.stack([layer.distances(states[:, at]) for at, layer in enumerate(layers)], axis=1)


def _robustly_standardised(values: Array) -> Array:
    offsets = values - np.median(values, axis=0)
    standard: Array = offsets / np.maximum(MAD_TO_DEVIATION * np.median(np.abs(offsets), axis=0), TINY)
    return standard
