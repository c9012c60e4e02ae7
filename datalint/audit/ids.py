"""The user's own id for each flagged row. Only shards that hold one are read for it."""

from collections.abc import Iterator
from functools import partial

import polars as pl

from datalint.corpus import Corpus, Source
from datalint.corpus.columns import find
from datalint.corpus.shards import Shard
from datalint.corpus.table import blaming
from datalint.progress import track

FETCHING = "Fetching ids"


def id_column(source: Source, wanted: str) -> str:
    return find(source.name, source.table.schema, wanted, "--id")


def with_ids(rows: pl.DataFrame, corpus: Corpus, wanted: str) -> pl.DataFrame:
    """`rows`, and a column `id`."""
    flagged = {file: own["row"].unique().sort() for (file,), own in rows.group_by("file")}
    columns = {source.name: id_column(source, wanted) for source in corpus.sources if source.name in flagged}
    shards = [
        shard
        for shard in corpus.shards
        if any(shard.within(flagged[table.name]).any() for table, _ in shard.parts if table.name in flagged)
    ]
    task = partial(_ids, dict(sorted(flagged.items())), columns)
    read = corpus.runner.run(task, corpus.runner.name(task), shards, FETCHING)
    parts = [ids for _, results in track(read, FETCHING, len(shards)) for ids in results]
    if not parts:
        source = next(source for source in corpus.sources if source.rows)
        return rows.with_columns(id=pl.lit(None, source.table.schema[id_column(source, wanted)]))
    with blaming("the ids", "combine"):
        return rows.join(pl.concat(parts, how="vertical_relaxed"), ["file", "row"], "left", maintain_order="left")


def _ids(flagged: dict[str, pl.Series], columns: dict[str, str], shard: Shard) -> Iterator[pl.DataFrame]:
    for table, _ in shard.parts:
        if table.name not in flagged:
            continue
        rows = flagged[table.name].filter(shard.within(flagged[table.name]))
        first, column = shard.first, [columns[table.name]]
        with blaming(table.name):
            table.check_unchanged()
            for values, _ in table.chunks(column, column):
                if len(here := rows.filter(rows.is_between(first, first + values.height - 1))):
                    yield pl.DataFrame({"file": table.name, "row": here, "id": values.to_series().gather(here - first)})
                if (first := first + values.height) > rows[-1]:
                    break
