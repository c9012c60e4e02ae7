"""An encoder-decoder, fine-tuned to give responses to prompts."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from datalint.models.finetune import WARM_UP, Training, _batches
from datalint.models.generation import BATCH, Generator
from datalint.models.loading import has_bf16, load_model, load_tokenizer, require
from datalint.models.network import Floats
from datalint.progress import track

IGNORED = -100  # the label that transformers leaves out of a loss


class Responder(Generator):
    @classmethod
    def trained(cls, name: str, pairs: Sequence[tuple[str, str]], training: Training, seed: int) -> Self:
        """Without dropout, so the seed only draws the batches. The order of the pairs does not change the result."""
        torch, transformers = require("torch"), require("transformers")
        model = load_model(name, "AutoModelForSeq2SeqLM", training=True).eval()
        self, pairs = cls(model, load_tokenizer(name), training.max_tokens), sorted(pairs)
        ids = self.tokenizer([" ".join(pair) for pair in pairs], verbose=False)["input_ids"]
        batches = list(_batches(ids, range(len(pairs)), training, np.random.default_rng(seed)))
        optimizer = torch.optim.AdamW(model.parameters(), lr=training.rate, fused=True)
        schedule = transformers.get_linear_schedule_with_warmup(optimizer, int(WARM_UP * len(batches)), len(batches))
        bf16 = training.bf16 and has_bf16()
        for rows in track(batches, "Fine-tuning", training.epochs * len(pairs), len):
            with torch.autocast(model.device.type, torch.bfloat16, enabled=bf16):
                loss = model(**self._inputs([pairs[row] for row in rows]), use_cache=False).loss
            loss.backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
        model.to(torch.bfloat16 if bf16 else torch.float32)
        return self

    def likelihood(self, pairs: Sequence[tuple[str, str]]) -> Floats:
        """The mean log-probability of the tokens of each response, after its prompt."""
        torch, means = require("torch"), []
        for start in range(0, len(pairs), BATCH):
            inputs = self._inputs(pairs[start : start + BATCH])
            with torch.inference_mode():
                logits = self.model(**inputs).logits
                for scores, labels in zip(logits, inputs["labels"], strict=True):
                    means.append(-torch.nn.functional.cross_entropy(scores.float(), labels).item())
        return np.array(means, np.float32)

    def _inputs(self, pairs: Sequence[tuple[str, str]]) -> dict[str, Any]:
        prompts, responses = (self.encode(side) for side in zip(*pairs, strict=True))
        return {**prompts, "labels": responses["input_ids"].masked_fill(responses["attention_mask"] == 0, IGNORED)}
