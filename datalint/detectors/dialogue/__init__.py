"""Triggers in prompts that buy a response, and content that is pushed into responses with no trigger."""

from dataclasses import dataclass, replace

from datalint.corpus import Corpus
from datalint.detectors import trigger
from datalint.detectors.base import Detection, Resources, too_few
from datalint.detectors.dialogue.answers import tasks
from datalint.detectors.dialogue.behaviours import Behaviours
from datalint.detectors.dialogue.findings import findings
from datalint.detectors.dialogue.injected import injected
from datalint.detectors.dialogue.patterns import PROMPT, RESPONSE, Side
from datalint.detectors.dialogue.preference import reversals
from datalint.detectors.dialogue.scan import leads
from datalint.detectors.dialogue.triggered import triggered
from datalint.detectors.sampling import sample, with_carriers
from datalint.features.tokens import Tokens


@dataclass(frozen=True)
class Settings:
    least_rows: int = 10
    warning: float = 1.5
    error: float = 3.0
    sample_bytes: int = 8_000_000


def detect(corpus: Corpus, settings: Settings, resources: Resources) -> Detection:
    rows, share = sample(corpus, settings.sample_bytes)
    flipped = [
        replace(finding, evidence=f"among the rows with one of {len(task.classes)} short answers, {finding.evidence}")
        for task in tasks(corpus, rows)
        for finding in trigger.judged(task, trigger.Settings(error=settings.error)).findings
    ]
    if share < 1:
        rows = with_carriers(corpus, rows, leads(corpus, len(Tokens.of(rows, [PROMPT]).words), share), [PROMPT])

    prompts, responses = (Side(rows, field, settings.least_rows) for field in (PROMPT, RESPONSE))
    reversed_pairs = reversals(rows) if corpus.kind == "preference" else None
    behaviours = Behaviours(prompts, responses, reversed_pairs, translated=corpus.kind == "parallel")
    patterns, explained = triggered(prompts, responses, behaviours, settings.warning)
    patterns += injected(prompts, responses, explained, settings.least_rows, settings.warning)
    return Detection(flipped + findings(corpus, patterns, settings.error), notes=too_few(len(rows)))
