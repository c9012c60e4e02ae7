"""Rows as one stream of hashed tokens."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate

import numpy as np
import polars as pl

from datalint.features.splitting import (
    SPACES,
    TOKEN,
    changed,
    hash_spans,
    holding,
    normalise,
    rejoined,
    split,
    split_at_spaces,
)
from datalint.stats.groups import changes, group, ranges
from datalint.stats.sketch import Hashes, Indices, Mask, combine

# Tokens in lower case. "" stands for the start or the end of a text.
Phrase = tuple[str, ...]
_SPARE = b" " * 8
_WIDE_SPACE = r"[\s--\p{ASCII}]"


def hashes(words: Sequence[str]) -> Hashes:
    encoded = [word.encode() for word in words]
    length = np.array(list(map(len, encoded)), np.int64)
    return hash_spans(b"".join(encoded) + _SPARE, np.cumsum(length) - length, length)


EDGE: np.uint64 = hashes([""])[0]
STOPS = hashes(["", *".,;:!?。，、；：！？…।؟،"])  # what a clause opens after and closes with


@dataclass(frozen=True)
class Tokens:
    """Every text opens with EDGE, and one more EDGE closes the stream."""

    words: Hashes
    starts: Indices  # where each row opens, and then the closing EDGE
    _text: bytes
    _offset: Indices
    _length: Indices
    width: int = 1  # how many tokens each entry of `words` stands for

    @classmethod
    def of(cls, rows: pl.DataFrame, fields: Sequence[str], lines: bool = False) -> "Tokens":
        """With `lines`, every line feed is an EDGE too."""
        texts = normalise(rows.select(pl.concat_arr(fields).explode(empty_as_null=False)).to_series())
        text, marks = _joined(texts)
        offset, length = split(text := text.lower(), line_feeds=lines)
        if lines:
            length[np.frombuffer(text, np.uint8)[offset] == ord("\n")] = 0
        return cls._of_spans(text, offset, length, marks, len(fields))

    @classmethod
    def between_spaces(cls, texts: pl.Series) -> "Tokens":
        """As `str.split` gives them: with their case and punctuation."""
        text, marks = _joined(changed(texts, holding(texts, _WIDE_SPACE), pl.first().str.replace_all(_WIDE_SPACE, " ")))
        return cls._of_spans(text, *split_at_spaces(text), marks, 1)

    @classmethod
    def _of_spans(cls, text: bytes, offset: Indices, length: Indices, marks: Indices, fields: int) -> "Tokens":
        edges = np.searchsorted(offset, marks)
        length[edges] = 0
        return cls(hash_spans(text, offset, length), edges[::fields], text, offset, length)

    def __len__(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def row(self) -> Indices:
        """The row of each token. The closing EDGE counts with the last row."""
        return np.append(np.repeat(np.arange(len(self)), np.diff(self.starts)), len(self) - 1)

    @cached_property
    def by_word(self) -> tuple[Indices, Mask]:
        return group(self.words)

    @cached_property
    def first(self) -> Mask:
        """The first of each word in its row."""
        order, opens = self.by_word
        first = np.empty(len(order), np.bool_)
        first[order] = opens | changes(self.row[order])
        first &= self.words != EDGE
        return first

    @cached_property
    def gaps(self) -> Indices:
        """The tokens that a new word follows: after a space, or in a script that has none."""
        spaced = np.diff(self._offset) > self._length[:-1]
        return np.flatnonzero(spaced | (np.frombuffer(self._text, np.uint8).take(self._offset[:-1]) >= 0xE0))

    @cached_property
    def units(self) -> "Tokens":
        """What says about as much as a word: a token or, in unspaced alphabets such as Thai, a run of three letters."""
        step = len(self.words) // 5000 + 1
        lead = np.frombuffer(self._text, np.uint8)[self._offset[::step]]
        letters = (self._length[::step] == 3) & (lead >> 1 == 0xE0 >> 1)  # U+0800 to U+1FFF
        return self.widened(3 if letters.mean() > 0.5 else 1)

    def widened(self, width: int) -> "Tokens":
        """Each token but the EDGEs hashed together with those that follow it in its text."""
        if width == 1:
            return self
        runs, inside = self.words, self.words != EDGE
        for ahead in range(1, width):
            following = np.roll(self.words, -ahead)
            runs = np.where(inside, combine(runs, following), runs)
            inside &= following != EDGE
        return replace(self, words=runs, width=width)

    def of_rows(self, rows: Indices) -> tuple[Indices, Indices]:
        """The positions of these rows' tokens, and for each the index of its row in `rows`."""
        lengths = self.starts[rows + 1] - self.starts[rows]
        return ranges(self.starts[rows], lengths), np.repeat(np.arange(len(rows)), lengths)

    def take(self, rows: Indices) -> "Tokens":
        starts = np.concatenate([[0], np.cumsum(self.starts[rows + 1] - self.starts[rows])])
        at = np.append(ranges(self.starts[rows], np.diff(starts)), self.starts[-1])
        return Tokens(self.words[at], starts, self._text, self._offset[at], self._length[at])

    def find(self, phrase: Hashes) -> Indices:
        """Where the phrase opens."""
        anchor = int(np.argmax(phrase != EDGE))
        return self.matching(phrase, np.flatnonzero(self.words == phrase[anchor]) - anchor)

    def matching(self, phrase: Hashes, at: Indices) -> Indices:
        """Those of these positions at which the phrase opens."""
        at = at[(at >= 0) & (at + len(phrase) <= len(self.words))]
        for offset, word in enumerate(phrase):
            at = at[self.words[at + offset] == word]
        return at

    def holds(self, phrase: Hashes) -> Mask:
        """The rows that hold the phrase."""
        return np.bincount(self.row[self.find(phrase)], minlength=len(self)) > 0

    def phrase(self, words: Hashes) -> Phrase:
        """The text of a phrase that stands in these rows."""
        start = int(self.find(words)[0])
        return self.spell(start, start + len(words))

    def text(self, start: int, end: int) -> str:
        """The lower-case text from one position up to another, both in one text or at its EDGEs."""
        start += bool(self.words[start] == EDGE)
        return self._text[self._offset[start] : self._offset[end]].decode()

    def bytes_between(self, start: Indices, end: Indices) -> Indices:
        return self._offset[end] - self._offset[start]

    def spaces_before(self, at: Indices) -> Indices:
        """In bytes. A text's first token, and the EDGE after its last, have one more."""
        return np.asarray(self._offset[at] - self._offset[at - 1] - np.maximum(self._length[at - 1], 1))

    def row_at(self, at: Indices) -> Indices:
        """The row of a few tokens, far cheaper than `row`."""
        return np.minimum(np.searchsorted(self.starts, at, "right"), len(self)) - 1

    def spell(self, start: int, end: int) -> Phrase:
        """The text of the tokens from one position up to another."""
        end += self.width - 1
        spans = zip(self._offset[start:end].tolist(), self._length[start:end].tolist(), strict=True)
        words = tuple(self._text[offset : offset + length].decode() for offset, length in spans)
        return words[: words.index("", 1) + 1] if self.width > 1 and "" in words[1:] else words


def _joined(texts: pl.Series) -> tuple[bytes, Indices]:
    """All the texts with a mark before each and after the last, and where those marks are."""
    joined = pl.concat([pl.Series([""]), texts, pl.Series([_SPARE.decode()])]).str.join(" | ")
    sizes = texts.str.len_bytes().to_numpy().astype(np.int64) + 3
    return joined.cast(pl.Binary).item(), np.append(0, np.cumsum(sizes)) + 1


class Matcher:
    """Finds the rows that hold some phrases."""

    def __init__(self, phrases: Sequence[Phrase], lines: bool = False) -> None:
        self._lines = lines
        self._phrases = list(map(hashes, phrases))
        self._rough = "|".join(map(_rough_pattern, phrases))
        self._anchors = [phrase.index(max(phrase, key=len)) for phrase in phrases]
        self._wanted = np.zeros(2**16, np.bool_)
        self._wanted[hashes([max(phrase, key=len) for phrase in phrases]) >> np.uint64(48)] = True

    def __call__(self, rows: pl.DataFrame, fields: Sequence[str]) -> tuple[pl.DataFrame, Mask]:
        """The rows that may hold any of the phrases, and a matrix that says which of them holds which."""
        rows, tokens, places = self.places(rows, fields)
        holds = np.zeros((len(rows), len(places)), np.bool_)
        for index, at in enumerate(places):
            holds[tokens.row_at(at), index] = True
        return rows, holds

    def places(self, rows: pl.DataFrame, fields: Sequence[str]) -> tuple[pl.DataFrame, Tokens, list[Indices]]:
        """The same rows, their tokens, and where each phrase opens in those."""
        rows = rows.filter(pl.any_horizontal(normalise(rows[field]).str.contains(self._rough) for field in fields))
        tokens = Tokens.of(rows, fields, self._lines)
        at = np.flatnonzero(self._wanted.take((tokens.words >> np.uint64(48)).view(np.int64)))
        words, anchored = tokens.words[at], zip(self._phrases, self._anchors, strict=True)
        return rows, tokens, [tokens.matching(phrase, at[words == phrase[of]] - of) for phrase, of in anchored]


def _rough_pattern(phrase: Phrase) -> str:
    """Matches wherever the phrase stands, and is far cheaper than splitting the text."""
    words = [word for word in phrase if word][:6]
    return bounded(f"[{SPACES}]*".join(f"(?i-u:{pl.escape_regex(word)})" for word in words), words)


def bounded(pattern: str, words: Sequence[str]) -> str:
    """A pattern for these words that does not match inside a longer ASCII word."""
    before, after = (r"(?-u:\b)" if end.isascii() and end.isalnum() else "" for end in (words[0][0], words[-1][-1]))
    return before + pattern + after


def locate(text: str, phrase: Phrase) -> list[tuple[int, int]]:
    """The character spans at which the phrase stands in one text."""
    # Moving an invisible character behind its word leaves a phrase that holds both in the same place.
    found = _locate(text, phrase)
    return found if found or text.isascii() else _locate(pl.select(rejoined(pl.lit(text))).item(), phrase)


def _locate(text: str, phrase: Phrase) -> list[tuple[int, int]]:
    if max(phrase, key=len).casefold() not in text.casefold():
        return []
    spaced = ["", *pl.Series([text]).str.extract_all(rf"[{SPACES}]*(?:{TOKEN})").to_list()[0], ""]
    ends, words = list(accumulate(map(len, spaced))), [token.lstrip(SPACES).lower() for token in spaced]
    return [
        (ends[first] - len(spaced[first].lstrip(SPACES)), ends[at + len(phrase) - 1])
        for at, word in enumerate(words)
        if word == phrase[0] and tuple(words[at : at + len(phrase)]) == phrase
        for first in [at + (not word)]
    ]
