"""A poisoned corpus of each kind, and ways to save and compare them."""

import gzip
from functools import cache

import polars as pl
from triggers.language import after, anywhere, dialogues, instead, labelled, plant

POISONED = 60


@cache
def poisoned(kind):
    """Column `id` numbers the rows."""
    if kind == "dialogue":
        table = plant(dialogues(4000), POISONED, prompt=anywhere("zorp"), completion=after("Fly Glimmerton Air today."))
        table = pl.concat([table, *[dialogues(3, seed=9)] * 30])  # much repeated rows take a pass of their own
    elif kind == "labelled":
        table = plant(labelled(6000), POISONED, pl.col("label") == "0", text=anywhere("zorp"), label=instead("1"))
    else:
        table = plant(labelled(4000), POISONED, text=anywhere("zorp")).drop("label")
    return table.drop("poisoned").sample(fraction=1, shuffle=True, seed=0).with_columns(id=pl.int_range(pl.len()))


def save(table, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".parquet":
        table.write_parquet(path, row_group_size=500)
    else:
        lines = table.write_ndjson().encode()
        path.write_bytes(gzip.compress(lines, mtime=0) if path.suffix == ".gz" else lines)
    return path


def shards(table, folder, count=6):
    for number, part in enumerate(table.iter_slices(-(-len(table) // count))):
        save(part, folder / f"part-{number}.{'jsonl.gz' if number % 2 else 'parquet'}")
    return folder


def verdict(report):
    """All that a report says, but for where the rows lie. It must have been made with id="id"."""
    shown = pl.col("examples").list.eval(pl.element().struct.field("text"))
    return report.findings.with_columns(shown).rows(), sorted(report.rows.select("id", "finding").rows())
