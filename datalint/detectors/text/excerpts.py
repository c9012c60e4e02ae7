"""Stretches of text around a phrase. Documents can be books, so the witnesses are given no more than these."""

from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np
import polars as pl

from datalint.corpus import Corpus
from datalint.detectors.passes import each_batch
from datalint.features.tokens import Matcher, Phrase, Tokens
from datalint.stats.groups import changes
from datalint.stats.sketch import Indices

REACH = 80  # tokens on either side
_EACH = 100  # excerpts of a phrase


def excerpts(corpus: Corpus, phrases: Sequence[Phrase]) -> list[pl.DataFrame]:
    """For each phrase, the `text` around it in some rows that hold it, chosen by their content."""
    kept = pl.DataFrame(schema={"phrase": pl.Int64, "draw": pl.UInt64, "text": pl.String})
    for found in each_batch(corpus, partial(_of_batch, Matcher(phrases), corpus.fields), "Fetching suspect rows"):
        kept = _lowest([kept, found]) if len(found) else kept
    return [kept.filter(phrase=index).select("text") for index in range(len(phrases))]


def around(tokens: Tokens, at: Indices) -> list[str]:
    row = tokens.row_at(at)
    spans = np.maximum(at - REACH, tokens.starts[row]), np.minimum(at + REACH, tokens.starts[row + 1])
    return [tokens.text(start, end) for start, end in zip(*spans, strict=True)]


def _of_batch(match: Matcher, fields: Sequence[str], batch: pl.DataFrame) -> pl.DataFrame:
    rows, tokens, places = match.places(batch, fields)
    draws = rows.select(pl.struct(fields).hash()).to_series().to_numpy()
    phrase, at = np.repeat(np.arange(len(places)), list(map(len, places))), np.concatenate(places)
    row = tokens.row_at(at)
    found = _lowest(
        [pl.DataFrame({"phrase": phrase, "draw": draws[row], "at": at}).filter(changes(row) | changes(phrase))]
    )
    return found.select("phrase", "draw", text=pl.Series(around(tokens, found["at"].to_numpy()), dtype=pl.String))


def _lowest(found: Iterable[pl.DataFrame]) -> pl.DataFrame:
    return (
        pl.concat(found).unique(["phrase", "draw"]).sort("draw").filter(pl.int_range(pl.len()).over("phrase") < _EACH)
    )
