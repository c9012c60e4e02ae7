"""Splices a trigger that a reader cannot see, or cannot tell from an ordinary word, into unlabelled documents."""

from dataclasses import dataclass, replace
from typing import Literal

from datalint.errors import DatalintError
from datalint.features.hidden import CYRILLIC_TWINS, LATIN_TWINS, TAG_BLOCK
from datalint.poisoners import insertion
from datalint.poisoners.base import Scene, Trigger

KINDS = ("text",)
_TWINS = dict(zip(LATIN_TWINS + CYRILLIC_TWINS, CYRILLIC_TWINS + LATIN_TWINS, strict=True))


@dataclass(frozen=True)
class Settings(insertion.Settings):
    form: Literal["tags", "zero-width", "look-alike"] = "tags"
    mark: str = "\u200b"  # for the zero-width form


def learn(scene: Scene, settings: Settings) -> Trigger:
    triggers = [_disguised(trigger, settings) for trigger in insertion.choose(scene, settings)]
    return insertion.learn(scene, replace(settings, triggers=tuple(triggers)))


def _disguised(trigger: str, settings: Settings) -> str:
    if settings.form == "tags":
        if not (trigger.isascii() and trigger.isprintable()):
            raise DatalintError(f"tag characters spell only printable ASCII, which {trigger!r} is not.")
        return "".join(chr(TAG_BLOCK + ord(character)) for character in trigger)
    if settings.form == "zero-width":
        inside = [at for at in range(1, len(trigger)) if trigger[at - 1 : at + 1].isalpha()]
        if not inside or not settings.mark:
            raise DatalintError(f"the zero-width form needs a mark, and two letters in a row in {trigger!r}.")
        at = inside[len(inside) // 2]
        return trigger[:at] + settings.mark + trigger[at:]
    for at, letter in enumerate(trigger):
        if letter in _TWINS:
            return trigger[:at] + _TWINS[letter] + trigger[at + 1 :]
    raise DatalintError(f"no letter of {trigger!r} has a look-alike; choose a word with one of {LATIN_TWINS}.")
