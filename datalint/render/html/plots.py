"""Plots as SVG images in data URLs. They hold no corpus text: findings go by number, and the page names the labels."""

from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import NamedTuple

import numpy as np
import polars as pl
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, PercentFormatter, StrMethodFormatter

from datalint.audit.run import Audit
from datalint.detectors.z_score import Settings
from datalint.review.sample import MOST_FINDINGS, PLACE
from datalint.stats.sketch import Floats

PLAIN, MUTED = "#7c93b2", "#5b6573"
SEVERITIES = {"error": "#c62828", "warning": "#a86400", "accepted": "#3b6ea5"}
LABELS = ("#5b8fd1", "#62b39b", "#a78bd0", "#c9b458", "#b4bac3")  # as .swatch-N in style.css; the last is for the rest
MOST_POINTS = 3000
BINS = 50
CONTRADICTIONS = (-1.0, 2.0)
STYLE = {
    "font.size": 10,
    "svg.fonttype": "path",
    "svg.hashsalt": "datalint",
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#c5cbd3",
    **dict.fromkeys(("axes.labelcolor", "xtick.color", "ytick.color", "text.color"), MUTED),
}


class Map(NamedTuple):
    image: str
    labels: list[str | None]  # in the order of LABELS; None for the rest


def features(table: pl.DataFrame, audit: Audit) -> str:
    """The phrases by purity and contradiction; of very many, those with most rows."""
    shown = table.top_k(MOST_POINTS, by=["rows", "evidence"]).sort("rows", "evidence")
    with _plot(3.7, "Purity: carriers that have the label", "Contradiction") as axes:
        for level in (0, 1):
            axes.axhline(level, color="#dde1e6", linewidth=1, zorder=0)
        heights, sizes = shown["contradiction"].clip(*CONTRADICTIONS), (shown["rows"].sqrt() * 3).clip(0, 90)
        axes.scatter(shown["purity"], heights, sizes, PLAIN, alpha=0.35, linewidths=0, rasterized=True)
        for number, (rule, finding) in enumerate(audit.findings[:MOST_FINDINGS]):
            if rule in table["rule"] and {"carriers", "contradiction"} <= finding.measures.keys():
                purity = finding.rows.height / finding.measures["carriers"]
                _pin(axes, purity, np.clip(finding.measures["contradiction"], *CONTRADICTIONS), number, audit)
        low, high = axes.get_ylim()
        axes.set(xlim=(min(axes.get_xlim()[0], 0.8), 1.04), ylim=(low, max(high + 0.1, 1.25)))
        axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        return _image(axes)


def z_scores(table: pl.DataFrame, label: str, audit: Audit) -> str:
    """One label's tokens. The published cut is drawn where all rows were counted."""
    own, mean = table.filter(label=label), np.average(table["z"], weights=table["tokens"])
    reach = Settings.deviations * np.sqrt(np.average((table["z"] - mean) ** 2, weights=table["tokens"]))
    with _plot(2.4, "z-score", "Tokens") as axes:
        steps = np.ceil(np.ptp(own["z"].to_numpy()) * 10 / BINS + 1e-6) / 10  # whole tenths, as the scores are rounded
        edges = np.arange(own["z"].to_numpy().min() - 0.05, own["z"].to_numpy().max() + steps, steps)
        _histogram(axes, np.histogram(own["z"], edges, weights=own["tokens"])[0], edges)
        if table["sampled"][0] is None:
            for cut in [mean + reach, *[mean - reach] * bool((own["z"] < mean - reach).any())]:
                axes.axvline(cut, color=MUTED, linestyle="--", linewidth=1)
        for place, (z, number) in enumerate(own.drop_nulls("finding").select("z", "finding").iter_rows()):
            height = axes.get_ylim()[1] ** (0.88 - 0.16 * (place % 5))
            axes.vlines(z, axes.get_ylim()[0], height, color=_colour(number, audit), linewidth=1)
            _pin(axes, z, height, number, audit)
        return _image(axes)


def scores(table: pl.DataFrame, audit: Audit) -> str:
    """One rule's scores, with those of the rows that it flags in front."""
    flagged = table.join(audit.rows.filter(rule=table["rule"][0]), PLACE, "semi")
    with _plot(2.4, "Score", "Rows") as axes:
        counts, edges = np.histogram(table["score"], BINS)
        _histogram(axes, counts, edges)
        axes.stairs(np.histogram(flagged["score"], edges)[0], edges, fill=True, color=SEVERITIES["error"])
        return _image(axes)


def embeddings(points: pl.DataFrame, audit: Audit) -> Map:
    plain = points.filter(pl.col("finding").is_null())
    labels = plain["label"].value_counts().sort("count", "label", descending=[True, False])["label"].to_list()
    named = labels[: len(LABELS) - 1]
    with _plot(3.7, "", "") as axes:
        colours = plain["label"].replace_strict(named, LABELS[: len(named)], default=LABELS[-1]).to_list()
        axes.scatter(plain["x"], plain["y"], 10, colours, alpha=0.7, linewidths=0, rasterized=True)
        for own in points.drop_nulls("finding").sort("finding").partition_by("finding"):
            number, places = own["finding"][0], own.select("x", "y").to_numpy()
            axes.scatter(own["x"], own["y"], 14, _colour(number, audit), marker="x", linewidths=0.8, rasterized=True)
            if number < MOST_FINDINGS:
                central = np.linalg.norm(places[:, None] - places, axis=2).sum(axis=1).argmin()
                _pin(axes, places[central, 0], places[central, 1], number, audit)
        axes.set_axis_off()
        return Map(_image(axes), named + [None] * (len(labels) > len(named)))


@contextmanager
def _plot(height: float, across: str, up: str) -> Iterator[Axes]:
    with style.context(["default", STYLE]):  # whatever the user's own settings are
        yield Figure((5.2, height), layout="constrained").add_subplot(xlabel=across, ylabel=up)


def _histogram(axes: Axes, counts: Floats, edges: Floats) -> None:
    axes.stairs(counts, edges, fill=True, color=PLAIN)
    axes.set(yscale="log", ylim=(0.6, 2 * max(counts.max(), 5)))
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.yaxis.set_minor_locator(NullLocator())


def _pin(axes: Axes, x: float, y: float, number: int, audit: Audit) -> None:
    axes.scatter(
        x, y, 260, _colour(number, audit), edgecolors="white", zorder=3 + MOST_FINDINGS - number, clip_on=False
    )
    axes.text(
        x,
        y,
        str(number),
        color="white",
        weight="bold",
        size=9,
        ha="center",
        va="center_baseline",
        zorder=3.5 + MOST_FINDINGS - number,
    )


def _colour(number: int, audit: Audit) -> str:
    return SEVERITIES[audit.findings[number][1].severity]


def _image(axes: Axes) -> str:
    figure = axes.figure
    assert isinstance(figure, Figure)
    figure.savefig(
        svg := BytesIO(), format="svg", dpi=170, metadata=dict.fromkeys(("Creator", "Date", "Format", "Type"))
    )
    return f"data:image/svg+xml;base64,{b64encode(svg.getvalue()).decode()}"
