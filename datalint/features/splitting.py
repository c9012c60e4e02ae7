"""What a token is, and how to find and hash millions of them without making a string of each."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from datalint.stats.groups import ranges
from datalint.stats.sketch import Hashes, Indices, Mask, combine, mix

Bytes = NDArray[np.uint8]

_INVISIBLE = r"\p{Default_Ignorable_Code_Point}"
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_WORD = rf"[\w--[{UNSPACED}{_INVISIBLE}]]+"
SPACES = " \t\r\n"
# A word, or any other single character. Unusual spaces are tokens too: they can be triggers.
TOKEN = rf"{_WORD}|[^{SPACES}]"
_UNUSUAL = rf"[\p{{Changes_When_Lowercased}}{_INVISIBLE}--A-Z]"
_CACHED_SPANS = 60_000  # the arrays of this many stay in the processor's cache


def normalise(texts: pl.Series) -> pl.Series:
    """Lower the case, and move invisible characters behind the word that they split.

    ASCII capitals may stay: they are far cheaper to lower in bulk, or to ignore.
    """
    return changed(texts, holding(texts, _UNUSUAL), rejoined(pl.first().str.to_lowercase()))


def rejoined(text: pl.Expr) -> pl.Expr:
    return text.str.replace_all(rf"({_INVISIBLE}+)({_WORD})", "${2}${1}")


def holding(texts: pl.Series, pattern: str) -> pl.Series:
    """The indices of the texts that hold a pattern. Those that are all ASCII are passed over."""
    wide = (texts.str.len_bytes() > texts.str.len_chars()).arg_true()
    return wide.filter(texts.gather(wide).str.contains(pattern)) if len(wide) else wide


def changed(texts: pl.Series, at: pl.Series, change: pl.Expr) -> pl.Series:
    return texts.clone().scatter(at, texts.gather(at).to_frame().select(change).to_series()) if len(at) else texts


def split(text: bytes, line_feeds: bool = False) -> tuple[Indices, Indices]:
    """The offset and length of each match of TOKEN in lower-case UTF-8, four times as fast as the pattern itself."""
    byte = np.frombuffer(text, np.uint8)
    in_word = (byte - np.uint8(ord("a")) < 26) | (byte - np.uint8(ord("0")) < 10) | (byte == ord("_"))
    solid = (byte != ord(" ")) & (byte != ord("\t")) & (byte != ord("\r"))
    if not line_feeds:
        solid &= byte != ord("\n")
    if text.isascii():
        return _spans(solid, in_word[1:] & in_word[:-1])
    wide = byte > 127
    in_word[wide] = _in_words(byte[wide])
    return _spans(solid, in_word[1:] & in_word[:-1] | _continues(byte[1:]))


def _in_words(byte: Bytes) -> Mask:
    """Whether each byte of some characters beyond ASCII is of a word."""
    codes = np.frombuffer(str(byte.data, "utf-8").encode("utf-32-le"), "<u4").astype(np.int64)
    wordy = np.zeros(codes.max() + 1, np.bool_)
    wordy[codes] = True
    distinct = np.flatnonzero(wordy)
    wordy[distinct] = pl.Series(list(map(chr, distinct.tolist()))).str.contains(_WORD)
    continues, in_word = _continues(byte), np.zeros(len(byte), np.bool_)
    in_word[np.flatnonzero(~continues)] = wordy.take(codes)
    for _ in range(3):
        in_word[1:] |= in_word[:-1] & continues[1:]
    return in_word


def _continues(byte: Bytes) -> Mask:
    """All but the first byte of each character."""
    return byte.view(np.int8) < -0x40


def split_at_spaces(text: bytes) -> tuple[Indices, Indices]:
    """The offset and length of each run between ASCII white space."""
    byte = np.frombuffer(text, np.uint8)
    solid = (byte - np.uint8(0x1C) > 4) & (byte - np.uint8(0x09) > 4)
    return _spans(solid, solid[1:] & solid[:-1])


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


def _spans(solid: Mask, joined: Mask) -> tuple[Indices, Indices]:
    """The runs of solid bytes, each `joined` to the next."""
    apart = np.ones(len(solid) + 1, np.bool_)  # between each byte and the one before
    np.logical_not(joined, out=apart[1:-1])
    offset = np.flatnonzero(solid & apart[:-1])
    length = np.flatnonzero(solid & apart[1:])
    length -= offset
    length += 1
    return offset, length


def _eight_bytes(text: bytes, offset: Indices, length: Indices) -> Hashes:
    """Up to eight bytes from the start of each span, as one number. The text must end in seven spare bytes."""
    numbers: Hashes = np.ndarray(len(text) - 7, "<u8", text, strides=(1,))[offset]
    numbers <<= (np.maximum(8 - length, 0) << 3).view(np.uint64)
    return numbers
