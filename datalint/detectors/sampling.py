"""Bounded sets of rows, chosen by their content and never by their order. `drawn` marks those chosen at random."""

from collections.abc import Callable, Sequence
from threading import Lock

import numpy as np
import polars as pl

from datalint.corpus import Corpus
from datalint.detectors.passes import each_batch
from datalint.features.tokens import Matcher, Phrase
from datalint.stats.sketch import Sketch

_HARMLESS_COPIES = 4
_BYTES, _DRAW = pl.col("bytes"), pl.col("draw")


def with_carriers(corpus: Corpus, rows: pl.DataFrame, leads: list[Phrase], fields: Sequence[str] = ()) -> pl.DataFrame:
    """The sample, and enough rows that hold each lead to judge it by."""
    if leads:
        each = int(np.clip(len(rows) / len(leads), 40, 120))
        rows = pl.concat([rows, fetch(corpus, leads, each, fields)]).unique("draw", keep="first")
    return rows.sort("label", "draw")


def _drawn(corpus: Corpus, batch: pl.DataFrame, drawn: bool) -> pl.DataFrame:
    return (batch.drop_nulls("label") if corpus.classes else batch).select(
        pl.selectors.by_name(*corpus.fields, "label", "lead", require_all=False),
        draw=pl.struct(*corpus.fields, "label").hash(),
        bytes=pl.sum_horizontal(pl.col(corpus.fields).str.len_bytes().cast(pl.Int64)) + 1,
        drawn=drawn,
    )


def sample(corpus: Corpus, budget: int) -> tuple[pl.DataFrame, float]:
    """About `budget` bytes of the distinct rows with the lowest hashes, and their share of the corpus."""
    parts, cut = list[pl.DataFrame](), 2**64 - 1
    # One huge row must not crowd out the rest.
    fits = _BYTES.clip(upper_bound=budget // 16).cum_sum() <= budget

    def trim() -> pl.DataFrame:
        nonlocal cut
        rows = pl.concat(parts).unique("draw").sort("draw")
        cut = min([cut, *rows.filter(~fits)["draw"].head(1)])
        return rows.filter(fits)

    for rows in each_batch(corpus, lambda batch: _drawn(corpus, batch, True), "Sampling"):
        parts.append(rows.filter(_DRAW.lt(pl.lit(cut, pl.UInt64))))
        if sum(part["bytes"].sum() for part in parts) > 2 * budget:
            parts = [copied(trim(), corpus)]
    rows = trim()
    return rows.sort("label", "draw"), 1.0 if cut == 2**64 - 1 else cut / 2**64


def without_repeats(corpus: Corpus) -> Callable[[pl.DataFrame], pl.DataFrame]:
    """A filter, good for one pass, that lets only one copy of a much repeated row through."""
    draws, copies, seen, lock = pl.struct(corpus.fields).hash(), Sketch(corpus.rows), set[int](), Lock()
    for drawn in each_batch(corpus, lambda batch: batch.select(draws).to_series().to_numpy(), "Finding repeats"):
        copies.add(drawn)

    def kept(batch: pl.DataFrame) -> pl.DataFrame:
        drawn = batch.select(draws).to_series()
        new = copies[drawn.to_numpy()] <= _HARMLESS_COPIES
        at = np.flatnonzero(~new & drawn.is_first_distinct().to_numpy())
        with lock:
            new[at] = [draw not in seen for draw in drawn[at]]
            seen.update(drawn[at])
        return batch.filter(new)

    return kept


def copied(rows: pl.DataFrame, corpus: Corpus) -> pl.DataFrame:
    """Filtered strings still point into their batch, and would keep it in memory."""
    return rows.with_columns(pl.col(corpus.fields) + "")


def fetch(corpus: Corpus, leads: list[Phrase], each: int, fields: Sequence[str] = ()) -> pl.DataFrame:
    """Up to `each` rows for every lead that they hold in `fields`, whatever their labels."""
    match = Matcher(leads)

    def lowest(rows: pl.DataFrame) -> pl.DataFrame:
        return copied(rows.unique(["lead", "draw"]).sort("draw").group_by("lead").head(each), corpus)

    def carriers(batch: pl.DataFrame) -> pl.DataFrame:
        rows, holds = match(batch, fields or corpus.fields)
        row, lead = np.nonzero(holds)
        return lowest(_drawn(corpus, rows[row].with_columns(lead=lead), False))

    parts: list[pl.DataFrame] = []
    for rows in each_batch(corpus, carriers, "Fetching suspect rows"):
        parts = [*parts, rows] if len(parts) < 16 else [lowest(pl.concat([*parts, rows]))]
    return lowest(pl.concat(parts)).drop("lead")
