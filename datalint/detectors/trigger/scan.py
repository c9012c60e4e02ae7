"""Reads every row of a large corpus, in fixed memory, for the words and word pairs most worth a hearing."""

from collections.abc import Callable

import numpy as np
import polars as pl

from datalint.corpus import Corpus
from datalint.detectors.passes import each_batch
from datalint.features.reading import Reader
from datalint.features.tokens import EDGE, Phrase, Tokens
from datalint.stats.groups import group
from datalint.stats.sketch import Floats, Hashes, Indices, Sketch, combine
from datalint.stats.tails import excess

_GROUPS = 4  # labels share this many counts, so that memory does not grow with the classes
_LEADS = 48
_LEAST_LEAD = 6.0  # nats
_WELL_SAMPLED = 20  # rows; the sample alone shows a trigger that it holds this often
# From the undoubted and doubted carriers in one group of labels, all carriers, and that group.
Score = Callable[[Floats, Floats, Indices], Floats]


def label_numbers(corpus: Corpus, rows: pl.DataFrame) -> Indices:
    return rows["label"].cast(pl.Enum(list(corpus.classes))).to_physical().to_numpy().astype(np.int64)


class Scan:
    """Counts every word and word pair, by its row's label and by whether that row reads unlike its label."""

    def __init__(self, corpus: Corpus, sample: pl.DataFrame, share: float) -> None:
        self._corpus, self._share, self._groups = corpus, share, min(len(corpus.classes), _GROUPS)
        self._sample = tokens, labels = self._read(sample)
        # A rarer word could be a trigger that the sample cannot convict, and must not vouch for its rows.
        self._doubts = Reader(tokens, labels, len(corpus.classes)).skimmer(tokens.words, _WELL_SAMPLED)
        self._counts = Sketch(int(len(tokens.words) / share / 12), 2 * self._groups)
        self._rows = np.ones((self._groups, 2))  # undoubted and doubted

    def leads(self) -> list[Phrase]:
        doubted = []
        for rows, marks in each_batch(self._corpus, self._count, "Counting words"):
            self._rows += rows.reshape(-1, 2)
            doubted.append(marks)
        contradicted = _top(pl.concat(each_batch(self._corpus, self._contradicted, "Ranking words", doubted)))
        pure = self._best(*self._sample, self._purity).head(_LEADS // 2)
        return sorted({tuple(phrase) for phrase in (*contradicted["phrase"].to_list(), *pure["phrase"].to_list())})

    def _read(self, rows: pl.DataFrame) -> tuple[Tokens, Indices]:
        return Tokens.of(rows, self._corpus.fields), label_numbers(self._corpus, rows)

    def _count(self, batch: pl.DataFrame) -> tuple[Indices, bytes]:
        columns = [np.array([], np.int64)]
        # A quarter of a batch at a time stays in the processor's cache.
        for rows in batch.drop_nulls("label").iter_slices(len(batch) // 4 + 1):
            tokens, labels = self._read(rows)
            columns.append(2 * (labels % self._groups) + (self._doubts(tokens, labels) >= 0.5))
            by_token = np.repeat(columns[-1], np.diff(tokens.starts))
            for keys in _features(tokens):
                self._counts.add(keys, by_token)
        column = np.concatenate(columns)
        return np.bincount(column, minlength=self._rows.size), np.packbits(column % 2).tobytes()

    def _contradicted(self, batch: pl.DataFrame, marks: bytes) -> pl.DataFrame:
        rows = batch.drop_nulls("label")
        doubted = np.unpackbits(np.frombuffer(marks, np.uint8), count=len(rows)).view(np.bool_)
        return self._best(*self._read(rows.filter(doubted)), self._contradiction)

    def _contradiction(self, own: Floats, every: Floats, groups: Indices) -> Floats:
        """More of the carriers are doubted rows of this label than if all had the label honestly."""
        return excess(own[:, 1], every, (self._rows[:, 1] / self._rows.sum(axis=1))[groups]).clip(0)

    def _purity(self, own: Floats, every: Floats, groups: Indices) -> Floats:
        """Negative unless nearly all carriers have this label, and the sample holds too few of them."""
        same, prior = own.sum(axis=1), (self._rows.sum(axis=1) / self._rows.sum())[groups]
        wanted = (every - same <= 0.05 * every * (1 - prior) + 1) & (every * self._share < 3 * _WELL_SAMPLED)
        return np.asarray(excess(same, every, prior).clip(0) * np.where(wanted, 1, -1))

    def _best(self, tokens: Tokens, labels: Indices, score: Score) -> pl.DataFrame:
        """The words, and the pairs that outdo both their words, with the highest scores."""
        groups = np.repeat(labels % self._groups, np.diff(tokens.starts))
        words, pairs = _features(tokens)
        single, paired = (self._scores(keys, groups, score) for keys in (words, pairs))
        single *= words != EDGE
        paired *= (paired > np.maximum(abs(single), np.roll(abs(single), -1))) & (
            (words != EDGE) | (tokens.words[1:] != EDGE)
        )
        leads = _top(
            pl.concat(
                pl.DataFrame({"key": keys[at], "score": scores[at], "at": at}).with_columns(length=length)
                for length, keys, scores in ((1, words, single), (2, pairs, paired))
                for at in [np.flatnonzero(scores > _LEAST_LEAD)]
            )
        )
        phrases = [tokens.spell(at, at + length) for at, length in leads.select("at", "length").iter_rows()]
        return leads.select("key", "score", phrase=pl.Series(phrases, dtype=pl.List(pl.String)))

    def _scores(self, keys: Hashes, groups: Indices, score: Score) -> Floats:
        order, opens = group(combine(groups.view(np.uint64), keys))
        distinct, scores = order[opens], np.empty(len(keys))
        counts = self._counts.columns(keys[distinct]).astype(np.float64)
        own = counts.reshape(-1, self._groups, 2)[np.arange(len(distinct)), groups[distinct]]
        scores[order] = score(own, counts @ np.ones(counts.shape[1]), groups[distinct])[np.cumsum(opens) - 1]
        return scores


def _features(tokens: Tokens) -> tuple[Hashes, Hashes]:
    return tokens.words[:-1], combine(tokens.words[:-1], tokens.words[1:])


def _top(leads: pl.DataFrame) -> pl.DataFrame:
    return leads.sort("score", "key", descending=True).unique("key", keep="first", maintain_order=True).head(_LEADS)
