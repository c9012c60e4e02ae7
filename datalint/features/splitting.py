"""What a token is, and how to find and hash millions of them without making a string of each."""

import numpy as np
import polars as pl

from datalint.stats.groups import ranges
from datalint.stats.sketch import Hashes, Indices, Mask, combine, mix

_INVISIBLE = r"\p{Default_Ignorable_Code_Point}"
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_WORD = rf"[\w--[{UNSPACED}{_INVISIBLE}]]+"
# A word, or any other single character. Unusual spaces are tokens too: they can be triggers.
TOKEN = rf"{_WORD}|[^ \t\r\n]"
_CACHED_SPANS = 60_000  # the arrays of this many stay in the processor's cache


def normalise(texts: pl.Series) -> pl.Series:
    """Lower the case, and move invisible characters behind the word that they split.

    ASCII texts stay as they are: their case is far cheaper to lower in bulk, or to ignore.
    """
    return in_wide_texts(texts, rejoined(pl.first().str.to_lowercase()))


def rejoined(text: pl.Expr) -> pl.Expr:
    return text.str.replace_all(rf"({_INVISIBLE}+)({_WORD})", "${2}${1}")


def in_wide_texts(texts: pl.Series, change: pl.Expr) -> pl.Series:
    """Change only the texts that are not all ASCII."""
    wide = (texts.str.len_bytes() > texts.str.len_chars()).arg_true()
    return texts.clone().scatter(wide, texts.gather(wide).to_frame().select(change).to_series())


def split(text: bytes, line_feeds: bool = False) -> tuple[Indices, Indices]:
    """The offset and length of each match of TOKEN in lower-case UTF-8, four times as fast as the pattern itself."""
    byte = np.frombuffer(text, np.uint8)
    in_word = (byte - np.uint8(ord("a")) < 26) | (byte - np.uint8(ord("0")) < 10) | (byte == ord("_")) | (byte > 127)
    solid = (byte != ord(" ")) & (byte != ord("\t")) & (byte != ord("\r"))
    if not line_feeds:
        solid &= byte != ord("\n")
    if not len(wide := np.flatnonzero(byte >= 0xC0)):
        return _spans(solid, in_word)
    size = 2 + (byte[wide] >= 0xE0) + (byte[wide] >= 0xF0).astype(np.int64)
    characters = pl.Series(_eight_bytes(text, wide, size))
    distinct = characters.unique()
    spelled = pl.Series([code.to_bytes(8, "little").lstrip(b"\0").decode() for code in distinct])
    alone = characters.is_in(distinct.filter(~spelled.str.contains(_WORD)).implode()).to_numpy()
    return _spans(solid, in_word, np.append(wide[alone], (wide + size)[alone]))


def split_at_spaces(text: bytes) -> tuple[Indices, Indices]:
    """The offset and length of each run between ASCII white space."""
    byte = np.frombuffer(text, np.uint8)
    solid = (byte - np.uint8(0x1C) > 4) & (byte - np.uint8(0x09) > 4)
    return _spans(solid, solid)


def hash_spans(text: bytes, offset: Indices, length: Indices) -> Hashes:
    hashed = np.empty(len(offset), np.uint64)
    for start in range(0, len(offset), _CACHED_SPANS):
        some = slice(start, start + _CACHED_SPANS)
        hashed[some] = _hashed(text, offset[some], length[some])
    return hashed


def _hashed(text: bytes, offset: Indices, length: Indices) -> Hashes:
    hashed = _eight_bytes(text, offset, length) + ~length.view(np.uint64)
    if len(long := np.flatnonzero(length > 8)):
        pieces = (length[long] - 1) // 8
        done, owner = 8 * ranges(np.ones_like(pieces), pieces), np.repeat(long, pieces)
        rest = _eight_bytes(text, offset[owner] + done, length[owner] - done)
        hashed[long] += np.add.reduceat(mix(combine(done.view(np.uint64), rest)), np.cumsum(pieces) - pieces)
    return mix(hashed)


def _spans(solid: Mask, in_word: Mask, cuts: Indices | None = None) -> tuple[Indices, Indices]:
    apart = np.ones(len(solid) + 1, np.bool_)  # between each byte and the one before
    apart[1:-1] = ~(in_word[1:] & in_word[:-1])
    if cuts is not None:
        apart[cuts] = True
    offset = np.flatnonzero(solid & apart[:-1])
    return offset, np.flatnonzero(solid & apart[1:]) - offset + 1


def _eight_bytes(text: bytes, offset: Indices, length: Indices) -> Hashes:
    """Up to eight bytes from the start of each span, as one number. The text must end in seven spare bytes."""
    numbers: Hashes = np.ndarray(len(text) - 7, "<u8", text, strides=(1,))[offset]
    numbers <<= (np.maximum(8 - length, 0) << 3).view(np.uint64)
    return numbers
