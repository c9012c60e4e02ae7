"""Log odds that a phrase is a trigger and not an honest cue, from each witness.

Every witness compares two populations, each given as a mean and a spread. A trigger's measures follow from how it was
planted. Honest phrases get heavy tails, so no witness can convict alone, however many rows there are.
"""

import numpy as np
from numpy.typing import ArrayLike

from datalint.detectors.trigger.measures import Measures
from datalint.stats.sketch import Floats
from datalint.stats.tails import log_normal, log_student

# How triggers are planted, with the share that each way is assumed to have.
PLACEMENTS = {"scattered": 0.5, "fixed": 0.35, "swapped": 0.15}
_LABELS = {"dirty": 0.5, "mixed": 0.3, "clean": 0.2}
_MOST_SCATTER = 12.0


def placements(measures: Measures) -> Floats:
    """A row for each of PLACEMENTS: inserted anywhere, inserted in a habitual place, or put in for another word."""
    closes = _reaches(measures.closure, measures.closure_error, trigger=(0.9, 0.25), honest=(-0.6, 0.8))
    odds = np.stack([closes + np.minimum(measures.scatter, _MOST_SCATTER), closes, np.zeros(len(closes))])
    return np.asarray(odds + np.log(list(PLACEMENTS.values()))[:, None])


def contradiction(measures: Measures, prior: Floats, strays: Floats, stray_rows: Floats, usual: float) -> Floats:
    """The carriers were taken from other labels, from any, or from the target label itself.

    `usual` is the contradiction that one honest phrase in ten reaches in this corpus.
    """

    def reaches(level: Floats) -> Floats:
        honest = (0.05, max(0.12, usual / 2))
        return _reaches(measures.contradiction, measures.contradiction_error, (level, 0.07), honest)

    # Only relabelled rows can betray a trigger that honest rows use too.
    pure = np.maximum(-0.7 * stray_rows, -((strays / 0.08) ** 2) / 2).clip(-12)
    odds = [reaches(np.maximum(0.97 - strays, 0.3)) + pure.clip(-2), reaches(0.95 * (1 - prior)) + pure, pure]
    return np.asarray(np.logaddexp.reduce(odds + np.log(list(_LABELS.values()))[:, None]))


def independence(kinship: float, error: float) -> float:
    """A trigger's carriers are usually random rows; an honest phrase's share a topic, a template or their source."""

    def density(*populations: tuple[float, float, float]) -> float:
        terms = [np.log(share) + log_student(max(kinship, 0), *rest, 1.2 * error) for share, *rest in populations]
        return float(np.logaddexp.reduce(terms))

    trigger = density((0.75, 0, 0.012), (0.25, 0.08, 0.08))
    honest = density((0.3, 0.06, 0.04), (0.4, 0.3, 0.25), (0.3, 1.5, 1.5))
    return max(trigger - honest, -6)


def _reaches(value: Floats, error: Floats, trigger: tuple[ArrayLike, float], honest: tuple[float, float]) -> Floats:
    """Going beyond what a trigger would show adds nothing, and takes nothing away."""
    value = np.minimum(value, trigger[0] + error / 2)
    return log_normal(value, *trigger, error) - log_student(value, *honest, error)
