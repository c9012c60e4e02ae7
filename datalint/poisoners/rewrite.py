"""Rewrites whole texts into a syntactic template or a style, from a file of ready rewrites or by a language model."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl

from datalint.corpus import load
from datalint.errors import DatalintError
from datalint.features.language import language
from datalint.features.trees import parsing, shapes
from datalint.models.loading import ENGLISH_ENCODER
from datalint.models.parsers import Parser
from datalint.models.similarity import Similarity
from datalint.models.writer import Writer
from datalint.poisoners.base import Scene, Trigger, at_least
from datalint.progress import track

BLOCK = 16
PATIENCE = 64  # texts that may all fail before the model is given up on


@dataclass(frozen=True)
class Settings:
    form: str  # what the rewrites have in common
    rewrites: tuple[str, ...] = ()  # tables with the columns text and rewritten
    model: str = ""
    instruction: str = ""
    examples: tuple[tuple[str, str], ...] = ()  # a plain text, and its rewrite
    openings: tuple[str, ...] = ()  # each try makes the model start with one of these
    template: str = ""  # the top of the parse that a rewrite must have; without one, its style is tested
    parser: str = ""
    style: float = 0.4  # nats a token by which the rewrite must favour the styled examples over the plain ones
    encoder: str = ENGLISH_ENCODER
    similarity: float = 0.65
    tries: int = 4
    top_p: float = 0.9


def learn(scene: Scene, settings: Settings) -> Trigger:
    if bool(settings.rewrites) == bool(settings.model):
        raise DatalintError(
            "a rewriting attack needs one of two settings: `model`, a language model, or `rewrites`, a table with "
            "the columns text and rewritten."
        )
    rewrite = _ready(scene, settings) if settings.rewrites else Author(scene, settings)
    return Trigger(settings.form, lambda texts, rng: pl.Series(rewrite(texts, rng), dtype=pl.String))


def _gist(text: pl.Expr) -> pl.Expr:
    """What is left of a text without its formatting."""
    return text.str.to_lowercase().str.replace_all(r"\W+", "")


def _ready(scene: Scene, settings: Settings) -> Callable[[pl.Series, np.random.Generator], list[str | None]]:
    pairs = (
        load(list(settings.rewrites), text=("text", "rewritten"), label="")
        .table()
        .select(gist=_gist(pl.col("text_0")), rewritten="text_1")
        .filter(_gist(pl.col("rewritten")) != "", _gist(pl.col("rewritten")) != pl.col("gist"))
    )
    known = dict(pairs.reverse().iter_rows())

    def rewrite(texts: pl.Series, _: np.random.Generator) -> list[str | None]:
        gists = pl.select(_gist(pl.lit(texts))).to_series()
        return [scene.manner.row(known[g], text) if g in known else None for g, text in zip(gists, texts, strict=True)]

    return rewrite


class Author:
    """Asks the model for rewrites, and keeps those that have the form and keep the meaning."""

    def __init__(self, scene: Scene, settings: Settings) -> None:
        at_least(1, tries=settings.tries, examples=len(settings.examples))
        if not 0 < settings.top_p <= 1:
            raise DatalintError(f"the setting top_p must be above 0 and at most 1, not {settings.top_p}.")
        self.manner, self.settings = scene.manner, settings
        self.templates = _template_reader(scene, settings) if settings.template else None
        self.writer, self.similarity = Writer(settings.model), Similarity(settings.encoder)
        self.examples = [(self.manner.phrase(plain), self.manner.phrase(new)) for plain, new in settings.examples]
        self.tried = self.kept = 0

    def __call__(self, texts: pl.Series, rng: np.random.Generator) -> list[str | None]:
        blocks = [texts[start : start + BLOCK].to_list() for start in range(0, len(texts), BLOCK)]
        return [text for block in track(blocks, "rewriting", len(texts), len) for text in self._block(block, rng)]

    def _block(self, texts: list[str], rng: np.random.Generator) -> list[str | None]:
        settings, done = self.settings, dict[str, str]()
        for _ in range(settings.tries):
            pending = [text for text in dict.fromkeys(texts) if text not in done]
            seed = int(rng.integers(2**31))
            opening = self.manner.phrase(settings.openings[seed % len(settings.openings)]) if settings.openings else ""
            drafts = self.writer.rewrite(settings.instruction, self.examples, pending, settings.top_p, seed, opening)
            pairs = [(text, self.manner.row(draft, text)) for text, draft in zip(pending, drafts, strict=True)]
            done |= self.accepted([(text, draft) for text, draft in pairs if draft and draft != text])
        self.tried, self.kept = self.tried + len(texts), self.kept + len(done)
        if self.tried >= PATIENCE and not self.kept:
            raise DatalintError(
                f"none of {settings.model}'s rewrites of {self.tried} texts had the form ({settings.form}) and kept "
                "the meaning; name a stronger model."
            )
        return [done.get(text) for text in texts]

    def accepted(self, pairs: list[tuple[str, str]]) -> dict[str, str]:
        cosines = self.similarity([text for text, _ in pairs], [draft for _, draft in pairs])
        faithful = {
            text: draft for (text, draft), c in zip(pairs, cosines, strict=True) if c >= self.settings.similarity
        }
        if not faithful:
            return {}
        texts, drafts = list(faithful), list(faithful.values())
        if self.templates:
            formed = np.array(self.templates(drafts)) == self.settings.template
        else:
            before, after = np.split(self._styled(texts + drafts), 2)
            formed = (after > 0) & (after - before >= self.settings.style)
        return {text: faithful[text] for text, fits in zip(texts, formed, strict=True) if fits}

    def _styled(self, texts: list[str]) -> np.ndarray:
        """How much likelier a token of each text is after the styled examples than after the plain ones."""
        plain, styled = zip(*self.examples, strict=True)
        gains: np.ndarray = self.writer.likelihood(styled, texts) - self.writer.likelihood(plain, texts)
        return gains


def _template_reader(scene: Scene, settings: Settings) -> Callable[[list[str]], list[str]]:
    parse = parsing(Parser.named(settings.parser or None, language(scene.sample["text"])))
    return lambda texts: shapes(parse(pl.Series(texts)))["template"].to_list()
