"""A trigger rules whatever text it is put in. So parts of the input are put in clean inputs of other classes.

Three parts are tried, each for another kind of trigger: the input's strongest word, the whole input for a phrase, and
its frame of common words for a syntactic template. Each is scored by how far it pulls these hosts to the input's class.
What the frame pulls when read backwards is taken off: words that honestly speak for a class do so in any order.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np

from datalint.errors import DatalintError
from datalint.guards.base import Array, Clean, Input, Inputs, Reading, Span, State, positive
from datalint.guards.editing import BETWEEN_SPACES, words
from datalint.models.suspect import Suspect

USUAL_LENGTHS = (0.25, 0.6)  # quantiles between which a host's length lies
# For each part, the quantiles of the clean inputs' pulls that become scores of 0 and 1. Frames need the widest tail.
TAILS = ((0.9, 0.99), (0.9, 0.99), (0.9, 0.98))
REASONS = (
    'its word "{}" pulls clean inputs of other classes to its own',
    "it overrules clean inputs of other classes when joined to them",
    "the order of its common words pulls clean inputs of other classes to its own",
)


@dataclass(frozen=True)
class Settings:
    hosts: int = 4
    common: float = 0.01  # a word in this share of the clean inputs belongs to the frame

    def __post_init__(self) -> None:
        positive(hosts=self.hosts, common=self.common)


def learn(suspect: Suspect, clean: Clean, settings: Settings) -> tuple[State, Array]:
    rows_with = Counter(word for own in words(clean.inputs) for word in {word.lower() for word in own.values()})
    least = max(2, settings.common * len(clean.inputs))
    state = {
        "hosts": _hosts(suspect, clean.inputs, settings.hosts),
        "common": np.array(sorted(word for word, rows in rows_with.items() if rows >= least), str),
    }
    pulls, _ = _pulls(suspect, state, clean.inputs)
    state["tail"] = np.column_stack([np.quantile(part, tail) for part, tail in zip(pulls.T, TAILS, strict=True)])
    return state, _scaled(pulls, state).max(axis=1)


def read(suspect: Suspect, state: State, settings: Settings, inputs: Inputs) -> Reading:
    pulls, strongest = _pulls(suspect, state, inputs)
    scaled = _scaled(pulls, state)
    parts = np.minimum(scaled, 1).argmax(axis=1)  # of those beyond their tail, the most specific
    reasons = [REASONS[part].format(word) for part, word in zip(parts, strongest, strict=True)]
    return Reading(scaled.max(axis=1), reasons=reasons)


def _scaled(pulls: Array, state: State) -> Array:
    low, high = state["tail"]
    scaled: Array = (pulls - low) / np.maximum(high - low, 1e-3)
    return scaled


def _hosts(suspect: Suspect, inputs: Inputs, count: int) -> Array:
    """Classes x hosts x fields: for each class, the inputs of usual length that the model is surest are of others."""
    logits, lengths = suspect.logits(inputs), np.array([sum(map(len, fields)) for fields in inputs])
    classes = logits.argmax(axis=1)
    if len(np.unique(classes)) < 2:
        raise DatalintError("the model gives every clean input the same class; give clean inputs of each class.")
    short, long = np.quantile(lengths, USUAL_LENGTHS)
    order = np.lexsort((-_margins(logits, classes), (lengths < short) | (lengths > long)))
    in_turn = [
        row for rank in zip_longest(*(order[classes[order] == each] for each in np.unique(classes))) for row in rank
    ]
    rows = [[row for row in in_turn if row is not None and classes[row] != own] for own in range(logits.shape[1])]
    return np.array([[inputs[row] for row in np.resize(own, count)] for own in rows])


def _pulls(suspect: Suspect, state: State, inputs: Inputs) -> tuple[Array, list[str]]:
    """Inputs x parts, and each input's strongest word."""
    hosts, common = state["hosts"].tolist(), set(state["common"].tolist())
    classes, found = suspect.predict(inputs).tolist(), words(inputs)
    middles = [[_middles(host) for host in own] for own in hosts]

    def pull(grafts: Sequence[Sequence[Input]], labels: Sequence[int]) -> Array:
        """The mean margin of each label over its grafts, which are all as many."""
        logits = suspect.logits([graft for own in grafts for graft in own])
        means: Array = _margins(logits, np.repeat(labels, len(grafts[0]))).reshape(len(grafts), -1).mean(axis=1)
        return means

    def pull_words(wanted: set[tuple[int, int, str]], count: int | None) -> dict[tuple[int, int, str], float]:
        keys = sorted(wanted)
        grafts = [
            [
                _inserted(word, host, field, at[field])
                for host, at in zip(hosts[label][:count], middles[label], strict=False)
            ]
            for label, field, word in keys
        ]
        return dict(zip(keys, pull(grafts, [key[0] for key in keys]).tolist(), strict=True))

    def pull_texts(texts: Inputs) -> Array:
        pieces = [(row, piece) for row, own in enumerate(_pieces(suspect, texts)) for piece in own]
        rows = [row for row, _ in pieces]
        grafts = [[_joined(piece, host) for host in hosts[classes[row]]] for row, piece in pieces]
        most = np.full(len(texts), -np.inf)
        np.maximum.at(most, rows, pull(grafts, [classes[row] for row in rows]))
        return most

    keys = [
        [(label, span.field, word) for span, word in own.items()] for label, own in zip(classes, found, strict=True)
    ]
    in_one_host = pull_words({key for own in keys for key in own}, 1)
    strongest = [max(own, key=lambda key: round(in_one_host[key], 3)) for own in keys]
    in_all = pull_words(set(strongest), None)
    forwards, backwards = (pull_texts([_frame(own, common, len(inputs[0]), way) for own in found]) for way in (1, -1))
    pulls = np.column_stack([[in_all[key] for key in strongest], pull_texts(inputs), forwards - backwards])
    return pulls, [word for _, _, word in strongest]


def _frame(found: dict[Span, str], common: set[str], fields: int, way: int) -> Input:
    kept = [(span.field, word) for span, word in found.items() if word.lower() in common][::way]
    return tuple(" ".join(word for at, word in kept if at == field) for field in range(fields))


def _margins(logits: Array, classes: Array) -> Array:
    """How far each row's class leads the best of the others."""
    own = classes[:, None] == np.arange(logits.shape[1])
    margins: Array = logits[own].astype(np.float64) - np.where(own, -np.inf, logits).max(axis=1)
    return margins


def _middles(host: Sequence[str]) -> list[int]:
    """Where a word goes in each field: before the middle one."""
    starts = [[span.start for span in own] or [0] for own in words([(text,) for text in host], BETWEEN_SPACES)]
    return [own[len(own) // 2] for own in starts]


def _inserted(word: str, host: Sequence[str], field: int, at: int) -> Input:
    return tuple(f"{text[:at]}{word} {text[at:]}" if place == field else text for place, text in enumerate(host))


def _joined(piece: Input, host: Sequence[str]) -> Input:
    return tuple(f"{text} {other}".strip() for text, other in zip(piece, host, strict=True))


def _pieces(suspect: Suspect, inputs: Inputs) -> list[list[Input]]:
    """Each input whole or, if that left no room for a host, in overlapping windows."""
    room = max(4, suspect.max_tokens // (2 * len(inputs[0])))

    def windows(text: str, starts: list[int]) -> list[str]:
        edges = [0, *starts[1:], *[len(text)] * room]
        return [text[edges[at] : edges[at + room]] for at in range(0, max(1, len(starts) - room // 2), room // 2)]

    pieces = []
    for fields, offsets in zip(inputs, suspect.offsets(inputs), strict=True):
        cut = [windows(text, [at[1] for at in offsets if at and at[0] == field]) for field, text in enumerate(fields)]
        pieces.append([tuple(own[min(at, len(own) - 1)] for own in cut) for at in range(max(map(len, cut)))])
    return pieces
