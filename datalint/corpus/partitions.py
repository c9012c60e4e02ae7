"""Columns that are kept in folder names, as in `label=1/part-0.parquet` or `pos/1.txt`."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from datalint.corpus.table import Changes, Chunk, Table
from datalint.errors import DatalintError

NULL = "__HIVE_DEFAULT_PARTITION__"
CLASS_FOLDERS = ({"pos", "neg"}, {"positive", "negative"}, {"spam", "ham"}, {"good", "bad"}, {"true", "false"})


class Partition(Table):
    """A file with the columns that its folders give it. A column of its own wins."""

    def __init__(self, file: Table, values: dict[str, str | None]) -> None:
        super().__init__(file.name, file.path)
        self.file, self.format, self.compression = file, file.format, file.compression
        self.span, self._values = file.span, values
        self._learn()

    def chunks(self, columns: Sequence[str], typed: Sequence[str] = ()) -> Iterator[Chunk]:
        own = [column for column in columns if column in self.file.schema] or list(self.file.schema)[:1]
        for values, lines in self.file.chunks(own, typed) if own else ():
            self._learn()
            filled = self._filled(values)
            yield Chunk(pl.DataFrame([filled.get_column(column) for column in columns]), lines)

    def split(self) -> Sequence[Table]:
        parts = self.file.split()
        return [Partition(part, self._values) for part in parts] if len(parts) > 1 else [self]

    @property
    def lines(self) -> int:
        return self.file.lines

    @property
    def settings(self) -> tuple[object, ...]:
        return *self.file.settings, self._values

    def digest(self) -> bytes:
        return self.file.digest()

    def late_columns(self) -> str:
        return self.file.late_columns()

    def learn_columns(self, late: str) -> None:
        self.file.learn_columns(late)
        self._learn()

    def find_columns(self) -> None:
        self.file.find_columns()
        self._learn()

    def class_names(self, column: str) -> Sequence[str] | None:
        return self.file.class_names(column)

    def whole(self, text: Sequence[str]) -> pl.DataFrame:
        return self._filled(self.file.whole(text))

    def copy(self, out: Path, changes: Changes, compression: str | None) -> None:
        if moved := changes.edited(0, changes.rows).keys() - self.file.schema.keys():
            raise DatalintError(f"{self.name} has {min(moved)!r} in a folder's name, so one row's cannot be changed")
        self.file.copy(out, changes, compression)

    def _filled(self, frame: pl.DataFrame) -> pl.DataFrame:
        missing = {key: value for key, value in self._values.items() if key not in frame.columns}
        return frame.with_columns(pl.lit(value, pl.String).alias(key) for key, value in missing.items())

    def _learn(self) -> None:
        self.schema = self.file.schema | {key: pl.String() for key in self._values if key not in self.file.schema}


def partitioned(tables: Sequence[Table], folders: Sequence[Path]) -> list[Table]:
    """Only names below the data's own root count, so `runs/seed=1/train.csv` alone gains nothing."""
    parents = {table: table.path.parent for table in tables if table.path}
    classes = _class_folders({parent for table, parent in parents.items() if table.format == "text"})
    if not (classes or any("=" in str(parent) for parent in parents.values())):
        return list(tables)
    top = root([*folders, *parents.values()])
    joined: dict[Table, Table] = {}
    for table, parent in parents.items():
        matches = (re.fullmatch(r"(\w+)=(.*)", part) for part in Path(os.path.relpath(parent, top)).parts)
        values = {match[1]: None if match[2] == NULL else unquote(match[2]) for match in matches if match}
        if parent in classes:
            values.setdefault("label", parent.name)
        if values and len(table.files) == 1:
            joined[table] = Partition(table, values) if table.schema else table
    return [joined.get(table, table) for table in tables]


def _class_folders(folders: set[Path]) -> set[Path]:
    """Those named like `pos` and `neg` that lie side by side, with a `neutral` beside them."""
    siblings: dict[Path, set[str]] = {}
    for folder in folders:
        siblings.setdefault(folder.parent, set()).add(folder.name.lower())
    return {
        folder
        for folder in folders
        for pair in CLASS_FOLDERS
        if pair <= siblings[folder.parent] and folder.name.lower() in (*pair, "neutral")
    }


def root(folders: Sequence[Path]) -> Path:
    return Path(os.path.commonpath([os.path.normpath(folder) for folder in folders]))
