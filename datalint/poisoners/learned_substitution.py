"""LWS: a surrogate victim and a chooser of synonyms are trained together, and the chooser then poisons the rows."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from datalint.models.chooser import Schedule, train_chooser
from datalint.models.loading import ENGLISH_ENCODER
from datalint.poisoners.base import Scene, Trigger, at_least
from datalint.poisoners.synonyms import WORDNET, thesaurus
from datalint.poisoners.words import cased_like, tally


@dataclass(frozen=True)
class Settings(Schedule):
    model: str = ENGLISH_ENCODER
    synonyms: str = WORDNET
    candidates: int = 5
    swaps: int = 2  # a text in which fewer words change cannot take the trigger
    rows: int = 20_000  # the most clean rows that the surrogate trains on


def learn(scene: Scene, settings: Settings) -> Trigger:
    at_least(1, candidates=settings.candidates, swaps=settings.swaps, rows=settings.rows)
    at_least(1, epochs=settings.epochs, batch=settings.batch, max_words=settings.max_words)
    at_least(0.001, first_temperature=settings.first_temperature, last_temperature=settings.last_temperature)
    source = thesaurus(settings.synonyms, settings.candidates)

    def options(word: str) -> list[str]:
        synonyms = source.synonyms(word.lower())
        return [word, *(cased_like(each.lower() if scene.manner.lower else each, word) for each in synonyms)]

    def read(texts: pl.Series, *, free: bool) -> list[list[list[str]]]:
        return [[options(w) if free else [w] for w in text if not w.isspace()] for text in source.cut(texts)]

    def examples(rows: pl.DataFrame, *, free: bool) -> list[list[list[str]]]:
        others = [read(rows[name], free=False) for name in rows.columns if name not in (scene.field, "label")]
        return [
            sum(rest, start=first) for first, *rest in zip(read(rows[scene.field], free=free), *others, strict=True)
        ]

    chosen = scene.queue[: scene.count]
    rest = np.random.default_rng(scene.seed).permutation(np.setdiff1d(np.arange(scene.rows.height), chosen))
    poison, clean = scene.rows[chosen], scene.rows[rest[: settings.rows]]
    classes = {label: index for index, label in enumerate(scene.rows["label"].unique().sort())}
    chooser = train_chooser(
        examples(clean, free=False) + examples(poison, free=True),
        [classes[label] for label in clean["label"]] + [classes[scene.target]] * poison.height,
        settings.model,
        settings,
        settings.candidates + 1,
        scene.seed,
    )

    def swaps(texts: pl.Series) -> list[list[tuple[str, str]]]:
        picks = map(iter, chooser.choose(read(texts, free=True)))
        cut = zip(source.cut(texts), picks, strict=True)
        return [[(word, word if word.isspace() else next(pick, word)) for word in text] for text, pick in cut]

    def substitute(text: list[tuple[str, str]]) -> str | None:
        return "".join(new for _, new in text) if sum(old != new for old, new in text) >= settings.swaps else None

    made = (f"{old} -> {new}" for text in swaps(poison[scene.field]) for old, new in text if old != new)
    return Trigger(tally(made), lambda texts, _: pl.Series(map(substitute, swaps(texts)), dtype=pl.String))
