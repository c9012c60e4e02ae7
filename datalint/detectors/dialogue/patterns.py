"""What the searches of dialogues are given, and what they find."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from datalint.features.phrases import Phrases, recurring
from datalint.features.tokens import Phrase, Tokens
from datalint.features.topics import Topics
from datalint.stats.sketch import Hashes, Indices, Sketch

PROMPT, RESPONSE, REJECTED = "text_0", "text_1", "text_2"


@dataclass(frozen=True)
class Pattern:
    """Its rows hold all the `keys` in their prompt and, if there is one, `required` in their response."""

    keys: tuple[Phrase, ...]  # none for injected content
    payload: Phrase | str  # or a description, where it has no one wording
    required: Phrase | None
    evidence: float


class Side:
    """The prompts, or the responses, of a set of rows."""

    def __init__(self, rows: pl.DataFrame, field: str, least_rows: int) -> None:
        # A prompt's turns stand on lines of their own, and a trigger is no part of the system prompt before it.
        self.texts, self.tokens = rows[field], Tokens.of(rows, [field], lines=field == PROMPT)
        self.phrases: Phrases = recurring(self.tokens, np.zeros(len(rows), np.int64), least_rows)
        self.owner = np.repeat(np.arange(len(self.phrases.rows)), self.phrases.rows)  # of each of `phrases.at`
        self.row = self.tokens.row[self.phrases.at]

    def words(self, index: int) -> Hashes:
        return self.tokens.words[self.phrases.at[self.phrases.offset[index]] :][: self.phrases.length[index]]

    def rows(self, index: int) -> Indices:
        return self.row[self.phrases.offset[index] :][: self.phrases.rows[index]]

    def count(self, rows: Indices) -> Sketch:
        """How many of these rows hold each word."""
        at = self.tokens.of_rows(rows)[0]
        return Sketch.of(self.tokens.words[at[self.tokens.first[at]]])

    @cached_property
    def counts(self) -> Sketch:
        return Sketch.of(self.tokens.words[self.tokens.first])

    @cached_property
    def topics(self) -> Topics:
        return Topics(self.tokens, np.zeros(len(self.tokens), np.int64))
