"""Files whose labels have nothing in common are separate data sets. Pooled, a relabelled row would look at home."""

from functools import partial

import polars as pl

from datalint.corpus import Corpus
from datalint.detectors.passes import narrowed


def tasks(corpus: Corpus) -> list[Corpus]:
    groups: list[set[str]] = []
    for written in {frozenset(source.written_labels) for source in corpus.sources}:
        classes = {corpus.class_of[label] for label in written} & corpus.classes.keys()
        joined = {str(name) for name in classes}.union(*(group for group in groups if group & classes))
        groups = [group for group in groups if not group & joined] + [joined] * bool(joined)
    # Shards of one set that is sorted by label share no class either, but they have one class each, or numbers.
    if len(groups) < 2 or min(map(len, groups)) < 2 or all(name.lstrip("-").isdigit() for name in corpus.classes):
        return [corpus]
    return [narrowed(corpus, partial(_labelled, classes)) for classes in sorted(map(sorted, groups))]


def _labelled(classes: list[str], batch: pl.DataFrame) -> pl.DataFrame:
    return batch.filter(pl.col("label").is_in(classes))
