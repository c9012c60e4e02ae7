"""The rules explained, for the terminal and for the manual: `python -m datalint.render.rules > docs/rules.md`."""

import json
import sys
from collections.abc import Sequence

from datalint.audit.rules import RULES, Rule
from datalint.render.visible import visible

RUNS = {"default": "by default", "deep": "with --deep", "selected": "with --select"}
PREFACE = """\
# Rules

<!-- Generated from rules/*.toml by `make docs`. Edit those files, not this page. -->

`datalint rules NAME` prints the same text. [Usage](usage.md#your-own-rules) shows how to change a rule's settings.
"""


def listing(rules: Sequence[Rule]) -> str:
    width = max((len(rule.name) for rule in rules), default=0)
    return "".join(
        f"{rule.name:{width}}  {rule.summary}\n{'':{width}}  {RUNS[rule.runs]}; {rule.severity}; {_kinds(rule)} data\n"
        for rule in _ordered(rules)
    )


def explanation(rule: Rule) -> str:
    settings = "".join(f"\n  {line}" for line in _settings(rule))
    paragraphs = [
        f"{rule.name}: {rule.summary}",
        *_prose(rule),
        settings and f"Settings:{settings}",
        f"To change it, copy {rule.path} and give the copy to --select.",
    ]
    return "".join(f"{visible(line)}\n" for line in "\n\n".join(filter(None, paragraphs)).splitlines())


def manual(rules: Sequence[Rule]) -> str:
    rules = _ordered(rules)
    lines = [PREFACE, "| Rule | Runs | Severity | Data | Finds |", "|---|---|---|---|---|"]
    lines += [
        f"| [`{rule.name}`](#{rule.name}) | {RUNS[rule.runs]} | {rule.severity} | {_kinds(rule)} | {rule.summary} |"
        for rule in rules
    ]
    for rule in rules:
        lines += ["", "\n\n".join([f"## {rule.name}", rule.summary, *_prose(rule)])]
        if rule.settings:
            lines += ["", "```toml", "[settings]", *_settings(rule), "```"]
    return "\n".join(lines) + "\n"


def _ordered(rules: Sequence[Rule]) -> list[Rule]:
    return sorted(rules, key=lambda rule: (list(RUNS).index(rule.runs), rule.name))


def _kinds(rule: Rule) -> str:
    return ", ".join(rule.kinds)


def _prose(rule: Rule) -> list[str]:
    facts = f"Runs {RUNS[rule.runs]}. Data: {_kinds(rule)}. Severity: {rule.severity}. Detector: `{rule.module}`."
    return [text for text in (facts, rule.explanation.strip(), rule.citation and f"Source: {rule.citation}") if text]


def _settings(rule: Rule) -> list[str]:
    return [f"{key} = {json.dumps(value, default=str)}" for key, value in rule.settings.items()]


if __name__ == "__main__":
    sys.stdout.buffer.write(manual(RULES.all()).encode())
