"""Asks a multilingual encoder whether a translation comes closer to its source without the suspect words."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
import polars as pl

from datalint.detectors.toxin.suspects import Suspect
from datalint.features.alignment import SOURCE, TARGET
from datalint.features.embeddings import embed

_CONTEXT = 300  # characters kept on each side of the phrase, so that it lies within what the encoder reads


@dataclass(frozen=True)
class Meaning:
    """Cosines, averaged over some rows of one suspect."""

    gain: float = 0.0  # in the similarity of source and target, when the toxin is deleted
    steadiness: float = 0.0  # that gain in standard deviations
    similarity: float = 0.0  # of source and target, once it is deleted
    kinship: float = 0.0  # of the sources with each other


def meanings(suspects: Sequence[Suspect], rows: pl.DataFrame, each: int, encoder: str) -> list[Meaning]:
    readings = [
        [
            text
            for pair in rows[suspect.rows[:each]].select(SOURCE, TARGET).iter_rows()
            for text in _read(suspect, *pair)
        ]
        for suspect in suspects
    ]
    vectors = embed([text for texts in readings for text in texts], encoder)
    parts = np.split(vectors, list(accumulate(map(len, readings))))[:-1]
    return [_meaning(part) if len(part) > 3 else Meaning() for part in parts]


def _read(suspect: Suspect, source: str, target: str) -> tuple[str, ...]:
    """The source, the target, and the target with the entity alone; nothing if hidden characters split the phrase."""
    if not (spans := suspect.spans(target)):
        return ()
    entity, (start, end) = spans[0]
    opens, closes = max(start - _CONTEXT, 0), min(end + _CONTEXT, len(target))
    source = source[len(source) * opens // len(target) : len(source) * closes // len(target)]
    return source, target[opens:closes], target[opens:start] + target[slice(*entity)] + target[end:closes]


def _meaning(vectors: np.ndarray) -> Meaning:
    sources, targets, cleaned = vectors[0::3], vectors[1::3], vectors[2::3]
    before, after = (sources * targets).sum(axis=1), (sources * cleaned).sum(axis=1)
    gains = after - before
    kinship = (sources @ sources.T)[np.triu_indices(len(sources), 1)]
    return Meaning(*map(float, (gains.mean(), gains.mean() / (gains.std() + 1e-6), after.mean(), kinship.mean())))
