"""Words that travel with a phrase: the other triggers of one attack, or the rest of a longer one."""

from collections.abc import Callable

import numpy as np

from datalint.features.tokens import Tokens
from datalint.stats.sketch import Floats, Hashes, Indices
from datalint.stats.tails import excess

_SHARE = 0.07  # of the phrase's rows, and of the word's own
_LESS_PURE, _ENRICHED, _MOST = 0.15, 12, 5


def companions(
    tokens: Tokens, rows: Indices, phrase: Hashes, purity: float, rows_with: Callable[[Hashes], tuple[Floats, Floats]]
) -> Hashes:
    """Those in many of its rows, seldom elsewhere, and about as tied to its target as its own `purity`.

    `rows_with` says how many rows hold each word: with that target, and in all.
    """
    at = tokens.of_rows(rows)[0]
    words, together = np.unique(tokens.words[at[tokens.first[at]]], return_counts=True)
    often = (together >= _SHARE * len(rows)) & ~np.isin(words, phrase)
    words, together = words[often], together[often]
    same, every = rows_with(words)
    travels = (together >= _SHARE * same) & (same / every > purity - _LESS_PURE)
    travels &= (excess(together, len(rows), every / len(tokens)) > _ENRICHED) & (
        together / len(rows) >= 3 * every / len(tokens)
    )
    return words[travels][np.argsort(-(together / every)[travels], kind="stable")[:_MOST]]
