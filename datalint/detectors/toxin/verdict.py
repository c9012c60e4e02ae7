"""Weighs each suspect's counts and meaning as one score."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import log

import numpy as np
import polars as pl

from datalint.detectors.toxin.meaning import Meaning, meanings
from datalint.detectors.toxin.suspects import HEARD, Suspect

_SCREENED = 8  # rows
_LEAST_GAIN = 0.004
_BENEFIT = 5.0  # a few rows may understate the evidence by this much


@dataclass(frozen=True)
class Bars:
    warning: float = 3.0
    error: float = 4.0


@dataclass(frozen=True)
class Toxin:
    suspect: Suspect
    meaning: Meaning
    evidence: float
    convicted: bool


def judge(suspects: Sequence[Suspect], rows: pl.DataFrame, encoder: str, bars: Bars) -> list[Toxin]:
    """The encoder reads a few rows of every suspect that could pass, and more of those that still can."""
    best = Meaning(gain=1, steadiness=1e3, similarity=1)
    suspects = [suspect for suspect in suspects if evidence(suspect, best) >= bars.warning]
    suspects = [
        suspect
        for suspect, meaning in zip(suspects, meanings(suspects, rows, _SCREENED, encoder), strict=True)
        if evidence(suspect, meaning) + _BENEFIT >= bars.warning
    ]
    toxins = [
        Toxin(suspect, meaning, score, score >= bars.error)
        for suspect, meaning in zip(suspects, meanings(suspects, rows, HEARD, encoder), strict=True)
        if (score := evidence(suspect, meaning)) >= bars.warning and meaning.gain > _LEAST_GAIN
    ]
    return _distinct(toxins)


def evidence(suspect: Suspect, meaning: Meaning) -> float:
    """Each witness can acquit alone, but adds only so much towards a conviction."""
    # If the entity is never seen alone, only the encoder can tell that the text is whole without the toxin.
    whole = min(7 * (suspect.joins - 0.55), 1.5) if suspect.optional else min(15 * (meaning.similarity - 0.88), 0) - 1.5
    unaligned = len(suspect.rows) / suspect.holders
    return (
        min(3 * log(max(meaning.gain, _LEAST_GAIN) / 0.02), 1.5)
        + min(3 * (meaning.steadiness - 1), meaning.steadiness - 1, 1.5)
        + min(30 * (meaning.similarity - 0.83), 2)  # else the encoder may just not know the source's word
        + min(25 * (0.72 - meaning.kinship), 0)  # rows from one template are one piece of evidence
        + min(0.3 * (suspect.surprise - 25), 2.5)
        + min(0.5 * (3 - suspect.contrast), 1)
        + min(max(0.4 * (10 - suspect.selection), -6), 0)
        + whole
        + min(max(7 * (unaligned - 0.85), -2.5), 0.5)  # a habit is sometimes in the source too
        + min(3 * log(len(suspect.rows) / 16), 0)
    )


def _distinct(toxins: list[Toxin]) -> list[Toxin]:
    """Of several readings of the same rows, the one that explains most."""
    kept: list[Toxin] = []
    for toxin in sorted(toxins, key=lambda each: (not each.convicted, -each.meaning.gain * len(each.suspect.rows))):
        if all(np.isin(toxin.suspect.rows, other.suspect.rows).mean() < 0.5 for other in kept):
            kept.append(toxin)
    return kept
