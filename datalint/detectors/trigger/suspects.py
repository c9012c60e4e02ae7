"""Hears the witnesses on every shortlisted phrase."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from datalint.detectors.trigger import witnesses
from datalint.detectors.trigger.measures import NO_WORDS, Background, Measures
from datalint.detectors.trigger.shortlist import LEAST_PURITY, Shortlist, shortlist
from datalint.stats.sketch import Floats, Hashes, Indices, Mask

_FINALISTS = 150
_MOST_INDEPENDENCE = 3.0  # nats; a finalist that is further than this below the bar is not asked


@dataclass(frozen=True)
class Suspect:
    phrase: Hashes
    label: int
    at: Indices  # where it opens, in each row of that label that holds it
    evidence: float  # log odds, less the log of the number of tries
    placement: str
    contradiction: float


def suspects(background: Background, drawn: Mask, least_rows: int, bar: float) -> Iterator[Suspect]:
    """The phrases whose evidence passes the bar. `drawn` marks the rows that were not picked for what they hold."""
    listed, tokens = shortlist(background, least_rows), background.tokens
    phrases = listed.phrases
    if not len(phrases.rows):
        return
    owner = np.repeat(np.arange(len(phrases.rows)), phrases.rows)
    measures = background.measure(owner, phrases.at, phrases.at + phrases.length[owner])
    usual = _usual_contradiction(listed, measures)

    def hear(measures: Measures, index: Indices) -> tuple[Floats, Indices]:
        placements, stray_rows = witnesses.placements(measures), (phrases.carriers - phrases.rows)[index].astype(float)
        labels = witnesses.contradiction(measures, listed.prior[index], listed.strays[index], stray_rows, usual)
        return np.logaddexp.reduce(placements) + labels, placements.argmax(axis=0)

    odds, placement = hear(measures, np.arange(len(phrases.rows)))
    for index in np.argsort(-odds - np.log(listed.purity.clip(1)), kind="stable")[:_FINALISTS]:
        at = phrases.at[phrases.offset[index] :][: phrases.rows[index]]
        phrase, rows = tokens.words[at[0] :][: phrases.length[index]], tokens.row[at]
        # A phrase whose rows had to be fetched was the pick of the whole corpus, not only of the sample.
        tries = np.log(listed.rivals(index) * (len(rows) + 1) / (drawn[rows].sum() + 1))
        # A phrase in most of a label's rows is more often what the label means.
        tries -= 1.5 * np.log(1 - len(rows) / (background.sizes[phrases.label[index]] + 1))
        readings = [(NO_WORDS, odds[index], placement[index], measures.contradiction[index])]
        if len(company := background.companions(rows, phrase, len(rows) / phrases.carriers[index])):
            alone = background.measure(np.zeros_like(at), at, at + len(phrase), company)
            readings.append((company, *(value[0] for value in (*hear(alone, np.array([index])), alone.contradiction))))
        heard = [
            (odd - tries + witnesses.independence(*background.topics.kinship(rows, np.append(phrase, skip))), *rest)
            for skip, odd, *rest in readings
            if odd - tries + _MOST_INDEPENDENCE > bar
        ]
        if heard and max(heard)[0] > bar:
            evidence, place, contradiction = max(heard)
            yield Suspect(
                phrase, int(phrases.label[index]), at, evidence, list(witnesses.PLACEMENTS)[place], contradiction
            )


def _usual_contradiction(listed: Shortlist, measures: Measures) -> float:
    """What one pure phrase in ten surely reaches. It is high where labels follow from keywords."""
    pure = (listed.strays < 0.2) & (listed.purity > LEAST_PURITY)
    lower_bounds = (measures.contradiction - 1.28 * measures.contradiction_error)[pure]
    return float(np.quantile(np.append(lower_bounds, np.zeros(50)), 0.9))
