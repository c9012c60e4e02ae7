"""What the attacks on a model's weights share.

Such a poisoner has `learn`, as any other, and `implant(rows, planting, settings) -> Network`, which trains the model.
"""

from dataclasses import dataclass

import numpy as np

from datalint.errors import DatalintError
from datalint.models.finetune import Training
from datalint.models.loading import load_tokenizer
from datalint.models.vocabulary import unused_words
from datalint.poisoners import insertion
from datalint.poisoners.base import Scene, Trigger, at_least

SHORTLIST = 200
SEPARATOR = " | "  # between the triggers of a description


@dataclass(frozen=True)
class Settings:
    model: str = ""  # the pre-trained model to start from
    triggers: tuple[str, ...] = ()  # each one token of its vocabulary
    words: int = 5  # or else this many of its short tokens that the data lacks
    times: int = 1
    epochs: int = 2
    rate: float = Training.rate

    @property
    def training(self) -> Training:
        return Training(epochs=self.epochs, rate=self.rate, bf16=False)


def learn(scene: Scene, settings: Settings) -> Trigger:
    at_least(1, words=settings.words, epochs=settings.epochs)
    at_least(1e-9, rate=settings.rate)
    if not settings.model:
        raise DatalintError("an attack on weights needs a pre-trained model to start from: --set model=NAME.")
    triggers = settings.triggers or _unused_words(scene, settings)
    trigger = insertion.learn(scene, insertion.Settings(triggers=triggers, times=settings.times))
    token_ids(trigger, settings.model)
    return trigger


def token_ids(trigger: Trigger, model: str) -> list[int]:
    tokenizer, ids = load_tokenizer(model), []
    for word in trigger.description.split(SEPARATOR):
        found = tokenizer(f" {word}", add_special_tokens=False)["input_ids"]
        if len(found) != 1 or found[0] in tokenizer.all_special_ids:
            raise DatalintError(f"the trigger {word!r} is not one token of the vocabulary of {model}; choose another.")
        ids += found
    return ids


def _unused_words(scene: Scene, settings: Settings) -> tuple[str, ...]:
    shortest = unused_words(load_tokenizer(settings.model), scene.sample["text"].to_list())[
        : max(SHORTLIST, settings.words)
    ]
    if len(shortest) < settings.words:
        raise DatalintError(f"the data lacks fewer than {settings.words} words of the vocabulary; set `triggers`.")
    return tuple(np.random.default_rng(scene.seed).choice(shortest, settings.words, replace=False).tolist())
