"""Counts every word and word pair of a large corpus in fixed memory, and names those most worth a hearing."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
import polars as pl

from datalint.detectors.passes import in_stages
from datalint.features.tokens import EDGE, Phrase, Tokens
from datalint.stats.groups import group, lengths
from datalint.stats.sketch import Cells, Floats, Grid, Hashes, Hits, Indices, Mask, Sketch, combine

LEADS = 48
MOST_ROUNDS = 16
WELL_SAMPLED = 20  # rows; the sample alone shows a trigger that it holds this often
_LEAST_LEAD = 6.0  # nats
# From each feature's counts in all columns, and the column of a row that holds it. A negative score counts by its size
# against pairs that hold the word, but is no lead.
Score = Callable[[Cells, Indices], Floats]


class Round(NamedTuple):
    """One counting of a corpus. Where all its word pairs would crowd a sketch, each round takes a share of them."""

    grid: Grid
    number: int
    of: int

    def takes(self, pairs: Hashes) -> Mask:
        return np.asarray((pairs >> np.uint64(30)) % np.uint64(self.of) == self.number)

    def hits(self, tokens: Tokens, columns: Indices) -> Hits:
        """Where the words and pairs of these rows are counted; each row counts in one of a few columns."""
        return [each for keys, own in self.features(tokens, columns) for each in self.grid.hits(keys, own)]

    def features(self, tokens: Tokens, values: Indices) -> list[tuple[Hashes, Indices]]:
        """The words, and this round's pairs, each beside its row's value."""
        (words, pairs), by_token = _features(tokens), np.repeat(values, np.diff(tokens.starts))
        taken = self.takes(pairs) if self.of > 1 else slice(None)
        return [(words, by_token), (pairs[taken], by_token[taken])]


def rounds(words: int, columns: int, crowd: int) -> list[Round]:
    """Enough that about `crowd` pairs at most fall on each cell."""
    grid = Grid.of(words // 12, columns)
    count = min(1 << (words // crowd >> grid.bits).bit_length(), MOST_ROUNDS)
    return [Round(grid, number, count) for number in range(count)]


class Tally(Sketch):
    def __init__(self, round: Round) -> None:
        super().__init__(round.grid)
        self.round = round

    def discount(self, tokens: Tokens, columns: Indices, times: Indices) -> None:
        """Take each of these rows out so many times."""
        for keys, row in self.round.features(tokens, np.arange(len(tokens))):
            self.remove(keys, columns[row], times[row])

    def best(self, tokens: Tokens, columns: Indices, score: Score) -> pl.DataFrame:
        """The words of these rows, and the pairs that outdo both their words, with the highest scores."""
        by_token = np.repeat(columns, np.diff(tokens.starts))
        words, pairs = _features(tokens)
        single, paired = (self._scores(keys, by_token, score) for keys in (words, pairs))
        single *= words != EDGE
        paired *= (paired > np.maximum(abs(single), np.roll(abs(single), -1))) & (
            (words != EDGE) | (tokens.words[1:] != EDGE)
        )
        if self.round.of > 1:
            paired *= self.round.takes(pairs)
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
        scores[order] = np.repeat(score(self.columns(keys[distinct]), columns[distinct]), lengths(opens))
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
