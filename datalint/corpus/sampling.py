"""One layout for all the tables that have the same columns, from samples of them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import polars as pl

from datalint.corpus.columns import Layout, Request, Slot, is_chat
from datalint.corpus.inference import infer
from datalint.corpus.names import is_metadata_name
from datalint.corpus.table import HEAD_ROWS, Table, as_strings, blaming
from datalint.errors import DatalintError

SAMPLE_ROWS, SAMPLE_CHARACTERS = 20_000, 500
ALIGNED = Layout(("source", "target"), kind="parallel", slots=(Slot("source", 0), Slot("target", 1)))


def choose_layouts(tables: Sequence[Table], request: Request) -> list[Layout]:
    groups: dict[tuple[frozenset[str], frozenset[object]], list[Table]] = {}
    layouts = {}
    for table in tables:
        if len(table.files) > 1:
            layouts[table] = ALIGNED
        else:
            groups.setdefault((frozenset(table.schema), _nesting(table)), []).append(table)
    labelled: dict[frozenset[str], Layout] = {}
    for (columns, _), group in sorted(groups.items(), key=lambda item: -len(_telling(item[0][0]))):
        # A test split is the training split without its label; none of its other columns takes that place.
        like = (
            replace(request, text=layout.text, label="")
            for wider, layout in labelled.items()
            if layout.label not in columns and {*layout.text} <= columns and _telling(columns) <= wider
        )
        try:
            layout = _infer(group, next(like, request)) if columns else Layout()
        except DatalintError:
            if any(table.error for table in group):
                raise
            for table in group:  # the missing column may be a key that appears late
                with table.reading():
                    table.find_columns()
            if all(table.schema.keys() == columns for table in group):
                raise
            return choose_layouts(tables, request)
        layouts.update(dict.fromkeys(group, layout))
        if layout.label and not layout.slots:
            labelled[columns] = layout
    return [layouts[table] for table in tables]


def _telling(columns: frozenset[str]) -> set[str]:
    return {column for column in columns if not is_metadata_name(column)}


def _nesting(table: Table) -> frozenset[object]:
    """What else sets layouts apart: which columns hold messages, and which languages a struct has."""
    languages = kind if isinstance(kind := table.schema.get("translation"), pl.Struct) else ()
    chats = [column for column, kind in table.schema.items() if is_chat(kind)]
    return frozenset([*chats, *(("translation", key) for key, _ in languages)])


def _infer(group: list[Table], request: Request) -> Layout:
    # A shard in which a column is all null does not know that column's type.
    schema = {
        name: next((table.schema[name] for table in group if table.schema[name] != pl.Null), kind)
        for name, kind in group[0].schema.items()
    }
    try:
        return infer(group[0].name, schema, partial(_sample, group), request)
    except DatalintError:
        with blaming(group[0].name):
            if all(table.head(list(schema)[:1]).is_empty() for table in group):
                return Layout()
        raise


def _sample(group: list[Table], columns: Sequence[str], thorough: bool) -> dict[str, list[str]]:
    """A thorough sample comes from all over the data, which may be sorted by label."""
    samples: dict[str, list[pl.Series]] = {column: [] for column in columns}
    for table in group[:: -(-len(group) // 50)] if thorough else group:
        with table.reading():
            for frame in (chunk.values for chunk in table.chunks(columns)) if thorough else [table.head(columns)]:
                for parts, column in zip(samples.values(), frame, strict=False):  # Polars renames a nameless one
                    parts.append(_thinned(column.drop_nulls()))
                    if len(parts) > 50:
                        parts[:] = [_thinned(pl.concat(parts))]
        if not thorough and max(sum(map(len, parts)) for parts in samples.values()) >= HEAD_ROWS:
            break
    return {column: _thinned(pl.concat(parts)).to_list() if parts else [] for column, parts in samples.items()}


def _thinned(values: pl.Series) -> pl.Series:
    values = values.sample(SAMPLE_ROWS, seed=0) if len(values) > SAMPLE_ROWS else values
    if values.dtype == pl.Binary:
        return pl.Series([value[:SAMPLE_CHARACTERS].decode(errors="ignore") for value in values], dtype=pl.String)
    # Through a list, or the sample would keep its whole chunk in memory.
    return pl.Series(as_strings(values).drop_nulls().str.head(SAMPLE_CHARACTERS).to_list(), dtype=pl.String)
