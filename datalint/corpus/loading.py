"""The corpus: the text and label of every source, in uniform batches."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import polars as pl

from datalint.corpus.census import census
from datalint.corpus.columns import Layout, Request
from datalint.corpus.discovery import Found, discover
from datalint.corpus.labels import class_names
from datalint.corpus.names import is_split_name
from datalint.corpus.partitions import partitioned
from datalint.corpus.sampling import choose_layouts
from datalint.corpus.source import Source
from datalint.corpus.strays import refuse_strays
from datalint.corpus.table import Table
from datalint.errors import DatalintError
from datalint.kinds import FIELDS, Kind
from datalint.work import Runner

MOST_ERRORS = 20

# A path, URL, folder or glob; a Polars, Arrow, pandas or Hugging Face table; a sequence of those; or a Corpus.
Data: TypeAlias = Any


class Corpus:
    """Data that has been read once, and can be read again in batches."""

    def __init__(self, kind: Kind, sources: list[Source], found: Found, extra: Sequence[str], runner: Runner) -> None:
        self.kind, self.sources, self.skipped, self.folders = kind, sources, found.skipped, found.folders
        width = len(FIELDS.get(kind, ())) or max(len(source.text) for source in sources)
        self.fields = tuple(f"text_{place}" for place in range(width))
        self.extra = {column: f"extra_{place}" for place, column in enumerate(extra)}

        self.runner, shards = runner, census(sources, kind, self.fields, runner)
        self.rows, self.bytes = sum(source.rows for source in sources), sum(source.bytes for source in sources)

        written: Counter[str] = Counter()
        for source in self.sources:
            written.update(source.written_labels)
        self.class_of = class_names(written)  # by label as written
        renamed = {label: name for label, name in sorted(self.class_of.items()) if label != name}
        self.shards = [shard.then(partial(_relabelled, renamed) if renamed else None) for shard in shards]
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
    def failures(self) -> dict[str, str]:
        """The files that could not be read, each with the reason."""
        return {source.name: source.error for source in self.sources if source.error}

    @property
    def parts(self) -> dict[Kind, "Corpus"]:
        """A corpus for each kind of data. An unlabelled test split stays with the labelled sources."""
        return {self.kind: self}

    def batches(self) -> Iterator[pl.DataFrame]:
        """Columns: file, row, line, the `fields`, label and the `extra` ones; in file and row order.

        Dialogues and parallel text have what the model is given in text_0, and what it learns to say in text_1;
        preference pairs have the prompt, the chosen and the rejected. These kinds have no labels, and a column
        `turns`: the stretches, none empty, that make up each field when joined by line feeds.
        """
        return (batch for shard in self.shards for batch in shard.batches())

    def table(self) -> pl.DataFrame:
        return pl.concat(self.batches(), how="vertical_relaxed")


class Mixture(Corpus):
    """Sources of several kinds. It has no `kind` of its own, and is read through its `parts`."""

    def __init__(self, parts: Sequence[Corpus], sources: list[Source]) -> None:
        self._parts = {part.kind: part for part in parts if part.rows}
        self.sources, self.rows = sources, sum(part.rows for part in parts)
        self.skipped, self.folders, self.extra = parts[0].skipped, parts[0].folders, parts[0].extra
        self.runner, self.bytes = parts[0].runner, sum(part.bytes for part in parts)
        self.shards = [shard for part in parts for shard in part.shards]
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
    runner: Runner | None = None,
) -> Corpus:
    """Read the data once, so that bad input fails here and the counts are known.

    Columns that are not named are inferred; `label=""` says that the data has no labels. Two `response` columns are
    the chosen and the rejected. `parallel` says that the data is sentences with their translations.

    With a `runner`, a file that cannot be read is left out, and the caller must answer for the corpus's `failures`.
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
    while True:  # until reading meets no column, and no broken file, that was unknown when the layouts were chosen
        before, layouts = layouts, _layouts(found.tables, request)
        _refuse_broken(found.tables, tolerant=runner is not None)
        known = [(len(table.schema), table.error) for table in found.tables]
        changed = zip(before, layouts, found.tables, strict=False)
        if corpus is None or any(replace(a, unread=()) != replace(b, unread=()) for a, b, t in changed if not t.error):
            corpus = _corpus(found, layouts, request.extra, runner or Runner())
        if known == [(len(table.schema), table.error) for table in found.tables]:
            break
    for source, layout in zip(corpus.sources, layouts, strict=True):
        source.layout = layout
        named = {"text": text, "label": label is not None, "prompt": prompt or response, "response": response}
        lacking = {part: rows for part, rows in source.lacking.items() if not named[part]}
        refuse_strays(source.table, layout, lacking, source.rows)
    if not corpus.rows:
        _refuse_broken(found.tables, tolerant=False)
        others = f", like the {len(found.tables) - 1:,} other sources" if len(found.tables) > 1 else ""
        raise DatalintError(f"{found.tables[0].name} is empty{others}: it has no rows")
    return corpus


def _layouts(tables: Sequence[Table], request: Request) -> list[Layout]:
    """Chosen from the tables that can be read."""
    while True:
        sound = [table for table in tables if not table.error]
        try:
            chosen = dict(zip(sound, choose_layouts(sound, request), strict=True))
        except DatalintError:
            if not any(table.error for table in sound):
                raise
        else:
            return [chosen.get(table, Layout()) for table in tables]


def _refuse_broken(tables: Sequence[Table], tolerant: bool) -> None:
    errors = [table.error for table in tables if table.error]
    if errors and (not tolerant or len(errors) == len(tables)):
        raise DatalintError(listed(errors))


def listed(errors: Sequence[str]) -> str:
    """A line for each of the first few."""
    more = [f"and {len(errors) - MOST_ERRORS:,} more files could not be read"] * (len(errors) > MOST_ERRORS)
    return "\n".join([*errors[:MOST_ERRORS], *more])


def _corpus(found: Found, layouts: Sequence[Layout], extra: Sequence[str], runner: Runner) -> Corpus:
    sources = [Source(table, layout) for table, layout in zip(found.tables, layouts, strict=True)]
    kinds = [source.kind for source in sources if source.text] or [sources[0].kind]
    groups: dict[Kind, list[Source]] = {}
    labelled = {frozenset(source.text) for source in sources if source.kind == "labelled"}
    for source in sources:
        kind = source.kind if source.text else kinds[0]
        if kind == "text" and frozenset(source.text) in labelled and is_split_name(source.name):
            kind = "labelled"
        groups.setdefault(kind, []).append(source)
    parts = [Corpus(kind, group, found, extra, runner) for kind, group in groups.items()]
    return parts[0] if len(parts) == 1 else Mixture(parts, sources)


def _relabelled(names: dict[str, str | None], batch: pl.DataFrame) -> pl.DataFrame:
    return batch.with_columns(pl.col("label").replace(names))


def _names(columns: Sequence[str] | None) -> tuple[str, ...]:
    return (str(columns),) if isinstance(columns, str | int) else tuple(dict.fromkeys(map(str, columns or ())))
