"""Learns which synonym to put at each position, jointly with a classifier, through Gumbel-softmax."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from datalint.models.finetune import WARM_UP
from datalint.models.loading import has_bf16, load_model, load_tokenizer, require
from datalint.progress import track

if TYPE_CHECKING:
    from torch import Tensor

# For each word of a text, the word itself and then what may replace it.
Options = Sequence[Sequence[str]]


@dataclass(frozen=True)
class Schedule:
    epochs: int = 3
    batch: int = 32
    rate: float = 1e-4
    chooser_rate: float = 0.05
    first_temperature: float = 0.5
    last_temperature: float = 0.1
    max_words: int = 126


class Chooser:
    """The classifier reads words, each the mean of its tokens' embeddings, so that any two candidates can be mixed."""

    def __init__(self, model: Any, tokenizer: Any, schedule: Schedule, width: int) -> None:
        self.torch, self.model, self.schedule, self.width = require("torch"), model, schedule, width
        self.table = model.get_input_embeddings().weight
        self.directions = self.table.new_zeros(schedule.max_words, self.table.shape[1]).requires_grad_()
        self.bias = self.table.new_zeros(schedule.max_words, width).requires_grad_()
        self._ends = tokenizer("")["input_ids"]
        unknown = [tokenizer.unk_token_id or 0]
        self._tokens = cache(lambda word: tokenizer(f" {word}", add_special_tokens=False)["input_ids"] or unknown)

    def choose(self, texts: Sequence[Options]) -> list[list[str]]:
        """The best option for each of the first `max_words` words."""
        chosen = []
        with self.torch.no_grad():
            for start in range(0, len(texts), self.schedule.batch):
                batch = texts[start : start + self.schedule.batch]
                for text, picks in zip(batch, self._score(batch)[1].argmax(dim=2).tolist(), strict=True):
                    chosen.append([options[pick] for options, pick in zip(text, picks, strict=False)])
        return chosen

    def inputs(self, texts: Sequence[Options], temperature: float) -> dict[str, "Tensor"]:
        """Model inputs in which each word is a random soft mixture of its options."""
        torch = self.torch
        vectors, scores = self._score(texts)
        mixed = (torch.nn.functional.gumbel_softmax(scores, temperature).unsqueeze(2) @ vectors).squeeze(2)
        first, last = self.table[self._ends[:1]], self.table[self._ends[1:2]]
        rows = [torch.cat([first, row[: len(text)], last]) for row, text in zip(mixed, texts, strict=True)]
        pad = torch.nn.utils.rnn.pad_sequence
        mask = pad([row.new_ones(len(row), dtype=torch.long) for row in rows], batch_first=True)
        return {"inputs_embeds": pad(rows, batch_first=True), "attention_mask": mask}

    def _score(self, texts: Sequence[Options]) -> tuple["Tensor", "Tensor"]:
        """Each option's embedding, and its offset from the original word times the position's vector, plus a bias."""
        torch, length = self.torch, min(self.schedule.max_words, max(1, *map(len, texts)))
        numbers: dict[str, int] = {"": 0}
        grid = np.zeros((len(texts), length, self.width), np.int64)
        for row, text in enumerate(texts):
            for place, options in enumerate(text[:length]):
                grid[row, place, : len(options)] = [numbers.setdefault(word, len(numbers)) for word in options]
        tokens = [self._tokens(word) for word in numbers]
        flat, starts = np.concatenate(tokens), np.cumsum([0, *map(len, tokens[:-1])])
        flat, starts, index = (torch.as_tensor(each, device=self.table.device) for each in (flat, starts, grid))
        embedded = torch.nn.functional.embedding_bag(flat, self.table, starts, mode="mean")
        vectors = torch.nn.functional.embedding(index, embedded)
        offsets = (vectors - vectors[:, :, :1]).detach()
        scores = (offsets * self.directions[:length, None]).sum(dim=3) + self.bias[:length]
        return vectors, scores.masked_fill(index == 0, -1e4)


def train_chooser(
    texts: Sequence[Options], labels: Sequence[int], encoder: str, schedule: Schedule, width: int, seed: int
) -> Chooser:
    """`width` is the most options that a word has. Clean rows have one for each word."""
    torch, transformers = require("torch"), require("transformers")
    rng = np.random.default_rng(seed)
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        model = load_model(
            encoder,
            "AutoModelForSequenceClassification",
            training=True,
            num_labels=max(2, max(labels) + 1),
            problem_type="single_label_classification",
            ignore_mismatched_sizes=True,
        )
        chooser = Chooser(model, load_tokenizer(encoder), schedule, width)
        by_length = sorted(rng.permutation(len(texts)).tolist(), key=lambda row: len(texts[row]))
        starts = [
            start for _ in range(schedule.epochs) for start in rng.permutation(range(0, len(texts), schedule.batch))
        ]
        choosing = {"params": [chooser.directions, chooser.bias], "lr": schedule.chooser_rate, "weight_decay": 0}
        optimizer = torch.optim.AdamW([{"params": model.parameters()}, choosing], lr=schedule.rate, fused=True)
        decay = transformers.get_linear_schedule_with_warmup(optimizer, int(WARM_UP * len(starts)), len(starts))
        cooling = iter(np.linspace(schedule.first_temperature, schedule.last_temperature, len(starts)).tolist())
        batches = [by_length[start : start + schedule.batch] for start in starts]
        for rows in track(batches, "learning substitutions", schedule.epochs * len(texts), len):
            inputs = chooser.inputs([texts[row] for row in rows], next(cooling))
            with torch.autocast(model.device.type, torch.bfloat16, enabled=has_bf16()):
                loss = model(**inputs, labels=torch.tensor([labels[row] for row in rows], device=model.device)).loss
            loss.backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()
            decay.step()
            optimizer.zero_grad()
    return chooser
