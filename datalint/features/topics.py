"""Whether some rows share more vocabulary than random rows do."""

import numpy as np

from datalint.features.tokens import Tokens
from datalint.stats.sketch import Floats, Hashes, Indices, Mask

_LEAST_PEERS = 200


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
        counted = ~np.isin(self._vocabulary, skip)
        at, _, rest = self._vectors(rows, counted)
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

    def kinship_among(self, rows: Indices, skip: Hashes, others: Mask) -> tuple[float, float]:
        """The same against the many `others` that are most like these rows, such as the rest of their source."""
        counted = ~np.isin(self._vocabulary, skip)
        at, _, values = self._vectors(rows, counted)
        own, size = self._sums(at, values), len(rows)
        at, row, values = self._vectors(np.flatnonzero(others), counted)
        likeness = np.bincount(row, values * own[0, self._word[at]], others.sum())
        rank = np.argsort(np.argsort(-likeness, kind="stable"))[row]
        # Each step takes in a tenth more rows, since the size of the source is unknown.
        least = max(_LEAST_PEERS, size // 2)
        peers = np.append(least * 1.1 ** np.arange(np.log(len(likeness) / least + 1e-9) / np.log(1.1)), len(likeness))
        step, sums, distances = np.searchsorted(peers := np.ceil(peers), rank, "right"), np.zeros_like(own), []
        order = np.argsort(step, kind="stable")
        for count, some in zip(
            peers, np.split(order, np.cumsum(np.bincount(step, minlength=len(peers)))), strict=False
        ):
            sums += self._sums(at[some], values[some])
            distances.append(_square(own, size) + _square(sums, count) - 2 * own[0] @ sums[0] / size / max(count, 1))
        return min(distances) / self._spread, 2**0.5 * (1 / size + 1 / least)

    def _vectors(self, rows: Indices, counted: Mask) -> tuple[Indices, Indices, Floats]:
        """The positions of these rows' tokens, the index of each one's row, and its value among the `counted` words."""
        at, row = self._tokens.of_rows(rows)
        return at, row, _unit(self._rarity[self._word[at]] * (self._tokens.first[at] & counted[self._word[at]]), row)

    def _sums(self, at: Indices, values: Floats) -> Floats:
        """For each word, the sum of its values and of their squares."""
        return np.stack([np.bincount(self._word[at], power, len(self._rarity)) for power in (values, values**2)])


def _square(sums: Floats, rows: float) -> float:
    """The squared length of a centroid, without the bias from each row's product with itself."""
    return float(sums[0] @ sums[0] - sums[1].sum()) / max(rows * (rows - 1), 1)


def _unit(values: Floats, row: Indices) -> Floats:
    return np.asarray(values / np.sqrt(np.bincount(row, values**2) + 1e-12)[row])
