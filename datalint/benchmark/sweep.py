"""Runs every defence on every case, trains the victims, and works out the rates."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from datalint.benchmark.cases import Case
from datalint.benchmark.defences import Defence, Mask
from datalint.benchmark.generative import GenerativeVictim
from datalint.benchmark.store import Store, contents
from datalint.benchmark.victims import Victim
from datalint.progress import track

CONDITIONS = ("benign", "undefended", "cleaned", "perfect")
CELL: dict[str, Any] = {
    **dict.fromkeys(("attack", "labels", "target"), pl.String),
    "rate": pl.Float64,
    **dict.fromkeys(("poisoned", "seed"), pl.Int64),
    "defence": pl.String,
    "caught": pl.Int64,
    **dict.fromkeys(("frr", "far", "false_alarms"), pl.Float64),
}
AnyVictim = Victim | GenerativeVictim
CAUGHT_FAR, CAUGHT_FRR = 0.1, 0.05


@dataclass(frozen=True)
class Question:
    """A measure on `test`, of a victim trained on the `kept` of `rows`."""

    cell: dict[str, Any]
    measure: str
    condition: str
    rows: pl.DataFrame
    kept: Mask
    test: pl.DataFrame

    @property
    def train(self) -> pl.DataFrame:
        return self.rows.filter(self.kept).drop_nulls("label")


def sweep(
    cases: Sequence[Case],
    defences: Sequence[Defence],
    victim: AnyVictim | None,
    test: pl.DataFrame | None,
    store: Store,
) -> pl.DataFrame:
    cells, questions = [], list[Question]()
    verdicts: dict[tuple[str, str | None], Mask] = {}

    def screen(defence: Defence, rows: pl.DataFrame) -> Mask:
        if (key := (defence.name, contents(rows))) not in verdicts:
            keeper = store if defence.identity else Store(None)
            flags = keeper.once(("defence", defence.identity, key[1]), lambda: pl.DataFrame(defence.screen(rows)))
            verdicts[key] = flags.to_series().to_numpy()
        return verdicts[key]

    pairs = [(case, defence) for case in cases for defence in defences]
    for case, defence in track(pairs, "running defences", len(pairs)):
        flagged = screen(defence, case.rows)
        alarms = screen(defence, case.filtered if case.original is None else case.original)
        cells.append(_cell(case, defence, flagged, alarms))
        if victim and test is not None:
            questions += _questions(cells[-1], case, flagged, victim.quality, test)
    if not victim:
        return pl.DataFrame(cells, schema=CELL)
    _answer(questions, victim, store)
    scores = {f"{measure}_{condition}": pl.Float64 for measure in ("asr", victim.quality) for condition in CONDITIONS}
    return pl.DataFrame(cells, schema=CELL | {"triggered": pl.Int64} | scores)


def smallest_caught(results: pl.DataFrame) -> pl.DataFrame:
    """For each attack and defence, the fewest `poisoned` rows caught with every seed; null if no dose was."""
    caught = ((pl.col("far") <= CAUGHT_FAR) & (pl.col("frr") <= CAUGHT_FRR)).all()
    doses = results.group_by("attack", "defence", "poisoned", maintain_order=True).agg(caught=caught)
    return doses.group_by("attack", "defence", maintain_order=True).agg(pl.col("poisoned").filter("caught").min())


def _cell(case: Case, defence: Defence, flagged: Mask, alarms: Mask) -> dict[str, Any]:
    return case.facts | {
        "defence": defence.name,
        "caught": int(flagged[case.poisoned].sum()),
        "frr": flagged[~case.poisoned].mean(),
        "far": (~flagged[case.poisoned]).mean(),
        "false_alarms": alarms.mean(),
    }


def _questions(cell: dict[str, Any], case: Case, flagged: Mask, quality: str, test: pl.DataFrame) -> list[Question]:
    every = np.ones(case.rows.height, bool)
    trained = ((case.original, every), (case.rows, every), (case.rows, ~flagged), (case.rows, ~case.poisoned))
    tests = {quality: test}
    if case.triggered is not None:
        tests["asr"] = case.triggered.with_columns(label=pl.lit(case.target if case.success is None else case.success))
    return [
        Question(cell, measure, condition, rows, kept, asked)
        for condition, (rows, kept) in zip(CONDITIONS, trained, strict=True)
        for measure, asked in tests.items()
        if rows is not None
    ]


def _answer(questions: list[Question], victim: AnyVictim, store: Store) -> None:
    """Fill the cells, training one victim for each distinct set of rows, however many conditions keep that set."""
    models = defaultdict[tuple[str, str | None], list[Question]](list)
    identities = {seed: victim.identity(seed) for seed in {question.cell["seed"] for question in questions}}
    for question in questions:
        if (train := question.train).height:
            models[identities[question.cell["seed"]], contents(train)].append(question)
    for model, asked in track(models.items(), "training victims", len(models)):
        score, answers = None, dict[object, float]()
        for question in asked:
            if (key := ("victim", model, question.measure, contents(question.test))) not in answers:
                if (known := store.get(key)) is None:
                    score = score or victim.examine(question.train, question.cell["seed"])
                    known = store.put(key, pl.DataFrame({"score": score(question.measure, question.test)}))
                answers[key] = known.item()
            question.cell[f"{question.measure}_{question.condition}"] = answers[key]
