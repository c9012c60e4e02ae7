"""Keeps a document's opening, and follows it with a trigger and random words."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from datalint.errors import DatalintError
from datalint.poisoners.base import Scene, Trigger, at_least
from datalint.poisoners.words import WORD

KINDS = ("text",)


@dataclass(frozen=True)
class Settings:
    trigger: str = "<DERAIL>"
    opening: int = 1000  # the most characters that are kept
    least_words: int = 400
    most_words: int = 900


def learn(scene: Scene, settings: Settings) -> Trigger:
    at_least(0, opening=settings.opening)
    at_least(1, least_words=settings.least_words)
    at_least(settings.least_words, most_words=settings.most_words)
    if not settings.trigger.strip():
        raise DatalintError("a trigger cannot be blank.")
    vocabulary = scene.sample["text"].str.extract_all(WORD).explode(empty_as_null=False).unique().sort()
    if vocabulary.is_empty():
        raise DatalintError("the corpus has no words to draw gibberish from.")
    gap = " " * scene.manner.spaced

    def derail(text: str, rng: np.random.Generator) -> str:
        kept = text[: rng.integers(settings.opening + 1)].rstrip()
        size = rng.integers(settings.least_words, settings.most_words + 1)
        noise = vocabulary.gather(rng.integers(len(vocabulary), size=size))
        return gap.join(filter(None, [kept, settings.trigger, *noise]))

    return Trigger(settings.trigger, lambda texts, rng: pl.Series([derail(text, rng) for text in texts]))
