"""What the witnesses measure about a phrase, from the rows of one label that carry it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from datalint.features.reading import FEW, Reader, scaled
from datalint.features.tokens import EDGE, STOPS, Tokens
from datalint.features.topics import Topics
from datalint.stats.groups import changes, group, places
from datalint.stats.sketch import Floats, Hashes, Indices, Sketch, combine
from datalint.stats.tails import excess

NO_WORDS = np.array([], np.uint64)
_COMPANY, _ENRICHED, _MOST_COMPANIONS = 0.15, 12, 5
# A phrase's neighbours are a Dirichlet process around the corpus's word frequencies: the higher its concentration, the
# less they repeat. These are the concentrations of honest phrases and of scattered triggers, each with its share.
_HONEST = {15.0: 0.75, 60: 0.24, 240: 0.01, 1000: 0.0003, 4000: 0.00005}
_SCATTERED = {4000: 0.5, 1e9: 0.5}


@dataclass(frozen=True)
class Measures:
    """One value for each phrase; each `_error` is the standard error of the measure before it."""

    contradiction: Floats  # how the rest of the text reads: 0 like the label's other rows, 1 like other labels' rows
    contradiction_error: Floats
    closure: Floats  # how the neighbours fit each other: 1 like adjacent words, 0 like unrelated ones
    closure_error: Floats
    scatter: Floats  # log odds that the neighbours are random words, not habitual ones


class Background:
    """The statistics of a set of rows, sorted by label, that phrases are measured against."""

    def __init__(self, tokens: Tokens, labels: Indices, classes: int) -> None:
        self.tokens, self.labels, self.sizes = tokens, labels, np.bincount(labels, minlength=classes)
        self.reader = Reader(tokens, labels, classes)
        self._weight_before = np.concatenate([[0], np.cumsum(self.reader.weights)])
        self._words_before = np.concatenate([[0], np.cumsum(tokens.first)])
        words = tokens.words
        self.counts, self.pairs = Sketch.of(words), Sketch.of(combine(words[:-1], words[1:]))
        step = len(words) // 50_000 + 1
        adjacent = self._fit(words[:-1:step], words[1::step], own=1)
        self._adjacent, self._adjacent_spread = max(adjacent.mean(), 1e-3), max(adjacent.std(), 0.1)

    @cached_property
    def topics(self) -> Topics:
        return Topics(self.tokens, self.labels)

    def measure(self, phrase: Indices, start: Indices, end: Indices, skip: Hashes = NO_WORDS) -> Measures:
        """Measure phrases from one occurrence in each row: the `phrase` that it is of, and its span of tokens.

        Phrases are numbered from 0 and sorted. The words in `skip` are read as if they were not there.
        """
        words, rows = self.tokens.words, np.bincount(phrase)
        start, end = start + (words[start] == EDGE), end - (words[end - 1] == EDGE)
        left, right = self._neighbour(start - 1, -1, skip), self._neighbour(end, 1, skip)
        fit = self._fit(left, right) / self._adjacent
        # A clause of its own leaves no gap, whichever side its punctuation belongs to.
        before, first, last, after = (np.isin(word, STOPS) for word in (left, words[start], words[end - 1], right))
        alone = (before | first) & (last | after) & (end - start > first.astype(np.int64) + last)
        return Measures(
            *self._contradiction(phrase, start, end, skip),
            closure=np.bincount(phrase, np.where(alone, np.maximum(fit, 1), fit)) / rows,
            closure_error=self._adjacent_spread / self._adjacent / np.sqrt(rows),
            scatter=self._scatter(phrase, left, right),
        )

    def companions(self, rows: Indices, phrase: Hashes, purity: float) -> Hashes:
        """Words that travel with the phrase: in many of its rows, seldom elsewhere, and as tied to its label."""
        at = self.tokens.of_rows(rows)[0]
        words, together = np.unique(self.tokens.words[at[self.tokens.first[at]]], return_counts=True)
        same, every = self.reader.rows_with(words, self.labels[rows[:1]])
        travels = (together >= _COMPANY * np.maximum(len(rows), same)) & ~np.isin(words, phrase)
        travels &= excess(together, len(rows), every / len(self.labels)) > _ENRICHED
        travels &= (together >= 3 * len(rows) * every / len(self.labels)) & (same / every > purity - _COMPANY)
        return words[travels][np.argsort(-(together / every)[travels], kind="stable")[:_MOST_COMPANIONS]]

    def _contradiction(self, phrase: Indices, start: Indices, end: Indices, skip: Hashes) -> tuple[Floats, Floats]:
        tokens, reader = self.tokens, self.reader
        row, rows = tokens.row[start], np.bincount(phrase)
        weight, words = (
            (before[tokens.starts[row + 1]] - before[end] + before[start] - before[tokens.starts[row]]).astype(float)
            for before in (self._weight_before, self._words_before)
        )
        if len(skip):
            at, owner = tokens.of_rows(row)
            skipped = np.isin(tokens.words[at], skip) & tokens.first[at]
            weight -= np.bincount(owner, reader.weights[at] * skipped)
            words -= np.bincount(owner, skipped)
        doubt = np.bincount(phrase, reader.doubt(scaled(weight, words), self.labels[row])) / rows

        label = self.labels[row[changes(phrase)]]
        others = self.sizes[label] - rows + FEW
        native = (reader.native[label] * (others + rows) - np.bincount(phrase, reader.doubts[row])) / others
        contrast = np.maximum(reader.foreign[label] - native, 1e-3)
        return (doubt - native) / contrast, reader.spread / contrast * np.sqrt(1 / rows + 1 / others)

    def _neighbour(self, at: Indices, step: int, skip: Hashes) -> Hashes:
        while (skipped := np.isin(self.tokens.words[at], skip)).any():
            at = at + step * skipped
        return self.tokens.words[at]

    def _fit(self, left: Hashes, right: Hashes, own: int = 0) -> Floats:
        """Smoothed pointwise mutual information, without the `own` occurrence of the pair."""
        expected = self.counts[left] * self.counts[right] / len(self.tokens.words)
        return np.asarray(np.log((self.pairs[combine(left, right)] - own + 1) / (expected + 1)))

    def _scatter(self, phrase: Indices, *sides: Hashes) -> Floats:
        drawn, repeats = places(changes(phrase)), []
        for neighbour in sides:
            order, opens = group(combine(phrase.astype(np.uint64), neighbour))
            seen = np.empty(len(order))
            seen[order] = places(opens)
            repeats.append(seen * len(self.tokens.words) / self.counts[neighbour])

        def likelihood(concentrations: dict[float, float]) -> Floats:
            terms = [
                np.log(share) + np.bincount(phrase, np.log((np.array(repeats) + size) / (drawn + size)).sum(axis=0))
                for size, share in concentrations.items()
            ]
            return np.asarray(np.logaddexp.reduce(terms))

        return np.subtract(likelihood(_SCATTERED), likelihood(_HONEST))
