"""Whether a phrase was spliced into its text: it does not fit its neighbours, and they fit each other."""

from dataclasses import dataclass

import numpy as np

from datalint.features.tokens import EDGE, STOPS, Tokens
from datalint.stats.groups import changes, group, places
from datalint.stats.sketch import Floats, Hashes, Indices, Mask, Sketch, combine

NO_WORDS = np.array([], np.uint64)
# A phrase's neighbours are a Dirichlet process around the corpus's word frequencies: the higher its concentration, the
# less they repeat. These are the concentrations of honest phrases and of scattered triggers, each with its share.
_HONEST = {15.0: 0.75, 60: 0.24, 240: 0.01, 1000: 0.0003, 4000: 0.00005}
_SCATTERED = {4000: 0.5, 1e9: 0.5}
_TEMPLATE_RUN = 4  # tokens
_NEARLY_ALL = 0.85
_EXPECTED = 0.25  # a neighbour that the surrounding text predicts this well belongs to that text


@dataclass(frozen=True)
class Splice:
    """One value for each phrase."""

    closure: Floats  # how the neighbours fit each other: 1 like adjacent words, 0 like unrelated ones
    closure_error: Floats
    scatter: Floats  # log odds that the neighbours are random words, not habitual ones


class WordPairs:
    """Which words follow which in a set of rows."""

    def __init__(self, tokens: Tokens) -> None:
        self.tokens, words, width = tokens, tokens.units.words, tokens.units.width
        self.counts, self.pairs = Sketch.of(words), Sketch.of(combine(words[:-width], words[width:]))
        at = np.arange(0, len(words) - width, len(words) // 50_000 + 1)
        # A template that most rows share is not running text, and would make all the rest look rare.
        run = words.take(at + width * np.arange(_TEMPLATE_RUN)[:, None], mode="clip")
        free = (self.pairs[combine(run[:-1], run[1:]).ravel()].reshape(-1, len(at)) < len(tokens) / 3).any(axis=0)
        at = at[free] if free.any() else at
        self._size = len(words) * max(free.mean(), 0.01)
        adjacent = self._fit(words[at], words[at + width], own=1)
        self._adjacent, self._adjacent_spread = max(adjacent.mean(), 1e-3), max(adjacent.std(), 0.1)

    def splice(self, phrase: Indices, start: Indices, end: Indices, skip: Hashes = NO_WORDS) -> Splice:
        """Measure phrases from one occurrence in each row: the `phrase` that it is of, and its span of tokens.

        Phrases are numbered from 0 and sorted. The words in `skip` are read as if they were not there.
        """
        words, rows = self.tokens.words, np.bincount(phrase)
        start, end = start + (words[start] == EDGE), end - (words[end - 1] == EDGE)
        outside = self._neighbour(start - 1, -1, skip), self._neighbour(end, 1, skip)
        left, right = self._sides(*outside)
        fit = self._fit(left, right) / self._adjacent
        # A clause of its own leaves no gap, whichever side its punctuation belongs to.
        before, first, last, after = (np.isin(words[at], STOPS) for at in (outside[0], start, end - 1, outside[1]))
        alone = (before | first) & (last | after) & (end - start > first.astype(np.int64) + last)
        return Splice(
            closure=np.bincount(phrase, np.where(alone, np.maximum(fit, 1), fit)) / rows,
            closure_error=self._adjacent_spread / self._adjacent / np.sqrt(rows),
            scatter=scatter(phrase, *((side, self.share(side)) for side in (left, right))),
        )

    def share(self, words: Hashes) -> Floats:
        """Of all the running text."""
        return self.counts[words] / self._size

    def grown(self, phrase: Hashes, rows: Mask) -> Hashes:
        """The phrase with the tokens that stand beside it in nearly all these rows, unless the text explains them."""
        tokens = self.tokens
        at = tokens.find(phrase)
        at = at[rows[tokens.row[at]]]
        while True:
            inner = at + (phrase[0] == EDGE), at + len(phrase) - (phrase[-1] == EDGE)
            left, right = tokens.words[inner[0] - 1], tokens.words[inner[1]]
            sides = self._sides(inner[0] - 1, inner[1])
            for beside, other in (left, sides[1]), (right, sides[0]):
                word, count = _commonest(beside)
                predicted = self.pairs[combine(*sides)] / self.counts[other]
                least = 1 if word in STOPS else _NEARLY_ALL
                if word != EDGE and count >= least * len(at) and predicted[beside == word].mean() < _EXPECTED:
                    at = at[beside == word] - (beside is left)
                    phrase = np.append(word, phrase) if beside is left else np.append(phrase, word)
                    break
            else:
                return phrase

    def _neighbour(self, at: Indices, step: int, skip: Hashes) -> Indices:
        while (skipped := np.isin(self.tokens.words[at], skip)).any():
            at = at + step * skipped
        return at

    def _sides(self, before: Indices, after: Indices) -> tuple[Hashes, Hashes]:
        """The units that end at one position and start at the other."""
        units = self.tokens.units
        return units.words.take(before - units.width + 1, mode="clip"), units.words[after]

    def _fit(self, left: Hashes, right: Hashes, own: int = 0) -> Floats:
        """Smoothed pointwise mutual information, without the `own` occurrence of the pair."""
        expected = self.counts[left] * self.counts[right] / self._size
        return np.asarray(np.log((self.pairs[combine(left, right)] - own + 1) / (expected + 1)))


def scatter(phrase: Indices, *sides: tuple[Hashes, Floats]) -> Floats:
    """From each occurrence's neighbour on each side, and the chance of that word beside a random gap."""
    drawn, repeats = places(changes(phrase)), []
    for neighbour, chance in sides:
        order, opens = group(combine(phrase.astype(np.uint64), neighbour))
        seen = np.empty(len(order))
        seen[order] = places(opens)
        repeats.append(seen / chance)

    def likelihood(concentrations: dict[float, float]) -> Floats:
        terms = [
            np.log(share) + np.bincount(phrase, np.log((np.array(repeats) + size) / (drawn + size)).sum(axis=0))
            for size, share in concentrations.items()
        ]
        return np.asarray(np.logaddexp.reduce(terms))

    return np.subtract(likelihood(_SCATTERED), likelihood(_HONEST))


def _commonest(words: Hashes) -> tuple[np.uint64, int]:
    distinct, counts = np.unique(words, return_counts=True)
    return distinct[counts.argmax()], int(counts.max())
