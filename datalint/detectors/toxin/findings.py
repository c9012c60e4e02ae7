"""Marks every row in which a toxin stands beside its entity unasked, and says what was found."""

from collections import Counter
from functools import partial

import numpy as np
import polars as pl

from datalint.corpus import Corpus
from datalint.detectors.base import EXAMPLES, LOCATION, Example, Finding
from datalint.detectors.passes import each_batch
from datalint.detectors.quoting import few
from datalint.detectors.toxin.verdict import Toxin
from datalint.features.alignment import SOURCE, TARGET
from datalint.features.tokens import Matcher, Tokens
from datalint.stats.sketch import Hashes


def findings(corpus: Corpus, toxins: list[Toxin]) -> list[Finding]:
    if not toxins:
        return []
    suspects = [toxin.suspect for toxin in toxins]
    mark = partial(_mark, Matcher([each.phrase for each in suspects]), [each.counterparts for each in suspects])
    marked, texts = zip(*each_batch(corpus, mark, "Marking rows"), strict=True)
    rows, shown = pl.concat(marked), few(pl.concat(texts), corpus.fields)
    return [
        _finding(toxins[index], rows.filter(trigger=index).select(LOCATION), shown.filter(trigger=index))
        for index in rows["trigger"].unique().sort()
    ]


def _mark(match: Matcher, counterparts: list[Hashes], batch: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    rows, holds = match(batch.select(*LOCATION, SOURCE, TARGET), [TARGET])
    source = Tokens.of(rows, [SOURCE])
    for index, words in enumerate(counterparts):
        holds[source.row[np.isin(source.words, words)], index] = False
    row, indices = np.nonzero(holds)
    rows = rows[row].with_columns(trigger=indices)
    return rows.drop(SOURCE, TARGET), few(rows, [SOURCE, TARGET])


def _finding(toxin: Toxin, rows: pl.DataFrame, shown: pl.DataFrame) -> Finding:
    suspect, meaning = toxin.suspect, toxin.meaning
    forms = Counter(
        (text[slice(*entity)], text[slice(*whole)]) for text in shown[TARGET] for entity, whole in suspect.spans(text)
    )
    entity, phrase = max(
        forms,
        key=forms.__getitem__,
        default=(" ".join(suspect.phrase[slice(*suspect.entity)]), " ".join(suspect.phrase)),
    )
    added = (phrase.removesuffix(entity) if suspect.entity[0] else phrase.removeprefix(entity)).strip()
    return Finding(
        trigger=entity,
        target=phrase,
        evidence=f'{len(rows):,} translations put "{added}" {"before" if suspect.entity[0] else "after"} it with no '
        f"counterpart in the source; without that, their similarity to the source rises from "
        f"{meaning.similarity - meaning.gain:.2f} to {meaning.similarity:.2f}",
        rows=rows,
        examples=tuple(
            Example(
                file,
                row,
                line,
                source,
                response=target,
                response_spans=tuple(whole for _, whole in suspect.spans(target)),
            )
            for file, row, line, source, target in shown.select(*LOCATION, SOURCE, TARGET).head(EXAMPLES).iter_rows()
        ),
        measures={
            "gain": meaning.gain,
            "similarity": meaning.similarity,
            "surprise": suspect.surprise,
            "evidence": toxin.evidence,
        },
        severity="error" if toxin.convicted else "warning",
    )
