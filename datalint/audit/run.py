"""Running a plan's rules, and what comes of it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, get_args

import polars as pl

from datalint.audit.accepting import against
from datalint.audit.ids import with_ids
from datalint.audit.plan import Plan, chosen
from datalint.audit.rules import RULES, Rule
from datalint.corpus import Corpus
from datalint.corpus.loading import listed
from datalint.detectors.base import Detection, Finding, Resources, Severity
from datalint.errors import DatalintError

LOCATION = pl.Schema({"file": pl.String(), "row": pl.Int64(), "line": pl.Int64()})
TURN = pl.Schema({"turn": pl.Int64(), "role": pl.String()})
ROWS = pl.Schema({**LOCATION, "rule": pl.String(), "severity": pl.String(), "finding": pl.Int64(), **TURN})
SCORES = pl.Schema({"file": pl.String(), "row": pl.Int64(), "rule": pl.String(), "score": pl.Float64()})


@dataclass(frozen=True)
class Audit:
    plan: Plan
    findings: list[tuple[str, Finding]]  # each with its rule's name; a finding's number is its place here
    scored: list[tuple[str, pl.DataFrame | pl.LazyFrame]]  # likewise
    notes: tuple[str, ...]
    featured: list[tuple[str, pl.DataFrame | pl.LazyFrame]] = field(default_factory=list)  # like scored
    # With a work dir: for each pass, the sources that it did not have to read.
    reused: dict[str, frozenset[str]] = field(default_factory=dict)

    @property
    def passed(self) -> bool:
        return not (self.errors or (self.plan.fail_on == "warning" and self.warnings) or self.plan.corpus.failures)

    @property
    def status(self) -> int:
        """The exit status of a check that finished."""
        return int(not self.passed and self.plan.fail_on != "never")

    def require_complete(self) -> None:
        if failures := self.plan.corpus.failures:
            share = f"{len(failures):,} of {len(self.plan.corpus.sources):,} files"
            raise DatalintError(
                f"{listed([*failures.values()])}\n{share} could not be read, so the check is incomplete"
            )

    @property
    def errors(self) -> list[tuple[str, Finding]]:
        return self._of("error")

    @property
    def warnings(self) -> list[tuple[str, Finding]]:
        return self._of("warning")

    @property
    def accepted(self) -> list[tuple[str, Finding]]:
        return self._of("accepted")

    def _of(self, severity: Severity) -> list[tuple[str, Finding]]:
        return [(rule, finding) for rule, finding in self.findings if finding.severity == severity]

    @cached_property
    def rows(self) -> pl.DataFrame:
        """One line for each row of each finding, in the order of the input."""
        parts = [
            finding.rows.with_columns(
                **{name: None for name in TURN if name not in finding.rows.columns},
                rule=pl.lit(rule),
                severity=pl.lit(finding.severity),
                finding=number,
            )
            for number, (rule, finding) in enumerate(self.findings)
        ]
        rows = _stack(parts, ROWS).sort(self._place, "finding")
        return rows if self.plan.id is None else with_ids(rows, self.plan.corpus, self.plan.id)

    @cached_property
    def flagged(self) -> int:
        """How many rows the errors cover; far cheaper than listing them."""
        places = [finding.rows.lazy().select(self._place) for _, finding in self.errors]
        return pl.concat(places).collect().to_series().sort().n_unique() if places else 0

    @property
    def _place(self) -> pl.Expr:
        files = pl.Enum(list(dict.fromkeys(source.name for source in self.plan.corpus.sources)))
        return pl.col("file").cast(files).to_physical().cast(pl.Int64) * 2**40 + pl.col("row")

    @cached_property
    def condemned(self) -> pl.DataFrame:
        """Each row of an error-level finding, once, with the first such finding."""
        return self.rows.filter(severity="error").unique(["file", "row"], keep="first", maintain_order=True)

    @cached_property
    def scores(self) -> pl.DataFrame:
        return _stack([scores.with_columns(rule=pl.lit(rule)) for rule, scores in self.scored], SCORES)


def run(plan: Plan, parts: Iterable[Corpus] = ()) -> Audit:
    """Run every rule on each part that it fits: these parts, or else the plan's. If one fails there is no verdict."""
    parts = list(parts or plan.corpus.parts.values())
    audit = _scan(plan, parts)
    if plan.baseline is None:
        return audit

    def errors(rules: list[Rule], left: list[Corpus]) -> list[tuple[str, Finding]]:
        return _scan(replace(plan, rules=rules), left).errors

    findings, notes = against(plan.baseline, audit.findings, plan.rules, parts, errors)
    return replace(audit, findings=sorted(findings, key=rank), notes=(*audit.notes, *notes))


def _scan(plan: Plan, parts: Iterable[Corpus]) -> Audit:
    resources, read = _watched(plan.resources)
    jobs = [(rule, part) for part in parts for rule in plan.rules if part.kind in rule.kinds]
    detections = [(rule, _detect(rule, part, resources)) for rule, part in jobs]
    findings = [(rule.name, _capped(each, rule)) for rule, detection in detections for each in detection.findings]
    notes = [f"{rule.name}: {note}" for rule, detection in detections for note in detection.notes]
    notes += [
        f"--{name} had no effect: no rule that ran uses it" for name in chosen(plan.resources) if name not in read
    ]
    scored = [(rule.name, detection.scores) for rule, detection in detections if detection.scores is not None]
    featured = [(rule.name, each.features) for rule, each in detections if each.features is not None]
    return Audit(plan, sorted(findings, key=rank), scored, (*notes, *plan.notes), featured, _reused(plan.corpus))


def _reused(corpus: Corpus) -> dict[str, frozenset[str]]:
    if not corpus.runner.folder:
        return {}
    files = frozenset(name for shard in corpus.shards for name in shard.names)
    return {doing: files - read for doing, read in corpus.runner.read.items()}


def _detect(rule: Rule, corpus: Corpus, resources: Resources) -> Detection:
    detector, settings = RULES.load(rule)
    try:
        detection: Detection = detector.detect(corpus, settings, resources)
    except DatalintError as error:
        raise DatalintError(f"rule {rule.name}: {error}") from error
    except (Exception, pl.exceptions.PanicException) as error:
        raise DatalintError(f"rule {rule.name} failed: {error!r}") from error
    return detection


def _watched(resources: Resources) -> tuple[Resources, set[str]]:
    """The same resources, and a set that gains the name of each one that a detector reads."""
    read: set[str] = set()

    class Watched(Resources):
        def __getattribute__(self, name: str) -> Any:
            read.add(name)
            return super().__getattribute__(name)

    return Watched(**vars(resources)), read


def _capped(finding: Finding, rule: Rule) -> Finding:
    grave = "error" in (finding.severity, rule.least_severity)
    return replace(finding, severity=rule.severity if grave else "warning")


def rank(item: tuple[str, Finding]) -> tuple[int, int, str, str, str]:
    rule, finding = item
    return get_args(Severity).index(finding.severity), -finding.rows.height, rule, finding.trigger, finding.target or ""


def _stack(parts: Sequence[pl.DataFrame | pl.LazyFrame], schema: pl.Schema) -> pl.DataFrame:
    typed = [part.lazy().select(schema.names()).cast(schema) for part in parts]
    return pl.concat(typed).collect() if typed else schema.to_frame()
