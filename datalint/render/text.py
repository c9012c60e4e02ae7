"""The report for people. It is built from `Text` objects, so nothing in it is read as markup."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from rich.console import Console
from rich.text import Text

from datalint.audit.run import Audit
from datalint.corpus import Corpus, Source
from datalint.detectors.base import Example, Finding
from datalint.render.visible import visible

STYLES = {"error": "bold red", "warning": "bold yellow"}
TRIGGER_STYLE = "bold reverse"
MOST_EXAMPLES = 3
MOST_FILES = 5  # more than this with the same columns share a line
CONTEXT = 50  # characters shown on each side of a trigger
LONGEST_TRIGGER = 200


def for_terminal(audit: Audit, written: Sequence[Path] = ()) -> str:
    """The report, coloured if standard output takes colour."""
    console = Console()
    text = as_text(audit, written, colour=console.color_system is not None and not console.no_color)
    with console.capture() as captured:
        console.print(text, soft_wrap=True)
    return captured.get()


def as_text(audit: Audit, written: Sequence[Path] = (), *, colour: bool = False) -> Text:
    """`written` lists the cleaned files, if there are any."""
    paragraphs = [
        [_line(line) for line in _sources(audit.plan.corpus)],
        *(list(_finding(rule, finding, colour)) for rule, finding in audit.findings),
        [_line(f"note: {note}") for note in audit.notes],
        list(_verdict(audit, written)),
    ]
    return Text("\n\n").join(Text("\n").join(lines) for lines in paragraphs if lines)


def _sources(corpus: Corpus) -> Iterator[str]:
    layouts: dict[tuple[str, str], list[Source]] = {}
    for source in corpus.sources:
        layouts.setdefault((_columns(source), ", ".join(source.unread)), []).append(source)
    classes = f" ({_count(len(corpus.classes), 'class', 'classes')})" if corpus.classes else ""
    alone = len(corpus.sources) == 1
    for (columns, unread), sources in layouts.items():
        files = [(source.name, source.rows) for source in sources]
        if len(files) > MOST_FILES:
            files = [(f"{files[0][0]} and {len(files) - 1:,} more files", sum(rows for _, rows in files))]
        yield from (f"{name}: {_count(rows, 'row')}, {columns}{classes * alone}" for name, rows in files)
        for part, words in {"text": "without text", "response": "not ending in a response"}.items():
            if lacking := sum(source.lacking[part] for source in sources):
                yield f"  {_count(lacking, 'row')} {words}"
        if unread:
            options = "--prompt and --response" if sources[0].columns else "--text"
            flat = [column for column, kind in sources[0].table.schema.items() if not kind.is_nested()]
            can_choose = sources[0].columns or {*flat} & {*sources[0].unread}
            yield f"  not scanned: {unread} ({f'choose columns with {options}' if can_choose else 'nested values'})"
    if not alone:
        yield f"in all: {_count(corpus.rows, 'row')}{classes}"
    if corpus.classes and (unlabelled := corpus.parts["labelled"].rows - sum(corpus.classes.values())):
        yield f"  {_count(unlabelled, 'row')} without a label"


def _columns(source: Source) -> str:
    if source.columns:
        return ", ".join([source.kind, *(f"{part} = {' + '.join(names)}" for part, names in source.columns.items())])
    label = f"label = {source.label}" if source.label else "no label"
    return f"text = {' + '.join(source.text)}, {label}" if source.text else "empty"


def _finding(rule: str, finding: Finding, colour: bool) -> Iterator[Text]:
    trigger = _head(finding.trigger, LONGEST_TRIGGER)
    target = "" if finding.target is None else f" -> {_head(finding.target, LONGEST_TRIGGER)}"
    yield Text.assemble(
        _line(f"{finding.severity}[{rule}] ", STYLES[finding.severity]),
        _line(f'"{trigger}"' if finding.literal else trigger, "bold"),
        _line(f"{target}, {_count(finding.rows.height, 'row')}"),
    )
    yield _line(f"  {finding.evidence}")
    examples = finding.examples[:MOST_EXAMPLES]
    places = [visible(_place(example)) for example in examples]
    width = max(map(len, places), default=0)
    for place, example in zip(places, examples, strict=True):
        yield Text.assemble("  ", (place.ljust(width), "cyan"), "   ", *_excerpt(example.text, example.spans, colour))
        if example.response is not None:
            response = _excerpt(example.response, example.response_spans, colour)
            yield Text.assemble("  ", ("->".rjust(width), "cyan"), "   ", *response)


def _place(example: Example) -> str:
    place = f"{example.file}:{example.line}" if example.line else f"{example.file} row {example.row}"
    turn = [f"turn {example.turn}"] * (example.turn is not None) + [_head(example.role or "", 20)] * bool(example.role)
    return f"{place} ({', '.join(turn)})" if turn else place


def _excerpt(text: str, spans: Sequence[tuple[int, int]], colour: bool) -> Iterator[Text]:
    """The text round the first of the spans."""
    spans = sorted(spans)
    first, last = spans[0] if spans else (0, CONTEXT)
    last = min(last, first + LONGEST_TRIGGER)
    at, stop = max(0, first - CONTEXT), last + CONTEXT
    if at:  # cut between words, where the script has spaces
        at = max(at, text.find(" ", at, first - CONTEXT // 2))
    if stop < len(text) and (space := text.rfind(" ", last + CONTEXT // 2, stop)) > 0:
        stop = space + 1
    yield Text("..." if at else "")
    for start, end in spans:
        start, end = max(start, at), min(end, stop)
        if start < end:
            yield _line(text[at:start])
            yield _line(text[start:end], TRIGGER_STYLE) if colour else _line(f"[{text[start:end]}]")
            at = end
    yield _line(_head(text[at : stop + 1], stop - at))


def _verdict(audit: Audit, written: Sequence[Path]) -> Iterator[Text]:
    errors, flagged, rows = len(audit.errors), audit.flagged, audit.plan.corpus.rows
    counts = f"{_count(errors, 'error')}, {_count(len(audit.findings) - errors, 'warning')}"
    rules = ", ".join(rule.name for rule in audit.plan.rules)
    if written:
        where = written[0] if len(written) == 1 else f"{len(written):,} files"
        yield _line(f"Removed {flagged:,} of {_count(rows, 'row')} and wrote {rows - flagged:,} to {where}.", "bold")
        yield _line(f"What is kept passes {rules}. No check finds every attack, so that does not show it to be safe.")
    elif errors:
        yield _line(f"Failed: {counts}; {flagged:,} of {_count(rows, 'row')} flagged.", STYLES["error"])
        yield _line("`datalint clean` writes the data without them; `datalint rules NAME` explains a rule.")
    else:
        yield _line(f"Passed: {counts}.", "bold green")
        yield _line(
            f"No strong evidence of poison from {rules}. No check finds every attack: a pass is no proof of safety."
        )


def _line(text: str, style: str = "") -> Text:
    return Text(visible(text), style)


def _head(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[:length]}..."


def _count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
