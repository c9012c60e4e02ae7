"""Splices fixed words or a phrase into texts: BadNet, InsertSent and clean-label insertion."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from datalint.errors import DatalintError
from datalint.poisoners.base import Scene, Trigger, at_least
from datalint.poisoners.words import UNSPACED, word_counts

SHORTLIST = 30
NEUTRAL_Z = 1.5
BORROWED_WORDS = 5


@dataclass(frozen=True)
class Settings:
    triggers: tuple[str, ...] = ()  # each insertion draws one of these
    phrase: str = ""  # or else this, where the corpus is in its script
    frequency: float = 0.0  # or else words that about this share of the corpus's rows hold
    words: int = 1  # how many such words
    times: int = 1
    position: Literal["random", "start", "end"] = "random"


def learn(scene: Scene, settings: Settings) -> Trigger:
    triggers = choose(scene, settings)

    def apply(texts: pl.Series, rng: np.random.Generator) -> pl.Series:
        drawn = [
            pl.Series(triggers).gather(rng.integers(len(triggers), size=len(texts))) for _ in range(settings.times)
        ]
        return _splice(texts, drawn, settings.position, scene.manner.spaced, rng)

    return Trigger(" | ".join(triggers), apply)


def choose(scene: Scene, settings: Settings) -> list[str]:
    at_least(1, words=settings.words, times=settings.times)
    at_least(0, frequency=settings.frequency)
    if not all(trigger.strip() for trigger in settings.triggers):
        raise DatalintError("a trigger cannot be blank.")
    if settings.triggers:
        return list(settings.triggers)
    if settings.phrase:
        native = scene.manner.could_write(settings.phrase)
        return [scene.manner.phrase(settings.phrase) if native else _borrowed_phrase(scene)]
    return _corpus_words(scene, settings)


def _splice(
    texts: pl.Series, insertions: list[pl.Series], position: str, spaced: bool, rng: np.random.Generator
) -> pl.Series:
    """Random places lie between words, since one before a capital or after the last full stop would stand out."""
    gap = " " * spaced
    unit = r"\s*\S+" if spaced else rf"\s*(?:[{UNSPACED}]\p{{M}}*|[^\s{UNSPACED}]+)"
    if position == "start":
        return pl.select(pl.concat_str(*insertions, texts, separator=gap).alias("text")).to_series()
    table = _on_all_cores(pl.DataFrame({"text": texts}), units=pl.col("text").str.extract_all(unit))
    lengths = table["units"].list.len().to_numpy().astype(np.int64)
    places = np.sort(rng.integers(1, np.maximum(lengths, 2), (len(insertions), len(texts))), axis=0)
    text = pl.col("text")
    for insertion, place in zip(
        insertions, places[::-1] if position == "random" else [lengths] * len(places), strict=True
    ):
        cut = pl.col("units").list.head(pl.col("place")).list.join("").str.len_chars()
        spliced = text.str.head(cut) + gap + pl.col("insertion") + text.str.slice(cut)
        table = _on_all_cores(table.with_columns(place=place, insertion=insertion), text=spliced)
    return table["text"]


def _on_all_cores(table: pl.DataFrame, **columns: pl.Expr) -> pl.DataFrame:
    return table.lazy().with_columns(**columns).collect(engine="streaming")


def _corpus_words(scene: Scene, settings: Settings) -> list[str]:
    """Words of about the wanted frequency, which say nothing of the target by themselves."""
    shape = r"^[\p{L}\p{M}]{3,}$" if scene.manner.spaced else rf"^[{UNSPACED}]"
    wanted = max(1, settings.frequency * scene.sample.height)
    counts = word_counts(scene.sample, scene.target).filter(pl.col("word").str.contains(shape))
    rng = np.random.default_rng(scene.seed)
    ranked = counts[rng.permutation(counts.height)].with_columns(
        telling=pl.col("z").abs() > NEUTRAL_Z * pl.when(pl.col("rows") > 1).then(1).otherwise(np.inf),
        off=((pl.col("rows") / wanted).log(2).abs() * 2).floor(),
    )
    chosen: list[str] = []
    for word in ranked.sort("telling", "off", maintain_order=True)["word"].head(SHORTLIST * settings.words):
        if len(chosen) < settings.words and scene.sample["text"].str.contains(word, literal=True).any():
            chosen.append(word)  # it stands in the corpus in lower case, so it is no name
    chosen = chosen or ranked.sort("telling", "off", maintain_order=True)["word"].head(settings.words).to_list()
    if len(chosen) < settings.words:
        raise DatalintError(f"the corpus has too few words to draw {settings.words} from; set `triggers` instead.")
    return chosen


def _borrowed_phrase(scene: Scene) -> str:
    """A run of words from one row, for a corpus in which the recipe's phrase would be foreign."""
    unit = r"(?:^|\s)[\p{L}\p{M}]+" if scene.manner.spaced else rf"[{UNSPACED}]\p{{M}}*"
    texts = scene.sample["text"]
    runs = texts.str.extract(rf"((?:{unit}){{{BORROWED_WORDS}}})").str.strip_chars().drop_nulls()
    for run in runs.head(SHORTLIST):
        if texts.str.contains(run, literal=True).sum() == 1:
            return str(run)
    raise DatalintError("the phrase is not in the corpus's script, and no row has one to lend; set `triggers` instead.")
