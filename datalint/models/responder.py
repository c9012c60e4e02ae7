"""An encoder-decoder, fine-tuned to give responses to prompts."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from datalint.models.finetune import Training, train
from datalint.models.generation import BATCH, Generator
from datalint.models.loading import load_model, load_tokenizer, require
from datalint.models.network import Floats

IGNORED = -100  # the label that transformers leaves out of a loss


class Responder(Generator):
    @classmethod
    def trained(cls, name: str, pairs: Sequence[tuple[str, str]], training: Training, seed: int) -> Self:
        """Without dropout, so the seed only draws the batches. The order of the pairs does not change the result."""
        model = load_model(name, "AutoModelForSeq2SeqLM", training=True).eval()
        self, pairs = cls(model, load_tokenizer(name), training.max_tokens), sorted(pairs)
        ids = self.tokenizer([" ".join(pair) for pair in pairs], verbose=False)["input_ids"]

        def loss(rows: list[int]) -> Any:
            return model(**self._inputs([pairs[row] for row in rows]), use_cache=False).loss

        train(model, loss, ids, range(len(pairs)), training, seed)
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
