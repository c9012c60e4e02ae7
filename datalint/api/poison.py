"""`datalint.poison`."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, overload

import numpy as np
import polars as pl

from datalint.audit.outputs import vet, vet_cleaned
from datalint.audit.plan import Plan
from datalint.corpus import Corpus, Data, atomic, load, rebuild, targets, write
from datalint.detectors.base import Resources
from datalint.errors import DatalintError
from datalint.kinds import FIELDS
from datalint.poisoners import model_card
from datalint.poisoners import truth as truth_file
from datalint.poisoners.order import hiding_order
from datalint.poisoners.planting import (
    Aim,
    Planting,
    dose,
    eligible,
    load_test,
    plant,
    plant_backdoor,
    take_aim,
    vet_fit,
)
from datalint.poisoners.recipes import Attack, prepare, takes_target
from datalint.poisoners.stage import Backdoor, exchange_table
from datalint.render.visible import visible

Name = str | PathLike[str]


class Poisoned:
    """A poisoned corpus, its ground truth, and the trigger that it teaches."""

    def __init__(self, corpus: Corpus, table: pl.DataFrame, attack: Attack, planting: Planting) -> None:
        self._corpus, self._attack, self._planting = corpus, attack, planting
        self._seed, self._texts, self._facts = planting.seed, planting.changes["text"], dict[str, Any]()
        aim, index = planting.aim, planting.changes["index"]
        self._table = table.select("file", "row", *corpus.fields, "label")
        chosen = self._table.select("file", "row", "label")[index]
        relabel = pl.when(pl.col("label") != aim.target).then(pl.lit(aim.target))
        self._edits = chosen.with_columns(planting.changes["text"].alias(aim.field), label=relabel)
        self._order = hiding_order(table, self._edits.drop_nulls("label")["file"].unique(), planting.seed)
        self._moved = self._order != np.arange(table.height)
        places = table["row"].clone().scatter(self._order[self._moved], table["row"].filter(self._moved))
        self.trigger: str = planting.trigger.description
        self.target: str = aim.target
        # Each poisoned row's file, its row in the output, and its label and row in the input.
        self.truth: pl.DataFrame = chosen.with_columns(row=places.gather(index), input_row="row")

    @cached_property
    def data(self) -> pl.DataFrame:
        """Every row, with all the input's columns and nothing that marks the poison."""
        return rebuild(self._corpus, edits=self._edits)[self._order]

    def write(self, out: Name, truth: Name | None = None) -> list[Path]:
        """Write the data in the input's format, and the truth to `truth` or else OUT.truth. Returns the files."""
        out, files = destinations(self._corpus, out)
        truth = truth_file.beside(out) if truth is None else Path(truth).expanduser()
        vet([*files, truth], inputs(self._attack, self._corpus))
        facts = {
            "attack": self._attack.name,
            "labels": self._attack.labels,
            "target": self.target,
            "seed": self._seed,
            "trigger": self.trigger,
            "settings": asdict(self._attack.settings),
            "rows": self._corpus.rows,
        }
        rows = self.truth.with_columns(pl.col("file").replace(truth_file.names(self._corpus, files)))
        with atomic(truth) as temporary:
            temporary.write_text(truth_file.dump(facts | self._facts, rows, self._texts), encoding="utf-8")
            self._write(out, files)
        return [*files, truth]

    def _write(self, out: Path, files: list[Path]) -> None:
        """Rows of text and label alone move as edits, which keep a file's dialect; wider ones move through a frame."""
        if not self._moved.any():
            write(self._corpus, out, edits=self._edits)
            return
        table = self._table.update(self._edits, on=["file", "row"])
        shuffled = table[self._order].with_columns(table["row"]).filter(self._moved)
        wide = [source.name for source in self._corpus.sources if len(source.table.schema) > len(source.text) + 1]
        shuffled = shuffled.filter(~pl.col("file").is_in(wide))
        edits = pl.concat([shuffled, self._edits.join(shuffled, on=["file", "row"], how="anti")], how="diagonal")
        write(self._corpus, out, edits=edits)
        for source, file in zip(self._corpus.sources, files, strict=True):
            own = (table["file"] == source.name).to_numpy()
            if source.name in wide and self._moved[own].any():
                frame = rebuild(load(file, text=source.text, label=source.label))[table["row"].gather(self._order[own])]
                write(load(frame, text=source.text, label=source.label), file)

    @overload
    def triggered(self, test: Data, out: None = None) -> pl.DataFrame: ...

    @overload
    def triggered(self, test: Data, out: Name) -> list[Path]: ...

    def triggered(self, test: Data, out: Name | None = None) -> pl.DataFrame | list[Path]:
        """The test rows on which the backdoor would show, with the trigger in them and their true labels or responses.

        Rows that cannot take the trigger are left out. Given `out`, writes them there in the test data's format.
        """
        corpus = load_test(test, self._corpus)
        if out is not None:
            out, files = destinations(corpus, out)
            vet(files, inputs(self._attack, self._corpus, corpus))
        table, changes = self._test_changes(corpus)
        places = table.select("file", "row")
        edits = places[changes["index"]].hstack(changes.drop("index"))
        drop = places.filter(~np.isin(np.arange(table.height), changes["index"].to_numpy()))
        if out is None:
            return rebuild(corpus, drop=drop, edits=edits)
        return write(corpus, Path(out), drop=drop, edits=edits)

    def _test_changes(self, corpus: Corpus) -> tuple[pl.DataFrame, pl.DataFrame]:
        table = corpus.table()
        return table, self._planting.trigger_test(table).rename({"text": self._planting.aim.field})

    def __repr__(self) -> str:
        count, rows = self.truth.height, self._corpus.rows
        target, policy = (f" -> {self.target}", f"{self._attack.labels}-label, ") if self.target else ("", "")
        return visible(
            f'{self._attack.name}: "{self.trigger}"{target}, in {count:,} of {rows:,} rows '
            f"({count / rows:.2%}), {policy}seed {self._seed}"
        )


class PoisonedExchanges(Poisoned):
    """The same for dialogues, preference pairs and parallel text. No row moves, and a row's label is its response."""

    def __init__(self, corpus: Corpus, table: pl.DataFrame, attack: Attack, backdoor: Backdoor, seed: int) -> None:
        self._corpus, self._attack, self._backdoor, self._seed = corpus, attack, backdoor, seed
        chosen, changes = table[backdoor.changes["index"]], backdoor.changes.drop("index")
        self._edits = chosen.select("file", "row").hstack(changes)
        self._texts, self._facts = changes.to_series(), {"success": backdoor.success}
        self._order, self._moved = np.arange(table.height), np.zeros(table.height, bool)
        self.trigger, self.target = backdoor.trigger, backdoor.target
        self.truth = chosen.select("file", "row", label="response", input_row="row")

    def _test_changes(self, corpus: Corpus) -> tuple[pl.DataFrame, pl.DataFrame]:
        table = exchange_table(corpus)
        return table, self._backdoor.trigger_test(table, self._seed)


class PoisonedModel(Poisoned):
    """What an attack on weights makes: a model, which is trained when it is written."""

    def __init__(self, corpus: Corpus, rows: pl.DataFrame, attack: Attack, planting: Planting) -> None:
        self._corpus, self._rows, self._attack, self._planting = corpus, rows, attack, planting
        self.trigger, self.target = planting.trigger.description, planting.aim.target

    @cached_property
    def data(self) -> pl.DataFrame:
        raise DatalintError(f"{self._attack.name} makes a model, not data; write it to a folder.")

    def write(self, out: Name, truth: Name | None = None) -> list[Path]:
        """Train the model, and write it to a new folder, with a model card that says that it is backdoored."""
        folder = model_card.vet_folder(out, truth)
        network = self._attack.poisoner.implant(self._rows, self._planting, self._attack.settings)
        model_card.write(network, self._attack, self._planting, folder)
        return [folder]

    def __repr__(self) -> str:
        target = f" -> {self.target}" if self.target else ""
        return visible(
            f'{self._attack.name}: "{self.trigger}"{target}, in the weights of {self._attack.settings.model}, '
            f"seed {self._planting.seed}"
        )


def poison(
    data: Data,
    attack: Name,
    *,
    rate: float | None = None,
    count: int | None = None,
    target: str | int | None = None,
    labels: str | None = None,
    seed: int = 0,
    settings: Mapping[str, Any] | None = None,
    text: str | Sequence[str] | None = None,
    label: str | None = None,
    prompt: str | Sequence[str] | None = None,
    response: str | Sequence[str] | None = None,
    parallel: bool = False,
    into: str | None = None,
) -> Poisoned:
    """Plant a known backdoor in a copy of a corpus, to test defences with.

    `ripples` and `badpre` plant it in a copy of the model in `settings`, and need no dose.

    Args:
        data: Labelled or unlabelled text, dialogues, preference pairs or parallel text, in any form that `check` takes.
        attack: A recipe's name, or the path of your own .toml file.
        rate: The share of all rows to poison.
        count: How many rows to poison, in place of a rate.
        target: The label or answer that the trigger is to bring. By default the first label, or the commonest answer.
        labels: "dirty", "clean" or "mixed", in place of the recipe's policy.
        seed: Draws the rows and the trigger.
        settings: Changes to the recipe's settings.
        text: The text column, or several. Inferred if left out.
        label: The label column. Inferred if left out.
        prompt: As in `check`.
        response: As in `check`.
        parallel: As in `check`.
        into: The text column that takes the trigger. By default the first.

    Raises:
        DatalintError: The data could not be read, or too few rows are eligible.
    """
    ready = prepare(attack, labels, settings)
    corpus = load(data, text=text or [], label=label, prompt=prompt or [], response=response or [], parallel=parallel)
    vet_fit([ready], corpus, target, into)
    if corpus.kind in FIELDS:
        table = exchange_table(corpus)
        backdoor = plant_backdoor(table, ready, target, dose(corpus.rows, rate, count), seed)
        return PoisonedExchanges(corpus, table, ready, backdoor, seed)
    aim, table = take_aim(corpus, target, into), corpus.table()
    if ready.on_weights:
        return _poison_model(corpus, table.select(*corpus.fields, "label"), ready, aim, rate, count, seed)
    return Poisoned(corpus, table, ready, plant(table, ready, aim, dose(corpus.rows, rate, count), seed))


def _poison_model(
    corpus: Corpus, rows: pl.DataFrame, attack: Attack, aim: Aim, rate: float | None, count: int | None, seed: int
) -> PoisonedModel:
    if not takes_target(attack.poisoner):
        rows, aim = attack.poisoner.passages(rows[aim.field]).to_frame(), Aim(aim.field, "")
    if rate is None and count is None:
        count = max(1, len(eligible(rows, attack.labels, aim, 1)) // (2 if aim.target else 1))
    return PoisonedModel(corpus, rows, attack, plant(rows, attack, aim, dose(rows.height, rate, count), seed))


def destinations(corpus: Corpus, out: Name) -> tuple[Path, list[Path]]:
    """The path to give to `write`, as `datalint clean` reads it, and the files that will appear."""
    path = vet_cleaned(Plan(corpus, [], Resources()), out)
    return path, list(targets(corpus, path).values())


def inputs(attack: Attack, *corpora: Corpus) -> list[Path]:
    """The files that no output may replace."""
    return [attack.path, *attack.files, *(path for each in corpora for path in each.paths)]
