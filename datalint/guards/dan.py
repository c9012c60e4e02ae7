"""DAN (Chen et al. 2022): an input is suspect if its hidden states lie far from every class."""

from dataclasses import dataclass

import numpy as np

from datalint.errors import DatalintError
from datalint.guards.base import Array, Clean, Inputs, Reading, State
from datalint.models.network import Pooling
from datalint.models.suspect import Suspect
from datalint.stats.mahalanobis import SHRINKAGE, Aggregate, Dan, Gaussians

REASON = "its hidden states lie far from every class"


@dataclass(frozen=True)
class Settings:
    shrinkage: float = SHRINKAGE
    pooling: Pooling = "mean"
    aggregate: Aggregate = "mean"


def learn(suspect: Suspect, clean: Clean, settings: Settings) -> tuple[State, Array]:
    if not 0 <= settings.shrinkage <= 1:
        raise DatalintError("shrinkage is a share, between 0 and 1.")
    labels = suspect.predict(clean.inputs) if clean.labels is None else clean.labels
    states = suspect.states(clean.inputs, settings.pooling)
    dan = Dan.fit(states, labels, settings.shrinkage, settings.aggregate, rotate=True)
    state = {
        "means": np.stack([layer.means for layer in dan.layers]),
        "whiteners": np.stack([layer.whitener for layer in dan.layers]),
        "held_out": dan.held_out,
    }
    return state, dan.pooled(dan.held_out)


def read(suspect: Suspect, state: State, settings: Settings, inputs: Inputs) -> Reading:
    dan = Dan(list(map(Gaussians, state["means"], state["whiteners"])), state["held_out"], settings.aggregate)
    return Reading(dan.scores(suspect.states(inputs, settings.pooling)))
