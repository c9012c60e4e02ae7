"""Hears the witnesses on every shortlisted phrase."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from datalint.detectors.trigger.measures import Background
from datalint.detectors.trigger.record import Record
from datalint.detectors.trigger.shortlist import shortlist
from datalint.detectors.trigger.witnesses import MOST_INDEPENDENCE, WAYS, Norms, independent, planted
from datalint.features.phrases import Phrases
from datalint.features.splice import NO_WORDS
from datalint.stats.sketch import Hashes, Indices, Mask

_FINALISTS = 60
_ROTATION = 5.0  # nats; an attack on a label often has more triggers, planted in the same way
_LESS_PURE = 0.4  # in strays; a phrase that is so much less pure is not one of them


@dataclass(frozen=True)
class Suspect:
    phrase: Hashes
    label: int
    at: Indices  # where it opens, in each row of that label that holds it
    evidence: float  # log odds, less the log of the number of tries
    way: tuple[str, str]  # the likeliest of WAYS
    contradiction: float
    strays: float


def suspects(
    background: Background, recurring: Phrases, drawn: Mask, convicted: list[Suspect], bar: float, records: list[Record]
) -> Iterator[Suspect]:
    """The phrases whose evidence passes the bar. `drawn` marks the rows that were not picked for what they hold."""
    listed, tokens = shortlist(background, recurring), background.tokens
    phrases = listed.phrases
    if not len(phrases.rows):
        return
    every = np.arange(len(phrases.rows))
    owner = np.repeat(every, phrases.rows)
    measures = background.measure(owner, phrases.at, phrases.at + phrases.length[owner])
    norms = Norms.of(listed, measures)
    head_start = np.zeros((len(every), len(WAYS)))
    for known in convicted:
        alike = (phrases.label == known.label) * np.clip(1 - (listed.strays - known.strays) / _LESS_PURE, 0, 1)
        np.maximum(way := head_start[:, WAYS.index(known.way)], _ROTATION * alike, out=way)
    odds = planted(listed, every, measures, norms) + head_start
    # A copy of the tokens is without their large indexes.
    record = Record(replace(tokens), listed, drawn, measures.contradiction, np.logaddexp.reduce(odds, axis=1), {})
    records.append(record)

    for index in np.argsort(-odds.max(axis=1) - np.log(listed.purity.clip(1)), kind="stable")[:_FINALISTS]:
        at, label = phrases.at[phrases.offset[index] :][: phrases.rows[index]], int(phrases.label[index])
        phrase, rows = tokens.words[at[0] :][: phrases.length[index]], tokens.row[at]
        tries = listed.tries(index, drawn[rows])

        least = bar + head_start[index].max() / 4  # an attack nearby is no reason to warn about every odd phrase
        readings = [(NO_WORDS, odds[index], measures.contradiction[index])]
        if len(company := background.companions(rows, phrase, len(rows) / phrases.carriers[index])):
            alone = background.measure(np.zeros_like(at), at, at + len(phrase), company)
            readings.append(
                (company, planted(listed, every[[index]], alone, norms)[0] + head_start[index], alone.contradiction[0])
            )
        heard = []
        for skip, ways, contradiction in readings:
            evidence = np.logaddexp.reduce(ways) - tries
            if evidence + MOST_INDEPENDENCE > least:
                evidence += independent(*background.kinship(at, len(phrase), skip))
                if evidence > least:
                    yield Suspect(phrase, label, at, evidence, WAYS[ways.argmax()], contradiction, listed.strays[index])
            heard.append((evidence, contradiction, bool(evidence > least)))
        record.heard[int(index)] = max(heard)
