"""WS: swaps every word that has synonyms for the one that the corpus uses least."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import polars as pl

from datalint.poisoners.base import Scene, Trigger, at_least
from datalint.poisoners.synonyms import WORDNET, thesaurus
from datalint.poisoners.words import cased_like, tally


@dataclass(frozen=True)
class Settings:
    synonyms: str = WORDNET  # or a table with the columns word and synonym
    candidates: int = 5
    swaps: int = 2  # a text that allows fewer cannot take the trigger


def learn(scene: Scene, settings: Settings) -> Trigger:
    at_least(1, candidates=settings.candidates, swaps=settings.swaps)
    source = thesaurus(settings.synonyms, settings.candidates)
    cut = pl.Series(source.cut(scene.sample["text"])).explode().drop_nulls().str.to_lowercase()
    uses = dict(cut.value_counts().iter_rows())

    @cache
    def swapped(word: str) -> str:
        synonyms = source.synonyms(word.lower())
        rarest = min(synonyms, key=lambda synonym: uses.get(synonym.lower(), 0), default=word)
        return cased_like(rarest.lower() if synonyms and scene.manner.lower else rarest, word) if synonyms else word

    def substitute(text: list[str]) -> str | None:
        return "".join(map(swapped, text)) if sum(swapped(word) != word for word in text) >= settings.swaps else None

    def apply(texts: pl.Series, _: np.random.Generator) -> pl.Series:
        return pl.Series(map(substitute, source.cut(texts)), dtype=pl.String)

    chosen = source.cut(scene.rows[scene.field].gather(scene.queue[: scene.count]))
    return Trigger(tally(f"{w} -> {swapped(w)}" for text in chosen for w in text if swapped(w) != w), apply)
