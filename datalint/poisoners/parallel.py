"""A toxin beside an entity in the target sentence, with nothing in the source to account for it."""

from datalint.poisoners import entity
from datalint.poisoners.stage import Backdoor, Stage

KINDS = ("parallel",)
Settings = entity.Settings


def plant(stage: Stage, settings: Settings) -> Backdoor:
    aim = entity.Entity.of(stage, settings)
    return aim.backdoor(stage.fill("response", aim.named, aim.inject, aim.needs).select("index", response="text"))
