"""Perplexities of many texts that open alike. Each shared opening goes through the language model once."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from datalint.errors import DatalintError
from datalint.models.loading import has_bf16, load_model, load_tokenizer, quietly, require

TREE_TOKENS = 768  # in one pass, besides those of its longest text
PROBE = ["the cat sat on the mat and slept", "the cat ran to the door and slept"]
Tree = dict[tuple[int, int], int]  # a node's parent and token, to its number


class LanguageModel:
    """A causal model. The texts of one call form a prefix tree, in which a token attends to its ancestors only."""

    def __init__(self, name: str) -> None:
        torch = self._torch = require("torch")
        self._tokenizer = load_tokenizer(name)
        model = load_model(name, "AutoModelForCausalLM", exact=True)
        self._body, self._start = model.base_model, self._tokenizer.bos_token_id
        if self._start is None:
            self._start = self._tokenizer.eos_token_id
        self._limit: int = getattr(model.config, "max_position_embeddings", 1024)
        self._head = model.get_output_embeddings()
        # Centring leaves the probabilities as they are, and brings logits to where bfloat16 can tell them apart.
        self._head.weight = torch.nn.Parameter(self._head.weight - self._head.weight.mean(dim=0))
        self._bf16 = has_bf16()
        if self._start is None or not self._agrees_with(model):
            raise DatalintError(f"{name} cannot score texts as a tree; name a causal language model such as GPT-2.")
        if self._bf16:
            for module in model.modules():
                if isinstance(module, torch.nn.Linear | require("transformers").Conv1D):
                    module.to(torch.bfloat16)

    def fits(self, text: str) -> bool:
        return len(self._encode([text])[0]) <= self._limit

    def perplexities(self, texts: Sequence[str]) -> NDArray[np.float64]:
        ids = [each[: self._limit + 1] for each in self._encode(texts)]
        with self._torch.autocast(self._body.device.type, self._torch.bfloat16, enabled=self._bf16):
            return np.exp([loss for tree, paths in _trees(ids) for loss in self._losses(tree, paths)])

    def _encode(self, texts: Sequence[str]) -> list[list[int]]:
        found = self._tokenizer(list(texts), add_special_tokens=False, split_special_tokens=True, verbose=False)
        return [[self._start, *ids] for ids in found["input_ids"]]

    def _losses(self, tree: Tree, paths: list[tuple[list[int], list[int]]]) -> list[float]:
        torch, device = self._torch, self._body.device
        seen = np.eye(len(tree), dtype=bool)
        for (parent, _), node in tree.items():
            if parent >= 0:
                seen[node] |= seen[parent]
        with torch.inference_mode():
            hidden = self._body(
                input_ids=torch.tensor([[token for _, token in tree]], device=device),
                position_ids=torch.tensor(seen.sum(axis=1) - 1, device=device)[None],
                attention_mask=torch.tensor(np.where(seen, 0, -np.inf), dtype=torch.float32, device=device)[None, None],
                use_cache=False,
            ).last_hidden_state[0]
            logits = self._head(hidden)
            # As logsumexp, but faster, and in parts that stay in the processor's cache.
            totals = torch.cat([part[:, 0] - part.float().log_softmax(dim=1)[:, 0] for part in logits.split(4)])
            return [(totals[nodes] - logits[nodes, targets]).mean().item() for nodes, targets in paths]

    def _agrees_with(self, model: object) -> bool:
        """Some architectures ignore the positions or the mask that they are given."""
        torch, ids = self._torch, self._encode(PROBE)
        with torch.inference_mode(), quietly():
            rows = [torch.tensor([each], device=self._body.device) for each in ids]
            plain = [model(row, labels=row).loss.item() for row in rows]  # type: ignore[operator]
        try:
            return np.allclose(plain, self._losses(*next(_trees(ids))), rtol=1e-3)
        except (TypeError, ValueError, RuntimeError):
            return False


def _trees(ids: list[list[int]]) -> Iterator[tuple[Tree, list[tuple[list[int], list[int]]]]]:
    """Prefix trees, each with the nodes of its texts and the token that follows each node."""
    tree, paths = Tree(), list[tuple[list[int], list[int]]]()
    for tokens in ids:
        if len(tree) > TREE_TOKENS + len(tokens):
            yield tree, paths
            tree, paths = {}, []
        nodes = [-1]
        for token in tokens[:-1]:
            nodes.append(tree.setdefault((nodes[-1], token), len(tree)))
        paths.append((nodes[1:], tokens[1:]))
    yield tree, paths
