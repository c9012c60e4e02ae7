"""Counts every word and word pair of a large corpus in fixed memory, and names those most worth a hearing."""

from collections.abc import Callable

import numpy as np
import polars as pl

from datalint.features.tokens import EDGE, Phrase, Tokens
from datalint.stats.groups import group
from datalint.stats.sketch import Floats, Hashes, Indices, Sketch, combine

LEADS = 48
WELL_SAMPLED = 20  # rows; the sample alone shows a trigger that it holds this often
_LEAST_LEAD = 6.0  # nats
# From each feature's counts in all columns, and the column of a row that holds it. A negative score counts by its size
# against pairs that hold the word, but is no lead.
Score = Callable[[Floats, Indices], Floats]


class Tally:
    """Each row counts in one of a few columns."""

    def __init__(self, words: int, columns: int) -> None:
        self._counts = Sketch(words // 12, columns)

    def add(self, tokens: Tokens, columns: Indices) -> None:
        by_token = np.repeat(columns, np.diff(tokens.starts))
        for keys in _features(tokens):
            self._counts.add(keys, by_token)

    def best(self, tokens: Tokens, columns: Indices, score: Score) -> pl.DataFrame:
        """The words of these rows, and the pairs that outdo both their words, with the highest scores."""
        by_token = np.repeat(columns, np.diff(tokens.starts))
        words, pairs = _features(tokens)
        single, paired = (self._scores(keys, by_token, score) for keys in (words, pairs))
        single *= words != EDGE
        paired *= (paired > np.maximum(abs(single), np.roll(abs(single), -1))) & (
            (words != EDGE) | (tokens.words[1:] != EDGE)
        )
        leads = top(
            pl.concat(
                pl.DataFrame({"key": keys[at], "score": scores[at], "at": at}).with_columns(length=length)
                for length, keys, scores in ((1, words, single), (2, pairs, paired))
                for at in [np.flatnonzero(scores > _LEAST_LEAD)]
            )
        )
        phrases = [tokens.spell(at, at + length) for at, length in leads.select("at", "length").iter_rows()]
        return leads.select("key", "score", phrase=pl.Series(phrases, dtype=pl.List(pl.String)))

    def _scores(self, keys: Hashes, columns: Indices, score: Score) -> Floats:
        order, opens = group(combine(columns.view(np.uint64), keys))
        distinct, scores = order[opens], np.empty(len(keys))
        scores[order] = score(self._counts.columns(keys[distinct]).astype(float), columns[distinct])[
            np.cumsum(opens) - 1
        ]
        return scores


def top(leads: pl.DataFrame) -> pl.DataFrame:
    return leads.sort("score", "key", descending=True).unique("key", keep="first", maintain_order=True).head(LEADS)


def phrases(*leads: pl.DataFrame) -> list[Phrase]:
    return sorted({tuple(phrase) for some in leads for phrase in some["phrase"].to_list()})


def _features(tokens: Tokens) -> tuple[Hashes, Hashes]:
    return tokens.words[:-1], combine(tokens.words[:-1], tokens.words[1:])
