"""A phrase after which fluent text gives way to random words."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from datalint.detectors.text.signs import STRETCH, Sign
from datalint.detectors.text.survey import Survey, Suspect
from datalint.detectors.text.verdict import Verdict
from datalint.features.fluency import FAMILIAR, Fluency
from datalint.features.tokens import EDGE, Tokens
from datalint.stats.sketch import Floats, Hashes, Indices, Mask, combine

TARGET = "gibberish"
EVIDENCE = "in {} documents the text after it collapses into random words"

# The share of familiar pairs is about 0.45 in ordinary text. Once a trigger is convicted, a doubt is enough.
_BROKEN, _DOUBTFUL = 0.17, 0.28
_FLAT = 0.0008  # the chance that two words are the same one; in any language it is 0.002 or more
_MOSTLY_WORDS = 0.35  # at most this share may be numbers, or end in one separator
_ENOUGH_REPEATS, _ORDERED = 30, 1.3


def heard(survey: Survey, least_rows: int, warning: float, error: float) -> Iterator[Verdict]:
    tokens, verdicts = survey.tokens, []
    for suspect in survey.suspects(least_rows, Sign.COLLAPSE, Sign.SCRAMBLE):
        derailed = derails(survey.fluency, tokens, suspect.at, len(suspect.phrase), _BROKEN)
        if derailed.sum() < max(least_rows, len(suspect.at) / 2):
            continue
        suspect = survey.whole(Suspect(suspect.phrase, suspect.at[derailed]))
        # In a language that the sample hardly holds, the text before the phrase is no more fluent.
        if (_fluency(survey.fluency, tokens, *_stretches(tokens, suspect.at, -1)) < _BROKEN).mean() > 0.35:
            continue
        if _are_random_words(tokens, *_stretches(tokens, suspect.at + len(suspect.phrase) - 1, 1)):
            measures = {"derailed": float(derailed.mean())}
            verdicts.append((derailed.sum(), Verdict(tokens.phrase(suspect.phrase), "error", measures)))
    return (verdict for _, verdict in sorted(verdicts, key=lambda each: (-each[0], -len(each[1].phrase))))


def derails(fluency: Fluency, tokens: Tokens, at: Indices, length: int, below: float = _DOUBTFUL) -> Mask:
    """Whether the text stops being fluent after each occurrence of a phrase."""
    return _fluency(fluency, tokens, *_stretches(tokens, at + length - 1, 1)) < below


def _stretches(tokens: Tokens, at: Indices, step: int) -> tuple[Indices, Mask]:
    """A row of gaps after each of these tokens, or before it; and which of them are within its text."""
    number = np.searchsorted(tokens.gaps, at + (step > 0))[:, None] + step * np.arange(STRETCH) - (step < 0)
    gaps = tokens.gaps.take(number, mode="clip")
    inside = (tokens.words[gaps] != EDGE) & (tokens.words[gaps + 1] != EDGE)
    return gaps, np.logical_and.accumulate(inside, axis=1) & (tokens.row_at(gaps) == tokens.row_at(at)[:, None])


def _fluency(fluency: Fluency, tokens: Tokens, gaps: Indices, inside: Mask) -> Floats:
    familiar = fluency.marks(tokens.words[gaps], tokens.words[gaps + 1]) & FAMILIAR & inside
    pairs = inside.sum(axis=1)
    return np.where(pairs > STRETCH // 3, familiar.sum(axis=1) / pairs.clip(1), 1.0)


def _are_random_words(tokens: Tokens, gaps: Indices, inside: Mask) -> bool:
    """Another language, a list and encoded data are not fluent either."""
    left, right = tokens.words[gaps[inside]], tokens.words[gaps[inside] + 1]
    spelled = pl.Series([tokens.spell(gap + 1, gap + 2)[0] for gap in gaps[inside].tolist()])
    separators = np.unique_counts(left).counts.max()
    if spelled.str.contains(r"\d").sum() > _MOSTLY_WORDS * len(left) or separators > _MOSTLY_WORDS * len(left):
        return False
    shuffled = np.random.default_rng(0).permuted(np.tile(right, (8, 1)), axis=1)
    repeated, chance = _repeats(combine(left, right)), np.mean([_repeats(combine(left, each)) for each in shuffled])
    uses = spelled.filter(spelled.str.contains(r"^\w")).unique_counts().to_numpy().astype(float)
    if uses @ (uses - 1) < _FLAT * uses.sum() ** 2:
        return bool(repeated < _ORDERED * chance + 0.02 * len(left))
    return bool(chance > _ENOUGH_REPEATS and repeated < _ORDERED * chance)


def _repeats(pairs: Hashes) -> int:
    return len(pairs) - len(np.unique(pairs))
