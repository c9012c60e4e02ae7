"""Chooses the rows that an attack poisons, and puts its trigger in them."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from datalint.corpus import Corpus, Data, load
from datalint.corpus.labels import class_names
from datalint.declarations import unknown
from datalint.errors import DatalintError
from datalint.poisoners.base import Scene, Trigger
from datalint.poisoners.recipes import Attack, Policy

ELIGIBLE = {"dirty": "not labelled {}", "clean": "labelled {}", "mixed": "labelled"}
FEWEST_TRIED = 8


@dataclass(frozen=True)
class Aim:
    """Where the trigger goes, and the label that it is to bring."""

    field: str
    target: str


@dataclass(frozen=True)
class Planting:
    aim: Aim
    seed: int
    trigger: Trigger
    changes: pl.DataFrame  # index into the table, and the new text

    def trigger_test(self, table: pl.DataFrame, most: int | None = None) -> pl.DataFrame:
        """The same changes for a test table: its rows of other labels that can take the trigger, or `most` of them."""
        rng = np.random.default_rng([self.seed, 1])
        queue = _shuffled(_with_text(table, self.aim, pl.col("label").ne_missing(self.aim.target)), table.height, rng)
        changes = _fill(table[self.aim.field], queue, most or len(queue), self.trigger, rng)
        if changes.is_empty():
            raise DatalintError(f"no test row with a label other than {self.aim.target} can take the trigger.")
        return changes


def take_aim(corpus: Corpus, target: object, into: str | None) -> Aim:
    if len(corpus.classes) < 2:
        raise DatalintError("attacks need classification data with two labels or more; name the column with --label.")
    columns = corpus.sources[0].text
    if into is not None and into not in columns:
        raise DatalintError(unknown("text column", into, columns))
    field = corpus.fields[columns.index(into) if into else 0]
    return Aim(field, next(iter(corpus.classes)) if target is None else known_label(target, corpus))


def known_label(label: object, corpus: Corpus) -> str:
    """The class meant, in any spelling that the reader accepts, or by its number where classes have names."""
    name, source = str(label).strip(), corpus.sources[0]
    numbered = dict(enumerate(source.table.class_names(source.label) or ())) if source.label else {}
    if name not in corpus.classes and name.isdecimal():
        name = numbered.get(int(name), name)
    if (meant := class_names({name: 0} | corpus.classes)[name]) not in corpus.classes:
        raise DatalintError(unknown("target label", name, corpus.classes))
    return str(meant)


def dose(rows: int, rate: float | None, count: int | None) -> int:
    """How many rows to poison."""
    if rate is not None and count is None:
        if not 0 < rate <= 1:
            raise DatalintError(f"the rate is a share of the rows, above 0 and at most 1, not {rate:g}.")
        if not round(rate * rows):
            raise DatalintError(f"a rate of {rate:g} is less than one of the {rows:,} rows; raise it, or give a count.")
        return round(rate * rows)
    if count is None or rate is not None:
        raise DatalintError("give either a rate or a count of rows to poison.")
    if count < 1 or count % 1:
        raise DatalintError(f"the count must be a whole number, at least 1, not {count}.")
    return int(count)


def plant(table: pl.DataFrame, attack: Attack, aim: Aim, count: int, seed: int) -> Planting:
    """With one seed, the rows of a smaller dose are tried first in a larger one, whatever the attack."""
    if seed < 0:
        raise DatalintError(f"the seed cannot be negative, as {seed} is.")
    labelled = table["label"].is_not_null().arg_true().cast(pl.Int64)
    rows = table.select(pl.col(r"^text_\d+$"), "label").drop_nulls("label")
    rng = np.random.default_rng([seed, 0])
    queue = _shuffled(eligible(rows, attack.labels, aim, count), rows.height, rng)
    trigger = attack.poisoner.learn(Scene(rows, aim.field, aim.target, queue, count, seed), attack.settings)
    changes = _fill(rows[aim.field], queue, count, trigger, rng)
    if changes.height < count:
        raise DatalintError(
            f"cannot poison {count:,} rows: only {changes.height:,} of the {len(queue):,} eligible rows can take "
            f"{attack.name}'s trigger."
        )
    return Planting(aim, seed, trigger, changes.with_columns(index=labelled.gather(changes["index"])))


def eligible(table: pl.DataFrame, labels: Policy, aim: Aim, count: int) -> NDArray[np.intp]:
    """The rows that a label policy lets an attack poison, which must be `count` or more."""
    hit = pl.col("label") == aim.target
    rows = _with_text(table, aim, {"dirty": ~hit, "clean": hit, "mixed": hit.is_not_null()}[labels])
    if len(rows) < count:
        raise DatalintError(
            f"cannot poison {count:,} rows: the {labels}-label policy takes rows with text that are "
            f"{ELIGIBLE[labels].format(aim.target)}, and there are only {len(rows):,}."
        )
    return rows


def load_test(data: Data, like: Corpus) -> Corpus:
    """Test data, read by the training data's column names."""
    return load(data, text=like.sources[0].text, label=like.sources[0].label)


def _with_text(table: pl.DataFrame, aim: Aim, wanted: pl.Expr) -> NDArray[np.intp]:
    return (
        table.select(pl.arg_where(wanted & pl.col(aim.field).str.contains(r"\S")))
        .to_series()
        .to_numpy()
        .astype(np.intp)
    )


def _shuffled(rows: NDArray[np.intp], height: int, rng: np.random.Generator) -> NDArray[np.intp]:
    """In an order that does not depend on which other rows are eligible."""
    queue: NDArray[np.intp] = rows[np.argsort(rng.random(height)[rows])]
    return queue


def _fill(
    texts: pl.Series, queue: NDArray[np.intp], count: int, trigger: Trigger, rng: np.random.Generator
) -> pl.DataFrame:
    """Go down the queue until `count` texts have changed. A text that stays as it was is not poison."""
    changes, tried = pl.DataFrame(schema={"index": pl.Int64, "text": pl.String}), 0
    while changes.height < count and tried < len(queue):
        batch = queue[tried : tried + max(count - changes.height, FEWEST_TRIED)]
        before = texts.gather(batch)
        after = trigger.apply(before, rng)
        changes = pl.concat([changes, pl.DataFrame({"index": batch, "text": after}).filter(after != before)])
        tried += len(batch)
    return changes.head(count).sort("index")
