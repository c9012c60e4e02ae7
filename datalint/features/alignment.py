"""Which target words of a parallel text have a counterpart in the source, from the corpus's own counts."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from datalint.features.tokens import EDGE, Tokens
from datalint.stats.groups import changes, group, ranges
from datalint.stats.sketch import Hashes, Indices, Mask, Sketch, combine, mix

SOURCE, TARGET = "text_0", "text_1"
REACH = 64  # distinct target words around a source word's own place; keeps long texts linear
_TIED = 0.9  # of words that go with it about equally, a source word picks the first, and so always the same
_LINKS = 2**17  # weighed at a time


@dataclass(frozen=True)
class Bitext:
    source: Tokens
    target: Tokens

    @classmethod
    def of(cls, rows: pl.DataFrame) -> "Bitext":
        return cls(Tokens.of(rows, [SOURCE]), Tokens.of(rows, [TARGET]))

    def links(self) -> Iterator[tuple[Indices, Indices, Indices]]:
        """In pieces: where source words stand, how many target words each may translate, and where those stand."""
        source, target = np.flatnonzero(self.source.first), np.flatnonzero(self.target.first)
        row = self.source.row[source]
        (source_start, source_size), (target_start, target_size) = (
            ((np.cumsum(sizes) - sizes)[row], sizes[row])
            for rows in (row, self.target.row[target])
            for sizes in [np.bincount(rows, minlength=len(self.source))]
        )
        widths = np.minimum(target_size, REACH)
        middle = (np.arange(len(source)) - source_start) * target_size // source_size
        starts = target_start + np.clip(middle - REACH // 2, 0, target_size - widths)
        for piece in np.array_split(np.flatnonzero(widths), widths.sum() // _LINKS + 1):
            yield source[piece], widths[piece], target[ranges(starts[piece], widths[piece])]


@dataclass(frozen=True)
class Alignment:
    """The source word at each position in `pickers` picked the target word at the same place in `picked`."""

    source: Tokens
    target: Tokens
    pickers: Indices
    picked: Indices

    @cached_property
    def unaligned(self) -> Mask:
        """The target tokens whose word no source word of the row picked."""
        words = self.target.words
        order, opens = group(mix(combine(self.target.row.astype(np.uint64), words)))
        word_in_row = np.empty(len(words), np.int64)
        word_in_row[order] = np.cumsum(opens) - 1
        unpicked: Mask = np.bincount(word_in_row[self.picked], minlength=len(words))[word_in_row] == 0
        return unpicked & np.not_equal(words, EDGE)

    def pickers_of(self, words: Hashes, rows: Indices) -> Indices:
        """Where the source words stand that picked any of these words in these rows."""
        starts, ends = (np.searchsorted(self.pickers, self.source.starts[each]) for each in (rows, rows + 1))
        links = ranges(starts, ends - starts)
        return self.pickers[links[np.isin(self.target.words[self.picked[links]], words)]]


class Lexicon:
    """How many rows hold each source word, each target word, and each pair of the two."""

    def __init__(self, text: Bitext) -> None:
        self._rows = len(text.source)
        self._source, self._target = (Sketch.of(side.words[side.first]) for side in (text.source, text.target))
        self._pairs = Sketch(32 * len(text.source.words))
        for source, widths, target in text.links():
            self._pairs.add(combine(np.repeat(text.source.words[source], widths), text.target.words[target]))

    def align(self, text: Bitext) -> Alignment:
        """Each source word picks its own copy, or else the target word of its row that it goes with most surely."""
        source_rows, target_rows = self._source[text.source.words], self._target[text.target.words]
        pickers, picked = [], []
        for source, widths, target in text.links():
            words, others = np.repeat(text.source.words[source], widths), text.target.words[target]
            sources, targets = np.repeat(source_rows[source], widths), target_rows[target]
            together = np.minimum(self._pairs[combine(words, others)], np.minimum(sources, targets))
            together = np.maximum(together - 1, 0)  # a row must not vouch for itself
            strength = together * np.log((together * self._rows + 1) / (sources * targets + 1))
            strength[words == others] = np.inf
            best = np.maximum.reduceat(strength, np.cumsum(widths) - widths)
            chosen = np.flatnonzero((strength >= _TIED * np.repeat(best, widths)) & (strength > 0))
            picker = np.repeat(source, widths)[chosen]
            pickers.append(picker[changes(picker)])
            picked.append(target[chosen[changes(picker)]])
        return Alignment(text.source, text.target, np.concatenate(pickers), np.concatenate(picked))
