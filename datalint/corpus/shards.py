"""The units of work: a part of a large file, a whole one, or many small ones."""

import hashlib
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import polars as pl

from datalint.corpus.batching import Part, read
from datalint.corpus.source import Source
from datalint.corpus.store import Store
from datalint.corpus.table import Table

GROUP_BYTES = 16 << 20  # on disk; smaller files share a shard
GROUPS = 64  # of small files, when results are sent or stored, unless that would put more than this many in each

Step = Callable[[pl.DataFrame], pl.DataFrame]


@dataclass(frozen=True)
class Shard:
    parts: tuple[Part, ...]
    fields: tuple[str, ...]
    store: Store
    steps: tuple[Step, ...] = ()  # what is done to each batch once it is read
    rows: int = 0  # as read
    first: int = 0  # the number of its first row, if it is a part of a file

    def batches(self, unread: dict[str, set[str]] | None = None) -> Iterator[pl.DataFrame]:
        """`unread` gains, by file, the keys of messages that hold text and are not scanned."""
        for batch in self.store.through(self.parts, partial(read, self.parts, self.fields, unread)):
            for step in self.steps:
                batch = step(batch)
            if batch.height:
                yield batch

    def within(self, rows: pl.Series) -> pl.Series:
        """Whether each of these rows of one of its files can lie in it."""
        return rows.is_between(self.first, self.first + self.rows - 1)

    def then(self, step: Step | None) -> "Shard":
        return replace(self, steps=(*self.steps, step)) if step else self

    @property
    def names(self) -> list[str]:
        return [table.name for table, _ in self.parts if table.path]

    @property
    def settings(self) -> object:
        return [(table.settings, replace(layout, unread=())) for table, layout in self.parts], self.fields, self.steps

    def stamps(self) -> object:
        return [(str(file.path), file.span, file.stamp) for file in self._files]

    def digest(self) -> str:
        return hashlib.sha256(b"".join(file.digest() for file in self._files)).hexdigest()

    @property
    def _files(self) -> list[Table]:
        return [file for table, _ in self.parts for file in table.files]


def divide(
    sources: Sequence[Source], split: Mapping[Table, Sequence[Table]], steady: bool
) -> Iterator[tuple[Part, ...]]:
    """The parts of each shard. If `steady`, groups end at names chosen by hash, so a change to one file stays local."""
    every = min(GROUPS, 1 << ((len(sources) - 1) // GROUPS).bit_length())
    group, size = list[Part](), 0
    for source in sources:
        table = source.table
        tables = split.get(table, [table])
        alone = len(tables) > 1 or table.size >= GROUP_BYTES or (steady and not table.path)
        if group and alone:
            yield tuple(group)
            group, size = [], 0
        if alone:
            yield from ((Part(each, source.layout),) for each in tables)
            continue
        group.append(Part(table, source.layout))
        size += table.size
        if size >= GROUP_BYTES or (steady and zlib.crc32(table.name.encode()) % every == 0):
            yield tuple(group)
            group, size = [], 0
    if group:
        yield tuple(group)
