"""The corpus: the text and label of every source, in uniform batches."""

from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from itertools import pairwise, zip_longest
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import polars as pl

from datalint.corpus.columns import Layout, Request
from datalint.corpus.discovery import Found, discover
from datalint.corpus.formats import BINARY
from datalint.corpus.labels import class_names
from datalint.corpus.partitions import partitioned
from datalint.corpus.sampling import choose_layouts
from datalint.corpus.store import Store
from datalint.corpus.strays import gaps, refuse_strays
from datalint.corpus.table import Chunk, Table, as_strings, blaming
from datalint.corpus.turns import as_fields
from datalint.errors import DatalintError
from datalint.kinds import FIELDS, Kind
from datalint.progress import track

BATCH_BYTES = 4_000_000
ROW_BYTES = 24  # counted beside the text, so that short rows make batches of bounded length
_NO_LINE, _NO_VALUE = pl.Series([None], dtype=pl.Int64), pl.Series([None], dtype=pl.String)

# A path, folder or glob; a Polars, Arrow, pandas or Hugging Face table; a sequence of those; or a Corpus.
Data: TypeAlias = Any


@dataclass(eq=False)
class Source:
    """One file or frame, and how it was read."""

    table: Table = field(repr=False)
    layout: Layout
    rows: int = 0
    written_labels: Counter[str] = field(default_factory=Counter, repr=False)
    lacking: Counter[str] = field(default_factory=Counter, repr=False)  # rows with no text, prompt and so on
    unread_in_turns: set[str] = field(default_factory=set, repr=False)

    @property
    def name(self) -> str:
        return self.table.name

    @property
    def path(self) -> Path | None:
        return self.table.path

    @property
    def kind(self) -> Kind:
        return self.layout.kind

    @property
    def text(self) -> tuple[str, ...]:
        return self.layout.text

    @property
    def label(self) -> str | None:
        return self.layout.label

    @property
    def columns(self) -> dict[str, list[str]]:
        """In the kinds that have turns, the columns by what they hold."""
        if len(files := self.table.files) > 1:
            return {part: [file.name] for part, file in zip(FIELDS[self.kind], files, strict=True)}
        found: dict[str, list[str]] = {}
        for slot in self.layout.slots:
            part = "messages" if slot.messages and self.kind == "dialogue" else FIELDS[self.kind][slot.field]
            found.setdefault(part, []).append(f"{slot.column}.{slot.key}" if slot.key else slot.column)
        return found

    @property
    def unread(self) -> tuple[str, ...]:
        """Columns, and keys of messages, that look like text and were not scanned."""
        return (*self.layout.unread, *sorted(self.unread_in_turns))


class Corpus:
    """Data that has been read once, and can be read again in batches."""

    def __init__(self, kind: Kind, sources: list[Source], found: Found, extra: Sequence[str]) -> None:
        self.kind, self.sources, self.skipped, self.folders = kind, sources, found.skipped, found.folders
        width = len(FIELDS.get(kind, ())) or max(len(source.text) for source in sources)
        self.fields = tuple(f"text_{place}" for place in range(width))
        self.extra = {column: f"extra_{place}" for place, column in enumerate(extra)}

        # Parquet and Arrow are as quick to read again as a copy would be.
        self._store = Store(
            may_spill=any(table.format not in (None, *BINARY) for table in (source.table for source in sources))
        )
        by_name, parts = {source.name: source for source in self.sources}, gaps(kind, self.fields)
        for batch in track(self._read(), "Reading", size=len):
            for file, label, rows, *lacking in (
                batch.select("file", "label", **{f"no {part}": gap for part, gap in parts.items()})
                .group_by("file", "label")
                .agg(pl.len(), pl.all().sum())
                .iter_rows()
            ):
                by_name[file].rows += rows
                by_name[file].lacking += Counter(dict(zip(parts, lacking, strict=True)))
                if label is not None:
                    by_name[file].written_labels[label] += rows
            self._store.add(batch)
        self.rows = sum(source.rows for source in self.sources)

        written: Counter[str] = Counter()
        for source in self.sources:
            written.update(source.written_labels)
        self.class_of = class_names(written)  # by label as written
        self._renamed = {label: name for label, name in self.class_of.items() if label != name}
        classes: Counter[str] = Counter()
        for label, name in self.class_of.items():
            if name is not None:
                classes[name] += written[label]
        self.classes = dict(sorted(classes.items()))

    def __repr__(self) -> str:
        return f"<Corpus of {self.rows:,} rows, {len(self.classes):,} classes, {len(self.sources):,} sources>"

    @property
    def paths(self) -> list[Path]:
        """Every file that was read. Two aligned files are one source."""
        return [file.path for source in self.sources for file in source.table.files if file.path]

    @property
    def parts(self) -> dict[Kind, "Corpus"]:
        """A corpus for each kind of data. Unlabelled text stays with the labelled sources, if there are any."""
        return {self.kind: self}

    def batches(self) -> Iterator[pl.DataFrame]:
        """Columns: file, row, line, the `fields`, label and the `extra` ones; in file and row order.

        Dialogues and parallel text have what the model is given in text_0, and what it learns to say in text_1;
        preference pairs have the prompt, the chosen and the rejected. These kinds have no labels, and a column
        `turns`: the stretches, none empty, that make up each field when joined by line feeds.
        """
        return map(self._relabelled, self._store if self._store.complete else self._read())

    def table(self) -> pl.DataFrame:
        return pl.concat(self.batches(), how="vertical_relaxed")

    def _relabelled(self, batch: pl.DataFrame) -> pl.DataFrame:
        return batch.with_columns(pl.col("label").replace(self._renamed)) if self._renamed else batch

    def _read(self) -> Iterator[pl.DataFrame]:
        """Batches with the labels as written. Small pieces wait for more, so that a tiny shard costs little."""
        waiting: list[Piece] = []
        size = 0.0
        for source in self.sources:
            for piece in _pieces(source, self.fields):
                waiting.append(piece)
                size += piece.values.estimated_size()
                if size >= 0.75 * BATCH_BYTES:
                    yield from _cut(_joined(waiting, self.fields), self.fields)
                    waiting, size = [], 0
        if waiting:
            yield from _cut(_joined(waiting, self.fields), self.fields)


class Mixture(Corpus):
    """Sources of several kinds. It has no `kind` of its own, and is read through its `parts`."""

    def __init__(self, parts: Sequence[Corpus], sources: list[Source]) -> None:
        self._parts = {part.kind: part for part in parts if part.rows}
        self.sources, self.rows = sources, sum(part.rows for part in parts)
        self.skipped, self.folders, self.extra = parts[0].skipped, parts[0].folders, parts[0].extra
        self.fields = max((part.fields for part in parts), key=len)
        labelled = self._parts.get("labelled", parts[0])
        self.classes, self.class_of = labelled.classes, labelled.class_of

    @property
    def parts(self) -> dict[Kind, Corpus]:
        return self._parts

    def batches(self) -> Iterator[pl.DataFrame]:
        raise DatalintError(f"the sources hold {' and '.join(self._parts)} data; give one kind at a time")


def load(
    data: Data,
    *,
    text: Sequence[str] = (),
    label: str | None = None,
    extra: Sequence[str] = (),
    prompt: Sequence[str] = (),
    response: Sequence[str] = (),
    parallel: bool = False,
) -> Corpus:
    """Read the data once, so that bad input fails here and the counts are known.

    Columns that are not named are inferred; `label=""` says that the data has no labels. Two `response` columns are
    the chosen and the rejected. `parallel` says that the data is sentences with their translations.
    """
    if isinstance(data, Corpus):
        return data
    label = label if label is None else str(label)
    request = Request(_names(text), label, _names(extra), _names(prompt), _names(response), parallel)
    found = discover(data, [*request.text, *request.prompt, *request.response, label or ""])
    if parallel or (not (request.text or label or extra) and any(table.format == "text" for table in found.tables)):
        from datalint.corpus.aligned import align  # it needs NumPy, which Parquet and Arrow do not

        found.tables = align(found.tables, parallel)
    found.tables = partitioned(found.tables, found.folders)
    corpus, layouts = None, list[Layout]()
    while True:  # until reading meets no column that was unknown when the layouts were chosen
        known = [len(table.schema) for table in found.tables]
        before, layouts = layouts, choose_layouts(found.tables, request)
        if corpus is None or [replace(a, unread=()) for a in before] != [replace(a, unread=()) for a in layouts]:
            corpus = _corpus(found, layouts, request.extra)
        if known == [len(table.schema) for table in found.tables]:
            break
    for source, layout in zip(corpus.sources, layouts, strict=True):
        source.layout = layout
        named = {"text": text, "label": label is not None, "prompt": prompt or response, "response": response}
        lacking = {part: rows for part, rows in source.lacking.items() if not named[part]}
        refuse_strays(source.table, layout, lacking, source.rows)
    if not corpus.rows:
        others = f", like the {len(found.tables) - 1:,} other sources" if len(found.tables) > 1 else ""
        raise DatalintError(f"{found.tables[0].name} is empty{others}: it has no rows")
    return corpus


def _corpus(found: Found, layouts: Sequence[Layout], extra: Sequence[str]) -> Corpus:
    sources = [Source(table, layout) for table, layout in zip(found.tables, layouts, strict=True)]
    kinds = [source.kind for source in sources if source.text] or [sources[0].kind]
    groups: dict[Kind, list[Source]] = {}
    for source in sources:
        kind = source.kind if source.text else kinds[0]
        groups.setdefault("labelled" if kind == "text" and "labelled" in kinds else kind, []).append(source)
    parts = [Corpus(kind, group, found, extra) for kind, group in groups.items()]
    return parts[0] if len(parts) == 1 else Mixture(parts, sources)


def _names(columns: Sequence[str] | None) -> tuple[str, ...]:
    return (str(columns),) if isinstance(columns, str | int) else tuple(dict.fromkeys(map(str, columns or ())))


class Piece(NamedTuple):
    file: str
    first: int
    values: pl.DataFrame  # a batch's columns from `line` on


def _pieces(source: Source, fields: Sequence[str]) -> Iterator[Piece]:
    if not source.text:
        return
    table, label, extra, first = source.table, source.label, source.layout.extra, 0
    answered, roles = not any(slot.messages for slot in source.layout.slots), set[str]()
    with blaming(source.name):
        table.check_unchanged()
        names = table.class_names(label) if label else None
        chunks = table.chunks(list(dict.fromkeys([*source.text, *filter(None, [label]), *extra])), extra)
        for values, lines in chunks if answered else _read_ahead(chunks):
            if not values.height:
                continue
            columns = {"line": _NO_LINE.new_from_index(0, values.height) if lines is None else lines}
            if source.layout.slots:
                columns |= as_fields(values, source.layout, fields, source.unread_in_turns)
            if not answered and not (answered := columns["text_1"].count() > 0):
                roles.update(columns["turns"].explode().struct.field("role").drop_nulls().unique())
            for name, column in [*(() if source.layout.slots else zip_longest(fields, source.text)), ("label", label)]:
                found = _NO_VALUE.new_from_index(0, values.height) if column is None else values.get_column(column)
                columns[name] = as_strings(found)
            if names:
                known = {"-1": None} | {str(number): name for number, name in enumerate(names)}
                columns["label"] = columns["label"].replace(known)
            columns |= {f"extra_{place}": values.get_column(column) for place, column in enumerate(extra)}
            yield Piece(source.name, first, pl.DataFrame([column.alias(name) for name, column in columns.items()]))
            first += values.height
        table.check_unchanged()
    if first and not answered:
        raise DatalintError(
            f"{source.name} has no response to check: no message has a role such as assistant or gpt, with content. "
            f"The roles with content are {', '.join(sorted(roles)[:10])[:200] or 'none'}"
        )


def _read_ahead(chunks: Iterator[Chunk]) -> Iterator[Chunk]:
    """Taking messages apart is as slow as parsing them, so the next chunk is parsed meanwhile."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, chunks, None)
        while (chunk := coming.result()) is not None:
            coming = pool.submit(next, chunks, None)
            yield chunk


def _joined(pieces: Sequence[Piece], fields: Sequence[str]) -> pl.DataFrame:
    with blaming("the sources", "combine"):
        values = pl.concat([piece.values for piece in pieces], how="vertical_relaxed", rechunk=len(pieces) > 1)
    files = pl.concat([pl.Series("file", [file]).new_from_index(0, part.height) for file, _, part in pieces])
    spans = pl.DataFrame([(first, first + part.height) for _, first, part in pieces], ["row", "end"], orient="row")
    rows = spans.select(pl.int_ranges("row", "end").explode()).to_series()
    return pl.DataFrame([files.rechunk(), rows, *values.with_columns(pl.col(fields).fill_null(""))])


def _cut(frame: pl.DataFrame, fields: Sequence[str]) -> Iterator[pl.DataFrame]:
    """Equal parts, of about BATCH_BYTES of text each."""
    sizes = pl.sum_horizontal(pl.col(fields).str.len_bytes().cast(pl.Int64)) + ROW_BYTES
    ends = frame.select(sizes.cum_sum()).to_series()
    parts = max(1, round(ends[-1] / BATCH_BYTES))
    cuts = [int(ends.search_sorted(ends[-1] * part // parts)) for part in range(1, parts)]
    for start, stop in pairwise(sorted({0, *cuts, frame.height})):
        yield frame[start:stop].rechunk()
