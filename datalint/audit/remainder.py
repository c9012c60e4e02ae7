"""A corpus without some of its rows."""

from collections.abc import Iterable
from functools import partial

import polars as pl

from datalint.corpus import Corpus
from datalint.detectors.passes import with_shards


def remainders(parts: Iterable[Corpus], drop: pl.DataFrame, files: Iterable[str] = ()) -> list[Corpus]:
    """What is left, if anything, of each part that holds one of the `files`, or else a dropped row."""
    files = set(files) or set(drop["file"].unique())
    changed = [part for part in parts if any(source.name in files for source in part.sources)]
    return [rest for part in changed if (rest := _remainder(part, drop)).rows]


def _remainder(whole: Corpus, drop: pl.DataFrame) -> Corpus:
    """A part of a corpus without some rows. Shards that lose none stay as they are, and so do their stored counts."""
    drop = drop.select("file", "row")
    dropped, shards = drop.partition_by("file", as_dict=True), []
    for shard in whole.shards:
        own = [dropped[table.name,] for table, _ in shard.parts if (table.name,) in dropped]
        lost = pl.concat([drop.clear(), *(rows.filter(shard.within(rows["row"])) for rows in own)])
        shards.append(shard.then(partial(_without, lost) if lost.height else None))
    return with_shards(whole, shards)


def _without(drop: pl.DataFrame, batch: pl.DataFrame) -> pl.DataFrame:
    return batch.join(drop, on=["file", "row"], how="anti", maintain_order="left")
