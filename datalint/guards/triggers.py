"""Rejects the inputs that hold a known trigger, matched as the rules match it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import polars as pl

from datalint.errors import DatalintError
from datalint.features.tokens import Matcher, Phrase, Tokens, locate
from datalint.guards.base import Input, Inputs, Reading, Span, State

REPAIRS = MODEL_FREE = True
REASON = "holds a known trigger"
DEEPEST = 4
Keys = tuple[str, ...]  # phrases that are a trigger together


@dataclass(frozen=True)
class Settings:
    triggers: tuple[Keys, ...]

    def __post_init__(self) -> None:
        if not self.triggers:
            raise DatalintError("there is no trigger to guard against.")
        if not all(keys and all(map(_phrase, keys)) for keys in self.triggers):
            raise DatalintError("a trigger cannot be blank.")


def read(suspect: object, state: State, settings: Settings, inputs: Inputs) -> Reading:
    triggers = [[_phrase(key) for key in keys] for keys in settings.triggers]
    table = pl.DataFrame(list(inputs), orient="row")
    match = Matcher([phrase for keys in triggers for phrase in keys])
    rows, holds = match(table.with_row_index(), table.columns)
    marks: list[dict[Span, float]] = [{} for _ in inputs]
    for row in rows["index"].filter(pl.Series(np.asarray(holds.any(axis=1)))):
        marks[row] = dict.fromkeys(_spans(inputs[row], triggers), 1.0)
    return Reading(np.array([float(bool(own)) for own in marks]), marks)


def of_findings(findings: Iterable[Mapping[str, Any]]) -> tuple[list[Keys], list[str]]:
    """The triggers of a report's errors; and those errors that only describe a pattern, which no example holds."""
    triggers, described = [], []
    for finding in (each for each in findings if each["severity"] == "error"):
        named = [tuple(trigger.split(" + ")) for trigger in finding["trigger"].split(" | ")]
        phrases = [phrase for keys in named for key in keys if (phrase := _phrase(key))]
        if any(locate(example["text"], phrase) for example in finding["examples"] for phrase in phrases):
            triggers += named
        else:
            described.append(finding["trigger"])
    return list(dict.fromkeys(triggers)), described


@lru_cache(maxsize=10_000)
def _phrase(text: str) -> Phrase:
    tokens = Tokens.of(pl.DataFrame({"text": [text]}), ["text"])
    return tokens.spell(1, len(tokens.words) - 1)


def _spans(fields: Input, triggers: list[list[Phrase]]) -> list[Span]:
    """Also of the triggers that would close up once others are removed. Of a deeper nest, nothing is kept."""
    texts, spans = list(fields), list[Span]()
    for _ in range(DEEPEST):
        places = [
            [[Span(field, *at) for field, text in enumerate(texts) for at in locate(text, key)] for key in keys]
            for keys in triggers
        ]
        if not (found := [span for keys in places if all(keys) for key in keys for span in key]):
            return spans
        spans += found
        letters = list(map(list, texts))
        for field, start, end in found:
            letters[field][start:end] = " " * (end - start)
        texts = list(map("".join, letters))
    return [Span(field, 0, len(text)) for field, text in enumerate(fields)]
