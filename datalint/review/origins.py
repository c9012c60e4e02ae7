"""Whether a finding's rows come from one annotator, vendor or source."""

import json
from collections.abc import Iterator

import numpy as np
import polars as pl

from datalint.audit.run import Audit
from datalint.corpus import Corpus, Source
from datalint.corpus.table import as_strings, blaming
from datalint.declarations import unknown
from datalint.errors import DatalintError
from datalint.progress import track
from datalint.stats.tails import excess

ORIGINS = pl.Schema(
    {
        "finding": pl.Int64(),
        "value": pl.String(),
        "rows": pl.Int64(),
        "share": pl.Float64(),
        "all_rows": pl.Int64(),
        "all_share": pl.Float64(),
        "stands_out": pl.Boolean(),
    }
)
FILE = "file"
CHANCE = 1e-3  # that any value of a finding stands out, if its rows were drawn at random
LEAST_ODDS_RATIO = 3.0  # with many rows, the slightest lean is beyond chance


def origins(audit: Audit, column: str) -> pl.DataFrame:
    """For each finding, the values that its rows have, commonest first, beside their share of all rows."""
    corpus, flagged = audit.plan.corpus, audit.rows.select("finding", "file", "row")
    if not vet_column(corpus, column):
        flagged = flagged.with_columns(value="file")
        totals = pl.DataFrame([(each.name, each.rows) for each in corpus.sources], ["value", "all_rows"], orient="row")
    elif flagged.is_empty():
        return ORIGINS.to_frame()
    else:
        # Two passes, so that a column of ids takes no more memory than the flagged rows.
        found = pl.concat(each.join(flagged, ["file", "row"], "semi") for each in _values(corpus, column))
        flagged, wanted = flagged.join(found, ["file", "row"], "left"), found.select("value").unique()
        totals = pl.concat(
            each.join(wanted, "value", "semi", nulls_equal=True).group_by("value").len("all_rows")
            for each in _values(corpus, column)
        )
    totals = totals.group_by("value").agg(pl.col("all_rows").cast(pl.Int64).sum())
    if totals.rows() == [(None, corpus.rows)]:
        raise DatalintError(f"no row has a value for {column!r}")
    rows, share, usual = pl.col("rows"), pl.col("share"), pl.col("all_share")
    table = (
        flagged.group_by("finding", "value")
        .len("rows")
        .join(totals, "value", nulls_equal=True)
        .with_columns(size=rows.sum().over("finding"), all_share=pl.col("all_rows") / corpus.rows)
        .with_columns(share=rows / pl.col("size"))
    )
    # A value's share of all rows is its share of the chance, so that the chances of all values add up to CHANCE.
    unlikely = excess(table["rows"], table["size"], table["all_share"]) > -np.log(
        CHANCE * table["all_share"].to_numpy()
    )
    leaning = share * (1 - usual) > LEAST_ODDS_RATIO * usual * (1 - share)
    table = table.with_columns(stands_out=leaning & pl.Series(unlikely, dtype=pl.Boolean))
    return table.select(ORIGINS.names()).cast(ORIGINS).sort("finding", "rows", "value", descending=[False, True, False])


def vet_column(corpus: Corpus, column: str) -> bool:
    """Refuse a name that no source has. False if it stands for the input file, not for a column."""
    if column != FILE and not any(_holder(source, column) for source in corpus.sources):
        for source in (each for each in corpus.sources if each.rows):  # it may be a key that appears late
            with blaming(source.name):
                source.table.find_columns()
    if (found := any(_holder(source, column) for source in corpus.sources)) or column == FILE:
        return found
    names = dict.fromkeys([*(name for source in corpus.sources for name in source.table.schema), FILE])
    if column in names:
        raise DatalintError(f"{column!r} holds lists or objects; name a column of plain values, or one as COLUMN.KEY")
    raise DatalintError(unknown("column", column, names))


def _holder(source: Source, column: str) -> str | None:
    """The source's column that has the values: itself or, for `meta.vendor`, the struct."""
    schema, outer = source.table.schema, column.partition(".")[0]
    if column in schema:
        return None if schema[column].is_nested() else column
    return outer if isinstance(schema.get(outer), pl.Struct) else None


def _values(corpus: Corpus, column: str) -> Iterator[pl.DataFrame]:
    pieces = (piece for source in corpus.sources if source.rows for piece in _pieces(source, column))
    return track(pieces, f"Reading {column}", corpus.rows, len)


def _pieces(source: Source, column: str) -> Iterator[pl.DataFrame]:
    """Tables of file, row and value. A source without the column has nulls."""
    first, holder = 0, _holder(source, column)
    with blaming(source.name):
        source.table.check_unchanged()
        missing = [pl.repeat(None, source.rows, eager=True)]
        for values in (chunk.values.to_series() for chunk in source.table.chunks([holder])) if holder else missing:
            if holder and holder != column:
                path = "".join(f"[{json.dumps(key, ensure_ascii=False)}]" for key in column.split(".")[1:])
                values = values.struct.json_encode() if values.dtype == pl.Struct else as_strings(values)
                values = values.str.json_path_match(f"${path}")
            rows = pl.int_range(first, first := first + len(values), eager=True)
            yield pl.DataFrame({"row": rows, "value": as_strings(values)}).with_columns(file=pl.lit(source.name))
