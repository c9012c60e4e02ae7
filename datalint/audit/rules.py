"""The rules, and which of them a check runs."""

from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike
from typing import Literal

from datalint.declarations import Catalogue, Declaration
from datalint.errors import DatalintError
from datalint.kinds import Kind


@dataclass(frozen=True, kw_only=True)
class Rule(Declaration):
    runs: Literal["default", "deep", "selected"] = "selected"
    severity: Literal["error", "warning"] = "error"
    least_severity: Literal["error", "warning"] = "warning"
    kinds: tuple[Kind, ...] = ("labelled",)


Selection = str | PathLike[str] | Rule | Iterable[str | PathLike[str] | Rule]
RULES = Catalogue(Rule, "rule", "datalint.rules", "datalint.detectors", "detector")


def choose(select: Selection | None = None, *, deep: bool = False) -> list[Rule]:
    """The selected rules, or else the default ones; `deep` adds the deep ones to either."""
    rules = _that_run("default") if select is None else _selected(select)
    if not rules:
        raise DatalintError("--select names no rule; `datalint rules` lists them")
    chosen: dict[str, Rule] = {}
    for rule in [*rules, *(_that_run("deep") if deep else [])]:
        if not (first := chosen.setdefault(rule.name, rule)).path.samefile(rule.path):
            raise DatalintError(f"two rules are named {rule.name}: rename {first.path} or {rule.path}")
    return list(chosen.values())


def _that_run(when: str) -> list[Rule]:
    if rules := [rule for rule in RULES.all() if rule.runs == when]:
        return rules
    raise DatalintError(f"no {when} rule is installed; reinstall datalint")


def _selected(select: Selection) -> list[Rule]:
    if isinstance(select, Rule):
        return [select]
    if isinstance(select, str):
        return [RULES.find(name.strip()) for name in select.split(",") if name.strip()]
    if isinstance(select, PathLike):
        return [RULES.find(select)]
    return [rule for part in select for rule in _selected(part)]
