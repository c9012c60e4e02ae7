"""Whether the rules have something to check in the data, so that a pass means what it seems to."""

from collections.abc import Sequence

from datalint.audit.rules import RULES, Rule
from datalint.corpus import Corpus
from datalint.corpus.names import is_label_name, is_metadata_name
from datalint.corpus.partitions import CLASS_FOLDERS
from datalint.errors import DatalintError

MOST_NAMED = 5
MANY_ROWS, MOST_CLASSES = 100, 0.9  # from this many rows on, the classes may be at most this share of them
DOCUMENT_BYTES = 500  # to a row, on average
FOLDERS_AS_LABELS = "to make a folder's name a label, rename it label=NAME"


def gaps(corpus: Corpus, rules: Sequence[Rule], *, label_inferred: bool, rules_selected: bool) -> list[str]:
    """Refuses data in which these rules could find nothing, and gives notes on what they may have been meant to see."""
    skipped = corpus.skipped
    notes = [f"not read, as their names are not those of data: {first_few(skipped)}"] if skipped else []
    for kind, part in corpus.parts.items():
        if not any(kind in rule.kinds for rule in rules):
            raise DatalintError(_unchecked(part, rules))
        _refuse_hollow(part, rules)
        if kind == "text" and label_inferred and any(map(_compares_classes, rules)):
            notes += _missed_label(part)
        if kind == "labelled" and not rules_selected:
            notes += _doubtful_label(part) if label_inferred else []
            notes += _unlabelled_splits(part)
    return notes


def first_few(names: Sequence[str]) -> str:
    return ", ".join(names[:MOST_NAMED]) + f" and {len(names) - MOST_NAMED:,} more" * (len(names) > MOST_NAMED)


def _unchecked(part: Corpus, rules: Sequence[Rule]) -> str:
    name = next(source.name for source in part.sources if source.rows and source.kind == part.kind)
    holds = "text with no labels" if part.kind == "text" else f"{part.kind} data"
    fitting = [rule.name for rule in RULES.all() if rule.runs == "default" and part.kind in rule.kinds]
    ways = [f"add one that does ({', '.join(fitting)})"]
    if own := [rule for rule in rules if not RULES.is_packaged(rule)]:
        ways.append(f'list "{part.kind}" under `kinds` in {own[0].path}')
    if part.kind == "text":
        ways.append("name the columns with --label, or with --prompt and --response")
        ways += [FOLDERS_AS_LABELS] * (len({path.parent for path in part.paths}) > 1)
    names = ", ".join(rule.name for rule in rules)
    return f"{name} holds {holds}, which no chosen rule checks ({names}); {', or '.join(ways)}"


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


def _unlabelled_splits(part: Corpus) -> list[str]:
    """A split without labels joins the labelled ones, where the rules that compare classes pass over it."""
    if not (splits := [source.name for source in part.sources if source.rows and source.kind == "text"]):
        return []
    which = first_few(splits)
    return [f"the rules for unlabelled text did not run on {which}; they do in a check without the labelled files"]
