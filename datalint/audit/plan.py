"""Everything that a check needs, loaded and validated before any rule runs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from datalint.audit.rules import RULES, Rule, Selection, choose
from datalint.corpus import Corpus, Data, load
from datalint.detectors.base import Resources
from datalint.errors import DatalintError

ALTERNATIVES = (("encoder", "vectors"), ("parser", "trees"))
MANY_ROWS, MOST_CLASSES = 100, 0.9  # from this many rows on, the classes may be at most this share of them


@dataclass(frozen=True)
class Plan:
    corpus: Corpus
    rules: list[Rule]
    resources: Resources

    @property
    def inputs(self) -> list[Path]:
        """The files that no output may replace."""
        trusted = self.resources.clean.paths if self.resources.clean else []
        return [*self.corpus.paths, *trusted, *(rule.path for rule in self.rules)]


def prepare(
    data: Data, *, select: Selection | None, deep: bool, resources: Resources, clean: Data | None, **columns: Any
) -> Plan:
    """Refuse what can be refused at once, then read the data. `columns` are keywords of `load`."""
    rules, selected = choose(select, deep=deep), [] if select is None else choose(select)
    given = chosen(resources) + ([] if clean is None else ["clean"])
    for first, second in ALTERNATIVES:
        if first in given and second in given:
            raise DatalintError(f"--{first} and --{second} are alternatives; give one of them")
    if given and select is None and not deep:
        raise DatalintError(f"no default rule uses --{given[0]}; add --deep, or --select a rule that does")
    for rule in selected:
        RULES.load(rule)

    extra = [column for column in (resources.vectors, resources.trees) if column is not None]
    corpus = load(data, extra=extra, **columns)
    for kind, part in corpus.parts.items():
        if not any(kind in rule.kinds for rule in rules):
            raise DatalintError(_unchecked(part, rules))
        _refuse_hollow(part, rules)
    rules = [rule for rule in rules if rule in selected or corpus.parts.keys() & rule.kinds]
    for rule in rules:
        if not corpus.parts.keys() & rule.kinds:
            raise DatalintError(f"rule {rule.name} checks {' and '.join(rule.kinds)} data, and no source holds that")
        RULES.load(rule)
    if clean is not None:
        resources = replace(resources, clean=load(clean, **columns))
    return Plan(corpus, rules, resources)


def _unchecked(part: Corpus, rules: Sequence[Rule]) -> str:
    name = next(source.name for source in part.sources if source.rows)
    holds = "text with no labels" if part.kind == "text" else f"{part.kind} data"
    ways = [f"--select {rule.name}" for rule in RULES.all() if part.kind in rule.kinds][:1]
    ways += ["name the columns with --label, or with --prompt and --response"] * (part.kind == "text")
    if part.kind == "text" and len({path.parent for path in part.paths}) > 1:
        ways = ["a folder's name is a label only in the form label=NAME, so rename pos/ to label=pos/", *ways]
    advice = ", or ".join(ways) or "to check it as labelled data, pass --text and --label"
    return f"{name} holds {holds}, which no chosen rule checks ({', '.join(rule.name for rule in rules)}); {advice}"


def _refuse_hollow(part: Corpus, rules: Sequence[Rule]) -> None:
    """Data in which no rule could find anything must not pass."""
    sources = [source for source in part.sources if source.rows]
    if not part.extra and all(source.lacking["text"] == source.rows for source in sources):
        raise DatalintError(f"{sources[0].name}: the text is empty in every row; name its column with --text")
    if all(source.lacking["response"] == source.rows for source in sources) and not any(
        (batch["text_1"] != "").any() for batch in part.batches()
    ):
        raise DatalintError(f"{sources[0].name}: the response is empty in every row; name its column with --response")
    labelled = sum(part.classes.values())
    needs_classes = not any({"labelled", "text"} <= {*rule.kinds} for rule in rules)
    if needs_classes and labelled >= MANY_ROWS and len(part.classes) > MOST_CLASSES * labelled:
        name, label = next((source.name, source.label) for source in part.sources if source.label)
        raise DatalintError(
            f"{name}: {label!r} has {len(part.classes):,} different values in {labelled:,} rows, so it holds scores, "
            "ids or text, not classes; choose another column with --label, or round the scores into a few classes"
        )


def chosen(resources: Resources) -> list[str]:
    """The names of the resources that the user gave."""
    return [name for name, value in vars(resources).items() if value is not None]
