"""Finds the rows with the lowest hashes that hold each of some phrases, without splitting every row that holds one."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from datalint.features.tokens import Matcher, Phrase, Tokens
from datalint.stats.groups import changes
from datalint.stats.sketch import Floats, Indices

LAST = 2**64 - 1  # the highest hash
_SPARE = 1.5  # times the rows that are wanted


def holders(rows: pl.DataFrame, phrases: Sequence[Phrase], fields: Sequence[str]) -> Indices:
    """How many of these rows hold each phrase."""
    _, tokens, places = Matcher(phrases).places(rows, fields)
    return np.array([changes(tokens.row_at(at)).sum() for at in places], np.int64)


def fewest(sampled: Indices, share: float) -> Floats:
    """Hardly ever are there fewer rows than this, when a sample that is this share of the corpus holds so many."""
    return np.asarray((sampled - 2 * np.sqrt(sampled)).clip(0) / share)


class Carriers:
    """A common phrase is looked for among the lowest hashes only: a quarter of them, a sixteenth and so on."""

    def __init__(self, phrases: Sequence[Phrase], rows: Floats, wanted: int) -> None:
        """At least so many `rows` hold each phrase."""
        tiers = (np.log2((rows / wanted / _SPARE).clip(1)) // 2).astype(np.int64)
        self._tiers = [
            (LAST >> 2 * tier, own, Matcher([phrases[index] for index in own]))
            for tier in sorted(set(tiers.tolist()))
            for own in [np.flatnonzero(tiers == tier).tolist()]
        ]

    def __call__(self, batch: pl.DataFrame, fields: Sequence[str]) -> Iterator[tuple[pl.DataFrame, Tokens]]:
        """Rows, once for each phrase that they hold, with its number as `lead` and its first place in the tokens `at`.

        The batch has each row's hash as `draw`.
        """
        for highest, leads, match in self._tiers:
            rows, tokens, places = match.places(batch.filter(pl.col("draw") <= pl.lit(highest, pl.UInt64)), fields)
            lead, at = np.repeat(leads, list(map(len, places))), np.concatenate(places)
            first = changes(row := tokens.row_at(at)) | changes(lead)
            yield rows[row[first]].with_columns(lead=lead[first], at=at[first]), tokens
