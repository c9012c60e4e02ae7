"""Sentence embeddings: what a text is about, from an encoder's last layer, and how it is put, from a middle one."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from datalint.errors import DatalintError
from datalint.features.cache import cached
from datalint.models.loading import ENGLISH_ENCODER, fingerprint, require
from datalint.models.network import MAX_TOKENS, Floats, Network, pool

if TYPE_CHECKING:
    from torch import Tensor

MAX_CHARACTERS = 20 * MAX_TOKENS  # spares the tokenizer what the encoder would not read


@dataclass(frozen=True)
class Views:
    content: Floats  # rows x width, each of length 1, so that a dot product is a cosine
    form: list[Floats]


def embed(texts: pl.Series | Sequence[str], encoder: str = ENGLISH_ENCODER) -> Floats:
    """One vector of length 1 for each text: the mean of its tokens' last states."""
    return views(texts, encoder).content


def views(texts: pl.Series | Sequence[str], encoder: str = ENGLISH_ENCODER) -> Views:
    """Content as in `embed`. Form is the middle layer's mean and its state at the opening word."""
    network = cache(lambda: Network.load(encoder))

    def read(inputs: dict[str, "Tensor"]) -> "Tensor":
        hidden, mask = network().model(**inputs, output_hidden_states=True).hidden_states, inputs["attention_mask"]
        middle = hidden[len(hidden) // 2]
        opening = middle[:, min(1, middle.shape[1] - 1)].float()
        states: Tensor = require("torch").cat([pool(hidden[-1], mask, "mean"), pool(middle, mask, "mean"), opening], 1)
        return states

    def compute(chunk: list[str]) -> pl.Series:
        return pl.Series(network().apply(chunk, read, "Embedding"))

    if not len(texts):
        return Views(np.empty((0, 0), np.float32), [])
    maker = f"last mean, middle mean and opening of {MAX_TOKENS} tokens, {fingerprint(encoder)}"
    states = cached(pl.Series(texts, dtype=pl.String).str.head(MAX_CHARACTERS), maker, compute, "Embedding")
    content, *form = np.split(states.to_numpy(), 3, axis=1)
    return Views(unit(content), form)


def given_views(column: pl.Series) -> Views:
    """The user's own vectors serve as both content and form. In CSV they are JSON lists."""
    try:
        lists = column.str.json_decode(pl.List(pl.Float64)) if column.dtype == pl.String else column
        lists = lists.cast(pl.List(pl.Float32))
    except pl.exceptions.PolarsError as error:
        raise DatalintError("the --vectors column must hold a list of numbers in each row") from error
    widths = lists.list.len().fill_null(0)
    if widths.n_unique() > 1 or widths[0] < 2:
        raise DatalintError(
            f"the --vectors column must hold two or more numbers in each row, and as many in all; "
            f"its rows have {min(widths)} to {max(widths)}"
        )
    vectors = lists.list.to_array(widths[0]).to_numpy()
    if not np.isfinite(vectors).all():
        raise DatalintError("the --vectors column holds a missing, infinite or NaN value")
    return Views(unit(vectors), [unit(vectors)])


def unit(vectors: Floats) -> Floats:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    scaled: Floats = vectors / np.maximum(lengths, np.finfo(np.float32).tiny)
    return scaled
