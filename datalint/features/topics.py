"""Whether some rows share more vocabulary than random rows do."""

import numpy as np

from datalint.features.tokens import Tokens
from datalint.stats.sketch import Floats, Hashes, Indices


class Topics:
    """Rows as unit TF-IDF vectors."""

    def __init__(self, tokens: Tokens, labels: Indices) -> None:
        self._tokens, self._labels = tokens, labels
        order, opens = tokens.by_word
        self._word = np.empty(len(order), np.int64)
        self._word[order] = np.cumsum(opens) - 1
        self._vocabulary = tokens.words[order[opens]]
        self._rarity = np.log((len(tokens) + 1) / np.bincount(self._word, tokens.first).clip(1))
        self._unit = _unit(self._rarity[self._word] * tokens.first, tokens.row)
        self._all = self._sums(np.arange(len(order)), self._unit)
        self._by_label: dict[int, Floats] = {}

        # Rows stand in hash order, so that each row and the next make a random pair.
        order = order[tokens.first[order]]
        paired = (np.diff(self._word[order]) == 0) & (np.diff(tokens.row[order]) == 1)
        one, other = order[:-1][paired], order[1:][paired]
        cosines = np.bincount(tokens.row[one], self._unit[one] * self._unit[other], len(tokens))
        self._spread = max(float(cosines.std()), 0.01)

    def kinship(self, rows: Indices, skip: Hashes) -> tuple[float, float]:
        """How far the centroid of these rows of one label lies from that of random rows, and the standard error.

        It is an unbiased squared distance, in units of the spread of cosines between random rows. The random rows come
        from the same label, the other labels or all of them, whichever is nearest. Words in `skip` do not count.
        """
        label = int(self._labels[rows[0]])
        if label not in self._by_label:
            at = self._tokens.of_rows(np.flatnonzero(self._labels == label))[0]
            self._by_label[label] = self._sums(at, self._unit[at])
        at, row = self._tokens.of_rows(rows)
        counted = ~np.isin(self._vocabulary, skip)
        rest = _unit(self._rarity[self._word[at]] * (self._tokens.first[at] & counted[self._word[at]]), row)
        same, size = self._by_label[label], int((self._labels == label).sum())
        sums = np.stack([self._sums(at, rest), same - self._sums(at, self._unit[at]), self._all - same]) * counted
        sizes = np.array([len(rows), size - len(rows), len(self._labels) - size]).clip(2)

        products = (sums[:, 0] @ sums[:, 0].T - np.diag(sums[:, 1].sum(axis=1))) / (
            np.outer(sizes, sizes) - np.diag(sizes)
        )
        own = np.array([0, sizes[1] / sizes[1:].sum(), 1])
        mixes = np.stack([np.ones(3), -own, own - 1], axis=1)
        distances = np.einsum("hi,ij,hj->h", mixes, products, mixes)
        nearest = distances.argmin()
        return distances[nearest] / self._spread, 2**0.5 * (mixes[nearest] ** 2 / sizes).sum()

    def _sums(self, at: Indices, values: Floats) -> Floats:
        """For each word, the sum of its values and of their squares."""
        return np.stack([np.bincount(self._word[at], power, len(self._rarity)) for power in (values, values**2)])


def _unit(values: Floats, row: Indices) -> Floats:
    return np.asarray(values / np.sqrt(np.bincount(row, values**2) + 1e-12)[row])
