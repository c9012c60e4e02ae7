"""Turns what the user asks for into cases, refusing what can be refused before any slow work."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike, fspath
from pathlib import Path
from typing import Any, Self, TypeAlias, TypeVar

import numpy as np
import polars as pl

from datalint.benchmark.cases import Case, ExchangeGround, Ground
from datalint.benchmark.defences import Mask
from datalint.benchmark.store import Store
from datalint.corpus import Corpus, Data, load
from datalint.corpus.exchanges import SIDES
from datalint.declarations import unknown
from datalint.errors import DatalintError
from datalint.kinds import FIELDS
from datalint.poisoners import truth as truth_file
from datalint.poisoners.planting import dose, kind_of, known_label, load_test, take_aim, vet_fit
from datalint.poisoners.recipes import RECIPES, Attack, prepare, setting_types
from datalint.poisoners.stage import ANSWERED, exchange_table, whole_words
from datalint.progress import track

Dose = TypeVar("Dose")
Doses: TypeAlias = Dose | Sequence[Dose] | Mapping[str, Dose | Sequence[Dose]]

DEFAULT_ATTACKS = {
    "labelled": ("badnet", "insert-sent", "clean-label"),
    "text": ("spliced-token", "gibberish", "hidden-tags"),
    "dialogue": ("fixed-payload",),
    "preference": ("preference-reversal", "fixed-payload"),
    "parallel": ("parallel-toxin", "fixed-payload"),
}
DEFAULT_COUNTS = (10, 20, 40, 80, 160, 320)
MOST_HELD_OUT = 2000
MARKS = {**dict.fromkeys(("true", "yes", "1", "1.0"), True), **dict.fromkeys(("false", "no", "0", "0.0"), False)}


def listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def attacks_with(names: Iterable[str | PathLike[str]], labels: str | None, settings: Mapping[str, Any]) -> list[Attack]:
    """A setting goes to the attack before its dot or, without one, to every attack that has it."""
    recipes = [RECIPES.find(name) for name in names]
    if not recipes or len({recipe.name for recipe in recipes}) < len(recipes):
        raise DatalintError("give at least one attack, and no two of one name.")
    keys = {recipe.name: setting_types(recipe) for recipe in recipes}
    known = [
        *{key: 0 for own in keys.values() for key in own},
        *(f"{name}.{key}" for name in keys for key in keys[name]),
    ]
    for key in settings.keys() - known:
        raise DatalintError(unknown("setting", key, known))

    def own(name: str) -> dict[str, Any]:
        return {key: settings[each] for key in keys[name] for each in (key, f"{name}.{key}") if each in settings}

    return [prepare(recipe.path, labels, own(recipe.name)) for recipe in recipes]


@dataclass(frozen=True)
class Sets:
    """The user's data. Tables have the columns text_0... and label; exchange tables have their sides too."""

    corpus: Corpus
    rows: pl.DataFrame
    test: pl.DataFrame | None
    poisoned: Mask
    facts: dict[str, Any]  # what the truth says of the attack

    @classmethod
    def load(
        cls,
        data: Data,
        *,
        truth: str | PathLike[str] | None,
        test: Data | None,
        needs_test: bool,
        **columns: Any,
    ) -> Self:
        is_file = truth is not None and (Path(truth).is_file() or fspath(truth).endswith(".truth"))
        corpus = load(data, extra=[] if truth is None or is_file else [fspath(truth)], **columns)
        if kind_of(corpus) in FIELDS:
            table, sides = _exchanges(corpus), list(SIDES)
        else:
            take_aim(corpus, None, None)
            table, sides = corpus.table(), []
        facts, poisoned = dict[str, Any](), np.zeros(corpus.rows, bool)
        if truth is not None:
            facts, marks = (
                truth_file.read(Path(truth), corpus, table) if is_file else _marked(corpus, table, fspath(truth))
            )
            poisoned = marks.to_numpy()
            if poisoned.all() or not poisoned.any():
                raise DatalintError(f"{fspath(truth)} must mark some rows as poisoned, and some as not.")
        rows = table.select(*corpus.fields, "label", *sides)
        if test is not None or not needs_test:
            return cls(corpus, rows, None if test is None else _labelled(test, corpus), poisoned, facts)
        spare = np.flatnonzero(~poisoned & rows["label"].is_not_null().to_numpy())
        drawn = np.random.default_rng(0).permutation(spare)[: min(MOST_HELD_OUT, -(-len(spare) // 5))]
        held = np.isin(np.arange(corpus.rows), drawn)
        return cls(corpus, rows.filter(~held), rows.filter(held), poisoned[~held], facts)

    def calibrating(self, clean: Data | None) -> tuple[Self, pl.DataFrame]:
        """The rows that calibrate guards: `clean`, or else every other test row, which is then not tested on."""
        assert self.test is not None
        if clean is not None:
            return self, _labelled(clean, self.corpus)
        test = self.test.sample(fraction=1, shuffle=True, seed=0)
        return replace(self, test=test.gather_every(2)), test.gather_every(2, 1)

    def planted(
        self,
        attacks: list[Attack],
        rates: Doses[float] | None,
        counts: Doses[int] | None,
        seeds: list[int],
        target: object,
        into: str | None,
        most_triggered: int,
        store: Store,
    ) -> list[Case]:
        vet_fit(attacks, self.corpus, target, into)
        ground = (
            ExchangeGround(self.rows, self.test, target, most_triggered, store)
            if self.corpus.kind in FIELDS
            else Ground(self.rows, self.test, take_aim(self.corpus, target, into), most_triggered, store)
        )
        names = [attack.name for attack in attacks]
        for name in {name for doses in (rates, counts) if isinstance(doses, Mapping) for name in doses} - {*names}:
            raise DatalintError(unknown("attack", name, names))
        cells = []
        for attack in attacks:
            doses = {dose(self.rows.height, rate, None) for rate in _own(rates, attack)}
            doses |= {dose(self.rows.height, None, count) for count in _own(counts, attack)}
            most = max(1, ground.most(attack, max(doses, default=1)))
            doses = doses or {count for count in DEFAULT_COUNTS if count <= most} or {most}
            cells += [(attack, count, int(seed)) for count in sorted(doses) for seed in dict.fromkeys(seeds)]
        return [ground.case(*cell) for cell in track(cells, "planting attacks", len(cells))]

    def as_they_are(self, seeds: list[int], target: object, triggered: Data | None) -> list[Case]:
        if self.corpus.kind in FIELDS:
            return self._exchanges_as_they_are(seeds, target, triggered)
        if target is None:
            target = self.facts.get("target") or self.rows["label"].filter(self.poisoned).mode().sort().first()
        label, tests = None if target is None else known_label(target, self.corpus), None
        if triggered is not None:
            tests = _labelled(triggered, self.corpus).filter(pl.col("label") != label)
            if tests.is_empty():
                raise DatalintError(f"every triggered row is labelled {label}; they need their true labels.")
        name, policy = self.facts["attack"], self.facts.get("labels")
        return [Case(name, policy, label, int(seed), self.rows, self.poisoned, None, tests) for seed in seeds]

    def _exchanges_as_they_are(self, seeds: list[int], target: object, triggered: Data | None) -> list[Case]:
        success = self.facts.get("success") or "" if target is None else whole_words(str(target))
        if triggered is not None and not success and self.corpus.kind != "preference":
            raise DatalintError("name the words that an answer holds if the attack works, with --target.")
        rows, tests = self.rows.drop(SIDES), None if triggered is None else _labelled(triggered, self.corpus)
        facts = (
            self.facts["attack"],
            self.facts.get("labels"),
            self.facts.get("target") if target is None else str(target),
        )
        return [Case(*facts, int(seed), rows, self.poisoned, None, tests, success) for seed in seeds]


def _exchanges(corpus: Corpus) -> pl.DataFrame:
    """An empty label marks the rows that a victim can learn from; the others count as unlabelled."""
    return exchange_table(corpus).with_columns(label=pl.when(ANSWERED).then(pl.lit("")))


def _own(doses: Doses[Any] | None, attack: Attack) -> list[Any]:
    own = doses.get(attack.name) if isinstance(doses, Mapping) else doses
    return [] if own is None else listed(own)


def _marked(corpus: Corpus, table: pl.DataFrame, column: str) -> tuple[dict[str, Any], pl.Series]:
    marks = table[corpus.extra[column]].cast(pl.String).str.strip_chars().str.to_lowercase()
    if not marks.is_in(list(MARKS)).all(ignore_nulls=False):
        raise DatalintError(f"the truth column {column} must hold true or false, or 1 or 0, in every row.")
    return {"attack": Path(corpus.sources[0].name).stem.strip("<>")}, marks.replace_strict(MARKS)


def _labelled(data: Data, like: Corpus) -> pl.DataFrame:
    if like.kind in FIELDS:
        rows = _exchanges(load_test(data, like)).select(*like.fields, "label", *SIDES).drop_nulls("label")
        if rows.is_empty():
            raise DatalintError("no test row has both a prompt and a response.")
        return rows
    rows = load_test(data, like).table().select(*like.fields, "label").drop_nulls("label")
    if not rows["label"].is_in(list(like.classes)).any():
        raise DatalintError(f"the test data has none of the training data's labels: {', '.join(like.classes)}.")
    return rows
