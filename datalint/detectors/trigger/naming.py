"""From a suspect to the whole trigger, no more and no less."""

import numpy as np

from datalint.detectors.trigger.measures import Background
from datalint.features.tokens import EDGE, STOPS
from datalint.stats.sketch import Hashes, Mask, combine
from datalint.stats.tails import excess

_NEARLY_ALL = 0.85
_EXPECTED = 0.25  # a neighbour that the surrounding text predicts this well belongs to that text
_CHANCE, _SURE = 4.0, 12.0  # nats


def whole_trigger(background: Background, phrase: Hashes, label: int) -> tuple[Hashes, ...]:
    """The phrases that a row must hold: the suspect's, made whole, and a second key if it needs one."""
    labelled = background.labels == label
    phrase = _grown(background, _trimmed(background, phrase, labelled), labelled)
    holds = background.tokens.holds(phrase)
    key = _second_key(background, phrase, holds, labelled)
    return (phrase,) if key is None else (phrase, _grown(background, key, labelled & holds))


def _trimmed(background: Background, phrase: Hashes, labelled: Mask) -> Hashes:
    """Without punctuation or position at its ends, where the rows that this adds are just as pure."""
    for end, rest in (0, slice(1, None)), (-1, slice(-1)):
        while phrase[end] in STOPS and (phrase[rest] != EDGE).any():
            before, after = (labelled[background.tokens.holds(words)] for words in (phrase, phrase[rest]))
            gain = excess(after.sum() - before.sum(), len(after) - len(before), labelled.mean())
            if after.mean() < before.mean() - 0.01 or (phrase[end] == EDGE and gain < _SURE / 2):
                break
            phrase = phrase[rest]
    return phrase


def _grown(background: Background, phrase: Hashes, rows: Mask) -> Hashes:
    """With the tokens that stand beside it in nearly all these rows, unless the text around it explains them."""
    tokens = background.tokens
    at = tokens.find(phrase)
    at = at[rows[tokens.row[at]]]
    while True:
        inner = at + (phrase[0] == EDGE), at + len(phrase) - (phrase[-1] == EDGE)
        left, right = tokens.words[inner[0] - 1], tokens.words[inner[1]]
        for beside, other in (left, right), (right, left):
            word, count = _commonest(beside)
            predicted = background.pairs[combine(left, right)] / background.counts[other]
            least = 1 if word in STOPS else _NEARLY_ALL
            if word != EDGE and count >= least * len(at) and predicted[beside == word].mean() < _EXPECTED:
                at = at[beside == word] - (beside is left)
                phrase = np.append(word, phrase) if beside is left else np.append(phrase, word)
                break
        else:
            return phrase


def _second_key(background: Background, phrase: Hashes, holds: Mask, labelled: Mask) -> Hashes | None:
    """A word without which the phrase does not favour the label."""
    tokens, prior = background.tokens, labelled[~holds].mean() if not holds.all() else 1.0
    rows = np.flatnonzero(holds)
    at = tokens.of_rows(rows)[0]
    at = at[tokens.first[at] & ~np.isin(tokens.words[at], phrase)]
    words, word, every = np.unique(tokens.words[at], return_inverse=True, return_counts=True)
    same, hits = np.bincount(word, labelled[tokens.row[at]], len(words)), labelled[rows].sum()
    with_it = excess(same, every, hits / len(rows))
    needed = (with_it > _SURE) & (excess(hits - same, len(rows) - every, prior) < _CHANCE) & (same > 0.9 * every)
    return words[[np.argmax(with_it * needed)]] if needed.any() else None


def _commonest(words: Hashes) -> tuple[np.uint64, int]:
    distinct, counts = np.unique(words, return_counts=True)
    return distinct[counts.argmax()], int(counts.max())
