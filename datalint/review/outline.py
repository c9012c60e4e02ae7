"""What a saved report knows of its corpus: the sources, their columns and their counts, but no row."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NoReturn

import polars as pl

from datalint.corpus import Corpus, Source
from datalint.corpus.columns import Layout
from datalint.corpus.table import Chunk, Table
from datalint.errors import DatalintError
from datalint.kinds import Kind

_SHAPES = {"plain": pl.String(), "struct": pl.Struct({}), "list": pl.List(pl.String)}


@dataclass(frozen=True)
class SourceFacts:
    name: str
    rows: int
    kind: Kind
    part: Kind | None  # of the corpus; an empty source may be in none
    text: tuple[str, ...]
    label: str | None
    unread: tuple[str, ...]
    error: str | None
    columns: dict[str, list[str]]
    lacking: dict[str, int]
    shapes: dict[str, Literal["plain", "struct", "list"]]  # of all its columns


@dataclass(frozen=True)
class CorpusFacts:
    sources: list[SourceFacts]
    classes: dict[str, int]
    skipped: list[str]


def facts(corpus: Corpus) -> CorpusFacts:
    parts = {source.name: kind for kind, part in corpus.parts.items() for source in part.sources}
    sources = [
        SourceFacts(
            **{
                name: getattr(source, name)
                for name in ("name", "rows", "kind", "text", "label", "unread", "columns", "error")
            },
            part=parts.get(source.name),
            lacking=dict(source.lacking),
            shapes={
                name: "struct" if kind == pl.Struct else "list" if kind.is_nested() else "plain"
                for name, kind in source.table.schema.items()
            },
        )
        for source in corpus.sources
    ]
    return CorpusFacts(sources, corpus.classes, list(corpus.skipped))


class Outline(Corpus):
    """Stands in for the corpus, and refuses whatever needs its rows."""

    def __init__(self, known: CorpusFacts) -> None:
        self._known, self.sources = known, [_Source(source) for source in known.sources]
        self.rows, self.classes = sum(source.rows for source in known.sources), known.classes
        self.kind, self.skipped, self.folders = known.sources[0].part or "text", known.skipped, []

    @cached_property
    def parts(self) -> dict[Kind, Corpus]:
        groups: dict[Kind, list[SourceFacts]] = {}
        for source in self._known.sources:
            if source.part:
                groups.setdefault(source.part, []).append(source)
        return {
            kind: Outline(CorpusFacts(sources, self.classes if kind == "labelled" else {}, self.skipped))
            for kind, sources in groups.items()
        }

    def batches(self) -> Iterator[pl.DataFrame]:
        refuse("this")


def refuse(what: str) -> NoReturn:
    raise DatalintError(f"{what} needs the data, and a saved report does not hold it; check the data again")


class _Source(Source):
    def __init__(self, known: SourceFacts) -> None:
        layout = Layout(known.text, known.label, unread=known.unread, kind=known.kind)
        super().__init__(_Table(known), layout, known.rows, lacking=Counter(known.lacking))
        self._columns = known.columns

    @property
    def columns(self) -> dict[str, list[str]]:
        return self._columns


class _Table(Table):
    def __init__(self, known: SourceFacts) -> None:
        super().__init__(known.name)
        self.error = known.error
        self.schema = {name: _SHAPES[shape] for name, shape in known.shapes.items()}

    def chunks(self, columns: Sequence[str], typed: Sequence[str] = ()) -> Iterator[Chunk]:
        refuse(f"grouping by {columns[0]!r}, which was not given to `save`,")
