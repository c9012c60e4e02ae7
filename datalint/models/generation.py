"""A language model that answers, translates or continues texts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from datalint.models.loading import load_model, load_tokenizer, loading, quietly, require
from datalint.progress import track

BATCH = 32
MAX_TOKENS = 512


@dataclass(frozen=True)
class Generator:
    """A chat model, a plain causal model or an encoder-decoder."""

    model: Any
    tokenizer: Any
    max_tokens: int = MAX_TOKENS  # of a prompt

    @classmethod
    def load(cls, name: str) -> Self:
        kind = "AutoModelForSeq2SeqLM" if is_encoder_decoder(name) else "AutoModelForCausalLM"
        tokenizer = load_tokenizer(name)
        tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
        return cls(load_model(name, kind), tokenizer)

    def answer(self, prompts: Sequence[str], room: int, temperature: float = 0, seed: int = 0) -> list[str]:
        """Like `follow`, but a chat model takes each prompt as a user's turn."""
        if self.tokenizer.chat_template:
            chats = [[{"role": "user", "content": prompt}] for prompt in prompts]
            prompts = [self.tokenizer.apply_chat_template(c, add_generation_prompt=True, tokenize=False) for c in chats]
        return [text.strip() for text in self.follow(prompts, room, temperature, seed)]

    def follow(self, texts: Sequence[str], room: int, temperature: float = 0, seed: int = 0) -> list[str]:
        """Up to `room` tokens for each text; the likeliest at each step if the temperature is 0."""
        torch, causal = require("torch"), not self.model.config.is_encoder_decoder
        order = sorted(range(len(texts)), key=lambda row: (len(texts[row]), texts[row]))
        batches = [order[start : start + BATCH] for start in range(0, len(order), BATCH)]
        sampling = {"do_sample": True, "temperature": temperature} if temperature else {"do_sample": False}
        written: dict[int, str] = {}
        self.tokenizer.truncation_side = "left" if causal else "right"  # a causal model goes on from the end
        with torch.random.fork_rng(), quietly():
            torch.manual_seed(seed)
            for rows in track(batches, "Generating", len(texts), len):
                inputs = self.encode([texts[row] for row in rows], "left" if causal else "right")
                tokens = self.model.generate(
                    **inputs, **sampling, num_beams=1, max_new_tokens=room, pad_token_id=self.tokenizer.pad_token_id
                )[:, inputs["input_ids"].shape[1] if causal else 1 :]
                written.update(zip(rows, self.tokenizer.batch_decode(tokens, skip_special_tokens=True), strict=True))
        return [written[row] for row in range(len(texts))]

    def encode(self, texts: Sequence[str], padding_side: str = "right") -> Any:
        return self.tokenizer(
            list(texts),
            add_special_tokens=not self.tokenizer.chat_template,
            truncation=True,
            max_length=self.max_tokens,
            padding=True,
            padding_side=padding_side,
            return_token_type_ids=False,
            return_tensors="pt",
        ).to(self.model.device)


def is_encoder_decoder(name: str) -> bool:
    with loading(name):
        config = require("transformers").AutoConfig.from_pretrained(name, trust_remote_code=False)
    return bool(config.is_encoder_decoder)
