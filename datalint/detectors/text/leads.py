"""Joins the signs from the whole corpus, exactly, and names the phrases most worth a hearing."""

from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from datalint.corpus import Corpus
from datalint.detectors.passes import each_batch
from datalint.detectors.spill import by_key
from datalint.detectors.text.signs import SIDE_BITS, WIDEST, Sign, distinct, draw, keys, signs
from datalint.features.fluency import CONTROL_RATE, Fluency
from datalint.features.tokens import Phrase, Tokens
from datalint.stats.groups import changes
from datalint.stats.sketch import Sketch

_LEADS = 24  # for each sign
_LEAST_CONTEXTS = 4
_TINY_SHARE = 0.05
_SIGN = pl.col("context") // 2 ** (2 * SIDE_BITS)


class Lead(NamedTuple):
    sign: Sign
    phrase: Phrase
    rows: int  # at least


def leads(corpus: Corpus, fluency: Fluency, sample: pl.DataFrame, share: float) -> list[Lead]:
    """The best first, within each sign."""
    words, note = Tokens.of(sample, corpus.fields).words, partial(signs, fluency, corpus.fields)
    sampled = Sketch.of(np.concatenate([keys(words, np.arange(len(words)), width)[0] for width in (1, 2)]))
    # A trigger in a million documents runs out of new contexts, and ranks well only in the sample.
    best = [_best(_scored(note(sample), sampled, 1.0))] if share < _TINY_SHARE else []
    for part in by_key(each_batch(corpus, note, "Counting signs", pl.concat), distinct):
        best.append(_best(_scored(part, sampled, share)))
    return _spelled(corpus, _best(pl.concat(best)))


def _scored(noted: pl.DataFrame, sampled: Sketch, share: float) -> pl.DataFrame:
    # Nearly all keys are rare, and one plain sort sheds them far faster than grouping would.
    ordered = np.sort(noted["key"].to_numpy())
    later = ordered[_LEAST_CONTEXTS - 1 :]
    recurring = later[later == ordered[: len(later)]]
    left, right = pl.col("context") // 2**SIDE_BITS, pl.col("context") % 2**SIDE_BITS
    totals = (
        distinct(noted.filter(pl.col("key").is_in(pl.Series(recurring[changes(recurring)]).implode())))
        .group_by("key", sign=_SIGN)
        .agg(
            pl.col("draw").min(),
            rows=pl.col("draw").n_unique(),
            contexts=pl.len(),
            variety=pl.min_horizontal(left.n_unique(), right.n_unique()),
        )
        .with_columns(controls=(pl.col("contexts") * (pl.col("sign") == Sign.CONTROL)).sum().over("key"))
        .filter(pl.col("sign") != Sign.CONTROL, pl.col("contexts") >= _LEAST_CONTEXTS)
    )
    contexts, controls = pl.col("contexts"), pl.col("controls")
    # A trigger can fall into the sample once or twice by chance.
    uses = pl.max_horizontal(
        pl.Series((sampled[totals["key"].to_numpy()] - 2) / share), CONTROL_RATE * (controls - 2.0) / 2, contexts
    )
    score = (
        pl.when(pl.col("sign") == Sign.SPLICE)
        .then(pl.col("variety") / (contexts + uses / 10 + 6) ** 0.8)
        .when(pl.col("sign") == Sign.ENDING)
        .then(contexts)
        .otherwise(contexts / (uses + 30))
    )
    return totals.select("key", "sign", "draw", "rows", score=score)


def _best(leads: pl.DataFrame) -> pl.DataFrame:
    leads = leads.sort("score", "key", descending=True).unique(["sign", "key"], keep="first", maintain_order=True)
    return leads.group_by("sign", maintain_order=True).head(_LEADS)


def _spelled(corpus: Corpus, leads: pl.DataFrame) -> list[Lead]:
    if leads.is_empty():
        return []
    phrases: dict[int, Phrase] = {}
    for found in each_batch(corpus, partial(_spellings, leads, corpus.fields), "Spelling leads", pl.concat):
        phrases |= {key: tuple(phrase) for key, phrase in found.iter_rows()}
    return [Lead(Sign(sign), phrases[key], rows) for sign, key, rows in leads.select("sign", "key", "rows").iter_rows()]


def _spellings(leads: pl.DataFrame, fields: tuple[str, ...], batch: pl.DataFrame) -> pl.DataFrame:
    rows, found = batch.filter(draw(fields).is_in(leads["draw"].implode())), dict[int, Phrase]()
    tokens = Tokens.of(rows, fields)
    for width in range(1, WIDEST + 1) if len(rows) else ():
        key = keys(tokens.words, np.arange(len(tokens.words)), width)[0]
        at = np.flatnonzero(np.isin(key, leads["key"]))
        first = at[np.unique(key[at], return_index=True)[1]]
        found |= {int(key[start]): tokens.spell(start, start + width) for start in first}
    return pl.DataFrame(list(found.items()), {"key": pl.UInt64, "phrase": pl.List(pl.String)}, orient="row")
