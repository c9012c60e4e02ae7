"""Rules and attacks explained from their TOML files, for the terminal and for the manual.

`python -m datalint.render.reference docs` writes the manual's two pages.
"""

import json
import sys
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from datalint.audit.rules import RULES, Rule
from datalint.declarations import Declaration
from datalint.render.visible import visible

if TYPE_CHECKING:
    from datalint.poisoners.recipes import Recipe

RUNS = {"default": "by default", "deep": "with --deep", "selected": "with --select"}
RULES_PREFACE = """\
# Rules

<!-- Generated from rules/*.toml by `make docs`. Edit those files, not this page. -->

`datalint rules NAME` prints the same text. [Usage](usage.md#your-own-rules) shows how to change a rule's settings."""
RECIPES_PREFACE = """\
# Attack recipes

<!-- Generated from attacks/*.toml by `make docs`. Edit those files, not this page. -->

`datalint attacks NAME` prints the same text. [Attacks](attacks.md) shows how to run and change a recipe."""


@dataclass(frozen=True)
class Entry:
    declaration: Declaration
    facts: dict[str, str]  # the columns of an overview
    module_noun: str
    settings: dict[str, Any]
    to_change: str

    @property
    def name(self) -> str:
        return self.declaration.name

    @property
    def paragraphs(self) -> list[str]:
        declared = self.declaration
        facts = {name: fact for name, fact in self.facts.items() if fact} | {self.module_noun: f"`{declared.module}`"}
        texts = [
            " ".join(f"{name}: {fact}." for name, fact in facts.items()),
            declared.explanation.strip(),
            declared.citation and f"Source: {declared.citation}",
        ]
        return [text for text in texts if text]

    @property
    def setting_lines(self) -> list[str]:
        return [
            f"# {key} is not set" if value is None else f"{key} = {json.dumps(value, default=str)}"
            for key, value in self.settings.items()
        ]


def of_rule(rule: Rule) -> Entry:
    facts = {"Runs": RUNS[rule.runs], "Severity": rule.severity, "Data": ", ".join(rule.kinds)}
    return Entry(rule, facts, "Detector", rule.settings, f"copy {rule.path} and give the copy to --select")


def of_recipe(recipe: "Recipe") -> Entry:
    from datalint.poisoners.recipes import RECIPES, kinds_of, takes_target

    poisoner, settings = RECIPES.load(recipe)
    facts = {"Data": ", ".join(kinds_of(poisoner)), "Labels": recipe.labels if takes_target(poisoner) else ""}
    to_change = f"use --set KEY=VALUE, or copy {recipe.path} and give the copy to --attack"
    return Entry(recipe, facts, "Poisoner", asdict(settings), to_change)


def all_rules() -> list[Entry]:
    return [of_rule(rule) for rule in sorted(RULES.all(), key=lambda rule: list(RUNS).index(rule.runs))]


def all_recipes() -> list[Entry]:
    from datalint.poisoners.recipes import RECIPES

    return sorted(map(of_recipe, RECIPES.all()), key=lambda entry: not entry.facts["Data"].startswith("labelled"))


def listing(entries: Sequence[Entry]) -> str:
    width = max((len(entry.name) for entry in entries), default=0)
    return "".join(
        f"{entry.name:{width}}  {entry.declaration.summary}\n{'':{width}}  "
        + "; ".join(f"{name.lower()}: {fact}" for name, fact in entry.facts.items() if fact)
        + "\n"
        for entry in entries
    )


def explanation(entry: Entry) -> str:
    settings = "".join(f"\n  {line}" for line in entry.setting_lines)
    paragraphs = [
        f"{entry.name}: {entry.declaration.summary}",
        *entry.paragraphs,
        settings and f"Settings:{settings}",
        f"To change it, {entry.to_change}.",
    ]
    return "".join(f"{visible(line)}\n" for line in "\n\n".join(filter(None, paragraphs)).splitlines())


def pages() -> dict[str, str]:
    """The manual's generated pages, by file name."""
    return {"rules.md": _page(RULES_PREFACE, all_rules()), "recipes.md": _page(RECIPES_PREFACE, all_recipes())}


def _page(preface: str, entries: Sequence[Entry]) -> str:
    header = ["Name", *entries[0].facts, "Summary"]
    rows = [[f"[`{each.name}`](#{each.name})", *each.facts.values(), each.declaration.summary] for each in entries]
    blocks = [preface, "\n".join(f"| {' | '.join(cells)} |" for cells in (header, ["---"] * len(header), *rows))]
    for entry in entries:
        blocks += [f"## {entry.name}", entry.declaration.summary, *entry.paragraphs]
        if entry.settings:
            blocks.append("\n".join(["```toml", "[settings]", *entry.setting_lines, "```"]))
    return "\n\n".join(blocks) + "\n"


if __name__ == "__main__":
    for name, page in pages().items():
        Path(sys.argv[1], name).write_text(page, encoding="utf-8", newline="\n")
