"""The corpus: every source's text and label, in uniform batches."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from datalint.errors import DatalintError

Data = Any


@dataclass(frozen=True)
class Source:
    name: str
    path: Path | None
    rows: int
    text: tuple[str, ...]
    label: str | None
    unread: tuple[str, ...]
    frame: pl.DataFrame


@dataclass(frozen=True)
class Corpus:
    sources: list[Source]
    rows: int
    classes: dict[str, int]
    fields: tuple[str, ...]
    extra: dict[str, str]
    _table: pl.DataFrame

    def batches(self) -> Iterator[pl.DataFrame]:
        return self._table.iter_slices(max(1, int(4e6 * self.rows / self._table.estimated_size())))

    def table(self) -> pl.DataFrame:
        return self._table


def load(data: Data, *, text: Sequence[str] = (), label: str | None = None, extra: Sequence[str] = ()) -> Corpus:
    if isinstance(data, Corpus):
        return data
    sources, tables = [], []
    for item in data if isinstance(data, list | tuple) else [data]:
        path, first = Path(item) if isinstance(item, str | Path) else None, None
        if path is None:
            frame = item.collect() if isinstance(item, pl.LazyFrame) else pl.DataFrame(item)
        elif not path.is_file():
            raise DatalintError(f"{path}: no such file")
        elif path.suffix == ".parquet":
            frame = pl.read_parquet(path, glob=False)
        elif path.suffix == ".jsonl":
            frame, first = pl.read_ndjson(path.read_bytes()), 1
        else:
            dialect: Any = {"separator": "\t", "quote_char": None} if path.suffix == ".tsv" else {}
            frame, first = pl.read_csv(path.read_bytes(), infer_schema=False, **dialect).rename(str.strip), 2
        target = label or next((name for name in frame.columns if name in ("label", "labels")), None)
        strings = [name for name, kind in frame.schema.items() if kind == pl.String and name not in (target, *extra)]
        texts = tuple(text or (["text"] if "text" in strings else strings[:2]))
        name = str(item) if path else "<data>"
        row = pl.int_range(pl.len(), dtype=pl.Int64)
        tables.append(
            frame.select(
                pl.lit(name).alias("file"),
                row.alias("row"),
                (row + pl.lit(first, pl.Int64)).alias("line"),
                *(pl.col(column).fill_null("").alias(f"text_{i}") for i, column in enumerate(texts)),
                (pl.col(target) if target else pl.lit(None)).cast(pl.String).str.strip_chars().alias("label"),
                *(pl.col(column).alias(f"extra_{i}") for i, column in enumerate(extra)),
            )
        )
        sources.append(Source(name, path, frame.height, texts, target, (), frame))
    table = pl.concat(tables)
    classes = dict(sorted(table["label"].drop_nulls().value_counts().iter_rows()))
    fields = tuple(name for name in table.columns if name.startswith("text_"))
    return Corpus(sources, table.height, classes, fields, {c: f"extra_{i}" for i, c in enumerate(extra)}, table)
