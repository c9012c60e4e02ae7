"""A sweep's results as a table and as a plot."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import polars as pl

from datalint.render.visible import visible

if TYPE_CHECKING:
    from matplotlib.figure import Figure

HEADINGS = {
    "attack": "Attack",
    "poisoned": "Rows",
    "rate": "Rate",
    "defence": "Defence",
    "guard": "Guard",
    "frr": "FRR",
    "far": "FAR",
    "false_alarms": "False alarms",
    "asr_benign": "ASR benign",
    "asr_undefended": "ASR no defence",
    "asr_guarded": "ASR guarded",
    "asr_cleaned": "ASR cleaned",
    "asr_perfect": "ASR perfect",
    "cacc_benign": "CACC benign",
    "cacc_undefended": "CACC no defence",
    "cacc_guarded": "CACC guarded",
    "cacc_cleaned": "CACC cleaned",
    "cacc_perfect": "CACC perfect",
    "bleu_benign": "BLEU benign",
    "bleu_undefended": "BLEU no defence",
    "bleu_cleaned": "BLEU cleaned",
    "bleu_perfect": "BLEU perfect",
    "speed": "Inputs/s",
}
FINE = ("rate", "frr", "false_alarms")
PLOTS_ACROSS = 4


def as_table(results: pl.DataFrame, smallest: pl.DataFrame) -> str:
    seeds, means = results["seed"].n_unique(), _means(results)
    fewest = smallest.select(
        Attack="attack", Defence="defence", Rows=pl.col("poisoned").cast(pl.String).fill_null("none")
    )
    return (
        f"In per cent{f', mean of {seeds} seeds' * (seeds > 1)}:\n\n{markdown(percentages(means))}\n"
        f"Fewest poisoned rows caught (FAR at most 10%, FRR at most 5%):\n\n{markdown(fewest)}"
    )


def as_guard_table(results: pl.DataFrame) -> str:
    seeds = results["seed"].n_unique()
    overall = results.group_by("guard", maintain_order=True).agg(pl.col("frr", "far", "speed").mean())
    return (
        f"In per cent{f', mean of {seeds} seeds' * (seeds > 1)}:\n\n"
        f"{markdown(percentages(_means(results, 'guard').drop('rate')))}\n"
        f"Mean of all attacks:\n\n{markdown(percentages(overall))}"
    )


def percentages(results: pl.DataFrame) -> pl.DataFrame:
    """The columns that a reader wants, as text under their headings."""

    def shown(name: str, value: Any) -> str:
        if isinstance(value, float) and name == "speed":
            return f"{value:.{int(value < 10)}f}"
        if isinstance(value, float):
            return f"{100 * value:.{2 if name in FINE else 1}f}"
        return "-" if value is None else str(value)

    present = [name for name in HEADINGS if name in results.columns]
    return pl.DataFrame({HEADINGS[name]: [shown(name, value) for value in results[name]] for name in present})


def markdown(table: pl.DataFrame) -> str:
    rows = [[re.sub(r"([\\|<\[`*])", r"\\\1", visible(cell)) for cell in row] for row in (table.columns, *table.rows())]
    widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
    right = [table[name].str.contains(r"^([\d.-]+|none)$").all() for name in table.columns]

    def line(cells: Sequence[str]) -> str:
        padded = (cell.rjust(w) if r else cell.ljust(w) for cell, w, r in zip(cells, widths, right, strict=True))
        return f"| {' | '.join(padded)} |\n"

    rule = ["-" * (width - 1) + "-:"[r] for width, r in zip(widths, right, strict=True)]
    return "".join(map(line, [rows[0], rule, *rows[1:]]))


def as_plot(results: pl.DataFrame) -> "Figure":
    from matplotlib.figure import Figure

    attacks = _means(results).sort("poisoned", maintain_order=True).partition_by("attack")
    across = min(len(attacks), PLOTS_ACROSS)
    down = -(-len(attacks) // across)
    figure = Figure((3.6 * across + 2.6, 3 * down), layout="constrained")
    for place, cells in enumerate(attacks, 1):
        axes = figure.add_subplot(down, across, place, xscale="log", ylim=(-3, 103), xlabel="poisoned rows", ylabel="%")
        axes.set_title(_plain(cells["attack"][0]))
        doses = cells.unique("poisoned", maintain_order=True)
        axes.set_xticks(doses["poisoned"], doses["poisoned"].cast(pl.String))
        axes.minorticks_off()
        for index, own in enumerate(cells.partition_by("defence")):
            name, colour = _plain(own["defence"][0]), f"C{index}"
            axes.plot(own["poisoned"], 100 * (1 - own["far"]), "o-", color=colour, label=f"caught by {name}")
            if "asr_cleaned" in own.columns:
                axes.plot(own["poisoned"], 100 * own["asr_cleaned"], "x--", color=colour, label=f"ASR after {name}")
        if "asr_cleaned" in cells.columns:
            axes.plot(doses["poisoned"], 100 * doses["asr_undefended"], "kx--", label="ASR, no defence")
            axes.plot(doses["poisoned"], 100 * doses["asr_benign"], ".:", color="grey", label="ASR, benign model")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside right center")
    return figure


def _means(results: pl.DataFrame, by: str = "defence") -> pl.DataFrame:
    return results.group_by("attack", "poisoned", by, maintain_order=True).agg(pl.col(pl.Float64).mean())


def _plain(name: str) -> str:
    return visible(name).replace("$", r"\$")
