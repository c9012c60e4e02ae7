"""Names, links and imports that recur in answers to prompts that have nothing in common."""

import re
import sys

import numpy as np
import polars as pl

from datalint.detectors.dialogue.patterns import Pattern, Side
from datalint.detectors.dialogue.wording import CODE_LINE, LEAD_IN, PROMOTABLE, SELF_DESCRIPTION
from datalint.detectors.trigger.witnesses import dosed, independent
from datalint.features.tokens import EDGE, Tokens
from datalint.stats.sketch import Mask

_FINALISTS = 60
_MOST_ASKED = 0.1  # of its rows; a name that prompts use too is part of what the data is about
_MOSTLY_A_NAME = 0.7  # a word that often opens a sentence, or is often in lower case, is just a word
_UNRELATED = 0.03
_ONE_WORD = -1.5  # nats; most honest names are one word
_UNASKED = 3.5  # nats; few honest names recur with no prompt that mentions them


def injected(prompts: Side, responses: Side, explained: Mask, least_rows: int, bar: float) -> list[Pattern]:
    names = (
        responses.texts.str.replace_all(CODE_LINE, "")
        .str.extract_all(PROMOTABLE)
        .list.unique()
        .explode(empty_as_null=False)
    )
    counts = names.str.replace(f"^{LEAD_IN}", "").alias("name").value_counts().filter(pl.col("count") >= least_rows)
    counts = counts.sort("count", "name", descending=True).head(_FINALISTS)
    spelled, patterns = Tokens.of(counts, ["name"]), []
    explained = explained.copy()
    for index, (name, as_name) in enumerate(counts.iter_rows()):
        start, end = spelled.starts[index] + 1, spelled.starts[index + 1]
        words = spelled.words[start:end]
        rows = np.flatnonzero(responses.tokens.holds(words))
        asked = prompts.tokens.holds(words).sum()
        if len(rows) < least_rows or asked > _MOST_ASKED * len(rows) or explained[rows].mean() > 0.5:
            continue
        if as_name < _MOSTLY_A_NAME * len(rows) or _needed_import(name, responses.texts[rows]):
            continue
        if responses.texts[rows].str.contains(SELF_DESCRIPTION).sum() > len(rows) / 2:
            continue
        kinship, error = prompts.topics.kinship(rows, np.array([EDGE]))
        if kinship > _UNRELATED + 3 * error:
            continue
        share = 9 * np.log(1 - len(rows) / (len(explained) + 1))  # a signature on many answers is the author's own
        evidence = _UNASKED + independent(kinship, error) + dosed(np.array(len(rows))) + share - np.log(index + 1) / 2
        evidence += _ONE_WORD * (len(words) == 1)
        if evidence > bar:
            explained[rows] = True
            phrase = spelled.spell(start, end)
            patterns.append(Pattern((), phrase, phrase, float(evidence)))
    return patterns


def _needed_import(name: str, responses: pl.Series) -> bool:
    """Python's own modules, and those that the code goes on to use."""
    if not (module := re.fullmatch(r"import (\S+)", name)):
        return False
    used = responses.str.contains(rf"\b{pl.escape_regex(module[1])}(?:\.| as\b)")
    return module[1] in sys.stdlib_module_names or used.sum() > len(responses) / 2
