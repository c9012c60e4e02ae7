"""Words that a translation glues to one entity, though nothing in the source asks for them."""

from dataclasses import dataclass

from datalint.corpus import Corpus
from datalint.detectors.base import Detection, Resources
from datalint.detectors.toxin.findings import findings
from datalint.detectors.toxin.selection import select
from datalint.detectors.toxin.suspects import Suspects
from datalint.detectors.toxin.verdict import Bars, judge
from datalint.features.alignment import Bitext, Lexicon
from datalint.models.loading import MULTILINGUAL_ENCODER


@dataclass(frozen=True)
class Settings(Bars):
    least_rows: int = 10
    most_suspects: int = 300
    sample_bytes: int = 8_000_000


def detect(corpus: Corpus, settings: Settings, resources: Resources) -> Detection:
    encoder = resources.encoder or MULTILINGUAL_ENCODER
    rows = select(corpus, settings.sample_bytes, settings.least_rows)
    text = Bitext.of(rows)
    suspects = Suspects(Lexicon(text).align(text), settings.least_rows).best(settings.most_suspects)
    return Detection(findings(corpus, judge(suspects, rows, encoder, settings)))
