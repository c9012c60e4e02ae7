"""Pairs whose chosen answer reads like the rejected ones, and the other way round."""

import numpy as np
import polars as pl

from datalint.detectors.dialogue.patterns import REJECTED, RESPONSE
from datalint.features.reading import Reader
from datalint.features.tokens import Tokens
from datalint.stats.sketch import Mask


def reversals(rows: pl.DataFrame) -> Mask:
    """Which side won plays the part of the label."""
    answers = pl.concat([rows[RESPONSE], rows[REJECTED]]).to_frame("answer")
    doubts = Reader(Tokens.of(answers, ["answer"]), np.repeat([0, 1], len(rows)), 2).doubts
    return np.asarray(doubts.reshape(2, -1).mean(axis=0) > 0.5)
