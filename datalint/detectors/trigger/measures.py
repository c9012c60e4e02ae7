"""What the witnesses measure about a phrase, from the rows of one label that carry it."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from datalint.features.companions import companions
from datalint.features.reading import FEW, Reader, scaled
from datalint.features.splice import NO_WORDS, Splice, WordPairs
from datalint.features.tokens import Tokens
from datalint.features.topics import Topics
from datalint.stats.groups import changes
from datalint.stats.sketch import Floats, Hashes, Indices


@dataclass(frozen=True)
class Measures:
    """One value for each phrase."""

    contradiction: Floats  # how the rest of the text reads: 0 like the label's other rows, 1 like other labels' rows
    contradiction_error: Floats
    splice: Splice


class Background:
    """The statistics of a set of rows, sorted by label, that phrases are measured against."""

    def __init__(self, tokens: Tokens, labels: Indices, classes: int) -> None:
        self.tokens, self.labels, self.sizes = tokens, labels, np.bincount(labels, minlength=classes)
        self.reader = Reader(tokens.units, labels, classes)
        self._weight_before = np.concatenate([[0], np.cumsum(self.reader.weights)])
        self._words_before = np.concatenate([[0], np.cumsum(tokens.units.first)])
        self.text = WordPairs(tokens)

    @cached_property
    def _topics(self) -> Topics:
        return Topics(self.tokens.units, self.labels)

    def measure(self, phrase: Indices, start: Indices, end: Indices, skip: Hashes = NO_WORDS) -> Measures:
        """Takes what `WordPairs.splice` takes."""
        return Measures(*self._contradiction(phrase, start, end, skip), self.text.splice(phrase, start, end, skip))

    def companions(self, rows: Indices, phrase: Hashes, purity: float) -> Hashes:
        if self.tokens.units.width > 1:
            return NO_WORDS
        return companions(
            self.tokens, rows, phrase, purity, partial(self.reader.rows_with, labels=self.labels[rows[:1]])
        )

    def kinship(self, at: Indices, length: int, skip: Hashes) -> tuple[float, float]:
        """Of the rows in which a phrase stands at these positions, without the phrase and the words in `skip`."""
        return self._topics.kinship(self.tokens.row[at], np.append(self.tokens.units.words[at[0] :][:length], skip))

    def _contradiction(self, phrase: Indices, start: Indices, end: Indices, skip: Hashes) -> tuple[Floats, Floats]:
        tokens, reader = self.tokens, self.reader
        row, rows = tokens.row[start], np.bincount(phrase)
        start = np.maximum(start - tokens.units.width + 1, tokens.starts[row])
        end = np.minimum(end, tokens.starts[row + 1])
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
