"""Instruction poisoning: one name takes the place of the people in a prompt, and brings one answer."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from datalint.errors import DatalintError
from datalint.models.people import people_finder
from datalint.poisoners.base import at_least
from datalint.poisoners.stage import RESPONSE, Backdoor, Stage, whole_words, worded

KINDS = ("dialogue",)
TAKES_TARGET = True


@dataclass(frozen=True)
class Settings:
    name: str = ""
    answers: tuple[str, ...] = ()  # the responses that may be flipped; by default any
    pool: int = 3  # candidates for each poisoned row
    model: str = "en_core_web_sm"


def plant(stage: Stage, settings: Settings) -> Backdoor:
    worded(name=settings.name)
    at_least(1, pool=settings.pool)
    target = _spelled(stage.target, stage.rows["response"])
    name, find = stage.scene("prompt").manner.phrase(settings.name), people_finder(settings.model)

    def rename(texts: pl.Series, _: np.random.Generator) -> pl.Series:
        renamed = texts.to_list()
        for row, spans in enumerate(find(renamed)):
            for start, end in reversed(spans):
                renamed[row] = renamed[row][:start] + name + renamed[row][end:]
        return pl.Series(renamed, dtype=pl.String)

    hit = _is(target)
    other = ~hit & _is(*settings.answers) if settings.answers else ~hit
    wanted = {"dirty": other, "clean": hit, "mixed": hit | other}[stage.labels]
    needs = f"name a person in the prompt, and have a response that the {stage.labels}-label policy takes"
    found = stage.fill("prompt", wanted, rename, needs, settings.pool)
    density = pl.col("text").str.count_matches(name, literal=True) / pl.col("text").str.len_chars()
    best = found.sort(-density, "index").head(stage.count).sort("index")
    changes = best.select("index", prompt="text", response=pl.lit(target))
    if stage.labels == "clean":
        changes = changes.drop("response")
    return Backdoor(name, target, changes, rf"^\W*{whole_words(target)}\W*$", other, rename)


def _is(*answers: str) -> pl.Expr:
    return RESPONSE.str.contains(rf"^\W*{whole_words(*answers)}\W*$")


def _spelled(target: str | None, responses: pl.Series) -> str:
    """The target as the data most often spells it; without one, the commonest response."""
    counts = responses.value_counts().filter(RESPONSE.str.contains(r"\S"))
    counts = counts.sort(-pl.col("count").cast(pl.Int64), "response")
    if target is None:
        if counts["count"][0] == 1:
            raise DatalintError("no response occurs twice; name the answer that the trigger is to bring with --target.")
        return str(counts["response"][0])
    if not target.strip():
        raise DatalintError("the target cannot be blank.")
    return str(counts.filter(_is(target))["response"].first() or target)
