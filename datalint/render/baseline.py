"""A baseline as TOML that shows in a diff all that it holds."""

import re
from collections.abc import Sequence
from dataclasses import asdict

import tomlkit
from tomlkit.items import AoT

from datalint.audit.baseline import GROWTH, Baseline, Entry
from datalint.corpus import atomic
from datalint.declarations import VERSION
from datalint.errors import DatalintError
from datalint.render.visible import is_hidden

HEADER = f"""\
# Findings that datalint accepts. `datalint accept` keeps this file up to date, and keeps your comments.
# One fails again if its target changes, or if its rows grow to over {GROWTH:g} times as many, and faster than the data.
version = {VERSION}

"""
_TRAILING_COMMENTS = re.compile(r"^(?=(?:[ \t]*(?:#.*)?\n)*\Z)", re.MULTILINE)


def write_baseline(baseline: Baseline, entries: Sequence[Entry], dropped: Sequence[Entry] = ()) -> None:
    """Add or renew these entries, and leave the rest of the file as it is."""
    text = baseline.path.read_text(encoding="utf-8-sig") if baseline.path.exists() else ""
    document = tomlkit.parse(text if "version" in tomlkit.parse(text) else HEADER + text)
    if not document.get("accepted"):
        document.pop("accepted", None)
    tables = document.setdefault("accepted", tomlkit.aot())
    if not isinstance(tables, AoT):
        raise DatalintError(f"{baseline.path}: to have it updated, write each entry under a line [[accepted]]")
    places = {entry.key: place for place, entry in enumerate(baseline.accepted)}
    for entry in entries:
        values = {key: _value(value) for key, value in asdict(entry).items() if value is not None}
        if entry.key not in places:
            table = tomlkit.item(values)
            table.trivia.indent = "\n" * bool(tables and not tables[-1].as_string().endswith("\n\n"))
            tables.append(table)
            continue
        before = asdict(baseline.entries[entry.key])
        tables[places[entry.key]].update({key: values[key] for key in values if getattr(entry, key) != before[key]})
    for place in sorted((places[entry.key] for entry in dropped), reverse=True):
        if place + 1 < len(tables):  # a comment above an entry is parsed into the one before
            *_, below = _TRAILING_COMMENTS.split(tables[place].as_string(), maxsplit=1)
            tables[place + 1].trivia.indent = below.lstrip("\n") + tables[place + 1].trivia.indent
        del tables[place]
    if not tables:
        del document["accepted"]
    with atomic(baseline.path) as temporary:
        temporary.write_text(tomlkit.dumps(document), encoding="utf-8")


def _value(value: str | int) -> object:
    if isinstance(value, int):
        return value
    return tomlkit.value(f'"{"".join(map(_escaped, value))}"')


def _escaped(character: str) -> str:
    if is_hidden(character):
        return f"\\u{code:04X}" if (code := ord(character)) < 0x10000 else f"\\U{code:08X}"
    return f"\\{character}" if character in '"\\' else character
