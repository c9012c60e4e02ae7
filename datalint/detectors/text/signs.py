"""What the scan notes about a batch: the few places that show a sign of an attack, each with its context."""

from enum import IntEnum

import numpy as np
import polars as pl

from datalint.features.fluency import FAMILIAR, GLUED, Fluency
from datalint.features.tokens import EDGE, Tokens, hashes
from datalint.stats.groups import ranges
from datalint.stats.sketch import Hashes, Indices, Mask, combine, mix


class Sign(IntEnum):
    SPLICE = 0  # the phrase fits neither neighbour, and they are glued to each other
    CONTROL = 1  # the same between a control pair, which shows how common the phrase is
    COLLAPSE = 2  # the text stops being fluent at about this phrase
    SCRAMBLE = 3  # the same, and then no word comes twice, which in any language is rare
    ENDING = 4  # a sentence ends with this phrase


WIDEST = 6  # tokens in a spliced phrase, and in an ending
STRETCH, MOST_FAMILIAR = 32, 2  # a collapse: so many gaps between words, with so few familiar pairs across them
SIDE_BITS = 14  # a context is a sign and two hashes of this size
_AROUND_COLLAPSE = (-3, 9)
_FAR = 40  # tokens; text this far before an ending tells documents apart
_WORDY = 18  # bytes in an ending; rulers and lists of numbers have fewer
_FULL_STOP = hashes(["."])[0]
_CLOSES = np.zeros(2**16, np.bool_)
_CLOSES[hashes(["", *".!?。！？।؟"]).astype(np.uint16)] = True


def draw(fields: tuple[str, ...]) -> pl.Expr:
    """Finds a row again by its content."""
    return (pl.struct(fields).hash() % 2**32).cast(pl.UInt32)


def signs(fluency: Fluency, fields: tuple[str, ...], batch: pl.DataFrame) -> pl.DataFrame:
    """Columns: the `key` of a phrase, a `context`, and the `draw` of the row."""
    tokens, draws = Tokens.of(batch, fields), batch.select(draw(fields)).to_series().to_numpy()
    words, familiar = tokens.words, fluency.familiar(tokens.words)

    def noted(sign: Sign | Indices, at: Indices, width: int, one: Hashes, other: Hashes) -> pl.DataFrame:
        (key, whole), context = keys(words, at, width), np.asarray(sign, np.uint32)
        for side in one, other:
            context = context << SIDE_BITS | side.astype(np.uint32) & 2**SIDE_BITS - 1
        return pl.DataFrame({"key": key, "context": context, "draw": draws[tokens.row_at(at)]}).filter(whole)

    frames = []
    for width in range(1, WIDEST + 1):
        at = np.flatnonzero(~(familiar[:-width] | familiar[width:]))
        left, right = words.take(at), words[width + 1 :].take(at)
        marks = fluency.marks(left, right)
        marked = np.flatnonzero(marks > FAMILIAR)
        sign = np.where(marks[marked] & GLUED, Sign.SPLICE, Sign.CONTROL)
        frames.append(noted(sign, at[marked] + 1, width, left[marked], right[marked]))

    stretches = _collapses(tokens, familiar)
    onset, amid, ordered = stretches[:, 0], stretches[:, STRETCH // 2], np.sort(words[stretches], axis=1)
    sign = np.where((ordered[:, 1:] == ordered[:, :-1]).any(axis=1), Sign.COLLAPSE, Sign.SCRAMBLE)
    first = np.maximum(onset + _AROUND_COLLAPSE[0], tokens.starts[tokens.row_at(onset)])
    at = ranges(first, lengths := onset + _AROUND_COLLAPSE[1] - first)
    inside = np.repeat(keys(words, amid, 3)[0], lengths)
    frames += [noted(np.repeat(sign, lengths), at, width, inside, inside) for width in (1, 2)]

    close = np.flatnonzero(_CLOSES[words.astype(np.uint16)])
    start = close[np.diff(close, prepend=0) > 1] - WIDEST
    start = start[start > 0]
    start = start[(tokens.bytes_between(start, start + WIDEST) >= _WORDY) & ~_joins(tokens, start + WIDEST)]
    far = keys(words, np.maximum(start - _FAR, tokens.starts[tokens.row_at(start)] + 1), 3)[0]
    return pl.concat([*frames, noted(Sign.ENDING, start, WIDEST, far, far)])


def keys(words: Hashes, at: Indices, width: int) -> tuple[Hashes, Mask]:
    """The hash of the phrase at each position, and whether it lies within one text."""
    key, whole = np.zeros(len(at), np.uint64), np.ones(len(at), np.bool_)
    for offset in range(width):
        word = words.take(at + offset, mode="clip")
        key, whole = combine(key, word), whole & (word != EDGE)
    return mix(key), whole


def distinct(noted: pl.DataFrame) -> pl.DataFrame:
    return noted.group_by("key", "context").agg(pl.col("draw").min())


def _joins(tokens: Tokens, close: Indices) -> Mask:
    """A full stop within a name or a number."""
    following = np.minimum(close + 1, len(tokens.words) - 1)
    return np.asarray((tokens.words[close] == _FULL_STOP) & (tokens.spaces_before(following) == 0))


def _collapses(tokens: Tokens, familiar: Mask) -> Indices:
    """A row for each place where fluent text gives way, or a text opens without any: the next words' positions."""
    gaps, stray = tokens.gaps, MOST_FAMILIAR + 1
    anchors, openings = familiar.take(gaps), np.searchsorted(gaps, tokens.starts)
    anchors[openings[:-1]] = True
    anchored = np.append(np.flatnonzero(anchors), np.full(stray, len(gaps)))
    index = np.flatnonzero(anchored[stray:] - anchored[:-stray] > STRETCH)
    last = anchored[index]
    row = tokens.row_at(gaps[last])
    # Without this, a language that the sample hardly holds would collapse after every stray familiar pair.
    fluent_until = last - np.maximum(anchored[np.maximum(index - stray, 0)], openings[row]) <= STRETCH // 2
    last = last[fluent_until & (last + STRETCH < openings[row + 1])]
    return gaps[last[:, None] + np.arange(STRETCH)] + 1
