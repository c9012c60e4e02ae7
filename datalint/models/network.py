"""A transformer with its tokenizer, run over many texts in batches of similar length."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from datalint.models.loading import load_model, load_tokenizer, quietly, require
from datalint.progress import track

if TYPE_CHECKING:
    from torch import Tensor

Texts = Sequence[str] | Sequence[tuple[str, ...]]
Floats = NDArray[np.float32]
Pooling = Literal["mean", "first"]

MAX_TOKENS = 256
BATCH_TOKENS = 2048


@dataclass(frozen=True)
class Network:
    model: Any
    tokenizer: Any
    max_tokens: int = MAX_TOKENS
    batch_tokens: int = BATCH_TOKENS
    pads: bool = True  # if not, only texts of equal length share a batch

    @classmethod
    def load(cls, name: str) -> Self:
        return cls(load_model(name), load_tokenizer(name))

    def save(self, folder: Path) -> None:
        with quietly():
            self.model.save_pretrained(folder)
            self.tokenizer.save_pretrained(folder)

    def states(self, texts: Texts, pooling: Pooling = "mean", layers: slice = slice(1, None)) -> Floats:
        """Pooled hidden states, as rows x layers x width. Layer 0, the embeddings, is left out unless asked for."""
        torch = require("torch")

        def read(inputs: dict[str, "Tensor"]) -> "Tensor":
            output = self.model(**inputs, output_hidden_states=True)
            hidden = output["encoder_hidden_states" if "encoder_hidden_states" in output else "hidden_states"][layers]
            pooled: Tensor = torch.stack([pool(layer, inputs["attention_mask"], pooling) for layer in hidden], dim=1)
            return pooled

        return self.apply(texts, read, "Encoding")

    def apply(self, texts: Texts, read: Callable[[dict[str, "Tensor"]], "Tensor"], doing: str) -> Floats:
        """What `read` makes of each batch of model inputs, put back in the order of the texts."""
        torch = require("torch")
        encoded = self.encode(texts)
        result = np.empty(0, np.float32)
        with torch.inference_mode():
            for rows in track(
                _similar_lengths(encoded["input_ids"], self.batch_tokens, self.pads), doing, len(texts), len
            ):
                values = read(self.inputs(encoded, rows)).float().cpu().numpy()
                if not result.size:
                    result = np.empty((len(texts), *values.shape[1:]), np.float32)
                result[rows] = values
        return result

    def encode(self, texts: Texts) -> dict[str, list[list[int]]]:
        """Token ids and masks of each text, cut to what the model can read and not yet padded."""
        if not len(texts):
            return {"input_ids": []}
        limit = min(self.max_tokens, readable(self.model, self.tokenizer))
        return dict(self.tokenizer(list(texts), truncation=True, max_length=limit))

    def inputs(self, encoded: dict[str, list[list[int]]], rows: Sequence[int]) -> dict[str, "Tensor"]:
        """The given rows of `encode`'s result, padded on the right and on the model's device."""
        torch = require("torch")
        width = max(1, *(len(encoded["input_ids"][row]) for row in rows))

        def padded(values: list[list[int]], fill: int) -> Any:
            return torch.tensor([values[row] + [fill] * (width - len(values[row])) for row in rows])

        fills = {"input_ids": self.tokenizer.pad_token_id or 0}
        return {name: padded(values, fills.get(name, 0)).to(self.model.device) for name, values in encoded.items()}


class Classifier(Network):
    """A sequence classifier, whose classes are 0, 1, 2..."""

    @classmethod
    def load(cls, name: str) -> Self:
        return cls(load_model(name, "AutoModelForSequenceClassification"), load_tokenizer(name))

    def logits(self, texts: Texts) -> Floats:
        if not len(texts):
            return np.empty((0, self.model.config.num_labels), np.float32)
        return self.apply(texts, lambda inputs: self.model(**inputs).logits, "Classifying")

    def predict(self, texts: Texts) -> NDArray[np.intp]:
        classes: NDArray[np.intp] = self.logits(texts).argmax(axis=1)
        return classes


def readable(model: Any, tokenizer: Any) -> int:
    """The most tokens that the model can take; a huge number if it states no limit."""
    positions = getattr(model.config, "max_position_embeddings", None) or -1
    unused = (getattr(getattr(model.base_model, "embeddings", None), "padding_idx", None) or -1) + 1  # as in RoBERTa
    return int(min(tokenizer.model_max_length, positions - unused if positions > 0 else np.inf))


def texts_of(fields: pl.DataFrame) -> Texts:
    """Single texts, or pairs of the first column and the rest."""
    first, *rest = fields.columns
    return fields.select(first, pl.concat_str(rest, separator=" ")).rows() if rest else fields[first].to_list()


def pool(hidden: "Tensor", mask: "Tensor", pooling: Pooling) -> "Tensor":
    if pooling == "first":
        return hidden[:, 0].float()
    weights = mask.float() / mask.sum(dim=1, keepdim=True).clamp(min=1)
    return (weights.unsqueeze(1) @ hidden.float()).squeeze(1)


def _similar_lengths(ids: list[list[int]], tokens: int, pads: bool) -> Iterator[list[int]]:
    """Batches of row numbers. Ties are broken by content, so that the order of the rows changes no batch."""
    order = sorted(range(len(ids)), key=lambda row: (len(ids[row]), ids[row]), reverse=True)
    start = 0
    while start < len(order):
        size = max(1, tokens // max(1, len(ids[order[start]])))
        rows = [row for row in order[start : start + size] if pads or len(ids[row]) == len(ids[order[start]])]
        yield rows
        start += len(rows)
