"""Which columns hold the text and the label: by the user's word, then by name, then by content."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import polars as pl

from datalint.corpus.names import (
    COMPANIONS,
    DESCRIPTIONS,
    LABELS,
    OUTCOMES,
    ROLE_KEYS,
    SCORES,
    is_metadata_name,
    is_outcome_name,
    is_provenance_name,
    is_text_name,
    is_verdict_name,
    plain,
    text_order,
)
from datalint.errors import DatalintError
from datalint.kinds import Kind

Schema = Mapping[str, pl.DataType]
# Given column names, and whether the whole source must be sampled rather than its first rows: their values, as strings.
Sampler = Callable[[Sequence[str], bool], Mapping[str, Sequence[str]]]

DOCUMENT_CHARACTERS = 400  # or more, in most rows

_is_json = re.compile(r'\{\s*("[^"]*"\s*:|\}$)').match
_is_number = re.compile(r"[-+]?[\d.,]+(e[-+]?\d+)?|nan", re.IGNORECASE).fullmatch
_is_fraction = re.compile(r"[-+]?\d*\.\d*[1-9]\d*(e[-+]?\d+)?").fullmatch
_is_date = re.compile(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}|\w{3},? \w{3} \d\d \d\d:").match
_has_words = re.compile(
    r"[^\W\d]\S*\s+\S|\S\s+[^\W\d]|[\u0e00-\u109f\u1780-\u17ff\u3040-\u9fff\uac00-\ud7af]{3}"
).search


@dataclass(frozen=True)
class Request:
    """The columns that the user named. An empty label says that there is none."""

    text: tuple[str, ...] = ()
    label: str | None = None
    extra: tuple[str, ...] = ()
    prompt: tuple[str, ...] = ()
    response: tuple[str, ...] = ()
    parallel: bool = False

    def __post_init__(self) -> None:
        if (self.text or self.label) and (self.prompt or self.response or self.parallel):
            raise DatalintError("--text and --label do not go with --prompt, --response or --parallel")
        if len(self.response) > (1 if self.parallel else 2):
            raise DatalintError("--response names one column or, for preference pairs, the chosen and the rejected")


class Slot(NamedTuple):
    """A column that holds part of a prompt or a response."""

    column: str
    field: int  # in a dialogue's messages, each one's role decides instead
    messages: bool = False
    key: str | None = None  # of a struct

    @property
    def name(self) -> str:
        return self.key or self.column


@dataclass(frozen=True)
class Layout:
    text: tuple[str, ...] = ()
    label: str | None = None
    extra: tuple[str, ...] = ()
    unread: tuple[str, ...] = ()
    kind: Kind = "text"
    slots: tuple[Slot, ...] = ()  # in the kinds that have turns


class Profile:
    """What a sample of a column looks like."""

    def __init__(self, sample: Sequence[str]) -> None:
        values = [value for value in map(str.strip, sample) if value]
        distinct = list(dict.fromkeys(values))
        first = [value[:200] for value in distinct[:: len(distinct) // 200 + 1]]

        def most(test: Callable[[str], object]) -> bool:
            return 2 * sum(1 for value in first if test(value)) > len(first)

        repeats = len(distinct) <= max(0.7 * len(values), 2)
        self.filled, self.distinct = len(values), len(distinct)
        self.numeric, dates = most(_is_number), most(_is_date)
        self.wordy = most(_has_words) and not dates
        self.long = 2 * sum(len(value) >= DOCUMENT_CHARACTERS for value in values) > len(values)
        self.json = most(_is_json)
        sentences = most(lambda value: len(value.split()) > 4 or len(value) > 60)
        self.prose = self.wordy and (sentences or len(distinct) > len(values) / 2)
        self.short = bool(values) and not (self.prose or dates or any(map(_is_fraction, first)))
        self.classes = self.short and repeats
        codes = {value: code for code, value in enumerate(distinct)}
        self.pattern = tuple(map(codes.get, values))  # equal for two columns that say the same in other words


def infer(name: str, schema: Schema, sampler: Sampler, request: Request) -> Layout:
    text = [find(name, schema, column, "--text") for column in request.text]
    label = find(name, schema, request.label, "--label") if request.label else None
    extra = tuple(find(name, schema, column, None) for column in request.extra)
    if label in text:
        raise DatalintError(f"{name}: column {label!r} cannot be both the text and the label")
    free = [column for column, kind in schema.items() if _is_scalar(kind) and column not in (*text, label, *extra)]
    strings = [column for column in free if is_string(schema[column])]

    @cache
    def profiles(thorough: bool) -> dict[str, Profile]:
        columns = free if thorough else strings
        return {column: Profile(values) for column, values in sampler(columns, thorough).items()} if columns else {}

    if request.label is None:
        label = next((column for known in LABELS for column in free if plain(column) == known), None)
    named = [column for column in strings if is_text_name(column)]
    obvious = not text and len(named) == 1 and set(strings) <= {*named, label}
    text = named if obvious else text or _text(name, schema, [c for c in strings if c != label], profiles, label)
    if label is None and request.label is None:
        candidates = [c for c in free if c not in text and (plain(c) in OUTCOMES or not is_metadata_name(c))]
        if candidates and _are_documents(schema, text, candidates, sampler):
            candidates = list(filter(is_verdict_name, candidates))
        label = _label(name, schema, {column: profiles(True)[column] for column in candidates})
        if label is None and (nested := [c for c in schema if plain(c) in LABELS and c not in (*free, *text, *extra)]):
            raise DatalintError(
                f"{name}: column {nested[0]!r} holds nested values, not one label to a row; choose another with "
                f"--label, or none with --label ''. {_listing(schema)}"
            )
    rest = [column for column in schema if column not in (*text, label, *extra)]

    def is_prose(column: str) -> bool:
        return (profiles(False)[column] if profiles(False)[column].filled else profiles(True)[column]).prose

    return Layout(tuple(text), label, extra, unread(schema, rest, is_prose), "labelled" if label else "text")


def _are_documents(schema: Schema, text: Sequence[str], candidates: Sequence[str], sampler: Sampler) -> bool:
    """Whether this is text for pre-training, whose other columns repeat their values without being labels."""
    origins = [column for column in schema if column not in text and is_provenance_name(column)]
    if "url" in map(plain, origins) and all(plain(column).endswith("score") for column in candidates):
        return True
    return bool(origins) and any(Profile(values).long for values in sampler(text, False).values())


def unread(schema: Schema, rest: Sequence[str], is_prose: Callable[[str], bool]) -> tuple[str, ...]:
    """Those of the other columns that hold text."""
    return tuple(c for c in rest if _nests_strings(schema[c]) or (is_string(schema[c]) and is_prose(c)))


def _text(
    name: str, schema: Schema, strings: list[str], profiles: Callable[[bool], dict[str, Profile]], label: str | None
) -> list[str]:
    first = profiles(False)
    named = [column for column in strings if is_text_name(column) and not first[column].numeric]
    if named:
        chosen = [c for c in named if first[c].wordy or not first[c].filled or plain(c) == "text"] or named
        chosen += [c for c in strings if plain(c) in COMPANIONS and first[c].prose]
        return sorted(chosen, key=text_order)
    for column, kind in schema.items():
        if is_chat(kind):
            raise _nested(name, column, kind)
    seen = {column: profiles(True)[column] for column in strings}
    prose = [column for column, profile in seen.items() if profile.prose]
    prose = [column for column in prose if not seen[column].json] or prose
    fullest = max((seen[column].filled for column in prose), default=0)
    chosen = [c for c in prose if plain(c) in COMPANIONS or (seen[c].filled > fullest / 10 and not is_metadata_name(c))]
    words = [c for c, profile in seen.items() if profile.filled and not (profile.numeric or is_metadata_name(c))]
    chosen = chosen or prose or [c for c in words if len(words) == 1 or not seen[c].classes]
    if not chosen:
        raise DatalintError(f"{name}: found no column of text; name it with --text. {_listing(schema)}")
    if label and len(chosen) > 2 and not all(plain(column) in COMPANIONS for column in chosen):
        raise DatalintError(
            f"{name}: any of {_quoted(chosen)} could be the text; pass --text for each one to check. {_listing(schema)}"
        )
    return sorted(chosen, key=text_order)


def _label(name: str, schema: Schema, profiles: dict[str, Profile]) -> str | None:
    named = [c for known in OUTCOMES for c, p in profiles.items() if plain(c) == known and p.short and p.distinct > 1]
    classes = [column for column, profile in profiles.items() if profile.classes and profile.distinct > 1]
    if all(plain(column) in DESCRIPTIONS for column in named):
        named += filter(is_outcome_name, classes)
    scores = [c for c, p in profiles.items() if classes and plain(c) in SCORES and p.numeric and c not in classes]
    candidates = named or classes + scores
    fullest = max((profiles[column].filled for column in candidates), default=0)
    candidates = [column for column in candidates if profiles[column].filled > fullest / 10]
    if len({profiles[column].pattern for column in candidates}) > 1:
        raise DatalintError(
            f"{name}: any of {_quoted(candidates)} could be the label; choose one with --label, "
            f"or none with --label ''. {_listing(schema)}"
        )
    return candidates[0] if candidates else None


def find(name: str, schema: Schema, wanted: str, option: str | None, *, nested: bool = False) -> str:
    loose = [column for column in schema if column.strip().casefold() == wanted.strip().casefold()]
    if wanted not in schema and len(loose) != 1:
        raise DatalintError(f"{name} has no column {wanted!r}{f' for {option}' if option else ''}. {_listing(schema)}")
    column = wanted if wanted in schema else loose[0]
    if option and not (nested or _is_scalar(schema[column])):
        raise _nested(name, column, schema[column])
    return column


def _nested(name: str, column: str, kind: pl.DataType) -> DatalintError:
    if is_chat(kind):
        return DatalintError(f"{name}: column {column!r} holds lists of messages; leave out --text and --label")
    return DatalintError(
        f"{name}: column {column!r} holds nested values; put the text or label in a plain column of its own"
    )


def _is_scalar(kind: pl.DataType) -> bool:
    return not (kind.is_nested() or kind.is_object() or isinstance(kind, pl.Duration | pl.BaseExtension))


def is_string(kind: pl.DataType) -> bool:
    return isinstance(kind, pl.String | pl.Categorical | pl.Enum | pl.Binary)


def is_chat(kind: pl.DataType) -> bool:
    """A list of messages, or a lone one."""
    inner = kind.inner if isinstance(kind, pl.List | pl.Array) else kind
    return isinstance(inner, pl.Struct) and any(key in (*ROLE_KEYS, "content") for key, _ in inner)


def _nests_strings(kind: object, inside: bool = False) -> bool:
    if isinstance(kind, pl.Struct):
        return any(_nests_strings(field.dtype, True) for field in kind.fields)
    return _nests_strings(kind.inner, True) if isinstance(kind, pl.List | pl.Array) else inside and kind == pl.String


def _quoted(columns: Sequence[str]) -> str:
    return ", ".join(repr(column[:60]) for column in columns[:40]) + ", ..." * (len(columns) > 40)


def _listing(schema: Schema) -> str:
    return f"The columns are {_quoted(list(schema))}."
