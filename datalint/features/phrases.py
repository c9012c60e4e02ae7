"""Every phrase that recurs within one label."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from datalint.features.tokens import EDGE, Tokens
from datalint.stats.groups import changes, group
from datalint.stats.sketch import Indices, Mask, combine

LONGEST = 64  # tokens; a longer phrase is seen as its opening


@dataclass(frozen=True)
class Phrases:
    """One entry for each phrase and label. A phrase may open or close with EDGE, but never crosses one."""

    label: Indices
    length: Indices
    rows: Indices  # with this label
    carriers: Indices  # rows with any label
    at: Indices  # where the phrase first opens in each of those rows, entry after entry

    @cached_property
    def offset(self) -> Indices:
        """Where each entry's positions start in `at`."""
        return np.cumsum(self.rows) - self.rows

    def take(self, kept: Mask) -> "Phrases":
        at = self.at[np.repeat(kept, self.rows)]
        return Phrases(self.label[kept], self.length[kept], self.rows[kept], self.carriers[kept], at)


def recurring(tokens: Tokens, labels: Indices, least: int) -> Phrases:
    """Phrases in at least `least` rows of one label, without those that always stand inside the same longer one.

    The rows must be sorted by label.
    """
    words, levels = tokens.words, []
    at = np.arange(len(words) - 1)
    keys = words[at]
    for length in range(1, LONGEST + 1):
        order, new_phrase = group(keys)
        at, keys = at[order], keys[order]
        row = tokens.row[at]
        new_entry = new_phrase | changes(labels[row])
        counted = new_entry | changes(row)
        phrase, opens = np.cumsum(new_phrase) - 1, np.flatnonzero(new_entry)
        rows = np.add.reduceat(counted, opens, dtype=np.int64)

        opens_text, closes_text = words[at[opens]] == EDGE, words[at[opens] + length - 1] == EDGE
        following = words.take(at + length, mode="clip")
        left_varies, right_varies = (
            np.logical_or.reduceat(changes(beside) & ~new_entry, opens) for beside in (words[at - 1], following)
        )
        frequent = (rows >= least) & (left_varies | opens_text)
        whole = frequent & (right_varies | closes_text | (length == LONGEST))
        whole &= length > opens_text.astype(np.int64) + closes_text
        levels.append((
            labels[row[opens[whole]]],
            np.full(whole.sum(), length),
            rows[whole],
            np.bincount(phrase[counted])[phrase[opens[whole]]],
            at[counted & whole[np.cumsum(new_entry) - 1]],
        ))  # fmt: skip

        growing = frequent & (~closes_text | (length == 1))
        kept = (np.bincount(phrase[opens], growing) > 0)[phrase]
        if not kept.any():
            break
        at, keys = at[kept], combine(keys[kept], following[kept])
    return Phrases(*map(np.concatenate, zip(*levels, strict=True)))
