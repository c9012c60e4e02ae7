"""What every reader offers: its columns, its rows in chunks, and a changed copy of itself."""

import hashlib
import json
from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Self

import polars as pl

from datalint.errors import DatalintError

HEAD_ROWS = 500
SPLIT_BYTES = 128 << 20  # uncompressed; a file of about this size is one task


class Chunk(NamedTuple):
    values: pl.DataFrame
    lines: pl.Series | None = None


@dataclass(frozen=True)
class Changes:
    """What to alter in one table of `rows` rows."""

    rows: int
    dropped: frozenset[int] = frozenset()
    edits: dict[int, dict[str, str]] = field(default_factory=dict)  # row, column, new value; JSON if it is nested
    touched: Sequence[int] = ()  # the dropped and edited rows, in order

    def within(self, start: int, length: int) -> Sequence[int]:
        return self.touched[bisect_left(self.touched, start) : bisect_left(self.touched, start + length)]

    def kept(self, start: int, length: int) -> pl.Series:
        dropped = [row - start for row in self.within(start, length) if row in self.dropped]
        return pl.repeat(True, length, eager=True).scatter(pl.Series(dropped, dtype=pl.Int64), False)

    def edited(self, start: int, length: int) -> dict[str, dict[int, str]]:
        """New values by column and by position after `start`."""
        columns: dict[str, dict[int, str]] = {}
        for row in self.within(start, length):
            for column, value in self.edits.get(row, {}).items():
                columns.setdefault(column, {})[row - start] = value
        return columns


class Table(ABC):
    """One file or frame."""

    format: str | None = None  # as in formats.SUFFIXES; None for a frame
    compression: str | None = None  # of the file as a whole
    schema: dict[str, pl.DataType]  # grows if reading meets new columns
    error: str | None = None  # why it cannot be read
    span: tuple[int, int] | None = None  # the bytes or row groups of a part that `split` gave

    def __init__(self, name: str, path: Path | None = None) -> None:
        self.name, self.path = name.encode(errors="backslashreplace").decode(), path
        status = path.stat() if path else None
        self.size = status.st_size if status else 0
        self.stamp = (self.size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino) if status else ()

    @property
    def files(self) -> Sequence["Table"]:
        """The tables to copy: this one, unless it joins several files."""
        return [self]

    @abstractmethod
    def chunks(self, columns: Sequence[str], typed: Sequence[str] = ()) -> Iterator[Chunk]:
        """The columns of every row, in order. Those not also in `typed` may come as strings."""

    def head(self, columns: Sequence[str]) -> pl.DataFrame:
        return next((values.head(HEAD_ROWS) for values, _ in self.chunks(columns) if values.height), pl.DataFrame())

    def split(self) -> Sequence["Table"]:
        """Parts that can be read on their own. Each numbers its rows and lines as if it were a file."""
        return [self]

    @property
    def lines(self) -> int:
        """How many line ends a part held, once it has been read."""
        return 0

    @property
    def settings(self) -> tuple[object, ...]:
        """All that its rows depend on, but for its bytes."""
        return type(self).__name__, self.name, self.span

    def digest(self) -> bytes:
        """Of the bytes that its rows come from."""
        assert self.path
        digest = hashlib.sha256()
        with self.path.open("rb") as file:
            for start, stop in self._extents():
                file.seek(start)
                while data := file.read(min(stop - file.tell(), 4 << 20)):
                    digest.update(data)
        return digest.digest()

    def late_columns(self) -> str:
        """The columns that reading has met, for `learn_columns` in another process or run."""
        return ""

    def learn_columns(self, late: str) -> None:  # noqa: B027
        """Add them to the schema."""

    def find_columns(self) -> None:  # noqa: B027
        """Complete the schema, in a format that does not declare it."""

    def class_names(self, column: str) -> Sequence[str] | None:
        """What the numbers in a column stand for, if the table says so."""
        return None

    def whole(self, text: Sequence[str]) -> pl.DataFrame:
        """All rows and columns, with their types; `text` names those that hold prose."""
        columns = list(self.schema)
        frames = [chunk.values for chunk in self.chunks(columns, columns)]
        return pl.concat(frames, how="vertical_relaxed") if frames else pl.DataFrame(schema=self.schema)

    def copy(self, out: Path, changes: Changes, compression: str | None) -> None:
        """Write the table again in its own format."""
        raise NotImplementedError

    def check_unchanged(self) -> None:
        if self.path and ((status := self.path.stat()).st_size, status.st_mtime_ns) != self.stamp[:2]:
            raise DatalintError(f"{self.name} changed while it was being read; run again")

    @contextmanager
    def reading(self) -> Iterator[None]:
        """What goes wrong inside is this table's `error`."""
        try:
            with blaming(self.name):
                yield
        except DatalintError as error:
            self.error = str(error)
            raise

    def _part(self, start: int, stop: int) -> Self:
        part = copy(self)
        part.span, part.schema = (start, stop), dict(self.schema)
        return part

    def _extents(self) -> Sequence[tuple[int, int]]:
        return [(0, self.size)]


class Broken(Table):
    """A file that could not even be opened."""

    def __init__(self, name: str, path: Path, error: str) -> None:
        super().__init__(name)
        self.path, self.error, self.schema = path, error, {}

    def chunks(self, columns: Sequence[str], typed: Sequence[str] = ()) -> Iterator[Chunk]:
        raise DatalintError(self.error)


@contextmanager
def blaming(name: str, doing: str = "read") -> Iterator[None]:
    """Turn what the libraries raise over bad data into a message that names the source."""
    try:
        yield
    except (Exception, pl.exceptions.PanicException) as error:
        library = type(error).__module__.partition(".")[0]
        if not isinstance(error, OSError | UnicodeError | pl.exceptions.PanicException) and library not in _LIBRARIES:
            raise
        cause = getattr(error, "strerror", None) or str(error).strip().partition("\n")[0]
        raise DatalintError(f"cannot {doing} {name}: {cause}") from error


_LIBRARIES = ("polars", "pyarrow")


def as_strings(column: pl.Series) -> pl.Series:
    kind = column.dtype
    return column if kind == pl.String else (column.fill_nan(None) if kind.is_float() else column).cast(pl.String)


def with_values(column: pl.Series, values: dict[int, str]) -> pl.Series:
    """The column, in its own type, with new values at some positions."""
    new = pl.Series(list(values.values()))
    if column.dtype.is_nested():
        new = pl.Series([json.loads(value or "null") for value in new], dtype=column.dtype)
    elif column.dtype == pl.Boolean:
        new = new.replace_strict({"true": True, "false": False}, default=None)
    elif column.dtype.is_numeric():
        new = new.str.strip_chars()
    kind = pl.String() if column.dtype == pl.Null else column.dtype
    new = new.cast(kind, strict=False)
    if new.has_nulls():
        value = list(values.values())[new.is_null().arg_max() or 0]
        raise DatalintError(f"{value!r} does not fit column {column.name!r}, which holds {column.dtype}")
    places = pl.int_range(len(column), eager=True).scatter(list(values), range(len(column), len(column) + len(new)))
    return pl.concat([column.cast(kind), new]).gather(places)
