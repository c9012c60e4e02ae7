"""How the published z-scores of all tokens are distributed, and where the findings' tokens lie."""

import polars as pl

from datalint.review.sample import Sample
from datalint.review.triggers import alternatives
from datalint.stats.z import z_table

# A line without a finding counts the `tokens` with that z. `sampled` is how many rows were counted, if not all.
Z_SCORES = pl.Schema(
    {"label": pl.String(), "z": pl.Float64(), "tokens": pl.Int64(), "finding": pl.Int64(), "sampled": pl.Int64()}
)
DECIMALS = 1


def z_scores(sample: Sample) -> pl.DataFrame:
    rows = sample.rows.filter("drawn").drop_nulls("label")
    classes = dict(rows["label"].value_counts().iter_rows())
    if len(classes) < 2:
        return Z_SCORES.to_frame()
    tokens = pl.concat_str(sample.corpus.fields, separator=" ").str.extract_all(r"\S+").list.unique()
    counts = rows.select("label", feature=tokens).explode("feature").drop_nulls().group_by("feature", "label")
    table = z_table(counts.len("rows"), classes)
    marks = [
        table.filter(pl.col("feature").is_in(" ".join(map(" ".join, triggers)).split()), label=finding.target)
        .top_k(1, by="z")
        .select("label", "z", tokens=0, finding=number)
        for number, finding in sample.findings.items()
        if finding.target in classes and (triggers := alternatives(finding))
    ]
    bins = table.group_by("label", pl.col("z").round(DECIMALS)).len("tokens").with_columns(finding=None)
    sampled = pl.lit(None if sample.whole else len(rows)).alias("sampled")
    return pl.concat(each.with_columns(sampled).cast(Z_SCORES) for each in (bins.sort("label", "z"), *marks))
