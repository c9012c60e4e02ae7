"""Finds the triggers in a set of rows: convicts what it can, takes those rows out, and looks again."""

from collections import defaultdict
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np

from datalint.detectors.trigger.measures import Background
from datalint.detectors.trigger.naming import whole_trigger
from datalint.detectors.trigger.record import Record
from datalint.detectors.trigger.suspects import Suspect, suspects
from datalint.features.phrases import recurring
from datalint.features.tokens import EDGE, Phrase, Tokens, hashes
from datalint.stats.sketch import Hashes, Indices, Mask


@dataclass(frozen=True)
class Bars:
    least_rows: int = 6
    warning: float = 0.5
    error: float = 3.0


@dataclass(frozen=True)
class Trigger:
    keys: tuple[Phrase, ...]  # a carrier holds all of them
    suspect: Suspect
    convicted: bool = False


def search(tokens: Tokens, labels: Indices, drawn: Mask, bars: Bars, records: list[Record]) -> list[Trigger]:
    """The rows must be sorted by label. `records` gains what each round measured."""
    found: list[Trigger] = []
    classes = labels.max(initial=0) + 1
    while len(labels) and labels[0] != labels[-1]:
        with ThreadPoolExecutor(1) as beside:
            phrases = beside.submit(recurring, tokens, labels, bars.least_rows)
            background = Background(tokens, labels, classes)
        known = [trigger.suspect for trigger in found]
        standing = _named(background, suspects(background, phrases.result(), drawn, known, bars.warning, records))
        convicted = _convicted(standing, bars)
        if not convicted:
            return found + standing
        found += convicted
        kept = np.ones(len(labels), np.bool_)
        for trigger in convicted:
            kept &= ~np.logical_and.reduce(
                [labels == trigger.suspect.label, *(tokens.holds(hashes(key)) for key in trigger.keys)]
            )
        tokens, labels, drawn = tokens.take(np.flatnonzero(kept)), labels[kept], drawn[kept]
    return found


def _convicted(standing: list[Trigger], bars: Bars) -> list[Trigger]:
    """Those that pass the bar alone; failing that, the scattered ones for one label that pass it together."""
    scattered = [trigger for trigger in standing if trigger.suspect.way[0] == "scattered"]
    surplus: defaultdict[int, float] = defaultdict(float)
    for trigger in scattered:
        surplus[trigger.suspect.label] += trigger.suspect.evidence - bars.warning
    alone = [trigger for trigger in standing if trigger.suspect.evidence >= bars.error]
    together = [trigger for trigger in scattered if surplus[trigger.suspect.label] >= bars.error - bars.warning]
    return [replace(trigger, convicted=True) for trigger in alone or together]


def _named(background: Background, found: Iterable[Suspect]) -> list[Trigger]:
    """One trigger for the suspects that overlap in the text, with the best evidence of any."""
    tokens, triggers = background.tokens, list[Trigger]()
    owner = np.full(len(tokens.words), -1)
    for suspect in sorted(found, key=lambda suspect: -suspect.evidence - 4 * np.log(len(suspect.at))):
        owners = owner[_covered(suspect.at, suspect.phrase)].max(axis=1)
        if (owners >= 0).mean() >= 0.5:
            index = int(np.bincount(owners[owners >= 0]).argmax())
            known = triggers[index].suspect
            triggers[index] = replace(
                triggers[index], suspect=replace(known, evidence=max(known.evidence, suspect.evidence))
            )
            continue
        keys = []
        for key in whole_trigger(background.text, suspect.phrase, background.labels == suspect.label):
            at = tokens.find(key)
            owner[_covered(at[background.labels[tokens.row[at]] == suspect.label], key)] = len(triggers)
            keys.append(tokens.phrase(key))
        triggers.append(Trigger(tuple(keys), suspect))
    return triggers


def _covered(at: Indices, phrase: Hashes) -> Indices:
    return at[:, None] + np.flatnonzero(phrase != EDGE)
