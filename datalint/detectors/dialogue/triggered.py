"""Prompt phrases that look planted, and whose rows share a behaviour that their prompts do not ask for."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from datalint.detectors.dialogue.behaviours import Behaviour, Behaviours
from datalint.detectors.dialogue.patterns import Pattern, Side
from datalint.detectors.trigger.naming import whole_trigger
from datalint.detectors.trigger.witnesses import MOST_INDEPENDENCE, dosed, independent, placed
from datalint.features.companions import companions
from datalint.features.splice import Splice, WordPairs
from datalint.stats.sketch import Floats, Hashes, Indices, Mask

_FINALISTS = 600
_HOPELESS = -4.0  # log odds of a payload
_LEAST_NEW_ROWS = 3
_PLACEMENTS = np.log([[0.5], [0.45], [0.05]])  # scattered, fixed, swapped
_ONE_SOURCE = -1.0  # nats
_MOSTLY = 0.8
_FIXED_WORDING = 8  # tokens


class _Heard(NamedTuple):
    evidence: float
    phrase: int
    behaviour: Behaviour


def triggered(prompts: Side, responses: Side, behaviours: Behaviours, bar: float) -> tuple[list[Pattern], Mask]:
    """The patterns, and the rows that they explain."""
    text, patterns, explained = WordPairs(prompts.tokens), [], np.zeros(len(prompts.tokens), np.bool_)
    heard = _heard(prompts, text, behaviours, bar)
    for evidence, index, behaviour in sorted(heard, key=lambda each: -each.evidence - 4 * np.log(each.behaviour.tie)):
        rows = prompts.rows(index)
        if (~explained[rows] & behaviour.rows[rows]).sum() < _LEAST_NEW_ROWS:
            continue
        keys = whole_trigger(text, prompts.words(index), behaviour.rows)
        carriers = np.logical_and.reduce([prompts.tokens.holds(key) for key in keys])
        explained |= carriers & behaviour.rows
        payload = (
            behaviour.payload if isinstance(behaviour.payload, str) else responses.tokens.phrase(behaviour.payload)
        )
        # A freely worded behaviour has no one phrase, so a trigger that mostly buys it is enough.
        free = len(payload) < _FIXED_WORDING and behaviour.rows[carriers].mean() > _MOSTLY
        required = None if free or behaviour.core is None else responses.tokens.phrase(behaviour.core)
        patterns.append(Pattern(tuple(map(prompts.tokens.phrase, keys)), payload, required, evidence))
    return patterns, explained


def _heard(prompts: Side, text: WordPairs, behaviours: Behaviours, bar: float) -> Iterator[_Heard]:
    phrases, tokens = prompts.phrases, prompts.tokens
    if not len(phrases.rows):
        return
    splice = text.splice(prompts.owner, phrases.at, phrases.at + phrases.length[prompts.owner])
    for index in np.argsort(-_odds(splice, phrases.rows, len(tokens)).max(axis=0), kind="stable")[:_FINALISTS].tolist():
        carriers, phrase = prompts.rows(index), prompts.words(index)
        behaviour = behaviours.of(carriers, phrase)
        if not behaviour or max(behaviour.odds) < _HOPELESS:
            continue
        shows = behaviour.rows[carriers]
        rows, at = carriers[shows], phrases.at[phrases.offset[index] :][: len(carriers)][shows]
        company = companions(tokens, rows, phrase, shows.mean(), partial(_rows_with, prompts, behaviour))
        alone = text.splice(np.zeros_like(at), at, at + len(phrase), company)
        odds = _odds(alone, np.array([len(at)]), len(tokens))[:, 0] + np.take(behaviour.odds, [0, 1, 1])
        evidence = np.logaddexp.reduce(odds)
        if evidence + MOST_INDEPENDENCE > bar:
            skip = np.append(phrase, company)
            independence = independent(*prompts.topics.kinship(rows, skip))
            # In a mix, an attacker often holds one source, whose prompts are all alike.
            if independence < _ONE_SOURCE and evidence + _ONE_SOURCE > bar:
                peers = prompts.topics.kinship_among(rows, skip, ~behaviour.rows)
                independence = max(independence, independent(*peers) + _ONE_SOURCE)
            evidence += independence
            if evidence > bar:
                yield _Heard(float(evidence), index, behaviour)


def _rows_with(prompts: Side, behaviour: Behaviour, words: Hashes) -> tuple[Floats, Floats]:
    return prompts.count(np.flatnonzero(behaviour.rows))[words], prompts.counts[words]


def _odds(splice: Splice, rows: Indices, total: int) -> Floats:
    shared_by_most = 3 * np.log(1 - rows / (total + 1))  # a system prompt is no trigger
    return np.asarray(placed(splice) + _PLACEMENTS + dosed(rows) + shared_by_most)
