"""Parquet and Arrow files, and frames in memory."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from datalint.corpus.table import HEAD_ROWS, Changes, Chunk, Table, with_values
from datalint.errors import DatalintError

READ_AT_ONCE = 48 << 20  # of a Parquet file, in bytes on disk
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

    def __init__(self, name: str, path: Path) -> None:
        super().__init__(name, path)
        self._scan = pl.scan_parquet(path, glob=False, hive_partitioning=False)
        self.schema = dict(self._scan.collect_schema())

    def _select(self, columns: Sequence[str]) -> pl.LazyFrame:
        places = list(self.schema)
        return self._scan.select(pl.nth([places.index(name) for name in columns]))  # a name might read as a pattern

    def chunks(self, columns: Sequence[str], typed: Sequence[str] = ()) -> Iterator[Chunk]:
        if self.path.stat().st_size <= READ_AT_ONCE:
            yield Chunk(self._select(columns).collect())
        else:
            yield from map(Chunk, self._select(columns).collect_batches(lazy=True))

    def head(self, columns: Sequence[str]) -> pl.DataFrame:
        return self._select(columns).head(HEAD_ROWS).collect()

    def class_names(self, column: str) -> Sequence[str] | None:
        return _class_names(self._features, column)

    @cached_property
    def _features(self) -> str | None:
        with self.path.open("rb") as file:
            return pl.read_parquet_metadata(file).get("huggingface")

    def copy(self, out: Path, changes: Changes, compression: str | None) -> None:
        import pyarrow.parquet as pq

        with pq.ParquetFile(self.path) as file:
            group = file.metadata.row_group(0) if file.num_row_groups else None
            leaves = [group.column(place) for place in range(group.num_columns)] if group else []
            codec = leaves[0].compression.replace("UNCOMPRESSED", "NONE") if leaves else "SNAPPY"
            int96 = any(leaf.physical_type == "INT96" for leaf in leaves)
            schema, tables = file.schema_arrow, map(file.read_row_group, range(file.num_row_groups))
            if changes.dropped:
                schema, tables = _with_stored_index(schema, tables, changes.rows)
            with pq.ParquetWriter(out, schema, compression=codec, use_deprecated_int96_timestamps=int96) as writer:
                for table in _changed(tables, changes):
                    writer.write_table(table)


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
        with pa.OSFile(str(path)) as file:
            schema = (pa.ipc.open_stream if self._is_stream else pa.ipc.open_file)(file).schema
        super().__init__(name, schema, self._read, path)

    def _read(self) -> Iterator[Any]:
        import pyarrow as pa

        with pa.OSFile(str(self.path)) as file:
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
