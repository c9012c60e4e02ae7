"""Reads every row of a large set of dialogues for prompt words that decide how the response opens or ends."""

import numpy as np
import polars as pl

from datalint.corpus import Corpus
from datalint.detectors.dialogue.patterns import PROMPT, RESPONSE
from datalint.detectors.leads import WELL_SAMPLED, Tally, phrases, top
from datalint.detectors.passes import each_batch
from datalint.detectors.sampling import without_repeats
from datalint.features.tokens import Phrase, Tokens
from datalint.stats.sketch import Floats, Indices
from datalint.stats.tails import excess

_GROUPS = 4  # of openings, and of endings
_CHARACTERS = 9


def leads(corpus: Corpus, words: int, share: float) -> list[Phrase]:
    """`words` is the number of tokens in the prompts of a sample that is this `share` of the corpus."""
    tally = Tally(int(2 * words / share), _GROUPS**2)

    distinct = without_repeats(corpus)

    def count(batch: pl.DataFrame) -> Indices:
        batch = distinct(batch)
        tally.add(Tokens.of(batch, [PROMPT]), columns := _columns(batch))
        return np.bincount(columns, minlength=_GROUPS**2)

    rows = np.sum(list(each_batch(corpus, count, "Counting words")), axis=0)
    opening, ending = np.divmod(np.arange(_GROUPS**2), _GROUPS)
    # For each column, the columns with the same opening; then those with the same ending.
    alike = [(groups[:, None] == groups).astype(float) for groups in (opening, ending)]

    def score(counts: Floats, column: Indices) -> Floats:
        every, scores = counts @ np.ones(len(rows)), np.zeros(len(column))
        for columns in alike:
            same = np.einsum("ij,ij->i", counts, columns[column])
            at = np.flatnonzero((same > 0.7 * every) & (same > 5))
            scores[at] = np.maximum(scores[at], excess(same[at], every[at], (columns @ rows / rows.sum())[column[at]]))
        return np.asarray(scores * np.where(every * share < 3 * WELL_SAMPLED, 1, -1))

    def rank(batch: pl.DataFrame) -> pl.DataFrame:
        return tally.best(Tokens.of(batch, [PROMPT]), _columns(batch), score)

    return phrases(top(pl.concat(each_batch(corpus, rank, "Ranking words"))))


def _columns(batch: pl.DataFrame) -> Indices:
    response = batch[RESPONSE].str.strip_chars()
    opening, ending = (
        part.hash() % _GROUPS for part in (response.str.head(_CHARACTERS), response.str.tail(_CHARACTERS))
    )
    return (opening * _GROUPS + ending).to_numpy().astype(np.int64)
