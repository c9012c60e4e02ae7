"""Where the rows of each finding come from, in words."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from datalint.render.wording import count, head, percent

LONGEST_VALUE = 80


def origin(values: pl.DataFrame, column: str) -> str:
    """One sentence on the lines of one finding in `Review.by`."""
    outstanding = values.filter("stands_out")
    top: dict[str, Any] = (outstanding if len(outstanding) else values).row(0, named=True)
    value = f"no {column}" if top["value"] is None else f"{column} = {head(top['value'], LONGEST_VALUE)}"
    share = f"{top['rows']:,} of its {count(int(values['rows'].sum()), 'row')} ({percent(top['share'])})"
    sentence = (
        f"{share} {'has' if top['rows'] == 1 else 'have'} {value}, against {percent(top['all_share'])} of all rows"
    )
    if outstanding.is_empty():
        return f"no {column} stands out: {sentence}"
    others = len(outstanding) - 1
    return sentence + f"; {count(others, 'more value stands', 'more values stand')} out" * (others > 0)


def sentences(origins: Mapping[str, pl.DataFrame]) -> dict[int, list[str]]:
    """By finding, a sentence for each column."""
    found: dict[int, list[str]] = {}
    for column, table in origins.items():
        for values in table.partition_by("finding"):
            found.setdefault(values["finding"][0], []).append(origin(values, column))
    return found
