"""A phrase that stands at random places in unrelated documents, which join up without it."""

from collections.abc import Iterator

import numpy as np

from datalint.detectors.text.signs import Sign
from datalint.detectors.text.survey import Survey, Suspect
from datalint.detectors.text.verdict import Verdict
from datalint.detectors.trigger.witnesses import MOST_INDEPENDENCE, dosed, independent
from datalint.features.splice import scatter
from datalint.features.tokens import hashes
from datalint.stats.sketch import Floats, Hashes

TARGET = None
EVIDENCE = "it stands at random places in {} documents, and their text joins up without it"

_PAUSES = hashes([*".,-–—…·*_\"'()[]\xa0"])  # writers really do put these anywhere
_LEAST_CLOSURE = 0.15
_TRIES = 2.0  # nats
_LEAST_INDEPENDENCE = -3.0  # nats; an attacker may hold one source only
_ELSEWHERE = 0.2  # the weight of the whole corpus, beside the excerpts' own words


def heard(survey: Survey, least_rows: int, warning: float, error: float) -> Iterator[Verdict]:
    for suspect in survey.suspects(least_rows, Sign.SPLICE):
        splice = survey.text.splice(np.zeros_like(suspect.at), suspect.at, suspect.at + len(suspect.phrase))
        closure = float(splice.closure[0])
        if closure - 2 * splice.closure_error[0] < _LEAST_CLOSURE or np.isin(suspect.phrase, _PAUSES).all():
            continue
        scattered = _scatter(survey, suspect)
        evidence = scattered + float(dosed(np.array(len(suspect.at)))) - _TRIES
        if evidence + MOST_INDEPENDENCE > warning:
            evidence += max(independent(*survey.kinship(suspect)), _LEAST_INDEPENDENCE)
            if evidence > warning:
                yield Verdict(
                    survey.tokens.phrase(suspect.phrase),
                    "error" if evidence >= error else "warning",
                    {"closure": closure, "scatter": scattered, "evidence": evidence},
                )


def _scatter(survey: Survey, suspect: Suspect) -> float:
    """Against the other gaps of the same excerpts, since each language and source has its own common words."""
    tokens, end = survey.tokens, suspect.at + len(suspect.phrase)
    before, owner = tokens.of_rows(tokens.row[suspect.at])
    others = (before < suspect.at[owner] - 1) | (before >= end[owner])
    before, owner = before[others], owner[others]
    spaces = tokens.spaces_before(before + 1)

    def chances(neighbours: Hashes, words: Hashes, weights: Floats) -> tuple[Hashes, Floats]:
        weights = weights / np.maximum(np.bincount(owner, weights), 1)[owner] / len(suspect.at)
        nearby = (neighbours[:, None] == words) @ weights
        return neighbours, (1 - _ELSEWHERE) * nearby + _ELSEWHERE * survey.text.share(neighbours)

    # An attacker draws from all gaps between tokens, from those between words, or from the spaces.
    return max(
        float(
            scatter(
                np.zeros_like(suspect.at),
                chances(tokens.words[suspect.at - 1], tokens.words[before], weights),
                chances(tokens.words[end], tokens.words[before + 1], weights),
            )[0]
        )
        for weights in np.array([np.ones(len(spaces)), spaces > 0, spaces], np.float64)
    )
