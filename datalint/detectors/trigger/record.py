"""The shortlisted phrases as a table, which is made only if someone asks for it."""

from dataclasses import dataclass
from functools import partial

import polars as pl

from datalint.detectors.trigger.shortlist import Shortlist
from datalint.features.splitting import UNSPACED
from datalint.features.tokens import Tokens
from datalint.stats.sketch import Floats, Mask

FEATURES = pl.Schema(
    {
        "feature": pl.String(),
        "anchor": pl.String(),  # "start", "end" or "whole", if the phrase counts only at that place in a text
        "label": pl.String(),
        "rows": pl.Int64(),
        "carriers": pl.Int64(),
        "purity": pl.Float64(),
        "contradiction": pl.Float64(),
        "evidence": pl.Float64(),
        "suspect": pl.Boolean(),
    }
)
_ANCHORS = {(False, False): None, (True, False): "start", (False, True): "end", (True, True): "whole"}


@dataclass(frozen=True)
class Record:
    """What one round of the search measured: a value for each shortlisted phrase."""

    tokens: Tokens
    listed: Shortlist
    drawn: Mask  # for each row
    contradiction: Floats
    odds: Floats  # before allowing for the number of tries
    heard: dict[int, tuple[float, float, bool]]  # of the finalists: evidence, contradiction, and whether it passed


def features(records: list[Record], classes: list[str]) -> pl.LazyFrame:
    """Every phrase of the first round, and the suspects of later ones."""
    return pl.defer(partial(_table, records, classes), schema=FEATURES)


def _table(records: list[Record], classes: list[str]) -> pl.DataFrame:
    lines = [
        _line(record, index, classes)
        for later, record in enumerate(records)
        for index in (record.heard if later else range(len(record.odds)))
        if not later or record.heard[index][2]
    ]
    return (
        pl.DataFrame(lines, FEATURES, orient="row")
        .with_columns(pl.col("feature").str.replace_all(rf" ?([{UNSPACED}]) ?", "$1"))
        .sort("suspect", "evidence", "feature", descending=[True, True, False], maintain_order=True)
        .unique(["feature", "anchor", "label"], keep="first", maintain_order=True)
    )


def _line(record: Record, index: int, classes: list[str]) -> tuple[object, ...]:
    phrases = record.listed.phrases
    rows, carriers = int(phrases.rows[index]), int(phrases.carriers[index])
    at = phrases.at[phrases.offset[index] :][:rows]
    words = record.tokens.spell(at[0], at[0] + phrases.length[index])
    heard = record.heard.get(index) or (
        record.odds[index] - record.listed.tries(index, record.drawn[record.tokens.row[at]]),
        record.contradiction[index],
        False,
    )
    evidence, contradiction, suspect = heard
    anchor, label = _ANCHORS[not words[0], not words[-1]], classes[phrases.label[index]]
    spelled = " ".join(filter(None, words))
    return spelled, anchor, label, rows, carriers, rows / carriers, float(contradiction), float(evidence), suspect
