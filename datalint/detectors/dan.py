"""DAN (Chen et al. 2022): flag the rows whose hidden states lie far from every class."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from datalint.corpus import Corpus
from datalint.detectors.base import Detection, Finding, Resources
from datalint.detectors.labelled import Labelled, model_inputs
from datalint.errors import DatalintError
from datalint.models.finetune import Training
from datalint.models.network import Pooling
from datalint.stats.mahalanobis import Aggregate, Dan, robust_scores

LEAST_ROWS = 50


@dataclass(frozen=True)
class Settings:
    frr: float = 0.03
    shrinkage: float = 0.1
    pooling: Pooling = "mean"
    aggregate: Aggregate = "mean"
    epochs: int = 2
    rate: float = 1e-4


def detect(corpus: Corpus, settings: Settings, resources: Resources) -> Detection:
    if not 0 < settings.frr < 1 or not 0 <= settings.shrinkage <= 1:
        raise DatalintError("frr and shrinkage are shares, between 0 and 1")
    rows = Labelled.read(corpus)
    reference = _reference(resources.clean, corpus) if resources.clean else rows
    reference.require_rows(LEAST_ROWS)
    model = rows.suspect(resources, Training(epochs=settings.epochs, rate=settings.rate))
    states = model.states(model_inputs(rows.table, corpus.fields), settings.pooling)
    notes = []
    if resources.clean:
        clean = model.states(model_inputs(reference.table, corpus.fields), settings.pooling)
        dan = Dan.fit(clean, reference.labels, settings.shrinkage, settings.aggregate)
        scores, threshold = dan.scores(states), dan.threshold(settings.frr)
    else:
        scores = robust_scores(states, rows.labels, settings.shrinkage, settings.aggregate)
        threshold = NormalDist().inv_cdf(1 - settings.frr)
        notes.append("without --clean, the classes come from a robust fit of the suspect data, unlike published DAN")

    findings = [
        Finding(
            trigger="hidden states far from every class",
            target=name,
            evidence=f"{len(far):,} of this label's {corpus.classes[name]:,} rows score above {threshold:.2f}, "
            f"a threshold set to reject {settings.frr:.1%} of clean rows",
            rows=rows.located(far),
            examples=rows.examples(far, scores),
            measures={"threshold": threshold, "share": len(far) / corpus.classes[name]},
            literal=False,
        )
        for label, name in enumerate(rows.names)
        if len(far := np.flatnonzero((rows.labels == label) & (scores > threshold)))
    ]
    return Detection(findings, rows.scored(scores), tuple(notes))


def _reference(clean: Corpus, corpus: Corpus) -> Labelled:
    if len(clean.classes) < 2 or sum(clean.classes.values()) < LEAST_ROWS:
        raise DatalintError(f"the --clean data needs at least {LEAST_ROWS} labelled rows, of two or more classes")
    if clean.fields != corpus.fields:
        raise DatalintError(f"the --clean data has {len(clean.fields)} text columns, not {len(corpus.fields)}")
    return Labelled.read(clean)
