"""Where the rows of each finding come from, in words."""

from typing import Any

import polars as pl

from datalint.render.visible import visible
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


def as_lines(origins: pl.DataFrame, column: str) -> str:
    """For a terminal: a line for each finding."""
    findings = origins.partition_by("finding", as_dict=True)
    return "".join(visible(f"finding {number}: {origin(each, column)}") + "\n" for (number,), each in findings.items())
