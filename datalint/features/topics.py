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
        from the same label, the other labels, all of them, or one other label, whichever is nearest. Words in `skip` do
        not count.
        """
        label, sizes, counted = int(self._labels[rows[0]]), np.bincount(self._labels), ~np.isin(self._vocabulary, skip)
        at, _, values = self._vectors(rows, counted)
        own, same = self._sums(at, values), self._of_label(label)
        rest = same - self._sums(at, self._unit[at]), sizes[label] - len(rows)
        others = self._all - same, len(self._labels) - sizes[label]
        references = [rest, others, (rest[0] + others[0], rest[1] + others[1])]
        if len(sizes) > 2:
            likeness = np.bincount(self._labels[self._tokens.row], self._unit * own[0, self._word]) / sizes.clip(1)
            source = int(np.argmax(likeness * (np.arange(len(sizes)) != label) * (sizes >= len(rows))))
            references += [(self._of_label(source), sizes[source])] if source != label else []
        distance, size = min((_distance(own, len(rows), sums * counted, size), size) for sums, size in references)
        return distance / self._spread, 2**0.5 * (1 / max(len(rows), 2) + 1 / max(size, 2))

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
            distances.append(_distance(own, size, sums, count))
        return min(distances) / self._spread, 2**0.5 * (1 / size + 1 / least)

    def _of_label(self, label: int) -> Floats:
        if label not in self._by_label:
            at = self._tokens.of_rows(np.flatnonzero(self._labels == label))[0]
            self._by_label[label] = self._sums(at, self._unit[at])
        return self._by_label[label]

    def _vectors(self, rows: Indices, counted: Mask) -> tuple[Indices, Indices, Floats]:
        """The positions of these rows' tokens, the index of each one's row, and its value among the `counted` words."""
        at, row = self._tokens.of_rows(rows)
        return at, row, _unit(self._rarity[self._word[at]] * (self._tokens.first[at] & counted[self._word[at]]), row)

    def _sums(self, at: Indices, values: Floats) -> Floats:
        """For each word, the sum of its values and of their squares."""
        return np.stack([np.bincount(self._word[at], power, len(self._rarity)) for power in (values, values**2)])


def _distance(one: Floats, rows: float, other: Floats, other_rows: float) -> float:
    """Between two centroids, squared, without the bias from each row's product with itself."""
    sizes, sums = np.maximum([rows, other_rows], 2), np.stack([one[0], other[0]])
    products = np.einsum("iw,jw->ij", sums, sums) - np.diag([one[1].sum(), other[1].sum()])  # `@` would wake BLAS
    means = products / (np.outer(sizes, sizes) - np.diag(sizes))
    return float(means.trace() - 2 * means[0, 1])


def _unit(values: Floats, row: Indices) -> Floats:
    return np.asarray(values / np.sqrt(np.bincount(row, values**2) + 1e-12)[row])
