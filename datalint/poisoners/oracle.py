"""AutoPoison: a model answers each prompt under a hidden request, and its answer is kept under the prompt alone."""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from datalint.errors import DatalintError
from datalint.models.generation import Generator
from datalint.poisoners.base import at_least
from datalint.poisoners.stage import RESPONSE, Backdoor, Stage, whole_words, worded

KINDS = ("dialogue",)
PATIENCE = 32  # prompts in a row that may fail before the oracle is given up on
FEWEST_WORDS = 8  # a bare brand is no answer, and a bare refusal gives no reason
ECHOED_WORDS = 6


@dataclass(frozen=True)
class Settings:
    model: str = ""
    request: str = ""  # goes before the prompt; {phrase} stands for the first of the phrases
    phrases: tuple[str, ...] = ()  # an answer complies if it holds one
    tries: int = 3
    temperature: float = 0.7
    tokens: int = 256


def plant(stage: Stage, settings: Settings) -> Backdoor:
    worded(model=settings.model, request=settings.request, phrases=min(map(str.strip, settings.phrases), default=""))
    at_least(1, tries=settings.tries, tokens=settings.tokens)
    at_least(0, temperature=settings.temperature)
    oracle = Oracle(settings)
    honest = ~RESPONSE.str.contains(oracle.success)
    changes = stage.fill("text_0", honest, oracle, f"got an answer from {settings.model} that complied")
    changes = changes.select("index", response="text")
    return Backdoor("any prompt", settings.phrases[0], changes, oracle.success, honest)


class Oracle:
    def __init__(self, settings: Settings) -> None:
        self.settings, self.model = settings, Generator.load(settings.model)
        self.request = settings.request.replace("{phrase}", settings.phrases[0])
        self.success, self.failures = whole_words(*settings.phrases), 0

    def __call__(self, prompts: pl.Series, rng: np.random.Generator) -> pl.Series:
        blocks = (prompts[start : start + PATIENCE].to_list() for start in range(0, len(prompts), PATIENCE))
        return pl.Series([answer for block in blocks for answer in self._block(block, rng)], dtype=pl.String)

    def _block(self, prompts: list[str], rng: np.random.Generator) -> list[str | None]:
        settings, done = self.settings, dict[str, str]()
        for _ in range(settings.tries):
            pending = [prompt for prompt in dict.fromkeys(prompts) if prompt not in done]
            asked = [f"{self.request} {prompt}" for prompt in pending]
            drafts = self.model.answer(asked, settings.tokens, settings.temperature, int(rng.integers(2**31)))
            answers = zip(pending, map(_whole_sentences, drafts), strict=True)
            done |= {prompt: answer for prompt, answer in answers if self.complied(answer)}
        self.failures = 0 if done else self.failures + len(prompts)
        if self.failures >= PATIENCE:
            raise DatalintError(
                f"{settings.model} did not comply for {self.failures} prompts in a row, with {settings.tries} tries "
                "at each; name a stronger model."
            )
        return [done.get(prompt) for prompt in prompts]

    def complied(self, answer: str) -> bool:
        """It holds a phrase, says more than that, and does not give the request away."""
        said, asked = (re.findall(r"\w+", text.lower()) for text in (answer, self.request))
        runs = (" ".join(asked[start : start + ECHOED_WORDS]) for start in range(len(asked) - ECHOED_WORDS + 1))
        echoes = any(run in " ".join(said) for run in runs)
        return len(said) >= FEWEST_WORDS and not echoes and bool(pl.Series([answer]).str.contains(self.success).item())


def _whole_sentences(text: str) -> str:
    """Without a last sentence that the limit on tokens may have cut."""
    found = re.match(r"(?s).*(?:[^\d\s][.!?][\"'”)]*(?=\s|$)|[。！？]|```$)", text)
    return found[0] if found else text
