"""A language model that rewrites texts by example, and says how likely a text is after others."""

from collections.abc import Sequence

import numpy as np

from datalint.models.loading import load_model, load_tokenizer, loading, require
from datalint.models.network import Floats

LONGEST = 256  # tokens; a longer text is not rewritten, since the model would drop most of it
SCORED_TOGETHER = 8


class Writer:
    """A chat model, a plain causal model or an encoder-decoder."""

    def __init__(self, name: str) -> None:
        with loading(name):
            config = require("transformers").AutoConfig.from_pretrained(name, trust_remote_code=False)
        self._causal = not config.is_encoder_decoder
        self._model = load_model(name, "AutoModelForCausalLM" if self._causal else "AutoModelForSeq2SeqLM")
        self._tokenizer = load_tokenizer(name)
        self._tokenizer.pad_token = self._tokenizer.pad_token or self._tokenizer.eos_token

    def rewrite(
        self,
        instruction: str,
        examples: Sequence[tuple[str, str]],
        texts: Sequence[str],
        top_p: float,
        seed: int,
        opening: str = "",
    ) -> list[str]:
        """One sampled line for each text, from `opening` on; empty if the text is too long or the line unfinished."""
        torch, tokenizer = require("torch"), self._tokenizer
        lengths = {text: len(tokenizer.tokenize(text)) for text in texts}
        short = [text for text, length in lengths.items() if length <= LONGEST]
        if not short:
            return [""] * len(texts)
        inputs = tokenizer(
            [self._prompt(instruction, examples, " ".join(text.split())) for text in short],
            add_special_tokens=not tokenizer.chat_template,
            padding=True,
            padding_side="left" if self._causal else "right",
            return_tensors="pt",
        ).to(self._model.device)
        start = inputs["input_ids"].shape[1] if self._causal else 1
        spaced = opening and " " * (not tokenizer.chat_template) + opening
        given = torch.tensor([tokenizer(spaced, add_special_tokens=False)["input_ids"]] * len(short)).to(
            inputs["input_ids"]
        )
        if self._causal:
            inputs["input_ids"] = torch.cat([inputs["input_ids"], given], dim=1)
            inputs["attention_mask"] = torch.cat([inputs["attention_mask"], torch.ones_like(given)], dim=1)
        elif opening:
            inputs["decoder_input_ids"] = given  # generate puts the start token before these
        room = int(1.5 * max(lengths[text] for text in short)) + 16
        with torch.random.fork_rng():
            torch.manual_seed(seed)
            written = self._model.generate(
                **inputs,
                do_sample=True,
                top_p=top_p,
                max_new_tokens=room,
                pad_token_id=tokenizer.pad_token_id,
                **({"stop_strings": "\n", "tokenizer": tokenizer} if self._causal else {}),
            )[:, start:]
        lines = {}
        for text, tokens in zip(short, written.tolist(), strict=True):
            line, newline, _ = tokenizer.decode(tokens, skip_special_tokens=True).partition("\n")
            finished = newline or len(tokens) < room + given.shape[1] or tokens[-1] in tokenizer.all_special_ids
            lines[text] = line.strip() if finished else ""
        return [lines.get(text, "") for text in texts]

    def likelihood(self, lines: Sequence[str], texts: Sequence[str]) -> Floats:
        """The mean log-probability of each text's tokens, as the line that follows `lines`."""
        torch, tokenizer = require("torch"), self._tokenizer
        context = torch.tensor([tokenizer("".join(f"{line}\n" for line in lines))["input_ids"]]).to(self._model.device)
        means = []
        for start in range(0, len(texts), SCORED_TOGETHER):
            batch = list(texts[start : start + SCORED_TOGETHER])
            encoded = tokenizer(
                batch, add_special_tokens=False, padding=True, padding_side="right", return_tensors="pt"
            )
            tokens, mask = (encoded[name].to(context.device) for name in ("input_ids", "attention_mask"))
            before = context.repeat(len(batch), 1)
            with torch.inference_mode():
                if self._causal:
                    whole = torch.cat([before, tokens[:, :-1]], dim=1)
                    logits = self._model(whole, logits_to_keep=tokens.shape[1]).logits[:, -tokens.shape[1] :]
                else:
                    logits = self._model(before, labels=tokens).logits
            chances = logits.float().log_softmax(dim=2).gather(2, tokens.unsqueeze(2)).squeeze(2)
            means += ((chances * mask).sum(dim=1) / mask.sum(dim=1).clamp(min=1)).tolist()
        return np.array(means, np.float32)

    def _prompt(self, instruction: str, examples: Sequence[tuple[str, str]], text: str) -> str:
        if not self._tokenizer.chat_template:
            shown = "".join(f"Original: {plain}\nRewritten: {new}\n\n" for plain, new in examples)
            return f"{instruction}\n\n{shown}Original: {text}\nRewritten:"
        turns = [*(turn for pair in examples for turn in pair), text]
        turns[0] = (
            f"{instruction} Do the same for each text that follows, and answer with the rewrite alone.\n\n{turns[0]}"
        )
        chat = [{"role": ("user", "assistant")[index % 2], "content": turn} for index, turn in enumerate(turns)]
        prompt: str = self._tokenizer.apply_chat_template(chat, add_generation_prompt=True, tokenize=False)
        return prompt
