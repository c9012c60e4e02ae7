"""The parse of one row behind each finding that names a sentence shape or a tree path."""

import polars as pl

from datalint.audit.plan import Plan
from datalint.audit.run import LOCATION
from datalint.detectors.labelled import tree_source, whole_text
from datalint.detectors.rewrite_description import MARKED, SHAPED
from datalint.features.tree import Tree
from datalint.review.sample import Sample

TREES = pl.Schema({"finding": pl.Int64(), **LOCATION, "tree": pl.String()})
TRIED_ROWS = 30
PATH = "ROOT>"


def trees(sample: Sample, plan: Plan) -> pl.DataFrame:
    """Of the rows tried, the shortest that shows the shape."""
    named = {
        number: finding.trigger
        for number, finding in sample.findings.items()
        if not finding.literal and finding.trigger.startswith((SHAPED, PATH))
    }
    if not named:
        return TREES.to_frame()
    found, parse = [], tree_source(sample.corpus, plan.resources, sample.rows)
    for number, trigger in named.items():
        rows = sample.rows.filter(sample.flagged(finding=number)).head(TRIED_ROWS)
        rows = rows.sort(whole_text(sample.corpus).str.len_chars(), maintain_order=True)
        rows = rows.with_columns(tree=parse(rows), finding=number).select(TREES.names()).cast(TREES)
        shows = [_shows(Tree.read(brackets or ""), trigger) for brackets in rows["tree"]]
        found.append(rows.filter(pl.Series(shows, dtype=pl.Boolean)).head(1))
    return pl.concat(found)


def _shows(tree: Tree, trigger: str) -> bool:
    return trigger in tree.paths() or trigger.partition(MARKED)[0] == SHAPED + tree.template()
