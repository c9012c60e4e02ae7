"""Tight neighbourhoods with one label, whose rows read like other labels once their shared words are set aside."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from datalint.corpus import Corpus
from datalint.detectors.base import Detection, Finding, Resources
from datalint.detectors.labelled import Array, Labelled
from datalint.errors import DatalintError
from datalint.features.terms import Terms, content_words, words
from datalint.models.neighbours import nearest
from datalint.stats.held_out import Bayes

SHARED = 1 / 3  # a word in this share of a row's neighbours is why they are neighbours
AGAINST = 1.5  # standard errors past neutral: words that say nothing are unusual for a label, but no contradiction


@dataclass(frozen=True)
class Settings:
    neighbours: int = 20
    purity: float = 0.9
    deviations: float = 4.0


def detect(corpus: Corpus, settings: Settings, resources: Resources) -> Detection:
    if settings.neighbours < 2:
        raise DatalintError("neighbours must be 2 or more")
    every = Labelled.read(corpus)
    rows, places = every.distinct()
    if len(rows.labels) <= 2 * settings.neighbours:
        note = f"{len(rows.labels)} distinct labelled rows are too few for neighbourhoods of {settings.neighbours}"
        return Detection([], every.scored(np.zeros(len(places))), (note,))

    cosines, neighbours = nearest(rows.views(resources).content, settings.neighbours)
    hoods = np.column_stack([np.arange(len(neighbours)), neighbours])
    agree = rows.labels[hoods] == rows.labels[:, None]
    vocabulary = content_words(words(rows.table, corpus.fields), len(hoods))
    dissent = _dissent(vocabulary, neighbours, rows.labels)
    usual = np.bincount(rows.labels, dissent) / np.bincount(rows.labels)
    against, deviations = (
        (values[hoods] * agree).sum(axis=1) / np.sqrt(agree.sum(axis=1))
        for values in (dissent, dissent - usual[rows.labels])
    )
    purity, tightness = agree.mean(axis=1), cosines.mean(axis=1)
    contradicted = (deviations >= settings.deviations) & (against >= AGAINST)
    suspect = contradicted & (purity >= settings.purity) & (tightness >= np.median(tightness))
    scores = deviations * purity

    findings = []
    for members in _merged(hoods, agree & suspect[:, None]):
        centres = members[suspect[members]]
        copies = np.flatnonzero(np.isin(places, members))
        finding = Finding(
            trigger=_description(vocabulary, members),
            target=rows.names[rows.labels[members[0]]],
            evidence=f"{purity[centres].mean():.0%} of their neighbours have this label, yet the words that they do "
            f"not share read like other labels, {deviations[centres].max():.1f} standard errors from this one",
            rows=every.located(copies),
            examples=rows.examples(members, scores),
            measures={
                "purity": float(purity[centres].mean()),
                "cosine": float(tightness[centres].mean()),
                "deviations": float(deviations[centres].max()),
            },
            literal=False,
        )
        findings.append(finding)
    return Detection(findings, every.scored(scores[places]))


def _dissent(vocabulary: Terms, neighbours: Array, labels: Array) -> Array:
    """How far each row's own words speak against its label, in deviations of that label's rows."""
    bayes = Bayes(vocabulary.held)
    dissent = np.zeros(len(labels))
    if not len(bayes.row):
        return dissent
    own = sum(vocabulary.held[column[bayes.row], bayes.word] for column in neighbours.T) < SHARED * neighbours.shape[1]
    for label in np.unique(labels):
        members = labels == label
        odds = bayes.held_out(members, ~members, own)
        dissent[members] = -odds[members] / max(odds[members].std(), odds.std(), 1e-9)
    return dissent


def _merged(hoods: Array, linked: Array) -> list[Array]:
    """The rows of each set of overlapping neighbourhoods."""
    centre, place = np.nonzero(linked)
    graph = csr_array((np.ones(len(centre)), (centre, hoods[centre, place])), shape=(len(hoods), len(hoods)))
    component = connected_components(graph, directed=False)[1]
    return [np.flatnonzero(component == each) for each in np.unique(component[centre])]


def _description(vocabulary: Terms, members: Array) -> str:
    shares = vocabulary.shares(members)
    shared = [vocabulary.names[int(at)] for at in np.argsort(-shares, kind="stable")[:5] if shares[at] >= SHARED]
    return "similar rows" + (f" that share the words {', '.join(shared)}" if shared else "")
