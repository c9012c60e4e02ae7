"""From tables in any layout to uniform batches."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, zip_longest
from typing import NamedTuple

import polars as pl

from datalint.corpus.columns import Layout
from datalint.corpus.table import Table, as_strings, blaming
from datalint.corpus.turns import as_fields
from datalint.errors import DatalintError
from datalint.work.threads import beside

BATCH_BYTES = 4_000_000
ROW_BYTES = 24  # counted beside the text, so that short rows make batches of bounded length
_NO_LINE, _NO_VALUE = pl.Series([None], dtype=pl.Int64), pl.Series([None], dtype=pl.String)


class Part(NamedTuple):
    table: Table
    layout: Layout


class Piece(NamedTuple):
    file: str
    first: int
    values: pl.DataFrame  # a batch's columns from `line` on


def read(
    parts: Sequence[Part], fields: Sequence[str], unread: dict[str, set[str]] | None = None
) -> Iterator[pl.DataFrame]:
    """Batches with the labels as written. Small pieces wait for more, so that a tiny file costs little."""
    waiting: list[Piece] = []
    size = 0.0
    for table, layout in parts:
        for piece in _pieces(table, layout, fields, set() if unread is None else unread.setdefault(table.name, set())):
            waiting.append(piece)
            size += piece.values.estimated_size()
            if size >= 0.75 * BATCH_BYTES:
                yield from _cut(_joined(waiting, fields), fields)
                waiting, size = [], 0
    if waiting:
        yield from _cut(_joined(waiting, fields), fields)


def text_bytes(fields: Sequence[str]) -> pl.Expr:
    return pl.sum_horizontal(pl.col(fields).str.len_bytes().cast(pl.Int64))


def _pieces(table: Table, layout: Layout, fields: Sequence[str], unread: set[str]) -> Iterator[Piece]:
    label, extra, first = layout.label, layout.extra, 0
    answered, roles = not any(slot.messages for slot in layout.slots), set[str]()
    with blaming(table.name):
        table.check_unchanged()
        names = table.class_names(label) if label else None
        chunks = table.chunks(list(dict.fromkeys([*layout.text, *filter(None, [label]), *extra])), extra)
        # Taking messages apart is as slow as parsing them.
        for values, lines in chunks if answered else beside(chunks):
            if not values.height:
                continue
            columns = {"line": _NO_LINE.new_from_index(0, values.height) if lines is None else lines}
            if layout.slots:
                columns |= as_fields(values, layout, fields, unread)
            if not answered and not (answered := columns["text_1"].count() > 0):
                roles.update(columns["turns"].explode().struct.field("role").drop_nulls().unique())
            for name, column in [*(() if layout.slots else zip_longest(fields, layout.text)), ("label", label)]:
                found = _NO_VALUE.new_from_index(0, values.height) if column is None else values.get_column(column)
                columns[name] = as_strings(found)
            if names:
                known = {"-1": None} | {str(number): name for number, name in enumerate(names)}
                columns["label"] = columns["label"].replace(known)
            columns |= {f"extra_{place}": values.get_column(column) for place, column in enumerate(extra)}
            yield Piece(table.name, first, pl.DataFrame([column.alias(name) for name, column in columns.items()]))
            first += values.height
        table.check_unchanged()
    if first and not answered:
        raise DatalintError(
            f"{table.name} has no response to check: no message has a role such as assistant or gpt, with content. "
            f"The roles with content are {', '.join(sorted(roles)[:10])[:200] or 'none'}"
        )


def _joined(pieces: Sequence[Piece], fields: Sequence[str]) -> pl.DataFrame:
    with blaming("the sources", "combine"):
        values = pl.concat([piece.values for piece in pieces], how="vertical_relaxed", rechunk=len(pieces) > 1)
    files = pl.concat([pl.Series("file", [file]).new_from_index(0, part.height) for file, _, part in pieces])
    spans = pl.DataFrame([(first, first + part.height) for _, first, part in pieces], ["row", "end"], orient="row")
    rows = spans.select(pl.int_ranges("row", "end").explode()).to_series()
    return pl.DataFrame([files.rechunk(), rows, *values.with_columns(pl.col(fields).fill_null(""))])


def _cut(frame: pl.DataFrame, fields: Sequence[str]) -> Iterator[pl.DataFrame]:
    """Equal parts, of about BATCH_BYTES of text each."""
    sizes = text_bytes(fields) + ROW_BYTES
    ends = frame.select(sizes.cum_sum()).to_series()
    parts = max(1, round(ends[-1] / BATCH_BYTES))
    cuts = [int(ends.search_sorted(ends[-1] * part // parts)) for part in range(1, parts)]
    for start, stop in pairwise(sorted({0, *cuts, frame.height})):
        yield frame[start:stop].rechunk()
