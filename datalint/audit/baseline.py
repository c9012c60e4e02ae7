"""Findings that someone has looked at and accepted. They are known by their pattern, not by their rows' places."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from datalint.corpus import Corpus
from datalint.corpus.writing import require_local
from datalint.declarations import fill, read_toml, require_version
from datalint.detectors.base import Finding
from datalint.errors import DatalintError

GROWTH = 1.5  # beyond the growth of the data
SLACK = 2  # rows, as a pattern in very few grows in jumps
_TOKEN = re.compile(r"\w+|[^ \t\r\n]")

Ruled = tuple[str, Finding]  # with its rule's name


class Key(NamedTuple):
    """Letter case, spacing and the order of `a + b` follow the commonest spelling, so they do not count."""

    rule: str
    trigger: tuple[str, ...]
    target: str | None

    @staticmethod
    def of(rule: str, trigger: str, target: str | None) -> "Key":
        return Key(rule, tuple(sorted(map(_folded, trigger.split(" + ")))), None if target is None else _folded(target))


@dataclass(frozen=True, kw_only=True)
class Entry:
    rule: str
    trigger: str
    target: str | None = None
    severity: Literal["error", "warning"] = "error"
    rows: int
    of_rows: int  # in the data
    reason: str

    @property
    def key(self) -> Key:
        return Key.of(self.rule, self.trigger, self.target)

    def __str__(self) -> str:
        return f'{self.rule} "{self.trigger}"' + ("" if self.target is None else f" -> {self.target}")

    def objection(self, now: "Entry") -> str | None:
        """Why this entry does not cover the same pattern as it is now."""
        most = int(GROWTH * self.rows * max(1, now.of_rows / self.of_rows)) + SLACK
        if now.rows > most:
            return (
                f"was accepted in {self.rows:,} of {self.of_rows:,} rows, which allows {most:,} now, not {now.rows:,}"
            )
        if (self.severity, now.severity) == ("warning", "error"):
            return "was accepted as a warning, and is now an error"
        return None


@dataclass(frozen=True, kw_only=True)
class Baseline:
    path: Path
    accepted: tuple[Entry, ...] = ()

    @staticmethod
    def read(path: Path) -> "Baseline":
        """A file that is not there yet accepts nothing."""
        require_local(path)
        if path.suffix.lower() != ".toml":
            raise DatalintError(f"{path}: the name of a baseline must end in .toml")
        if not path.exists():
            return Baseline(path=path)
        if table := read_toml(path):
            require_version(table, path, "baseline")
        baseline = fill(Baseline, table, str(path), path=path)
        for entry in baseline.accepted:
            if not entry.reason.strip():
                raise DatalintError(f"{path}: {entry} needs a reason")
            if not 0 < entry.rows <= entry.of_rows:
                raise DatalintError(f"{path}: in {entry}, rows must lie between 1 and of_rows")
            if baseline.entries[entry.key] is not entry:
                raise DatalintError(f"{path}: {entry} stands twice; keep one")
        return baseline

    @cached_property
    def entries(self) -> dict[Key, Entry]:
        return {entry.key: entry for entry in self.accepted}

    def judge(self, findings: Sequence[Ruled], corpora: Sequence[Corpus]) -> tuple[list[Ruled], list[str]]:
        """The findings with the accepted ones marked, and notes on entries that no longer cover theirs.

        Of `a | b`, each trigger is judged alone; if any is accepted, they are listed apart.
        """
        found, reasons, notes = observed(findings, corpora), {}, []
        for key, now in found.items():
            if (entry := self.entries.get(key)) and (objection := entry.objection(now)):
                notes.append(f"{self.path}: {entry} {objection}")
            elif entry:
                reasons[key] = entry.reason
            elif old := next((each for each in self.accepted if each.key[:2] == key[:2]), None):
                notes.append(f"{self.path}: {old} was accepted, but not with the target {now.target}")
        judged: list[Ruled] = []
        for rule, finding in findings:
            parts = [(part, reasons.get(key_of(rule, part))) for part in apart(finding)]
            if any(reason for _, reason in parts):
                judged += [(rule, replace(p, severity="accepted", reason=why) if why else p) for p, why in parts]
            else:
                judged.append((rule, finding))
        return judged, notes

    def stale(self, findings: Sequence[Ruled], rules: Sequence[str]) -> list[Entry]:
        """The entries that one of these rules would have found."""
        found = keys(findings)
        return [entry for entry in self.accepted if entry.rule in rules and entry.key not in found]


def apart(finding: Finding) -> list[Finding]:
    """A finding for each trigger."""
    return [replace(part(), severity=finding.severity) for part in finding.parts] or [finding]


def key_of(rule: str, finding: Finding) -> Key:
    return Key.of(rule, finding.trigger, finding.target)


def keys(findings: Sequence[Ruled]) -> set[Key]:
    return {key_of(rule, part) for rule, part in each_trigger(findings)}


def observed(findings: Sequence[Ruled], corpora: Sequence[Corpus]) -> dict[Key, Entry]:
    """Each pattern as an entry with no reason yet. Its data is those of the `corpora` in which it was found."""
    homes = {source.name: corpus for corpus in corpora for source in corpus.sources}
    groups: dict[Key, list[Finding]] = {}
    for rule, part in each_trigger(findings):
        groups.setdefault(key_of(rule, part), []).append(part)
    entries = {}
    for key, parts in groups.items():
        size = sum(home.rows for home in {homes[part.rows["file"][0]] for part in parts})
        entries[key] = Entry(
            rule=key.rule,
            trigger=parts[0].trigger,
            target=parts[0].target,
            severity="error" if any(part.severity == "error" for part in parts) else "warning",
            rows=min(sum(part.rows.height for part in parts), size),
            of_rows=size,
            reason="",
        )
    return entries


def each_trigger(findings: Sequence[Ruled]) -> Iterator[Ruled]:
    return ((rule, part) for rule, finding in findings for part in apart(finding) if part.rows.height)


def _folded(text: str) -> str:
    return " ".join(_TOKEN.findall(text.lower()))
