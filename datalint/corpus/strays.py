"""Rows in another layout than the rest of their file, whose text or label would go unread."""

from collections import Counter
from collections.abc import Mapping, Sequence

import polars as pl

from datalint.corpus import names
from datalint.corpus.columns import Layout, is_chat
from datalint.corpus.messages import as_json
from datalint.corpus.table import Table, blaming
from datalint.corpus.turns import as_fields
from datalint.errors import DatalintError
from datalint.kinds import FIELDS

_LAYOUT_NAMES = {*names.CONVERSATIONS, *names.CHATS, *names.PROMPTS, *names.RESPONSES}


def gaps(kind: str, fields: Sequence[str]) -> dict[str, pl.Expr]:
    """For each part that a row should have, whether a row of a batch lacks it."""
    if kind in ("labelled", "text"):
        no_label = pl.col("label").fill_null("") == ""
        return {"text": pl.all_horizontal(pl.col(fields).fill_null("") == ""), "label": no_label}
    unanswered = pl.col("text_1").fill_null("") == ""
    if kind == "dialogue":
        unanswered |= pl.col("turns").list.last().struct.field("field") == 0
    return {"prompt": pl.col("text_0").fill_null("") == "", "response": unanswered}


def refuse_strays(table: Table, layout: Layout, lacking: Mapping[str, int], total: int) -> None:
    """A column stands in for a part if most of its values lie in rows that lack that part."""
    suspects = {
        part: columns for part in lacking if (columns := _suspects(table, layout, part, lacking[part] == total))
    }
    others = list(dict.fromkeys(column for columns in suspects.values() for column in columns))
    if not others:
        return
    fields = [f"text_{place}" for place in range(len(FIELDS.get(layout.kind, layout.text)))]
    filled: Counter[str] = Counter()
    alone: Counter[tuple[str, str]] = Counter()
    first, start = {}, 0
    with blaming(table.name):
        for values, lines in table.chunks(list(dict.fromkeys([*layout.text, *filter(None, [layout.label]), *others]))):
            if not values.height:
                continue
            if layout.slots:
                rows = pl.DataFrame(as_fields(values, layout, fields, set()))
            else:
                read = {**dict(zip(fields, layout.text, strict=True)), "label": layout.label}
                rows = pl.DataFrame({name: as_json(values[column]) for name, column in read.items() if column})
            for column in others:
                has_value = _has_value(values[column])
                filled[column] += int(has_value.sum())
                for part in (part for part in suspects if column in suspects[part]):
                    places = (has_value & rows.select(gaps(layout.kind, fields)[part]).to_series()).arg_true()
                    alone[part, column] += len(places)
                    if len(places) and (part, column) not in first:
                        first[part, column] = (
                            f"row {start + places[0]}" if lines is None else f"line {lines[places[0]]}"
                        )
            start += values.height
    for (part, column), count in alone.most_common():
        if 2 * count > filled[column]:
            options = "--prompt and --response" if layout.slots else "--text and --label"
            raise DatalintError(
                f"{table.name}, {first[part, column]}: the layout is mixed or unclear, so rows would go unchecked. "
                f"Rows with {column!r} and no {part} in {', '.join(map(repr, _read(layout, part)))}: {count:,} of "
                f"{start:,}. Save each layout as its own file, or name the columns with {options}"
            )


def _read(layout: Layout, part: str) -> Sequence[str]:
    return [layout.label] if part == "label" and layout.label else layout.text


def _suspects(table: Table, layout: Layout, part: str, all_lack: bool) -> list[str]:
    """The columns that may stand in for a part. If all rows lack it, only a name can tell."""
    rest = [column for column in table.schema if column not in (*layout.text, layout.label, *layout.extra)]
    if part == "label":
        spellings = [column for column in rest if names.plain(column) in (*names.LABELS, *names.OUTCOMES)]
        return [*spellings, *(layout.text if len(layout.text) > 1 and not all_lack else ())] if layout.label else []
    if all_lack:
        return [column for column in rest if part == "response" and names.plain(column) in names.RESPONSES]
    found = [c for c in rest if names.plain(c) in _LAYOUT_NAMES or names.is_text_name(c) or is_chat(table.schema[c])]
    if part != "response" and table.format in ("json", "jsonl"):  # each record has its own keys, under any names
        found += [column for column in layout.unread if column not in found]
    if part == "response" and layout.kind == "preference":
        found += [slot.column for slot in layout.slots if slot.messages and not slot.field]
    return found


def _has_value(column: pl.Series) -> pl.Series:
    if column.dtype.is_nested() or column.dtype == pl.Binary:
        return column.is_not_null()
    return ~as_json(column).fill_null("").is_in(["", "[]"])
