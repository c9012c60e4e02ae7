"""How a delimited file is written: separator, quoting, padding and header."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice, takewhile
from typing import NamedTuple

from datalint.corpus.json_values import MAX_COLUMNS
from datalint.corpus.names import KNOWN, plain

SEPARATORS = (b"\t", b",", b";", b"|")
NO_SEPARATOR = b"\xff"  # never occurs in UTF-8
SAMPLE_ROWS, MOST_TITLE_ROWS = 100, 20
TELLING_QUOTES = 3

_DOUBLED, _BACKSLASHED = rb'"(?:[^"]++|"")*+"', rb'"(?:[^"\\]++|\\.)*+"'
_IS_DOUBLED, _IS_BACKSLASHED = (re.compile(rb" *%b *" % form, re.DOTALL).fullmatch for form in (_DOUBLED, _BACKSLASHED))
is_unclosed = re.compile(rb' *"(?:[^"]++|"")*+\Z').match
_is_number = re.compile(r"[-+]?\d*[.,]?\d+").fullmatch


class Record(NamedTuple):
    start: int
    end: int  # past its line end
    fields: list[bytes]  # as written


@dataclass(frozen=True)
class Dialect:
    separator: bytes
    newline: bytes
    width: int = 0
    quoting: bool = True  # False if quotes are ordinary characters
    padded: bool = False  # spaces round the separators are layout
    strict: bool = False  # a TSV whose writer plainly quotes as CSV does, so no quote in it is a stray

    def records(self, data: bytes, start: int = 0) -> Iterator[Record]:
        """The records that are not blank."""
        while start < len(data):
            if data[start] in b"\r\n" and (empty := self._empty_lines.match(data, start)):
                start = empty.end()
                continue
            record = self._line(data, start)
            if self.quoting and data.find(b'"', start, record.end) >= 0:
                quoted = self._quoted(data, start)
                record = record if self._strays(data, quoted, record) else quoted
            if not self.is_blank(data[start : record.end]):
                yield record
            start = record.end

    def is_blank(self, line: bytes) -> bool:
        return not line.strip(b" \t\r\n" + self.separator)

    def is_quoted(self, field: bytes) -> bool:
        return self.quoting and bool(_IS_DOUBLED(field) or _IS_BACKSLASHED(field))

    def value(self, field: bytes) -> str:
        if b'"' in field and self.is_quoted(field):
            inner = field.strip(b" ")[1:-1]
            field = inner.replace(b'""', b'"') if _IS_DOUBLED(field) else re.sub(rb'\\(["\\])', rb"\1", inner)
        return (field.strip(b" ") if self.padded else field).decode()

    def _line(self, data: bytes, start: int) -> Record:
        end = data.find(self.newline, start) + 1 or len(data)
        line = data[start:end].removesuffix(b"\n").removesuffix(b"\r")
        return Record(start, end, line.split(self.separator, MAX_COLUMNS))

    def _quoted(self, data: bytes, start: int) -> Record:
        fields = []
        for match in self._field.finditer(data, start):
            fields.append(match[1])
            if match[2] != self.separator:
                break
            if len(fields) > MAX_COLUMNS:  # it will be refused, and the rest could take minutes
                return Record(start, len(data), [*fields, data[match.end() :]])
        return Record(start, match.end(), fields)

    def _strays(self, data: bytes, quoted: Record, line: Record) -> bool:
        """Whether quotes in a TSV pair up by chance, and would join fields or lines that are whole as they are."""
        if self.separator != b"\t" or self.strict or len(line.fields) != self.width:
            return False
        lines = [text for text in data[quoted.start : quoted.end].split(self.newline) if text.strip()]
        whole = sum(text.count(b"\t") == self.width - 1 for text in lines)
        return len(quoted.fields) != self.width or whole > max(1, len(lines) / 2)

    @cached_property
    def _empty_lines(self) -> re.Pattern[bytes]:
        return re.compile(rb"[\r\n]*%b" % self.newline)

    @cached_property
    def _field(self) -> re.Pattern[bytes]:
        """A quote counts only if it opens a field and its partner closes that field."""
        separator = re.escape(self.separator)
        end = separator + (rb"|\r?\n|\r?\Z" if self.newline == b"\n" else rb"|\r|\Z")
        bare = rb"(?:[^%b\r%b]++|(?!%b)\r)*+" % (separator, self.newline, end)
        return re.compile(rb"( *(?:%b|%b) *|%b)(%b)" % (_DOUBLED, _BACKSLASHED, bare, end), re.DOTALL)


@dataclass(frozen=True)
class Shape:
    dialect: Dialect
    names: list[str]
    start: int  # where the first record may begin, in bytes
    sample: list[list[bytes]]  # the first records' fields, as written
    even: float = 1  # the share of those that have every field


def sniff(head: bytes, newline: bytes, usual: bytes, wanted: Collection[str]) -> Shape:
    """The likeliest reading of a file's first lines; `wanted` holds column names that the user gave."""
    known = KNOWN | {plain(name) for name in wanted if not name.isdigit()} - {""}
    if declared := re.match(rb'"?sep=([^"\r\n])"?[,;\t]*(\r\n|\r|\n)', head, re.IGNORECASE):
        return _shape(head, declared.end(), Dialect(declared[1], newline), known)
    first = head.partition(newline)[0].decode()
    if plain(first) in known and not any(separator.decode() in first for separator in SEPARATORS):
        return _shape(head, 0, Dialect(NO_SEPARATOR, newline, width=1), known)
    shapes, headed = [], []
    for separator in SEPARATORS:
        if separator in head:
            shape = _shape(head, 0, Dialect(separator, newline), known)
            if len(shape.names) > 1 and known.intersection(map(plain, shape.names)):
                if shape.start <= len(first.encode()) + 1:
                    return shape
                headed.append(shape)
            if len(shape.names) > 1 and shape.even >= (0.5 if separator == usual else 0.9):
                shapes.append(shape)
    if headed:  # a later one is a line of some text, such as indented code
        return min(headed, key=lambda shape: shape.start)
    best = max(
        shapes, key=lambda shape: (round(shape.even, 1), shape.dialect.separator in (b"\t", usual)), default=None
    )
    return best or _shape(head, 0, Dialect(usual, newline), known)


def _shape(head: bytes, start: int, dialect: Dialect, known: Collection[str]) -> Shape:
    if dialect.separator == b"\t":
        dialect = _tab_dialect(head, start, dialect)
    records = list(islice(dialect.records(head, start), SAMPLE_ROWS))
    rows = [[dialect.value(field).strip() for field in record.fields] for record in records]
    header = _header(rows, known)
    sample = [record.fields for record in records[0 if header is None else header + 1 :]]
    width = _commonest([len(fields) for fields in sample])
    if header is None:
        names = [str(index) for index in range(width)]
    else:
        names, start = rows[header], records[header].end
        body = rows[header + 1 :]
        # R leaves the column of row names out of the header.
        if len(body) > 1 and all(len(row) == len(names) + 1 and row[0].isdigit() and row[-1] for row in body):
            names = ["", *names]
    inner = [field for fields in sample for field in fields[1:] if field and not field.startswith(b'"')]
    padded = bool(inner) and all(field.startswith(b" ") for field in inner)
    even = sum(len(fields) == len(names) for fields in sample) / max(1, len(sample))
    return Shape(replace(dialect, width=len(names), padded=padded), _distinct(names), start, sample, even)


def _tab_dialect(head: bytes, start: int, dialect: Dialect) -> Dialect:
    """Many TSV files use no quoting: their lines are all whole, and their quotes are not escaped."""
    if _quotes_like_csv(head, start, strict := replace(dialect, strict=True)):
        return strict
    lines = [line for line in head[start:].split(dialect.newline, 2000)[:2000] if line.strip()]
    widths = [line.count(b"\t") + 1 for line in lines]
    width = _commonest([len(record.fields) for record in islice(dialect.records(head, start), SAMPLE_ROWS)])
    whole = all(count == width for count in widths[len(list(takewhile(width.__ne__, widths[:MOST_TITLE_ROWS]))) :])
    quotes = [field for line in lines if b'"' in line for field in line.rstrip(b"\r").split(b"\t") if b'"' in field]
    bare = sum(not _IS_DOUBLED(field) for field in quotes) > len(quotes) / 2
    opens_only = all(field.startswith(b'"') or field.endswith(b'"') for field in quotes)
    return replace(dialect, width=width, quoting=not (whole and bare) or opens_only)


def _quotes_like_csv(head: bytes, start: int, dialect: Dialect) -> bool:
    """Whether all the quotes enclose fields of whole rows, and several are there for a reason, not by chance."""
    rows = [record.fields for record in islice(dialect.records(head, start), SAMPLE_ROWS)] if b'"' in head else []
    quoted = [field for fields in rows for field in fields if b'"' in field]
    needed = sum(bool(re.search(rb'""|[\t\r\n]', field[1:-1])) for field in quoted)
    is_habit = needed >= TELLING_QUOTES or (bool(rows) and len(quoted) == sum(map(len, rows)))
    return is_habit and len(set(map(len, rows))) == 1 and all(map(_IS_DOUBLED, quoted))


def _header(rows: Sequence[list[str]], known: Collection[str]) -> int | None:
    """Which row names the columns. Those above it are titles."""
    filled = [sum(map(bool, row)) for row in rows]
    for index, row in enumerate(rows[:MOST_TITLE_ROWS]):
        names = [cell if len(cell) < 50 and plain(cell) in known else "" for cell in row]
        familiar = sum(map(bool, names))
        under_titles = all(count < filled[index] for count in filled[:index])
        is_title = filled[index] == 1 and 2 * filled.count(1) < len(rows)
        promising = familiar > 1 or (familiar and under_titles and not is_title)
        below = [other for other in rows[index + 1 :] if other != row] if promising else []
        if promising and not any(map(_blends_in, names if familiar > 1 else row, _columns(below, len(row)))):
            return index
    titles = len(list(takewhile(lambda count: count == 1, filled))) if 2 * filled.count(1) < len(rows) else 0
    if titles > MOST_TITLE_ROWS or not rows:
        return None
    row, counting = rows[titles], [str(number) for number in range(len(rows[titles]))]
    if row in (counting, ["", *counting[:-1]]):  # pandas numbers unnamed columns
        return titles
    longest = 1 if len(row) == 1 else 4
    wordy = any(len(cell.split()) > longest or len(cell) > 50 or cell.endswith((".", "!", "。")) for cell in row)
    columns = _columns([other for other in rows[titles + 1 :] if other != row], len(row))
    is_header = not wordy and not any(map(_blends_in, row, columns)) and any(map(_stands_out, row, columns))
    return titles if is_header else None


def _columns(rows: Sequence[list[str]], width: int) -> list[list[str]]:
    return [[row[place] for row in rows if place < len(row) and row[place]] for place in range(width)]


def _blends_in(cell: str, below: list[str]) -> bool:
    return cell in below or bool(_is_number(cell) and all(map(_is_number, below)))


def _stands_out(cell: str, below: list[str]) -> bool:
    """Whether a cell is a word above numbers, above a few repeated values, or above much longer texts."""
    if not (cell and below):
        return False
    is_one_word = " " not in cell and all(" " in other for other in below)
    is_short = 2 * len(cell) < sorted(map(len, below))[len(below) // 2]
    return all(map(_is_number, below)) or len(set(below)) <= len(below) / 4 or is_one_word or is_short


def _commonest(widths: list[int]) -> int:
    return max(Counter(widths).items(), key=lambda pair: pair[::-1], default=(1, 0))[0]


def _distinct(names: list[str]) -> list[str]:
    """Blank and repeated names, filled in as pandas does."""
    distinct: dict[str, None] = {}
    for place, name in enumerate(names):
        candidate, repeat = name or f"Unnamed: {place}", 0
        while candidate in distinct:
            repeat += 1
            candidate = f"{name}.{repeat}"
        distinct[candidate] = None
    return list(distinct)
