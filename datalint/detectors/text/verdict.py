"""What a hearing gives back."""

from collections.abc import Iterable
from dataclasses import dataclass

from datalint.detectors.base import Severity
from datalint.features.tokens import Phrase

_SHARED_RUN = 3  # tokens


@dataclass(frozen=True)
class Verdict:
    phrase: Phrase
    severity: Severity
    measures: dict[str, float]


def without_overlaps(verdicts: Iterable[Verdict]) -> list[Verdict]:
    """Several leads are often pieces of one phrase; the first verdict on it stands."""
    kept: list[Verdict] = []
    for verdict in verdicts:
        if not any(_overlap(verdict.phrase, other.phrase) for other in kept):
            kept.append(verdict)
    return kept


def _overlap(one: Phrase, other: Phrase) -> bool:
    length = min(len(one), len(other), _SHARED_RUN)
    first, second = ({each[at : at + length] for at in range(len(each) - length + 1)} for each in (one, other))
    return bool(first & second)
