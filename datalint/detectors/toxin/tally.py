"""Counts, in fixed memory, how often a target word has no counterpart beside each of its neighbours."""

import numpy as np
import polars as pl

from datalint.features.tokens import EDGE, Tokens
from datalint.stats.sketch import Hashes, Mask, Sketch, combine, mix
from datalint.stats.tails import excess

_LEAST_SURPRISE = 8.0  # nats
AMPLE = 35.0  # nats; more surprise than this only shows that a phrase is common
_NAMES = 4
_PRIOR_ROWS, _PRIOR_SHARE = 6, 1 / 6  # a word that stands nowhere else is taken to be unaligned this often


class Tally:
    def __init__(self, cells: int) -> None:
        self._all, self._unaligned = Sketch(cells), Sketch(cells)

    def add(self, words: Hashes, unaligned: Mask) -> None:
        for keys in words, _beside(words, -1), _beside(words, 1):
            self._all.add(keys)
            self._unaligned.add(keys[unaligned])

    def leads(self, target: Tokens, least: int) -> pl.DataFrame:
        """The pairs of adjacent words in which one is unaligned far more often than it is elsewhere.

        That word stands `at` a position, once among others, and its neighbour one `step` from it. `surprise` is in
        nats. `strength` favours a word that is never aligned here, beside one that is and that also stands alone.
        """
        words, parts = target.words, []
        for step in -1, 1:
            keys, mirrored = _beside(words, step), np.roll(_beside(words, -step), -step)
            at = np.flatnonzero((self._unaligned[keys] >= least) & (words != EDGE) & (np.roll(words, -step) != EDGE))
            key, first = np.unique(keys[at], return_index=True)
            at = at[first]
            unaligned, together = self._unaligned[key], self._all[key]
            usual = (self._unaligned[words[at]] - unaligned).clip(0) + _PRIOR_ROWS * _PRIOR_SHARE
            elsewhere = (self._all[words[at]] - together).clip(0)
            usual /= elsewhere + _PRIOR_ROWS
            # A toxin that is glued to several names must not make its own absence from the source look usual.
            capped = np.where(elsewhere < _NAMES * together, np.minimum(usual, _PRIOR_SHARE), usual)
            surprise, strict = excess(unaligned, together, capped), excess(unaligned, together, usual)
            anchored = (1 - self._unaligned[mirrored[at]] / together).clip(0.1, 0.5)
            alone = (1 - together / self._all[words[at + step]]).clip(0.25, 0.5)
            strength = anchored * alone * unaligned / (together + 1) * (surprise.clip(0, AMPLE) + strict.clip(0, AMPLE))
            found = pl.DataFrame({"key": key, "at": at, "surprise": surprise, "strength": strength})
            parts.append(found.with_columns(step=step))
        return pl.concat(parts).filter(pl.col("surprise") > _LEAST_SURPRISE)


def _beside(words: Hashes, step: int) -> Hashes:
    return mix(combine(words + np.uint64(step + 2), np.roll(words, -step)))
