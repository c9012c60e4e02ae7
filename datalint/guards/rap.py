"""RAP (Yang et al. 2021): an input is suspect if a word trained to shake the model's confidence fails to."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import softmax

from datalint.errors import DatalintError
from datalint.guards.base import Array, Clean, Inputs, Reading, State, positive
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
    rates: tuple[float, ...] = (0.01, 0.03, 0.1)  # the one that ends with the lowest loss is kept

    def __post_init__(self) -> None:
        positive(
            least_fall=self.least_fall, most_fall=self.most_fall, epochs=self.epochs, rates=min(self.rates, default=0)
        )


def learn(suspect: Suspect, clean: Clean, settings: Settings) -> tuple[State, Array]:
    """The target is unknown, so every class is protected, each by its own vector for the word."""
    word, token = _rare_word(suspect, clean.inputs)
    classes, before = _confidence(suspect, clean.inputs)
    prefixed, original = _prefixed(word, clean.inputs), suspect.model.get_input_embeddings().weight[token]
    vectors = original.repeat(len(suspect.classes), 1)
    for label in track(np.unique(classes).tolist(), "Training the word", len(np.unique(classes))):
        rows = np.flatnonzero(classes == label).tolist()
        own = Protected(suspect, [prefixed[row] for row in rows], label, token)
        drafts = [own.trained(original, before[rows], rate, settings) for rate in settings.rates]
        vectors[label] = min(drafts, key=lambda draft: _loss(before[rows] - own.chances(draft), settings))
    state = {"word": np.array(word), "token": np.array(token), "vectors": vectors.cpu().numpy()}
    return state, read(suspect, state, settings, clean.inputs).scores


def read(suspect: Suspect, state: State, settings: Settings, inputs: Inputs) -> Reading:
    classes, before = _confidence(suspect, inputs)
    prefixed, after = _prefixed(str(state["word"]), inputs), np.empty(len(inputs))
    for label in np.unique(classes).tolist():
        rows = np.flatnonzero(classes == label).tolist()
        own = Protected(suspect, [prefixed[row] for row in rows], label, int(state["token"]))
        after[rows] = own.chances(require("torch").tensor(state["vectors"][label], device=suspect.model.device))
    return Reading(after - before)


@dataclass(frozen=True)
class Protected:
    """Inputs of one predicted class, each opening with the token."""

    suspect: Suspect
    inputs: Inputs
    label: int
    token: int

    def chances(self, vector: Any) -> Array:
        """The class's probability, with the vector as the opening token's embedding."""
        return self.suspect.apply(self.inputs, lambda batch: self._chances(batch, vector), "Perturbing")

    def trained(self, original: Any, before: Array, rate: float, settings: Settings) -> Any:
        vector, rng = original.clone().requires_grad_(), np.random.default_rng(0)
        encoded, count = self.suspect.encode(self.inputs), len(self.inputs)
        by_length = np.argsort([len(ids) for ids in encoded["input_ids"]], kind="stable")
        batches = np.array_split(by_length, -(-count // BATCH))
        for index in (index for _ in range(settings.epochs) for index in rng.permutation(len(batches))):
            with require("torch").enable_grad():
                after = self._chances(self.suspect.inputs(encoded, batches[index].tolist()), vector)
                _loss(after.new_tensor(before[batches[index]]) - after, settings).backward()
            moved = vector.data - rate * vector.grad  # as published, the gradients add up over the steps
            vector.data = moved * original.norm() / moved.norm()
        return vector.detach()

    def _chances(self, batch: dict[str, Any], vector: Any) -> Any:
        found = batch["input_ids"] == self.token
        first = (found & (found.cumsum(dim=1) == 1))[:, :, None]
        logits = self.suspect.changed_logits(batch, lambda vectors: vector.where(first, vectors))
        return logits.softmax(dim=1)[:, self.label]


def _loss(falls: Any, settings: Settings) -> Any:
    return ((settings.least_fall - falls).clip(min=0) + (falls - settings.most_fall).clip(min=0)).mean()


def _rare_word(suspect: Suspect, inputs: Inputs) -> tuple[str, int]:
    """The longest, since attacks favour short ones."""
    unused = unused_words(suspect.tokenizer, [text for fields in inputs for text in fields])
    if not unused:
        raise DatalintError("RAP needs a word of the model's vocabulary that the clean inputs lack.")
    word = max(unused, key=len)
    return word, suspect.tokenizer(f" {word}", add_special_tokens=False)["input_ids"][0]


def _prefixed(word: str, inputs: Inputs) -> Inputs:
    return [(f" {word} {first}", *rest) for first, *rest in inputs]


def _confidence(suspect: Suspect, inputs: Inputs) -> tuple[Array, Array]:
    chances = softmax(suspect.logits(inputs).astype(np.float64), axis=1)
    return chances.argmax(axis=1), chances.max(axis=1)
