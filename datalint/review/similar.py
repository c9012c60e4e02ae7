"""For each example of a finding, the row most like it that lacks the trigger."""

import numpy as np
import polars as pl

from datalint.audit.run import LOCATION
from datalint.detectors.base import EXAMPLES, Example
from datalint.features.terms import EDGE, Terms, words
from datalint.review.sample import Sample
from datalint.review.triggers import alternatives, holders
from datalint.stats.sketch import Floats

TEXTS = {"text": pl.String(), "response": pl.String(), "label": pl.String()}
SIMILAR = pl.Schema({"finding": pl.Int64(), "example": pl.Int64(), **LOCATION, **TEXTS})
COMPARED = 1000  # characters
LEAST_COSINE = 0.1


def similar(sample: Sample) -> pl.DataFrame:
    """By the cosine of TF-IDF vectors, among the drawn rows that no finding flags. Dialogues go by their prompts."""
    examples = [
        (number, at, example)
        for number, finding in sample.findings.items()
        for at, example in enumerate(finding.examples[:EXAMPLES])
    ]
    rows = sample.rows.filter(sample.rows["drawn"] & ~sample.flagged())
    if not examples or rows.is_empty():
        return SIMILAR.to_frame()
    exchanges = sample.corpus.kind not in ("labelled", "text")
    fields = sample.corpus.fields[:1] if exchanges else sample.corpus.fields
    # In a prompt, the question comes last.
    text = pl.col("text").str.tail(COMPARED) if exchanges else pl.col("text").str.head(COMPARED)
    rows = rows.with_columns(
        text=pl.concat_str(fields, separator=" | "), response=pl.col("text_1") if exchanges else None
    )
    queries = pl.DataFrame({"text": [_without_trigger(example) for *_, example in examples]})
    cosines = _cosines(queries.select(text), rows.select(text))
    # Where the examples show no trigger in their text, it is an entity or lies in the response.
    triggers = [
        alternatives(finding) if any(example.spans for example in finding.examples) else []
        for finding in sample.findings.values()
    ]
    barred = dict(zip(sample.findings, holders(rows, fields, triggers).T, strict=True))

    found = []
    for (number, at, _), scores in zip(examples, cosines, strict=True):
        best = int((scores * ~barred[number]).argmax())
        if scores[best] >= LEAST_COSINE and not barred[number][best]:
            barred[number][best] = True
            found.append(rows[best].with_columns(finding=number, example=at).select(SIMILAR.names()).cast(SIMILAR))
    return pl.concat([SIMILAR.to_frame(), *found])


def _without_trigger(example: Example) -> str:
    text = example.text
    for start, end in sorted(example.spans, reverse=True):
        text = text[:start] + text[end:]
    return text


def _cosines(queries: pl.DataFrame, rows: pl.DataFrame) -> Floats:
    texts = pl.concat([queries, rows])
    held = Terms.of(words(texts, ["text"]).filter(pl.col("term") != EDGE), len(texts)).held
    squares = np.log((1 + len(texts)) / held.sum(axis=0)) ** 2
    lengths = np.sqrt(held @ squares).clip(1e-9)
    products = (held[: len(queries)].multiply(squares) @ held[len(queries) :].T).toarray()
    return np.asarray(products / lengths[: len(queries), None] / lengths[len(queries) :])
