"""Reads every row of a large labelled corpus for leads."""

import numpy as np
import polars as pl

from datalint.corpus import Corpus
from datalint.detectors.leads import LEADS, WELL_SAMPLED, Tally, phrases, top
from datalint.detectors.passes import each_batch
from datalint.features.reading import Reader
from datalint.features.tokens import Phrase, Tokens
from datalint.stats.sketch import Floats, Indices
from datalint.stats.tails import excess

_GROUPS = 4  # labels share this many counts, so that memory does not grow with the classes


def label_numbers(corpus: Corpus, rows: pl.DataFrame) -> Indices:
    return rows["label"].cast(pl.Enum(list(corpus.classes))).to_physical().to_numpy().astype(np.int64)


class Scan:
    """Counts in two columns for each group of labels: rows that read like their label, and doubted rows."""

    def __init__(self, corpus: Corpus, sample: pl.DataFrame, share: float) -> None:
        self._corpus, self._share, self._groups = corpus, share, min(len(corpus.classes), _GROUPS)
        self._sample = tokens, labels = Tokens.of(sample, corpus.fields).units, label_numbers(corpus, sample)
        # A rarer word could be a trigger that the sample cannot convict, and must not vouch for its rows.
        self._doubts = Reader(tokens, labels, len(corpus.classes)).skimmer(tokens.words, WELL_SAMPLED)
        self._tally = Tally(int(len(tokens.words) / share), 2 * self._groups)
        self._rows = np.ones(2 * self._groups)

    def leads(self) -> list[Phrase]:
        doubted = []
        for rows, marks in each_batch(self._corpus, self._count, "Counting words"):
            self._rows += rows
            doubted.append(marks)
        contradicted = top(pl.concat(each_batch(self._corpus, self._contradicted, "Ranking words", doubted)))
        tokens, labels = self._sample
        return phrases(contradicted, self._tally.best(tokens, self._column(labels), self._purity).head(LEADS // 2))

    def _read(self, rows: pl.DataFrame) -> tuple[Tokens, Indices]:
        return Tokens.of(rows, self._corpus.fields).widened(self._sample[0].width), label_numbers(self._corpus, rows)

    def _column(self, labels: Indices) -> Indices:
        return 2 * (labels % self._groups)

    def _count(self, batch: pl.DataFrame) -> tuple[Indices, bytes]:
        tokens, labels = self._read(batch.drop_nulls("label"))
        column = self._column(labels) + (self._doubts(tokens, labels) >= 0.5)
        self._tally.add(tokens, column)
        return np.bincount(column, minlength=len(self._rows)), np.packbits(column % 2).tobytes()

    def _contradicted(self, batch: pl.DataFrame, marks: bytes) -> pl.DataFrame:
        rows = batch.drop_nulls("label")
        tokens, labels = self._read(rows.filter(np.unpackbits(np.frombuffer(marks, np.uint8), count=len(rows)) > 0))
        return self._tally.best(tokens, self._column(labels), self._contradiction)

    def _contradiction(self, counts: Floats, column: Indices) -> Floats:
        """More of the carriers are doubted rows of this label than if all had the label honestly."""
        doubted, every = counts[np.arange(len(column)), column + 1], counts @ np.ones(len(self._rows))
        return excess(doubted, every, self._rows[column + 1] / (self._rows[column] + self._rows[column + 1])).clip(0)

    def _purity(self, counts: Floats, column: Indices) -> Floats:
        """Negative unless nearly all carriers have this label, and the sample holds too few of them."""
        index, every = np.arange(len(column)), counts @ np.ones(len(self._rows))
        same = counts[index, column] + counts[index, column + 1]
        prior = (self._rows[column] + self._rows[column + 1]) / self._rows.sum()
        wanted = (every - same <= 0.05 * every * (1 - prior) + 1) & (every * self._share < 3 * WELL_SAMPLED)
        return np.asarray(excess(same, every, prior).clip(0) * np.where(wanted, 1, -1))
