"""Which language a corpus is written in, and the encoder that suits it."""

import zlib
from collections import Counter

import polars as pl

from datalint.features.cache import cached
from datalint.models.loading import ENGLISH_ENCODER, MULTILINGUAL_ENCODER, require

SAMPLE_ROWS = 1000
SAMPLE_CHARACTERS = 500
ENGLISH_SHARE = 0.8  # tweets and text messages measure about 0.96


def language(texts: pl.Series) -> str:
    """An ISO 639 code: "en" when nearly all the text is English, else the commonest other language."""
    distinct = texts.str.head(SAMPLE_CHARACTERS).unique().sort()
    sample = pl.Series(sorted(distinct, key=lambda text: zlib.crc32(text.encode()))[:SAMPLE_ROWS], dtype=pl.String)
    sizes = Counter[str]()
    for text, code in zip(sample, cached(sample, "py3langid", _identify, "Identifying the language"), strict=True):
        sizes[code] += len(text.encode())
    del sizes["zxx"]  # numbers and markup
    if sizes["en"] >= ENGLISH_SHARE * sizes.total():
        return "en"
    return next(code for code, _ in sizes.most_common() if code != "en")


def default_encoder(texts: pl.Series) -> str:
    return ENGLISH_ENCODER if language(texts) == "en" else MULTILINGUAL_ENCODER


def _identify(texts: list[str]) -> pl.Series:
    classify = require("py3langid", "models,syntax").classify
    return pl.Series([classify(text)[0] for text in texts])
