"""CSV, TSV and plain text."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from datalint.corpus.dialect import NO_SEPARATOR, Dialect, Shape, is_unclosed
from datalint.corpus.records import NOWHERE, Block, Buffer, Places, TextTable, line_end
from datalint.corpus.streams import Stream
from datalint.errors import DatalintError

QUOTE = ord('"')


@dataclass(frozen=True)
class SplitBlock(Block):
    """A block with its fields: a tiny one, or one that bends CSV's rules so that Polars would merge or lose rows."""

    fields: list[list[bytes]]


class Delimited(TextTable):
    def __init__(self, stream: Stream, head: bytes, shape: Shape, format: str) -> None:
        super().__init__(stream, head)
        self.format, self.dialect, self.start = format, shape.dialect, shape.start
        self.schema = {name: pl.String() for name in shape.names}
        self.places = {name: place for place, name in enumerate(shape.names)}
        columns = [[fields[place] for fields in shape.sample if fields[place:]] for place in self.places.values()]
        self._always_quoted = [bool(column) and all(map(self.dialect.is_quoted, column)) for column in columns]
        self._quotes_quotes = self.dialect.separator != b"\t" or (self.dialect.quoting and b'""' in head)

    @property
    def settings(self) -> tuple[object, ...]:
        return *super().settings, repr(self.dialect), self.start, self.places

    @property
    def _one_to_a_line(self) -> bool:
        return not self.dialect.quoting

    def blocks(self) -> Iterator[Block]:
        buffer, header = Buffer(self.stream, self.newline), 0 if self.span and self.span[0] else self.start
        while len(buffer.data) < header and buffer.fill():
            pass
        yield buffer.take(header)
        while buffer.fill():
            size = len(buffer.data) if buffer.done else buffer.data.rfind(self.newline) + 1
            if size:
                yield (not buffer.tiny and self._regular(buffer, size)) or self._irregular(buffer, size)

    def _regular(self, buffer: Buffer, size: int) -> Block | None:
        """The next whole records, if all quotes are in their places and no field is missing."""
        dialect, data = self.dialect, np.frombuffer(buffer.data, np.uint8, size)
        quotes = np.flatnonzero(data == QUOTE) if dialect.quoting and b'"' in buffer.data else NOWHERE
        ends, separators = buffer.newlines, np.flatnonzero(data == ord(dialect.separator))
        if len(quotes):
            opening, closing = quotes[::2], quotes[1::2]
            beside = np.concatenate([data[opening[opening > 0] - 1], data[closing[closing < size - 1] + 1]])
            if not _among(beside, b'"\r\n' + dialect.separator).all():
                return None
            if len(quotes) % 2 and (buffer.done or buffer.full):
                return None
            ends, separators = (places[quotes.searchsorted(places) % 2 == 0] for places in (ends, separators))
            if dialect.separator == b"\t" and len(ends) < len(buffer.newlines):
                return None
        ends = ends + 1
        if buffer.done and not buffer.data.endswith(self.newline):
            ends = np.append(ends, size)
        if not len(ends):
            return buffer.take(0)
        size, starts = int(ends[-1]), np.append(0, ends[:-1])
        blank = _among(data[starts], b" \t\r\n" + dialect.separator)
        unsure = blank & (ends - starts > 1 + (data[starts] == ord("\r")))
        blank[unsure] = [dialect.is_blank(buffer.data[a:b]) for a, b in zip(starts[unsure], ends[unsure], strict=True)]
        widths = np.diff(separators.searchsorted(ends), prepend=0) + 1
        if (widths[~blank] != dialect.width).any() or self._has_bare_returns(buffer.data):
            return None
        return buffer.take(size, starts[~blank], ends[~blank])

    def _has_bare_returns(self, data: bytes) -> bool:
        return self.newline == b"\n" and b"\r" in data and data.count(b"\r") != data.count(b"\r\n")

    def _irregular(self, buffer: Buffer, size: int) -> Block:
        data, records, width = buffer.data[:size], [], self.dialect.width
        last_quote = data.replace(b'""', b"__").rfind(b'"') if self.dialect.quoting else -1
        for record in self.dialect.records(data):
            if record.start <= last_quote < record.end and any(map(is_unclosed, record.fields)):
                if not (buffer.done or buffer.full):
                    size = record.start  # the quote may close in what is still unread
                    break
                if buffer.done and self.dialect.separator != b"\t" and not data.endswith(self.newline, 0, record.end):
                    raise buffer.error(record.start, "the file ends inside a quoted field, so it is cut short")
            if any(field.strip() for field in record.fields[width:]):
                raise buffer.error(
                    record.start,
                    f"{len(record.fields)} fields where the table has {width}; "
                    f"a text that holds {self.dialect.separator.decode()!r} needs double quotes round it",
                )
            records.append(record)
        starts, ends = (np.array([record[side] for record in records], np.int64) for side in (0, 1))
        return SplitBlock(**vars(buffer.take(size, starts, ends)), fields=[record.fields for record in records])

    def parse(self, block: Block, columns: Sequence[str], typed: Sequence[str]) -> pl.DataFrame:
        dialect, places = self.dialect, [self.places[name] for name in columns]
        if isinstance(block, SplitBlock):
            for line, fields in zip(block.lines, block.fields, strict=True):
                if len(fields) <= min(places):
                    raise DatalintError(
                        f"{self.name}, line {line}: the row ends after {len(fields)} of {dialect.width} fields"
                    )
            values = [[dialect.value(row[place]) if row[place:] else "" for row in block.fields] for place in places]
            return pl.DataFrame([pl.Series(*column, pl.String) for column in zip(columns, values, strict=True)])
        body = _joined(block.data, block.starts, block.ends)
        if dialect.separator == NO_SEPARATOR:
            lines = pl.Series(columns[0], [body.removesuffix(self.newline)]).cast(pl.String)
            if not dialect.quoting or b'"' not in body:
                return lines.str.split(self.newline.decode()).explode().str.strip_suffix("\r").to_frame()
            return pl.DataFrame({columns[0]: [dialect.value(record.fields[0]) for record in dialect.records(body)]})
        # A header of our own keeps Polars from taking the first bytes for a byte-order mark or a compression's.
        header = dialect.separator.join(b"%d" % place for place in range(dialect.width)) + self.newline
        frame = pl.read_csv(
            header + body,
            columns=sorted(places),
            separator=dialect.separator.decode(),
            quote_char='"' if dialect.quoting else None,
            eol_char=self.newline.decode(),
            infer_schema=False,
            empty_string_is_null=False,
        )
        found = [frame[str(place)].alias(name) for name, place in zip(columns, places, strict=True)]
        return pl.DataFrame([column.str.strip_chars(" ") for column in found] if dialect.padded else found)

    def whole(self, text: Sequence[str]) -> pl.DataFrame:
        return pl.DataFrame([column if column.name in text else _typed(column) for column in super().whole(text)])

    def edit(self, record: bytes, values: dict[str, str]) -> bytes:
        fields = next(self.dialect.records(record)).fields
        ending = record[len(self.dialect.separator.join(fields)) :]
        for column, value in values.items():
            place = self.places[column]
            fields += [b""] * (place + 1 - len(fields))
            fields[place] = self._field(fields[place], value, place)
        return self.dialect.separator.join(fields) + ending

    def _field(self, old: bytes, value: str, place: int) -> bytes:
        """A new value, quoted and padded in the manner of the old one."""
        dialect, new = self.dialect, value.encode()
        breaks = (dialect.separator, b"\r", b"\n")
        needed = any(mark in new for mark in breaks) or (dialect.width == 1 and not new.strip())
        if needed and not dialect.quoting:
            raise DatalintError(f"{self.name} has no quoting, so it cannot hold {value[:60]!r}; write another format")
        was_quoted = dialect.is_quoted(old)
        by_habit = was_quoted and not any(mark in old.strip(b" ")[1:-1] for mark in (*breaks, b'"'))
        for_quotes = b'"' in new and (self._quotes_quotes or was_quoted or new.lstrip().startswith(b'"'))
        if dialect.quoting and (needed or by_habit or for_quotes or self._always_quoted[place]):
            new = b'"%b"' % new.replace(b'"', b'""')
        if not dialect.padded:
            return new
        return old[: len(old) - len(old.lstrip(b" "))] + new + old.lstrip(b" ")[len(old.strip(b" ")) :]


def lines_of(head: bytes) -> Shape:
    """Plain text: a row per line."""
    return Shape(Dialect(NO_SEPARATOR, line_end(head), width=1, quoting=False), ["text"], 0, [])


def _among(values: NDArray[np.uint8], members: bytes) -> NDArray[np.bool_]:
    table = np.zeros(256, np.bool_)
    table[list(members)] = True
    return table[values]


def _joined(data: bytes, starts: Places, ends: Places) -> bytes:
    gaps = np.flatnonzero(starts[1:] != ends[:-1])
    runs = zip(starts[np.append(0, gaps + 1)].tolist(), ends[np.append(gaps, -1)].tolist(), strict=True)
    return b"".join(data[start:end] for start, end in runs)


def _typed(column: pl.Series) -> pl.Series:
    """Numbers or booleans where that loses nothing, so `007`, and `1.10` beside `1.1`, stay strings."""
    values = column.replace("", None)
    if values.null_count() == len(values):
        return column
    if values.drop_nulls().str.to_lowercase().is_in(["true", "false"]).all():
        return values.str.to_lowercase() == "true"
    if values.str.contains(r"^-?(0|[1-9][0-9]{0,17})$").all():
        return values.cast(pl.Int64)
    if values.str.contains(r"^-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?(e[-+][0-9]{1,2})?$").all():
        numbers, written = values.cast(pl.Float64), values.drop_nulls().unique()
        if numbers.drop_nulls().n_unique() == len(written) and all(
            Decimal(n) == Decimal(str(float(n))) for n in written
        ):
            return numbers
    return column
