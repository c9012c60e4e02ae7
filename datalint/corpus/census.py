"""The first reading, which counts every source's rows and labels, and finds those that cannot be read."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import polars as pl

from datalint.corpus.batching import Part, read, text_bytes
from datalint.corpus.formats import BINARY
from datalint.corpus.shards import Shard, divide
from datalint.corpus.source import Source
from datalint.corpus.store import Store
from datalint.corpus.strays import gaps
from datalint.corpus.streams import INFLATION_GRACE, MAX_RECORD
from datalint.corpus.table import Table
from datalint.errors import DatalintError
from datalint.kinds import Kind
from datalint.progress import listener
from datalint.work import Failure, Runner

READING = "Reading"
MAX_COLUMNAR_INFLATION = 2000  # they store a repeated text once


class Seen(NamedTuple):
    """What only reading all of a table's part tells."""

    file: str
    lines: int
    columns: str
    unread: list[str]


Entry = pl.DataFrame | Seen | Failure


class Count:
    """Of one shard. It is summed as it comes, so that a file that cannot be split takes no more memory."""

    def __init__(self) -> None:
        self.sums: dict[tuple[str, str | None], Counter[str]] = {}  # by file and label
        self.seen: list[Seen] = []
        self.failures: list[Failure] = []

    def add(self, entry: Entry) -> int:
        """Returns how many rows that was."""
        if isinstance(entry, Seen):
            self.seen.append(entry)
        elif isinstance(entry, Failure):
            self.failures.append(entry)
        else:
            for row in entry.iter_rows(named=True):
                self.sums.setdefault((row.pop("file"), row.pop("label")), Counter()).update(row)
            return int(entry["rows"].sum())
        return 0


def census(sources: Sequence[Source], kind: Kind, fields: tuple[str, ...], runner: Runner) -> list[Shard]:
    """Fill in the sources' counts, and return the shards of those that were read whole."""
    # Parquet and Arrow are as quick to read again as a copy would be.
    store = Store(may_spill=any(source.table.format not in (None, *BINARY) for source in sources))
    tables, task = {source.name: source.table for source in sources}, partial(_count, kind)
    counts, done = dict[tuple[Part, ...], Count](), 0
    split = {source.table: _split(source.table) for source in sources if source.text}
    while True:
        sound = [source for source in sources if source.text and not source.error]
        shards = [Shard(parts, fields, store) for parts in divide(sound, split, steady=not runner.plain)]
        new = [shard for shard in shards if shard.parts not in counts]
        if not new:
            return _settled(shards, counts, {source.name: source for source in sources})
        for shard, entries in runner.run(task, runner.name(task), new, READING):
            counts[shard.parts] = count = Count()
            for entry in entries:
                listener.get()(READING, done := done + count.add(entry), None)
            for file, error in count.failures:
                # A record may span lines, or the file not be UTF-8. Read whole, it works, or the error has its line.
                if shard.parts[0].table.span:
                    split.pop(tables[file], None)
                else:
                    tables[file].error = error


def _split(table: Table) -> Sequence[Table]:
    with suppress(DatalintError), table.reading():
        return table.split()
    return [table]


def _count(kind: Kind, shard: Shard) -> Iterator[Entry]:
    unread: dict[str, set[str]] = {}
    lacks = {f"no {part}": gap for part, gap in gaps(kind, shard.fields).items()}
    try:
        for batch in _bounded(shard.parts, shard.batches(unread), shard.fields):
            counted = batch.select("file", "label", bytes=text_bytes(shard.fields), **lacks)
            yield counted.group_by("file", "label").agg(pl.all().sum(), rows=pl.len())
    except DatalintError as error:
        if len(shard.parts) == 1:
            yield Failure(shard.parts[0].table.name, str(error))
        elif failures := list(_failures(shard)):
            yield from failures
        else:
            raise
    else:
        for table, _ in shard.parts:
            yield Seen(table.name, table.lines, table.late_columns(), sorted(unread.get(table.name, ())))


def _bounded(parts: Sequence[Part], batches: Iterable[pl.DataFrame], fields: Sequence[str]) -> Iterator[pl.DataFrame]:
    """Parquet and Arrow inflate inside their readers, so their limits are enforced on what comes out."""
    packed = {table.name: table.size for table, _ in parts if table.format in BINARY}
    totals, size = Counter[str](), text_bytes(fields)
    for batch in batches:
        for file, total, most in batch.group_by("file").agg(total=size.sum(), most=size.max()).rows() if packed else ():
            totals[file] += total
            if file in packed and most > MAX_RECORD:
                raise DatalintError(f"{file}: a row is longer than the limit of {MAX_RECORD >> 20} MB")
            if file in packed and totals[file] > max(INFLATION_GRACE, MAX_COLUMNAR_INFLATION * packed[file]):
                raise DatalintError(
                    f"{file} inflates past the limit of {MAX_COLUMNAR_INFLATION:,} times its size; "
                    "if that is intended, save it as JSON Lines"
                )
        yield batch


def _failures(shard: Shard) -> Iterator[Failure]:
    for part in shard.parts:
        try:
            for _ in _bounded([part], read([part], shard.fields), shard.fields):
                pass
        except DatalintError as error:
            yield Failure(part.table.name, str(error))


def _settled(shards: Sequence[Shard], counts: dict[tuple[Part, ...], Count], sources: dict[str, Source]) -> list[Shard]:
    """Each part of a split file numbers its rows and lines from the start, and now learns what lies before it."""
    settled, lines = [], Counter[str]()
    for shard in shards:
        count, first = counts[shard.parts], sources[shard.parts[0].table.name]
        shifted = first.rows or lines[first.name]
        shard = shard.then(partial(_shifted, first.rows, lines[first.name]) if shifted else None)
        settled.append(replace(shard, first=first.rows, rows=sum(sums["rows"] for sums in count.sums.values())))
        for (file, label), sums in count.sums.items():
            source = sources[file]
            source.rows += sums["rows"]
            source.bytes += sums["bytes"]
            source.lacking += Counter({name[3:]: rows for name, rows in sums.items() if name.startswith("no ")})
            if label is not None:
                source.written_labels[label] += sums["rows"]
        for seen in count.seen:
            lines[seen.file] += seen.lines
            sources[seen.file].table.learn_columns(seen.columns)
            sources[seen.file].unread_in_turns.update(seen.unread)
    return settled


def _shifted(rows: int, lines: int, batch: pl.DataFrame) -> pl.DataFrame:
    return batch.with_columns(pl.col("row") + rows, pl.col("line") + lines)
