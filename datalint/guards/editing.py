"""Finds words in inputs, and replaces them while the rest stays as it was."""

from collections.abc import Iterable, Mapping

import polars as pl

from datalint.features.splitting import TOKEN, UNSPACED
from datalint.guards.base import Input, Inputs, Span

BETWEEN_SPACES = rf"[{UNSPACED}]\p{{M}}*|[^\s{UNSPACED}]+"


def words(inputs: Inputs, pattern: str = TOKEN) -> list[dict[Span, str]]:
    """Each input's matches, in order: by default its words and single marks."""
    texts = pl.Series([text for fields in inputs for text in fields], dtype=pl.String)
    matches, found = iter(texts.str.extract_all(pattern).to_list()), list[dict[Span, str]]()
    for fields in inputs:
        found.append({})
        for field, text in enumerate(fields):
            end = 0
            for word in next(matches):
                start = text.index(word, end)
                end = start + len(word)
                found[-1][Span(field, start, end)] = word
    return found


def replaced(fields: Input, changes: Mapping[Span, str]) -> Input:
    """A span that is replaced by nothing takes a space with it, if two would meet. Spans must not overlap."""
    parts, ends = [list[str]() for _ in fields], [0] * len(fields)
    for (field, start, end), new in sorted(changes.items()):
        before, after = fields[field][ends[field] : start], fields[field][end : end + 1]
        if not new and not after.strip():
            if before.endswith(" "):
                before = before[:-1]
            elif not before and not parts[field]:
                end += len(after)
        parts[field] += filter(None, (before, new))
        ends[field] = end
    return tuple("".join(own) + text[end:] for own, text, end in zip(parts, fields, ends, strict=True))


def without(fields: Input, spans: Iterable[Span]) -> Input:
    return replaced(fields, dict.fromkeys(merged(spans), ""))


def merged(spans: Iterable[Span]) -> list[Span]:
    """In order, with those that touch or overlap made one."""
    whole: list[Span] = []
    for span in sorted(spans):
        if whole and whole[-1].field == span.field and span.start <= whole[-1].end:
            whole[-1] = whole[-1]._replace(end=max(span.end, whole[-1].end))
        else:
            whole.append(span)
    return whole
