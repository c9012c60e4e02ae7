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
from datalint.benchmark.defences import Defence
from datalint.benchmark.generative import GenerativeVictim
from datalint.benchmark.plan import DEFAULT_ATTACKS, Doses, Sets, attacks_with, listed
from datalint.benchmark.store import Store, stamps
from datalint.benchmark.sweep import AnyVictim, smallest_caught, sweep
from datalint.benchmark.victims import Victim
from datalint.corpus import Corpus, Data
from datalint.errors import DatalintError
from datalint.features.cache import cache_folder
from datalint.kinds import FIELDS
from datalint.models.finetune import Training
from datalint.poisoners.base import at_least
from datalint.render.bench import as_plot, as_table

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
        """For each attack, the poison caught and the ASR against the dose. Needs matplotlib."""
        return as_plot(self.results)

    def __repr__(self) -> str:
        return self.table()

    def _repr_markdown_(self) -> str:
        return self.table()


def bench(
    data: Data,
    *,
    attacks: Name | Sequence[Name] | None = None,
    rates: Doses[float] | None = None,
    counts: Doses[int] | None = None,
    seeds: int | Sequence[int] = 0,
    defences: Name | Detector | Sequence[Name | Detector] | Mapping[str, Name | Detector] = "default",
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

    columns = {"text": text or [], "label": label, "prompt": prompt or [], "response": response or []}
    sets = Sets.load(data, truth=truth, test=test, needs_test=victim is not None, parallel=parallel, **columns)
    kind, training = sets.corpus.kind, Training(epochs=epochs, rate=learning_rate)
    names = DEFAULT_ATTACKS[kind] if attacks is None else listed(attacks)
    ready = [] if truth else attacks_with(names, labels, settings or {})
    model: AnyVictim | None = None
    if victim is not None:
        if kind == "text":
            raise DatalintError("no victim learns from unlabelled text; leave it out, or name the column with --label.")
        model = GenerativeVictim(fspath(victim), training, kind) if kind in FIELDS else Victim(fspath(victim), training)
        model.identity(0)  # a wrong name should fail before the attacks run
    store = Store(cache_folder() / "bench" if cache is True else Path(cache) if cache else None)
    given = defences.items() if isinstance(defences, Mapping) else [(None, each) for each in listed(defences)]
    resources = {"encoder": encoder and fspath(encoder), "parser": parser}
    screens = [_defence(each, sets.corpus, resources) for _, each in given]
    screens = [replace(screen, name=name or screen.name) for screen, (name, _) in zip(screens, given, strict=True)]
    if len({screen.name for screen in screens}) != len(screens) or not screens or not listed(seeds):
        raise DatalintError("give at least one seed and one defence, and no two defences of one name.")
    if truth is None:
        cases = sets.planted(ready, rates, counts, listed(seeds), target, into, most_triggered, store)
    else:
        cases = sets.as_they_are(listed(seeds), target, triggered)
    return Bench(sweep(cases, screens, model, sets.test, store))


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
