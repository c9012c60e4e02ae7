"""`datalint.bench`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from datalint.api.check import check
from datalint.audit.rules import choose
from datalint.benchmark import defences as peers
from datalint.benchmark.cases import Case
from datalint.benchmark.defences import Defence
from datalint.benchmark.generative import GenerativeVictim
from datalint.benchmark.guarding import GUARDED_RATE, Trial, guards_with
from datalint.benchmark.plan import DEFAULT_ATTACKS, Doses, Sets, attacks_with, listed
from datalint.benchmark.store import Store, stamps
from datalint.benchmark.sweep import AnyVictim, smallest_caught, sweep
from datalint.benchmark.victims import LINEAR, Victim
from datalint.corpus import Corpus, Data
from datalint.errors import DatalintError
from datalint.features.cache import cache_folder
from datalint.guards.screen import DEFAULT_FRR, require_enough
from datalint.guards.triggers import Keys, of_findings
from datalint.kinds import FIELDS
from datalint.models.finetune import Training
from datalint.poisoners.base import at_least
from datalint.poisoners.recipes import Attack, takes_target
from datalint.render.bench import as_guard_table, as_plot, as_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Name = str | PathLike[str]
Detector = Callable[[pl.DataFrame], Any]


@dataclass(frozen=True, repr=False)
class Bench:
    """The outcome of a sweep. Print it for a table."""

    results: pl.DataFrame  # one line per attack, dose, seed and defence; rates are shares from 0 to 1

    @property
    def smallest(self) -> pl.DataFrame:
        """For each attack and defence, the fewest `poisoned` rows at which FAR was at most 10% and FRR 5%."""
        return smallest_caught(self.results)

    def table(self) -> str:
        """The means over seeds and the smallest doses caught, in Markdown."""
        return as_table(self.results, self.smallest)

    def plot(self) -> "Figure":
        """For each attack, the poison caught and the ASR against the dose."""
        return as_plot(self.results)

    def __repr__(self) -> str:
        return self.table()

    def _repr_markdown_(self) -> str:
        return self.table()


class GuardBench(Bench):
    """The same for guards. `results` has a line per attack, dose, seed and guard."""

    @property
    def smallest(self) -> pl.DataFrame:
        raise DatalintError("the smallest dose caught is a measure of training-set defences, not of guards.")

    def table(self) -> str:
        return as_guard_table(self.results)

    def plot(self) -> "Figure":
        raise DatalintError("guards have a table, and no plot.")


def bench(
    data: Data,
    *,
    attacks: Name | Sequence[Name] | None = None,
    rates: Doses[float] | None = None,
    counts: Doses[int] | None = None,
    seeds: int | Sequence[int] = 0,
    defences: Name | Detector | Sequence[Name | Detector] | Mapping[str, Name | Detector] = "default",
    guards: str | Sequence[str] | None = None,
    clean: Data | None = None,
    frr: float | None = None,
    target: str | int | None = None,
    labels: str | None = None,
    settings: Mapping[str, Any] | None = None,
    truth: Name | None = None,
    victim: Name | None = None,
    epochs: int = Training.epochs,
    learning_rate: float = Training.rate,
    test: Data | None = None,
    triggered: Data | None = None,
    most_triggered: int = 1000,
    text: str | Sequence[str] | None = None,
    label: str | None = None,
    prompt: str | Sequence[str] | None = None,
    response: str | Sequence[str] | None = None,
    parallel: bool = False,
    into: str | None = None,
    encoder: Name | None = None,
    parser: str | None = None,
    cache: Name | bool = True,
) -> Bench:
    """Poison a corpus in several ways, and measure what each defence makes of it.

    Args:
        data: A clean training set or, with `truth`, a poisoned one, in any form that `check` takes.
        attacks: Recipe names or .toml paths. By default, some that fit the data and need no model.
        rates: Shares of the rows to poison, or a mapping from each attack's name to its own.
        counts: Numbers of rows to poison, likewise. Without either, 10, 20, 40... up to a tenth of the rows.
        seeds: Each draws the rows, the trigger and the victim's start.
        defences: "default", "deep", rule names or paths, "cleanlab", "MODULE:FUNCTION", or functions from a frame of
            the text and label columns to a Boolean for each row. A mapping names them.
        guards: Test-time guards, or "all", to measure in place of the defences. They need a Hugging Face victim.
        clean: The rows that calibrate the guards. By default half of the test rows.
        frr: The share of clean inputs that the guards are to reject. By default 0.03.
        target: The label or answer that the trigger is to bring, as in `poison`.
        labels: "dirty", "clean" or "mixed", in place of each recipe's policy.
        settings: Changes to the recipes, as {"times": 3} for all that have the setting or {"badnet.times": 3} for one.
        truth: For data that is poisoned already: its truth file, or its Boolean column that marks the poison.
        victim: "linear", or a Hugging Face encoder, to measure ASR and CACC with. For dialogues, preference pairs
            and parallel text, an encoder-decoder.
        epochs: For a Hugging Face victim.
        learning_rate: For a Hugging Face victim.
        test: Clean test data for the victim. Without it, a fifth of the clean rows is held out, 2,000 at most.
        triggered: With `truth`, test data that carries the trigger and has its true labels.
        most_triggered: The most test rows that each attack triggers.
        text: The text column, or several. Inferred if left out.
        label: The label column. Inferred if left out.
        prompt: As in `check`.
        response: As in `check`.
        parallel: As in `check`.
        into: The text column that takes the trigger. By default the first.
        encoder: For the rules, as in `check`.
        parser: For the rules, as in `check`.
        cache: The folder that keeps finished work; True for the user's cache folder, False for none.

    Raises:
        DatalintError: The data could not be read, an attack has too few eligible rows, or a defence could not run.
    """
    at_least(1, epochs=epochs, most_triggered=most_triggered)
    at_least(1e-9, learning_rate=learning_rate)
    if victim is None and (test is not None or triggered is not None):
        raise DatalintError("test data is for a victim; name one, such as linear.")
    planned = {"attacks": attacks, "rates": rates, "counts": counts, "labels": labels, "settings": settings or None}
    if truth is not None and (unused := [name for name, value in planned.items() if value is not None]):
        raise DatalintError(f"data with a truth is poisoned already, so {unused[0]} cannot be chosen.")
    if truth is None and triggered is not None:
        raise DatalintError("a triggered test set goes with a truth; planted attacks trigger their own.")

    if guards is None and (clean is not None or frr is not None):
        raise DatalintError("clean data and an FRR are for guards; name some.")
    if guards is not None and victim in (None, LINEAR):
        raise DatalintError("guards need a victim that is a Hugging Face encoder.")

    columns = {"text": text or [], "label": label, "prompt": prompt or [], "response": response or []}
    sets = Sets.load(data, truth=truth, test=test, needs_test=victim is not None, parallel=parallel, **columns)
    kind, training = sets.corpus.kind, Training(epochs=epochs, rate=learning_rate)
    names = DEFAULT_ATTACKS[kind] if attacks is None else listed(attacks)
    methods, settings = guards_with([] if guards is None else listed(guards), settings or {})
    ready = [] if truth else [_vetted(each, methods, victim) for each in attacks_with(names, labels, settings)]
    model: AnyVictim | None = None
    if victim is not None:
        if kind == "text":
            raise DatalintError("no victim learns from unlabelled text; leave it out, or name the column with --label.")
        model = GenerativeVictim(fspath(victim), training, kind) if kind in FIELDS else Victim(fspath(victim), training)
        model.identity(0)  # a wrong name should fail before the attacks run
    store = Store(cache_folder() / "bench" if cache is True else Path(cache) if cache else None)

    def cases(sets: Sets, rates: Doses[float] | None) -> list[Case]:
        if truth is None:
            return sets.planted(ready, rates, counts, listed(seeds), target, into, most_triggered, store)
        return sets.as_they_are(listed(seeds), target, triggered)

    if guards is not None:
        if not isinstance(model, Victim) or not methods or not listed(seeds) or (truth and triggered is None):
            raise DatalintError("guards need labelled data, a seed and, with a truth, triggered test data.")
        (sets, reference), frr = sets.calibrating(clean), DEFAULT_FRR if frr is None else frr
        require_enough(reference.height, frr)
        assert sets.test is not None
        trial = Trial(model, reference, sets.test, frr, methods, _found_triggers, store)
        return GuardBench(trial.sweep(cases(sets, GUARDED_RATE if rates is None and counts is None else rates)))
    given = defences.items() if isinstance(defences, Mapping) else [(None, each) for each in listed(defences)]
    resources = {"encoder": encoder and fspath(encoder), "parser": parser}
    screens = [_defence(each, sets.corpus, resources) for _, each in given]
    screens = [replace(screen, name=name or screen.name) for screen, (name, _) in zip(screens, given, strict=True)]
    if len({screen.name for screen in screens}) != len(screens) or not screens or not listed(seeds):
        raise DatalintError("give at least one seed and one defence, and no two defences of one name.")
    return Bench(sweep(cases(sets, rates), screens, model, sets.test, store))


def _vetted(attack: Attack, guards: Mapping[str, Any], victim: Name | None) -> Attack:
    """An attack on weights starts from the victim's encoder, unless it names another."""
    if not attack.on_weights:
        return attack
    if not takes_target(attack.poisoner):
        raise DatalintError(f"{attack.name} has no target, and so no ASR to measure; run it with `datalint poison`.")
    if not guards or victim is None:
        raise DatalintError(f"{attack.name} leaves the training data clean, so only guards can be measured against it.")
    return replace(attack, settings=replace(attack.settings, model=attack.settings.model or fspath(victim)))


def _found_triggers(rows: pl.DataFrame) -> list[Keys]:
    return of_findings(check(rows, text=rows.drop("label").columns, label="label").findings.to_dicts())[0]


def _defence(given: Name | Detector, corpus: Corpus, resources: dict[str, Any]) -> Defence:
    if not callable(given):
        name = fspath(given)
        if name.lower() == "cleanlab":
            if corpus.kind != "labelled":
                raise DatalintError(f"cleanlab needs labels, which {corpus.kind} data does not have.")
            return peers.cleanlab()
        if ":" not in name or name.lower().endswith(".toml"):
            return _rules(name, corpus, resources)
    detector = given if callable(given) else peers.imported(fspath(given))
    source = corpus.sources[0]
    names = FIELDS.get(corpus.kind) or (*source.text, *[source.label or "label"] * bool(corpus.classes))
    columns = [pl.col(column).alias(name) for column, name in zip((*corpus.fields, "label"), names, strict=False)]
    return Defence(getattr(detector, "__name__", type(detector).__name__), lambda rows: detector(rows.select(columns)))


def _rules(name: str, corpus: Corpus, resources: dict[str, Any]) -> Defence:
    """What `datalint clean` would remove; for a rule that can only warn, the rows of its warnings."""
    select, deep = None if name.lower() in ("default", "deep") else [Path(name)], name.lower() == "deep"
    rules = choose(select, deep=deep)
    resources = resources if select or deep else {}
    columns: dict[str, Any] = {"text": corpus.fields, "label": "label" if corpus.classes else ""}
    if corpus.kind in FIELDS:
        columns = {"prompt": corpus.fields[0], "response": corpus.fields[1:], "parallel": corpus.kind == "parallel"}

    def flag(rows: pl.DataFrame) -> Any:
        report = check(rows, select=select, deep=deep, **columns, **resources)
        found = report.rows if all(rule.severity == "warning" for rule in rules) else report.removed
        return np.unique(found["row"].to_numpy())

    encoder = stamps(Path(resources["encoder"]).glob("*.*")) if resources.get("encoder") else None
    return Defence(rules[0].name if select else name.lower(), flag, repr((rules, columns, resources, encoder)))
