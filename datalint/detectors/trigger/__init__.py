"""Words, phrases and characters that buy a label against the rest of the text.

A small corpus is searched whole. Of a large one the search gets a random sample, and the carriers of the leads that a
scan of every row turns up; so its time and memory do not grow with the corpus.
"""

from dataclasses import dataclass

import polars as pl

from datalint.corpus import Corpus
from datalint.detectors.base import Detection, Resources, require_classes, too_few
from datalint.detectors.sampling import sample, with_carriers
from datalint.detectors.trigger.findings import findings
from datalint.detectors.trigger.record import Record, features
from datalint.detectors.trigger.scan import label_numbers, leads
from datalint.detectors.trigger.search import Bars, search
from datalint.detectors.trigger.tasks import tasks
from datalint.features.tokens import Tokens


@dataclass(frozen=True)
class Settings(Bars):
    sample_bytes: int = 3_000_000


def detect(corpus: Corpus, settings: Settings, resources: Resources) -> Detection:
    require_classes(corpus)
    each = [judged(task, settings) for task in tasks(corpus)]
    return Detection(
        [finding for detection in each for finding in detection.findings],
        notes=tuple(note for detection in each for note in detection.notes),
        features=pl.concat(detection.features.lazy() for detection in each if detection.features is not None),
    )


def judged(corpus: Corpus, settings: Settings) -> Detection:
    """One task."""
    rows, share = sample(corpus, settings.sample_bytes)
    if share < 1:
        rows = with_carriers(corpus, rows, leads(corpus, rows, share))
    records: list[Record] = []
    tokens, labels = Tokens.of(rows, corpus.fields), label_numbers(corpus, rows)
    triggers = search(tokens, labels, rows["drawn"].to_numpy(), settings, records)
    weighed = features(records, list(corpus.classes))
    return Detection(findings(corpus, triggers), notes=too_few(len(rows)), features=weighed)
