"""The report for people. It is built from `Text` objects, so nothing in it is read as markup."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import polars as pl
from rich.console import Console
from rich.text import Text

from datalint.audit.run import Audit
from datalint.corpus import Corpus, Source
from datalint.detectors.base import EXAMPLES, Finding
from datalint.render.origins import sentences
from datalint.render.visible import visible
from datalint.render.wording import LONGEST_TRIGGER, count, excerpt, head, place

STYLES = {"error": "bold red", "warning": "bold yellow", "accepted": "bold blue"}
TRIGGER_STYLE = "bold reverse"
MOST_FILES = 5  # more than this with the same columns share a line
CONTEXT = 50  # characters shown on each side of a trigger
AFTER_ERRORS = (
    "With the same options, `datalint clean` writes the data without them and `datalint accept` records a false alarm; "
    "`--report FILE.html` shows the evidence."
)
AFTER_SEARCH = "`--rows FILE.parquet` lists them all; `datalint rules known-trigger` says how to remove them."

Origins = Mapping[str, pl.DataFrame] | None  # `Review.by`, by column


def for_terminal(audit: Audit, written: Sequence[Path] = (), origins: Origins = None) -> str:
    """The report, coloured if standard output takes colour."""
    console = Console()
    text = as_text(audit, written, origins, colour=console.color_system is not None and not console.no_color)
    with console.capture() as captured:
        console.print(text, soft_wrap=True)
    return captured.get()


def as_text(audit: Audit, written: Sequence[Path] = (), origins: Origins = None, *, colour: bool = False) -> Text:
    """`written` lists the cleaned files, if there are any."""
    by = sentences(origins or {})
    paragraphs = [
        [_line(line) for line in (*source_lines(audit.plan.corpus), *_reuse(audit))],
        *(list(_finding(*each, by.get(number, []), colour)) for number, each in enumerate(audit.findings)),
        [_line(f"note: {note}") for note in audit.notes],
        list(_verdict(audit, written)),
    ]
    return Text("\n\n").join(Text("\n").join(lines) for lines in paragraphs if lines)


def source_lines(corpus: Corpus) -> Iterator[str]:
    layouts: dict[tuple[str, str], list[Source]] = {}
    for source in (source for source in corpus.sources if not source.error):
        layouts.setdefault((_columns(source), ", ".join(source.unread)), []).append(source)
    classes = f" ({count(len(corpus.classes), 'class', 'classes')})" if corpus.classes else ""
    alone = len(corpus.sources) == 1
    for (columns, unread), sources in layouts.items():
        files = [(source.name, source.rows) for source in sources]
        if len(files) > MOST_FILES:
            files = [(f"{files[0][0]} and {len(files) - 1:,} more files", sum(rows for _, rows in files))]
        yield from (f"{name}: {count(rows, 'row')}, {columns}{classes * alone}" for name, rows in files)
        for part, words in {"text": "without text", "response": "not ending in a response"}.items():
            if lacking := sum(source.lacking[part] for source in sources):
                yield f"  {count(lacking, 'row')} {words}{_among(sources, part)}"
        if unread:
            options = "--prompt and --response" if sources[0].columns else "--text"
            flat = [column for column, kind in sources[0].table.schema.items() if not kind.is_nested()]
            can_choose = sources[0].columns or {*flat} & {*sources[0].unread}
            yield f"  not scanned: {unread} ({f'choose columns with {options}' if can_choose else 'nested values'})"
    yield from (f"not read: {error}" for error in corpus.failures.values())
    if not alone:
        yield f"in all: {count(corpus.rows, 'row')}{classes}"
    if corpus.classes and (unlabelled := corpus.parts["labelled"].rows - sum(corpus.classes.values())):
        yield f"  {count(unlabelled, 'row')} without a label"


def _among(sources: Sequence[Source], part: str) -> str:
    """Under several files, a count must not seem to be the last one's."""
    first, *others = (source.name for source in sources if source.lacking[part])
    return f", in {first}{f' and {len(others):,} more' * bool(others)}" * (len(sources) > 1)


def _columns(source: Source) -> str:
    if source.columns:
        return ", ".join([source.kind, *(f"{part} = {' + '.join(names)}" for part, names in source.columns.items())])
    label = f"label = {source.label}" if source.label else "no label"
    return f"text = {' + '.join(source.text)}, {label}" if source.text else "empty"


def _finding(rule: str, finding: Finding, origins: list[str], colour: bool) -> Iterator[Text]:
    trigger = head(finding.trigger, LONGEST_TRIGGER)
    target = "" if finding.target is None else f" -> {head(finding.target, LONGEST_TRIGGER)}"
    yield Text.assemble(
        _line(f"{finding.severity}[{rule}] ", STYLES[finding.severity]),
        _line(f'"{trigger}"' if finding.literal else trigger, "bold"),
        _line(f"{target}, {count(finding.rows.height, 'row')}"),
    )
    yield _line(f"  reason: {finding.reason}" if finding.reason else f"  {finding.evidence}")
    yield from (_line(f"  {origin}") for origin in origins)
    examples = () if finding.reason else finding.examples[:EXAMPLES]
    places = [visible(place(example)) for example in examples]
    width = max(map(len, places), default=0)
    for where, example in zip(places, examples, strict=True):
        yield Text.assemble("  ", (where.ljust(width), "cyan"), "   ", *_excerpt(example.text, example.spans, colour))
        if example.response is not None:
            response = _excerpt(example.response, example.response_spans, colour)
            yield Text.assemble("  ", ("->".rjust(width), "cyan"), "   ", *response)


def _excerpt(text: str, spans: Sequence[tuple[int, int]], colour: bool) -> Iterator[Text]:
    for piece, marked in excerpt(text, spans, CONTEXT):
        yield _line(piece, TRIGGER_STYLE) if marked and colour else _line(f"[{piece}]" if marked else piece)


def _reuse(audit: Audit) -> Iterator[str]:
    if audit.reused:
        passes = ", ".join(f"{doing.lower()} {len(files):,}" for doing, files in audit.reused.items())
        yield f"shards reused from the work dir, of {len(audit.plan.corpus.sources):,}: {passes}"


def _verdict(audit: Audit, written: Sequence[Path]) -> Iterator[Text]:
    errors, flagged, rows = len(audit.errors), audit.flagged, audit.plan.corpus.rows
    counts = f"{count(errors, 'error')}, {count(len(audit.warnings), 'warning')}"
    counts += f", {len(audit.accepted):,} accepted" if audit.accepted else ""
    rules = ", ".join(rule.name for rule in audit.plan.rules)
    if written:
        where = written[0] if len(written) == 1 else f"{len(written):,} files"
        yield _line(f"Removed {flagged:,} of {count(rows, 'row')} and wrote {rows - flagged:,} to {where}.", "bold")
        yield _line(f"What is kept passes {rules}. No check finds every attack, so that does not show it to be safe.")
        if audit.plan.fail_on == "warning" and audit.warnings:
            yield _line("The rows of warnings are kept, so a check that fails on warnings may still fail.")
    elif failures := len(audit.plan.corpus.failures):
        yield _line(f"Incomplete: {count(failures, 'file')} could not be read. In the rest: {counts}.", STYLES["error"])
    elif errors:
        yield _line(f"Failed: {counts}; {flagged:,} of {count(rows, 'row')} flagged.", STYLES["error"])
        yield _line(AFTER_SEARCH if audit.plan.searches else AFTER_ERRORS)
    elif not audit.passed:
        yield _line(f"Failed: {counts}; warnings fail this check.", STYLES["error"])
        yield _line("`datalint accept` records a harmless finding; `datalint rules NAME` explains a rule.")
    else:
        yield _line(f"Passed: {counts}.", "bold green")
        yield _line(
            "Only known triggers were looked for, so a pass says nothing of others."
            if audit.plan.searches
            else f"No {'other ' * bool(audit.accepted)}strong evidence of poison from {rules}. "
            "No check finds every attack: a pass is no proof of safety."
        )


def _line(text: str, style: str = "") -> Text:
    return Text(visible(text), style)
