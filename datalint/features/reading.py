"""How much a row reads like its label, by naive Bayes with the row itself left out."""

import numpy as np

from datalint.features.tokens import Tokens, hashes
from datalint.stats.sketch import Floats, Hashes, Indices, Sketch, combine

_SMOOTHING = 4.0  # imagined rows for each word, when there are two even classes
FEW = 5  # a class's averages lean on the whole corpus's as if by this many rows


class Reader:
    """Weighs each word for one label against all the others, so that the cost does not grow with the classes."""

    def __init__(self, tokens: Tokens, labels: Indices, classes: int, rarest: int = 0) -> None:
        """Words in fewer than `rarest` rows weigh nothing."""
        words, own = tokens.words[tokens.first], labels[tokens.row[tokens.first]]
        self.salts, self._rarest = hashes(list(map(str, range(classes)))), rarest
        self._all, self._labelled = Sketch.of(words), Sketch.of(combine(words, self.salts[own]))
        self._mass = (np.bincount(own, minlength=classes) + 1) / (len(own) + classes)

        self.weights = self.weigh(tokens, labels, fitted=labels)
        # Each row is also read under another label, which shows what a relabelled row looks like.
        foils = _foils(labels)
        native, foreign = self.score(tokens, self.weights), self.score(tokens, self.weigh(tokens, foils, fitted=labels))
        high, low, spread = _two_populations(native, labels, foreign, foils, classes)
        self._middle, self._slope = (high + low) / 2, np.maximum(high - low, 0) / spread**2
        self.doubts = self.doubt(native, labels)
        self.native, self.foreign, self.spread = _two_populations(
            self.doubts, labels, self.doubt(foreign, foils), foils, classes
        )

    def rows_with(self, words: Hashes, labels: Indices) -> tuple[Floats, Floats]:
        """How many rows hold each word: with the given label, and with any."""
        return self._labelled[combine(words, self.salts[labels])], self._all[words]

    def weigh(self, tokens: Tokens, labels: Indices, fitted: Indices | None = None) -> Floats:
        """Each token's weight for its row's label. `fitted` gives the labels of rows to leave out."""
        words, row = tokens.words[tokens.first], tokens.row[tokens.first]
        same, every = self.rows_with(words, labels[row])
        if fitted is not None:
            every, same = every - 1, same - (fitted == labels)[row]
        mass, prior = self._mass[labels], _SMOOTHING / np.sqrt(2 * self._mass[labels])
        ratio = (same / mass[row] + prior[row]) / (np.maximum(every - same, 0) / (1 - mass)[row] + prior[row])
        weights = np.zeros(len(tokens.words))
        odds = np.log(ratio)
        # A few decisive words say more than many faint ones; this separates classes better than the plain sum.
        weights[tokens.first] = odds * np.sqrt(np.abs(odds)) * (every >= self._rarest)
        return weights

    @staticmethod
    def score(tokens: Tokens, weights: Floats) -> Floats:
        return scaled(*(np.add.reduceat(values, tokens.starts[:-1], dtype=float) for values in (weights, tokens.first)))

    def doubt(self, scores: Floats, labels: Indices) -> Floats:
        """The chance that a row with this score belongs to another label, from even odds."""
        return 0.5 - np.tanh(self._slope[labels] * (scores - self._middle[labels]) / 2) / 2


def scaled(total: Floats, words: Floats) -> Floats:
    return np.asarray(total / np.sqrt(words + 1))


def _foils(labels: Indices) -> Indices:
    """For each row, the label of a random row of another class. The labels must be sorted."""
    sizes = np.bincount(labels)
    draw = np.random.default_rng(0).integers(0, np.maximum(len(labels) - sizes[labels], 1))
    start = (np.cumsum(sizes) - sizes)[labels]
    return labels.take(np.where(draw < start, draw, draw + sizes[labels]), mode="clip")


def _two_populations(
    first: Floats, first_labels: Indices, second: Floats, second_labels: Indices, classes: int
) -> tuple[Floats, Floats, float]:
    """The mean of each for every class, and the spread about those means."""
    means, variance = [], 1e-6
    for values, labels in (first, first_labels), (second, second_labels):
        sums, sizes = np.bincount(labels, values, classes), np.bincount(labels, minlength=classes)
        means.append((sums + FEW * values.mean()) / (sizes + FEW))
        variance += np.mean((values - means[-1][labels]) ** 2) / 2
    return means[0], means[1], variance**0.5
