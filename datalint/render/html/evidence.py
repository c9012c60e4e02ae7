"""What a page adds from a review: each finding's evidence, and the plots."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from datalint.detectors.base import Example
from datalint.render.html import plots
from datalint.render.html.tree import outline
from datalint.render.origins import origin
from datalint.review.review import Review
from datalint.review.sample import MOST_FINDINGS

MOST_VALUES = 5
MOST_PHRASES = 10
MOST_HISTOGRAMS = 4
LEAST_Z_SCORES = 10  # in a script without spaces, nearly every token is a whole text and they all score alike


def evidence(review: Review, by: Sequence[str]) -> dict[str, Any]:
    audit = review.audit
    origins: dict[int, list[dict[str, Any]]] = {}
    for column, table in review.groupings(by).items():
        for values in table.filter(pl.col("finding") < MOST_FINDINGS).partition_by("finding"):
            shown = values.sort("stands_out", descending=True, maintain_order=True).head(MOST_VALUES).to_dicts()
            origins.setdefault(values["finding"][0], []).append(
                {"column": column, "sentence": origin(values, column), "shown": shown, "more": len(values) - len(shown)}
            )
    features, points = review.features, review.evidence("embedding_map")
    return {
        "origins": origins,
        "effects": {line["finding"]: line for line in review.evidence("effects").to_dicts()},
        "similar": {
            (finding, example): (Example(file, row, line, text, response=response), label)
            for finding, example, file, row, line, text, response, label in review.evidence("similar").iter_rows()
        },
        "trees": {
            finding: (Example(file, row, line, ""), outline(tree, audit.findings[finding][1].trigger))
            for finding, file, row, line, tree in review.evidence("trees").iter_rows()
        },
        "phrases": len(features),
        "strongest": features.head(MOST_PHRASES).to_dicts(),
        "feature_plot": plots.features(features, audit) if len(features) else None,
        "z_plots": _z_plots(review),
        "score_plots": [
            (scores["rule"][0], plots.scores(scores, audit))
            for scores in audit.scores.filter(pl.col("score").is_finite()).partition_by("rule")[:MOST_HISTOGRAMS]
        ],
        "map": plots.embeddings(points, audit) if len(points) else None,
    }


def _z_plots(review: Review) -> list[dict[str, Any]]:
    """The findings' labels come first, then the largest."""
    table, classes = review.evidence("z_scores"), review.audit.plan.corpus.classes
    if table["z"].n_unique() < LEAST_Z_SCORES:
        return []
    marked, present = table.drop_nulls("finding")["label"], set(table["label"])
    labels = [
        label for label in dict.fromkeys([*marked, *sorted(classes, key=classes.__getitem__)[::-1]]) if label in present
    ]
    return [
        {
            "label": label,
            "marked": label in marked,
            "sampled": table["sampled"][0],
            "image": plots.z_scores(table, label, review.audit),
        }
        for label in labels[:MOST_HISTOGRAMS]
    ]
