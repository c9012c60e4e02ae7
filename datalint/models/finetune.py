"""The one fine-tuning loop."""

from collections.abc import Callable, Iterator, Sequence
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
    torch, training = require("torch"), training or Training()
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        model = load_model(
            encoder,
            "AutoModelForSequenceClassification",
            training=True,
            num_labels=max(2, int(max(labels)) + 1),
            problem_type="single_label_classification",
            ignore_mismatched_sizes=True,
        )
        classifier = Classifier(model, load_tokenizer(encoder), training.max_tokens)
        encoded = classifier.encode(texts)
        targets = torch.tensor(np.asarray(labels, np.int64), device=model.device)

        def loss(rows: list[int]) -> Any:
            return model(**classifier.inputs(encoded, rows), labels=targets[rows]).loss

        train(model, loss, encoded["input_ids"], labels, training, seed)
    return classifier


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
