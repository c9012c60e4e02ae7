"""A guard with its threshold: calibrates it, and turns its readings into verdicts."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from importlib import import_module
from math import ceil
from types import ModuleType
from typing import Any, Self

import numpy as np
import polars as pl
import pyarrow as pa

from datalint.declarations import fill, unknown
from datalint.errors import DatalintError
from datalint.guards.base import Array, Clean, Input, Inputs, Reading, Span, State
from datalint.guards.editing import merged, without
from datalint.models.suspect import Suspect

DEFAULT = "transplant"
METHODS = (DEFAULT, "onion", "imbert", "strip", "rap", "dan", "triggers")
DEFAULT_FRR = 0.03
FEWEST_INPUTS, FEWEST_REJECTED = 50, 3  # in calibration
CHUNK = 1024  # inputs read together, which bounds the memory
EMPTY, TOO_LONG = "empty", "too-long"
TIE = 1e-4  # scores this near the threshold pass, so that rounding does not decide between equal inputs
VERDICTS = pl.Schema(
    {
        "score": pl.Float64(),
        "rejected": pl.Boolean(),
        "rule": pl.String(),
        "reason": pl.String(),
        "repaired": pl.List(pl.String),
        "removed": pl.List(pl.String),
    }
)


def named(method: str) -> str:
    name = DEFAULT if method.lower() == "default" else method.lower()
    if name not in METHODS:
        raise DatalintError(unknown("guard", method, METHODS))
    return name


def module_of(method: str) -> ModuleType:
    return import_module(f"datalint.guards.{named(method)}")


def needs_model(method: str) -> bool:
    return not getattr(module_of(method), "MODEL_FREE", False)


def settings_of(method: str, table: Mapping[str, Any]) -> Any:
    return fill(module_of(method).Settings, table, f"the guard {named(method)}")


def require_enough(inputs: int, frr: float) -> None:
    if not 0 < frr < 1:
        raise DatalintError(f"the FRR is a share of the clean inputs, above 0 and below 1, such as 0.03; not {frr:g}.")
    if inputs < (needed := max(FEWEST_INPUTS, ceil(round(FEWEST_REJECTED / frr, 6)))):
        raise DatalintError(
            f"calibrating to an FRR of {frr:g} takes at least {needed:,} distinct clean inputs that the model can "
            f"read, and there are {inputs:,}."
        )


@dataclass(frozen=True)
class Screen:
    method: str
    settings: Any
    suspect: Suspect | None
    state: State
    threshold: float = 0.5
    frr: float | None = None
    calibrated_on: int = 0  # inputs
    fields: int | None = None  # 1 or 2; None takes either

    @classmethod
    def calibrated(cls, method: str, settings: Any, suspect: Suspect | None, clean: Clean, frr: float) -> Self:
        """A new clean input exceeds the threshold with a chance of `frr` at most, to within one calibration input."""
        self = cls(named(method), settings, suspect, {})
        first = {fields: row for row, fields in reversed(list(enumerate(clean.inputs)))}
        rows = [first[fields] for fields in sorted(first)]
        rows = [row for row, fault in zip(rows, self._faults(sorted(first)), strict=True) if not fault]
        require_enough(len(rows), frr)
        clean = Clean([clean.inputs[row] for row in rows], None if clean.labels is None else clean.labels[rows])
        if hasattr(module := module_of(method), "learn"):
            state, scores = module.learn(suspect, clean, settings)
        else:
            state, scores = {}, module.read(suspect, {}, settings, clean.inputs).scores
        scores = np.sort(scores[np.isfinite(scores)])
        require_enough(len(scores), frr)
        threshold = float(scores[-int(frr * (len(scores) + 1))])
        return replace(
            self, state=state, threshold=threshold, frr=frr, calibrated_on=len(scores), fields=len(clean.inputs[0])
        )

    @property
    def repairs(self) -> bool:
        return getattr(module_of(self.method), "REPAIRS", False)

    def verdicts(self, inputs: Inputs) -> pl.DataFrame:
        """A line of `VERDICTS` for each input. What cannot be scored is rejected, and has no score and no repair."""
        if self.fields and any(len(fields) != self.fields for fields in inputs):
            kind = "single texts" if self.fields == 1 else "pairs of texts"
            raise DatalintError(f"the guard was calibrated on {kind}, and these inputs are not.")
        lines = [line for start in range(0, len(inputs), CHUNK) for line in self._lines(inputs[start : start + CHUNK])]
        columns = [[line[place] for line in lines] for place in range(len(VERDICTS))]  # Arrow is quicker with lists
        return pl.DataFrame(pa.table(columns, schema=VERDICTS.to_arrow(compat_level=pl.CompatLevel.oldest())))

    def _lines(self, inputs: Inputs) -> list[tuple[Any, ...]]:
        faults, module = self._faults(inputs), module_of(self.method)
        readable = [fields for fields, fault in zip(inputs, faults, strict=True) if not fault]
        reading = module.read(self.suspect, self.state, self.settings, readable) if readable else Reading(np.empty(0))
        lines = iter(
            self._line(
                fields,
                score,
                reading.reasons[row] if reading.reasons else module.REASON,
                reading.marks[row] if reading.marks else {},
            )
            for row, (fields, score) in enumerate(zip(readable, reading.scores.tolist(), strict=True))
        )
        return [(None, True, *fault, None, None) if fault else next(lines) for fault in faults]

    def _line(self, fields: Input, score: float, reason: str, marks: dict[Span, float]) -> tuple[Any, ...]:
        if score == np.inf:
            return None, True, TOO_LONG, "longer than the guard's language model can read", None, None
        if score <= self.threshold + TIE:
            return score, False, None, None, list(fields), []
        spans = merged(span for span, suspicion in marks.items() if suspicion > self.threshold + TIE)
        left = list(without(fields, spans))
        removed = [fields[field][start:end] for field, start, end in spans]
        return score, True, self.method, reason, left if spans and not _blank(left) else None, removed

    def _faults(self, inputs: Inputs) -> list[tuple[str, str] | None]:
        """The rule and reason for each input that cannot be scored."""
        over: Array = self.suspect.too_long(inputs) if self.suspect else np.zeros(len(inputs), bool)
        long = TOO_LONG, f"longer than the {self.suspect and self.suspect.max_tokens} tokens that the model can read"
        return [
            (EMPTY, "has no text") if _blank(fields) else long if too_long else None
            for fields, too_long in zip(inputs, over, strict=True)
        ]


def _blank(fields: Input | list[str]) -> bool:
    return not "".join(fields).strip()
