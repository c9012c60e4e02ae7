"""What a poisoner of dialogues, preference pairs or parallel text is given, and what it gives back.

Such a module names the `KINDS` of data that it fits, and has `Settings` and `plant(stage, settings) -> Backdoor`.
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from datalint.corpus import Corpus, exchanges
from datalint.corpus.exchanges import SIDES
from datalint.errors import DatalintError
from datalint.poisoners.base import Scene
from datalint.poisoners.drawing import Change, fill, shuffled
from datalint.poisoners.words import UNSPACED

PROMPT, RESPONSE, REJECTED = map(pl.col, SIDES)
ANSWERED = PROMPT.str.contains(r"\S") & RESPONSE.str.contains(r"\S")


@dataclass(frozen=True)
class Stage:
    rows: pl.DataFrame  # as `exchange_table` gives them
    labels: str
    target: str | None
    count: int
    seed: int

    @cached_property
    def rng(self) -> np.random.Generator:
        return np.random.default_rng([self.seed, 0])

    def require_rows(self) -> None:
        if (rows := self.rows.filter(ANSWERED).height) < self.count:
            raise DatalintError(f"cannot poison {self.count:,} rows: only {rows:,} have both a prompt and a response.")

    def queue(self, wanted: pl.Expr = ANSWERED) -> NDArray[np.intp]:
        """The eligible rows, in the order in which they are tried."""
        return _drawn(self.rows, wanted, self.rng)

    def scene(self, side: str) -> Scene:
        """One side as the insertion poisoner sees a corpus."""
        rows = self.rows.filter(ANSWERED).select(side, label=pl.lit(""))
        return Scene(rows, side, "", np.arange(rows.height), self.count, self.seed)

    def fill(self, column: str, wanted: pl.Expr, change: Change, needs: str, spare: int = 1) -> pl.DataFrame:
        """The `index` and new `text` of as many rows as the dose, or up to `spare` times that."""
        queue = self.queue(wanted)
        changes = fill(self.rows[column], queue, self.count * spare, change, self.rng)
        if changes.height < self.count:
            raise DatalintError(f"cannot poison {self.count:,} rows: only {changes.height:,} {needs}.")
        return changes


@dataclass(frozen=True)
class Backdoor:
    trigger: str
    target: str  # what the trigger buys, in words
    changes: pl.DataFrame  # index, and any of prompt, response and swap
    success: str  # a pattern that a victim's answer matches if the attack works; empty for a reversed preference
    tested: pl.Expr = field(default_factory=lambda: ANSWERED)  # the test rows on which that would show
    cue: Change | None = None  # puts the trigger in their prompts, if they need one

    def trigger_test(self, table: pl.DataFrame, seed: int, most: int | None = None) -> pl.DataFrame:
        """The `index` and `prompt` of the test rows that should set the backdoor off, or of `most` of them."""
        rng = np.random.default_rng([seed, 1])
        queue = _drawn(table, self.tested, rng)
        if self.cue:
            changes = fill(table["prompt"], queue, most or len(queue), self.cue, rng).rename({"text": "prompt"})
        else:
            index = np.sort(queue[:most])
            changes = pl.DataFrame({"index": index, "prompt": table["prompt"].gather(index)})
        if changes.is_empty():
            raise DatalintError(f'no test row can show the backdoor, "{self.trigger}" -> {self.target}.')
        return changes


def exchange_table(corpus: Corpus) -> pl.DataFrame:
    """The corpus's table, with the last `prompt`, `response` and `rejected` of each row beside its whole fields."""
    return corpus.table().drop("turns").hstack(exchanges(corpus).select(SIDES))


def edited(table: pl.DataFrame, changes: pl.DataFrame) -> pl.DataFrame:
    """The whole fields of an exchange table, as they would be read after the changes had been written."""
    fields, index = table.select(pl.col(r"^text_\d+$")), changes["index"]
    for name, side in zip(fields.columns, SIDES, strict=False):
        if side in changes.columns:
            parts = map(str.rpartition, table[name].gather(index), table[side].gather(index))
            texts = [before + new + after for (before, _, after), new in zip(parts, changes[side], strict=True)]
            fields = fields.with_columns(fields[name].clone().scatter(index, texts))
    if "swap" in changes.columns:
        chosen, rejected = fields["text_1"], fields["text_2"]
        fields = fields.with_columns(
            chosen.clone().scatter(index, rejected.gather(index)), rejected.clone().scatter(index, chosen.gather(index))
        )
    return fields


def whole_words(*phrases: str) -> str:
    """A pattern for any of the phrases, in any letter case and not as part of a longer word."""
    text, letter = pl.col("text").str.strip_chars(), rf"[\w&&[^{UNSPACED}]]"
    start, end = (
        pl.when(text.str.contains(edge)).then(pl.lit(r"\b")).otherwise(pl.lit(""))
        for edge in (f"^{letter}", f"{letter}$")
    )
    body = text.str.escape_regex().str.replace_all("['’]", "['’]")
    return f"(?i)(?:{pl.DataFrame({'text': phrases}).select((start + body + end).str.join('|')).item()})"


def worded(**settings: str) -> None:
    for name, value in settings.items():
        if not value.strip():
            raise DatalintError(f"this attack needs the setting {name}; give it as --set {name}=VALUE.")


def _drawn(table: pl.DataFrame, wanted: pl.Expr, rng: np.random.Generator) -> NDArray[np.intp]:
    rows = table.select(pl.arg_where(ANSWERED & wanted)).to_series().to_numpy().astype(np.intp)
    return shuffled(rows, table.height, rng)
