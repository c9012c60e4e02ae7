"""Reads every row of a large labelled corpus for leads."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from datalint.corpus import Corpus
from datalint.detectors.leads import LEADS, WELL_SAMPLED, Round, Score, Tally, phrases, rounds, top
from datalint.detectors.passes import each_batch, fold
from datalint.detectors.sampling import reference
from datalint.features.reading import Reader
from datalint.features.tokens import Phrase, Tokens
from datalint.stats.sketch import Cells, Floats, Grid, Hits, Indices, Mask, Sketch, totals
from datalint.stats.tails import excess

_CROWD = 128  # pairs to a cell, among which a few dozen doubted rows still stand out
_GROUPS = 4  # labels share this many counts, so that memory does not grow with the classes


def label_numbers(corpus: Corpus, rows: pl.DataFrame) -> Indices:
    return _numbers(list(corpus.classes), rows)


def _numbers(classes: Sequence[str], rows: pl.DataFrame) -> Indices:
    return rows["label"].cast(pl.Enum(classes)).to_physical().to_numpy().astype(np.int64)


def leads(corpus: Corpus, sample: pl.DataFrame, share: float) -> list[Phrase]:
    pinned, pinned_share = reference(corpus, sample, share)
    skimmer = Skimmer(pinned, corpus.fields, list(corpus.classes))
    contradicted, pure = [], []
    for round in rounds(int(len(skimmer.tokens.words) / pinned_share), 2 * skimmer.groups, _CROWD):
        counts = each_batch(corpus, partial(_count, skimmer, round), "Counting words", partial(_merged, round.grid))
        scan = Scan(skimmer, Tally(round), counts, share)
        contradicted.append(fold(corpus, scan.contradicted, top, "Ranking words"))
        pure.append(scan.pure(sample))
        del scan  # before the next round's sketch is filled
    return phrases(top(contradicted), top(pure).head(LEADS // 2))


class Skimmer:
    """Reads rows by what a sample says of each label."""

    def __init__(self, sample: pl.DataFrame, fields: Sequence[str], classes: Sequence[str]) -> None:
        self._sample, self._fields, self._classes = sample, fields, classes
        self.tokens, self.groups = Tokens.of(sample, fields).units, min(len(classes), _GROUPS)
        # A rarer word could be a trigger that the sample cannot convict, and must not vouch for its rows.
        reader = Reader(self.tokens, _numbers(classes, sample), len(classes))
        self._doubts = reader.skimmer(self.tokens.words, WELL_SAMPLED)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """The sample is smaller than what is fitted to it, and is all that this depends on."""
        return Skimmer, (self._sample, self._fields, self._classes)

    def read(self, rows: pl.DataFrame) -> tuple[Tokens, Indices]:
        return Tokens.of(rows, self._fields).widened(self.tokens.width), _numbers(self._classes, rows)

    def doubted(self, tokens: Tokens, labels: Indices) -> Mask:
        return self._doubts(tokens, labels) >= 0.5

    def column(self, labels: Indices) -> Indices:
        """Each group of labels has two: for rows that read like their label, and then for doubted rows."""
        return 2 * (labels % self.groups)


class Counts(NamedTuple):
    hits: Hits
    rows: Indices  # in each column
    doubted: dict[str, bytes]  # a bit for each row, by batch; the ranking then reads only those rows


def _count(skimmer: Skimmer, round: Round, batch: pl.DataFrame) -> Counts:
    tokens, labels = skimmer.read(batch.drop_nulls("label"))
    doubted = skimmer.doubted(tokens, labels)
    column, marks = skimmer.column(labels) + doubted, {_name(batch): np.packbits(doubted).tobytes()}
    return Counts(round.hits(tokens, column), np.bincount(column, minlength=round.grid.columns), marks)


def _merged(grid: Grid, parts: Iterable[Counts]) -> Counts:
    return _summed(Sketch(grid), parts)


def _summed(sketch: Sketch, parts: Iterable[Counts]) -> Counts:
    rows, doubted = np.zeros(sketch.grid.columns, np.int64), {}
    for part in parts:
        sketch.absorb(part.hits)
        rows += part.rows
        doubted.update(part.doubted)
    return Counts(sketch.counts, rows, doubted)


def _name(batch: pl.DataFrame) -> str:
    return repr([len(batch), *batch[[0, -1], ["file", "row"]].rows()])


class Scan:
    """Scores words by their counts in the whole corpus."""

    def __init__(self, skimmer: Skimmer, tally: Tally, counts: Iterable[Counts], share: float) -> None:
        _, rows, self._doubted = _summed(tally, counts)
        self._skimmer, self._tally, self._rows, self._share = skimmer, tally, rows + 1.0, share

    def contradicted(self, batch: pl.DataFrame) -> pl.DataFrame:
        rows = batch.drop_nulls("label")
        if (marks := self._doubted.get(_name(batch))) is None:  # another machine may cut other batches
            doubted = self._skimmer.doubted(*self._skimmer.read(rows))
        else:
            doubted = np.unpackbits(np.frombuffer(marks, np.uint8), count=len(rows)) > 0
        return self._best(rows.filter(doubted), self._contradiction)

    def pure(self, sample: pl.DataFrame) -> pl.DataFrame:
        return self._best(sample, self._purity)

    def _best(self, rows: pl.DataFrame, score: Score) -> pl.DataFrame:
        tokens, labels = self._skimmer.read(rows)
        return self._tally.best(tokens, self._skimmer.column(labels), score)

    def _contradiction(self, counts: Cells, column: Indices) -> Floats:
        """More of the carriers are doubted rows of this label than if all had the label honestly."""
        doubted, every = counts[np.arange(len(column)), column + 1], totals(counts)
        return excess(doubted, every, self._rows[column + 1] / (self._rows[column] + self._rows[column + 1])).clip(0)

    def _purity(self, counts: Cells, column: Indices) -> Floats:
        """Negative unless nearly all carriers have this label, and the sample holds too few of them."""
        index, every = np.arange(len(column)), totals(counts)
        same = counts[index, column] + counts[index, column + 1]
        prior = (self._rows[column] + self._rows[column + 1]) / self._rows.sum()
        wanted = (every - same <= 0.05 * every * (1 - prior) + 1) & (every * self._share < 3 * WELL_SAMPLED)
        return np.asarray(excess(same, every, prior).clip(0) * np.where(wanted, 1, -1))
