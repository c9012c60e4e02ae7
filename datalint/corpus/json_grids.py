"""JSON that is not a list of objects: pandas' layouts, a list per column, or a list of strings or of lists."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from datalint.corpus.json_values import MAX_COLUMNS, Style, as_column, explain, in_kind, outline
from datalint.corpus.names import KNOWN, plain
from datalint.corpus.streams import EncodingError, Stream
from datalint.corpus.table import Changes, Chunk, Table
from datalint.errors import DatalintError

MAX_SIZE = 512 << 20

# The container and key of each cell, by column and row.
Cells = dict[str, list[tuple[Any, Any]]]


class JsonGrid(Table):
    """These cannot be streamed by row, so they are read whole."""

    format = "json"

    def __init__(self, stream: Stream, head: bytes) -> None:
        super().__init__(stream.name, stream.path)
        self.stream, self.compression, self.style = stream, stream.compression, Style.of(head)
        indent = re.match(rb"\s*[\[{]\r?\n([ \t]*)", head)
        space = " " * bool(indent or re.search(rb'": |", "', head[:1000]))
        self._layout = {
            "indent": indent and indent[1].decode(),
            "separators": ("," + space * (not indent), ":" + space),
        }
        cells = self._grid(self._document())[0]
        self._columns = {name: [_get(*cell) for cell in column] for name, column in cells.items()}
        self.schema = {name: outline(values[:20]) for name, values in self._columns.items()}

    def chunks(self, columns: Sequence[str], typed: Sequence[str] = ()) -> Iterator[Chunk]:
        yield Chunk(pl.DataFrame([as_column(name, self._columns[name], name in typed) for name in columns]))

    def copy(self, out: Path, changes: Changes, compression: str | None) -> None:
        document = self._document()
        cells, holders, keys = self._grid(document)
        for column, values in changes.edited(0, changes.rows).items():
            example = next((value for value in self._columns[column] if value is not None), None)
            for row, value in values.items():
                container, key = cells[column][row]
                old = _get(container, key)
                container[key] = in_kind(value, example if old is None else old)
        dropped = {keys[row] for row in changes.dropped}
        for holder in holders:
            if isinstance(holder, list):
                holder[:] = [value for key, value in enumerate(holder) if key not in dropped]
            else:
                for key in dropped & holder.keys():
                    del holder[key]
        with self.stream.writer(out, compression) as write:
            write(self.style.dumps(document, **self._layout).encode(errors="backslashreplace"))

    def _document(self) -> Any:
        data = bytearray()
        try:
            for piece in self.stream.pieces():
                data += piece
                if len(data) > MAX_SIZE:
                    raise DatalintError(
                        f"{self.name}: JSON in this layout is limited to {MAX_SIZE >> 20} MB; save it as JSON Lines"
                    )
            return json.loads(data.decode())
        except EncodingError as error:
            line = (data + error.good).count(b"\n") + 1
            raise DatalintError(f"{self.name}, line {line}: {error}") from error
        except (ValueError, RecursionError) as error:
            raise DatalintError(f"{self.name}, line {getattr(error, 'lineno', 1)}: {explain(error)}") from error

    def _grid(self, document: Any) -> tuple[Cells, list[Any], list[Any]]:
        """The cells; the containers that have an entry for each row; and those entries' keys."""
        names, holders, grid = None, [], document
        if isinstance(document, dict) and isinstance(document.get("data"), list):
            names, grid = document.get("columns"), document["data"]
            holders = [document["index"]] if isinstance(document.get("index"), list) else []
        outer = _keys(grid)
        if isinstance(grid, list) and all(isinstance(value, str) for value in grid):
            return {"text": [(grid, key) for key in outer]}, [grid, *holders], outer
        parts = [grid[key] for key in outer]
        kinds = set(map(type, parts))
        if kinds == {dict} or (kinds == {list} and len(set(map(len, parts))) == 1):
            inner = list(dict.fromkeys(key for part in parts for key in _keys(part)))
            if isinstance(grid, dict) and (kinds == {list} or _are_columns(outer, inner)):
                return {name: [(grid[name], key) for key in inner] for name in outer}, parts, inner
            if len(inner) <= MAX_COLUMNS:
                names = names if isinstance(names, list) and len(names) == len(inner) else inner
                cells = {str(name): [(part, key) for part in parts] for name, key in zip(names, inner, strict=True)}
                return cells, [grid, *holders], outer
        raise DatalintError(f'{self.name}: found no table in this JSON; expected records, such as [{{"text": "..."}}]')


def _keys(container: Any) -> list[Any]:
    return list(container if isinstance(container, dict) else range(len(container)))


def _get(container: Any, key: Any) -> Any:
    return container.get(key) if isinstance(container, dict) else container[key]


def _are_columns(outer: list[str], inner: list[str]) -> bool:
    familiar = [any(plain(key) in KNOWN for key in keys[:100]) for keys in (outer, inner)]
    return familiar[0] if familiar[0] != familiar[1] else len(outer) <= len(inner)
