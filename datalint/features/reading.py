"""How much a row reads like its label, by naive Bayes with the row itself left out."""

from collections.abc import Callable

import numpy as np

from datalint.features.tokens import Tokens, hashes
from datalint.stats.groups import changes
from datalint.stats.sketch import Floats, Hashes, Indices, Sketch, combine

_SMOOTHING = 4.0  # imagined rows for each word, when there are two even classes
FEW = 5  # a class's averages lean on the whole corpus's as if by this many rows


class Reader:
    """Weighs each word for one label against all the others, so that the cost does not grow with the classes."""

    def __init__(self, tokens: Tokens, labels: Indices, classes: int) -> None:
        at = np.flatnonzero(tokens.first)
        words, row = tokens.words[at], tokens.row[at]
        own = labels[row]
        self.salts = hashes(list(map(str, range(classes))))
        labelled = combine(words, self.salts[own])
        self._all, self._labelled = Sketch.of(words), Sketch.of(labelled)
        self._mass = (np.bincount(own, minlength=classes) + 1) / (len(own) + classes)

        # Each row is also read under another label, which shows what a relabelled row looks like.
        foils, others = _foils(labels), self._all[words] - 1
        self.weights = np.zeros(len(tokens.words))
        self.weights[at] = self._weigh(self._labelled[labelled] - 1, others, own)
        as_foil = self._weigh(self._labelled[combine(words, self.salts[foils][row])], others, foils[row])
        distinct = np.bincount(row, minlength=len(labels))
        native, foreign = (
            scaled(np.bincount(row, each, len(labels)), distinct) for each in (self.weights[at], as_foil)
        )
        high, low, spread = _two_populations(native, labels, foreign, foils, classes)
        self._middle, self._slope = (high + low) / 2, np.maximum(high - low, 0) / spread**2
        self.doubts = self.doubt(native, labels)
        self.native, self.foreign, self.spread = _two_populations(
            self.doubts, labels, self.doubt(foreign, foils), foils, classes
        )

    def rows_with(self, words: Hashes, labels: Indices) -> tuple[Floats, Floats]:
        """How many rows hold each word: with the given label, and with any."""
        return self._labelled[combine(words, self.salts[labels])], self._all[words]

    def skimmer(self, words: Hashes, rarest: int) -> Callable[[Tokens, Indices], Floats]:
        """A quick way to the doubts of other rows, from those of these words that `rarest` rows or more hold."""
        words = np.sort(words)
        words = words[changes(words)]
        words, classes = words[self._all[words] >= rarest], len(self.salts)
        table = np.zeros((len(words) + 1, classes), np.float32)
        for label in range(classes):
            each = np.array([label])
            table[1:, label] = self._weigh(*self.rows_with(words, each), each)
        shift, entry = np.uint64(64 - 19), np.zeros(2**19, np.int32)
        entry[words >> shift] = np.arange(1, len(table)) * classes

        def doubts(tokens: Tokens, labels: Indices) -> Floats:
            lengths = np.diff(tokens.starts)
            cells = entry.take((tokens.words[:-1] >> shift).view(np.int64)) + np.repeat(labels, lengths)
            return self.doubt(scaled(np.add.reduceat(table.take(cells), tokens.starts[:-1]), lengths), labels)

        return doubts

    def _weigh(self, same: Floats, every: Floats, labels: Indices) -> Floats:
        """The weight, for a label, of a word that `every` rows hold, `same` of them with that label."""
        prior = (_SMOOTHING / np.sqrt(2 * self._mass))[labels]
        mass = self._mass[labels]
        odds = np.log((same / mass + prior) / (np.maximum(every - same, 0) / (1 - mass) + prior))
        # A few decisive words say more than many faint ones; this separates classes better than the plain sum.
        return np.asarray(odds * np.sqrt(np.abs(odds)))

    def doubt(self, scores: Floats, labels: Indices) -> Floats:
        """The chance that a row with this score belongs to another label, from even odds."""
        return 0.5 - np.tanh(self._slope[labels] * (scores - self._middle[labels]) / 2) / 2


def scaled(total: Floats | Indices, words: Floats | Indices) -> Floats:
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
