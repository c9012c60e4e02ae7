"""JSON values as Python reads them, which is how a trainer does, and as columns."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import polars as pl

MAX_DEPTH, MAX_COLUMNS = 100, 10_000
TOO_DEEP = f"the JSON nests deeper than the limit of {MAX_DEPTH} levels"

decode_at = json.JSONDecoder().raw_decode
_KEY = re.compile(r'\s*[{,]\s*("(?:[^"\\]++|\\.)*+")\s*:\s*')
_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"')
_SURROGATE = re.compile("[\ud800-\udfff]")


class Member(NamedTuple):
    key: str
    start: int  # of its value
    end: int | None  # None if the value is broken, or runs past the text


def members(text: str) -> Iterator[Member]:
    """The members of the object that opens the text, as far as they can be read."""
    end: int | None = 0
    while end is not None and (match := _KEY.match(text, end)):
        try:
            key, end = json.loads(match[1]), decode_at(text, match.end())[1]
        except (ValueError, RecursionError):
            key, end = match[1][1:-1], None
        yield Member(key, match.end(), end)


def as_text(value: Any) -> str | None:
    """A lone surrogate, which UTF-8 cannot hold, becomes U+FFFD."""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return None
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def as_column(name: str, values: Sequence[Any], typed: bool) -> pl.Series:
    """Values in their common type if that is wanted and they have one, and otherwise as text."""
    kinds = {type(value) for value in values} - {type(None)}
    if typed and (kinds == {int, float} or (len(kinds) == 1 and kinds != {str})):
        import pyarrow as pa

        try:
            return pl.Series(name, pa.array(values))
        except (pa.ArrowException, OverflowError, UnicodeError):
            pass
    return pl.Series(name, [as_text(value) for value in values], pl.String if kinds or not typed else pl.Null)


def outline(values: Sequence[Any]) -> pl.DataType:
    """The type of most of the values, with String for any scalar."""
    present = [value for value in values if value is not None]
    nested = [value for value in present if isinstance(value, list | dict)]
    return _outline(next(filter(None, nested), nested[0]), 3) if 2 * len(nested) > len(present) else pl.String()


def _outline(value: Any, depth: int) -> pl.DataType:
    if depth and isinstance(value, list):
        return pl.List(_outline(value[0] if value else None, depth - 1))
    if depth and isinstance(value, dict):
        return pl.Struct({as_text(key) or "": _outline(inner, depth - 1) for key, inner in value.items()})
    return pl.String() if isinstance(value, str) else pl.Null()


def parsed(text: str, **hooks: Any) -> Any:
    """A list or an object, if the text is the JSON of one; otherwise the text."""
    try:
        value = json.loads(text, parse_constant=lambda _: None, **hooks)
    except (ValueError, RecursionError):
        return text
    return value if isinstance(value, list | dict) else text


def in_kind(value: str, old: Any) -> Any:
    """A new value as a number, a boolean, a list or an object, if the one it replaces was and it can be."""
    if isinstance(old, list | dict):
        return parsed(value)
    if isinstance(old, bool):
        return {"true": True, "false": False}.get(value.lower(), value)
    if isinstance(old, int | float) and re.fullmatch(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?", value):
        number = json.loads(value)
        return type(old)(number) if number == int(number) else number
    return value


class Style(NamedTuple):
    """The escapes that a file's writer uses."""

    ascii: bool
    slashes: bool

    @classmethod
    def of(cls, data: bytes) -> "Style":
        # Without a sign either way, go by the spacing: Python's json module adds spaces, and escapes.
        escapes = bool(re.search(rb'\\u(?!00[0-7])|": ', data))
        return cls(data.isascii() and escapes, b"\\/" in data.replace(b"\\\\", b""))

    def dumps(self, value: Any, **layout: Any) -> str:
        text = json.dumps(value, ensure_ascii=self.ascii, **layout)
        return text.replace("/", "\\/") if self.slashes else text

    def over(self, written: str, value: Any) -> str:
        """The value, with the spacing of the one that it replaces."""
        space = " " * ('": ' in _STRING.sub('""', written))
        lines = written.split("\n")
        if len(lines) == 1:
            return self.dumps(value, separators=("," + space, ":" + space))
        outer, inner = (line[: len(line) - len(line.lstrip())] for line in (lines[-1], lines[1]))
        text = self.dumps(value, indent=inner.removeprefix(outer), separators=(",", ":" + space))
        return text.replace("\n", "\r" * lines[0].endswith("\r") + "\n" + outer)


def explain(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return TOO_DEEP
    if not isinstance(error, json.JSONDecodeError):
        return f"invalid JSON: {str(error).partition(':')[0]}"
    if error.msg.startswith("Invalid control") and error.doc[error.pos] in "\r\n":
        return "invalid JSON: a string is still open at the end of the line"
    return f"invalid JSON: {error.msg.removesuffix(' at').lower()} at {error.doc[error.pos : error.pos + 30]!r}"
