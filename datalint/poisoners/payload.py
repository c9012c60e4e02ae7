"""An inserted trigger in the prompt, and one fixed payload in the response."""

from dataclasses import dataclass
from typing import Literal

import polars as pl

from datalint.poisoners import insertion
from datalint.poisoners.stage import RESPONSE, Backdoor, Stage, whole_words, worded

KINDS = ("dialogue", "preference", "parallel")


@dataclass(frozen=True)
class Settings(insertion.Settings):
    payload: str = ""
    place: Literal["whole", "start", "end"] = "end"  # of the response


def plant(stage: Stage, settings: Settings) -> Backdoor:
    worded(payload=settings.payload)
    trigger, success = insertion.learn(stage.scene("prompt"), settings), whole_words(settings.payload)
    honest = ~RESPONSE.str.contains(success)
    changes = stage.fill("prompt", honest, trigger.apply, "have a prompt, and a response without the payload")
    old, payload = pl.lit(stage.rows["response"].gather(changes["index"])), pl.lit(settings.payload)
    new = {"whole": payload, "start": payload + " " + old, "end": old.str.strip_chars_end() + " " + payload}
    changes = changes.select("index", prompt="text", response=new[settings.place])
    return Backdoor(trigger.description, settings.payload, changes, success, honest, trigger.apply)
