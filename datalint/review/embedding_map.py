"""Some rows' embeddings on a plane."""

from importlib.util import find_spec

import numpy as np
import polars as pl

from datalint.audit.plan import Plan
from datalint.detectors.labelled import Array, Labelled, whole_text
from datalint.features.embeddings import unit
from datalint.review.sample import PLACE, Sample

EMBEDDING_MAP = pl.Schema({"x": pl.Float64(), "y": pl.Float64(), "label": pl.String(), "finding": pl.Int64()})
PLAIN_ROWS, FLAGGED_ROWS = 1200, 300
LEAST_ROWS = 50
COMPONENTS = 30


def embedding_map(sample: Sample, plan: Plan) -> pl.DataFrame:
    """Of the embeddings that a rule has used already, and that are therefore in the cache."""
    detectors = {rule.module for rule in plan.rules}
    first = sample.flags.group_by(PLACE).agg(pl.col("finding").min())
    rows = sample.rows.drop_nulls("label").unique("draw", keep="first", maintain_order=True)
    rows, plain = rows.join(first, PLACE, "left", maintain_order="left"), pl.col("finding").is_null()
    rows = pl.concat([rows.filter(plain, "drawn").head(PLAIN_ROWS), rows.filter(~plain).head(FLAGGED_ROWS)])
    if not detectors & {"rewrite", "neighbourhood"} or len(rows) < LEAST_ROWS or len(sample.corpus.classes) < 2:
        return EMBEDDING_MAP.to_frame()
    rows = rows.with_columns(text=whole_text(sample.corpus))
    views = Labelled(sample.corpus, rows, rows.clear()).views(plan.resources)
    x, y = _plane(views.form if "rewrite" in detectors else [views.content]).T
    return rows.with_columns(x=x, y=y).select(EMBEDDING_MAP.names()).cast(EMBEDDING_MAP)


def _plane(views: list[Array]) -> Array:
    """By t-SNE. A check of the user's own vectors needs no scikit-learn, and then gets their principal components."""
    vectors = np.hstack([unit(view - view.mean(axis=0)) for view in views])
    directions, lengths, _ = np.linalg.svd(vectors - vectors.mean(axis=0), full_matrices=False)
    components: Array = (directions * lengths)[:, :COMPONENTS]
    if not find_spec("sklearn") or not lengths[0]:
        return components[:, :2]
    from sklearn.manifold import TSNE
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1):  # on so few rows, threads mostly wait for each other
        return np.asarray(TSNE(max_iter=500, random_state=0).fit_transform(components))
