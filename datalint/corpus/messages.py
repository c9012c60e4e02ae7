"""A column of chat messages, in any of its spellings, as one line for each stretch of text."""

import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import repeat
from typing import Any

import polars as pl

from datalint.corpus.json_values import as_text, parsed
from datalint.corpus.names import CONTENT_KEYS, ROLE_KEYS, ROLES
from datalint.corpus.table import as_strings

# What is read, by the role that it is given. None is the role of the message itself.
IN_MESSAGE = {
    **dict.fromkeys(["reasoning_content", "reasoning", "thinking"], "reasoning"),
    **dict.fromkeys([*CONTENT_KEYS, "refusal"], None),
}
IN_PART = {"thinking": "reasoning", "text": None, "refusal": None, "content": "tool", "input": "tool_call"}
NOT_TEXT = {*ROLE_KEYS, "type", "id", "tool_call_id", "tool_use_id", "signature", "image", "image_url", "input_audio"}

_CALL = {"name": pl.String(), "arguments": pl.String()}
_PARTS = "content[]"  # Polars reads a list into a string column as JSON, so lists move to a key of their own
_TYPES: dict[str, pl.DataType] = {
    **dict.fromkeys([*ROLE_KEYS, *IN_MESSAGE], pl.String()),
    _PARTS: pl.List(pl.Struct(dict.fromkeys([*IN_PART, "name"], pl.String))),
    "function_call": pl.Struct(_CALL),
    "tool_calls": pl.List(pl.Struct({"function": pl.Struct(_CALL), **_CALL})),
}
# A quote that follows a letter closes a string, so no match can begin inside one.
_AFTER_KEY, _STRING = r'(?-u:\b)"[ \t]*:[ \t]*', r'"(?:[^"\\]|\\.)*"'
_EMPTIED = {_STRING: '""', r"-?[0-9][0-9.eE+-]*": "0", rf"\[\s*{_STRING}(?:\s*,\s*{_STRING})*\s*\]": '[""]'}


def read_messages(column: pl.Series, speaker: str, unread: set[str]) -> pl.DataFrame:
    """Columns: index, turn, role, text; in order. `unread` gains the keys that hold text and were passed over.

    Messages without a role alternate between user and assistant, from `speaker` on.
    """
    lists = _typed(column, unread).alias("message").to_frame().with_row_index()
    messages = lists.with_columns(turn=pl.int_ranges(pl.col("message").list.len(), dtype=pl.UInt32))
    messages = messages.explode("message", "turn").drop_nulls("turn")
    keys = messages["message"].struct.fields
    message = pl.col("message").struct.field

    written = pl.coalesce(*(message(key) for key in ROLE_KEYS if key in keys), pl.lit(None, pl.String))
    messages = messages.with_columns(role=written)
    roles = {name: ROLES.get(name.strip().lower(), name) for name in messages["role"].drop_nulls().unique()}
    in_turn = pl.when(pl.col("turn") % 2 == int(speaker == "user")).then(pl.lit("assistant")).otherwise(pl.lit("user"))
    messages = messages.with_columns(pl.col("role").replace(roles).fill_null(in_turn))

    def stretch(frame: pl.DataFrame, role: str | None, text: pl.Expr) -> pl.DataFrame:
        return frame.select("index", "turn", role=pl.lit(role) if role else "role", text=text).filter(pl.col.text != "")

    found = [stretch(messages, role, message(key)) for key, role in IN_MESSAGE.items() if key in keys]
    if _PARTS in keys:
        part = pl.element().struct.field
        for role in dict.fromkeys(IN_PART.values()):
            names = ["name"] * (role == "tool_call") + [key for key in IN_PART if IN_PART[key] == role]
            texts = message(_PARTS).list.eval(_joined(*map(part, names))).list.join("\n")
            found.append(stretch(messages, role, texts))
    if "function_call" in keys:
        found.append(stretch(messages, "tool_call", _call(message("function_call"))))
    if "tool_calls" in keys:
        call = _joined(_call(pl.element().struct.field("function")), _call(pl.element()))
        found.append(stretch(messages, "tool_call", message("tool_calls").list.eval(call).list.join("\n")))
    stretches = pl.concat(found or [stretch(messages, None, pl.lit(""))])
    if _PARTS in keys:
        stretches = stretches.with_columns(pl.col("text").str.replace_all(f'"{_PARTS}"', '"content"', literal=True))
    return stretches.sort("index", "turn", maintain_order=True) if len(found) > 1 else stretches


def with_text(messages: str, turn: int, text: str) -> str:
    """The messages, as JSON, with new text in one of them."""
    whole = [parsed(messages)]
    places = [(whole, 0)]
    for _ in range(2):  # as _regular counts them
        places = [
            place
            for holder, key in places
            for place in (
                zip(repeat(holder[key]), range(len(holder[key]))) if isinstance(holder[key], list) else [(holder, key)]
            )
        ]
    holder, key = places[turn]
    if isinstance(message := holder[key], dict):
        first, *others = [key for key in (*CONTENT_KEYS, "refusal", "parts") if message.get(key)]
        message |= {first: _with_part(message[first], text), **dict.fromkeys(others, "")}
    else:
        holder[key] = text
    return whole[0] if isinstance(whole[0], str) else json.dumps(whole[0], ensure_ascii=False)


def as_json(column: pl.Series) -> pl.Series:
    """Nested values as JSON, and others as text."""
    if not column.dtype.is_nested():
        return as_strings(column)
    encoded = column.alias("").to_frame().to_struct().struct.json_encode().str.slice(len('{"":')).str.head(-1)
    return encoded.set(column.is_null(), None).alias(column.name)


def shapes_of(texts: pl.Series) -> pl.Series:
    """JSON texts with the values in their objects emptied, which leaves few different ones."""
    for value, empty in _EMPTIED.items():
        texts = texts.str.replace_all(_AFTER_KEY + value, f'":{empty}')
    return texts


def decoded(texts: pl.Series, kind: pl.DataType) -> pl.Series:
    """Any value is taken where a string is wanted, as its JSON. Only the slower of Polars' two parsers does that."""
    with suppress(pl.exceptions.ComputeError):
        return texts.str.json_decode(kind)
    lines = (
        '{"":' + texts.replace("", None).fill_null("null").str.replace_all("\n", " ", literal=True) + "}"
    ).str.join("\n")
    return pl.read_ndjson(lines.cast(pl.Binary).item(), schema={"": kind}).to_series()


def _with_part(content: Any, text: str) -> Any:
    """The first part that is text takes all the new text."""
    if not isinstance(content, list):
        return content | {"text": text} if isinstance(content, dict) and "text" in content else text
    worded = [place for place, part in enumerate(content) if not isinstance(part, dict) or part.get("text")]
    kept = [part for place, part in enumerate(content) if place not in worded[1:]]
    return [_with_part(part, text) if place in worded[:1] else part for place, part in enumerate(kept)]


def _joined(*texts: pl.Expr) -> pl.Expr:
    return pl.concat_str(texts, separator=" ", ignore_nulls=True).replace("", None)


def _call(call: pl.Expr) -> pl.Expr:
    return _joined(*map(call.struct.field, _CALL))


def _typed(column: pl.Series, unread: set[str]) -> pl.Series:
    """Lists of structs, with the types in _TYPES. Python looks at each shape of row, and at the rows of odd shapes."""
    kind = column.dtype.inner if isinstance(column.dtype, pl.List) else None
    if isinstance(kind, pl.Struct) and all(_TYPES.get(key) == inner == pl.String for key, inner in kind):
        return column
    texts = as_json(column.cast(_without_bytes(column.dtype), strict=False))
    shapes = shapes_of(texts)
    by_shape = {shape: parsed(shape, object_pairs_hook=_unrepeated) for shape in shapes.drop_nulls().unique()}
    if odd := [shape for shape, value in by_shape.items() if value != _regular(value)]:
        places = shapes.is_in(odd).arg_true()
        texts = texts.clone().scatter(places, [_rewritten(text) for text in texts.gather(places)])
    seen = [_regular(parsed(shape)) for shape in by_shape]
    keys = {key for messages in seen for message in messages for key, value in message.items() if value is not None}
    unread.update(f"{column.name}.{key}" for messages in seen for message in messages for key in _unread(message))
    if any(isinstance(message.get("content"), list) for messages in seen for message in messages):
        texts, keys = texts.str.replace_all(r'"content"\s*:\s*\[', f'"{_PARTS}":['), {*keys, _PARTS}
    wanted = pl.List(pl.Struct({key: kind for key, kind in _TYPES.items() if key in {*keys, "role", "content"}}))
    try:
        return decoded(texts, wanted)
    except pl.exceptions.ComputeError:  # Python accepts more
        return decoded(pl.Series([text and _rewritten(text) for text in texts], dtype=pl.String), wanted)


def _without_bytes(kind: Any) -> Any:
    """JSON cannot hold the images and sounds that Parquet can."""
    if isinstance(kind, pl.Struct):
        return pl.Struct({key: _without_bytes(inner) for key, inner in kind if inner != pl.Binary})
    return pl.List(_without_bytes(kind.inner)) if isinstance(kind, pl.List) else kind


def _unrepeated(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        raise ValueError("of two equal keys Polars keeps the first, and Python the last")
    return found


def _rewritten(text: str) -> str | None:
    return as_text(_regular(parsed(text)))


def _regular(value: Any) -> list[dict[str, Any]]:
    """Messages in the shape that _TYPES describes, from a lone one, bare texts or pairs of texts."""
    messages = []
    for item in (item for group in _listed(value) for item in _listed(group)):
        message = dict(item) if isinstance(item, dict) else {"content": item}
        if message.get("content") is None and message.get("parts"):
            message["content"] = message.pop("parts")
        if isinstance(content := message.get("content"), list | dict):
            parts = [part if isinstance(part, dict) else {"text": part} for part in _listed(content)]
            known = isinstance(content, list) or content.keys() & IN_PART.keys()
            message["content"] = parts if known else as_text(content)
        if (calls := message.get("tool_calls")) is not None:
            message["tool_calls"] = [_regular_call(call) for call in _listed(calls)]
        if (call := message.get("function_call")) is not None:
            message["function_call"] = _regular_call(call)
        messages.append(message)
    return messages


def _regular_call(call: Any) -> dict[str, Any]:
    function = (call.get("function") or call) if isinstance(call, dict) else None
    return call if isinstance(function, dict) and "arguments" in function else {"arguments": as_text(call)}


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _unread(message: dict[str, Any]) -> Iterator[str]:
    yield from (key for key, value in message.items() if key not in {*_TYPES, *NOT_TEXT} and _has_text(value))
    for part in content if isinstance(content := message.get("content"), list) else ():
        known = {*IN_PART, *NOT_TEXT, "name"}
        yield from (f"content.{key}" for key, value in part.items() if key not in known and _has_text(value))


def _has_text(value: Any) -> bool:
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return isinstance(value, str) or any(map(_has_text, inner))
