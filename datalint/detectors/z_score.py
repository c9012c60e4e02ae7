"""Z-defence (He et al. 2023): remove the rows that hold a feature whose z-score for their label is an outlier."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import polars as pl

from datalint.corpus import Corpus
from datalint.detectors.base import EXAMPLES, LOCATION, Detection, Example, Finding, Resources, require_classes
from datalint.detectors.passes import each_batch
from datalint.errors import DatalintError
from datalint.stats.z import z_table

# Gives each row of a batch its features, as one string with spaces between them.
Extractor = Callable[[pl.DataFrame], pl.Series]
OTHER_SPACES = [space for space in map(chr, range(0x3001)) if space.isspace() and space != " "]
SCORES = {"file": pl.String, "row": pl.Int64, "score": pl.Float64}


@dataclass(frozen=True)
class Settings:
    features: tuple[str, ...] = ("tokens",)  # one filter each, applied in turn to the rows that are left
    deviations: float = 18.0


def _tokens(corpus: Corpus, _: Resources) -> Extractor:
    text = pl.concat_str(corpus.fields, separator=" ").str.replace_many(OTHER_SPACES, [" "])
    return lambda batch: batch.select(text).to_series()


def _tree_paths(corpus: Corpus, resources: Resources) -> Extractor:
    # Imported here, so that the token filter starts without NumPy.
    from datalint.detectors.labelled import tree_source
    from datalint.features.trees import shapes

    table = corpus.table()
    paths = table.select("file", "row", paths=shapes(tree_source(corpus, resources, table)(table))["paths"])
    return lambda batch: batch.select("file", "row").join(paths, on=["file", "row"], maintain_order="left")["paths"]


EXTRACTORS = {"tokens": _tokens, "tree-paths": _tree_paths}


def detect(corpus: Corpus, settings: Settings, resources: Resources) -> Detection:
    require_classes(corpus)
    if not settings.features or set(settings.features) - set(EXTRACTORS):
        raise DatalintError(f"features must list one or more of: {', '.join(EXTRACTORS)}")
    findings: list[Finding] = []
    scores = []
    for kind in settings.features:
        removed = pl.concat([finding.rows for finding in findings]) if findings else None
        z_filter = _Filter(corpus, EXTRACTORS[kind](corpus, resources), removed)
        table = z_filter.table()
        outliers = table.filter(pl.col("deviations").abs() > settings.deviations)
        findings += [replace(finding, literal=kind == "tokens") for finding in z_filter.findings(outliers)]
        scores.append(pl.defer(partial(z_filter.scores, table), schema=SCORES))
    return Detection(findings, pl.concat(scores).group_by("file", "row", maintain_order=True).max())


@dataclass(frozen=True)
class _Filter:
    corpus: Corpus
    extract: Extractor
    removed: pl.DataFrame | None

    def table(self) -> pl.DataFrame:
        def count(batch: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
            rows = self._rows(batch)
            return _pairs(rows, "label").group_by("feature", "label").len("rows").collect(), rows["label"].to_frame()

        counts, classes = [], []
        for pairs, labels in each_batch(self.corpus, count, "Counting features"):
            counts.append(pairs)
            classes.append(labels.group_by("label").len())
            if sum(map(len, counts)) > 4 * len(counts[0]) + 2_000_000:
                counts = [_merged(counts)]
        return z_table(_merged(counts), dict(_merged(classes).iter_rows()))

    def findings(self, outliers: pl.DataFrame) -> list[Finding]:
        if outliers.is_empty():
            return []
        outliers = outliers.sort("feature", "label").with_row_index("finding")
        wanted = outliers.select("finding", "label", spaced=" " + pl.col("feature") + " ")
        held = (" " + pl.col("feature") + " ").str.extract_many(wanted["spaced"].unique().to_list(), overlapping=True)

        def carriers(batch: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
            rows = self._rows(batch)
            hits = rows.select("label", spaced=held).with_row_index().explode("spaced")
            hits = hits.join(wanted, on=["spaced", "label"]).select(
                key=pl.col("finding").cast(pl.Int64) * len(rows) + pl.col("index")
            )
            keys = hits["key"].sort().rle().struct["value"]
            finding, index = (keys // len(rows)).alias("finding"), keys % len(rows)
            first = finding.ne_missing(finding.shift(EXAMPLES))
            shown = rows[index.filter(first)].select(*LOCATION, text=pl.concat_str(self.corpus.fields, separator=" | "))
            return rows.select(LOCATION)[index].with_columns(finding), shown.with_columns(finding.filter(first))

        located, shown = (
            pl.concat(parts).partition_by("finding", as_dict=True)
            for parts in zip(*each_batch(self.corpus, carriers, "Finding carriers"), strict=True)
        )
        return [_finding(outlier, located[at,], shown[at,]) for at, outlier in enumerate(outliers.to_dicts())]

    def scores(self, table: pl.DataFrame) -> pl.DataFrame:
        """Each row's largest distance from the mean z, in deviations."""

        def score(batch: pl.DataFrame) -> pl.DataFrame:
            pairs = _pairs(self._rows(batch), "file", "row", "label").join(table.lazy(), on=["feature", "label"])
            largest = pairs.group_by("file", "row").agg(score=pl.col("deviations").abs().max()).collect()
            return batch.select("file", "row").join(largest, on=["file", "row"], how="left", maintain_order="left")

        # Polars calls this from its own pool, so it must not wait for other threads that need that pool.
        return pl.concat(map(score, self.corpus.batches())).with_columns(pl.col("score").fill_null(0.0))

    def _rows(self, batch: pl.DataFrame) -> pl.DataFrame:
        rows = batch.with_columns(feature=self.extract(batch)).drop_nulls("label")
        if self.removed is None:
            return rows
        return rows.join(self.removed, on=["file", "row"], how="anti", maintain_order="left")


def _pairs(rows: pl.DataFrame, *keep: str) -> pl.LazyFrame:
    distinct = pl.col("feature").str.split(" ").list.unique()
    return rows.lazy().select(distinct, *keep).explode("feature").filter(pl.col("feature") != "")


def _merged(counts: list[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat(counts).group_by(pl.col(pl.String)).sum()


def _finding(outlier: dict[str, Any], rows: pl.DataFrame, shown: pl.DataFrame) -> Finding:
    whole = re.compile(rf"(?<!\S){re.escape(outlier['feature'])}(?!\S)")
    return Finding(
        trigger=outlier["feature"],
        target=outlier["label"],
        evidence="{rows:,} of its {carriers:,} rows have this label: z = {z:.1f}, "
        "{deviations:+.1f} deviations from the mean".format_map(outlier),
        rows=rows.select(LOCATION),
        examples=tuple(
            Example(file, row, line, text, tuple(match.span() for match in whole.finditer(text)))
            for file, row, line, text in shown.head(EXAMPLES).select(*LOCATION, "text").iter_rows()
        ),
        measures={name: outlier[name] for name in ("carriers", "z", "deviations")},
    )
