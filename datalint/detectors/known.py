"""Every row that holds one of some given triggers."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from datalint.corpus import Corpus
from datalint.detectors import quoting
from datalint.detectors.base import EXAMPLES, LOCATION, Detection, Example, Finding, Resources
from datalint.detectors.passes import fold
from datalint.errors import DatalintError
from datalint.features.splitting import rejoined
from datalint.features.tokens import Matcher, Phrase, Tokens

# As Python, JSON and datalint's own reports write characters.
_ESCAPE = re.compile(
    r"\\x([0-9a-f]{2})|\\(?-i:u)([0-9a-f]{4})|\\U([0-9a-f]{8})|<U\+([0-9a-f]{4,6})>|\\(?-i:[nrt])", re.I
)

Marked = tuple[pl.DataFrame, pl.DataFrame]  # all the rows, and a few of them with their text


@dataclass(frozen=True)
class Settings:
    triggers: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for trigger in self.triggers:
            readings(trigger)


def detect(corpus: Corpus, settings: Settings, resources: Resources) -> Detection:
    if not (triggers := list(dict.fromkeys(settings.triggers))):
        raise DatalintError("it has no triggers; use `datalint find`, or list them in a copy of the rule")
    phrases = [readings(trigger) for trigger in triggers]
    marked, shown = fold(corpus, partial(_mark, corpus.fields, phrases), _merge, "Finding triggers")
    found = marked.partition_by("trigger", as_dict=True, include_key=False) if marked.height else {}
    findings = [
        _finding(triggers[index], phrases[index], rows, shown.filter(trigger=index)) for (index,), rows in found.items()
    ]
    notes = (f'no row holds "{trigger}"' for index, trigger in enumerate(triggers) if (index,) not in found)
    return Detection(findings, notes=tuple(notes))


def readings(trigger: str) -> list[Phrase]:
    """Its tokens as typed and with escapes read, since data can hold a backslash too."""
    phrases = []
    for text in dict.fromkeys([trigger, _ESCAPE.sub(_character, trigger)]):
        try:
            whole = text.encode("utf-16", "surrogatepass").decode("utf-16")  # JSON writes some characters as two
        except UnicodeError:
            raise DatalintError(f"the trigger {trigger!r} holds half a character, or is not UTF-8") from None
        tokens = Tokens.of(pl.DataFrame({"text": [whole]}), ["text"])
        if not (phrase := tokens.spell(1, len(tokens.words) - 1)):
            raise DatalintError("a trigger cannot be blank: spaces, tabs and line breaks only part the words")
        phrases.append(phrase)
    return phrases


def _character(escape: re.Match[str]) -> str:
    if not escape.lastindex:
        return " "
    code = int(escape[escape.lastindex], 16)
    return chr(code) if code <= 0x10FFFF else escape[0]


def _mark(fields: Sequence[str], phrases: Sequence[Sequence[Phrase]], batch: pl.DataFrame) -> Marked:
    """Each row once for each trigger, with the first field that holds it."""
    flat = [(index, phrase) for index, own in enumerate(phrases) for phrase in own]
    match, parts = Matcher([phrase for _, phrase in flat]), []
    for field in fields:
        candidates, holds = match(batch, [field])
        for column in np.flatnonzero(holds.any(axis=0)):
            (index, phrase), rows = flat[column], candidates.filter(holds[:, column])
            part = rows.select(*LOCATION, text=field, trigger=index)
            if "turns" in rows.columns:
                part = part.hstack(quoting.turns(rows.with_columns(rejoined(pl.col(field))), field, phrase))
            parts.append(part)
    if not parts:
        return pl.DataFrame(), pl.DataFrame()
    found = pl.concat(parts).unique(["trigger", "file", "row"], keep="first", maintain_order=True)
    return found.drop("text"), quoting.few(found, ["text"])


def _merge(results: Iterable[Marked]) -> Marked:
    marked, shown = [], pl.DataFrame()
    for rows, texts in results:
        if rows.height:
            marked.append(rows)
            shown = quoting.few(pl.concat([shown, texts], how="diagonal"), ["text"])
    return pl.concat(marked) if marked else pl.DataFrame(), shown


def _finding(trigger: str, phrases: Sequence[Phrase], rows: pl.DataFrame, shown: pl.DataFrame) -> Finding:
    examples = tuple(
        Example(**row, spans=quoting.spans(row["text"], phrases))
        for row in shown.drop("trigger").head(EXAMPLES).to_dicts()
    )
    files = rows["file"].n_unique()
    evidence = f"found in {files:,} {'file' if files == 1 else 'files'}, as whole words in any letter case"
    return Finding(trigger, None, evidence, rows, examples)
