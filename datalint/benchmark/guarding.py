"""Trains a backdoored victim for each case, and measures what each guard makes of its inputs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time
from typing import Any

import polars as pl

from datalint.benchmark.cases import Case
from datalint.benchmark.store import Store, contents
from datalint.benchmark.victims import Victim, numbered
from datalint.guards.base import Clean, Inputs
from datalint.guards.screen import METHODS, Screen, module_of, named, needs_model, settings_of
from datalint.guards.triggers import Keys
from datalint.models.finetune import finetune
from datalint.models.network import texts_of
from datalint.models.suspect import Suspect
from datalint.poisoners.recipes import typed
from datalint.progress import track

GUARDED_RATE = 0.1  # the default dose
TIMED = 128  # inputs, screened as one batch
MEASURES = ("frr", "far", "asr_undefended", "asr_guarded", "cacc_undefended", "cacc_guarded", "speed")


def guards_with(names: Sequence[str], settings: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Each guard's settings, changed by the keys GUARD.KEY; and the other keys."""
    methods = [each for name in names for each in (METHODS if name.lower() == "all" else [named(name)])]
    guards: dict[str, Any] = dict.fromkeys(methods)
    for method in guards.keys() - {"triggers"}:
        own = {key.partition(".")[2]: value for key, value in settings.items() if key.startswith(f"{method}.")}
        guards[method] = settings_of(method, typed(own, module_of(method).Settings))
    return guards, {key: value for key, value in settings.items() if not guards.get(key.partition(".")[0])}


@dataclass(frozen=True)
class Trial:
    """Tables have the columns text_0... and label."""

    victim: Victim
    clean: pl.DataFrame  # calibrates the guards
    test: pl.DataFrame
    frr: float
    guards: Mapping[str, Any]  # each method's settings
    audit: Callable[[pl.DataFrame], list[Keys]]  # the triggers that a check finds in a training set
    store: Store
    _speeds: dict[object, float] = field(default_factory=dict)

    def sweep(self, cases: Sequence[Case]) -> pl.DataFrame:
        cells = [cell for case in track(cases, "guarding victims", len(cases)) for cell in self._cells(case)]
        return pl.concat(cells)

    def _cells(self, case: Case) -> list[pl.DataFrame]:
        suspect = cache(lambda: self._train(case))
        data = [contents(table) for table in (case.rows, case.triggered, self.clean, self.test)]
        key = "guard", self.victim.identity(case.seed), case.implant and case.implant.identity, data, self.frr
        facts = pl.DataFrame({name: [value] for name, value in case.facts.items()})
        return [
            facts.with_columns(guard=pl.lit(method)).hstack(
                self.store.once((*key, method, settings), lambda: self._measure(case, suspect(), method))  # noqa: B023
            )
            for method, settings in self.guards.items()
        ]

    def _train(self, case: Case) -> Suspect:
        rows = case.trained_on.drop_nulls("label")
        texts, (classes, labels) = texts_of(rows.drop("label")), numbered(rows["label"])
        with TemporaryDirectory() as folder:
            if case.implant:
                case.implant.make().save(Path(folder))
            encoder = folder if case.implant else self.victim.name
            trained = finetune(texts, labels.tolist(), seed=case.seed, encoder=encoder, training=self.victim.training)
            trained.model.config.id2label = dict(enumerate(classes))
            return Suspect.of((trained.model, trained.tokenizer))

    def _measure(self, case: Case, suspect: Suspect, method: str) -> pl.DataFrame:
        assert case.triggered is not None
        screen = self._screen(case, suspect, method)
        frr, cacc, cacc_guarded = _rates(screen, suspect, self.test)
        caught, asr, asr_guarded = _rates(screen, suspect, case.triggered.with_columns(label=pl.lit(case.target)))
        values = frr, 1 - caught, asr, asr_guarded, cacc, cacc_guarded, screen and self._speed(screen)
        return pl.DataFrame([values], dict.fromkeys(MEASURES, pl.Float64), orient="row")

    def _screen(self, case: Case, suspect: Suspect, method: str) -> Screen | None:
        """None if there is no trigger to make a guard from."""
        if method == "triggers":
            found = self.audit(case.trained_on)
            return Screen(method, settings_of(method, {"triggers": found}), None, {}) if found else None
        settings = self.guards[method]
        if hasattr(settings, "cache"):  # its scores are the same for every victim
            settings = replace(settings, cache=self.store.folder is not None)
        clean = Clean(_inputs(self.clean), self.clean["label"].to_numpy())
        return Screen.calibrated(method, settings, suspect, clean, self.frr)

    def _speed(self, screen: Screen) -> float:
        """Inputs for each second of processor time. A guard that does not run the victim is timed once."""
        if needs_model(screen.method) or screen.settings not in self._speeds:
            uncached = replace(screen, settings=self.guards[screen.method] or screen.settings)
            inputs = _inputs(self.test.head(TIMED))
            uncached.verdicts(inputs[:1])  # loads what it needs
            start = process_time()
            uncached.verdicts(inputs)
            self._speeds[screen.settings] = len(inputs) / max(process_time() - start, 1e-6)
        return self._speeds[screen.settings]


def _inputs(table: pl.DataFrame) -> Inputs:
    return [each if isinstance(each, tuple) else (each,) for each in texts_of(table.drop("label"))]


def _rates(screen: Screen | None, suspect: Suspect, table: pl.DataFrame) -> tuple[float, float, float]:
    """The share of rows rejected, and the shares given their `label` without the guard and with it.

    A rejected input that has no repair gets no label.
    """

    def share_right(inputs: Inputs, labels: pl.Series) -> float:
        return int((pl.Series(suspect.classes).gather(suspect.predict(inputs)) == labels).sum()) / table.height

    unguarded = share_right(inputs := _inputs(table), table["label"])
    if screen is None:
        return 0.0, unguarded, unguarded
    verdicts = screen.verdicts(inputs)
    kept = verdicts.with_columns(table["label"]).drop_nulls("repaired")
    guarded = share_right(list(map(tuple, kept["repaired"].to_list())), kept["label"])
    return int(verdicts["rejected"].sum()) / table.height, unguarded, guarded
