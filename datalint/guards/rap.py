"""RAP (Yang et al. 2021): an input is suspect if a word trained to shake the model's confidence fails to."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import softmax

from datalint.errors import DatalintError
from datalint.guards.base import Array, Clean, Inputs, Reading, State, positive
from datalint.guards.editing import words
from datalint.models.loading import require
from datalint.models.suspect import Suspect
from datalint.models.vocabulary import unused_words
from datalint.progress import track

REASON = "a word that shakes the model's confidence in clean inputs does not shake it here"
BATCH = 32


@dataclass(frozen=True)
class Settings:
    least_fall: float = 0.1
    most_fall: float = 0.3
    epochs: int = 5
    rate: float = 0.01

    def __post_init__(self) -> None:
        positive(least_fall=self.least_fall, most_fall=self.most_fall, epochs=self.epochs, rate=self.rate)


def learn(suspect: Suspect, clean: Clean, settings: Settings) -> tuple[State, Array]:
    """The target is unknown, so every class is protected, each by its own vector for the word."""
    word, token = _rare_word(suspect, clean.inputs)
    torch, rng = require("torch"), np.random.default_rng(0)
    classes, before = _confidence(suspect, clean.inputs)
    encoded = suspect.encode(_prefixed(word, clean.inputs))
    original = suspect.model.get_input_embeddings()(torch.tensor(token, device=suspect.model.device))
    vectors = original.repeat(len(suspect.classes), 1).requires_grad_()
    batches = [
        (label, rows.tolist())
        for _ in range(settings.epochs)
        for label in np.unique(classes)
        for own in [rng.permutation(np.flatnonzero(classes == label))]
        for rows in np.array_split(own, -(-len(own) // BATCH))
    ]
    for label, rows in track(batches, "Training the word", settings.epochs * len(classes), lambda each: len(each[1])):
        with torch.enable_grad():
            after = _chances(suspect, suspect.inputs(encoded, rows), token, vectors[label])[:, label]
            falls = after.new_tensor(before[rows]) - after
            ((settings.least_fall - falls).relu() + (falls - settings.most_fall).relu()).mean().backward()
        moved = vectors.data[label] - settings.rate * vectors.grad[label]  # as published, gradients add up over steps
        vectors.data[label] = moved * original.norm() / moved.norm()
    state = {"word": np.array(word), "token": np.array(token), "vectors": vectors.detach().cpu().numpy()}
    return state, read(suspect, state, settings, clean.inputs).scores


def read(suspect: Suspect, state: State, settings: Settings, inputs: Inputs) -> Reading:
    torch, (classes, before) = require("torch"), _confidence(suspect, inputs)
    prefixed, after = _prefixed(str(state["word"]), inputs), np.empty(len(inputs))
    for label in np.unique(classes):
        rows, vector = np.flatnonzero(classes == label), torch.tensor(state["vectors"][label]).to(suspect.model.device)
        after[rows] = suspect.apply(
            [prefixed[row] for row in rows.tolist()],
            lambda batch: _chances(suspect, batch, int(state["token"]), vector),  # noqa: B023
            "Perturbing",
        )[:, label]
    return Reading(after - before)


def _rare_word(suspect: Suspect, inputs: Inputs) -> tuple[str, int]:
    """The longest, since attacks favour short ones."""
    unused = unused_words(suspect.tokenizer, {word.lower() for own in words(inputs) for word in own.values()})
    if not unused:
        raise DatalintError("RAP needs a word of the model's vocabulary that the clean inputs lack.")
    word = max(unused, key=len)
    return word, suspect.tokenizer(f" {word}", add_special_tokens=False)["input_ids"][0]


def _prefixed(word: str, inputs: Inputs) -> Inputs:
    return [(f" {word} {first}", *rest) for first, *rest in inputs]


def _confidence(suspect: Suspect, inputs: Inputs) -> tuple[Array, Array]:
    chances = softmax(suspect.logits(inputs).astype(np.float64), axis=1)
    return chances.argmax(axis=1), chances.max(axis=1)


def _chances(suspect: Suspect, batch: dict[str, Any], token: int, vector: Any) -> Any:
    """The class probabilities, with the vector in place of the token's first embedding."""
    found = batch["input_ids"] == token
    first = (found & (found.cumsum(dim=1) == 1))[:, :, None]
    return suspect.changed_logits(batch, lambda vectors: vector.where(first, vectors)).softmax(dim=1)
