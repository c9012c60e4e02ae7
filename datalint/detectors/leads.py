"""Counts every word and word pair of a large corpus in fixed memory, and names those most worth a hearing."""

from collections.abc import Callable, Iterable

import numpy as np
import polars as pl

from datalint.detectors.passes import in_stages
from datalint.features.tokens import EDGE, Phrase, Tokens
from datalint.stats.groups import group
from datalint.stats.sketch import Floats, Grid, Hashes, Indices, Sketch, combine

LEADS = 48
WELL_SAMPLED = 20  # rows; the sample alone shows a trigger that it holds this often
_LEAST_LEAD = 6.0  # nats
# From each feature's counts in all columns, and the column of a row that holds it. A negative score counts by its size
# against pairs that hold the word, but is no lead.
Score = Callable[[Floats, Indices], Floats]


def hits(grid: Grid, tokens: Tokens, columns: Indices) -> list[Indices]:
    """Where the words and pairs of these rows are counted; each row counts in one of a few columns."""
    by_token = np.repeat(columns, np.diff(tokens.starts))
    return [cells for keys in _features(tokens) for cells in grid.cells(keys, by_token)]


def grid_for(words: int, columns: int) -> Grid:
    return Grid.of(words // 12, columns)


class Tally(Sketch):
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
            pl.DataFrame({"key": keys[at], "score": scores[at], "at": at}).with_columns(length=length)
            for length, keys, scores in ((1, words, single), (2, pairs, paired))
            for at in [np.flatnonzero(scores > _LEAST_LEAD)]
        )
        phrases = [tokens.spell(at, at + length) for at, length in leads.select("at", "length").iter_rows()]
        return leads.select("key", "score", phrase=pl.Series(phrases, dtype=pl.List(pl.String)))

    def _scores(self, keys: Hashes, columns: Indices, score: Score) -> Floats:
        order, opens = group(combine(columns.view(np.uint64), keys))
        distinct, scores = order[opens], np.empty(len(keys))
        scores[order] = score(self.columns(keys[distinct]).astype(float), columns[distinct])[np.cumsum(opens) - 1]
        return scores


def top(parts: Iterable[pl.DataFrame]) -> pl.DataFrame:
    return in_stages(_top, parts)


def _top(parts: list[pl.DataFrame]) -> pl.DataFrame:
    leads = pl.concat(parts).sort("score", "key", descending=True)
    return leads.unique("key", keep="first", maintain_order=True).head(LEADS)


def phrases(*leads: pl.DataFrame) -> list[Phrase]:
    return sorted({tuple(phrase) for some in leads for phrase in some["phrase"].to_list()})


def _features(tokens: Tokens) -> tuple[Hashes, Hashes]:
    return tokens.words[:-1], combine(tokens.words[:-1], tokens.words[1:])
