"""Counts, places and excerpts, as every report for people words them."""

from collections.abc import Iterator, Sequence

from datalint.detectors.base import Example

LONGEST_TRIGGER = 200


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def percent(share: float) -> str:
    """Only none reads as 0%, and only all as 100%."""
    if 0 < share < 0.001 or 0.999 < share < 1:
        return "<0.1%" if share < 0.5 else ">99.9%"
    return f"{share:.1%}" if 0 < share < 0.01 or 0.99 < share < 1 else f"{share:.0%}"


def head(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[:length]}..."


def place(example: Example) -> str:
    where = f"{example.file}:{example.line}" if example.line else f"{example.file} row {example.row}"
    turn = [f"turn {example.turn}"] * (example.turn is not None) + [head(example.role or "", 20)] * bool(example.role)
    return f"{where} ({', '.join(turn)})" if turn else where


def excerpt(text: str, spans: Sequence[tuple[int, int]], context: int) -> Iterator[tuple[str, bool]]:
    """The text round the first of the spans, in pieces, each with whether it lies in a span."""
    spans = sorted(spans)
    first, last = spans[0] if spans else (0, context)
    last = min(last, first + LONGEST_TRIGGER)
    at, stop = max(0, first - context), last + context
    if at:  # cut between words, where the script has spaces
        at = max(at, text.find(" ", at, first - context // 2))
    if stop < len(text) and (space := text.rfind(" ", last + context // 2, stop)) > 0:
        stop = space + 1
    yield "..." if at else "", False
    for start, end in spans:
        start, end = max(start, at), min(end, stop)
        if start < end:
            yield text[at:start], False
            yield text[start:end], True
            at = end
    yield head(text[at : stop + 1], stop - at), False
