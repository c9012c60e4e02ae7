"""Marks the rows of each verdict in the whole corpus, and says what was found."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import polars as pl

from datalint.corpus import Corpus
from datalint.detectors.base import EXAMPLES, LOCATION, Example, Finding
from datalint.detectors.quoting import clipped, few, marked, spans, spelling
from datalint.detectors.text.verdict import Verdict
from datalint.features.tokens import Matcher, Phrase, Tokens
from datalint.stats.sketch import Indices, Mask

# Which occurrences of a phrase count, from where they open and its length.
Counts = Callable[[Tokens, Indices, int], Mask]
_SHOWN = 300  # characters on either side


def findings(
    corpus: Corpus, verdicts: Sequence[Verdict], target: str | None, evidence: str, counts: Counts | None
) -> list[Finding]:
    """`evidence` has a place for the number of rows."""
    if not verdicts:
        return []
    phrases = [verdict.phrase for verdict in verdicts]
    every, shown = marked(corpus, partial(_mark, Matcher(phrases), phrases, corpus.fields, counts))
    return [
        Finding(
            trigger=spelling(verdict.phrase, its.select(corpus.fields)),
            target=target,
            evidence=evidence.format(f"{len(rows):,}"),
            rows=rows.select(LOCATION),
            examples=tuple(
                _example(file, row, line, " | ".join(texts), verdict.phrase)
                for file, row, line, *texts in its.select(*LOCATION, *corpus.fields).head(EXAMPLES).iter_rows()
            ),
            measures=verdict.measures,
            severity=verdict.severity,
        )
        for index, verdict in enumerate(verdicts)
        for rows, its in [
            (every.filter(trigger=index), clipped(shown.filter(trigger=index), corpus.fields, verdict.phrase))
        ]
        if len(rows)
    ]


def _mark(
    match: Matcher, phrases: Sequence[Phrase], fields: Sequence[str], counts: Counts | None, batch: pl.DataFrame
) -> tuple[pl.DataFrame, pl.DataFrame]:
    rows, tokens, places = match.places(batch, fields)
    rows = pl.concat(
        rows[np.unique(tokens.row_at(at[counts(tokens, at, len(phrase))] if counts else at))].with_columns(
            trigger=index
        )
        for index, (phrase, at) in enumerate(zip(phrases, places, strict=True))
    )
    return rows.select(*LOCATION, "trigger"), few(rows, fields)


def _example(file: str, row: int, line: int | None, text: str, phrase: Phrase) -> Example:
    start, end = next(iter(spans(text, [phrase])), (0, 0))
    cut = max(start - _SHOWN, 0)
    return Example(file, row, line, text[cut : end + _SHOWN], ((start - cut, end - cut),) if end else ())
