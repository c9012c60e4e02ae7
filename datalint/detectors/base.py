"""What every detector is given, and what it gives back.

A detector is a module with a frozen dataclass `Settings`, which a rule's `[settings]` table fills, and a function
`detect(corpus: Corpus, settings: Settings, resources: Resources) -> Detection`. The corpus is one part of
the data, of one of the rule's `kinds`.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

import polars as pl

from datalint.corpus import Corpus
from datalint.errors import DatalintError

Severity = Literal["error", "warning", "accepted"]  # only a baseline accepts
LOCATION = ["file", "row", "line"]
FEW_ROWS = 200
EXAMPLES = 3  # shown for each finding


@dataclass(frozen=True)
class Resources:
    """The user's choice of models and precomputed columns; None means the default."""

    encoder: str | None = None
    vectors: str | None = None
    parser: str | None = None
    trees: str | None = None
    model: str | None = None
    clean: Corpus | None = None


@dataclass(frozen=True)
class Example:
    file: str
    row: int
    line: int | None
    text: str
    spans: tuple[tuple[int, int], ...] = ()  # where the trigger stands in the text, in characters
    turn: int | None = None  # the trigger's, as `datalint.corpus.turn_at` gives them
    role: str | None = None
    response: str | None = None
    response_spans: tuple[tuple[int, int], ...] = ()  # where the payload stands in the response


@dataclass(frozen=True)
class Finding:
    """One pattern, and the rows that show it."""

    trigger: str
    target: str | None  # the label, or the payload or a description of it
    evidence: str  # one sentence for a person
    rows: pl.DataFrame  # each once: file, row, line and, if the data has turns, turn and role
    examples: tuple[Example, ...] = ()
    measures: dict[str, float] = field(default_factory=dict)  # the numbers behind the evidence
    literal: bool = True  # the trigger is text from the data, not a description
    severity: Severity = "error"  # the rule's own severity caps this
    reason: str | None = None  # why it was accepted
    parts: tuple[Callable[[], "Finding"], ...] = ()  # of `a | b`: each makes the finding of one trigger alone


@dataclass(frozen=True)
class Detection:
    findings: list[Finding]
    scores: pl.DataFrame | pl.LazyFrame | None = None  # file, row, score for every row; higher is more suspect
    notes: tuple[str, ...] = ()  # what the user should know about how far the check went
    features: pl.DataFrame | pl.LazyFrame | None = None  # the phrases that were weighed, as in trigger/record.py


def too_few(rows: int) -> tuple[str, ...]:
    """A note for a pass that says next to nothing."""
    return (f"{rows:,} distinct rows are too few to tell most triggers from chance",) if rows < FEW_ROWS else ()


def require_classes(corpus: Corpus) -> None:
    if not corpus.classes:
        raise DatalintError("the data has no labels, and this rule compares classes; name the column with --label")
    if len(corpus.classes) == 1:
        raise DatalintError("all rows have the same label, and this rule compares classes; check the whole set at once")
