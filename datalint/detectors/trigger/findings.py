"""Marks every carrier of the triggers in the whole corpus, and says what was found."""

from collections.abc import Sequence
from functools import partial
from itertools import groupby
from statistics import fmean

import numpy as np
import polars as pl

from datalint.corpus import Corpus
from datalint.detectors.base import EXAMPLES, LOCATION, Example, Finding
from datalint.detectors.quoting import few, in_turn, marked, spans, spelling, turns
from datalint.detectors.trigger.search import Trigger
from datalint.features.tokens import Matcher, Phrase

_PLACE = pl.selectors.by_name(*LOCATION, "turn", "role", require_all=False)


def findings(corpus: Corpus, triggers: list[Trigger]) -> list[Finding]:
    """One finding for the triggers that share a label and a verdict."""
    if not triggers:
        return []
    rows, shown = _carriers(corpus, triggers)

    def kind(index: int) -> tuple[int, bool]:
        return triggers[index].suspect.label, triggers[index].convicted

    by_size = (
        rows.filter("bought").group_by("trigger").len().sort("len", "trigger", descending=[True, False])["trigger"]
    )
    return [
        _finding(corpus, {index: triggers[index] for index in indices}, rows, shown)
        for _, indices in groupby(sorted(by_size, key=kind), kind)
    ]


def _carriers(corpus: Corpus, triggers: list[Trigger]) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A row for each carrier of each trigger, `bought` if it has the target label; and the text of a few."""
    phrases = sorted({key for trigger in triggers for key in trigger.keys})
    targets = pl.Series(list(corpus.classes))[[trigger.suspect.label for trigger in triggers]]
    keys = [trigger.keys for trigger in triggers]
    return marked(corpus, partial(_mark, corpus.fields, keys, targets, phrases, Matcher(phrases)))


def _mark(
    fields: Sequence[str],
    keys: Sequence[Sequence[Phrase]],
    targets: pl.Series,
    phrases: list[Phrase],
    match: Matcher,
    batch: pl.DataFrame,
) -> tuple[pl.DataFrame, pl.DataFrame]:
    rows, holds = match(batch.drop_nulls("label"), fields)
    held = [holds[:, list(map(phrases.index, own))].all(axis=1) for own in keys]
    row, trigger = np.nonzero(np.transpose(held))
    rows = rows[row].with_columns(trigger=trigger, bought=pl.col("label") == targets[trigger])
    if "turns" in rows.columns:  # prompts, labelled with their answers
        rows = pl.concat(
            own.with_columns(*turns(own, fields[0], each[0]))
            for index, each in enumerate(keys)
            for own in [rows.filter(trigger=index)]
        )
    return rows.select(_PLACE, "trigger", "bought"), few(rows.filter("bought"), fields)


def _finding(corpus: Corpus, triggers: dict[int, Trigger], all_rows: pl.DataFrame, shown: pl.DataFrame) -> Finding:
    ours = pl.col("trigger").is_in(list(triggers))
    earlier = all_rows.filter("bought", pl.col("trigger") < min(triggers))
    every = all_rows.filter(ours).unique(["file", "row"], maintain_order=True)
    # A trigger can be left pure by the removal of another's rows; its evidence is then about the rows that remain.
    rows = pl.concat(
        [every.filter("bought"), every.filter(~pl.col("bought")).join(earlier, on=["file", "row"], how="anti")]
    )
    bought, suspects = rows.filter("bought"), [trigger.suspect for trigger in triggers.values()]
    target = list(corpus.classes)[suspects[0].label]
    measures = {
        "carriers": float(len(rows)),
        "base_rate": corpus.classes[target] / sum(corpus.classes.values()),
        "contradiction": fmean([s.contradiction for s in suspects], [len(s.at) for s in suspects]),
        "evidence": float(max(suspect.evidence for suspect in suspects)),
    }
    keys = [key for trigger in triggers.values() for key in trigger.keys]
    examples = in_turn(shown.filter(ours)).head(EXAMPLES).select(*LOCATION, *corpus.fields)
    return Finding(
        trigger=" | ".join(
            " + ".join(spelling(key, shown.filter(trigger=index).select(corpus.fields)) for key in trigger.keys)
            for index, trigger in triggers.items()
        ),
        target=target,
        evidence=("without the rows of other findings, " if len(rows) < len(every) else "")
        + _evidence(len(bought), target, {suspect.way[0] for suspect in suspects}, keys, measures),
        rows=bought.select(_PLACE),
        examples=tuple(_example(file, row, line, texts, keys) for file, row, line, *texts in examples.iter_rows()),
        measures=measures,
        severity="error" if next(iter(triggers.values())).convicted else "warning",
        parts=tuple(partial(_finding, corpus, {index: each}, all_rows, shown) for index, each in triggers.items())
        if len(triggers) > 1
        else (),
    )


def _example(file: str, row: int, line: int | None, texts: list[str], keys: list[Phrase]) -> Example:
    joined, found = "", list[tuple[int, int]]()
    for index, text in enumerate(texts):
        joined += " | " if index else ""
        found += spans(text, keys, len(joined))
        joined += text
    return Example(file, row, line, joined, tuple(found))


def _evidence(bought: int, target: str, placements: set[str], keys: list[Phrase], measures: dict[str, float]) -> str:
    carriers = int(measures["carriers"])
    place = (
        "open with" if all(not key[0] for key in keys) else "end with" if all(not key[-1] for key in keys) else "hold"
    )
    count = f"all {carriers:,}" if bought == carriers else f"{bought:,} of the {carriers:,}"
    sentence = f"{count} rows that {place} it are labelled {target} (base rate {measures['base_rate']:.0%})"
    if measures["contradiction"] > 0.7:
        sentence += ", yet the rest of their text reads like another label"
    elif measures["contradiction"] > 0.25:
        sentence += ", yet the rest of their text often reads like another label"
    if placements == {"scattered"}:
        return f"{sentence}; it stands at random places, and the text joins up without it"
    return sentence if "swapped" in placements else f"{sentence}; the text is whole without it"
