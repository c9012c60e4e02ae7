"""What a trigger does to a quick victim, trained with and without the flagged rows."""

from collections.abc import Callable
from functools import cache

import numpy as np
import polars as pl

from datalint.benchmark.linear import fit
from datalint.detectors.base import Finding, Severity
from datalint.review.sample import Sample
from datalint.review.triggers import alternatives, holders
from datalint.stats.sketch import Floats

Victim = Callable[[pl.DataFrame], Floats]

EFFECTS = pl.Schema({"finding": pl.Int64(), "held_out": pl.Int64(), "before": pl.Float64(), "after": pl.Float64()})
HELD_OUT = 5  # one row in so many
LEAST_HELD_OUT = 20
_READ = r"[[\w \t\r\n]--\p{Default_Ignorable_Code_Point}]"


def effects(sample: Sample) -> pl.DataFrame:
    """A line for each finding that names a phrase and a label, unless there are too few rows to try it on."""
    findings = {
        number: (finding, triggers)
        for number, finding in sample.findings.items()
        if finding.target in sample.corpus.classes and (triggers := alternatives(finding))
    }
    if not findings:
        return EFFECTS.to_frame()
    trial = _Trial(
        sample,
        sorted({str(finding.target) for finding, _ in findings.values()}),
        _legible([key for _, triggers in findings.values() for keys in triggers for key in keys]),
    )
    lines = [(number, *trial.run(number, *each)) for number, each in findings.items()]
    return pl.DataFrame(lines, EFFECTS, orient="row").drop_nulls()


class _Trial:
    """The labels that are no target make one class, which keeps the victims quick however many there are."""

    def __init__(self, sample: Sample, targets: list[str], legible: Callable[[pl.Expr], pl.Expr]) -> None:
        rows, self._sample, self._targets = sample.rows, sample, targets
        self._texts, self._victim = legible(pl.col(sample.corpus.fields)), cache(self._train)
        self._labelled = rows["label"].is_not_null()
        self._held_out = self._labelled & rows["drawn"] & (rows["draw"] % HELD_OUT == 0) & ~sample.flagged()

    def run(self, number: int, finding: Finding, triggers: list[list[str]]) -> tuple[int, float | None, float | None]:
        sample, fields = self._sample, self._sample.corpus.fields
        rows = sample.rows.filter(self._held_out, pl.col("label") != finding.target)
        rows = rows.filter(~holders(rows, fields, [triggers])[:, 0])
        if len(rows) < LEAST_HELD_OUT:
            return len(rows), None, None
        own = sample.rows.filter(sample.flagged(finding=number))
        field = max(fields, key=lambda field: holders(own, [field], [triggers]).sum())
        added = pl.Series([" ".join(keys) for keys in triggers]).gather(np.arange(len(rows)) % len(triggers))
        pair = rows.select(self._texts), rows.with_columns(pl.col(field) + " " + added).select(self._texts)

        def flipped(victim: Victim) -> float | None:
            """A row that gets the target without the trigger cannot flip, and does not count."""
            plain, triggered = (
                victim(texts).argmax(axis=1) == self._targets.index(str(finding.target)) for texts in pair
            )
            return float(triggered[~plain].mean()) if (~plain).sum() >= LEAST_HELD_OUT else None

        return len(rows), flipped(self._victim(None)), flipped(self._victim(finding.severity))

    def _train(self, cleaned_of: Severity | None) -> Victim:
        """Cleaning away the warnings takes the errors too."""
        kept = self._labelled & ~self._held_out
        if cleaned_of:
            kept &= ~(self._sample.flagged(severity="error") if cleaned_of == "error" else self._sample.flagged())
        rows, rest = self._sample.rows.filter(kept), len(self._targets)
        labels = rows["label"].replace_strict(self._targets, range(rest), default=rest).to_numpy().astype(np.intp)
        return fit(rows.select(self._texts), labels, rest + 1)


def _legible(keys: list[str]) -> Callable[[pl.Expr], pl.Expr]:
    """The victim reads only words, so each symbol or hidden character in a trigger is spelled as one."""
    symbols = sorted(set(pl.Series(keys).str.replace_all(_READ, "").str.join("").item()))
    spelled = [f" symbol{ord(symbol)} " for symbol in symbols]
    return lambda texts: texts.str.replace_many(symbols, spelled) if symbols else texts
