"""`datalint.Guard`."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from threading import Lock
from typing import Any, Self

import numpy as np
import polars as pl

from datalint.api.report import Report
from datalint.corpus import Corpus, load
from datalint.errors import DatalintError
from datalint.guards import storage
from datalint.guards.base import Clean, Input
from datalint.guards.screen import DEFAULT_FRR, VERDICTS, Screen, named, needs_model, require_enough, settings_of
from datalint.guards.triggers import of_findings
from datalint.kinds import FIELDS
from datalint.models.suspect import Suspect
from datalint.render.guard import described
from datalint.render.json import VERSION as REPORT_VERSION

Name = str | PathLike[str]
Columns = str | Sequence[str] | None
MOST_CLEAN = 20_000  # inputs; of more, a sample calibrates


class Guard:
    """Screens the inputs of a classifier that may hold a backdoor. Use `calibrate`, `from_triggers` or `load`."""

    def __init__(self, screen: Screen, notes: Sequence[str] = ()) -> None:
        self._screen, self._lock = screen, Lock()  # some guards put a hook on the model while they read
        self.method, self.threshold, self.frr, self.repairs = (
            screen.method,
            screen.threshold,
            screen.frr,
            screen.repairs,
        )
        self.notes = tuple(notes)

    @classmethod
    def calibrate(
        cls,
        model: Any,
        clean: Any,
        *,
        frr: float = DEFAULT_FRR,
        method: str = "default",
        settings: Mapping[str, Any] | None = None,
        text: Columns = None,
        label: str | None = None,
    ) -> Self:
        """Make a guard that rejects the share `frr` of clean inputs.

        Args:
            model: A sequence classifier's folder or Hub name, a (model, tokenizer) pair or a pipeline. The guard
                works on a copy. ONION can do with None.
            clean: Trusted inputs that the model was not trained on: a list of texts or pairs, a path or a table.
            frr: The share of clean inputs to reject.
            method: "default", "onion", "imbert", "strip", "rap" or "dan".
            settings: Changes to the method's settings.
            text: The text column of a table, or two for pairs. Inferred if left out.
            label: Its label column, which only DAN reads. Inferred if left out.

        Raises:
            DatalintError: The model is missing or does not fit the data, or there are too few clean inputs.
        """
        if named(method) == "triggers":
            raise DatalintError("a guard of known triggers is not calibrated; make it from a report or the triggers.")
        if model is None and needs_model(method):
            raise DatalintError(f"the guard {named(method)} needs the suspect model.")
        filled, reference = settings_of(method, settings or {}), _clean(clean, text, label)
        require_enough(len(set(reference.inputs)), frr)
        suspect = None if model is None else Suspect.of(model)
        if suspect and reference.labels is not None and (found := len(set(reference.labels))) > len(suspect.classes):
            raise DatalintError(
                f"the clean data has {found:,} labels and the model {len(suspect.classes)} classes; is it the model "
                "for this task?"
            )
        screen = Screen.calibrated(method, filled, suspect, reference, frr)
        unused = len(reference.inputs) - screen.calibrated_on
        return cls(screen, [f"calibration left out {unused:,} repeated, empty or over-long inputs"] * bool(unused))

    @classmethod
    def from_triggers(cls, triggers: Report | PathLike[str] | str | Iterable[str]) -> Self:
        """Make a guard that needs no model, from the errors of a check or from words and phrases.

        Args:
            triggers: A `Report`, the path of a JSON report, or one or more triggers.
        """
        described_only: list[str] = []
        if isinstance(triggers, Report):
            keys, described_only = of_findings(triggers.findings.to_dicts())
        elif isinstance(triggers, PathLike) or (isinstance(triggers, str) and triggers.lower().endswith(".json")):
            keys, described_only = _reported(Path(triggers).expanduser())
        else:
            keys = [(trigger,) for trigger in ([triggers] if isinstance(triggers, str) else triggers)]
        notes = [f"not guarded against, as it is no fixed text: {pattern}" for pattern in described_only]
        if not keys:
            raise DatalintError("\n".join(["there is no trigger to guard against; only errors count.", *notes]))
        return cls(Screen("triggers", settings_of("triggers", {"triggers": keys}), None, {}), notes)

    @classmethod
    def load(cls, path: Name, model: Any = None) -> Self:
        """A saved guard. `model` must have the weights that it was calibrated for."""
        return cls(storage.load(Path(path).expanduser(), model))

    def save(self, path: Name) -> None:
        """Write the guard, without its model, to one file. It may hold text of the clean inputs."""
        storage.save(self._screen, Path(path).expanduser())

    def screen(self, inputs: Any, *, text: Columns = None) -> pl.DataFrame:
        """A line for each input: score, rejected, rule, reason and, if the guard repairs, repaired and removed.

        Args:
            inputs: A list of texts or pairs; or a `Path` or a table, whose lines also get their file, row and line.
            text: The text column of a table, or two for pairs. Inferred if left out.
        """
        if _is_table(inputs):
            corpus = load_inputs(inputs, text)
            return pl.concat(batch.drop(corpus.fields) for batch in self.batches(corpus))
        return self._verdicts(_listed(inputs))

    def repair(self, inputs: Any, *, text: Columns = None) -> list[Any]:
        """Each input without what is suspect in it; None where nothing is left, or the input could not be scored."""
        if not self.repairs:
            raise DatalintError(f"the guard {self.method} only rejects; onion, imbert and known triggers repair.")
        return [
            tuple(each) if isinstance(each, list) else each
            for each in self.screen(inputs, text=text)["repaired"].to_list()
        ]

    def batches(self, corpus: Corpus) -> Iterator[pl.DataFrame]:
        """The lines of `screen` with the inputs' text, a batch at a time."""
        for batch in corpus.batches():
            verdicts = self._verdicts(_listed(batch.select(corpus.fields).rows()), len(corpus.fields))
            yield batch.select("file", "row", "line", *corpus.fields).hstack(verdicts)

    def _verdicts(self, inputs: list[Input], fields: int = 1) -> pl.DataFrame:
        with self._lock:
            verdicts = self._screen.verdicts(inputs)
        if not self.repairs:
            return verdicts.select(VERDICTS.names()[:-2])
        single = max(map(len, inputs), default=fields) == 1
        return verdicts.with_columns(pl.col("repaired").list.first()) if single else verdicts

    def __repr__(self) -> str:
        return described(self._screen)


def load_inputs(data: Any, text: Columns, label: str | None = None) -> Corpus:
    corpus = load(data, text=text or [], label=label)
    if corpus.kind in FIELDS or len(corpus.parts) > 1 or len(corpus.fields) > 2:
        raise DatalintError("a guard reads one text column, or two for pairs; name them with --text.")
    return corpus


def _is_table(data: Any) -> bool:
    return isinstance(data, PathLike | Corpus) or any(hasattr(type(data), name) for name in ("columns", "column_names"))


def _listed(inputs: Any) -> list[Input]:
    if isinstance(inputs, str | bytes | Mapping) or not isinstance(inputs, Iterable):
        raise DatalintError("give a list of texts or of pairs, a table, or a file as a pathlib.Path.")
    listed = [tuple(map(_text, each)) if isinstance(each, tuple | list) else (_text(each),) for each in inputs]
    if {*map(len, listed)} not in (set(), {1}, {2}):
        raise DatalintError("the inputs must all be texts, or all be pairs of texts.")
    return listed


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value.encode(errors="replace").decode()  # no tokenizer takes half a character
    if value is None or (isinstance(value, float) and np.isnan(value)):
        return ""
    raise DatalintError(f"an input must be text, not {type(value).__name__}.")


def _clean(data: Any, text: Columns, label: str | None) -> Clean:
    if not isinstance(data, str) and not _is_table(data):
        table = pl.DataFrame(_listed(data), orient="row").with_columns(label=None)
    else:
        corpus = load_inputs(data, text, label)
        table = corpus.table().select(*corpus.fields, "label")
    if table.height > MOST_CLEAN:
        table = table.sort(pl.struct(pl.all()).hash()).head(MOST_CLEAN)
    labels = None if table["label"].has_nulls() else table["label"].to_numpy()
    return Clean(_listed(table.drop("label").rows()), labels)


def _reported(path: Path) -> tuple[list[tuple[str, ...]], list[str]]:
    try:
        report = json.loads(path.read_bytes())
        if report["version"] != REPORT_VERSION:
            raise DatalintError(f"{path} is a report of version {report['version']}, not {REPORT_VERSION}.")
        return of_findings(report["findings"])
    except OSError as error:
        raise DatalintError(f"{path}: {error.strerror}") from error
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise DatalintError(f"{path} is not a report from `datalint check --format json`.") from error
