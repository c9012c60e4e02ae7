"""Texts cut into words without losing a character, so that an edit leaves the rest as it was."""

from collections.abc import Iterable

import polars as pl

from datalint.features.splitting import UNSPACED as UNSPACED
from datalint.stats.z import z_score

LETTER = rf"[\w&&[^{UNSPACED}]]"
WORD = rf"[{UNSPACED}]\p{{M}}*|{LETTER}+(?:['’-]{LETTER}+)*|'{LETTER}{{1,2}}\b"


def pieces(texts: pl.Series, compounds: Iterable[str] = ()) -> list[list[str]]:
    """Words, marks and runs of white space. In an unspaced script a word is one character, or one of `compounds`."""
    known = pl.Series(sorted(compounds, key=len, reverse=True), dtype=pl.String).str.escape_regex()
    cut: list[list[str]] = texts.str.extract_all("|".join([*known, WORD, r"\s+|\S"])).to_list()
    return cut


def words(text: pl.Expr) -> pl.Expr:
    return text.str.to_lowercase().str.extract_all(WORD)


def word_counts(rows: pl.DataFrame, target: str) -> pl.DataFrame:
    """For each `word` of a table of `text` and `label`: its `rows`, those of them with the `target`, and its `z`."""
    return (
        rows.select(word=words(pl.col("text")).list.unique(), target=pl.col("label") == target)
        .explode("word")
        .drop_nulls()
        .group_by("word")
        .agg(rows=pl.len().cast(pl.Int64), target=pl.col("target").sum().cast(pl.Int64))
        .with_columns(z=z_score(pl.col("target"), pl.col("rows"), pl.lit((rows["label"] == target).mean())))
        .sort("word")
    )


def cased_like(word: str, model: str) -> str:
    if len(model) > 1 and model.isupper():
        return word.upper()
    return word[:1].upper() + word[1:] if model[:1].isupper() else word


def tally(swaps: Iterable[str], most: int = 8) -> str:
    """The commonest few of some edits, for a trigger's description."""
    counted = pl.Series("edit", list(swaps), pl.String).value_counts().sort("count", "edit", descending=[True, False])
    return ", ".join(counted["edit"].head(most)) + (f" and {counted.height - most} more" * (counted.height > most))
