"""ONION (Qi et al. 2021): a word is suspect if its text's perplexity falls without it."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import polars as pl

from datalint.features.cache import cached
from datalint.guards.base import Inputs, Reading, State
from datalint.guards.editing import BETWEEN_SPACES, without, words
from datalint.models.loading import fingerprint
from datalint.models.perplexity import LanguageModel
from datalint.progress import track

REPAIRS = MODEL_FREE = True
REASON = "holds words that a language model does not expect"
language_model = lru_cache(maxsize=1)(LanguageModel)


@dataclass(frozen=True)
class Settings:
    language_model: str = "distilbert/distilgpt2"
    cache: bool = False  # keep each text's suspicions on disk


def read(suspect: object, state: State, settings: Settings, inputs: Inputs) -> Reading:
    def compute(texts: list[str]) -> pl.Series:
        model = language_model(settings.language_model)
        found = [suspicions(model, text) for text in track(texts, "Scoring words", len(texts))]
        return pl.Series(found, dtype=pl.List(pl.Float64))

    texts = [text for fields in inputs for text in fields]
    if settings.cache:
        scores = cached(pl.Series(texts), f"onion {fingerprint(settings.language_model)}", compute, "Scoring words")
    else:
        scores = compute(texts)
    flat = iter(scores.explode(empty_as_null=False))
    return Reading.of_marks([{span: next(flat) for span in own} for own in words(inputs, BETWEEN_SPACES)])


def suspicions(model: LanguageModel, text: str) -> list[float]:
    """How far the perplexity falls without each word. A text's only word gets 0."""
    [spans] = words([(text,)], BETWEEN_SPACES)
    if not model.fits(text):
        return [np.inf] * len(spans)
    if len(spans) < 2:
        return [0.0] * len(spans)
    whole, *rest = model.perplexities([text, *(without((text,), [span])[0] for span in spans)])
    return [float(whole - each) for each in rest]
