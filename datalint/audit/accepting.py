"""A check's findings, held against a baseline."""

from collections.abc import Callable, Sequence

import polars as pl

from datalint.audit.baseline import Baseline, Ruled, each_trigger, key_of, keys
from datalint.audit.remainder import remainders
from datalint.audit.rules import Rule
from datalint.corpus import Corpus

Scan = Callable[[list[Rule], list[Corpus]], list[Ruled]]  # gives the errors


def against(
    baseline: Baseline, found: Sequence[Ruled], rules: Sequence[Rule], parts: Sequence[Corpus], scan: Scan
) -> tuple[list[Ruled], list[str]]:
    """The findings with the accepted ones marked, and notes.

    The rows of an accepted error are never removed, so what they might hide is looked for once more without them.
    """
    findings, notes = baseline.judge(found, parts)
    accepted = keys([(rule, finding) for rule, finding in findings if finding.severity == "accepted"])
    errors = each_trigger([(rule, finding) for rule, finding in found if finding.severity == "error"])
    if masks := [(rule, finding) for rule, finding in errors if key_of(rule, finding) in accepted]:
        left = remainders(parts, pl.concat(finding.rows.select("file", "row") for _, finding in masks))
        again = scan(
            [rule for rule in rules if rule.name in dict(masks)],
            [rest for rest in left if rest.kind != "labelled" or len(rest.classes) > 1],
        )
        seen = keys(found)
        hidden, objections = baseline.judge([each for each in each_trigger(again) if key_of(*each) not in seen], parts)
        findings += hidden
        notes += objections
        notes += [f'{rule}: "{finding.trigger}" showed only without the accepted rows' for rule, finding in hidden]
    if not baseline.path.exists():
        notes.append(f"{baseline.path} does not exist yet, so nothing is accepted; `datalint accept` writes it")
    notes += [
        f"{baseline.path}: {entry} was not found; if it is gone for good, `datalint accept --prune` drops it"
        for entry in baseline.stale(findings, [rule.name for rule in rules])
    ]
    return findings, notes
