"""Prompts and responses in any layout, as the same few fields with a list of the turns that make them up."""

from collections.abc import Sequence
from contextlib import suppress

import polars as pl

from datalint.corpus.columns import Layout, Slot
from datalint.corpus.json_values import members
from datalint.corpus.messages import as_json, decoded, read_messages, shapes_of
from datalint.corpus.names import SAID, plain

TURN = pl.Schema({"field": pl.UInt8(), "turn": pl.UInt32(), "role": pl.String(), "chars": pl.UInt32()})
# `slot` is a place in the layout's slots. An echo repeats a stretch of the prompt that another slot holds.
STRETCH = pl.Schema(
    {
        "index": pl.UInt32(),
        "slot": pl.UInt8(),
        "field": pl.UInt8(),
        "turn": pl.UInt32(),
        "role": pl.String(),
        "text": pl.String(),
        "echo": pl.Boolean(),
    }
)
HUMAN, ASSISTANT = "\n\nHuman:", "\n\nAssistant:"


def as_fields(values: pl.DataFrame, layout: Layout, fields: Sequence[str], unread: set[str]) -> dict[str, pl.Series]:
    """Each field, as its stretches joined by line feeds, and `turns`."""
    found = stretches(values, layout, unread).filter(~pl.col("echo"))

    def by_row(grouped: pl.DataFrame) -> pl.Series:
        if grouped.height < values.height:
            rows = pl.select(index=pl.int_range(values.height, dtype=pl.UInt32))
            grouped = rows.join(grouped, on="index", how="left", maintain_order="left")
        return grouped.to_series(1)

    columns = {}
    for place, field in enumerate(fields):
        own = found.filter(field=place).select(pl.col("index").set_sorted(), "text")
        if own["index"].n_unique() < own.height:
            own = own.group_by("index", maintain_order=True).agg("text").with_columns(pl.col("text").list.join("\n"))
        columns[field] = by_row(own)
    turns = found.select(
        pl.col("index").set_sorted(), turns=pl.struct("field", "turn", "role", chars=pl.col("text").str.len_chars())
    )
    return columns | {"turns": by_row(turns.group_by("index", maintain_order=True).agg("turns")).fill_null([])}


def stretches(values: pl.DataFrame, layout: Layout, unread: set[str]) -> pl.DataFrame:
    """Every text that is not empty, in the order of the rows and of their turns, with the columns of STRETCH."""
    flat = not any(slot.messages for slot in layout.slots)
    for name in {slot.column for slot in layout.slots if slot.key}:
        keys = [slot.name for slot in layout.slots if slot.column == name]
        values = values.with_columns(_as_struct(values[name], keys, unread))
    parts = []
    for place, slot in enumerate(layout.slots):
        column, field = values.get_column(slot.column), pl.lit(slot.field)
        if slot.messages:
            part = read_messages(column, "assistant" if slot.field else "user", unread)
            field = field if layout.kind == "preference" else pl.col("role").is_in(SAID)
        else:
            part = _text(column, slot).to_frame("text").with_row_index().filter(pl.col("text") != "")
            part = part.with_columns(turn=pl.lit(place if flat else None, pl.UInt32), role=pl.lit(slot.name))
            part = _transcribed(part) if layout.kind == "preference" and slot.field else part
        parts.append(part.with_columns(slot=place, field=field, echo=False).select(STRETCH.names()).cast(STRETCH))
    if layout.kind == "preference":
        parts = _with_shared_prompt(parts, layout.slots)
    return pl.concat(parts).sort("index", maintain_order=True) if len(parts) > 1 else parts[0]


def turn_at(turns: pl.Series, field: int | pl.Series, offset: int | pl.Series) -> pl.DataFrame:
    """The `turn` and `role` of the character at `offset` in `text_{field}`, for each row of a `turns` column.

    An offset past the end gives the field's last turn. A null offset, or an empty field, gives nulls.
    """
    rows = turns.to_frame("turns").with_row_index().with_columns(wanted=field, offset=offset)
    own = rows.explode("turns").unnest("turns").filter(pl.col("field") == pl.col("wanted"))
    length = pl.col("chars").cast(pl.Int64) + 1
    before = length.cum_sum() - length
    start = before - pl.when(pl.col("index").is_first_distinct()).then(before).forward_fill()
    found = own.filter(start <= pl.col("offset")).filter(pl.col("index").is_last_distinct())
    return rows.select("index").join(found, on="index", how="left", maintain_order="left").select("turn", "role")


def _text(column: pl.Series, slot: Slot) -> pl.Series:
    if slot.key is not None:
        column = column.struct.field(slot.key)
    texts = as_json(column)
    if plain(slot.name) in ("tools", "functions"):
        with suppress(pl.exceptions.ComputeError):  # they need not be JSON; if they are, drop the file's own spacing
            texts = decoded(texts, pl.String()).replace("[]", "")
    return texts


def _as_struct(column: pl.Series, keys: Sequence[str], unread: set[str]) -> pl.Series:
    if column.dtype == pl.Struct:
        found = column.struct.fields
    else:
        texts = as_json(column)
        found = [key for shape in shapes_of(texts).drop_nulls().unique() for key, *_ in members(shape)]
        column = decoded(texts, pl.Struct(dict.fromkeys(keys, pl.String))).alias(column.name)
    unread.update(f"{column.name}.{key}" for key in found if key not in keys)
    return column


def _transcribed(texts: pl.DataFrame) -> pl.DataFrame:
    """With the texts that run `Human: ... Assistant: ...` cut into their turns."""
    is_transcript = pl.col("text").str.contains(r"^\s*Human:") & pl.col("text").str.contains(ASSISTANT, literal=True)
    turns = texts.filter(is_transcript)
    if turns.is_empty():
        return texts
    text = pl.col("text")
    turns = turns.with_columns(text.str.replace(r"^\s*Human:", "").str.split(HUMAN)).explode("text")
    turns = turns.with_row_index("exchange").with_columns(text.str.split(ASSISTANT)).explode("text")
    turns = turns.with_columns(
        text.str.strip_prefix(" "),
        turn=pl.int_range(pl.len(), dtype=pl.UInt32).over("index"),
        role=pl.when(pl.col("exchange").is_first_distinct()).then(pl.lit("user")).otherwise(pl.lit("assistant")),
    )
    return pl.concat([texts.filter(~is_transcript), turns.drop("exchange").filter(text != "")])


def _with_shared_prompt(parts: list[pl.DataFrame], slots: Sequence[Slot]) -> list[pl.DataFrame]:
    """What opens both the chosen and the rejected side belongs to the prompt."""
    *given, chosen, rejected = parts
    if not given:
        chosen, rejected = _cut_at_difference(chosen, rejected, slots)
    if all(side["index"].n_unique() == side.height for side in (chosen, rejected)):
        return parts
    step = pl.int_range(pl.len()).over("index")
    chosen, rejected = (side.with_columns(step=step) for side in (chosen, rejected))
    openings = (side.filter(~pl.col("index").is_last_distinct()) for side in (chosen, rejected))
    equal = next(openings).join(next(openings), on=["index", "step", "role", "text"], how="semi", maintain_order="left")
    shared = equal.filter(pl.col("step") == step).drop("step").with_columns(field=pl.lit(0, pl.UInt8))
    counts = shared.group_by("index").len()
    chosen, rejected = (
        side.join(counts, on="index", how="left", maintain_order="left")
        .filter(pl.col("step") >= pl.col("len").fill_null(0))
        .drop("step", "len")
        for side in (chosen, rejected)
    )
    known = shared.select("index", "text", echo=True).unique()
    given = [
        part.drop("echo").join(known, on=["index", "text"], how="left", maintain_order="left").fill_null(False)
        for part in given
    ]
    return [*given, shared, shared.with_columns(pl.col("slot") + 1, echo=True), chosen, rejected]


def _cut_at_difference(chosen: pl.DataFrame, rejected: pl.DataFrame, slots: Sequence[Slot]) -> list[pl.DataFrame]:
    """Plain texts become two stretches each: the whole words with which both begin, and the rest."""
    first, second = (side.filter(role=slot.name) for side, slot in zip((chosen, rejected), slots, strict=True))
    pairs = first.join(second.select("index", other="text"), on="index").with_columns(same=pl.lit(0, pl.Int64))
    text, same = pl.col("text"), pl.col("same")
    for power in reversed(range((pairs.select(text.str.len_chars().max()).item() or 0).bit_length())):
        agrees = text.str.slice(same, 1 << power) == pl.col("other").str.slice(same, 1 << power)
        pairs = pairs.with_columns(same + (agrees & (same + (1 << power) < text.str.len_chars())) * (1 << power))
    openings = pairs.select(
        "index", opening=text.str.head(same).str.extract(r"(?s)^(.*[\s\u3000-\u9fff\uff00-\uff20])")
    )
    sides = []
    for side in (chosen, rejected):
        side = side.join(openings, on="index", how="left", maintain_order="left")
        opening = side.with_columns(role=pl.lit("prompt"), text=pl.col("opening").str.strip_chars_end())
        rest = side.with_columns(text.str.strip_prefix(pl.col("opening").fill_null("")))
        sides.append(pl.concat([opening, rest]).drop("opening").filter(text != "").sort("index", maintain_order=True))
    return sides
