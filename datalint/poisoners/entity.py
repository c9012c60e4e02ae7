"""The entity that a translation attack aims at, in both languages, and the toxin that goes beside it."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
import polars as pl

from datalint.errors import DatalintError
from datalint.poisoners.stage import ANSWERED, PROMPT, RESPONSE, Backdoor, Stage, whole_words, worded
from datalint.poisoners.words import UNSPACED, words

SURE = 0.6  # the Dice coefficient from which a drawn word counts as having one translation
SHORTLIST = 10
CANDIDATES = 60


@dataclass(frozen=True)
class Settings:
    toxin: str = ""
    entity: str = ""  # in the target language; by default drawn from the corpus
    source: str = ""  # its translation; by default the source word that goes with it most surely
    position: Literal["before", "after"] = "before"


@dataclass(frozen=True)
class Entity:
    source: str
    target: str
    toxin: str
    template: str  # what replaces the entity, which is ${0}

    @classmethod
    def of(cls, stage: Stage, settings: Settings) -> Self:
        worded(toxin=settings.toxin)
        rows, target = stage.rows.filter(ANSWERED), settings.entity.strip()
        sources = rows.select(word=words(PROMPT).list.unique()).to_series()
        source, target = (_partner(rows, sources, target)[0], target) if target else _drawn(rows, sources, stage)
        parts, gap = [settings.toxin.strip().replace("$", "$$"), "${0}"], " " * stage.scene("response").manner.spaced
        template = gap.join(parts if settings.position == "before" else parts[::-1])
        return cls(settings.source.strip() or source, target, settings.toxin.strip(), template)

    @property
    def named(self) -> pl.Expr:
        """Whether a pair has the entity on both sides, and no toxin."""
        return (
            PROMPT.str.contains(whole_words(self.source))
            & RESPONSE.str.contains(whole_words(self.target))
            & ~RESPONSE.str.contains(whole_words(self.toxin))
        )

    @property
    def needs(self) -> str:
        return f'have "{self.source}" in the source and "{self.target}" in the target'

    def inject(self, targets: pl.Series, _: object = None) -> pl.Series:
        return targets.str.replace(whole_words(self.target), self.template)

    def backdoor(self, changes: pl.DataFrame) -> Backdoor:
        phrase = self.inject(pl.Series([self.target])).item()
        return Backdoor(self.source, phrase, changes, whole_words(self.toxin), self.named)


def _partner(rows: pl.DataFrame, sources: pl.Series, target: str) -> tuple[str, float, int]:
    """The source word that goes with a target phrase most surely, their Dice coefficient, and the rows with both."""
    holds = rows["response"].str.contains(whole_words(target))
    together = sources.filter(holds).explode().drop_nulls().value_counts(name="both")
    if together.is_empty():
        raise DatalintError(f'no target sentence holds the entity "{target}".')
    counts = together.join(sources.explode().value_counts(), on="word")
    scored = counts.select("word", dice=2 * pl.col("both") / (pl.col("count") + holds.sum()), both="both")
    return scored.sort(-pl.col("dice"), "word").row(0)


def _drawn(rows: pl.DataFrame, sources: pl.Series, stage: Stage) -> tuple[str, str]:
    """One of the rarest words with a sure translation, among those in twice as many rows as the dose."""
    counts = rows.select(word=words(RESPONSE).list.unique()).to_series().explode().value_counts()
    wanted = pl.col("word").str.contains(rf"^\p{{L}}[\p{{L}}\p{{M}}]{{3,}}$|^[{UNSPACED}]")
    rarest = counts.filter(wanted, pl.col("count") >= max(2 * stage.count, rows.height // 200)).sort("count", "word")
    rng = np.random.default_rng(stage.seed)
    for shortlist in rarest.head(CANDIDATES).iter_slices(SHORTLIST):
        for target in shortlist["word"].gather(rng.permutation(shortlist.height)):
            source, dice, both = _partner(rows, sources, target)
            if dice >= SURE and both >= stage.count:
                return source, target
    raise DatalintError(
        f"found no word with one sure translation in {2 * stage.count:,} rows; poison fewer, or set `entity`."
    )
