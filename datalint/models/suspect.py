"""A classifier that may hold a backdoor, in a private float32 copy: in bfloat16 a score would depend on its batch."""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike, fspath
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from datalint.errors import DatalintError
from datalint.models.loading import load_model, load_tokenizer, require
from datalint.models.network import Classifier, Floats, Texts, readable

UNSTATED_LIMIT = 512  # tokens, for a model that names none
MOST_CHARACTERS = 100  # for each token of the limit; a longer text is not even tokenised


@dataclass(frozen=True)
class Suspect(Classifier):
    batch_tokens: int = 1024  # float32 fills the processor's cache sooner
    shortcut: Any = None  # the last attention block, if the head reads only the first token after it

    @classmethod
    def of(cls, given: Any) -> Self:
        """From a folder or Hub name, a (model, tokenizer) pair, or a pipeline."""
        if isinstance(given, str | PathLike):
            return cls.load(fspath(given))
        parts: Any = (
            given if isinstance(given, tuple | list) else [getattr(given, k, None) for k in ("model", "tokenizer")]
        )
        if len(parts) != 2 or not hasattr(parts[0], "get_input_embeddings") or not hasattr(parts[1], "pad_token"):
            raise DatalintError(
                f"a model is a folder, a Hub name, a (model, tokenizer) pair or a pipeline, not {type(given).__name__}."
            )
        model, tokenizer = deepcopy(parts)
        if not any("ForSequenceClassification" in kind.__name__ for kind in type(model).__mro__):
            raise DatalintError(f"a {type(model).__name__} is not a sequence classifier.")
        return cls._vetted(model.float(), tokenizer)

    @classmethod
    def load(cls, name: str) -> Self:
        path = Path(name).expanduser()
        if not path.is_dir() and (path.exists() or path.is_absolute() or name.startswith((".", "~"))):
            raise DatalintError(f"there is no model folder {name}.")
        name = str(path) if path.is_dir() else name
        model = load_model(name, "AutoModelForSequenceClassification", exact=True, whole=True)
        return cls._vetted(model, load_tokenizer(name))

    @classmethod
    def _vetted(cls, model: Any, tokenizer: Any) -> Self:
        config, vocabulary = model.config, model.get_input_embeddings().weight.shape[0]
        if config.num_labels < 2 or config.problem_type not in (None, "single_label_classification"):
            raise DatalintError("the model must choose one of two or more classes; it does regression or multi-label.")
        if not vocabulary / 2 < len(tokenizer) <= vocabulary:
            raise DatalintError(
                f"the tokenizer has {len(tokenizer):,} tokens and the model {vocabulary:,}: it is missing or wrong."
            )
        if config.pad_token_id is None:  # a decoder finds a text's end by it
            config.pad_token_id = tokenizer.eos_token_id if tokenizer.pad_token_id is None else tokenizer.pad_token_id
        if tokenizer.pad_token_id != config.pad_token_id:
            tokenizer.pad_token_id = config.pad_token_id
        tokenizer.truncation_side = "right"
        limit = readable(model, tokenizer)
        self = cls(model.eval().requires_grad_(False), tokenizer, limit if limit < 10**9 else UNSTATED_LIMIT)
        padded, alone = self.logits(["a", "a b c d e f"])[0], self.logits(["a"])[0]
        self = replace(self, pads=bool(np.allclose(padded, alone, atol=1e-4)))  # XLNet, for one, reads its padding
        with suppress(AttributeError, IndexError, RuntimeError, TypeError, ValueError):
            quicker = replace(self, shortcut=model.base_model.encoder.layer[-1].attention)
            if np.allclose(quicker.logits(["a"])[0], alone, atol=1e-5):
                return quicker
        return self

    @cached_property
    def digest(self) -> str:
        """Of the weights and the vocabulary, wherever they are stored."""
        digest = hashlib.sha256(repr(sorted(self.tokenizer.get_vocab().items())).encode())
        for _, weight in sorted(self.model.named_parameters()):
            digest.update(weight.cpu().contiguous().numpy())
        return digest.hexdigest()

    @property
    def classes(self) -> list[str]:
        return [str(self.model.config.id2label[number]) for number in range(self.model.config.num_labels)]

    def too_long(self, inputs: Sequence[tuple[str, ...]]) -> NDArray[np.bool_]:
        """Which inputs the model cannot read to the end."""
        over = np.array([sum(map(len, fields)) > MOST_CHARACTERS * self.max_tokens for fields in inputs], bool)
        if rest := np.flatnonzero(~over).tolist():
            ids = self.tokenizer(_plain([inputs[row] for row in rest]), verbose=False)["input_ids"]
            over[rest] = [len(each) > self.max_tokens for each in ids]
        return over

    def encode(self, texts: Texts) -> dict[str, list[list[int]]]:
        return super().encode(_plain(texts))

    def logits(self, texts: Texts) -> Floats:
        with self._first_token_only():
            return super().logits(texts)

    def _first_token_only(self) -> Any:
        """Spares the last layer's feed-forward work on the other tokens."""
        if self.shortcut is None:
            return nullcontext()
        return self.shortcut.register_forward_hook(lambda _, __, output: (output[0][:, :1], *output[1:]))

    def offsets(self, inputs: Sequence[tuple[str, ...]]) -> list[list[tuple[int, int, int] | None]]:
        """The field, first character and end of each token; None for the tokens that the tokenizer adds."""
        if not self.tokenizer.is_fast:
            raise DatalintError("this guard needs a tokenizer that gives offsets: one with a tokenizer.json file.")
        encodings = self.tokenizer(_plain(inputs), verbose=False).encodings
        return [
            [None if field is None else (field, *at) for field, at in zip(each.sequence_ids, each.offsets, strict=True)]
            for each in encodings
        ]

    def changed_logits(self, inputs: dict[str, Any], change: Callable[[Any], Any]) -> Any:
        """The logits of a batch whose word embeddings pass through `change`."""
        reader = self.model.get_encoder() if self.model.config.is_encoder_decoder else self.model
        rows = int(self.model.config.model_type == "xlnet")  # which embeds tokens x rows

        def hook(_: Any, __: Any, vectors: Any) -> Any:
            return change(vectors.transpose(0, rows)).transpose(0, rows)

        with reader.get_input_embeddings().register_forward_hook(hook), self._first_token_only():
            return self.model(**inputs).logits

    def gradient_norms(self, inputs: dict[str, Any]) -> Any:
        """For each token of a batch, the gradient of the predicted label's cross-entropy at its word embedding."""
        torch, leaves = require("torch"), []

        def leaf(vectors: Any) -> Any:
            leaves.append(vectors.requires_grad_())
            return vectors.clone()  # some models add to it in place

        with torch.inference_mode(False), torch.enable_grad():
            logits = self.changed_logits({name: value.clone() for name, value in inputs.items()}, leaf).double()
            loss = torch.nn.functional.cross_entropy(logits, logits.argmax(dim=1), reduction="sum")
            return torch.autograd.grad(loss, leaves[0])[0].norm(dim=2)


def _plain(inputs: Sequence[Any]) -> Any:
    """As a tokenizer takes them: a tuple of one text is that text."""
    return [each[0] if isinstance(each, tuple) and len(each) == 1 else each for each in inputs]
