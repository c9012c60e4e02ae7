"""Short answers that recur, such as "yes" or "positive", are class labels by another name."""

from collections.abc import Iterator
from copy import copy
from functools import partial

import numpy as np
import polars as pl

from datalint.corpus import Corpus
from datalint.detectors.dialogue.patterns import PROMPT, RESPONSE
from datalint.detectors.passes import narrowed
from datalint.features.tokens import Tokens

_LONGEST, _LEAST_ROWS, _LEAST_TOTAL = 40, 20, 200
_PROFILE_BITS = 12
_ANSWER = (
    pl.when(pl.col(RESPONSE).str.len_bytes() <= _LONGEST)
    .then(RESPONSE)
    .str.strip_chars(" \t\r\n.!。")
    .str.to_lowercase()
    .alias("label")
)


def _task(dialogues: Corpus, answers: list[str]) -> Corpus:
    """The prompts of the rows that have one of these answers, labelled with it."""
    prompts = copy(dialogues)
    prompts.fields, prompts.kind = (PROMPT,), "labelled"
    return narrowed(prompts, partial(_answered, answers))


def _answered(answers: list[str], batch: pl.DataFrame) -> pl.DataFrame:
    return batch.with_columns(_ANSWER).filter(pl.col("label").is_in(answers))


def tasks(dialogues: Corpus, sample: pl.DataFrame) -> Iterator[Corpus]:
    """Answers whose prompts are alike belong to one task. Beside other tasks, a flipped answer would look at home."""
    rows = sample.select(PROMPT, _ANSWER).drop_nulls().filter(pl.len().over("label") >= _LEAST_ROWS)
    answers = rows["label"].unique().sort()
    if len(answers) < 2:
        return
    from scipy.sparse.csgraph import connected_components

    tokens, labels = Tokens.of(rows, [PROMPT]), answers.search_sorted(rows["label"]).to_numpy().astype(np.int64)
    profiles = np.zeros((len(answers), 2**_PROFILE_BITS))
    np.add.at(
        profiles, (labels[tokens.row], (tokens.words >> np.uint64(64 - _PROFILE_BITS)).view(np.int64)), tokens.first
    )
    profiles /= np.linalg.norm(profiles, axis=1, keepdims=True) + 1e-9
    likeness = profiles @ profiles.T - np.eye(len(answers))
    count, task = connected_components(likeness >= 0.9 * likeness.max(axis=1, keepdims=True), directed=False)
    for index in range(count):
        if (task == index).sum() > 1 and (task[labels] == index).sum() >= _LEAST_TOTAL:
            yield _task(dialogues, answers.filter(task == index).to_list())
