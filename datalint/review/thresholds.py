"""New bars for the findings that a scan kept. What it did not keep cannot come back, so such a bar is refused."""

from collections.abc import Mapping
from dataclasses import replace
from math import isnan
from numbers import Real

import polars as pl

from datalint.audit.rules import RULES, Rule
from datalint.audit.run import rank
from datalint.declarations import unknown
from datalint.detectors.base import Finding
from datalint.errors import DatalintError
from datalint.review.review import Review

ERROR = "error"
# Each bar, and the measure that it cuts. All but the first decide whether there is a finding at all.
MEASURES = {ERROR: "evidence", "warning": "evidence", "evidence": "evidence", "deviations": "deviations"}


def rethreshold(review: Review, rule: str | None, bars: Mapping[str, float]) -> Review:
    """Each bar applies to every rule that ran and has such a setting, or to the one named."""
    audit = review.audit
    old = _bars(audit.plan.rules, rule, bars)
    new = {name: {bar: float(bars[bar]) for bar in had} for name, had in old.items()}
    rules = {each.name: replace(each, settings=each.settings | new.get(each.name, {})) for each in audit.plan.rules}
    kept = [
        (number, name, judged)
        for number, (name, finding) in enumerate(audit.findings)
        if (judged := _judged(finding, rules[name], old.get(name, {}), new.get(name, {})))
    ]
    kept.sort(key=lambda item: rank(item[1:])[:2])
    notes = [
        f"{name}: judged again with {', '.join(f'{bar} = {value:g}' for bar, value in changed.items())}, from the "
        "findings of the scan; a new check with that setting may group or find triggers differently"
        for name, changed in new.items()
    ]
    notes += [
        f"{name}: a finding with no measure of {MEASURES[bar]} stays as it was"
        for name, finding in audit.findings
        for bar in new.get(name, ())
        if MEASURES[bar] not in finding.measures
    ]
    if review.saved and len(review.evidence("effects")):
        notes.append("the effects were measured before the thresholds changed")
    audit = replace(
        audit,
        plan=replace(audit.plan, rules=list(rules.values())),
        findings=[(name, finding) for _, name, finding in kept],
        notes=tuple(dict.fromkeys([*audit.notes, *notes])),
    )
    if not review.saved:
        return Review(audit)
    numbers = {number: place for place, (number, *_) in enumerate(kept)}
    return Review(audit, _renumbered(review.gathered, numbers), _renumbered(review.grouped, numbers))


def _bars(rules: list[Rule], chosen: str | None, bars: Mapping[str, float]) -> dict[str, dict[str, float]]:
    """By rule, the present values of those of the bars that it has."""
    if chosen is not None and chosen not in (names := [rule.name for rule in rules]):
        raise DatalintError(unknown("rule of this report", chosen, names))
    present = {
        rule.name: {bar: value for bar, value in vars(RULES.load(rule)[1]).items() if bar in MEASURES}
        for rule in rules
        if chosen in (None, rule.name)
    }
    known = dict.fromkeys(bar for had in present.values() for bar in had)
    if not bars:
        raise DatalintError(f"name a threshold to change. Known: {', '.join(known) or 'none'}.")
    for bar, value in bars.items():
        if bar not in known:
            raise DatalintError(f"{unknown('threshold', bar, known)} Any other setting needs a new check.")
        if isinstance(value, bool) or not isinstance(value, Real) or isnan(value):
            raise DatalintError(f"{bar} must be a number, not {value!r}")
        for name, had in present.items():
            if bar in had and value < (floor := had.get("warning", had[bar]) if bar == ERROR else had[bar]):
                raise DatalintError(
                    f"{name} kept nothing below {floor:g}, so {bar} = {value:g} needs a new check: give --select a "
                    "copy of the rule's file with that setting"
                )
    return {name: asked for name, had in present.items() if (asked := {bar: had[bar] for bar in bars if bar in had})}


def _judged(finding: Finding, rule: Rule, old: dict[str, float], new: dict[str, float]) -> Finding | None:
    """A bar that stays or falls convicts whatever it did before: weak triggers can pass it together."""
    for bar, value in new.items():
        if (measure := finding.measures.get(MEASURES[bar])) is None:
            continue
        reaches = (abs(measure) if bar == "deviations" else measure) >= value
        if bar != ERROR and value > old[bar] and not reaches:
            return None
        if finding.severity == "accepted" or rule.least_severity == ERROR:
            continue
        if bar == ERROR and value > old[bar] and not reaches:
            finding = replace(finding, severity="warning")
        if bar == ERROR and value < old[bar] and reaches:
            finding = replace(finding, severity=rule.severity)
    return finding


def _renumbered(tables: dict[str, pl.DataFrame], numbers: dict[int, int]) -> dict[str, pl.DataFrame]:
    finding = pl.col("finding")
    return {
        name: table.filter(finding.is_null() | finding.is_in(list(numbers)))
        .with_columns(finding.replace(numbers))
        .sort("finding", maintain_order=True)
        for name, table in tables.items()
    }
