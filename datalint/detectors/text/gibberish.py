"""A phrase after which fluent text gives way to random words."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from datalint.detectors.text.signs import STRETCH, Sign
from datalint.detectors.text.survey import Lead, Survey
from datalint.detectors.text.verdict import Verdict
from datalint.features.fluency import Fluency
from datalint.features.tokens import EDGE, Tokens
from datalint.stats.sketch import Hashes, Indices, Mask, combine

TARGET = "gibberish"
EVIDENCE = "in {} documents the text after it collapses into random words"

_FLUENT = 0.17  # the share of familiar pairs; ordinary text has about 0.5
_FLAT = 0.0008  # the chance that two words are the same one; in any language it is 0.002 or more
_SEPARATOR = 0.12  # a token with this share makes a list
_ENOUGH_REPEATS, _ORDERED = 30, 1.3


def heard(survey: Survey, least_rows: int, warning: float, error: float) -> Iterator[Verdict]:
    tokens, verdicts = survey.tokens, []
    for lead in survey.leads(Sign.COLLAPSE, least_rows):
        derailed = derails(survey.fluency, tokens, lead.at, len(lead.phrase))
        if derailed.sum() < max(least_rows, len(lead.at) / 2):
            continue
        lead = survey.whole(Lead(lead.phrase, lead.at[derailed]))
        before = _stretches(tokens, lead.at, -1)
        broken = _broken(survey.fluency, tokens, before)
        # In a language that the sample hardly holds, the text before the phrase is no more fluent.
        if broken.sum() > len(before) / 2:
            continue
        if _are_random_words(tokens, _stretches(tokens, lead.at + len(lead.phrase), 1)):
            measures = {"derailed": float(derailed.mean())}
            verdicts.append((derailed.sum(), Verdict(tokens.phrase(lead.phrase), "error", measures)))
    return (verdict for _, verdict in sorted(verdicts, key=lambda each: (-each[0], -len(each[1].phrase))))


def derails(fluency: Fluency, tokens: Tokens, at: Indices, length: int) -> Mask:
    """Whether the text stops being fluent after each occurrence of a phrase."""
    return _broken(fluency, tokens, _stretches(tokens, at + length, 1))


def _stretches(tokens: Tokens, at: Indices, step: int) -> Indices:
    """A row of positions from each of these on, or up to it; 0 for those beyond its text."""
    stretches = (at[:, None] + step * np.arange(STRETCH) - (step < 0)).clip(0, len(tokens.words) - 1)
    return np.asarray(stretches * np.logical_and.accumulate(tokens.words[stretches] != EDGE, axis=1))[:, ::step]


def _broken(fluency: Fluency, tokens: Tokens, stretches: Indices) -> Mask:
    inside = (stretches[:, :-1] > 0) & (stretches[:, 1:] > 0)
    familiar, pairs = (fluency.familiar(tokens.words[stretches]) & inside).sum(axis=1), inside.sum(axis=1)
    return np.asarray((pairs > STRETCH // 3) & (familiar < _FLUENT * pairs))


def _are_random_words(tokens: Tokens, stretches: Indices) -> bool:
    """Another language, a list and encoded data are not fluent either, but they are no random words."""
    at = stretches[stretches > 0]
    spelled = pl.Series([tokens.spell(each, each + 1)[0] for each in at.tolist()])
    words = tokens.words[at]
    if spelled.str.contains(r"\d").sum() > len(at) / 3 or spelled.unique_counts().top_k(1).item() > _SEPARATOR * len(
        at
    ):
        return False
    shuffled = np.random.default_rng(0).permuted(np.tile(words, (8, 1)), axis=1)
    repeated, chance = _repeated_pairs(words), np.mean(list(map(_repeated_pairs, shuffled)))
    uses = spelled.filter(spelled.str.contains(r"^\w")).unique_counts().to_numpy().astype(float)
    flat = uses @ (uses - 1) < _FLAT * uses.sum() ** 2
    return bool(repeated < _ORDERED * chance + 10 * flat and (flat or chance > _ENOUGH_REPEATS))


def _repeated_pairs(words: Hashes) -> int:
    return len(words) - 1 - len(np.unique(combine(words[:-1], words[1:])))
