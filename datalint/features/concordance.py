"""An index of where each word stands, for looking up thousands of phrases in the same rows."""

import numpy as np

from datalint.features.tokens import Tokens
from datalint.stats.groups import changes
from datalint.stats.sketch import Hashes, Indices, Sketch


class Concordance:
    def __init__(self, tokens: Tokens) -> None:
        self.tokens, self.rows_with = tokens, Sketch.of(tokens.words[tokens.first])
        self._order = np.argsort(tokens.words, kind="stable")
        self._sorted = tokens.words[self._order]

    def find(self, phrase: Hashes) -> Indices:
        """Where the phrase opens, in order."""
        starts, ends = np.searchsorted(self._sorted, phrase), np.searchsorted(self._sorted, phrase, "right")
        rarest = int(np.argmin(ends - starts))
        return self.tokens.matching(phrase, self._order[starts[rarest] : ends[rarest]] - rarest)

    def rows(self, phrase: Hashes) -> Indices:
        """The rows that hold the phrase, in order."""
        rows = self.tokens.row[self.find(phrase)]
        return rows[changes(rows)]
