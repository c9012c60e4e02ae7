"""The rules, and which of them a check runs."""

from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike
from typing import Literal

from datalint.declarations import Catalogue, Declaration
from datalint.errors import DatalintError
from datalint.kinds import Kind

Selection = str | PathLike[str] | Iterable[str | PathLike[str]]


@dataclass(frozen=True, kw_only=True)
class Rule(Declaration):
    runs: Literal["default", "deep", "selected"] = "selected"
    severity: Literal["error", "warning"] = "error"
    kinds: tuple[Kind, ...] = ("labelled",)


RULES = Catalogue(Rule, "rule", "datalint.rules", "datalint.detectors", "detector")


def choose(select: Selection | None = None, *, deep: bool = False) -> list[Rule]:
    """The selected rules, or else the default ones; `deep` adds the deep ones to either."""
    rules = _that_run("default") if select is None else [RULES.find(name) for name in _names(select)]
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


def _names(select: Selection) -> list[str | PathLike[str]]:
    if isinstance(select, str):
        return [name.strip() for name in select.split(",") if name.strip()]
    if isinstance(select, PathLike):
        return [select]
    return [name for part in select for name in _names(part)]
