"""Two models that score each row as if they had not seen it, at the cost of one fit."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import blas, lapack
from scipy.sparse import csr_array

Array = NDArray[Any]

CHUNK_ROWS = 4096
SMOOTHING = 4.0  # rows' worth of prior on each word


class Ridge:
    """Ridge regression, factored once for any number of targets. Each block of features is given equal variance."""

    def __init__(self, blocks: list[Array], terms: csr_array | None, penalty: float) -> None:
        rows = len(blocks[0])
        self.dense = np.hstack([_levelled(block) for block in blocks], dtype=np.float32)
        terms = csr_array((rows, 0), dtype=np.float32) if terms is None else terms
        shares = terms.sum(axis=0) / rows
        scale = np.float32(1 / np.sqrt(max((shares * (1 - shares)).sum(), 1e-6)))
        self.terms, self.means = terms * scale, shares * scale

        across = self.terms.T @ self.dense
        within = (self.terms.T @ self.terms).toarray() - rows * np.outer(self.means, self.means).astype(np.float64)
        gram = np.block([[self.dense.T @ self.dense, across.T], [across, within]])
        gram[np.diag_indices_from(gram)] += penalty
        self.root = lapack.dtrtri(lapack.dpotrf(gram, lower=True)[0], lower=True)[0].astype(np.float32)
        self.leverage = np.concatenate(
            [self._leverage(slice(at, at + CHUNK_ROWS)) for at in range(0, rows, CHUNK_ROWS)]
        )

    def _leverage(self, rows: slice) -> Array:
        features = np.hstack([self.dense[rows], self.terms[rows].toarray() - self.means], dtype=np.float32)
        whitened = blas.strmm(1.0, self.root, features.T, lower=True, overwrite_b=True)
        leverage: Array = np.einsum("ij,ij->j", whitened, whitened)
        return leverage

    def held_out(self, target: Array) -> Array:
        """Each row's prediction, less the target's mean, from a fit to all other rows."""
        centred = (target - target.mean()).astype(np.float32)
        moments = np.concatenate([centred @ self.dense, centred @ self.terms])
        whitened = blas.strmv(self.root, moments, lower=True)
        dense, sparse = np.split(blas.strmv(self.root, whitened, lower=True, trans=1), [self.dense.shape[1]])
        fitted = self.dense @ dense + self.terms @ sparse - self.means @ sparse
        predicted: Array = (fitted - self.leverage * centred) / (1 - self.leverage)
        return predicted


class Bayes:
    """Naive Bayes on the words that a row holds, where leaving a row out is a subtraction."""

    def __init__(self, held: csr_array) -> None:
        self.held = held
        self.row, self.word = held.tocoo().coords
        self.lengths = np.sqrt(np.diff(held.indptr) + 1)

    def held_out(self, inside: Array, outside: Array, counted: Array | bool = True) -> Array:
        """How much more each row reads like the rows weighted by `inside` than like those weighted by `outside`.

        `counted` says, for each entry of `row` and `word`, whether that word speaks for that row.
        """
        return self._summed(self._votes(inside, outside) * counted)

    def objections(self, inside: Array, outside: Array) -> Array:
        """As `held_out`, from only the words that speak against `inside`: no trigger can outvote them."""
        return self._summed(np.minimum(self._votes(inside, outside), 0))

    def _summed(self, votes: Array) -> Array:
        odds: Array = np.bincount(self.row, votes, len(self.lengths)) / self.lengths
        return odds

    def _votes(self, inside: Array, outside: Array) -> Array:
        total = inside.sum() + outside.sum()

        def likelihood(weights: Array) -> Array:
            weights = weights.astype(np.float32)
            others = (weights @ self.held)[self.word] - weights[self.row]
            logs: Array = np.log1p(np.maximum(others, 0) * np.float32(total / (SMOOTHING * max(weights.sum(), 1))))
            return logs

        votes: Array = likelihood(inside) - likelihood(outside)
        return votes


def _levelled(block: Array) -> Array:
    centred = block - block.mean(axis=0, dtype=np.float64).astype(block.dtype)
    levelled: Array = centred / max(float(np.linalg.norm(centred) / np.sqrt(len(block))), 1e-4)
    return levelled
