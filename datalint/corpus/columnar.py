"""Parquet and Arrow files, and frames in memory."""

import json
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import accumulate, islice, pairwise
from pathlib import Path
from typing import Any

import polars as pl

from datalint.corpus.remote import native
from datalint.corpus.table import HEAD_ROWS, SPLIT_BYTES, Changes, Chunk, Table, with_values
from datalint.errors import DatalintError
from datalint.work.threads import beside

READ_AT_ONCE = 48 << 20  # of a Parquet file, in bytes on disk
LARGE_GROUP, PAGED_BYTES = 64 << 20, 16 << 20  # uncompressed; a larger row group is read this much at a time
IPC_CODECS = {b"\x04\x22\x4d\x18": "lz4", b"\x28\xb5\x2f\xfd": "zstd"}


class Frame(Table):
    def __init__(self, name: str, frame: pl.DataFrame) -> None:
        super().__init__(name)
        self.frame, self.schema = frame, dict(frame.schema)

    def chunks(self, columns: Sequence[str], typed: Sequence[str] = ()) -> Iterator[Chunk]:
        yield Chunk(pl.DataFrame([self.frame.get_column(name) for name in columns]))


class Parquet(Table):
    """Read by Polars, which is already loaded; copied by PyArrow, which keeps every type and the metadata."""

    format = "parquet"
    path: Path
    _rows: tuple[int, int | None] = (0, None)  # the first, and how many

    def __init__(self, name: str, path: Path) -> None:
        super().__init__(name, path)
        self.schema = self._schema()

    def chunks(self, columns: Sequence[str], typed: Sequence[str] = ()) -> Iterator[Chunk]:
        if self._by_pages:
            with self._open() as file:
                for table in _tables(file, range(*self.span or [file.num_row_groups]), list(columns), PAGED_BYTES):
                    table.validate(full=True)  # Polars trusts the text that it is handed
                    yield Chunk(pl.DataFrame(table.select(list(columns))))
        elif self.size <= READ_AT_ONCE:
            yield Chunk(self._select(columns).collect())
        else:
            yield from map(Chunk, self._select(columns).collect_batches(lazy=True))

    def head(self, columns: Sequence[str]) -> pl.DataFrame:
        return super().head(columns) if self._by_pages else self._select(columns).head(HEAD_ROWS).collect()

    def split(self) -> Sequence[Table]:
        if self.size <= READ_AT_ONCE:
            return [self]
        rows, sizes = (list(accumulate(counts, initial=0)) for counts in self._groups)
        cuts = sorted({0, len(rows) - 1, *(bisect_left(sizes, size) for size in range(0, sizes[-1], SPLIT_BYTES))})
        parts = [self._part(start, stop) for start, stop in pairwise(cuts)]
        for part, (start, stop) in zip(parts, pairwise(cuts), strict=True):
            part._rows = rows[start], rows[stop] - rows[start]
        return parts if len(parts) > 1 else [self]

    def class_names(self, column: str) -> Sequence[str] | None:
        return _class_names(self._features, column)

    @cached_property
    def _groups(self) -> tuple[list[int], list[int]]:
        """Each row group's rows, and its bytes when uncompressed."""
        with self._open() as file:
            groups = list(map(file.metadata.row_group, range(file.num_row_groups)))
        return [group.num_rows for group in groups], [group.total_byte_size for group in groups]

    @property
    def _by_pages(self) -> bool:
        """Polars holds several whole row groups at once, and pandas writes a million rows to each."""
        return self.size > READ_AT_ONCE and max(self._groups[1], default=0) > LARGE_GROUP

    @cached_property
    def _features(self) -> str | None:
        with self.path.open("rb") as file:
            return pl.read_parquet_metadata(file).get("huggingface")

    def _schema(self) -> dict[str, pl.DataType]:
        return dict(self._scan().collect_schema())

    def _scan(self) -> pl.LazyFrame:
        return pl.scan_parquet(self.path, glob=False, hive_partitioning=False)

    def _select(self, columns: Sequence[str]) -> pl.LazyFrame:
        places = [list(self.schema).index(name) for name in columns]  # a name might read as a pattern
        return (self._scan().slice(*self._rows) if self.span else self._scan()).select(pl.nth(places))

    @contextmanager
    def _open(self) -> Iterator[Any]:
        import pyarrow.parquet as pq

        with native(self.path) as source, pq.ParquetFile(source, buffer_size=4 << 20, pre_buffer=False) as file:
            yield file

    def _extents(self) -> Sequence[tuple[int, int]]:
        if not self.span:
            return super()._extents()
        with self._open() as file:
            groups, footer = map(file.metadata.row_group, range(*self.span)), file.metadata.serialized_size + 8
            leaves = [group.column(place) for group in groups for place in range(group.num_columns)]
        starts = [leaf.dictionary_page_offset or leaf.data_page_offset for leaf in leaves]
        stop = max(start + leaf.total_compressed_size for start, leaf in zip(starts, leaves, strict=True))
        return [(min(starts), stop), (self.size - footer, self.size)]

    def copy(self, out: Path, changes: Changes, compression: str | None) -> None:
        import pyarrow.parquet as pq

        with self._open() as file:
            group = file.metadata.row_group(0) if file.num_row_groups else None
            leaves = [group.column(place) for place in range(group.num_columns)] if group else []
            codec = leaves[0].compression.replace("UNCOMPRESSED", "NONE") if leaves else "SNAPPY"
            int96 = any(leaf.physical_type == "INT96" for leaf in leaves)
            schema, tables = file.schema_arrow, _tables(file, range(file.num_row_groups), None, SPLIT_BYTES)
            if changes.dropped:
                schema, tables = _with_stored_index(schema, tables, changes.rows)
            coded = [leaf.path_in_schema for leaf in leaves if "DICTIONARY" in str(leaf.encodings)]
            with pq.ParquetWriter(
                out, schema, compression=codec, use_dictionary=coded, use_deprecated_int96_timestamps=int96
            ) as writer:
                for table in beside(_changed(tables, changes)):
                    writer.write_table(table)


class RemoteParquet(Parquet):
    """Read by PyArrow alone, so that one library's settings reach the store."""

    _by_pages = True

    @cached_property
    def _features(self) -> str | None:
        with self._open() as file:
            return str((file.metadata.metadata or {}).get(b"huggingface", b""), errors="replace")

    def _schema(self) -> dict[str, pl.DataType]:
        with self._open() as file:
            return dict(pl.DataFrame(file.schema_arrow.empty_table()).schema)


class Arrow(Table):
    """Anything that gives PyArrow tables: a table itself, an IPC file, a Hugging Face dataset."""

    def __init__(self, name: str, schema: Any, tables: Callable[[], Iterable[Any]], path: Path | None = None) -> None:
        super().__init__(name, path)
        if len(set(schema.names)) < len(schema.names):
            raise DatalintError(f"{name}: two columns have the same name; the columns are {', '.join(schema.names)}")
        self.arrow_schema, self.tables = schema, tables
        self.schema = dict(pl.DataFrame(schema.empty_table()).schema)

    def chunks(self, columns: Sequence[str], typed: Sequence[str] = ()) -> Iterator[Chunk]:
        for table in self.tables():
            chosen = table.select(list(columns))
            if self.path:
                chosen.validate(full=True)  # Polars trusts the offsets that it is handed
            yield Chunk(pl.DataFrame(chosen))

    def class_names(self, column: str) -> Sequence[str] | None:
        return _class_names((self.arrow_schema.metadata or {}).get(b"huggingface"), column)

    def write_parquet(self, out: Path, changes: Changes) -> None:
        """With the metadata, which holds the names of the classes."""
        import pyarrow.parquet as pq

        with pq.ParquetWriter(out, self.arrow_schema) as writer:
            for table in _changed(self.tables(), changes):
                writer.write_table(table.cast(self.arrow_schema))


class ArrowFile(Arrow):
    format = "arrow"
    path: Path

    def __init__(self, name: str, path: Path, magic: bytes) -> None:
        import pyarrow as pa

        self._is_stream = not magic.startswith(b"ARROW1")
        with native(path) as file:
            schema = (pa.ipc.open_stream if self._is_stream else pa.ipc.open_file)(file).schema
        super().__init__(name, schema, self._read, path)

    def _read(self) -> Iterator[Any]:
        import pyarrow as pa

        with native(self.path) as file:
            reader = pa.ipc.open_stream(file) if self._is_stream else pa.ipc.open_file(file)
            for batch in reader if self._is_stream else map(reader.get_batch, range(reader.num_record_batches)):
                yield pa.table(batch)
            if self._is_stream and file.read(1):
                raise DatalintError(f"{self.name}: more data follows the end of the Arrow stream")

    def copy(self, out: Path, changes: Changes, compression: str | None) -> None:
        import pyarrow as pa

        with self.path.open("rb") as file:
            start = file.read(1 << 20)  # PyArrow does not tell how a file was compressed, but the frames' magic does
        codec = next((codec for magic, codec in IPC_CODECS.items() if magic in start), None)
        options = pa.ipc.IpcWriteOptions(compression=codec, unify_dictionaries=True)
        tables: Iterable[Any] = _changed(self._read(), changes)
        if changes.edits and any(map(pa.types.is_dictionary, self.arrow_schema.types)):
            tables = [pa.concat_tables(parts)] if (parts := list(tables)) else []  # a file has one dictionary
        new = pa.ipc.new_stream if self._is_stream else pa.ipc.new_file
        with new(str(out), self.arrow_schema, options=options) as writer:
            for table in tables:
                writer.write_table(table)


def _tables(file: Any, groups: range, columns: list[str] | None, most_bytes: int) -> Iterator[Any]:
    """Each row group of a Parquet file; in pieces, if it is large."""
    import pyarrow as pa

    for place in groups:
        group = file.metadata.row_group(place)
        if (pieces := group.total_byte_size // most_bytes + 1) == 1:
            yield file.read_row_group(place, columns)
        else:
            yield from map(pa.table, file.iter_batches(group.num_rows // pieces + 1, [place], columns))


def _with_stored_index(schema: Any, tables: Iterable[Any], rows: int) -> tuple[Any, Any]:
    """pandas saves consecutive ids as a range in the metadata. Once rows go, they need a column."""
    import pyarrow as pa

    pandas = schema.pandas_metadata or {}
    index = next(iter(pandas.get("index_columns", [])), None)
    if not isinstance(index, dict) or (index["name"], index["start"], index["step"]) == (None, 0, 1):
        return schema, tables
    ids, name = range(index["start"], index["stop"], index["step"]), str(index["name"] or "__index_level_0__")
    if len(ids) != rows or name in schema.names:
        return schema, tables
    types = {"pandas_type": "int64", "numpy_type": "int64", "metadata": None}
    pandas |= {
        "index_columns": [name],
        "columns": [*pandas["columns"], {"name": index["name"], "field_name": name, **types}],
    }
    schema = schema.append(pa.field(name, pa.int64())).with_metadata(schema.metadata | {b"pandas": json.dumps(pandas)})
    remaining = iter(ids)
    return schema, (table.append_column(name, pa.array(islice(remaining, len(table)), pa.int64())) for table in tables)


def _changed(tables: Iterable[Any], changes: Changes) -> Iterator[Any]:
    import pyarrow as pa
    import pyarrow.compute as pc

    start = 0
    for table in tables:
        for name, values in changes.edited(start, len(table)).items():
            place, field = table.schema.get_field_index(name), table.schema.field(name)
            column = table[name].combine_chunks()
            if is_dictionary := pa.types.is_dictionary(field.type):
                categories, column = column.dictionary, pl.Series(column).cast(pl.Series(column.dictionary).dtype)
            column = with_values(pl.Series(name, column), values).to_arrow()
            if is_dictionary:  # keep the categories and their order
                known = pa.concat_arrays([categories.cast(column.type), column.drop_null()]).unique()
                codes = pc.index_in(column, known).cast(field.type.index_type)
                column = pa.DictionaryArray.from_arrays(codes, known.cast(categories.type), ordered=field.type.ordered)
            table = table.set_column(place, field, column.cast(field.type))
        kept = changes.kept(start, len(table))
        start += len(table)
        if kept.any():
            yield pa.table([_filtered(column, kept) for column in table.columns], schema=table.schema)


def _filtered(column: Any, kept: pl.Series) -> Any:
    try:
        return column.filter(kept.to_arrow())
    except NotImplementedError:  # PyArrow cannot filter string views, which Polars writes
        return pl.Series(column).filter(kept).to_arrow().cast(column.type)


def _class_names(features: str | bytes | None, column: str) -> Sequence[str] | None:
    """The names in a Hugging Face ClassLabel."""
    try:
        return [str(name) for name in json.loads(features or "{}")["info"]["features"][column]["names"]]
    except (ValueError, LookupError, TypeError):
        return None
