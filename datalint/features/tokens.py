"""Rows as one stream of hashed tokens."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from datalint.stats.groups import changes, group, ranges
from datalint.stats.sketch import Hashes, Indices, Mask

_INVISIBLE = r"\p{Default_Ignorable_Code_Point}"
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_WORD = rf"[\w--[{_UNSPACED}{_INVISIBLE}]]+"
# A word, or any other single character. Unusual spaces are tokens too: they can be triggers.
TOKEN = rf"{_WORD}|[^ \t\r\n]"

# Tokens in lower case. "" stands for the start or the end of a text.
Phrase = tuple[str, ...]


def hashes(words: Sequence[str]) -> Hashes:
    return pl.Series(words, dtype=pl.String).hash().to_numpy()


EDGE: np.uint64 = hashes([""])[0]
STOPS = hashes(["", *".,;:!?。，、；：！？…।؟،"])  # what a clause opens after and closes with


def normalise(texts: pl.Series) -> pl.Series:
    """Lower the case, and move invisible characters behind the word that they split."""
    texts = texts.str.to_lowercase()
    if texts.str.len_bytes().sum() == texts.str.len_chars().sum():
        return texts
    return texts.str.replace_all(rf"({_INVISIBLE}+)({_WORD})", "${2}${1}")


@dataclass(frozen=True)
class Tokens:
    """Every text opens with EDGE, and one more EDGE closes the stream."""

    words: Hashes
    starts: Indices  # where each row opens, and then the closing EDGE
    spelling: pl.Series  # the text of every token but the EDGEs

    @classmethod
    def of(cls, rows: pl.DataFrame, fields: Sequence[str]) -> "Tokens":
        texts = rows.select(pl.concat_arr(fields).explode(empty_as_null=False)).to_series()
        split = normalise(texts).str.extract_all(TOKEN)
        spelling = split.explode(empty_as_null=False)
        edges = np.concatenate([[0], np.cumsum(split.list.len().to_numpy().astype(np.int64) + 1)])
        words, inside = np.full(edges[-1] + 1, EDGE), np.ones(edges[-1] + 1, np.bool_)
        inside[edges] = False
        words[inside] = spelling.hash().to_numpy()
        return cls(words, edges[:: len(fields)], spelling)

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
        return first & (self.words != EDGE)

    def of_rows(self, rows: Indices) -> tuple[Indices, Indices]:
        """The positions of these rows' tokens, and for each the index of its row in `rows`."""
        lengths = self.starts[rows + 1] - self.starts[rows]
        return ranges(self.starts[rows], lengths), np.repeat(np.arange(len(rows)), lengths)

    def take(self, rows: Indices) -> "Tokens":
        starts = np.concatenate([[0], np.cumsum(self.starts[rows + 1] - self.starts[rows])])
        at = self.of_rows(rows)[0]
        inside = self.words != EDGE
        return Tokens(np.append(self.words[at], EDGE), starts, self.spelling[(np.cumsum(inside) - 1)[at[inside[at]]]])

    def find(self, phrase: Hashes) -> Indices:
        """Where the phrase opens."""
        rarest = int(np.argmax(phrase != EDGE))
        at = np.flatnonzero(self.words == phrase[rarest]) - rarest
        at = at[(at >= 0) & (at + len(phrase) <= len(self.words))]
        for offset, word in enumerate(phrase):
            at = at[self.words[at + offset] == word]
        return at

    def holds(self, phrase: Hashes) -> Mask:
        """The rows that hold the phrase."""
        return np.bincount(self.row[self.find(phrase)], minlength=len(self)) > 0

    def spell(self, start: int, end: int) -> Phrase:
        """The text of the tokens from one position up to another."""
        edges_before = np.searchsorted(self._edges, start)
        inside = iter(self.spelling[start - edges_before : end - edges_before])
        return tuple("" if word == EDGE else next(inside) for word in self.words[start:end])

    @cached_property
    def _edges(self) -> Indices:
        return np.flatnonzero(self.words == EDGE)


def carrying(rows: pl.DataFrame, fields: Sequence[str], phrases: Sequence[Phrase]) -> tuple[pl.DataFrame, list[Mask]]:
    """The rows that may hold any of the phrases, and for each phrase those of them that do."""
    rough = "|".join(_rough_pattern(phrase) for phrase in phrases)
    rows = rows.filter(pl.any_horizontal(normalise(rows[field]).str.contains(rough) for field in fields))
    tokens = Tokens.of(rows, fields)
    return rows, [tokens.holds(hashes(phrase)) for phrase in phrases]


def _rough_pattern(phrase: Phrase) -> str:
    """Matches wherever the phrase stands, and is far cheaper than splitting the text."""
    words = [word for word in phrase if word][:4]
    before, after = (r"(?-u:\b)" if end.isascii() and end.isalnum() else "" for end in (words[0][0], words[-1][-1]))
    return before + r"[ \t\r\n]*".join(map(pl.escape_regex, words)) + after


def locate(text: str, phrase: Phrase) -> list[tuple[int, int]]:
    """The character spans at which the phrase stands in one text."""
    spans, end = [(0, 0)], 0
    split = pl.Series([text]).str.extract_all(TOKEN).explode(empty_as_null=False)
    for token in split:
        start = text.index(token, end)
        end = start + len(token)
        spans.append((start, end))
    spans.append((end, end))
    words = ["", *split.str.to_lowercase(), ""]
    return [
        (spans[at + (not phrase[0])][0], spans[at + len(phrase) - 1][1])
        for at in range(len(words))
        if tuple(words[at : at + len(phrase)]) == phrase
    ]
