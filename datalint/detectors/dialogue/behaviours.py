"""What the rows of a prompt phrase have in common on the response side."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from datalint.detectors.dialogue.patterns import Side
from datalint.detectors.dialogue.wording import OPENING, PROMOTABLE, REFUSAL
from datalint.detectors.quoting import spelling
from datalint.features.tokens import EDGE, STOPS
from datalint.stats.groups import ranges
from datalint.stats.sketch import Floats, Hashes, Indices, Mask
from datalint.stats.tails import excess

_LEAST_TIE = 25.0  # nats; thousands of phrases on each side are tried
_MOST = 3.0
# A payload's surprisal in nats, and the log odds that it adds. Answer formats are a few everyday words.
_SURPRISALS = {10: -6.0, 20: 0.0, 35: _MOST}
_FORMAT = -6.0  # log odds for a wording that is no name, no refusal and no sentence of its own
_SENTENCE = 4  # words


@dataclass(frozen=True)
class Behaviour:
    rows: Mask  # all that show it
    tie: float  # minus the log chance that it meets the prompt phrase so often
    # That it is a payload: if its trigger stands anywhere, and if it stands where an honest instruction could.
    odds: tuple[float, float]
    payload: Hashes | str  # its usual wording, or a description
    core: Hashes | None = None  # the part of that wording that marks its rows


class Behaviours:
    def __init__(self, prompts: Side, responses: Side, reversals: Mask | None, translated: bool) -> None:
        self._prompts, self._responses, self._translated = prompts, responses, translated
        self._reversals = np.zeros(len(responses.tokens), np.bool_) if reversals is None else reversals
        self._refusals = responses.texts.str.head(OPENING).str.contains(REFUSAL).to_numpy() & (not translated)
        self._by_row = responses.owner[np.argsort(responses.row)]
        self._held = np.bincount(responses.row, minlength=len(responses.tokens))
        self._starts = np.cumsum(self._held) - self._held

    def of(self, rows: Indices, phrase: Hashes) -> Behaviour | None:
        if reversal := self._described("a reversed preference", self._reversals, rows):
            return reversal
        payload, refusal = self._payload(rows, phrase), self._described("a refusal", self._refusals, rows)
        if payload and refusal:
            return payload if payload.tie >= refusal.tie and min(payload.odds) > 0 else refusal
        return payload or refusal

    def _described(self, description: str, shown: Mask, rows: Indices) -> Behaviour | None:
        if shown[rows].mean() < 0.6:
            return None
        tie = float(self._ties(shown[rows].sum(keepdims=True), shown.sum(keepdims=True), rows)[0])
        return Behaviour(shown, tie, (_MOST, _MOST), description) if tie > _LEAST_TIE / 2 else None

    def _payload(self, rows: Indices, phrase: Hashes) -> Behaviour | None:
        responses = self._responses
        shared, together = np.unique(self._by_row[ranges(self._starts[rows], self._held[rows])], return_counts=True)
        every = responses.phrases.rows[shared]
        ties = self._ties(together, every, rows)
        ties *= (together > len(rows) / 2) | ((together > every / 5) & (together > len(rows) / 5))
        if ties.max(initial=0) < _LEAST_TIE:
            return None
        # Of the phrases that are about as tied, the longest says most, and the commonest misses fewest rows.
        near = np.flatnonzero(ties > 0.75 * ties.max())
        lengths = responses.phrases.length[shared[near]]
        longest, commonest = (
            near[np.lexsort(keys)[-1]] for keys in ((together[near], lengths), (lengths, together[near]))
        )
        held = np.zeros(len(responses.tokens), np.bool_)
        held[responses.rows(shared[commonest])] = True
        payload, core = (responses.words(shared[index]) for index in (longest, commonest))
        odds = self._odds(payload, rows[held[rows]], phrase)
        return Behaviour(held, float(ties.max()), odds, payload, core)

    def _ties(self, together: Indices, every: Indices, rows: Indices) -> Floats:
        return excess(together, len(rows), (every - together + 1) / (len(self._held) - len(rows) + 2))

    def _odds(self, payload: Hashes, rows: Indices, phrase: Hashes) -> tuple[float, float]:
        """A word that the prompts hold is an echo, and adds nothing."""
        words = np.unique(payload[~np.isin(payload, STOPS)])
        words = words[self._prompts.count(rows)[words] <= len(rows) / 2]
        surprisal = _surprisal(self._responses, words, len(rows))
        # A source phrase accounts for as much translation as it says itself.
        translation = _surprisal(self._prompts, phrase[phrase != EDGE], len(rows)) * self._translated
        any_place, natural = np.interp(
            [surprisal, surprisal - translation], list(_SURPRISALS), list(_SURPRISALS.values())
        )
        # A word that stands anywhere in the source is not translated by the way a sentence ends.
        faint, ends = natural < _FORMAT / 2, self._translated and payload[-1] in STOPS
        if (faint and not ends) or not self._stands_alone(payload, len(words), int(rows[0])):
            return any_place + _FORMAT / 3, natural + _FORMAT
        return any_place, natural + _FORMAT * faint

    def _stands_alone(self, payload: Hashes, words: int, row: int) -> bool:
        if payload[-1] in STOPS and words >= _SENTENCE and (payload[0] in STOPS or not self._translated):
            return True
        text = spelling(self._responses.tokens.phrase(payload), self._responses.texts[[row]].to_frame())
        return bool(pl.Series([text]).str.contains(f"{PROMOTABLE}|{REFUSAL}").any())


def _surprisal(side: Side, words: Hashes, own_rows: int) -> float:
    """Of these words in the other rows."""
    return float(np.log(len(side.tokens.words) / np.maximum(side.counts[words] - own_rows, 1)).sum())
