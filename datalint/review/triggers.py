"""The phrases that a finding names, and the rows that hold them."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from datalint.detectors.base import Finding
from datalint.features.splitting import TOKEN, normalise
from datalint.features.tokens import Matcher, Phrase
from datalint.stats.sketch import Mask


def alternatives(finding: Finding) -> list[list[str]]:
    """`a + b | c` is two triggers, the first of two keys. A description names none."""
    if not finding.literal:
        return []
    if any(finding.trigger in example.text for example in finding.examples):
        triggers = [[finding.trigger]]
    else:
        triggers = [trigger.split(" + ") for trigger in finding.trigger.split(" | ")]
    return [keys for keys in triggers if all(map(_phrase, keys))]


def holders(rows: pl.DataFrame, fields: Sequence[str], triggers: Sequence[Sequence[Sequence[str]]]) -> Mask:
    """Rows by findings: whether the row holds any of that finding's `alternatives`."""
    held = np.zeros((len(rows), len(triggers)), np.bool_)
    if keys := list(dict.fromkeys(key for each in triggers for trigger in each for key in trigger)):
        found, holds = Matcher(list(map(_phrase, keys)))(rows.select(fields).with_row_index(), fields)
        for column, each in enumerate(triggers):
            for trigger in each:
                held[found["index"].to_numpy(), column] |= holds[:, list(map(keys.index, trigger))].all(axis=1)
    return held


def _phrase(key: str) -> Phrase:
    return tuple(normalise(pl.Series([key])).str.to_lowercase().str.extract_all(TOKEN)[0])
