"""Words for what sets a group of rows apart: the shape of its sentences, and its telling words."""

import numpy as np
import polars as pl

from datalint.detectors.labelled import Array
from datalint.features.terms import Terms

LIFT = 3.0  # how many times commoner in the group a mark must be
TEMPLATE_SHARE = 0.3
TERM_SHARE = 0.05
MOST_TERMS = 4
SHAPED, MARKED = "sentences shaped ", ", marked by "


def describe(terms: Terms, group: Array, templates: tuple[pl.Series, ...] | None) -> str:
    """`templates` are those of some rows in the group, and of some outside it."""
    template = _template(*templates) if templates else None
    kind = SHAPED + template if template else "a style of its own"
    marks = _marks(terms, group)
    return kind + MARKED + ", ".join(marks) if marks else kind


def _template(inside: pl.Series, outside: pl.Series) -> str | None:
    for template, rows in inside.value_counts().sort("count", inside.name, descending=True).iter_rows():
        share = rows / len(inside)
        if template and share >= TEMPLATE_SHARE and share * len(outside) >= LIFT * (outside == template).sum():
            return str(template)
    return None


def _marks(terms: Terms, group: Array) -> list[str]:
    inside, outside = (terms.shares(rows) + 1e-3 for rows in (group, ~group))
    telling = np.flatnonzero((inside >= TERM_SHARE) & (inside >= LIFT * outside))
    marks, used = list[str](), set[str]()
    for at in telling[np.argsort(-(inside * np.log(inside / outside))[telling], kind="stable")]:
        term = terms.names[int(at)]
        if used.isdisjoint(term.split()) and len(marks) < MOST_TERMS:
            place = "opening " if term.startswith(" ") else "closing " if term.endswith(" ") else ""
            marks.append(f'{place}"{term.strip()}"')
            used.update(term.split())
    return marks
