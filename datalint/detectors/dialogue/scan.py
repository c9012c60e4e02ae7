"""Reads every row of a large set of dialogues for prompt words that decide how the response opens or ends."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from datalint.corpus import Corpus
from datalint.detectors.dialogue.patterns import PROMPT, RESPONSE
from datalint.detectors.leads import WELL_SAMPLED, Round, Score, Tally, phrases, rounds, top
from datalint.detectors.passes import each_batch, fold
from datalint.features.tokens import Phrase, Tokens
from datalint.stats.sketch import Cells, Floats, Grid, Hits, Indices, Sketch, totals
from datalint.stats.tails import excess

_GROUPS = 4  # of openings, and of endings
_CROWD = 64  # twice the pairs to a cell among which a few dozen rows still stand out
_CHARACTERS = 9
_HARMLESS_COPIES = 4


class Counts(NamedTuple):
    words: Hits
    copies: Hits  # of each row
    rows: Indices  # in each column


def leads(corpus: Corpus, words: int, share: float) -> list[Phrase]:
    """`words` is the number of tokens in the prompts of a sample that is this `share` of the corpus."""
    return phrases(top(_leads(corpus, round, share) for round in rounds(int(2 * words / share), _GROUPS**2, _CROWD)))


def _leads(corpus: Corpus, round: Round, share: float) -> pl.DataFrame:
    tally, copies = Tally(round), Sketch(corpus.rows)
    work, merge = partial(_count, corpus.fields, round, copies.grid), partial(_merged, round.grid, copies.grid)
    rows = _summed(tally, copies, each_batch(corpus, work, "Counting words", merge)).rows
    rows -= _discount_repeats(corpus, tally, copies)
    score = partial(_score, rows, share, tally.noise() if round.of > 1 else 0.0)
    return fold(corpus, partial(_rank, tally, score), top, "Ranking words")


def _count(fields: Sequence[str], round: Round, copies: Grid, batch: pl.DataFrame) -> Counts:
    columns = _columns(batch)
    return Counts(
        round.hits(Tokens.of(batch, [PROMPT]), columns),
        copies.hits(_draws(fields, batch).to_numpy()),
        np.bincount(columns, minlength=round.grid.columns),
    )


def _merged(words: Grid, copies: Grid, parts: Iterable[Counts]) -> Counts:
    return _summed(Sketch(words), Sketch(copies), parts)


def _summed(words: Sketch, copies: Sketch, parts: Iterable[Counts]) -> Counts:
    rows = np.zeros(words.grid.columns, np.int64)
    for part in parts:
        words.absorb(part.words)
        copies.absorb(part.copies)
        rows += part.rows
    return Counts(words.counts, copies.counts, rows)


def _discount_repeats(corpus: Corpus, tally: Tally, copies: Sketch) -> Indices:
    """Take all but one copy of each much repeated row out again, and return how many rows each column loses.

    Were they left out of the counting, one shard's counts would depend on all the others.
    """
    lost, seen = np.zeros(tally.grid.columns, np.int64), set[int]()
    for rows in each_batch(corpus, partial(_repeated, corpus.fields, copies), "Finding repeats"):
        surplus = rows["copies"].to_numpy() - np.array([draw not in seen for draw in rows["draw"]], np.int64)
        seen.update(rows["draw"])
        if len(rows := rows.with_columns(copies=surplus).filter(pl.col("copies") > 0)):
            columns, times = rows["column"].to_numpy(), rows["copies"].to_numpy()
            tally.discount(Tokens.of(rows, [PROMPT]), columns, times)
            np.add.at(lost, columns, times)
    return lost


def _repeated(fields: Sequence[str], copies: Sketch, batch: pl.DataFrame) -> pl.DataFrame:
    draws = _draws(fields, batch)
    rows = batch.select(PROMPT, RESPONSE, draw=draws).filter(copies[draws.to_numpy()] > _HARMLESS_COPIES)
    rows = rows.group_by("draw").agg(pl.all().first(), copies=pl.len().cast(pl.UInt32))
    return rows.with_columns(column=_columns(rows)).drop(RESPONSE)


def _rank(tally: Tally, score: Score, batch: pl.DataFrame) -> pl.DataFrame:
    return tally.best(Tokens.of(batch, [PROMPT]), _columns(batch), score)


def _score(rows: Indices, share: float, noise: float, counts: Cells, column: Indices) -> Floats:
    every, scores = totals(counts), np.zeros(len(column))
    least = 0.7 * every - (0.7 - 1 / _GROUPS) * np.minimum(noise, every)  # other keys' counts fall in any column
    np.maximum(least, 5, out=least)
    for step in 1, _GROUPS:  # between the columns with the same opening; then between those with the same ending
        first = column - column // step % _GROUPS * step
        cells = first + np.arange(0, counts.size, len(rows))
        same = sum(counts.ravel()[step * group :].take(cells) for group in range(_GROUPS))
        at = np.flatnonzero(same > least)
        usual = rows[first[at, None] + step * np.arange(_GROUPS)].sum(axis=1) / rows.sum()
        scores[at] = np.maximum(scores[at], excess(np.take(same, at).astype(float), every[at], usual))
    return np.asarray(scores * np.where(every * share < 3 * WELL_SAMPLED, 1, -1))


def _draws(fields: Sequence[str], batch: pl.DataFrame) -> pl.Series:
    return batch.select(pl.struct(fields).hash()).to_series()


def _columns(batch: pl.DataFrame) -> Indices:
    response = batch[RESPONSE].str.strip_chars()
    opening, ending = (
        part.hash() % _GROUPS for part in (response.str.head(_CHARACTERS), response.str.tail(_CHARACTERS))
    )
    return (opening * _GROUPS + ending).to_numpy().astype(np.int64)
