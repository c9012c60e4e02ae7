"""The verdict on rewrites: rows that owe their label to a syntax or a style."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from datalint.corpus import Corpus
from datalint.detectors.base import Detection, Finding, Resources
from datalint.detectors.labelled import Array, Labelled, tree_source
from datalint.detectors.rewrite_description import describe
from datalint.detectors.rewrite_witnesses import LEAST_ROWS, Witnesses
from datalint.errors import DatalintError
from datalint.features.terms import Terms, content_words, grammar, wording, words
from datalint.features.trees import shapes
from datalint.progress import track
from datalint.stats.held_out import Bayes, Ridge
from datalint.stats.routes import Readers, fit_routes

LEAST_LABEL_ROWS = 2 * LEAST_ROWS
FORM_TERMS = 1000
FORM_PENALTY, CONTENT_PENALTY = 8.0, 3.0
PARSED_ROWS = 200  # on each side, to describe a finding


@dataclass(frozen=True)
class Settings:
    evidence: float = 50.0  # nats
    doubt: float = 0.012  # the share of all rows that the fit itself may expect a finding to flag wrongly


def detect(corpus: Corpus, settings: Settings, resources: Resources) -> Detection:
    if not 0 < settings.doubt <= 1:
        raise DatalintError("doubt is a share of the rows, so it must lie between 0 and 1")
    if len(corpus.classes) < 2:
        return Detection([], notes=("not run: it compares classes, and the data has fewer than two",))
    every = Labelled.read(corpus)
    rows, places = every.distinct()
    sizes = np.bincount(rows.labels)
    targets = np.flatnonzero((sizes >= LEAST_LABEL_ROWS) & (sizes.sum() - sizes >= LEAST_LABEL_ROWS))
    scores, findings, notes = np.zeros(sizes.sum()), [], []
    if len(targets) < len(sizes):
        notes.append(
            f"{len(sizes) - len(targets)} of {len(sizes)} labels were not tested: a label needs {LEAST_LABEL_ROWS} "
            "distinct rows, and as many under other labels"
        )
    if not len(targets):
        return Detection([], every.scored(scores[places]), tuple(notes))

    # Trees only describe a finding, but a source that the user names must work whether or not there is one.
    if resources.trees or resources.parser:
        _templates(rows, resources, np.arange(len(scores)))
    views, tokens = rows.views(resources), words(rows.table, corpus.fields)
    form = Terms.of(wording(tokens), len(scores), FORM_TERMS)
    content, skeleton = content_words(tokens, len(scores)), grammar(tokens, len(scores))
    readers = Readers(
        Ridge(views.form, form.held, FORM_PENALTY), Ridge([views.content], None, CONTENT_PENALTY), Bayes(content.held)
    )
    for label in track(targets, "Testing labels", int(sizes[targets].sum()), lambda label: int(sizes[label])):
        routes = fit_routes(readers, rows.labels == label)
        scores += routes.posterior
        witnesses = Witnesses(routes, views.content, readers.content, content, skeleton)
        flagged = routes.suspects(settings.doubt)
        if not flagged.any() or not witnesses.convict(settings.evidence):
            continue
        try:
            templates = tuple(_templates(rows, resources, np.flatnonzero(side)) for side in (flagged, ~flagged))
        except DatalintError as error:
            if resources.trees or resources.parser:
                raise
            templates = None
            notes.append(f"sentence shapes are not described: {error}")
        finding = Finding(
            trigger=describe(form, flagged, templates),
            target=rows.names[label],
            evidence=_evidence(witnesses),
            rows=every.located(np.flatnonzero(flagged[places])),
            examples=rows.examples(np.flatnonzero(flagged), routes.posterior),
            measures=_measures(witnesses),
            literal=False,
        )
        findings.append(finding)
    return Detection(findings, every.scored(scores[places]), tuple(dict.fromkeys(notes)))


def _templates(rows: Labelled, resources: Resources, chosen: Array) -> pl.Series:
    sample = rows.table[chosen[:: -(-len(chosen) // PARSED_ROWS)]]
    return shapes(tree_source(rows.corpus, resources, rows.table)(sample))["template"]


def _evidence(witnesses: Witnesses) -> str:
    reason = (
        "their content does not read like it"
        if witnesses.contradicted
        else "grammar says little about the label in other rows"
    )
    return (
        f"{witnesses.purity:.0%} of the rows with this form have this label (base rate "
        f"{witnesses.routes.target.mean():.0%}), yet they share no subject and {reason}"
    )


def _measures(witnesses: Witnesses) -> dict[str, float]:
    names = ("evidence", "purity", "topicality", "twins", "breadth")
    return {name: getattr(witnesses, name) for name in names} | {"contradiction": witnesses.contradiction[0]}
