"""What a check gives back."""

from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import overload

import polars as pl

from datalint.audit.outputs import vet_cleaned
from datalint.audit.recheck import recheck
from datalint.audit.run import LOCATION, TURN, Audit
from datalint.corpus import rebuild, write
from datalint.render.json import describe

SPANS = pl.List(pl.List(pl.Int64))
EXAMPLE = pl.Struct(
    {**LOCATION, "text": pl.String, "spans": SPANS, **TURN, "response": pl.String, "response_spans": SPANS}
)
FINDINGS = pl.Schema(
    {
        "finding": pl.Int64(),
        "rule": pl.String(),
        "severity": pl.String(),
        "trigger": pl.String(),
        "target": pl.String(),
        "rows": pl.Int64(),
        "evidence": pl.String(),
        "measures": pl.List(pl.Struct({"name": pl.String, "value": pl.Float64})),
        "examples": pl.List(EXAMPLE),
    }
)


class Report:
    """The findings of one check. Print it to read them."""

    def __init__(self, audit: Audit) -> None:
        self._audit = audit

    @property
    def passed(self) -> bool:
        """No finding is an error. That does not show that the data is safe."""
        return not self._audit.errors

    @cached_property
    def findings(self) -> pl.DataFrame:
        """One line per pattern: finding, rule, severity, trigger, target, rows, evidence, measures, examples."""
        records = [
            record | {"measures": [{"name": name, "value": value} for name, value in record["measures"].items()]}
            for record in describe(self._audit)
        ]
        return pl.DataFrame(records, schema=FINDINGS)

    @property
    def rows(self) -> pl.DataFrame:
        """One line per row and finding: file, row, line, rule, severity, finding, turn, role."""
        return self._audit.rows

    @property
    def scores(self) -> pl.DataFrame:
        """One line per row and rule that scores rows: file, row, rule, score. Higher is more suspect."""
        return self._audit.scores

    @property
    def notes(self) -> tuple[str, ...]:
        """What you should know about how far the check went."""
        return self._audit.notes

    @cached_property
    def rechecked(self) -> "Report":
        """This report, followed by the errors that appear only once the flagged rows are gone."""
        return Report(recheck(self._audit))

    @property
    def removed(self) -> pl.DataFrame:
        """The rows that `clean` leaves out, once each, with the columns of `rows`. `rechecked` has their findings."""
        return self.rechecked._audit.condemned

    @overload
    def clean(self, out: None = None) -> pl.DataFrame: ...

    @overload
    def clean(self, out: str | PathLike[str]) -> list[Path]: ...

    def clean(self, out: str | PathLike[str] | None = None) -> pl.DataFrame | list[Path]:
        """The data without the `removed` rows, which passes the same check.

        Returns the kept rows with all their columns or, given `out`, writes them there in the input's format and
        returns the files written.
        """
        plan = self._audit.plan
        if out is None:
            return rebuild(plan.corpus, drop=self.removed)
        return write(plan.corpus, vet_cleaned(plan, out), drop=self.removed)

    def __bool__(self) -> bool:
        raise TypeError("a Report is neither true nor false; use report.passed")

    def __repr__(self) -> str:
        from datalint.render.text import as_text

        return as_text(self._audit).plain
