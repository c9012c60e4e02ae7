"""A detector simple enough that a test knows exactly what it will say."""

from dataclasses import dataclass, replace

import polars as pl

from datalint.corpus import turn_at
from datalint.detectors.base import Detection, Example, Finding
from datalint.errors import DatalintError

FAILURES = {"refusal": DatalintError("no labels"), "bug": ZeroDivisionError("oops"), "interrupt": KeyboardInterrupt()}


@dataclass(frozen=True)
class Settings:
    phrases: tuple[str, ...] = ()
    most: int = 100  # findings per run; later phrases stay hidden behind earlier ones
    fail: str = ""
    scores: bool = False


def detect(corpus, settings, resources):
    if settings.fail:
        raise FAILURES[settings.fail]
    table, findings = corpus.table(), []
    assert table.height == corpus.rows
    assert corpus.classes == dict(table["label"].drop_nulls().value_counts().iter_rows())
    for phrase in settings.phrases:
        rows = table.filter(pl.col("text_0").str.contains(phrase, literal=True))
        if rows.height:
            examples = tuple(
                Example(file, row, line, text, ((text.index(phrase), text.index(phrase) + len(phrase)),))
                for file, row, line, text in rows.select("file", "row", "line", "text_0").head(3).iter_rows()
            )
            if "turns" in rows.columns:
                rows = rows.hstack(turn_at(rows["turns"], 0, rows["text_0"].str.find(phrase, literal=True)))
                examples = tuple(
                    replace(example, turn=turn, role=role, response=response, response_spans=((0, 2),))
                    for example, (turn, role, response) in zip(
                        examples, rows.select("turn", "role", "text_1").rows(), strict=False
                    )
                )
            measures = {"share": rows.height / table.height, "z": float("inf")}
            findings.append(Finding(phrase, rows["label"][0], f"they hold {phrase}", rows, examples, measures))
    scores = table.select("file", "row", score=pl.col("text_0").str.len_chars()) if settings.scores else None
    notes = (f"encoder {resources.encoder}",) if resources.encoder else ()
    return Detection(findings[: settings.most], scores, notes)
