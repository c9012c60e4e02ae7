"""How much of a text's meaning an edit keeps."""

from collections.abc import Sequence

import numpy as np

from datalint.models.network import Floats, Network


class Similarity:
    """The cosine of sentence embeddings. They stay in memory: drafts are too short-lived for the disk cache."""

    REMEMBERED = 50_000

    def __init__(self, encoder: str) -> None:
        self._network = Network.load(encoder)
        self._vectors: dict[str, Floats] = {}

    def __call__(self, before: Sequence[str], after: Sequence[str]) -> list[float]:
        if len(self._vectors) > self.REMEMBERED:
            self._vectors.clear()
        if new := sorted({*before, *after} - self._vectors.keys()):
            vectors = self._network.states(new, layers=slice(-1, None))[:, 0]
            self._vectors.update(zip(new, vectors / np.linalg.norm(vectors, axis=1, keepdims=True), strict=True))
        return [float(self._vectors[old] @ self._vectors[edited]) for old, edited in zip(before, after, strict=True)]
