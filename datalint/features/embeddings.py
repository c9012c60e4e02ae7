"""Sentence embeddings: the mean of an encoder's token states."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import polars as pl

from datalint.features.cache import cached
from datalint.models.loading import ENGLISH_ENCODER, fingerprint
from datalint.models.network import MAX_TOKENS, Floats, Network


def embed(texts: pl.Series | Sequence[str], encoder: str = ENGLISH_ENCODER) -> Floats:
    """One vector of length 1 for each text, so that a dot product is a cosine."""
    network = cache(lambda: Network.load(encoder))

    def compute(chunk: list[str]) -> pl.Series:
        return pl.Series(network().states(chunk, layers=slice(-1, None))[:, 0])

    if not len(texts):
        return np.empty((0, 0), np.float32)
    maker = f"last layer, mean of {MAX_TOKENS} tokens, {fingerprint(encoder)}"
    return unit(cached(pl.Series(texts, dtype=pl.String), maker, compute, "embedding").to_numpy())


def unit(vectors: Floats) -> Floats:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    scaled: Floats = vectors / np.where(lengths > 0, lengths, 1)
    return scaled
