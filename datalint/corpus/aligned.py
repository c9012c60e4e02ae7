"""Parallel text in two files, where line n of one translates line n of the other."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
import polars as pl

from datalint.corpus.formats import COMPRESSION_SUFFIXES, named
from datalint.corpus.names import TARGETS, language
from datalint.corpus.records import Block, Buffer, TextTable
from datalint.corpus.table import Chunk, Table
from datalint.errors import DatalintError


class Lines(TextTable):
    """One of the two files. Unlike in plain text, a blank line is a row: it holds the others in place."""

    format = "text"

    def __init__(self, file: TextTable, column: str) -> None:
        super().__init__(file.stream, file.newline)
        self.column, self.schema = column, {column: pl.String()}

    def blocks(self) -> Iterator[Block]:
        buffer = Buffer(self.stream, self.newline)
        while buffer.fill():
            ends = buffer.newlines + 1
            if buffer.done and not buffer.data.endswith(self.newline):
                ends = np.append(ends, len(buffer.data))
            if len(ends):
                yield buffer.take(int(ends[-1]), np.append(0, ends[:-1]), ends)

    def parse(self, block: Block, columns: Sequence[str], typed: Sequence[str]) -> pl.DataFrame:
        text = pl.Series(self.column, [block.data.removesuffix(self.newline)]).cast(pl.String)
        return text.str.split(self.newline.decode()).explode().str.strip_suffix("\r").to_frame()

    def edit(self, record: bytes, values: dict[str, str]) -> bytes:
        if (text := values.get(self.column)) is None:
            return record
        if re.search(r"[\r\n]", text):
            raise DatalintError(f"{self.name} holds a sentence to a line, so it cannot hold {text[:60]!r}")
        return text.encode() + record[len(record.rstrip(b"\r\n")) :]


class Aligned(Table):
    """Its rows go by the name of the first file."""

    format = "text"

    def __init__(self, source: TextTable, target: TextTable) -> None:
        super().__init__(source.name, source.path)
        self._sides = Lines(source, "source"), Lines(target, "target")
        self.schema = self._sides[0].schema | self._sides[1].schema

    @property
    def files(self) -> Sequence[Table]:
        return self._sides

    def chunks(self, columns: Sequence[str], typed: Sequence[str] = ()) -> Iterator[Chunk]:
        readers = [(chunk.values.to_series() for chunk in side.chunks([])) for side in self._sides]
        waiting, done = [pl.Series(dtype=pl.String)] * 2, 0
        while True:
            waiting = [lines if len(lines) else next(more, lines) for lines, more in zip(waiting, readers, strict=True)]
            if not (size := min(map(len, waiting))):
                break
            values = pl.DataFrame([lines[:size] for lines in waiting])
            yield Chunk(values.select(columns), pl.int_range(done + 1, done + size + 1, eager=True))
            waiting, done = [lines[size:] for lines in waiting], done + size
        counts, worded = [done, done], False  # blank lines after the end do no harm
        for place, reader in enumerate(readers):
            for lines in chain([waiting[place]], reader):
                counts[place] += len(lines)
                worded |= lines.str.contains(r"\S").any()
        if worded:
            first, second = (f"{side.name} has {count:,}" for side, count in zip(self._sides, counts, strict=True))
            raise DatalintError(f"aligned files need as many lines each, but {first} and {second}")

    def check_unchanged(self) -> None:
        for side in self._sides:
            side.check_unchanged()


def align(tables: Sequence[Table], parallel: bool) -> list[Table]:
    """With each two text files that are named like train.de and train.en as one table; if `parallel`, the rest too."""
    texts = [
        table
        for table in tables
        if isinstance(table, TextTable)
        and (table.format == "text" or (parallel and named(Path(table.name))[0] in (None, "text")))
    ]
    groups: dict[str, dict[str, TextTable]] = {}
    for table in texts:
        stem, side = _parted(table.name)
        if language(side):
            groups.setdefault(stem, {})[side] = table
    pairs = []
    for stem, group in groups.items():
        if len(group) == 2:
            (first, source), (second, target) = group.items()
            backwards = first in TARGETS or f"{second}-{first}" in Path(stem).name
            pairs.append((target, source) if backwards else (source, target))
    if parallel:
        rest = [table for table in texts if not any(table in pair for pair in pairs)]
        if len(rest) % 2:
            raise DatalintError(f"--parallel takes text files in pairs, source first, and {rest[-1].name} is left over")
        pairs += zip(rest[::2], rest[1::2], strict=True)
    joined: dict[Table, Table] = {side: both for pair in pairs for both in [Aligned(*pair)] for side in pair}
    return list(dict.fromkeys(joined.get(table, table) for table in tables))


def _parted(name: str) -> tuple[str, str]:
    """`train.de.txt.gz` gives `train` and `de`."""
    path = Path(name)
    for suffixes in (COMPRESSION_SUFFIXES, [".txt"]):
        path = path.with_suffix("") if path.suffix.lower() in suffixes else path
    stem, _, side = path.name.rpartition(".")
    return str(path.parent / stem), side.lower()
