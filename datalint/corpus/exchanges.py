"""The last prompt and response of each row, to read and to replace."""

import json
import os
from collections.abc import Iterator
from typing import Any

import polars as pl

from datalint.corpus.columns import Layout, Slot
from datalint.corpus.loading import Corpus
from datalint.corpus.messages import as_json, with_text
from datalint.corpus.names import PREAMBLES, SAID, plain
from datalint.corpus.source import Source
from datalint.corpus.table import blaming
from datalint.corpus.turns import stretches
from datalint.errors import DatalintError

SIDES = ("prompt", "response", "rejected")  # by field


def exchanges(corpus: Corpus) -> pl.DataFrame:
    """The texts that edits of the same names replace. Columns: file, row, prompt, response, rejected.

    `prompt` is the last user turn; or the input, and the instruction where that is empty; or the source sentence.
    `response` is the last assistant turn without its tool calls, or the output, the target or the chosen side.
    `rejected` is the other side of a preference pair. Each is null where the row has no such text.
    """
    frames = []
    for source in corpus.sources:
        for rows, values in _chunks(source) if source.rows else ():
            last = _spoken(values, source.layout).filter(~pl.col("echo")).unique(["index", "field"], keep="last")
            frame = pl.DataFrame({"file": source.name, "row": rows}).with_row_index()
            for field, side in enumerate(SIDES):
                texts = last.filter(field=field).select("index", pl.col("text").alias(side))
                frame = frame.join(texts, on="index", how="left", maintain_order="left")
            frames.append(frame.drop("index"))
    return pl.concat(frames)


def new_values(source: Source, edits: pl.DataFrame) -> dict[int, dict[str, str]]:
    """Edits of SIDES and `swap`, by row and by the source's own column. Nested values are JSON."""
    wanted = {edit["row"]: edit for edit in edits.iter_rows(named=True)}
    slots, changed = source.layout.slots, {}
    for rows, values in _chunks(source):
        chosen = rows.is_in(edits["row"].cast(pl.Int64).implode())
        if not chosen.any():
            continue
        rows, values = rows.filter(chosen), values.filter(chosen)
        spoken = _spoken(values, source.layout).rows_by_key("index", named=True)
        records = pl.DataFrame([as_json(column) for column in values]).iter_rows(named=True)
        for index, (row, old) in enumerate(zip(rows, records, strict=True)):
            try:
                new = _edited(old, slots, spoken.get(index, []), wanted[row])
            except DatalintError as error:
                raise DatalintError(f"{source.name}, row {row}: {error}") from None
            changed[row] = {column: value or "" for column, value in new.items() if value != old[column]}
    return changed


def _chunks(source: Source) -> Iterator[tuple[pl.Series, pl.DataFrame]]:
    if not source.layout.slots:
        raise DatalintError(f"{source.name} has no prompts and responses")
    first = 0
    with blaming(source.name):
        source.table.check_unchanged()
        for values, _ in source.table.chunks(source.text):
            if values.height:
                yield pl.int_range(first, first := first + values.height, eager=True), values


def _spoken(values: pl.DataFrame, layout: Layout) -> pl.DataFrame:
    """The stretches in which the user asks and the assistant answers."""
    found = stretches(values, layout, set())
    aside = [role for role in found["role"].unique() if plain(role) in PREAMBLES] + ["tool", *SAID[1:]]
    other = pl.when(field=0).then(pl.lit("assistant")).otherwise(pl.lit("user"))
    return found.filter(~pl.col("role").is_in(aside), pl.col("role") != other)


def _edited(
    old: dict[str, Any], slots: tuple[Slot, ...], spoken: list[dict[str, Any]], edit: dict[str, Any]
) -> dict[str, Any]:
    new, sides = dict(old), [slot.column for slot in slots if slot.field]
    for field in reversed(range(len(SIDES))):  # from the end, so that places in a transcript hold
        if (text := edit.get(SIDES[field])) is None:
            continue
        own = [stretch for stretch in spoken if stretch["field"] == field]
        if not own:
            if not (empty := [slot for slot in slots if slot.field == field and not slot.messages]):
                raise DatalintError(f"there is no {SIDES[field]} to replace")
            own = [{"slot": slots.index(empty[-1]), "text": "", "echo": False}]
        last = next(stretch for stretch in reversed(own) if not stretch["echo"])
        echoes = {stretch["slot"]: stretch for stretch in own if stretch["echo"] and stretch["text"] == last["text"]}
        for stretch in (last, *echoes.values()):
            slot = slots[stretch["slot"]]
            value = new[slot.column] or ""
            if slot.messages and "turn" in stretch:
                new[slot.column] = with_text(value, stretch["turn"], text)
            elif slot.key:
                new[slot.column] = json.dumps(json.loads(value or "{}") | {slot.key: text}, ensure_ascii=False)
            else:
                shared = os.path.commonprefix([old[side] or "" for side in sides])  # noqa: RUF071
                start = (shared if slot.field and not field else value).rfind(stretch["text"])
                new[slot.column] = value[:start] + text + value[start + len(stretch["text"]) :]
    if edit.get("swap"):
        if len(set(sides)) != 2:
            raise DatalintError("only preference pairs in two columns have sides to swap")
        new[sides[0]], new[sides[1]] = new[sides[1]], new[sides[0]]
    return new
