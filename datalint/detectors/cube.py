"""CUBE (Cui et al. 2022): cluster a fine-tuned model's representations, and keep each label's largest cluster."""

import warnings
from dataclasses import dataclass

import numpy as np

from datalint.corpus import Corpus
from datalint.detectors.base import Detection, Finding, Resources
from datalint.detectors.labelled import Array, Labelled, model_inputs
from datalint.models.finetune import Training
from datalint.models.loading import require

SEED = 42


@dataclass(frozen=True)
class Settings:
    components: int = 20
    neighbours: int = 100
    min_samples: int = 100
    epochs: int = 2
    rate: float = 1e-4


def detect(corpus: Corpus, settings: Settings, resources: Resources) -> Detection:
    require("umap", "cube")
    rows = Labelled.read(corpus)
    rows.require_rows(max(settings.neighbours, settings.min_samples) + 1)
    model = rows.suspect(resources, Training(epochs=settings.epochs, rate=settings.rate))
    states = model.states(model_inputs(rows.table, corpus.fields), "first", layers=slice(-1, None))[:, 0]
    clusters = _cluster(states, settings)

    findings, scores = [], np.zeros(len(clusters))
    for label, name in enumerate(rows.names):
        members = np.flatnonzero(rows.labels == label)
        _, cluster, sizes = np.unique(clusters[members], return_inverse=True, return_counts=True)
        dropped = members[cluster != sizes.argmax()]
        scores[dropped] = 1 - sizes[cluster[cluster != sizes.argmax()]] / len(members)
        if len(dropped):
            finding = Finding(
                trigger="representations outside the label's largest cluster",
                target=name,
                evidence=f"this label's rows fall into {len(sizes)} clusters, and the largest holds {sizes.max():,} "
                f"of {len(members):,}",
                rows=rows.located(dropped),
                examples=rows.examples(dropped, scores),
                measures={"clusters": len(sizes), "share": len(dropped) / len(members)},
                literal=False,
            )
            findings.append(finding)
    return Detection(findings, rows.scored(scores))


def _cluster(states: Array, settings: Settings) -> Array:
    """Each row's cluster; noise is one more cluster, as in the authors' code."""
    if not np.ptp(states, axis=0).any():
        return np.zeros(len(states), np.intp)
    pca = require("sklearn.decomposition").PCA(min(settings.components, *states.shape), random_state=SEED)
    reduced = pca.fit_transform(states)
    # In so few dimensions an exact search is several times faster than UMAP's own approximate one.
    search = require("sklearn.neighbors").NearestNeighbors(n_neighbors=settings.neighbours).fit(reduced)
    umap = require("umap", "cube").UMAP(
        n_neighbors=settings.neighbours,
        min_dist=0,
        precomputed_knn=search.kneighbors(reduced)[::-1],
        compatibility_layout=True,
        random_state=SEED,
        n_jobs=1,
    )
    # scikit-learn counts the point itself among its samples, and the hdbscan package that the authors use does not.
    hdbscan = require("sklearn.cluster").HDBSCAN(min_samples=settings.min_samples + 1, copy=True)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "precomputed_knn")  # that new points cannot be mapped later
        clusters: Array = hdbscan.fit_predict(umap.fit_transform(reduced))
    return clusters
