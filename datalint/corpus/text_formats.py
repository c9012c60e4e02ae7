"""Which reader a text file needs."""

import re
from collections.abc import Collection
from pathlib import Path

from datalint.corpus.delimited import Delimited, lines_of
from datalint.corpus.dialect import NO_SEPARATOR, Shape, sniff
from datalint.corpus.fasttext import FastText, is_fasttext
from datalint.corpus.json_grids import JsonGrid
from datalint.corpus.json_records import JsonRecords
from datalint.corpus.json_values import MAX_COLUMNS, members
from datalint.corpus.names import CONVERSATIONS, KNOWN, WRAPPERS, is_text_name, plain
from datalint.corpus.records import Buffer, line_end
from datalint.corpus.streams import Stream
from datalint.corpus.table import Table
from datalint.errors import DatalintError

UNSUPPORTED = {
    rb"PK\x03\x04": "a ZIP archive or an Excel workbook",
    rb"\xd0\xcf\x11\xe0": "an Excel workbook",
    rb"\x80[\x02-\x05]": "a pickle",
    rb"SQLite format 3\0": "an SQLite database",
    rb"\xfd7zXZ\0": "compressed with xz",
    rb"%PDF-": "a PDF document",
    rb"(?s:.{257})ustar[\0 ]": "a tar archive",
    rb"PAR1[\x00-\x1f]|ARROW1\0|\xff\xff\xff\xff": "a compressed Parquet or Arrow file",
    rb"\x1f\x8b|\x28\xb5\x2f\xfd": "compressed twice",
}
_RECORDS = re.compile(r"\[\s*\{")


def open_text(
    name: str, path: Path, magic: bytes, format: str | None, wanted: Collection[str], prose: bool = False
) -> Table:
    """If `prose`, it is plain text whatever it looks like."""
    stream = Stream(name, path, magic)
    start = stream.start() if stream.compression else magic
    if kind := next((kind for sign, kind in UNSUPPORTED.items() if re.match(sign, start)), None):
        raise DatalintError(f"{name} is {kind}; unpack it, or export the table as CSV, JSON Lines or Parquet")
    if format in ("parquet", "arrow"):
        raise DatalintError(f"{name} is not a valid {format.title()} file: it does not begin as one")
    head = _head(stream)
    if len(re.findall(rb"[\x00-\x08\x0e-\x1a]", head[:2000])) > 5 + len(head[:2000]) / 20:
        raise DatalintError(f"{name} is binary, and neither Parquet nor Arrow; if it is text, save it as UTF-8")
    if prose:
        return Delimited(stream, head, lines_of(head), "text")
    if format != "text" and (found := re.match(rb"\s*(```|<!DOCTYPE html|<html|<\?xml)", head, re.IGNORECASE)):
        raise DatalintError(f"{name}, line 1: {found[1].decode()} begins a web page or Markdown, not a table")
    if format in ("json", "jsonl") or re.match(rb'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:', head):
        return _open_json(stream, head, format)
    if format not in ("csv", "tsv") and is_fasttext(head):
        return FastText(stream, head)
    head = head if head.count(line_end(head)) >= 5 else _head(stream, lines=5)
    shape = sniff(head, line_end(head), b"\t" if format == "tsv" else b",", wanted)
    if format not in ("csv", "tsv") and not _is_table(shape):
        return Delimited(stream, head, lines_of(head), "text")
    if len(shape.names) > MAX_COLUMNS:
        raise DatalintError(f"{name} has more columns than the limit of {MAX_COLUMNS:,}")
    if shape.dialect.separator == NO_SEPARATOR:
        return Delimited(stream, head, shape, format or "csv")
    return Delimited(stream, head, shape, "tsv" if shape.dialect.separator == b"\t" else "csv")


def _head(stream: Stream, lines: int = 0) -> bytes:
    """The first megabyte or so, or more if that many lines need it; in whole lines if it has several."""
    buffer = Buffer(stream)
    while buffer.fill() and not (buffer.done or buffer.full) and buffer.data.count(line_end(buffer.data)) < lines:
        pass
    return buffer.data if buffer.done else buffer.data[: buffer.data.rfind(line_end(buffer.data)) + 1] or buffer.data


def _is_table(shape: Shape) -> bool:
    """Whether a file that is not named as a table is one: its lines split evenly, under a header or beside labels."""
    if not 2 <= len(shape.names) <= MAX_COLUMNS or shape.even < 0.95:
        return False
    if sum(plain(name) in KNOWN for name in shape.names) > (shape.dialect.separator != b"\t"):
        return True
    edges = [{fields[place].strip() for fields in shape.sample} for place in (0, -1)]
    return any(
        2 <= len(edge) <= len(shape.sample) / 4 and all(len(value.split()) == 1 for value in edge) for edge in edges
    ) and (shape.dialect.separator != b"," or len(shape.sample) > 20)


def _open_json(stream: Stream, head: bytes, format: str | None) -> Table:
    text = head.decode()
    if bracket := re.match(r"\s*\[(?=\s*[{\]])", text):
        return JsonRecords(stream, head, bracket[0].encode())
    if format == "jsonl":
        return JsonRecords(stream, head)
    if text.lstrip().startswith("["):
        return JsonGrid(stream, head)
    found = list(members(text))
    more_follow = found and found[-1].end and re.match(r"\s*\}\s*\S", text[found[-1].end :])
    is_record = any(
        plain(key) in CONVERSATIONS or (is_text_name(key) and text[start:].startswith('"')) for key, start, _ in found
    )
    lists = [member for member in found if _RECORDS.match(text, member.start)]
    wrapped = [member for member in lists if plain(member.key) in WRAPPERS]
    if more_follow or (is_record and not wrapped):
        return JsonRecords(stream, head)
    if lists:
        longest = max(wrapped or lists, key=lambda member: (member.end or len(text)) - member.start)
        return JsonRecords(stream, head, text[: longest.start + 1].encode())
    is_grid = found and (all(text[start:][:1] in "[{" for _, start, _ in found) or "data" in [key for key, *_ in found])
    return JsonGrid(stream, head) if is_grid else JsonRecords(stream, head)
