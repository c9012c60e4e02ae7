"""Reads every row of a large corpus, in fixed memory, for the words and word pairs most worth a hearing."""

from collections.abc import Callable
from threading import Lock

import numpy as np
import polars as pl

from datalint.corpus import Corpus
from datalint.detectors.passes import each_batch
from datalint.features.reading import Reader
from datalint.features.tokens import EDGE, Phrase, Tokens
from datalint.stats.sketch import Floats, Hashes, Indices, Sketch, combine
from datalint.stats.tails import excess

_LEADS = 48  # of each kind
_LEAST_LEAD = 6.0  # nats
_WELL_SAMPLED = 20  # rows; the sample alone shows a trigger that it holds this often


def label_numbers(corpus: Corpus, rows: pl.DataFrame) -> Indices:
    return rows["label"].cast(pl.Enum(list(corpus.classes))).to_physical().to_numpy().astype(np.int64)


class Scan:
    """Counts every word and word pair: in all rows, by label, and in the rows that read unlike their label."""

    def __init__(self, corpus: Corpus, sample: pl.DataFrame, share: float) -> None:
        self._corpus, self._sample, self._share = corpus, sample, share
        self._sampled = Tokens.of(sample, corpus.fields)
        # A rarer word could be a trigger that the sample cannot convict, and must not vouch for its rows.
        self._reader = Reader(self._sampled, label_numbers(corpus, sample), len(corpus.classes), _WELL_SAMPLED)
        cells = int(len(self._sampled.words) / share / 8)
        self._all, self._labelled, self._doubted = Sketch(cells), Sketch(cells), Sketch(cells)
        self._sizes = np.array(list(corpus.classes.values()))
        self._doubted_rows, self._lock = np.zeros(len(self._sizes)), Lock()

    def leads(self) -> list[Phrase]:
        doubted = list(each_batch(self._corpus, self._count, "Counting words"))
        contradicted = _top(pl.concat(each_batch(self._corpus, self._contradicted, "Ranking words", doubted)))
        pure = _best(self._sampled, label_numbers(self._corpus, self._sample), self._purity)
        return sorted({tuple(phrase) for phrase in (*contradicted["phrase"].to_list(), *pure["phrase"].to_list())})

    def _count(self, batch: pl.DataFrame) -> bytes:
        rows = batch.drop_nulls("label")
        tokens, labels = Tokens.of(rows, self._corpus.fields), label_numbers(self._corpus, rows)
        doubted = self._reader.doubt(self._reader.score(tokens, self._reader.weigh(tokens, labels)), labels) >= 0.5
        row = tokens.row[:-1]
        salts = self._reader.salts[labels][row]
        for keys in tokens.words[:-1], combine(tokens.words[:-1], tokens.words[1:]):
            labelled = combine(keys, salts)
            self._all.add(keys)
            self._labelled.add(labelled)
            self._doubted.add(labelled[doubted[row]])
        with self._lock:
            self._doubted_rows += np.bincount(labels, doubted, len(self._sizes))
        return np.packbits(doubted).tobytes()

    def _contradicted(self, batch: pl.DataFrame, doubted: bytes) -> pl.DataFrame:
        rows = batch.drop_nulls("label")
        rows = rows.filter(np.unpackbits(np.frombuffer(doubted, np.uint8), count=len(rows)).view(np.bool_))
        tokens = Tokens.of(rows, self._corpus.fields)
        return _best(tokens, label_numbers(self._corpus, rows), self._contradiction)

    def _contradiction(self, keys: Hashes, labels: Indices) -> Floats:
        """More of the carriers are doubted rows of this label than if all had the label honestly."""
        doubted = self._doubted[combine(keys, self._reader.salts[labels])]
        return excess(doubted, self._all[keys], ((self._doubted_rows + 1) / (self._sizes + 2))[labels])

    def _purity(self, keys: Hashes, labels: Indices) -> Floats:
        """Nearly all carriers have this label, and the sample holds too few of them."""
        same, every = self._labelled[combine(keys, self._reader.salts[labels])], self._all[keys]
        prior = (self._sizes / self._sizes.sum())[labels]
        wanted = (every - same <= 0.05 * every * (1 - prior) + 1) & (every * self._share < 3 * _WELL_SAMPLED)
        return excess(same, every, prior) * wanted


def _best(tokens: Tokens, labels: Indices, score: Callable[[Hashes, Indices], Floats]) -> pl.DataFrame:
    """The words, and the pairs that outdo both their words, with the highest scores."""
    words, following, label = tokens.words[:-1], tokens.words[1:], labels[tokens.row[:-1]]
    pairs = combine(words, following)
    single, paired = score(words, label) * (words != EDGE), score(pairs, label)
    paired *= (paired > np.maximum(single, np.append(single[1:], 0))) & ((words != EDGE) | (following != EDGE))
    leads = _top(
        pl.concat(
            pl.DataFrame({"key": keys[at], "score": scores[at], "at": at}).with_columns(length=length)
            for length, keys, scores in ((1, words, single), (2, pairs, paired))
            for at in [np.flatnonzero(scores > _LEAST_LEAD)]
        )
    )
    phrases = [tokens.spell(at, at + length) for at, length in leads.select("at", "length").iter_rows()]
    return leads.select("key", "score", phrase=pl.Series(phrases, dtype=pl.List(pl.String)))


def _top(leads: pl.DataFrame) -> pl.DataFrame:
    return leads.sort("score", "key", descending=True).unique("key", keep="first", maintain_order=True).head(_LEADS)
