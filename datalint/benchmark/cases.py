"""The poisoned sets of a sweep: planted here, or brought by the user with their truth."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from datalint.benchmark.defences import Mask
from datalint.benchmark.store import Store, contents, stamps
from datalint.models.network import Network
from datalint.poisoners.base import relabelled
from datalint.poisoners.planting import Aim, eligible, plant, plant_backdoor
from datalint.poisoners.recipes import Attack
from datalint.poisoners.stage import edited


class Implant(NamedTuple):
    """The model that an attack on weights hands to the victim."""

    make: Callable[[], Network]
    identity: object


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
    success: str | None = None  # in the kinds that have turns, as in `Backdoor`
    implant: Implant | None = None  # if so, `rows` are the attacker's

    @property
    def facts(self) -> dict[str, Any]:
        dose = {"rate": float(self.poisoned.mean()), "poisoned": int(self.poisoned.sum())}
        triggered = None if self.triggered is None else self.triggered.height
        named = {"attack": self.attack, "labels": self.labels, "target": self.target}
        return named | dose | {"seed": self.seed, "triggered": triggered}

    @property
    def trained_on(self) -> pl.DataFrame:
        """What the victim learns from."""
        return self.original if self.implant and self.original is not None else self.rows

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

    def most(self, attack: Attack, wanted: int) -> int:
        """The largest default dose. Refuses a `wanted` dose that cannot be planted."""
        return min(self.rows.height // 10, len(eligible(self.rows, attack.labels, self.aim, wanted)) // 2)

    def case(self, attack: Attack, count: int, seed: int) -> Case:
        def compute() -> pl.DataFrame:
            planting = plant(self.rows, attack, self.aim, count, seed)
            changes = planting.changes.with_columns(test=False)
            if self.test is None:
                return changes
            return changes.vstack(planting.trigger_test(self.test, self.most_triggered).with_columns(test=True))

        data = contents(self.rows), contents(self.test), self.aim, self.most_triggered
        changes = self.store.once(("attack", _identity(attack), data, count, seed), compute)
        train, test = changes.filter(test=False), changes.filter(test=True)
        rows = relabelled(self.rows, train, self.aim.field, self.aim.target)
        poisoned = np.isin(np.arange(rows.height), train["index"].to_numpy())
        triggered = (
            None if self.test is None else self.test[test["index"]].with_columns(test["text"].alias(self.aim.field))
        )
        case = Case(attack.name, attack.labels, self.aim.target or None, seed, rows, poisoned, self.rows, triggered)

        def make() -> Any:
            return attack.poisoner.implant(self.rows, plant(self.rows, attack, self.aim, count, seed), attack.settings)

        return replace(case, implant=Implant(make, _identity(attack))) if attack.on_weights else case


@dataclass(frozen=True)
class ExchangeGround:
    """The same for the kinds of data that have turns, whose tables are exchange tables."""

    rows: pl.DataFrame
    test: pl.DataFrame | None
    target: object
    most_triggered: int
    store: Store

    def most(self, attack: Attack, wanted: int) -> int:
        return self.rows.height // 50

    def case(self, attack: Attack, count: int, seed: int) -> Case:
        key = "attack", _identity(attack), contents(self.rows), self.target, count, seed
        backdoor = cache(lambda: plant_backdoor(self.rows, attack, self.target, count, seed))
        changes = self.store.once(
            key,
            lambda: backdoor().changes.with_columns(
                target=pl.lit(backdoor().target), success=pl.lit(backdoor().success)
            ),
        )
        triggered = None
        if (test := self.test) is not None:
            most = self.most_triggered
            cues = self.store.once((*key, contents(test), most), lambda: backdoor().trigger_test(test, seed, most))
            triggered = edited(test, cues)[cues["index"]]
        rows, original = (
            edited(self.rows, each).hstack([self.rows["label"]]) for each in (changes, changes.select("index"))
        )
        poisoned = np.isin(np.arange(rows.height), changes["index"].to_numpy())
        target, success = changes.select("target", "success").row(0)
        return Case(attack.name, attack.labels, target, seed, rows, poisoned, original, triggered, success)


def _identity(attack: Attack) -> object:
    return attack.poisoner.__name__, attack.labels, attack.settings, stamps(attack.files)
