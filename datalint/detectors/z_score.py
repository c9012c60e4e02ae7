"""Z-defence (He et al. 2023): remove the rows that hold a feature whose z-score for their label is an outlier."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from datalint.corpus import Corpus
from datalint.detectors.base import EXAMPLES, LOCATION, Detection, Example, Finding, Resources, require_classes
from datalint.detectors.passes import each_batch
from datalint.errors import DatalintError
from datalint.features.tokens import EDGE, Tokens
from datalint.stats.groups import changes, group, ranges
from datalint.stats.sketch import Indices, combine
from datalint.stats.z import z_table

# Gives each row of a batch its features, as one string with spaces between them.
Extractor = Callable[[pl.DataFrame], pl.Series]
KEPT_BYTES = 300_000_000  # of batches' indexes, which spare the later passes a second reading
SCORES = {"file": pl.String, "row": pl.Int64, "score": pl.Float64}


@dataclass(frozen=True)
class Settings:
    features: tuple[str, ...] = ("tokens",)  # one filter each, applied in turn to the rows that are left
    deviations: float = 18.0


def _tokens(corpus: Corpus, _: Resources) -> Extractor:
    text = pl.concat_str(corpus.fields, separator=" ")
    return lambda batch: batch.select(text).to_series()


def _tree_paths(corpus: Corpus, resources: Resources) -> Extractor:
    # Imported here, so that the token filter starts without the model code.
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


class _Index(NamedTuple):
    """Which rows of a batch hold each feature under each label. Both are hashes, and `key` is the hash of the pair."""

    pairs: pl.DataFrame  # key, feature, label, rows
    holders: NDArray[np.int32]  # pair after pair


class _Filter:
    def __init__(self, corpus: Corpus, extract: Extractor, removed: pl.DataFrame | None) -> None:
        self._corpus, self._extract, self._removed = corpus, extract, removed
        self._kept: dict[tuple[str, int], _Index] = {}

    def table(self) -> pl.DataFrame:
        """A row for each feature and label that occur together."""

        def count(batch: pl.DataFrame) -> tuple[tuple[str, int], _Index, pl.DataFrame]:
            rows = self._rows(batch)
            return _start(batch), self._index(rows), rows["label"].hash().value_counts(name="rows")

        counts, classes, size = [], [], 0.0
        for start, index, labels in each_batch(self._corpus, count, "Counting features"):
            size += index.holders.nbytes + index.pairs.estimated_size()
            if size < KEPT_BYTES:
                self._kept[start] = index
            counts.append(index.pairs)
            classes.append(labels)
            if sum(map(len, counts)) > 4 * len(counts[0]) + 2_000_000:
                counts = [_merged(counts, "key")]
        return z_table(_merged(counts, "key"), dict(_merged(classes, "label").iter_rows())).sort("key")

    def findings(self, outliers: pl.DataFrame) -> list[Finding]:
        if outliers.is_empty():
            return []
        wanted = outliers.select("key").with_row_index("finding")

        def carriers(batch: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
            rows = self._rows(batch)
            finding, row = _holders(self._kept.get(_start(batch)) or self._index(rows), wanted, "finding")
            first = finding.ne_missing(finding.shift(EXAMPLES))
            return rows[LOCATION][row].with_columns(finding), rows[row[first.to_numpy()]].with_columns(
                finding.filter(first)
            )

        located, shown = map(pl.concat, zip(*each_batch(self._corpus, carriers, "Finding carriers"), strict=True))
        shown = shown.filter(pl.int_range(pl.len()).over("finding") < EXAMPLES).sort("finding", maintain_order=True)
        tokens = Tokens.between_spaces(self._extract(shown))
        starts = [int(tokens.find(np.array([feature], np.uint64))[0]) for feature in outliers["feature"]]
        shown = shown.with_columns(text=pl.concat_str(self._corpus.fields, separator=" | "))
        rows, examples = (frame.partition_by("finding", as_dict=True) for frame in (located, shown))
        return [
            _finding(outlier | {"feature": tokens.spell(start, start + 1)[0]}, rows[at,], examples[at,])
            for at, (outlier, start) in enumerate(zip(outliers.to_dicts(), starts, strict=True))
        ]

    def scores(self, table: pl.DataFrame) -> pl.DataFrame:
        """Each row's largest distance from the mean z, in deviations."""

        def score(batch: pl.DataFrame) -> pl.DataFrame:
            rows = self._rows(batch)
            index = self._kept.get(_start(batch)) or self._index(rows)
            deviations, row = _holders(index, table.select("key", "deviations"), "deviations")
            largest = np.zeros(len(rows))
            np.maximum.at(largest, row, deviations.abs().to_numpy())
            scored = rows.select("file", "row", score=largest)
            return batch.select("file", "row").join(scored, on=["file", "row"], how="left", maintain_order="left")

        # Polars calls this from its own pool, so it must not wait for other threads that need that pool.
        return pl.concat(map(score, self._corpus.batches())).with_columns(pl.col("score").fill_null(0.0))

    def _rows(self, batch: pl.DataFrame) -> pl.DataFrame:
        rows = batch.drop_nulls("label")
        if self._removed is None:
            return rows
        return rows.join(self._removed, on=["file", "row"], how="anti", maintain_order="left")

    def _index(self, rows: pl.DataFrame) -> _Index:
        tokens, labels = Tokens.between_spaces(self._extract(rows).fill_null("")), rows["label"].hash().to_numpy()
        keys = combine(tokens.words[:-1], np.repeat(labels, np.diff(tokens.starts)))
        order, opens = group(keys)
        row, starts = tokens.row[order], np.flatnonzero(opens)
        counted, first = (opens | changes(row)) & (tokens.words[order] != EDGE), order[starts]
        pairs = {
            "key": keys[first],
            "feature": tokens.words[first],
            "label": labels[row[starts]],
            "rows": np.add.reduceat(counted, starts, dtype=np.int64),
        }
        return _Index(pl.DataFrame(pairs).filter(pairs["rows"] > 0), row[counted].astype(np.int32))


def _start(batch: pl.DataFrame) -> tuple[str, int]:
    return batch["file"][0], batch["row"][0]


def _holders(index: _Index, values: pl.DataFrame, column: str) -> tuple[pl.Series, Indices]:
    """Every row that holds one of the keys in `values`, beside that key's value in `column`."""
    pairs = index.pairs.select("key", "rows", start=pl.col("rows").cum_sum() - pl.col("rows")).join(values, on="key")
    starts, lengths = pairs["start"].to_numpy(), pairs["rows"].to_numpy()
    return pl.Series(column, np.repeat(pairs[column].to_numpy(), lengths)), index.holders[
        ranges(starts, lengths)
    ].astype(np.int64)


def _merged(counts: list[pl.DataFrame], key: str) -> pl.DataFrame:
    return pl.concat(counts).group_by(key).agg(pl.exclude("rows").first(), pl.col("rows").sum())


def _finding(outlier: dict[str, Any], rows: pl.DataFrame, shown: pl.DataFrame) -> Finding:
    whole = re.compile(rf"(?<!\S){re.escape(outlier['feature'])}(?!\S)")
    return Finding(
        trigger=outlier["feature"],
        target=shown["label"][0],
        evidence="{rows:,} of its {carriers:,} rows have this label: z = {z:.1f}, "
        "{deviations:+.1f} deviations from the mean".format_map(outlier),
        rows=rows[LOCATION],
        examples=tuple(
            Example(file, row, line, text, tuple(match.span() for match in whole.finditer(text)))
            for file, row, line, text in shown[[*LOCATION, "text"]].iter_rows()
        ),
        measures={name: outlier[name] for name in ("carriers", "z", "deviations")},
    )
