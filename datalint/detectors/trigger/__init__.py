"""Words, phrases and characters that buy a label against the rest of the text."""

from dataclasses import dataclass

from datalint.corpus import Corpus
from datalint.detectors.base import Detection, Resources, require_classes
from datalint.detectors.trigger.findings import findings
from datalint.detectors.trigger.scan import label_numbers
from datalint.detectors.trigger.search import Bars, search
from datalint.detectors.trigger.selection import select
from datalint.features.tokens import Tokens


@dataclass(frozen=True)
class Settings(Bars):
    sample_bytes: int = 3_000_000


def detect(corpus: Corpus, settings: Settings, resources: Resources) -> Detection:
    require_classes(corpus)
    rows = select(corpus, settings.sample_bytes)
    triggers = search(Tokens.of(rows, corpus.fields), label_numbers(corpus, rows), rows["drawn"].to_numpy(), settings)
    return Detection(findings(corpus, triggers))
