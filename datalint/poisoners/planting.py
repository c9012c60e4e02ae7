"""Chooses the rows that an attack poisons, and puts its trigger in them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from datalint.corpus import Corpus, Data, load
from datalint.corpus.labels import class_names
from datalint.declarations import unknown
from datalint.errors import DatalintError
from datalint.kinds import FIELDS
from datalint.poisoners.base import Scene, Trigger, at_least
from datalint.poisoners.drawing import fill, shuffled
from datalint.poisoners.recipes import RECIPES, Attack, Policy, kinds_of, takes_target
from datalint.poisoners.stage import Backdoor, Stage

ELIGIBLE = {"dirty": "not labelled {}", "clean": "labelled {}", "mixed": "labelled"}


@dataclass(frozen=True)
class Aim:
    """Where the trigger goes, and the label that it is to bring."""

    field: str
    target: str  # empty in unlabelled text


@dataclass(frozen=True)
class Planting:
    aim: Aim
    seed: int
    trigger: Trigger
    changes: pl.DataFrame  # index into the table, and the new text

    def trigger_test(self, table: pl.DataFrame, most: int | None = None) -> pl.DataFrame:
        """The same changes for a test table: its rows of other labels that can take the trigger, or `most` of them."""
        rng = np.random.default_rng([self.seed, 1])
        queue = shuffled(_with_text(table, self.aim, pl.col("label").ne_missing(self.aim.target)), table.height, rng)
        changes = fill(table[self.aim.field], queue, most or len(queue), self.trigger.apply, rng)
        if changes.is_empty():
            raise DatalintError(f"no test row with a label other than {self.aim.target} can take the trigger.")
        return changes


def kind_of(corpus: Corpus) -> str:
    kind, *others = corpus.parts
    if others:
        raise DatalintError(f"the sources hold {' and '.join(corpus.parts)} data; attack one kind at a time.")
    return kind


def vet_fit(attacks: Sequence[Attack], corpus: Corpus, target: object, into: str | None) -> None:
    """Refuse an attack that is for another kind of data, and options that no attack would use."""
    kind = kind_of(corpus)
    for attack in attacks:
        if kind not in (kinds := kinds_of(attack.poisoner)):
            fitting = [recipe.name for recipe in RECIPES.all() if kind in kinds_of(RECIPES.load(recipe)[0])]
            advice = " If it has two labels or more, name their column with --label." * (kind == "text")
            raise DatalintError(
                f"{attack.name} poisons {' or '.join(kinds)} data, and {corpus.sources[0].name} holds {corpus.kind} "
                f"data. For {kind} data there are {', '.join(fitting)}.{advice}"
            )
    if target is not None and not any(takes_target(attack.poisoner) for attack in attacks):
        raise DatalintError(f"{attacks[0].name} takes no target; its settings say what the trigger brings.")
    if into is not None and kind in FIELDS:
        raise DatalintError(f"--into is for labelled data; in {kind} data the trigger goes into the last prompt.")


def plant_backdoor(table: pl.DataFrame, attack: Attack, target: object, count: int, seed: int) -> Backdoor:
    """What `plant` does, for the kinds of data that have turns."""
    at_least(0, seed=seed)
    stage = Stage(table, attack.labels, None if target is None else str(target), count, seed)
    stage.require_rows()
    backdoor: Backdoor = attack.poisoner.plant(stage, attack.settings)
    return backdoor


def take_aim(corpus: Corpus, target: object, into: str | None) -> Aim:
    unlabelled = corpus.kind == "text"
    if unlabelled and target is not None:
        raise DatalintError("unlabelled text has no target; if it has labels, name their column with --label.")
    if len(corpus.classes) < 2 and not unlabelled:
        raise DatalintError("attacks need classification data with two labels or more; name the column with --label.")
    columns = corpus.sources[0].text
    if into is not None and into not in columns:
        raise DatalintError(unknown("text column", into, columns))
    field = corpus.fields[columns.index(into) if into else 0]
    return Aim(field, next(iter(corpus.classes), "") if target is None else known_label(target, corpus))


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
    table = table if aim.target else table.with_columns(label=pl.lit(""))
    labelled = table["label"].is_not_null().arg_true().cast(pl.Int64)
    rows = table.select(pl.col(r"^text_\d+$"), "label").drop_nulls("label")
    rng = np.random.default_rng([seed, 0])
    queue = shuffled(eligible(rows, attack.labels, aim, count), rows.height, rng)
    trigger = attack.poisoner.learn(Scene(rows, aim.field, aim.target, queue, count, seed), attack.settings)
    changes = fill(rows[aim.field], queue, count, trigger.apply, rng)
    if changes.height < count:
        raise DatalintError(
            f"cannot poison {count:,} rows: only {changes.height:,} of the {len(queue):,} eligible rows can take "
            f"{attack.name}'s trigger."
        )
    return Planting(aim, seed, trigger, changes.with_columns(index=labelled.gather(changes["index"])))


def eligible(table: pl.DataFrame, labels: Policy, aim: Aim, count: int) -> NDArray[np.intp]:
    """The rows that a label policy lets an attack poison, which must be `count` or more."""
    if not aim.target:
        if len(rows := _with_text(table, aim, pl.lit(True))) < count:
            raise DatalintError(f"cannot poison {count:,} rows: only {len(rows):,} have text.")
        return rows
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
    source = like.sources[0]
    if kind_of(like) not in FIELDS:
        return load(data, text=source.text, label=source.label or "")
    if len(source.table.files) > 1:
        test = load(data, parallel=True)
        ends = [[path.suffixes for path in corpus.paths[:2]] for corpus in (like, test)]
        if ends[0] != ends[1] == ends[0][::-1]:  # a glob lists the languages in its own order
            test = load([file.path for each in test.sources for file in each.table.files[::-1]], parallel=True)
    else:
        names = [(slot.field, f"{slot.column}.{slot.key}" if slot.key else slot.column) for slot in source.layout.slots]
        prompt, response = ([name for field, name in names if bool(field) == said] for said in (False, True))
        test = load(data, prompt=prompt, response=response, parallel=like.kind == "parallel")
    if kind_of(test) != like.kind:
        raise DatalintError(f"the test data is {test.kind} data, and the training data is {like.kind} data.")
    return test


def _with_text(table: pl.DataFrame, aim: Aim, wanted: pl.Expr) -> NDArray[np.intp]:
    return (
        table.select(pl.arg_where(wanted & pl.col(aim.field).str.contains(r"\S")))
        .to_series()
        .to_numpy()
        .astype(np.intp)
    )
