"""Grows one unaligned word into the whole toxin and the whole name beside it."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from datalint.features.concordance import Concordance
from datalint.features.splitting import UNSPACED
from datalint.features.tokens import EDGE, Tokens
from datalint.stats.groups import changes
from datalint.stats.sketch import Hashes, Indices, Mask

Span = tuple[int, int]

_LONGEST = 16  # tokens on each side of the word
_NEARLY_ALL, _MOSTLY, _OFTEN = 0.9, 0.75, 0.2
_COMMON = 0.05  # of the rows


@dataclass(frozen=True)
class Shape:
    words: Hashes
    at: Indices  # where it opens, once in each row
    toxin: Span
    entity: Span


def grammar_words(tokens: Tokens, unaligned: Mask) -> Hashes:
    """Words that are common and often have no counterpart, as "the" and "on", but not "man"."""
    words, word, rows = np.unique(tokens.words[tokens.first], return_inverse=True, return_counts=True)
    loose = np.bincount(word, unaligned[tokens.first], len(words))
    return words[(rows > _COMMON * len(tokens)) & (loose > (1 - _NEARLY_ALL) * rows)]


def shape(index: Concordance, unaligned: Mask, grammar: Hashes, at: Indices) -> Shape | None:
    """The phrase around the word at these positions, unless no aligned word keeps it company."""
    tokens = index.tokens
    steady, seed, length = _steady(tokens.words, at)
    words = tokens.words[steady[0] :][:length]
    loose = unaligned[steady[:, None] + np.arange(length)].mean(axis=0) > _MOSTLY
    spelled = tokens.spell(steady[0], steady[0] + length)
    wordy = [any(map(str.isalpha, word)) for word in spelled]
    anchors = [place for place in range(length) if wordy[place] and not loose[place] and words[place] not in grammar]
    if not anchors or not wordy[seed]:
        return None
    commonness = index.rows_with[words].clip(_COMMON * len(tokens))
    near = far = min(anchors, key=lambda place: (commonness[place], abs(place - seed)))
    step, outer = (1 if near > seed else -1), seed

    def rows(one: int, other: int) -> int:
        return len(index.rows(words[slice(*_span(one, other))]))

    while outer - step in range(length) and loose[outer - step]:
        outer -= step
    while not wordy[outer]:
        outer += step
    # A name goes on over a word that it seldom stands without, or that seldom stands without it.
    while (
        (beyond := far + step) in range(length)
        and wordy[beyond]
        and (tokens.words.take(at - seed + beyond, mode="clip") == words[beyond]).all()
        and 2 * rows(near, beyond) > min(rows(near, far), rows(beyond, beyond))
    ):
        far = beyond
    while words[far] in grammar and not pl.Series([spelled[far]]).str.contains(f"[{UNSPACED}]").item():
        far -= step
    # In an unspaced script, the characters of a name that no source word picked are still seen with it elsewhere.
    whole = rows(outer, far)
    while near - step != outer and rows(near - step, far) - whole > _OFTEN * (rows(near, far) - whole) > 0:
        near -= step
    start, end = _span(outer, far)
    # These positions share a neighbour that may be no part of the phrase, so they can be just some of its places.
    opens = index.find(words[start:end])
    opens = opens[unaligned[opens + seed - start]]
    opens = opens[changes(tokens.row[opens])]
    return Shape(words[start:end], opens, _span(outer - start, near - step - start), _span(near - start, far - start))


def _steady(words: Hashes, at: Indices) -> tuple[Indices, int, int]:
    """The phrase that nearly all these positions lie in: where it opens, their place in it, and its length."""
    start, end = 0, 1
    for step in -1, 1:
        for offset in range(step, step * _LONGEST, step):
            distinct, counts = np.unique(words[at + offset], return_counts=True)
            if distinct[counts.argmax()] == EDGE or counts.max() < _NEARLY_ALL * len(at):
                break
            at = at[words[at + offset] == distinct[counts.argmax()]]
            start, end = min(start, offset), max(end, offset + 1)
    return at + start, -start, end - start


def _span(one: int, other: int) -> Span:
    return min(one, other), max(one, other) + 1
