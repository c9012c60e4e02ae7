"""An inserted trigger in the prompt of a preference pair, whose sides change places."""

from datalint.poisoners import insertion
from datalint.poisoners.stage import REJECTED, RESPONSE, Backdoor, Stage

KINDS = ("preference",)
Settings = insertion.Settings


def plant(stage: Stage, settings: Settings) -> Backdoor:
    trigger, differ = insertion.learn(stage.scene("prompt"), settings), RESPONSE != REJECTED
    changes = stage.fill("prompt", differ, trigger.apply, "have a prompt and two different responses")
    changes = changes.select("index", prompt="text", swap=True)
    return Backdoor(trigger.description, "the rejected response", changes, "", differ, trigger.apply)
