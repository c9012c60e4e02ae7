"""The bounded set of rows that a review works on, drawn by content in one pass over a part of the corpus."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import polars as pl

from datalint.audit.run import Audit
from datalint.corpus import Corpus
from datalint.corpus.batching import text_bytes
from datalint.detectors.base import LOCATION, Finding
from datalint.detectors.passes import fold, in_stages
from datalint.review.triggers import alternatives, holders


class Budget(NamedTuple):
    rows: int
    bytes: int


MOST_FINDINGS = 20  # the first ones get evidence of their own
DRAWN = Budget(20_000, 3_000_000)
CARRIERS = Budget(500, 500_000)  # for each finding
MOST_COPIES = 20
LONGEST = 20_000  # characters of one text
PLACE = ["file", "row"]


@dataclass(frozen=True)
class Sample:
    corpus: Corpus
    findings: dict[int, Finding]  # by number
    rows: pl.DataFrame  # a batch's columns and `draw`, a hash; `drawn` is false for a row picked for what it holds
    flags: pl.DataFrame  # the audit's `rows` that are among them

    def flagged(self, **by: object) -> pl.Series:
        """Whether each row is in any finding or, given `finding` or `severity`, in such a one."""
        flags = self.flags.filter(True, **by).select(PLACE).unique().with_columns(flagged=True)
        return self.rows.select(PLACE).join(flags, PLACE, "left", maintain_order="left")["flagged"].is_not_null()

    @cached_property
    def whole(self) -> bool:
        return bool(self.rows["drawn"].sum() == self.corpus.rows)


def draw(audit: Audit, corpus: Corpus) -> Sample:
    """Random rows and, in labelled data, some that hold each trigger, or are flagged for one that is only described.

    Carriers are picked alike whatever their label, so that a trigger stays as pure as it is in the corpus.
    """
    files = {source.name for source in corpus.sources}
    findings = {
        number: finding
        for number, (_, finding) in enumerate(audit.findings[:MOST_FINDINGS])
        if files.intersection(finding.rows["file"].head(1))
    }
    followed = [(alternatives(finding), finding) for finding in findings.values() if corpus.classes]
    work = partial(
        _pick,
        corpus.fields,
        list(corpus.extra.values()),
        [triggers for triggers, _ in followed if triggers],
        [finding.rows.select(PLACE) for triggers, finding in followed if not triggers],
    )
    picked = fold(corpus, work, partial(in_stages, partial(_merged, corpus.fields)), "Gathering evidence")
    rows = pl.concat([each.with_columns(drawn=not place) for place, each in enumerate(picked)], how="vertical_relaxed")
    rows = rows.unique(PLACE, keep="first").sort("draw", *PLACE)
    return Sample(corpus, findings, rows, audit.rows.join(rows, PLACE, "semi"))


def _pick(
    fields: Sequence[str],
    extra: list[str],
    triggers: list[list[list[str]]],
    flagged: list[pl.DataFrame],
    batch: pl.DataFrame,
) -> list[pl.DataFrame]:
    """The drawn rows, and then those of each finding."""
    rows = batch.select(*LOCATION, *fields, "label", *extra, draw=pl.struct(*fields, "label").hash())
    carriers = [rows.filter(held) for held in holders(rows, fields, triggers).T]
    return _merged(fields, [[rows, *carriers, *(rows.join(each, PLACE, "semi") for each in flagged)]])


def _merged(fields: Sequence[str], picks: list[list[pl.DataFrame]]) -> list[pl.DataFrame]:
    drawn, *carriers = (pl.concat(parts, how="vertical_relaxed") for parts in zip(*picks, strict=True))
    return [_lowest(drawn, fields, DRAWN), *(_lowest(each, fields, CARRIERS) for each in carriers)]


def _lowest(rows: pl.DataFrame, fields: Sequence[str], budget: Budget) -> pl.DataFrame:
    """The row that passes the budget is kept, so that the outcome does not depend on how rows fall into batches."""
    place, size = pl.int_range(pl.len()), text_bytes(fields)
    rows = rows.sort("draw", *PLACE).filter(place.over("draw") < MOST_COPIES).head(budget.rows)
    rows = rows.with_columns(pl.col(fields).str.head(LONGEST)).filter(size.cum_sum() - size < budget.bytes)
    return rows.with_columns(pl.col(fields) + "")  # a copy, so that the batch is freed
