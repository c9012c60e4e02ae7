"""A masked language model that proposes whole words for gaps in texts."""

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from datalint.errors import DatalintError
from datalint.models.loading import load_model, load_tokenizer, require
from datalint.models.network import Network

if TYPE_CHECKING:
    from torch import Tensor


def only_at(model: Any, places: Any) -> Any:
    """A context in which logits come only for these places. Scoring the vocabulary elsewhere is most of the work."""
    return model.get_output_embeddings().register_forward_pre_hook(lambda _, hidden: hidden[0][places])


class Infiller:
    def __init__(self, name: str) -> None:
        self._network = Network(load_model(name, "AutoModelForMaskedLM"), load_tokenizer(name))
        self._mask = self._network.tokenizer.mask_token
        if not self._mask:
            raise DatalintError(f"{name} is not a masked language model.")
        self._word = cache(self._whole_word)

    def fill(self, gaps: Sequence[tuple[str, str]], least: float) -> list[list[tuple[str, float]]]:
        """For each text before and after a gap, the words of at least this probability, the likeliest first."""
        if not gaps:
            return []
        torch, model = require("torch"), self._network.model

        def read(inputs: dict[str, "Tensor"]) -> "Tensor":
            masked = inputs["input_ids"] == self._network.tokenizer.mask_token_id
            with only_at(model, (torch.arange(len(masked)), masked.int().argmax(dim=1))):
                logits = model(**inputs).logits.float()
            best = (logits.softmax(dim=1) * masked.any(dim=1, keepdim=True)).topk(min(int(1 / least), logits.shape[1]))
            stacked: Tensor = torch.stack([best.indices.float(), best.values], dim=2)
            return stacked

        texts = [self._mask.join(side.replace(self._mask, "") for side in gap) for gap in gaps]
        return [
            [(word, chance) for token, chance in best if chance >= least and (word := self._word(int(token)))]
            for best in self._network.apply(texts, read, "proposing words").tolist()
        ]

    def _whole_word(self, token: int) -> str | None:
        tokenizer = self._network.tokenizer
        word: str = tokenizer.decode([token]).strip()
        return (
            word if word.isalpha() and tokenizer(f" {word}", add_special_tokens=False)["input_ids"] == [token] else None
        )
