"""Which kind of data a table holds: dialogues, preference pairs or parallel text, before labelled or plain text."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property

import polars as pl

from datalint.corpus import columns, names
from datalint.corpus.columns import Layout, Profile, Request, Sampler, Schema, Slot
from datalint.corpus.names import plain
from datalint.errors import DatalintError
from datalint.kinds import Kind

ROWS_PER_CLASS = 5  # an `answer` with fewer rows to a value is not a label
_is_json_messages = re.compile(rf'\s*\[?\s*\{{.*"({"|".join(names.ROLE_KEYS)}|content|value)"\s*:', re.DOTALL).match


def infer(name: str, schema: Schema, sampler: Sampler, request: Request) -> Layout:
    table = _Columns(name, schema, sampler)
    found = None if request.text or request.label else table.named(request) or table.guessed(request)
    if not found:
        return columns.infer(name, schema, sampler, request)
    kind, slots = found
    text = tuple(dict.fromkeys(slot.column for slot in slots))
    extra = tuple(columns.find(name, schema, column, None) for column in request.extra)
    rest = [column for column in schema if column not in (*text, *extra)]
    unread = columns.unread(schema, rest, lambda column: table.profile(column).prose)
    return Layout(text, None, extra, unread, kind, tuple(slots))


Found = tuple[Kind, list[Slot]] | None


class _Columns:
    def __init__(self, name: str, schema: Schema, sampler: Sampler) -> None:
        self.name, self.schema, self.sampler = name, schema, sampler
        self.by_name = {plain(column): column for column in reversed(list(schema))}
        self._profiles: dict[str, Profile] = {}

    def named(self, request: Request) -> Found:
        if not (request.prompt or request.response):
            return None
        slots = [self._asked(column, 0, "--prompt") for column in request.prompt]
        slots += [self._asked(column, field, "--response") for field, column in enumerate(request.response, 1)]
        if len({(slot.column, slot.key) for slot in slots}) < len(slots):
            raise DatalintError(f"{self.name}: --prompt and --response name the same column twice")
        if len(request.response) == 2:
            return "preference", slots
        if not (request.prompt and request.response) and not any(slot.messages for slot in slots):
            raise DatalintError(f"{self.name}: give both --prompt and --response, or name a column of messages")
        sides = [slot.key or slot.column for slot in slots]
        return "parallel" if request.parallel or self._languages(sides) == sides else "dialogue", slots

    def guessed(self, request: Request) -> Found:
        if request.parallel:
            if found := self._parallel() or self._two([c for c in self.strings if self.profile(c).prose]):
                return found
            raise DatalintError(f"{self.name}: name the two languages' columns with --prompt and --response")
        labelled = request.label is None and self._all(names.LABELS)
        if labelled and any(names.is_text_name(column) for column in self.strings):
            return None
        return self._preference() or self._chat() or (None if labelled else self._parallel() or self._instructions())

    def _preference(self) -> Found:
        pair = next((pair for known in names.PREFERENCES if len(pair := self._all(known)) == 2), None)
        if not pair or not all(self._is_messages(side) or side in self.strings for side in pair):
            return None
        prompt = self._prompt() or [column for column in self._all(names.CHATS)[:1] if self._is_messages(column)]
        given = [self._slot(column, 0) for column in self._all(names.PREAMBLES) + prompt]
        return "preference", [*given, self._slot(pair[0], 1), self._slot(pair[1], 2)]

    def _chat(self) -> Found:
        elsewhere = self._all([*names.PREAMBLES, *names.PROMPTS, *names.RESPONSES])
        others = [column for column, kind in self.schema.items() if columns.is_chat(kind) and column not in elsewhere]
        chat = next((column for column in self._all(names.CHATS) + others if self._is_messages(column)), None)
        if chat is None or (chat not in self._all(names.CHATS) and any(map(names.is_text_name, self.strings))):
            return None
        return "dialogue", [self._slot(column, 0) for column in (*self._all(names.PREAMBLES), chat)]

    def _instructions(self) -> Found:
        prompt, responses = self._prompt(), self._all(names.RESPONSES)
        if not (prompt and responses):
            return None
        plainly = "instruction" in self.by_name or plain(responses[0]) in ("completion", "response")
        if not (plainly or self._is_messages(responses[0]) or self._is_worded(responses[0])):
            return None
        given = [self._slot(column, 0) for column in self._all(names.PREAMBLES) + prompt]
        return "dialogue", [*given, self._slot(responses[0], 1)]

    def _parallel(self) -> Found:
        for column in self._all(["translation", "translations"]):
            if len(keys := self._languages(self.keys(column)) or self.keys(column)) > 2:
                raise DatalintError(
                    f"{self.name}: {column!r} holds {len(keys)} languages; choose two, as in "
                    f"--prompt {column}.{keys[0]} --response {column}.{keys[1]}"
                )
            if len(keys) == 2:
                return "parallel", [Slot(column, field, key=key) for field, key in enumerate(keys)]
        sides = self._languages(self.strings)
        return self._two([column for column in sides if len(sides) > 1 and self._is_prose(column)])

    def _two(self, sides: Sequence[str]) -> Found:
        return ("parallel", [Slot(column, field) for field, column in enumerate(sides)]) if len(sides) == 2 else None

    def _languages(self, found: Iterable[str]) -> list[str]:
        """Those named after a language or a side, with a source before a target."""
        sides = {column: side for column in found if (side := names.language(column))}
        return sorted(sides, key=lambda column: sides[column] in names.TARGETS)

    def _prompt(self) -> list[str]:
        found = [c for c in self._all(names.PROMPTS) if columns.is_string(self.schema[c]) or self._is_messages(c)]
        asks = any(plain(column) not in ("context", "passage") for column in found)
        return found if asks or self._all(["response", "reply"]) else []

    def _all(self, known: Iterable[str]) -> list[str]:
        return [self.by_name[name] for name in known if name in self.by_name]

    def _slot(self, column: str, field: int) -> Slot:
        return Slot(column, field, self._is_messages(column) or plain(column) == "history")

    def _asked(self, wanted: str, field: int, option: str) -> Slot:
        column, _, key = wanted.partition(".")
        if wanted not in self.schema and column in self.schema and key in self.keys(column):
            return Slot(column, field, key=key)
        return self._slot(columns.find(self.name, self.schema, wanted, option, nested=True), field)

    def _is_messages(self, column: str) -> bool:
        kind = self.schema[column]
        if not columns.is_string(kind):
            return columns.is_chat(kind) or (isinstance(kind, pl.List) and plain(column) in names.CHATS)
        return plain(column) != "tools" and any(map(_is_json_messages, self._head[column][:20]))

    def _is_prose(self, column: str) -> bool:
        """A sorted file may open with a glossary of single words."""
        return self._is_worded(column) and (self.profile(column).wordy or self._whole(column).wordy)

    def _is_worded(self, column: str) -> bool:
        """Text, as opposed to a label."""
        if not columns.is_string(self.schema[column]):
            return False
        if self.profile(column).prose:
            return True
        whole = self._whole(column)
        return not (whole.classes and whole.distinct <= max(whole.filled / ROWS_PER_CLASS, 2))

    def keys(self, column: str) -> list[str]:
        return [key for key, _ in kind] if isinstance(kind := self.schema[column], pl.Struct) else []

    def profile(self, column: str) -> Profile:
        head = Profile(self._head[column])
        return head if head.filled else self._whole(column)

    def _whole(self, column: str) -> Profile:
        if column not in self._profiles:
            self._profiles[column] = Profile(self.sampler([column], True)[column])
        return self._profiles[column]

    @cached_property
    def strings(self) -> list[str]:
        return [column for column, kind in self.schema.items() if columns.is_string(kind)]

    @cached_property
    def _head(self) -> dict[str, Sequence[str]]:
        return dict(self.sampler(self.strings, False))
