"""What a check gives back."""

from collections.abc import Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, overload

import polars as pl

from datalint.audit.baseline import Baseline
from datalint.audit.outputs import vet_cleaned
from datalint.audit.recheck import recheck
from datalint.audit.run import LOCATION, TURN, Audit
from datalint.corpus import rebuild, write
from datalint.render.json import describe

if TYPE_CHECKING:
    from datalint.review.review import Review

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
        "reason": pl.String(),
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
        """Every file was read, and no finding is as grave as `fail_on`. That does not show that the data is safe."""
        return self._audit.passed

    @cached_property
    def findings(self) -> pl.DataFrame:
        """A line per pattern: finding, rule, severity, trigger, target, rows, evidence, reason, measures, examples."""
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
    def features(self) -> pl.DataFrame:
        """One line per shortlisted phrase and label, strongest first.

        Columns: rule, feature, anchor, label, rows, carriers, purity, contradiction, evidence, suspect.
        """
        return self._review.features

    @property
    def effect(self) -> pl.DataFrame:
        """One line per finding that names a phrase and a label: finding, held_out, before, after.

        The last two say how often adding the trigger flips a quick victim to the target, on `held_out` rows of other
        labels, before and after cleaning. The first use reads the data again, and trains the victims.
        """
        return self._review.evidence("effects")

    def by(self, column: str) -> pl.DataFrame:
        """Where each finding's rows come from: finding, value, rows, share, all_rows, all_share, stands_out.

        `column` is one of the data's, such as "annotator"; a key of one, such as "meta.source"; or "file".
        """
        return self._review.by(column)

    @property
    def notes(self) -> tuple[str, ...]:
        """What you should know about how far the check went."""
        return self._audit.notes

    @cached_property
    def rechecked(self) -> "Report":
        """This report, followed by the errors that appear only once the flagged rows are gone."""
        return Report(recheck(self._with_data("cleaning")))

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
        plan = self._with_data("cleaning").plan
        if out is None:
            return rebuild(plan.corpus, drop=self.removed)
        return write(plan.corpus, vet_cleaned(plan, out), drop=self.removed)

    def rethreshold(self, rule: str | None = None, /, **bars: float) -> "Report":
        """A new report, with the same findings judged by other bars: `report.rethreshold(error=8)`.

        The bars are the settings `error`, `warning`, `evidence` and `deviations` of every rule that has them, or of
        the one `rule`. The data is not read, so a bar below which the scan kept nothing raises DatalintError.
        """
        from datalint.review.thresholds import rethreshold

        return Report._of(rethreshold(self._review, rule, bars))

    def accept(self, baseline: str | PathLike[str], reason: str, *, trigger: str | Sequence[str] = ()) -> list[str]:
        """Add the findings, or those with this trigger, to a baseline file. Returns a line for each change."""
        from datalint.api.accept import accept

        triggers = [trigger] if isinstance(trigger, str) else trigger
        return accept(self._with_data("accepting"), Baseline.read(Path(baseline).expanduser()), reason, triggers)

    def html(self, path: str | PathLike[str], *, by: str | Sequence[str] = ()) -> Path:
        """Write the report as one offline page, and return its path. `by` names columns, as for the method `by`."""
        from datalint.render.html import write_html

        write_html(self._review, path := Path(path).expanduser(), [by] if isinstance(by, str) else by)
        return path

    def save(self, path: str | PathLike[str], *, by: str | Sequence[str] = ()) -> Path:
        """Write the report with its evidence to a file named *.datalint. `by` names the groupings to keep."""
        from datalint.review.saving import save

        save(self._review, path := Path(path).expanduser(), [by] if isinstance(by, str) else by)
        return path

    @staticmethod
    def load(path: str | PathLike[str]) -> "Report":
        """Read what `save` wrote. The report can do all but what needs the data, such as `clean`."""
        from datalint.review.saving import load

        return Report._of(load(Path(path).expanduser()))

    def _with_data(self, doing: str) -> Audit:
        from datalint.review.outline import Outline, refuse

        return refuse(doing) if isinstance(self._audit.plan.corpus, Outline) else self._audit

    @cached_property
    def _review(self) -> "Review":
        from datalint.review.review import Review

        return Review(self._audit)

    @staticmethod
    def _of(review: "Review") -> "Report":
        report = Report(review.audit)
        report._review = review
        return report

    def __bool__(self) -> bool:
        raise TypeError("a Report is neither true nor false; use report.passed")

    def __repr__(self) -> str:
        from datalint.render.text import as_text

        return as_text(self._audit).plain

    def _repr_html_(self) -> str:
        from datalint.render.html import as_fragment

        return as_fragment(self._audit)
