"""The report for programs. It is all ASCII, so corpus text cannot act on a terminal that shows it."""

import json
from collections.abc import Mapping, Sequence
from math import isfinite
from pathlib import Path
from typing import Any

import polars as pl

from datalint.audit.run import Audit
from datalint.corpus.census import READING

VERSION = 1


def as_json(audit: Audit, written: Sequence[Path] = (), origins: Mapping[str, pl.DataFrame] | None = None) -> str:
    """One JSON object. `written` lists the cleaned files, if there are any; `origins` has `Review.by` by column."""
    plan, corpus = audit.plan, audit.plan.corpus
    report: dict[str, Any] = {
        "version": VERSION,
        "passed": audit.passed,
        "fail_on": plan.fail_on,
        "config": plan.config and str(plan.config),
        "baseline": plan.baseline and str(plan.baseline.path),
        "complete": not corpus.failures,
        "rows": corpus.rows,
        "flagged": audit.flagged,
        "classes": corpus.classes,
        "sources": [
            {
                "file": each.name,
                "rows": each.rows,
                "kind": each.kind,
                "text": each.text,
                "label": each.label,
                "columns": each.columns,
                "unscanned": each.unread,
                "error": each.error,
                "reused": each.name in audit.reused.get(READING, ()),
            }
            for each in corpus.sources
        ],
        "skipped": corpus.skipped,
        "reused": {doing.lower(): len(files) for doing, files in audit.reused.items()},
        "rules": [rule.name for rule in audit.plan.rules],
        "findings": describe(audit),
        "notes": audit.notes,
    }
    if origins:
        report["by"] = {column: table.to_dicts() for column, table in origins.items()}
    if written:
        removed = audit.flagged
        report |= {"removed": removed, "kept": corpus.rows - removed, "written": list(map(str, written))}
    return json.dumps(report, indent=2) + "\n"


def describe(audit: Audit) -> list[dict[str, Any]]:
    """The findings as plain values."""
    return [
        {
            "finding": number,
            "rule": rule,
            "severity": finding.severity,
            "trigger": finding.trigger,
            "target": finding.target,
            "rows": finding.rows.height,
            "evidence": finding.evidence,
            "reason": finding.reason,
            "measures": {name: float(value) if isfinite(value) else None for name, value in finding.measures.items()},
            "examples": [
                vars(example) | {"spans": _spans(example.spans), "response_spans": _spans(example.response_spans)}
                for example in finding.examples
            ],
        }
        for number, (rule, finding) in enumerate(audit.findings)
    ]


def _spans(spans: Sequence[tuple[int, int]]) -> list[list[int]]:
    return [[int(start), int(end)] for start, end in spans]
