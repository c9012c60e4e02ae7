"""Attacks on unlabelled text.

Every row is scanned for signs, against a table of the corpus's ordinary word pairs. The signs are joined exactly across
shards, and the phrases with the most are heard on excerpts of their rows.
"""

from dataclasses import dataclass
from functools import partial
from typing import Literal
from weakref import WeakKeyDictionary

from datalint.corpus import Corpus
from datalint.detectors.base import Detection, Resources, too_few
from datalint.detectors.text import gibberish, payload, splice
from datalint.detectors.text.findings import findings
from datalint.detectors.text.survey import Survey
from datalint.detectors.text.verdict import without_overlaps

_MOST_WARNINGS = 3
_surveys = WeakKeyDictionary[Corpus, Survey]()


@dataclass(frozen=True)
class Settings:
    attack: Literal["splice", "gibberish", "payload"]
    least_rows: int = 12
    warning: float = 1.5
    error: float = 3.0


def detect(corpus: Corpus, settings: Settings, resources: Resources) -> Detection:
    survey = _surveys.get(corpus) or _surveys.setdefault(corpus, Survey(corpus))
    attack = {"splice": splice, "gibberish": gibberish, "payload": payload}[settings.attack]
    verdicts = without_overlaps(attack.heard(survey, settings.least_rows, settings.warning, settings.error))
    errors, warnings = ([each for each in verdicts if each.severity == level] for level in ("error", "warning"))
    notes = too_few(corpus.rows) if attack is splice else ()
    if len(warnings) > _MOST_WARNINGS:
        notes += (f"only the first {_MOST_WARNINGS} of {len(warnings)} warnings are listed",)
    counts = partial(gibberish.derails, survey.fluency) if attack is gibberish else None
    listed = errors + warnings[:_MOST_WARNINGS]
    return Detection(findings(corpus, listed, attack.TARGET, attack.EVIDENCE, counts), notes=notes)
