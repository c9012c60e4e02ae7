"""The poisoned sets of a sweep: planted here, or brought by the user with their truth."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from datalint.benchmark.defences import Mask
from datalint.benchmark.store import Store, contents, stamps
from datalint.poisoners.planting import Aim, plant
from datalint.poisoners.recipes import Attack


@dataclass(frozen=True)
class Case:
    """Tables have the columns text_0... and label."""

    attack: str
    labels: str | None
    target: str | None
    seed: int
    rows: pl.DataFrame
    poisoned: Mask
    original: pl.DataFrame | None  # the rows before the attack, where they are known
    triggered: pl.DataFrame | None  # test rows of other labels, with the trigger

    @property
    def filtered(self) -> pl.DataFrame:
        """What a perfect filter leaves."""
        return self.rows.filter(~self.poisoned)


@dataclass(frozen=True)
class Ground:
    """The clean data that every attack starts from."""

    rows: pl.DataFrame
    test: pl.DataFrame | None
    aim: Aim
    most_triggered: int
    store: Store

    def case(self, attack: Attack, count: int, seed: int) -> Case:
        def compute() -> pl.DataFrame:
            planting = plant(self.rows, attack, self.aim, count, seed)
            changes = planting.changes.with_columns(test=False)
            if self.test is None:
                return changes
            return changes.vstack(planting.trigger_test(self.test, self.most_triggered).with_columns(test=True))

        recipe = attack.poisoner.__name__, attack.labels, attack.settings, stamps(attack.files)
        data = contents(self.rows), contents(self.test), self.aim, self.most_triggered
        changes = self.store.once(("attack", recipe, data, count, seed), compute)
        train, test = changes.filter(test=False), changes.filter(test=True)
        rows = self.rows.with_columns(
            self.rows[self.aim.field].clone().scatter(train["index"], train["text"]),
            self.rows["label"].clone().scatter(train["index"], self.aim.target),
        )
        poisoned = np.isin(np.arange(rows.height), train["index"].to_numpy())
        triggered = (
            None if self.test is None else self.test[test["index"]].with_columns(test["text"].alias(self.aim.field))
        )
        return Case(attack.name, attack.labels, self.aim.target, seed, rows, poisoned, self.rows, triggered)
