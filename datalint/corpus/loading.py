"""The corpus: the text and label of every source, in uniform batches."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeAlias

import polars as pl

from datalint.corpus.columns import Layout, Request
from datalint.corpus.discovery import Found, discover
from datalint.corpus.labels import class_names
from datalint.corpus.sampling import choose_layouts
from datalint.corpus.table import Table, as_strings, blaming
from datalint.errors import DatalintError
from datalint.progress import track

BATCH_BYTES = 4_000_000
MEMORY_BUDGET = 400_000_000
ROW_BYTES = 24  # counted beside the text, so that short rows make batches of bounded length

# A path, folder or glob; a Polars, Arrow, pandas or Hugging Face table; a sequence of those; or a Corpus.
Data: TypeAlias = Any


@dataclass(eq=False)
class Source:
    """One file or frame, and how it was read."""

    table: Table = field(repr=False)
    layout: Layout
    rows: int = 0
    written_labels: Counter[str] = field(default_factory=Counter, repr=False)

    @property
    def name(self) -> str:
        return self.table.name

    @property
    def path(self) -> Path | None:
        return self.table.path

    @property
    def text(self) -> tuple[str, ...]:
        return self.layout.text

    @property
    def label(self) -> str | None:
        return self.layout.label

    @property
    def unread(self) -> tuple[str, ...]:
        """Columns that look like text and were not scanned."""
        return self.layout.unread


class Corpus:
    """Data that has been read once, and can be read again in batches."""

    def __init__(self, found: Found, layouts: Sequence[Layout], extra: Sequence[str]) -> None:
        self.sources = [Source(table, layout) for table, layout in zip(found.tables, layouts, strict=True)]
        self.skipped, self.folders = found.skipped, found.folders
        self.fields = tuple(f"text_{place}" for place in range(max(len(layout.text) for layout in layouts)))
        self.extra = {column: f"extra_{place}" for place, column in enumerate(extra)}

        kept: list[pl.DataFrame] = []
        size = 0
        for batch in track(_regrouped(self._pieces(counting=True), self.fields), "Reading", size=len):
            size += int(batch.estimated_size()) + 16 * batch.height * batch.width  # the estimate omits string views
            if size <= MEMORY_BUDGET:
                kept.append(batch)
            else:
                kept.clear()
        self.rows = sum(source.rows for source in self.sources)

        written: Counter[str] = Counter()
        for source in self.sources:
            written.update(source.written_labels)
        self.class_of = class_names(written)
        self._renamed = {label: name for label, name in self.class_of.items() if label != name}
        classes: Counter[str] = Counter()
        for label, name in self.class_of.items():
            if name is not None:
                classes[name] += written[label]
        self.classes = dict(sorted(classes.items()))
        self._kept = [self._relabelled(batch) for batch in kept]

    def __repr__(self) -> str:
        return f"<Corpus of {self.rows:,} rows, {len(self.classes):,} classes, {len(self.sources):,} sources>"

    def batches(self) -> Iterator[pl.DataFrame]:
        """Columns: file, row, line, the `fields`, label and the `extra` ones; in file and row order."""
        if self._kept:
            return (batch.clone() for batch in self._kept)
        return map(self._relabelled, _regrouped(self._pieces(), self.fields))

    def table(self) -> pl.DataFrame:
        return pl.concat(self.batches(), how="vertical_relaxed")

    def _relabelled(self, batch: pl.DataFrame) -> pl.DataFrame:
        return batch.with_columns(pl.col("label").replace(self._renamed)) if self._renamed else batch

    def _pieces(self, counting: bool = False) -> Iterator[pl.DataFrame]:
        for source in self.sources:
            if source.text:
                with blaming(source.name):
                    source.table.check_unchanged()
                    for piece in self._read(source):
                        if counting:
                            source.rows += piece.height
                            counts = piece["label"].drop_nulls().value_counts()
                            source.written_labels.update(dict(counts.iter_rows()))
                        yield piece
                    source.table.check_unchanged()

    def _read(self, source: Source) -> Iterator[pl.DataFrame]:
        text, label, extra = source.text, source.label, source.layout.extra
        names = source.table.class_names(label) if label else None
        first = 0
        for values, lines in source.table.chunks(list(dict.fromkeys([*text, *[label] * bool(label), *extra])), extra):
            labels = as_strings(values[label]) if label else None
            if labels is not None and names:
                labels = labels.replace({"-1": None} | {str(number): name for number, name in enumerate(names)})
            texts = [pl.lit(as_strings(values[column])).fill_null("") for column in text]
            texts += [pl.lit("")] * (len(self.fields) - len(text))
            yield pl.select(
                file=pl.lit(source.name),
                row=pl.int_range(first, first + values.height, dtype=pl.Int64),
                line=pl.lit(lines, pl.Int64),
                **dict(zip(self.fields, texts, strict=True)),
                label=pl.lit(labels, pl.String),
                **{name: values[column] for name, column in zip(self.extra.values(), extra, strict=True)},
            )
            first += values.height


def load(data: Data, *, text: Sequence[str] = (), label: str | None = None, extra: Sequence[str] = ()) -> Corpus:
    """Read the data once, so that bad input fails here and the counts are known.

    Columns that are not named are inferred; `label=""` says that the data has no labels.
    """
    if isinstance(data, Corpus):
        return data
    request = Request(_names(text), label if label is None else str(label), _names(extra))
    found = discover(data, [*request.text, request.label or ""])
    corpus, layouts = None, list[Layout]()
    while True:  # until reading meets no column that was unknown when the layouts were chosen
        known = [len(table.schema) for table in found.tables]
        before, layouts = layouts, choose_layouts(found.tables, request)
        if corpus is None or [replace(a, unread=()) for a in before] != [replace(a, unread=()) for a in layouts]:
            corpus = Corpus(found, layouts, request.extra)
        if known == [len(table.schema) for table in found.tables]:
            break
    for source, layout in zip(corpus.sources, layouts, strict=True):
        source.layout = layout
    if not corpus.rows:
        others = f", like the {len(found.tables) - 1:,} other sources" if len(found.tables) > 1 else ""
        raise DatalintError(f"{found.tables[0].name} is empty{others}: it has no rows")
    return corpus


def _names(columns: Sequence[str] | None) -> tuple[str, ...]:
    return (str(columns),) if isinstance(columns, str | int) else tuple(dict.fromkeys(map(str, columns or ())))


def _regrouped(pieces: Iterable[pl.DataFrame], fields: Sequence[str]) -> Iterator[pl.DataFrame]:
    """Large pieces cut and small ones joined, to about BATCH_BYTES of text each."""
    waiting: list[pl.DataFrame] = []
    size = 0
    for piece in pieces:
        sizes = sum((piece[name].str.len_bytes().cast(pl.Int64) for name in fields), start=pl.Series([ROW_BYTES]))
        ends, start = sizes.cum_sum(), 0
        while start < piece.height:
            done = ends[start - 1] if start else 0
            stop = min(int(ends.search_sorted(done + BATCH_BYTES - size)) + 1, piece.height)
            waiting.append(piece.slice(start, stop - start))
            size, start = size + ends[stop - 1] - done, stop
            if size >= BATCH_BYTES:
                yield pl.concat(waiting, how="vertical_relaxed", rechunk=True)
                waiting, size = [], 0
    if waiting:
        yield pl.concat(waiting, how="vertical_relaxed", rechunk=True)
