"""Which rows hold which words and word pairs, as sparse matrices."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

from datalint.features.splitting import TOKEN

EDGE = ""  # stands for the start or the end of a text
BLANK = "<word>"
FUNCTION_WORDS = 100  # the commonest tokens of any language are mostly grammar and punctuation


@dataclass(frozen=True)
class Terms:
    names: pl.Series  # the commonest first
    held: csr_array  # rows x terms, 0 or 1

    @classmethod
    def of(cls, pairs: pl.DataFrame, rows: int, most: int | None = None) -> Self:
        """From `index`, a row's number, and `term`. A term of one row says nothing about another, so is left out."""
        pairs = pairs.unique()
        counts = pairs.group_by("term").len().filter(pl.col("len") > 1).sort("len", "term", descending=[True, False])
        vocabulary = counts[:most].with_row_index("column")
        at = pairs.join(vocabulary, on="term").select("index", "column").to_numpy()
        held = csr_array((np.ones(len(at), np.float32), (at[:, 0], at[:, 1])), shape=(rows, vocabulary.height))
        return cls(vocabulary["term"], held)

    def shares(self, rows: NDArray[Any]) -> NDArray[Any]:
        """For each term, the share of these rows that hold it."""
        chosen = self.held[rows]
        shares: NDArray[Any] = chosen.sum(axis=0) / max(chosen.shape[0], 1)
        return shares


def words(table: pl.DataFrame, fields: Sequence[str]) -> pl.DataFrame:
    """The `index` and `term` of every token in lower case, in order, with EDGE around each field."""
    edge = pl.lit([EDGE])
    split = (part for field in fields for part in (pl.col(field).str.to_lowercase().str.extract_all(TOKEN), edge))
    return table.select(term=pl.concat_list(edge, *split)).with_row_index().explode("term")


def wording(tokens: pl.DataFrame) -> pl.DataFrame:
    """Words and pairs of neighbours."""
    pairs = tokens.with_columns(pl.col("term") + " " + pl.col("term").shift(-1))
    return pl.concat([tokens.filter(pl.col("term") != EDGE), pairs.filter(pl.col("index").diff(-1) == 0)])


def content_words(tokens: pl.DataFrame, rows: int) -> Terms:
    every, common = _vocabulary(tokens, rows)
    kept = every.names.str.contains(r"^[\p{L}\p{M}]+$").arg_true().to_numpy()
    return Terms(every.names[kept[kept >= common]], every.held[:, kept[kept >= common]])


def grammar(tokens: pl.DataFrame, rows: int) -> Terms:
    """The wording of the texts with all but their commonest tokens blanked."""
    every, common = _vocabulary(tokens, rows)
    kept = pl.col("term").is_in([EDGE, *every.names.head(common)])
    return Terms.of(wording(tokens.with_columns(term=pl.when(kept).then("term").otherwise(pl.lit(BLANK)))), rows)


def _vocabulary(tokens: pl.DataFrame, rows: int) -> tuple[Terms, int]:
    """All the words, and how many of the first count as function words."""
    every = Terms.of(tokens.filter(pl.col("term") != EDGE), rows)
    return every, min(FUNCTION_WORDS, len(every.names) // 5)
