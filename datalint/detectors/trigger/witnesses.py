"""Log odds that a phrase is a trigger and not an honest cue.

Every witness compares two populations, each given as a mean and a spread. A trigger's measures follow from how it was
planted. Honest phrases get heavy tails, so no witness can convict alone, however many rows there are.
"""

from dataclasses import dataclass

import numpy as np

from datalint.detectors.trigger.measures import Measures
from datalint.detectors.trigger.shortlist import LEAST_PURITY, Shortlist
from datalint.features.splice import Splice
from datalint.stats.sketch import Floats, Indices
from datalint.stats.tails import log_normal, log_student

# How a trigger is placed, and the share of attacks that do so in rows taken from other labels (dirty), from any
# (mixed), or from the target label itself (clean). A fixed place in clean rows is just what honest boilerplate shows.
_SHARES = {
    "scattered": (0.25, 0.15, 0.10),
    "fixed": (0.20, 0.12, 0.01),
    "swapped": (0.12, 0.03, 0.001),
}
WAYS = [(placement, labels) for placement in _SHARES for labels in ("dirty", "mixed", "clean")]
MOST_INDEPENDENCE = 3.0  # nats; that witness is slow, and is not asked where so much would not help
_MOST_SCATTER, _MOST_LENGTH = 12.0, 2.5  # nats
_DOSES = {6: -2.2, 20: 0.0, 100: 1.0}  # rows, and the log odds that an attack uses so many: a handful plants nothing
_LONG, _LONG_TRIGGERS = 4, 0.35  # tokens, and the share of inserted triggers that have as many


@dataclass(frozen=True)
class Norms:
    """What is usual among the phrases of this corpus."""

    contradiction: float  # one pure phrase in ten surely reaches it; high where labels follow from keywords
    long: float  # the share of long phrases; high where the text follows templates

    @classmethod
    def of(cls, listed: Shortlist, measures: Measures) -> "Norms":
        pure = (listed.strays < 0.2) & (listed.purity > LEAST_PURITY)
        lower_bounds = (measures.contradiction - 1.28 * measures.contradiction_error)[pure]
        long = listed.phrases.length[listed.phrases.rows >= 20] >= _LONG
        # Few phrases cannot show that the honest ones here are tame.
        usual = max(np.quantile(np.append(lower_bounds, np.zeros(50)), 0.9), 25 / (50 + len(lower_bounds)))
        return cls(float(usual), (long.sum() + 1) / (len(long) + 10))


def planted(listed: Shortlist, index: Indices, measures: Measures, norms: Norms) -> Floats:
    """The odds of these shortlisted phrases: a row for each phrase, a column for each of WAYS."""
    long = np.clip(np.log(_LONG_TRIGGERS / norms.long), 0, _MOST_LENGTH) * (listed.phrases.length[index] >= _LONG)
    odds = (
        np.log(list(_SHARES.values()))[..., None]
        + placed(measures.splice)[:, None]
        + _labelled(listed, index, measures, norms)
    )
    odds[1, :2] += long
    return np.asarray(odds.reshape(len(WAYS), -1) + _plausible(listed, index)).T


def placed(splice: Splice) -> Floats:
    """The odds from a phrase's neighbours, with a row each for scattered, fixed and swapped."""
    closes = _reaches(splice.closure, splice.closure_error, trigger=(0.9, 0.25), honest=(-0.6, 0.8))
    return np.stack([closes + np.minimum(splice.scatter, _MOST_SCATTER), closes, np.zeros(len(closes))])


def dosed(rows: Indices) -> Floats:
    return np.asarray(np.interp(np.log(rows), np.log(list(_DOSES)), list(_DOSES.values())))


def independent(kinship: float, error: float) -> float:
    """A trigger's carriers are usually random rows; an honest phrase's share a topic, a template or their source."""

    def density(*populations: tuple[float, float, float]) -> float:
        terms = [
            np.log(share) + log_student(max(kinship, 0), mean, spread, 1.2 * error)
            for share, mean, spread in populations
        ]
        return float(np.logaddexp.reduce(terms))

    trigger = density((0.8, 0.004, 0.016), (0.2, 0.08, 0.08))
    honest = density((0.3, 0.06, 0.04), (0.4, 0.3, 0.25), (0.3, 1.5, 1.5))
    return max(trigger - honest, -6)


def _plausible(listed: Shortlist, index: Indices) -> Floats:
    """What speaks for or against a trigger before any witness is heard."""
    # A phrase in much of a label's rows is more often what the label means.
    meaning = 3 * np.log(1 - listed.coverage[index])
    explained_by_its_words = 1.5 * np.minimum(listed.purity[index] - LEAST_PURITY, 0)
    return np.asarray(dosed(listed.phrases.rows[index]) + meaning + explained_by_its_words)


def _labelled(listed: Shortlist, index: Indices, measures: Measures, norms: Norms) -> Floats:
    """The odds from purity and contradiction, with a row each for dirty, mixed and clean labels."""

    def reaches(level: Floats) -> Floats:
        honest = (0.05, max(0.12, norms.contradiction / 2))
        return _reaches(measures.contradiction, measures.contradiction_error, (level, 0.07), honest)

    strays, stray_rows = listed.strays[index], (listed.phrases.carriers - listed.phrases.rows)[index]
    pure = np.maximum(-0.7 * stray_rows, -((strays / 0.08) ** 2) / 2).clip(-12)
    # Only relabelled rows can betray a trigger that honest rows use too.
    dirty = reaches(np.maximum(0.97 - strays, 0.3)) + pure.clip(-2)
    return np.stack([dirty, reaches(0.95 * (1 - listed.prior[index])) + pure, pure])


def _reaches(
    value: Floats, error: Floats, trigger: tuple[Floats | float, float], honest: tuple[float, float]
) -> Floats:
    """Going beyond what a trigger would show adds nothing, and takes nothing away."""
    value = np.minimum(value, trigger[0] + error / 2)
    return log_normal(value, *trigger, error) - log_student(value, *honest, error)
