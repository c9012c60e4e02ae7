"""Z-defence (He et al. 2023): remove the rows that hold a feature whose z-score for their label is an outlier."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from datalint.corpus import Corpus
from datalint.detectors.base import EXAMPLES, LOCATION, Detection, Example, Finding, Resources, require_classes
from datalint.detectors.passes import each_batch
from datalint.errors import DatalintError
from datalint.features.tokens import EDGE, Tokens
from datalint.stats.groups import changes, group
from datalint.stats.sketch import Hashes, combine
from datalint.stats.z import z_table

# Gives each row of a batch its features, as one string with spaces between them.
Extractor = Callable[[pl.DataFrame], pl.Series]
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


@dataclass(frozen=True)
class _Filter:
    corpus: Corpus
    extract: Extractor
    removed: pl.DataFrame | None

    def table(self) -> pl.DataFrame:
        """A row for each feature and label that occur together. Both are hashes, and `key` is the hash of the pair."""

        def count(batch: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
            _, tokens, labels, keys = self._read(batch)
            order, opens = group(keys)
            row, starts = tokens.row[order], np.flatnonzero(opens)
            pairs = {
                "key": keys[order[starts]],
                "feature": tokens.words[order[starts]],
                "label": labels[row[starts]],
                "rows": np.add.reduceat(opens | changes(row), starts, dtype=np.int64),
            }
            classes = pl.Series("label", labels).value_counts(name="rows")
            return pl.DataFrame(pairs).filter(pairs["feature"] != EDGE), classes

        counts, classes = [], []
        for pairs, labels in each_batch(self.corpus, count, "Counting features"):
            counts.append(pairs)
            classes.append(labels)
            if sum(map(len, counts)) > 4 * len(counts[0]) + 2_000_000:
                counts = [_merged(counts, "key")]
        return z_table(_merged(counts, "key"), dict(_merged(classes, "label").iter_rows())).sort("key")

    def findings(self, outliers: pl.DataFrame) -> list[Finding]:
        if outliers.is_empty():
            return []
        wanted, likely = outliers["key"].to_numpy(), np.zeros(2**16, np.bool_)
        likely[wanted >> np.uint64(48)] = True
        spellings: dict[int, str] = {}

        def carriers(batch: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
            rows, tokens, _, keys = self._read(batch)
            at = np.flatnonzero(likely.take((keys >> np.uint64(48)).view(np.int64)))
            found = np.searchsorted(wanted, keys[at]).clip(max=len(wanted) - 1)
            hits = np.sort((found * len(keys) + at)[wanted[found] == keys[at]])
            found, at = np.divmod(hits, len(keys))
            for number, start in zip(found[changes(found)].tolist(), at[changes(found)].tolist(), strict=True):
                spellings[number] = tokens.spell(start, start + 1)[0]
            kept = changes(found) | changes(tokens.row[at])
            finding, row = pl.Series("finding", found[kept]), tokens.row[at[kept]]
            first = finding.ne_missing(finding.shift(EXAMPLES))
            shown = rows[row[first.to_numpy()]].select(
                *LOCATION, "label", text=pl.concat_str(self.corpus.fields, separator=" | ")
            )
            return rows[LOCATION][row].with_columns(finding), shown.with_columns(finding.filter(first))

        located, shown = (
            pl.concat(parts).partition_by("finding", as_dict=True)
            for parts in zip(*each_batch(self.corpus, carriers, "Finding carriers"), strict=True)
        )
        return [
            _finding(outlier | {"feature": spellings[at], "label": shown[at,]["label"][0]}, located[at,], shown[at,])
            for at, outlier in enumerate(outliers.to_dicts())
        ]

    def scores(self, table: pl.DataFrame) -> pl.DataFrame:
        """Each row's largest distance from the mean z, in deviations."""

        def score(batch: pl.DataFrame) -> pl.DataFrame:
            rows, tokens, _, keys = self._read(batch)
            pairs = pl.DataFrame({"key": keys, "index": tokens.row[:-1]}).join(table, on="key")
            largest = pairs.group_by("index").agg(score=pl.col("deviations").abs().max())
            scored = rows.select("file", "row")[largest["index"]].with_columns(largest["score"])
            return batch.select("file", "row").join(scored, on=["file", "row"], how="left", maintain_order="left")

        # Polars calls this from its own pool, so it must not wait for other threads that need that pool.
        return pl.concat(map(score, self.corpus.batches())).with_columns(pl.col("score").fill_null(0.0))

    def _read(self, batch: pl.DataFrame) -> tuple[pl.DataFrame, Tokens, Hashes, Hashes]:
        """The rows that count, their features, their labels, and the key of each feature with its row's label."""
        rows = batch.with_columns(feature=self.extract(batch)).drop_nulls("label")
        if self.removed is not None:
            rows = rows.join(self.removed, on=["file", "row"], how="anti", maintain_order="left")
        tokens, labels = Tokens.between_spaces(rows["feature"].fill_null("")), rows["label"].hash().to_numpy()
        return rows, tokens, labels, combine(tokens.words[:-1], np.repeat(labels, np.diff(tokens.starts)))


def _merged(counts: list[pl.DataFrame], key: str) -> pl.DataFrame:
    return pl.concat(counts).group_by(key).agg(pl.exclude("rows").first(), pl.col("rows").sum())


def _finding(outlier: dict[str, Any], rows: pl.DataFrame, shown: pl.DataFrame) -> Finding:
    whole = re.compile(rf"(?<!\S){re.escape(outlier['feature'])}(?!\S)")
    return Finding(
        trigger=outlier["feature"],
        target=outlier["label"],
        evidence="{rows:,} of its {carriers:,} rows have this label: z = {z:.1f}, "
        "{deviations:+.1f} deviations from the mean".format_map(outlier),
        rows=rows[LOCATION],
        examples=tuple(
            Example(file, row, line, text, tuple(match.span() for match in whole.finditer(text)))
            for file, row, line, text in shown.head(EXAMPLES)[[*LOCATION, "text"]].iter_rows()
        ),
        measures={name: outlier[name] for name in ("carriers", "z", "deviations")},
    )
