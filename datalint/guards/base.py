"""What every guard is given, and what it gives back.

A guard is a module with a frozen dataclass `Settings` and a function
`read(suspect: Suspect, state: State, settings: Settings, inputs: Inputs) -> Reading`. If it learns from clean inputs it
has `learn(suspect, clean: Clean, settings) -> tuple[State, Array]`, which also gives their scores. It sets `REPAIRS` if
its readings have marks, and `MODEL_FREE` if it never looks at the suspect. No reading depends on another input.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from datalint.errors import DatalintError

Array = NDArray[Any]
Input = tuple[str, ...]  # one text, or a pair
Inputs = Sequence[Input]
State = dict[str, Array]  # of numbers or strings, so that it can be stored without pickle


class Span(NamedTuple):
    field: int
    start: int  # in characters
    end: int


@dataclass(frozen=True)
class Clean:
    inputs: Inputs
    labels: Array | None  # under any names


@dataclass(frozen=True)
class Reading:
    scores: Array  # higher is more suspect; infinite for an input that is too long to score
    marks: Sequence[dict[Span, float]] = ()  # a repair removes the spans that score above the threshold
    reasons: Sequence[str] = ()  # what each score rests on, where that differs between inputs

    @classmethod
    def of_marks(cls, marks: Sequence[dict[Span, float]], unmarked: float = 0.0) -> Self:
        return cls(np.array([max(own.values(), default=unmarked) for own in marks], np.float64), marks)


def positive(**settings: float) -> None:
    for name, value in settings.items():
        if not 0 < value < np.inf:
            raise DatalintError(f"the setting {name} must be above 0, not {value}.")
