"""Text formats as blocks of records with known byte ranges, which gives line numbers and exact copies."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from datalint.corpus import streams
from datalint.corpus.streams import MAX_RECORD, EncodingError, Stream
from datalint.corpus.table import SPLIT_BYTES, Changes, Chunk, Table
from datalint.errors import DatalintError

TINY = 6000  # bytes that Python parses in less time than it takes to call Polars

Places = NDArray[np.int64]
NOWHERE: Places = np.zeros(0, np.int64)


@dataclass(frozen=True)
class Block:
    """A stretch of a file. What lies outside its records (headers, blank lines, brackets) is only ever copied."""

    data: bytes
    starts: Places
    ends: Places
    lines: Places

    def records(self) -> Iterator[bytes]:
        return (self.data[start:end] for start, end in zip(self.starts.tolist(), self.ends.tolist(), strict=True))


class Buffer:
    """The part of a file that has been read and not yet handed out."""

    def __init__(self, stream: Stream, newline: bytes = b"\n") -> None:
        self.name, self.newline = stream.name, newline
        self.data, self.line, self.done = b"", 1, False
        self._pieces = stream.pieces()
        self._newlines: Places | None = None

    def fill(self) -> bool:
        """At least double the data, so that a long record is not scanned over and over. False if nothing is left."""
        if self.full:
            raise self.error(0, f"a record is longer than the limit of {MAX_RECORD >> 20} MB")
        wanted, self._newlines = min(max(2 * len(self.data), streams.FIRST_READ // 2), MAX_RECORD), None
        while not self.done and len(self.data) <= wanted:
            try:
                piece = next(self._pieces, None)
            except EncodingError as error:
                self.data += error.good
                raise self.error(len(self.data), str(error)) from error
            self.data, self.done = self.data + (piece or b""), piece is None
        return bool(self.data)

    @property
    def tiny(self) -> bool:
        return len(self.data) < TINY

    @property
    def full(self) -> bool:
        return len(self.data) > MAX_RECORD

    @property
    def newlines(self) -> Places:
        if self._newlines is None:
            self._newlines = np.flatnonzero(np.frombuffer(self.data, np.uint8) == ord(self.newline))
        return self._newlines

    def take(self, size: int, starts: Places = NOWHERE, ends: Places = NOWHERE) -> Block:
        block = Block(self.data[:size], starts, ends, self.line + self.newlines.searchsorted(starts))
        self.line += int(self.newlines.searchsorted(size))
        self.data, self._newlines = self.data[size:], None
        return block

    def error(self, place: int, cause: str) -> DatalintError:
        return DatalintError(f"{self.name}, line {self.line + self.data.count(self.newline, 0, place)}: {cause}")


class TextTable(Table):
    def __init__(self, stream: Stream, head: bytes) -> None:
        super().__init__(stream.name, stream.path)
        self.stream, self.compression, self.newline = stream, stream.compression, line_end(head)

    @abstractmethod
    def blocks(self) -> Iterator[Block]:
        """The whole file, each byte once."""

    @abstractmethod
    def parse(self, block: Block, columns: Sequence[str], typed: Sequence[str]) -> pl.DataFrame: ...

    @abstractmethod
    def edit(self, record: bytes, values: dict[str, str]) -> bytes: ...

    def chunks(self, columns: Sequence[str], typed: Sequence[str] = ()) -> Iterator[Chunk]:
        for block in self.blocks():
            if len(block.starts):
                yield Chunk(self.parse(block, columns, typed), pl.Series("line", block.lines))

    def split(self) -> Sequence[Table]:
        count = round(self.size / SPLIT_BYTES)
        in_lines = self.newline == b"\n" and self.stream.encoding == "utf_8" and self._one_to_a_line
        if count < 2 or self.compression or not in_lines:
            return [self]
        cuts = [*range(0, count * SPLIT_BYTES, SPLIT_BYTES), self.size]
        return [self._part(start, stop) for start, stop in pairwise(cuts)]

    @property
    def lines(self) -> int:
        return self.stream.lines

    @property
    def _one_to_a_line(self) -> bool:
        """Whether a part that was cut at a line end inside a record is sure to be refused."""
        return False

    def _part(self, start: int, stop: int) -> Self:
        part = super()._part(start, stop)
        part.stream = copy(self.stream)
        part.stream.span = part.span
        return part

    def _extents(self) -> Sequence[tuple[int, int]]:
        return [self.stream.extent()] if self.span else super()._extents()

    def copy(self, out: Path, changes: Changes, compression: str | None) -> None:
        first = 0
        with self.stream.writer(out, compression) as write:
            for block in self.blocks():
                parts, copied = [], 0
                for start, end, replacement in self.splices(block, first, changes):
                    parts += [block.data[copied:start], replacement]
                    copied = end
                write(b"".join([*parts, block.data[copied:]]))
                first += len(block.starts)

    def splices(self, block: Block, first: int, changes: Changes) -> Iterator[tuple[int, int, bytes]]:
        """The byte ranges to replace in a block whose first record is row `first`, in order."""
        for row in changes.within(first, len(block.starts)):
            start, end = int(block.starts[row - first]), int(block.ends[row - first])
            if row in changes.dropped:
                yield start, self.dropped_to(block, row - first), b""
            else:
                yield start, end, self.edit(block.data[start:end], changes.edits[row])

    def dropped_to(self, block: Block, index: int) -> int:
        return int(block.ends[index])


def line_end(head: bytes) -> bytes:
    """A line feed, unless the file ends its lines with a bare carriage return."""
    first = head.find(b"\r")
    if first < 0 or b"\n" in head[: first + 2]:
        return b"\n"
    unquoted = b"".join(head.split(b'"')[::2])  # a cell may hold line feeds of its own
    return b"\r" if any(part.count(b"\r") >= max(part.count(b"\n"), 1) for part in (head, unquoted)) else b"\n"
