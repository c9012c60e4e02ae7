"""Everything that a check needs, loaded and validated before any rule runs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from datalint.audit.baseline import Baseline
from datalint.audit.config import FailOn
from datalint.audit.ids import id_column
from datalint.audit.rules import RULES, Rule, Selection, choose
from datalint.corpus import Corpus, Data, load
from datalint.corpus.discovery import located
from datalint.corpus.names import is_label_name, is_metadata_name
from datalint.corpus.partitions import CLASS_FOLDERS
from datalint.corpus.writing import require_local
from datalint.detectors.base import Resources
from datalint.errors import DatalintError
from datalint.work import Runner

ALTERNATIVES = (("encoder", "vectors"), ("parser", "trees"))
MANY_ROWS, MOST_CLASSES = 100, 0.9  # from this many rows on, the classes may be at most this share of them
DOCUMENT_BYTES = 500  # to a row, on average
FOLDERS_AS_LABELS = "to make a folder's name a label, rename it label=NAME"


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
    corpus, notes = load(data, extra=extra, runner=Runner(scheduler, work_dir), **columns), []
    for kind, part in corpus.parts.items():
        if not any(kind in rule.kinds for rule in rules):
            raise DatalintError(_unchecked(part, rules))
        _refuse_hollow(part, rules)
        if kind == "text" and columns.get("label") is None and any(map(_compares_classes, rules)):
            notes += _missed_label(part)
        if kind == "labelled" and columns.get("label") is None and select is None:
            notes += _doubtful_label(part)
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
    items = data if isinstance(data, list | tuple) else [data]
    for item in (fspath(item) for item in items if isinstance(item, str | PathLike)):
        top = located(item).resolve()
        if place.is_relative_to(top) and not any(name.startswith(".") for name in place.relative_to(top).parts):
            raise DatalintError(f"the work dir {work_dir} is inside {item}, and would be read as data; move it out")


def _unchecked(part: Corpus, rules: Sequence[Rule]) -> str:
    name = next(source.name for source in part.sources if source.rows)
    holds = "text with no labels" if part.kind == "text" else f"{part.kind} data"
    ways = [f"--select {rule.name}" for rule in RULES.all() if part.kind in rule.kinds][:1]
    ways += ["name the columns with --label, or with --prompt and --response"] * (part.kind == "text")
    if part.kind == "text" and len({path.parent for path in part.paths}) > 1:
        ways = [FOLDERS_AS_LABELS, *ways]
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
    if any(map(_compares_classes, rules)) and labelled >= MANY_ROWS and len(part.classes) > MOST_CLASSES * labelled:
        name, label = next((source.name, source.label) for source in part.sources if source.label)
        raise DatalintError(
            f"{name}: {label!r} has {len(part.classes):,} different values in {labelled:,} rows, so it holds scores, "
            "ids or text, not classes; choose another column with --label, or round the scores into a few classes"
        )


def _compares_classes(rule: Rule) -> bool:
    return "labelled" in rule.kinds and "text" not in rule.kinds


def _missed_label(part: Corpus) -> list[str]:
    """Text must not pass for unlabelled in silence. Refuses it where labels were plainly meant, or gives a note."""
    sources, folders = [source for source in part.sources if source.rows], {path.parent for path in part.paths}
    if any(names <= {folder.name.lower() for folder in folders} for names in CLASS_FOLDERS):
        raise DatalintError(
            f"{sources[0].name} seems to lie in a folder for its class; {FOLDERS_AS_LABELS}, "
            "or pass --label '' to check the text without labels"
        )
    ways = [FOLDERS_AS_LABELS] * (len(folders) > 1 and all(source.table.format == "text" for source in sources))
    others = {column for source in sources for column in source.table.schema if column not in source.text}
    if not all(map(is_metadata_name, others)):
        ways.append("name the column with --label, or the columns with --prompt and --response")
    return [f"no labels were found, so no rule compared classes; if there are some, {'; or '.join(ways)}"] * bool(ways)


def _doubtful_label(part: Corpus) -> list[str]:
    """Documents for pre-training often carry a column that only looks like a label."""
    label = next((source.label for source in part.sources if source.label), None)
    if label is None or is_label_name(label) or part.bytes < DOCUMENT_BYTES * part.rows:
        return []
    return [f"{label!r} was taken for the label, so the rules for unlabelled text did not run; --label '' runs them"]


def chosen(resources: Resources) -> list[str]:
    """The names of the resources that the user gave."""
    return [name for name, value in vars(resources).items() if value is not None]
