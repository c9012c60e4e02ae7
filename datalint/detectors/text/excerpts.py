"""Stretches of text around a phrase. Documents can be books, so the witnesses are given no more than these."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import polars as pl

from datalint.corpus import Corpus
from datalint.detectors.carriers import Carriers, fewest, holders
from datalint.detectors.passes import fold, in_stages
from datalint.detectors.text.leads import Lead
from datalint.features.tokens import Tokens
from datalint.stats.sketch import Indices

REACH = 80  # tokens on either side
_EACH = 100  # excerpts of a phrase


def excerpts(corpus: Corpus, leads: Sequence[Lead], sample: pl.DataFrame, share: float) -> list[pl.DataFrame]:
    """For each lead, the `text` around it in some rows that hold it, chosen by their content."""
    phrases = [lead.phrase for lead in leads]
    rows = np.maximum([lead.rows for lead in leads], fewest(holders(sample, phrases, corpus.fields), share))
    work = partial(_of_batch, Carriers(phrases, rows, _EACH), corpus.fields)
    kept = fold(corpus, work, partial(in_stages, _lowest), "Fetching suspect rows")
    return [kept.filter(lead=index).select("text") for index in range(len(leads))]


def around(tokens: Tokens, at: Indices) -> list[str]:
    row = tokens.row_at(at)
    spans = np.maximum(at - REACH, tokens.starts[row]), np.minimum(at + REACH, tokens.starts[row + 1])
    return [tokens.text(start, end) for start, end in zip(*spans, strict=True)]


def _of_batch(find: Carriers, fields: Sequence[str], batch: pl.DataFrame) -> pl.DataFrame:
    parts = []
    for rows, tokens in find(batch.select(*fields, draw=pl.struct(fields).hash()), fields):
        found = _lowest([rows.select("lead", "draw", "at")])
        parts.append(
            found.select("lead", "draw", text=pl.Series(around(tokens, found["at"].to_numpy()), dtype=pl.String))
        )
    return pl.concat(parts)


def _lowest(found: list[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat(found).unique(["lead", "draw"]).sort("draw").group_by("lead", maintain_order=True).head(_EACH)
