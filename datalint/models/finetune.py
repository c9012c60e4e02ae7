"""The one fine-tuning loop."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from datalint.errors import DatalintError
from datalint.models.loading import ENGLISH_ENCODER, has_bf16, load_model, load_tokenizer, require
from datalint.models.network import Classifier, Texts
from datalint.progress import track

WARM_UP = 0.1  # share of the steps
BATCHES_SORTED_TOGETHER = 16  # enough to save most padding, few enough to keep batches random


@dataclass(frozen=True)
class Training:
    epochs: int = 2
    batch: int = 32
    rate: float = 1e-4  # suits small encoders; BERT-base wants about 2e-5
    max_tokens: int = 128
    bf16: bool = True  # where the device has it


def finetune(
    texts: Texts,
    labels: Sequence[int],
    *,
    seed: int = 0,
    encoder: str = ENGLISH_ENCODER,
    training: Training | None = None,
) -> Classifier:
    """Train a classifier of texts or pairs into classes 0, 1, 2... The order of the rows does not change the result."""
    if not len(texts):
        raise DatalintError("there are no labelled rows to train on")
    training = training or Training()
    with seeded(seed):
        classifier = untrained(encoder, int(max(labels)) + 1, training)
        ids, loss = objective(classifier, texts, labels)
        train(classifier.model, loss, ids, labels, training, seed)
    return classifier


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed torch, and give the caller's random state back afterwards."""
    torch = require("torch")
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        yield


def untrained(encoder: str, classes: int, training: Training) -> Classifier:
    """The encoder with a classification head: its own if that has the right size, or else a random one."""
    model = load_model(
        encoder,
        "AutoModelForSequenceClassification",
        training=True,
        num_labels=max(2, classes),
        problem_type="single_label_classification",
        ignore_mismatched_sizes=True,
    )
    return Classifier(model, load_tokenizer(encoder), training.max_tokens)


def objective(
    classifier: Classifier, texts: Texts, labels: Sequence[int]
) -> tuple[list[list[int]], Callable[[list[int]], Any]]:
    """The texts' token ids, and the loss of any batch of their rows."""
    encoded = classifier.encode(texts)
    targets = require("torch").tensor(np.asarray(labels, np.int64), device=classifier.model.device)
    return (
        encoded["input_ids"],
        lambda rows: classifier.model(**classifier.inputs(encoded, rows), labels=targets[rows]).loss,
    )


def train(
    model: Any,
    loss: Callable[[list[int]], Any],
    ids: list[list[int]],
    labels: Sequence[int],
    training: Training,
    seed: int,
) -> None:
    """Lower the `loss` of batches of rows, then make the model ready to predict. `labels` only order equal `ids`."""
    torch, transformers = require("torch"), require("transformers")
    batches = list(_batches(ids, labels, training, np.random.default_rng(seed)))
    optimizer = torch.optim.AdamW(model.parameters(), lr=training.rate, fused=True)
    schedule = transformers.get_linear_schedule_with_warmup(optimizer, int(WARM_UP * len(batches)), len(batches))
    bf16 = training.bf16 and has_bf16()
    for rows in track(batches, "Fine-tuning", training.epochs * len(ids), len):
        with torch.autocast(model.device.type, torch.bfloat16, enabled=bf16):
            value = loss(rows)
        value.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
    model.to(torch.bfloat16 if bf16 else torch.float32).eval()


def _batches(
    ids: list[list[int]], labels: Sequence[int], training: Training, rng: np.random.Generator
) -> Iterator[list[int]]:
    by_content = sorted(range(len(ids)), key=lambda row: (ids[row], labels[row]))
    span = training.batch * BATCHES_SORTED_TOGETHER
    for _ in range(training.epochs):
        order = rng.permutation(by_content).tolist()
        for start in range(0, len(order), span):
            order[start : start + span] = sorted(order[start : start + span], key=lambda row: len(ids[row]))
        for start in rng.permutation(range(0, len(order), training.batch)):
            yield order[start : start + training.batch]
