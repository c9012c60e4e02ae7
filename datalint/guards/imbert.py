"""IMBERT (He et al. 2023): the tokens with the largest gradients are suspect if even those gradients are small."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from datalint.guards.base import Inputs, Reading, Span, State, positive
from datalint.models.loading import require
from datalint.models.suspect import Suspect

REPAIRS = True
REASON = "even its most salient tokens hardly move the model's loss"
SMALLEST = 1e-30


@dataclass(frozen=True)
class Settings:
    tokens: int = 4

    def __post_init__(self) -> None:
        positive(tokens=self.tokens)


def read(suspect: Suspect, state: State, settings: Settings, inputs: Inputs) -> Reading:
    offsets, pad = suspect.offsets(inputs), require("torch").nn.functional.pad
    width = max(map(len, offsets))

    def norms(batch: dict[str, Any]) -> Any:
        return pad(suspect.gradient_norms(batch), (0, width - batch["input_ids"].shape[1]))

    suspicions = -np.log(np.maximum(suspect.apply(inputs, norms, "Taking gradients"), SMALLEST), dtype=np.float64)
    return Reading.of_marks([marks(*each, settings.tokens) for each in zip(offsets, suspicions.tolist(), strict=True)])


def marks(offsets: list[tuple[int, int, int] | None], suspicions: list[float], tokens: int) -> dict[Span, float]:
    """A suspicion is minus the log of a gradient's norm, so the most salient tokens have the lowest."""
    ranked = sorted((suspicion, at) for suspicion, at in zip(suspicions, offsets, strict=False) if at)
    return {Span(*at): suspicion for suspicion, at in ranked[:tokens]}
