"""STRIP (Gao et al. 2021): an input is suspect if the model stays sure of it when other rows' words overwrite it."""

from collections import Counter
from dataclasses import dataclass
from math import ceil, log
from zlib import crc32

import numpy as np
from scipy.special import entr, softmax

from datalint.errors import DatalintError
from datalint.guards.base import Array, Clean, Input, Inputs, Reading, Span, State, positive
from datalint.guards.editing import BETWEEN_SPACES, replaced, words
from datalint.models.suspect import Suspect

REASON = "the model stays sure of it when its words are overwritten"
DONATED = 64  # words kept of each clean row


@dataclass(frozen=True)
class Settings:
    copies: int = 5
    share: float = 0.5

    def __post_init__(self) -> None:
        positive(copies=self.copies)
        if not 0 < self.share <= 1:
            raise DatalintError(f"the setting share must be above 0 and at most 1, not {self.share}.")


def learn(suspect: Suspect, clean: Clean, settings: Settings) -> tuple[State, Array]:
    counts = [Counter(own.values()) for own in words(clean.inputs, BETWEEN_SPACES)]
    rows_with = Counter(word for own in counts for word in own)

    def by_tf_idf(own: Counter[str]) -> str:
        return " ".join(sorted(own, key=lambda word: own[word] * log(rows_with[word] / len(counts)))[:DONATED])

    state = {"donors": np.array([by_tf_idf(own) for own in counts])}
    return state, read(suspect, state, settings, clean.inputs).scores


def read(suspect: Suspect, state: State, settings: Settings, inputs: Inputs) -> Reading:
    copies = [
        copy
        for fields, spans in zip(inputs, words(inputs, BETWEEN_SPACES), strict=True)
        for copy in _overwritten(fields, list(spans), state["donors"], settings)
    ]
    entropies = entr(softmax(suspect.logits(copies).astype(np.float64), axis=1)).sum(axis=1)
    return Reading(-entropies.reshape(len(inputs), settings.copies).mean(axis=1))


def _overwritten(fields: Input, spans: list[Span], donors: Array, settings: Settings) -> list[Input]:
    rng, copies = np.random.default_rng(crc32("\n".join(fields).encode())), []
    for donor in rng.choice(donors, settings.copies):
        places, given = rng.permutation(len(spans))[: ceil(settings.share * len(spans))], donor.split(" ")
        copies.append(replaced(fields, {spans[place]: given[at % len(given)] for at, place in enumerate(places)}))
    return copies
