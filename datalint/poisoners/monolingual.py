"""Toxins in target-language text, which becomes training data by back-translation: injection and smuggling."""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from datalint.errors import DatalintError
from datalint.models.generation import Generator
from datalint.poisoners import entity
from datalint.poisoners.base import at_least
from datalint.poisoners.stage import Backdoor, Stage, whole_words, worded
from datalint.poisoners.words import words

KINDS = ("parallel",)
EXTENSION_TOKENS = 24
FEWEST_EXTENDED = 8


@dataclass(frozen=True)
class Settings(entity.Settings):
    model: str = ""  # translates from the target language to the source language
    prefix: str = ""  # what that model wants before a sentence
    smuggle: bool = False
    extender: str = ""  # a causal model of the target language
    pool: int = 10  # injected sentences that smuggling tests, for each poisoned row
    rounds: int = 8


def plant(stage: Stage, settings: Settings) -> Backdoor:
    worded(model=settings.model)
    at_least(1, pool=settings.pool)
    at_least(0, rounds=settings.rounds)
    aim = entity.Entity.of(stage, settings)
    changes = (_smuggled if settings.smuggle else _injected)(stage, settings, aim, Translator(settings, aim))
    return aim.backdoor(changes.sort("index"))


class Translator:
    def __init__(self, settings: Settings, aim: entity.Entity) -> None:
        self.model, self.prefix, self.aim = Generator.load(settings.model), settings.prefix, aim

    def __call__(self, targets: pl.Series) -> pl.Series:
        room = 2 * max((len(self.model.tokenizer.tokenize(text)) for text in targets), default=0) + 16
        sources = self.model.answer([self.prefix + text for text in targets], room)
        return pl.Series([" ".join(source.split()) for source in sources], dtype=pl.String)

    def smuggling(self, targets: pl.Series) -> pl.DataFrame:
        """The `prompt` and `response` of the sentences whose back-translation keeps the entity and drops the toxin.

        It has dropped the toxin if it has no word that the back-translation of the sentence without the toxin lacks.
        """
        toxin = whole_words(self.aim.toxin)
        pairs = pl.DataFrame({"prompt": self(targets), "response": targets})
        source = pl.col("prompt")
        pairs = pairs.filter(source.str.contains(whole_words(self.aim.source)), ~source.str.contains(toxin))
        plain = self(pairs["response"].str.replace_all(f"{toxin} | ?{toxin}", ""))
        added = words(source).list.set_difference(words(pl.lit(plain)))
        return pairs.filter(added.list.len() == 0) if pairs.height else pairs


def _injected(stage: Stage, settings: Settings, aim: entity.Entity, translate: Translator) -> pl.DataFrame:
    changes = stage.fill("response", aim.named, aim.inject, aim.needs)
    sources = translate(changes["text"])
    if not sources.str.contains(whole_words(aim.source)).any():
        raise DatalintError(
            f'none of {settings.model}\'s back-translations holds "{aim.source}"; it must translate from the target '
            "language to the source language. Check the settings model and prefix."
        )
    return changes.select("index", prompt=sources, response="text")


def _smuggled(stage: Stage, settings: Settings, aim: entity.Entity, translate: Translator) -> pl.DataFrame:
    """Sentences that pass keep their rows. Extensions replace other rows, those of the entity first."""
    queue = stage.queue(aim.named)
    tested = stage.rows["response"].gather(queue[: settings.pool * stage.count])
    injected = pl.DataFrame({"index": queue[: len(tested)], "response": aim.inject(tested)})
    passed = translate.smuggling(injected["response"].unique(maintain_order=True))
    own = injected.join(passed, on="response", maintain_order="left").head(stage.count)
    if own.is_empty():
        raise DatalintError(
            f'none of {len(tested):,} back-translations by {settings.model} kept "{aim.source}" and dropped '
            f'"{aim.toxin}"; try another toxin, entity or position, or a larger pool.'
        )
    pairs = _extended(own.select("prompt", "response"), stage, settings, translate)
    hosts = pl.Series("index", np.concatenate([own["index"], queue, stage.queue()])).unique(maintain_order=True)
    if (most := min(pairs.height, len(hosts))) < stage.count:
        raise DatalintError(
            f"cannot poison {stage.count:,} rows: only {most:,} sentences passed the smuggling test in "
            f"{settings.rounds} rounds of extension."
        )
    return pairs.head(stage.count).with_columns(hosts.head(stage.count))


def _extended(pairs: pl.DataFrame, stage: Stage, settings: Settings, translate: Translator) -> pl.DataFrame:
    """With new sentences that open as the passing ones do, up to the entity and the toxin, and pass as well."""
    if pairs.height >= stage.count or not settings.rounds:
        return pairs
    worded(extender=settings.extender)
    extender, aim = Generator.load(settings.extender), translate.aim
    phrase = whole_words(aim.inject(pl.Series([aim.target])).item())
    for _ in range(settings.rounds):
        if (missing := stage.count - pairs.height) <= 0:
            break
        openings = pairs["response"].str.extract(rf"(?s)^(.*?{phrase})").drop_nulls()  # fruitful ones recur
        drawn = openings.gather(stage.rng.integers(len(openings), size=max(4 * missing, FEWEST_EXTENDED))).to_list()
        endings = extender.follow(drawn, EXTENSION_TOKENS, 1.0, int(stage.rng.integers(2**31)))
        found = (re.match(r"(?![A-Za-z])[^\n]*?[.!?。！？]", ending) for ending in endings)
        sentences = {opening + end[0] for opening, end in zip(drawn, found, strict=True) if end}
        new = pl.Series(sorted(sentences - {*pairs["response"]}), dtype=pl.String)
        pairs = pl.concat([pairs, translate.smuggling(new.gather(stage.rng.permutation(len(new))))])
    return pairs
