"""What a guard made of some files, for people and for programs."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from datalint.corpus import Source
from datalint.detectors.base import Example
from datalint.guards.screen import Screen
from datalint.render.visible import visible
from datalint.render.wording import count, head, place

VERSION = 1
SHOWN, SHOWN_LENGTH = 5, 120


@dataclass(frozen=True)
class Screening:
    guard: str
    frr: float | None
    rows: int
    sources: Sequence[Source]
    rejected: pl.DataFrame  # the guard's lines, each with the head of its `text`
    notes: Sequence[str]
    written: Sequence[Path]

    def by_rule(self) -> Iterator[tuple[str, int, pl.DataFrame]]:
        """Each rule, how many inputs it rejected, and the most suspect few."""
        for own in self.rejected.sort("score", descending=True, nulls_last=True, maintain_order=True).partition_by(
            "rule"
        ):
            yield own["rule"][0], own.height, own.head(SHOWN)


def described(screen: Screen) -> str:
    if screen.frr is None:
        return f"Guard of {count(len(screen.settings.triggers), 'known trigger')}"
    return f"Guard {screen.method}, calibrated on {screen.calibrated_on:,} clean inputs to reject {100 * screen.frr:g}%"


def as_text(screening: Screening) -> str:
    lines, rejected = [screening.guard], screening.rejected.height
    for text, unread in dict.fromkeys((source.text, source.unread) for source in screening.sources):
        lines += [f"text = {' + '.join(text)}" + f"; not screened: {', '.join(unread)}" * bool(unread)]
    for rule, rows, worst in screening.by_rule():
        lines += ["", f"error[{rule}] {count(rows, 'input')}"]
        for file, row, line, text, reason in worst.select("file", "row", "line", "text", "reason").iter_rows():
            lines += [f"  {place(Example(file, row, line, text))}   {head(text, SHOWN_LENGTH)}"]
            lines += [f"    {head(reason, 2 * SHOWN_LENGTH)}"]
    lines += ["", *(f"note: {note}" for note in screening.notes)]
    if screening.rows:
        chance = (
            f" Of as many clean ones, about {screening.frr * screening.rows:,.0f} would be." if screening.frr else ""
        )
        lines += [
            f"Rejected {rejected:,} of {count(screening.rows, 'input')} ({rejected / screening.rows:.1%}).{chance}"
        ]
        lines += ["No guard stops every attack: an input that passes is not shown to be safe."]
    lines += [f"wrote {', '.join(map(str, screening.written))}"] * bool(screening.written)
    return "".join(f"{visible(line)}\n" for line in lines)


def as_json(screening: Screening) -> str:
    findings = [
        {
            "rule": rule,
            "severity": "error",
            "trigger": worst["reason"][0],
            "target": None,
            "rows": rows,
            "examples": worst.select("file", "row", "line", "text", "score", "reason").to_dicts(),
        }
        for rule, rows, worst in screening.by_rule()
    ]
    report = {
        "version": VERSION,
        "passed": not findings,
        "guard": screening.guard,
        "frr": screening.frr,
        "rows": screening.rows,
        "sources": [{"file": each.name, "text": each.text, "unscanned": each.unread} for each in screening.sources],
        "flagged": screening.rejected.height,
        "findings": findings,
        "notes": list(screening.notes),
        "written": list(map(str, screening.written)),
    }
    return json.dumps(report, indent=2) + "\n"
