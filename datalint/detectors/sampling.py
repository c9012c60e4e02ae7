"""Bounded sets of rows, chosen by their content and never by their order. `drawn` marks those chosen at random."""

from collections.abc import Sequence
from functools import partial
from itertools import compress

import numpy as np
import polars as pl

from datalint.corpus import Corpus
from datalint.corpus.batching import text_bytes
from datalint.detectors.carriers import LAST, Carriers, fewest, holders
from datalint.detectors.passes import Merge, fold, in_stages
from datalint.features.tokens import Phrase

SHARED = 0.8  # of their rows; an earlier sample that has less in common with today's no longer stands for the corpus


def with_carriers(corpus: Corpus, rows: pl.DataFrame, leads: list[Phrase], fields: Sequence[str] = ()) -> pl.DataFrame:
    """The sample, and enough rows that hold each lead to judge it by."""
    if leads:
        each, fields = int(np.clip(len(rows) / len(leads), 40, 120)), tuple(fields or corpus.fields)
        sampled = holders(rows, leads, fields)
        # The sample has the lowest hashes, so it has all that would be fetched for a common lead.
        if rare := list(compress(leads, sampled < each)):
            find = Carriers(rare, fewest(sampled[sampled < each], rows["draw"].sort()[-1] / LAST), each)
            work = partial(_carriers, corpus.fields, bool(corpus.classes), find, fields, each)
            merge: Merge[pl.DataFrame] = partial(in_stages, partial(_lowest_of_each, corpus.fields, each))
            fetched = fold(corpus, work, merge, "Fetching suspect rows")
            rows = pl.concat([rows, fetched.select(rows.columns)]).unique("draw", keep="first")
    return rows.sort("label", "draw")


def sample(corpus: Corpus, budget: int) -> tuple[pl.DataFrame, float]:
    """About `budget` bytes of the distinct rows with the lowest hashes, and their share of the corpus."""
    # A guess at the highest hash keeps each shard's part small. It is a power of two, so it seldom moves.
    halvings = max((corpus.bytes // (2 * budget)).bit_length() - 1, 0)
    merge = partial(in_stages, partial(_lowest, corpus.fields, budget))
    while True:
        rows = fold(corpus, partial(_below, corpus.fields, bool(corpus.classes), LAST >> halvings), merge, "Sampling")
        if len(over := rows.filter(_spent(budget) > budget)):
            return rows[:-1].sort("label", "draw"), over["draw"][0] / 2**64
        if not halvings:
            return rows.sort("label", "draw"), 1.0
        halvings = max(halvings - 4, 0)


def reference(corpus: Corpus, rows: pl.DataFrame, share: float) -> tuple[pl.DataFrame, float]:
    """The sample to fit a counting pass's model to: an earlier run's if it is much like this one.

    A sample shifts whenever a shard changes, and no stored count would outlive that.
    """
    if not (folder := corpus.runner.folder):
        return rows, share
    from datalint.work.fingerprint import fingerprint, of_code
    from datalint.work.packing import pack, unpack

    family = f"references/{fingerprint(of_code(), corpus.kind, corpus.fields, list(corpus.classes))}"
    keys = folder.under(family)
    for key in keys:
        for pinned, pinned_share in map(unpack, folder.get(key) or ()):
            if rows["draw"].is_in(pinned["draw"].implode()).sum() >= SHARED * max(len(rows), len(pinned)):
                return pinned, pinned_share
    folder.put(f"{family}/{len(keys):06}", [pack((rows, share))])
    return rows, share


def _drawn(fields: Sequence[str], labelled: bool, batch: pl.DataFrame, drawn: bool) -> pl.DataFrame:
    return (batch.drop_nulls("label") if labelled else batch).select(
        *fields,
        "label",
        draw=pl.struct(*fields, "label").hash(),
        bytes=text_bytes(fields) + 1,
        drawn=drawn,
    )


def _below(fields: Sequence[str], labelled: bool, highest: int, batch: pl.DataFrame) -> pl.DataFrame:
    return _drawn(fields, labelled, batch, True).filter(pl.col("draw") <= pl.lit(highest, pl.UInt64))


def _spent(budget: int) -> pl.Expr:
    """One huge row must not crowd out the rest."""
    return pl.col("bytes").clip(upper_bound=budget // 16).cum_sum()


def _lowest(fields: Sequence[str], budget: int, parts: list[pl.DataFrame]) -> pl.DataFrame:
    """The rows that fit the budget, and the first that does not."""
    rows = pl.concat(parts).unique("draw").sort("draw")
    return _copied(rows.filter(_spent(budget).shift(fill_value=0) <= budget), fields)


def _carriers(
    fields: Sequence[str], labelled: bool, find: Carriers, searched: Sequence[str], each: int, batch: pl.DataFrame
) -> pl.DataFrame:
    return _lowest_of_each(fields, each, [rows for rows, _ in find(_drawn(fields, labelled, batch, False), searched)])


def _lowest_of_each(fields: Sequence[str], each: int, parts: list[pl.DataFrame]) -> pl.DataFrame:
    return _copied(pl.concat(parts).unique(["lead", "draw"]).sort("draw").group_by("lead").head(each), fields)


def _copied(rows: pl.DataFrame, fields: Sequence[str]) -> pl.DataFrame:
    """Filtered strings still point into their batch, and would keep it in memory."""
    return rows.with_columns(pl.col(fields) + "")
