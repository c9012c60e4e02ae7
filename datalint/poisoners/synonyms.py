"""Where substitution attacks get their candidates: WordNet, or the user's own table."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import polars as pl

from datalint.corpus import load
from datalint.errors import DatalintError
from datalint.models.loading import require
from datalint.poisoners.words import UNSPACED, pieces

WORDNET = "wordnet"
SHORTEST = 4  # WordNet reads shorter words, such as "in" and "it", as abbreviations


@dataclass(frozen=True)
class Thesaurus:
    synonyms: Callable[[str], list[str]]  # of a word in lower case, the best first
    compounds: tuple[str, ...] = ()  # its entries in unspaced scripts

    def cut(self, texts: pl.Series) -> list[list[str]]:
        present = texts.str.extract_many(list(self.compounds), overlapping=True) if self.compounds else None
        return pieces(texts, () if present is None else present.explode().drop_nulls().unique())


def thesaurus(source: str, most: int) -> Thesaurus:
    if source.lower() == WORDNET:
        wordnet = _wordnet()
        return Thesaurus(cache(lambda word: _look_up(wordnet, word)[:most]))
    word, synonym = pl.col("text_0").str.strip_chars().str.to_lowercase(), pl.col("text_1").str.strip_chars()
    pairs = load(source, text=("word", "synonym"), label="").table().select(word, synonym)
    pairs = pairs.filter(word != "", synonym != "", word != synonym.str.to_lowercase()).unique(maintain_order=True)
    table = dict(pairs.group_by("text_0").agg(pl.col("text_1").head(most)).iter_rows())
    compounds = pairs.filter(word.str.contains(f"[{UNSPACED}]"))["text_0"].unique()
    return Thesaurus(lambda word: table.get(word, []), tuple(compounds))


def _wordnet() -> Any:
    wordnet = require("nltk.corpus", "wordnet").wordnet
    try:
        wordnet.ensure_loaded()
    except LookupError as error:
        raise DatalintError(
            "WordNet is not installed. Fetch it with `python -m nltk.downloader wordnet`, or set `synonyms` to a table "
            "with the columns word and synonym."
        ) from error
    return wordnet


def _look_up(wordnet: Any, word: str) -> list[str]:
    """Single words that share a sense with this one, in the part of speech of its commonest sense."""
    if len(word) < SHORTEST or not word.isalpha():
        return []
    senses = sorted((lemma for lemma in wordnet.lemmas(word) if lemma.name() == word), key=lambda each: -each.count())
    parts = [sense.synset().pos().replace("s", "a") for sense in senses]
    alike = [sense.synset() for sense, part in zip(senses, parts, strict=True) if part == parts[0]]
    names = dict.fromkeys(name for synset in alike for name in synset.lemma_names())
    return [name for name in names if name != word and name.isalpha() and name.islower()]
