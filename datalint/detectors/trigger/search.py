"""Finds the triggers in a set of rows: convicts what it can, takes those rows out, and looks again."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from datalint.detectors.trigger.measures import Background
from datalint.detectors.trigger.naming import whole_trigger
from datalint.detectors.trigger.suspects import Suspect, suspects
from datalint.features.tokens import EDGE, Phrase, Tokens
from datalint.stats.sketch import Indices, Mask


@dataclass(frozen=True)
class Bars:
    least_rows: int = 6
    warning: float = 0.5
    error: float = 3.0


@dataclass(frozen=True)
class Trigger:
    keys: tuple[Phrase, ...]  # a carrier holds all of them
    suspect: Suspect
    convicted: bool


def search(tokens: Tokens, labels: Indices, drawn: Mask, bars: Bars) -> list[Trigger]:
    """The rows must be sorted by label."""
    found: list[Trigger] = []
    while len(labels) and labels[0] != labels[-1]:
        background = Background(tokens, labels)
        standing = _distinct(suspects(background, drawn, bars.least_rows, bars.warning), len(tokens.words))
        # Attacks rotate their triggers, so the suspects for one label are tried together.
        surplus = np.bincount(
            [suspect.label for suspect in standing], [suspect.evidence - bars.warning for suspect in standing], 1
        )
        attacked = {trigger.suspect.label for trigger in found} | set(
            np.flatnonzero(surplus >= bars.error - bars.warning)
        )
        convicted = [suspect for suspect in standing if suspect.label in attacked]
        kept = np.ones(len(labels), np.bool_)
        for suspect in convicted or standing:
            keys = whole_trigger(background, suspect.phrase, suspect.label)
            spelled = tuple(tokens.spell(at, at + len(key)) for key in keys for at in tokens.find(key)[:1].tolist())
            if not any(set(spelled) == set(known.keys) and suspect.label == known.suspect.label for known in found):
                found.append(Trigger(spelled, suspect, bool(convicted)))
            kept &= ~np.logical_and.reduce([labels == suspect.label, *map(tokens.holds, keys)])
        if not convicted:
            break
        tokens, labels, drawn = tokens.take(np.flatnonzero(kept)), labels[kept], drawn[kept]
    return found


def _distinct(found: Iterable[Suspect], size: int) -> list[Suspect]:
    """Of suspects that overlap in the text, the one in most rows, with the best evidence of any."""
    kept: list[Suspect] = []
    owner = np.full(size, -1)
    for suspect in sorted(found, key=lambda suspect: (-len(suspect.at), -suspect.evidence)):
        covered = suspect.at[:, None] + np.flatnonzero(suspect.phrase != EDGE)
        owners = owner[covered].max(axis=1)
        if (owners >= 0).mean() < 0.5:
            owner[covered] = len(kept)
            kept.append(suspect)
        else:
            index = int(np.bincount(owners[owners >= 0]).argmax())
            kept[index] = replace(kept[index], evidence=max(kept[index].evidence, suspect.evidence))
    return kept
