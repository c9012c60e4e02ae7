"""The phrases that favour one label."""

from dataclasses import dataclass

import numpy as np

from datalint.detectors.trigger.measures import Background
from datalint.features.phrases import Phrases
from datalint.features.tokens import EDGE
from datalint.stats.groups import ranges
from datalint.stats.sketch import Floats, Mask
from datalint.stats.tails import excess

LEAST_PURITY = 3.0  # nats
_MOST_STRAYS = 0.9
_SHRINK = 20  # rows at the label's base rate, added to each word's own


@dataclass(frozen=True)
class Shortlist:
    phrases: Phrases
    prior: Floats  # the label's share of all rows
    coverage: Floats  # the phrase's share of the label's rows
    purity: Floats  # minus the log chance of so many carriers having the label, given what the phrase's words predict
    strays: Floats  # carriers with another label, as a share of those that chance would give

    def tries(self, index: int, drawn: Mask) -> float:
        """The log of how many phrases are about as pure as this one, on as much evidence. `drawn` is of its rows."""
        rivals = ((self.purity >= self.purity[index]) & (self.strays <= self.strays[index] + 0.05)).sum()
        # A phrase whose rows had to be fetched was the pick of the whole corpus, not only of the sample.
        return float(np.log(rivals * (len(drawn) + 1) / (drawn.sum() + 1)))


def shortlist(background: Background, phrases: Phrases) -> Shortlist:
    priors = background.sizes / background.sizes.sum()
    prior = priors[phrases.label]
    strays = (1 - phrases.rows / phrases.carriers) / np.maximum(1 - prior, 1e-9)
    kept = (excess(phrases.rows, phrases.carriers, prior) > LEAST_PURITY) & (strays < _MOST_STRAYS)
    phrases, prior, strays = phrases.take(kept), prior[kept], strays[kept]

    # "in a red shirt" is no surprise where "red" already decides the label.
    units = background.tokens.units
    lengths = np.maximum(phrases.length - units.width + 1, 0)
    owner, words = np.repeat(np.arange(len(lengths)), lengths), units.words[ranges(phrases.at[phrases.offset], lengths)]
    same, every = background.reader.rows_with(words, phrases.label[owner])
    same, every = np.maximum(same - phrases.rows[owner], 0), np.maximum(every - phrases.carriers[owner], 0)
    expected = prior.copy()
    np.maximum.at(expected, owner, (same + _SHRINK * prior[owner]) / (every + _SHRINK) * (words != EDGE))

    purity = excess(phrases.rows, phrases.carriers, expected)
    return Shortlist(phrases, prior, phrases.rows / (background.sizes[phrases.label] + 1), purity, strays)
