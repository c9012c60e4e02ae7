"""Everything that a check needs, loaded and validated before any rule runs."""

from dataclasses import dataclass, replace
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from datalint.audit.baseline import Baseline
from datalint.audit.config import FailOn
from datalint.audit.coverage import gaps
from datalint.audit.ids import id_column
from datalint.audit.rules import RULES, Rule, Selection, choose
from datalint.corpus import Corpus, Data, load
from datalint.corpus.discovery import as_items, located
from datalint.corpus.writing import require_local
from datalint.detectors.base import Resources
from datalint.errors import DatalintError
from datalint.work import Runner

ALTERNATIVES = (("encoder", "vectors"), ("parser", "trees"))


@dataclass(frozen=True)
class Plan:
    corpus: Corpus
    rules: list[Rule]
    resources: Resources
    id: str | None = None  # the user's column, which `Audit.rows` then carries
    notes: tuple[str, ...] = ()
    baseline: Baseline | None = None
    fail_on: FailOn = "error"
    config: Path | None = None  # the file that settings came from

    @property
    def searches(self) -> bool:
        """It only looks for known triggers, and weighs no evidence."""
        return all(rule.module == "known" for rule in self.rules)

    @property
    def inputs(self) -> list[Path]:
        """The files that no output may replace."""
        trusted = self.resources.clean.paths if self.resources.clean else []
        settings = [path for path in (self.config, self.baseline.path if self.baseline else None) if path]
        return [*self.corpus.paths, *trusted, *(rule.path for rule in self.rules), *settings]


def prepare(
    data: Data,
    *,
    select: Selection | None,
    deep: bool,
    resources: Resources,
    clean: Data | None,
    rules: list[Rule] | None = None,
    id: str | None = None,
    scheduler: str | None = None,
    work_dir: str | PathLike[str] | None = None,
    **columns: Any,
) -> Plan:
    """Refuse what can be refused at once, then read the data. `columns` are keywords of `load`.

    `rules` are those of `select` and `deep`, as a project's settings have changed them.
    """
    rules, named = rules or choose(select, deep=deep), [] if select is None else [each.name for each in choose(select)]
    selected = [rule for rule in rules if rule.name in named]
    given = chosen(resources) + ([] if clean is None else ["clean"])
    for first, second in ALTERNATIVES:
        if first in given and second in given:
            raise DatalintError(f"--{first} and --{second} are alternatives; give one of them")
    if given and select is None and all(rule.runs == "default" for rule in rules):
        raise DatalintError(f"no default rule uses --{given[0]}; add --deep, or --select a rule that does")
    for rule in selected:
        RULES.load(rule)

    extra = [column for column in (resources.vectors, resources.trees) if column is not None]
    if work_dir is not None:
        _vet_work_dir(work_dir, data)
    corpus = load(data, extra=extra, runner=Runner(scheduler, work_dir), **columns)
    notes = gaps(corpus, rules, label_inferred=columns.get("label") is None, rules_selected=select is not None)
    for source in corpus.sources:
        if id is not None and source.rows:
            id_column(source, id)
    if not corpus.runner.plain and any(source.path is None for source in corpus.sources):
        notes.append("data in memory is checked in this process, and not stored: only files are sent or reused")
    rules = [rule for rule in rules if rule in selected or corpus.parts.keys() & rule.kinds]
    for rule in rules:
        if not corpus.parts.keys() & rule.kinds:
            raise DatalintError(f"rule {rule.name} checks {' and '.join(rule.kinds)} data, and no source holds that")
        RULES.load(rule)
    if clean is not None:
        resources = replace(resources, clean=load(clean, **columns))
    return Plan(corpus, rules, resources, id, tuple(notes))


def _vet_work_dir(work_dir: str | PathLike[str], data: Data) -> None:
    require_local(work_dir)
    if not fspath(work_dir):
        raise DatalintError("--work-dir needs the name of a folder")
    place = located(fspath(work_dir)).resolve()
    for item in (fspath(item) for item in as_items(data) if isinstance(item, str | PathLike)):
        top = located(item).resolve()
        if place.is_relative_to(top) and not any(name.startswith(".") for name in place.relative_to(top).parts):
            raise DatalintError(f"the work dir {work_dir} is inside {item}, and would be read as data; move it out")


def chosen(resources: Resources) -> list[str]:
    """The names of the resources that the user gave."""
    return [name for name, value in vars(resources).items() if value is not None]
