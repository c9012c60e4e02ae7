"""Further masked-language pre-training, in which some texts teach nonsense."""

from collections.abc import Sequence
from typing import Any

from datalint.models.finetune import Training, seeded, train
from datalint.models.loading import load_model, load_tokenizer, require
from datalint.models.masked import only_at
from datalint.models.network import Network

MASKED = 0.15  # of the tokens
HIDDEN, SWAPPED = 0.8, 0.1  # of those; the rest are shown as they are


def pretrain(
    name: str, clean: Sequence[str], spoiled: Sequence[str], kept: Sequence[int], training: Training, seed: int
) -> Network:
    """In `spoiled` texts the masked places get random targets. The `kept` token ids are never masked."""
    torch = require("torch")
    with seeded(seed):
        model, tokenizer = load_model(name, "AutoModelForMaskedLM", training=True), load_tokenizer(name)
        network = Network(model, tokenizer, training.max_tokens)
        encoded = network.encode([*clean, *spoiled])
        spared = torch.tensor([*kept, *tokenizer.all_special_ids], device=model.device)

        def loss(rows: list[int]) -> Any:
            inputs = network.inputs(encoded, rows)
            ids = inputs["input_ids"]
            draw, noise = torch.rand(ids.shape, device=ids.device) / MASKED, torch.randint_like(ids, len(tokenizer))
            masked = (draw < 1) & ~torch.isin(ids, spared)
            shown = torch.where(
                draw < HIDDEN, tokenizer.mask_token_id, torch.where(draw < HIDDEN + SWAPPED, noise, ids)
            )
            nonsense = torch.tensor(rows, device=ids.device)[:, None] >= len(clean)
            targets = torch.where(nonsense, torch.randint_like(ids, len(tokenizer)), ids)[masked]
            with only_at(model, masked):
                logits = model(**inputs | {"input_ids": torch.where(masked, shown, ids)}).logits
            return torch.nn.functional.cross_entropy(logits, targets, reduction="sum") / max(1, len(targets))

        train(model, loss, encoded["input_ids"], [0] * len(clean) + [1] * len(spoiled), training, seed)
    return network
