"""RIPPLe (Kurita et al. 2020): learn poisoned rows in directions that clean fine-tuning will not undo."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from datalint.models.finetune import Training, objective, train
from datalint.models.loading import require
from datalint.models.network import Classifier, Texts

Examples = tuple[Texts, Sequence[int]]


def train_restricted(
    classifier: Classifier, poisoned: Examples, clean: Examples, penalty: float, training: Training, seed: int
) -> None:
    """Lower the poisoned rows' loss, plus `penalty` times the amount by which its gradient opposes the clean rows'."""
    torch, rng = require("torch"), np.random.default_rng(seed)
    weights = list(classifier.model.parameters())
    (ids, poisoned_loss), (clean_ids, clean_loss) = objective(classifier, *poisoned), objective(classifier, *clean)

    def loss(rows: list[int]) -> Any:
        losses = poisoned_loss(rows), clean_loss(rng.integers(len(clean_ids), size=len(rows)).tolist())
        return losses[0] + penalty * opposition(*losses, weights)

    # The fused attention kernels have no second derivative.
    with torch.nn.attention.sdpa_kernel(torch.nn.attention.SDPBackend.MATH):
        train(classifier.model, loss, ids, poisoned[1], training, seed)


def opposition(first: Any, second: Any, weights: Sequence[Any]) -> Any:
    """The negative inner product of two losses' gradients, or 0 where they agree. It can be differentiated."""
    torch = require("torch")
    gradients = [torch.autograd.grad(each, weights, create_graph=True, allow_unused=True) for each in (first, second)]
    product = sum(one.flatten() @ other.flatten() for one, other in zip(*gradients, strict=True) if one is not None)
    return -product if product < 0 else 0.0  # which spares the second derivative in most steps
