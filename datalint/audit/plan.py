"""Everything that a check needs, loaded and validated before any rule runs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from datalint.audit.rules import RULES, Rule, Selection, choose
from datalint.corpus import Corpus, Data, load
from datalint.detectors.base import Resources
from datalint.errors import DatalintError

ALTERNATIVES = (("encoder", "vectors"), ("parser", "trees"))


@dataclass(frozen=True)
class Plan:
    corpus: Corpus
    rules: list[Rule]
    resources: Resources

    @property
    def inputs(self) -> list[Path]:
        """The files that no output may replace."""
        sources = self.corpus.sources + (self.resources.clean.sources if self.resources.clean else [])
        return [source.path for source in sources if source.path] + [rule.path for rule in self.rules]


def prepare(
    data: Data,
    *,
    text: str | Sequence[str] | None,
    label: str | None,
    select: Selection | None,
    deep: bool,
    resources: Resources,
    clean: Data | None,
) -> Plan:
    """Refuse what can be refused at once, then read the data."""
    rules = choose(select, deep=deep)
    given = chosen(resources) + ([] if clean is None else ["clean"])
    for first, second in ALTERNATIVES:
        if first in given and second in given:
            raise DatalintError(f"--{first} and --{second} are alternatives; give one of them")
    if given and select is None and not deep:
        raise DatalintError(f"no default rule uses --{given[0]}; add --deep, or --select a rule that does")
    for rule in rules:
        RULES.load(rule)

    text = [text] if isinstance(text, str) else text or []
    extra = [column for column in (resources.vectors, resources.trees) if column is not None]
    corpus = load(data, text=text, label=label, extra=extra)
    if clean is not None:
        resources = replace(resources, clean=load(clean, text=text, label=label))
    return Plan(corpus, rules, resources)


def chosen(resources: Resources) -> list[str]:
    """The names of the resources that the user gave."""
    return [name for name, value in vars(resources).items() if value is not None]
