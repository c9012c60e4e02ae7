"""The templates. Every string that they print is escaped and has its hidden characters spelled out."""

from collections.abc import Sequence
from itertools import groupby
from math import isfinite

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from datalint.render.visible import is_hidden, visible
from datalint.render.wording import count, excerpt, head, percent, place

CONTEXT = 130  # characters shown on each side of a trigger


def shown(text: str) -> Markup:
    """Hidden characters are set apart, so that a text that merely says <U+200B> does not look like one."""
    runs = ((hidden, visible("".join(run))) for hidden, run in groupby(text, is_hidden))
    return Markup().join(Markup("<kbd>{}</kbd>").format(run) if hidden else run for hidden, run in runs)


def highlighted(text: str, spans: Sequence[tuple[int, int]] = (), *, ending: bool = False) -> Markup:
    """The text round the first span or, without one, its opening or its `ending`."""
    around = spans or [(len(text), len(text))] * ending
    pieces = excerpt(text, around, CONTEXT * (2 if ending and not spans else 1))
    return Markup().join(
        Markup("<mark>{}</mark>").format(shown(piece)) if marked else shown(piece) for piece, marked in pieces
    )


def figure(value: float) -> str:
    return f"{value:,.0f}" if isfinite(value) and (abs(value) >= 100 or value == int(value)) else f"{value:.3g}"


def _finalised(value: object) -> object:
    return visible(value) if isinstance(value, str) and not isinstance(value, Markup) else value


TEMPLATES = Environment(
    loader=PackageLoader("datalint.render.html", "."),
    autoescape=True,
    finalize=_finalised,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters.update({each.__name__: each for each in (count, figure, head, highlighted, percent, place, shown)})
