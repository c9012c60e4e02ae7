"""Stretches of text around a phrase. Documents can be books, so the witnesses are given no more than these."""

from collections.abc import Sequence
from functools import partial
from math import log

import numpy as np
import polars as pl

from datalint.corpus import Corpus
from datalint.detectors.passes import fold, in_stages
from datalint.detectors.text.leads import Lead
from datalint.features.tokens import Matcher, Phrase, Tokens
from datalint.stats.groups import changes
from datalint.stats.sketch import Indices

REACH = 80  # tokens on either side
_EACH = 100  # excerpts of a phrase


def excerpts(corpus: Corpus, leads: Sequence[Lead]) -> list[pl.DataFrame]:
    """For each lead, the `text` around it in some rows that hold it, chosen by their content."""
    # A common phrase is looked for in a part of the rows only: one in 4, in 16 and so on.
    tiers: dict[int, dict[int, Phrase]] = {}
    for index, lead in enumerate(leads):
        tiers.setdefault(4 ** int(log(max(lead.rows / _EACH / 1.5, 1), 4)), {})[index] = lead.phrase
    work = partial(_of_batch, [(one_in, list(tier), Matcher(list(tier.values()))) for one_in, tier in tiers.items()])
    kept = fold(corpus, partial(work, corpus.fields), partial(in_stages, _lowest), "Fetching suspect rows")
    return [kept.filter(lead=index).select("text") for index in range(len(leads))]


def around(tokens: Tokens, at: Indices) -> list[str]:
    row = tokens.row_at(at)
    spans = np.maximum(at - REACH, tokens.starts[row]), np.minimum(at + REACH, tokens.starts[row + 1])
    return [tokens.text(start, end) for start, end in zip(*spans, strict=True)]


def _of_batch(tiers: list[tuple[int, list[int], Matcher]], fields: Sequence[str], batch: pl.DataFrame) -> pl.DataFrame:
    batch, parts = batch.select(*fields, draw=pl.struct(fields).hash()), []
    for one_in, indices, match in tiers:
        rows, tokens, places = match.places(batch.filter(pl.col("draw") % one_in == 0), fields)
        lead, at = np.repeat(indices, list(map(len, places))), np.concatenate(places)
        first = changes(row := tokens.row_at(at)) | changes(lead)
        found = _lowest([pl.DataFrame({"lead": lead, "draw": rows["draw"][row], "at": at}).filter(first)])
        parts.append(
            found.select("lead", "draw", text=pl.Series(around(tokens, found["at"].to_numpy()), dtype=pl.String))
        )
    return pl.concat(parts)


def _lowest(found: list[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat(found).unique(["lead", "draw"]).sort("draw").group_by("lead", maintain_order=True).head(_EACH)
