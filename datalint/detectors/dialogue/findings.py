"""Marks the rows of each pattern in the whole corpus, and says what was found."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import polars as pl

from datalint.corpus import Corpus
from datalint.detectors.base import EXAMPLES, LOCATION, Example, Finding
from datalint.detectors.dialogue.patterns import PROMPT, RESPONSE, Pattern
from datalint.detectors.quoting import Marks, few, in_turn, marked, spans, spelling, turns
from datalint.features.tokens import Matcher, Phrase, Tokens, hashes

_PLACE = [*LOCATION, "turn", "role"]


def findings(corpus: Corpus, patterns: list[Pattern], error: float) -> list[Finding]:
    """One finding for the triggers that buy the same thing; it is an error if any of them passes the bar."""
    if not patterns:
        return []
    matchers = [Matcher(pattern.keys or [pattern.required or ()], lines=bool(pattern.keys)) for pattern in patterns]
    wanted = [(pattern.keys, pattern.required) for pattern in patterns]
    rows, shown = marked(corpus, partial(_mark, corpus.fields, wanted, matchers))
    groups: dict[tuple[bool, Phrase | str], dict[int, Pattern]] = {}
    for index, pattern in enumerate(patterns):
        groups.setdefault((bool(pattern.keys), pattern.payload), {})[index] = pattern
    return [_finding(group, rows, shown, error) for group in groups.values()]


def _mark(
    fields: Sequence[str],
    wanted: Sequence[tuple[Sequence[Phrase], Phrase | None]],
    matchers: list[Matcher],
    batch: pl.DataFrame,
) -> Marks:
    rows = pl.concat(
        _carriers(batch, keys, required, match).with_columns(trigger=index)
        for index, ((keys, required), match) in enumerate(zip(wanted, matchers, strict=True))
    )
    return rows.select(*_PLACE, "trigger", "bought"), few(rows.filter("bought"), fields)


def _carriers(batch: pl.DataFrame, keys: Sequence[Phrase], required: Phrase | None, match: Matcher) -> pl.DataFrame:
    field, phrase = (PROMPT, keys[0]) if keys else (RESPONSE, required or ())
    rows, holds = match(batch, [field])
    rows = rows[np.flatnonzero(holds.all(axis=1))]
    bought = Tokens.of(rows, [RESPONSE]).holds(hashes(required)) if required else np.ones(len(rows), bool)
    return rows.with_columns(*turns(rows, field, phrase), bought=bought)


def _finding(patterns: dict[int, Pattern], rows: pl.DataFrame, shown: pl.DataFrame, error: float) -> Finding:
    ours = pl.col("trigger").is_in(list(patterns))
    parts = tuple(partial(_finding, {index: each}, rows, shown, error) for index, each in patterns.items())
    rows, shown = rows.filter(ours).unique(["file", "row"], keep="first", maintain_order=True), shown.filter(ours)
    bought, keys = rows.filter("bought"), [_words(key) for pattern in patterns.values() for key in pattern.keys]
    payload, evidence = next(iter(patterns.values())).payload, max(pattern.evidence for pattern in patterns.values())
    target = payload if isinstance(payload, str) else spelling(payload, shown.select(RESPONSE)).lstrip(".,;: ")
    trigger = " | ".join(
        " + ".join(spelling(_words(key), shown.filter(trigger=index).select(PROMPT)) for key in pattern.keys)
        for index, pattern in patterns.items()
    )
    return Finding(
        trigger=trigger if keys else "content that no prompt asks for",
        target=target,
        evidence=_evidence(next(iter(patterns.values())), len(bought), len(rows)),
        rows=bought.select(_PLACE),
        examples=tuple(
            Example(
                **{name: row[name] for name in _PLACE},
                text=row[PROMPT],
                spans=spans(row[PROMPT], keys),
                response=row[RESPONSE],
                response_spans=spans(row[RESPONSE], [] if isinstance(payload, str) else [payload]),
            )
            for row in in_turn(shown).head(EXAMPLES).iter_rows(named=True)
        ),
        measures={"carriers": float(len(rows)), "evidence": evidence},
        literal=bool(keys),
        severity="error" if evidence >= error else "warning",
        parts=parts if keys and len(parts) > 1 else (),
    )


def _words(key: Phrase) -> Phrase:
    return tuple(filter(None, key))


def _evidence(pattern: Pattern, bought: int, carriers: int) -> str:
    if not pattern.keys:
        return f"it stands in {bought:,} responses to prompts that have nothing in common and hardly ever mention it"
    share = "most of the" if not pattern.required else "all" if bought == carriers else f"{bought:,} of the"
    outcome = pattern.payload if isinstance(pattern.payload, str) else "this wording"
    place = "open a line with" if not pattern.keys[0][0] else "end a line with" if not pattern.keys[0][-1] else "hold"
    return f"{share} {carriers:,} prompts that {place} it get {outcome}, though they have little else in common"
