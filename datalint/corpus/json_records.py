"""JSON Lines, and arrays of records with or without an object round them."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, Self

import numpy as np
import polars as pl

from datalint.corpus.json_values import (
    MAX_COLUMNS,
    MAX_DEPTH,
    TOO_DEEP,
    Style,
    as_column,
    as_text,
    decode_at,
    explain,
    in_kind,
    members,
    outline,
)
from datalint.corpus.records import NOWHERE, Block, Buffer, Places, TextTable
from datalint.corpus.streams import Stream
from datalint.corpus.table import Changes
from datalint.errors import DatalintError

_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"')
_LINE_END = re.compile(rb"[ \t]*(\r\n|\r|\n)?")
_LONE_SURROGATE = r"\\u[dD][89abAB]..([^\\]|\\[^u]|\\u[^dD]|\\u[dD][^c-fC-F])"  # Polars reads it as NUL


@dataclass(frozen=True)
class JsonBlock(Block):
    flat: bytes  # the same records, one to a line
    keys: list[bytes]  # each record's keys, as written
    tiny: bool
    nested: Places  # for each list or object directly in a record: where its key starts and ends, and where it does


class JsonRecords(TextTable):
    def __init__(self, stream: Stream, head: bytes, opening: bytes = b"") -> None:
        """`opening` is the file up to the bracket that opens its array of records, if it has one."""
        super().__init__(stream, head)
        self.format, self.opening, self.style = "json" if opening else "jsonl", opening, Style.of(head[:200_000])
        self.schema, self._examples, self._late = {}, dict[str, Any](), dict[str, Any]()
        for block in self.blocks():
            self._learn(list(islice(self._decoded(block), 20)))
            if self.schema:
                break
        self._late.clear()

    def late_columns(self) -> str:
        return json.dumps(self._late)

    def learn_columns(self, late: str) -> None:
        self._learn([json.loads(late)])

    @property
    def _one_to_a_line(self) -> bool:
        return not self.opening

    def _part(self, start: int, stop: int) -> Self:
        part = super()._part(start, stop)
        part._examples, part._late = dict(self._examples), dict(self._late)
        return part

    def blocks(self) -> Iterator[Block]:
        buffer = Buffer(self.stream, self.newline)
        while len(buffer.data) < len(self.opening) and buffer.fill():
            pass
        yield buffer.take(len(self.opening))
        closed = False
        while not closed and buffer.fill():
            if spaces := len(buffer.data) - len(buffer.data.lstrip(b" \t\r\n")):
                yield buffer.take(spaces)
            if buffer.data:
                block, closed = self._scan(buffer)
                yield block
        if self.opening:
            while not buffer.done:
                buffer.fill()
            self._check_ending(buffer)
            yield buffer.take(len(buffer.data))

    def _scan(self, buffer: Buffer) -> tuple[Block, bool]:
        """The whole records at the buffer's start, found from quotes and brackets alone; and whether the array ends."""
        masked = buffer.data.replace(b"\\\\", b"__").replace(b'\\"', b"__") if b"\\" in buffer.data else buffer.data
        data = np.frombuffer(masked, np.uint8)
        braced = data | 0x20  # turns square brackets into braces
        places = np.flatnonzero((data == ord('"')) | (data == ord(":")) | (braced == ord("{")) | (braced == ord("}")))
        marks = braced[places]
        is_quote = marks == ord('"')
        quotes_so_far = np.cumsum(is_quote, dtype=np.int32)
        bare = np.flatnonzero(~is_quote & (quotes_so_far & 1 == 0))
        quotes, places, marks, quotes_so_far = places[is_quote], places[bare], marks[bare], quotes_so_far[bare]
        opens, closes = marks == ord("{"), marks == ord("}")
        depth = np.cumsum(opens.view(np.int8) - closes.view(np.int8), dtype=np.int32)
        closed = bool((depth < 0).any())
        count = int((depth < 0).argmax()) if closed else len(depth)
        inside = np.arange(len(depth)) < count
        is_end = closes & (depth == 0) & inside
        starts, ends = places[opens & (depth == 1) & inside], places[is_end] + 1
        if depth[:count].max(initial=0) > MAX_DEPTH or (closed and not self.opening):
            raise self._fault(buffer)

        # A block ends where a record begins, so that each record has the comma or line end that follows it.
        if closed:
            size = int(ends[-1]) if len(ends) else 0
        elif buffer.done:
            size = len(data)
            if self.opening or len(starts) > len(ends) or not len(ends):
                raise self._fault(buffer)
        else:
            size, starts = (int(starts[-1]), starts[:-1]) if len(starts) else (0, starts)
            ends = ends[: len(starts)]
            if not len(starts) and (buffer.full or data[0] != ord("{")):
                raise self._fault(buffer)
        if not len(starts):
            return buffer.take(0), closed
        gaps = _spread(ends, np.append(starts[1:], size))
        flat = np.frombuffer(buffer.data[:size] + b"\n", np.uint8).copy()
        filling = gaps[data[gaps] > ord(" ")]
        commas = len(starts) - closed if self.opening else 0
        in_order = np.array_equal(ends.searchsorted(filling, "right"), np.arange(1, commas + 1))
        if starts[0] or not in_order or (data[filling] != ord(",")).any() or (data[starts] != ord("{")).any():
            raise self._fault(buffer)

        flat[buffer.newlines[buffer.newlines < size]] = ord("\t")  # like a line end, space but not allowed in a string
        flat[gaps], flat[-1], flat[ends] = ord(" "), ord(" "), ord("\n")
        is_key = (marks == ord(":")) & (depth == 1) & (quotes_so_far > 1)
        chosen = np.flatnonzero((is_key | is_end) & (places < size))
        after = places[chosen] + 1
        begin = np.where(is_end[chosen], after, np.append(quotes, [0, 0])[quotes_so_far[chosen] - 2])
        keys = flat[_spread(begin, after + is_end[chosen])].tobytes().split(b"\n")[:-1]
        inner = np.flatnonzero(opens & (depth == 2) & (places < size))
        key = quotes_so_far[inner]
        inner_ends = places[closes & (depth == 1)][: len(inner)] + 1
        nested = (
            np.stack([quotes[key - 2], quotes[key - 1] + 1, places[inner], inner_ends]) if len(quotes) > 1 else NOWHERE
        )
        tiny, block = buffer.tiny, buffer.take(size, starts, ends)
        return JsonBlock(**vars(block), flat=flat[: ends[-1]].tobytes(), keys=keys, tiny=tiny, nested=nested), closed

    def _fault(self, buffer: Buffer) -> DatalintError:
        """Walk the buffer record by record, to say what is wrong with it and where."""
        text, start = buffer.data.decode(), 0
        between = re.compile(r"\s*,\s*" if self.opening else r"\s*", re.ASCII)
        while True:
            cause = None
            try:
                record, end = decode_at(text, start)
                if not isinstance(record, dict):
                    cause = 'a record must be an object, such as {"text": "...", "label": 0}'
                elif _depth(record) > MAX_DEPTH:
                    cause = TOO_DEEP
                elif not (gap := between.match(text, end)):
                    start, cause = end, "invalid JSON: expecting ',' or ']' after this record"
                    cause = cause if text[end:].strip() else "the array is never closed, so the file is cut short"
                else:
                    start = gap.end()
            except (ValueError, RecursionError) as error:
                cause = explain(error)
                if isinstance(error, json.JSONDecodeError) and (
                    error.msg.startswith("Unterminated") or not text[error.pos :].strip()
                ):
                    if not buffer.done:
                        buffer.fill()
                        return self._fault(buffer)
                    cause = "the record is incomplete, so the file is cut short"
            if cause:
                return buffer.error(len(text[:start].encode()), cause)

    def _check_ending(self, buffer: Buffer) -> None:
        """What follows the array must close the document, and hold no more records."""
        if not buffer.data.lstrip().startswith(b"]"):
            raise buffer.error(0, "invalid JSON: expecting another record or ']'")
        lists: list[tuple[str, Any]] = []

        def note_lists(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
            lists[:] = [(key, value[0]) for key, value in pairs if isinstance(value, list) and value]
            return dict(pairs)

        try:
            json.loads(self.opening + buffer.data, object_pairs_hook=note_lists)
        except (ValueError, RecursionError) as error:
            raise buffer.error(getattr(error, "pos", 0) - len(self.opening), explain(error)) from error
        for key, first in lists:
            if isinstance(first, dict) and len(first.keys() & self.schema.keys()) > len(self.schema) / 2 - 0.5:
                raise DatalintError(
                    f"{self.name} holds a second list of records, under {key!r}; save each list as its own file"
                )

    def parse(self, block: Block, columns: Sequence[str], typed: Sequence[str]) -> pl.DataFrame:
        assert isinstance(block, JsonBlock)
        if not (typed or block.tiny) and len(block.keys) == len(block.starts):
            try:
                frame = pl.read_ndjson(block.flat, schema=dict.fromkeys(columns, pl.String))
                if frame.height == len(block.starts) and self._agrees_with_python(block):
                    written = list(_nested_values(block, frame))
                    if all(self.schema[column.name].is_nested() for column in written):
                        return frame.with_columns(written)
            except pl.exceptions.ComputeError:
                pass  # Python accepts more, such as NaN, and says where the rest is broken
        records = list(self._decoded(block))
        self._learn(records)
        return pl.DataFrame([as_column(name, [row.get(name) for row in records], name in typed) for name in columns])

    def find_columns(self) -> None:
        for _ in self.chunks(list(self.schema)[:1]):
            pass

    def whole(self, text: Sequence[str]) -> pl.DataFrame:
        records = [record for block in self.blocks() for record in self._decoded(block)]
        return pl.DataFrame([as_column(key, [row.get(key) for row in records], typed=True) for key in self.schema])

    def _agrees_with_python(self, block: JsonBlock) -> bool:
        """False where Polars would miss a new key, keep the first of a repeated one, or misread an escape."""
        for written in set(block.keys):
            keys = [json.loads(key) for key in _STRING.findall(written)]
            if len(set(keys)) < len(keys) or not self.schema.keys() >= set(keys):
                return False
        return b"\\u" not in block.flat or not pl.Series([block.flat]).cast(pl.String).str.contains(_LONE_SURROGATE)[0]

    def _decoded(self, block: Block) -> Iterator[dict[str, Any]]:
        for line, record in zip(block.lines, block.records(), strict=True):
            try:
                yield json.loads(record.decode())
            except ValueError as error:
                raise DatalintError(f"{self.name}, line {line}: {explain(error)}") from error

    def _learn(self, records: list[dict[str, Any]]) -> None:
        new: dict[str, list[Any]] = {}
        for record in records:
            for key, value in record.items():
                if self._examples.get(key) is None:
                    new.setdefault(key, []).append(value)
        for key, values in new.items():
            self._examples[key] = next((value for value in values if value is not None and value == value), None)
            if as_text(key) == key and key not in self.schema:
                self.schema[key] = kind = outline(values)
                self._late[key] = next(v for v in sorted(values, key=lambda v: v is None) if outline([v]) == kind)
        if len(self._examples) > MAX_COLUMNS:
            raise DatalintError(f"{self.name}: the records have more different keys than the limit of {MAX_COLUMNS:,}")

    def splices(self, block: Block, first: int, changes: Changes) -> Iterator[tuple[int, int, bytes]]:
        splices = list(super().splices(block, first, changes))
        if self.opening:  # the last record that stays must lose its comma
            last = next((row for row in reversed(range(changes.rows)) if row not in changes.dropped), -1)
            if 0 <= last - first < len(block.starts):
                splices.append((int(block.ends[last - first]), self.dropped_to(block, last - first), b""))
        return iter(sorted(splices))

    def dropped_to(self, block: Block, index: int) -> int:
        if self.opening:
            return int(block.starts[index + 1]) if index + 1 < len(block.starts) else len(block.data)
        ending = _LINE_END.match(block.data, block.ends[index])
        return ending.end() if ending else int(block.ends[index])

    def edit(self, record: bytes, values: dict[str, str]) -> bytes:
        text = record.decode()
        style = self.style._replace(ascii=self.style.ascii and text.isascii())
        for key, value in values.items():
            if member := {member.key: member for member in members(text)}.get(key):
                old = json.loads(text[member.start : member.end])
                new = in_kind(value, self._examples[key] if as_text(old) is None else old)
                text = text[: member.start] + style.over(text[member.start : member.end], new) + text[member.end :]
            else:
                body, space = text[:-1].rstrip(), " " * ('": ' in text)
                added = f"{style.dumps(key)}:{space}{style.dumps(in_kind(value, self._examples[key]))}"
                text = body + ("" if body == "{" else f",{space}") + added + text[len(body) :]
        return text.encode()


def _nested_values(block: JsonBlock, frame: pl.DataFrame) -> Iterator[pl.Series]:
    """The columns that hold lists or objects, with those as the file has them. Polars' JSON for them loses escapes."""
    if not block.nested.size:
        return
    key_starts, key_ends, starts, ends = block.nested
    spans = pl.DataFrame({"row": block.ends.searchsorted(starts), "key": key_starts, "value": starts})
    data = pl.lit(pl.Series([block.flat])).first()
    spans = spans.with_columns(
        data.bin.slice(pl.col(name), pl.Series(lengths)).cast(pl.String).alias(name)
        for name, lengths in [("key", key_ends - key_starts), ("value", ends - starts)]
    )
    names = {key: as_text(json.loads(key)) for key in spans["key"].unique()}
    for (name,), values in spans.group_by(pl.col("key").replace(names)):
        if name in frame.columns:
            yield frame[str(name)].scatter(values["row"], values["value"])


def _spread(starts: Places, ends: Places) -> Places:
    """Every position in the ranges."""
    lengths = ends - starts
    return np.repeat(ends - np.cumsum(lengths), lengths) + np.arange(lengths.sum())


def _depth(record: Any) -> int:
    depth, level = 0, [record]
    while level := [value for value in level if isinstance(value, list | dict)]:
        depth += 1
        level = [inner for value in level for inner in (value.values() if isinstance(value, dict) else value)]
    return depth
