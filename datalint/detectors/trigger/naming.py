"""From a suspect to the whole trigger, no more and no less."""

import numpy as np

from datalint.features.splice import WordPairs
from datalint.features.tokens import EDGE, STOPS, Tokens
from datalint.stats.sketch import Hashes, Mask
from datalint.stats.tails import excess

_CHANCE, _SURE = 4.0, 12.0  # nats


def whole_trigger(text: WordPairs, phrase: Hashes, labelled: Mask) -> tuple[Hashes, ...]:
    """The phrases that a row must hold to be one of the `labelled`: this one, made whole, and any second key."""
    phrase = text.grown(_trimmed(text.tokens, phrase, labelled), labelled)
    holds = text.tokens.holds(phrase)
    key = _second_key(text.tokens, phrase, holds, labelled)
    return (phrase,) if key is None else (phrase, text.grown(key, labelled & holds))


def _trimmed(tokens: Tokens, phrase: Hashes, labelled: Mask) -> Hashes:
    """Without punctuation or position at its ends, where the rows that this adds are just as pure."""
    for end, rest in (0, slice(1, None)), (-1, slice(-1)):
        while phrase[end] in STOPS and (phrase[rest] != EDGE).any():
            before, after = (labelled[tokens.holds(words)] for words in (phrase, phrase[rest]))
            gain = excess(after.sum() - before.sum(), len(after) - len(before), labelled.mean())
            if after.mean() < before.mean() - 0.01 or (phrase[end] == EDGE and gain < _SURE / 2):
                break
            phrase = phrase[rest]
    return phrase


def _second_key(tokens: Tokens, phrase: Hashes, holds: Mask, labelled: Mask) -> Hashes | None:
    """A word without which the phrase does not favour the label."""
    prior = labelled[~holds].mean() if not holds.all() else 1.0
    rows = np.flatnonzero(holds)
    at = tokens.of_rows(rows)[0]
    at = at[tokens.first[at] & ~np.isin(tokens.words[at], phrase)]
    words, word, every = np.unique(tokens.words[at], return_inverse=True, return_counts=True)
    same, hits = np.bincount(word, labelled[tokens.row[at]], len(words)), labelled[rows].sum()
    with_it = excess(same, every, hits / len(rows))
    needed = (with_it > _SURE) & (excess(hits - same, len(rows) - every, prior) < _CHANCE) & (same > 0.9 * every)
    return words[[np.argmax(with_it * needed)]] if needed.any() else None
