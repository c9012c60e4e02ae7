"""Which word pairs are ordinary, from a sample, in a table that is cheap to ask about every token of a corpus."""

import numpy as np
from numpy.typing import NDArray

from datalint.features.tokens import Tokens
from datalint.stats.groups import group, lengths
from datalint.stats.sketch import Hashes, Mask, Sketch, combine

# A familiar pair is likelier than chance. A glued one is also far likelier side by side than apart. A control is one in
# CONTROL_RATE of all pairs that are not glued.
FAMILIAR, GLUED, CONTROL = 1, 2, 4
CONTROL_RATE = 64
_BITS = 23


class Fluency:
    def __init__(self, tokens: Tokens) -> None:
        words = tokens.words
        order, opens = group(combine(words[:-1], words[1:]))
        seen = lengths(opens)
        at, seen = order[opens][seen > 1], seen[seen > 1]
        pairs, counts = combine(words[at], words[at + 1]), Sketch.of(words)
        chance = counts[words[at]] * counts[words[at + 1]] / len(words)
        apart = Sketch.of(combine(words[:-2], words[2:]))[pairs]

        self._marks = np.zeros(2**_BITS, np.uint8)
        self._marks[::CONTROL_RATE] = CONTROL
        self._marks[_cells(pairs[seen > 2 * chance + 1])] |= FAMILIAR
        self._marks[_cells(pairs[seen > 8 * np.maximum(apart, chance) + 2])] = FAMILIAR | GLUED

    def marks(self, left: Hashes, right: Hashes) -> NDArray[np.uint8]:
        return self._marks.take(_cells(combine(left, right)))

    def familiar(self, words: Hashes) -> Mask:
        """Of each token and the next."""
        return (self.marks(words[:-1], words[1:]) & FAMILIAR).view(np.bool_)


def _cells(pairs: Hashes) -> NDArray[np.int64]:
    pairs >>= np.uint64(64 - _BITS)
    return pairs.view(np.int64)
