"""A pass over the corpus: the same work on every batch, wherever its shard is read."""

from collections.abc import Callable, Iterable, Iterator
from copy import copy
from functools import partial
from itertools import chain, islice
from typing import TypeVar

import polars as pl

from datalint.corpus import Corpus
from datalint.corpus.batching import text_bytes
from datalint.corpus.shards import Shard, Step
from datalint.progress import track
from datalint.work.threads import threaded

# glibc keeps freed memory for reuse only up to the largest block that it has seen freed. Without this one, every
# batch's arrays would be mapped and zeroed afresh.
bytes(30 << 20)

Result = TypeVar("Result")
Work = Callable[[pl.DataFrame], Result]
Merge = Callable[[Iterable[Result]], Result]

MERGED_AT_ONCE = 64  # batches of one shard
_STAGE = 16


def each_batch(corpus: Corpus, work: Work[Result], doing: str, merge: Merge[Result] | None = None) -> Iterator[Result]:
    """Yield `work(batch)` for every batch, in order. Results that are sent or stored are first shrunk by `merge`.

    `work` must change nothing that it holds, and return what `work.packing` can pack. What it holds is part of the
    key under which its results are stored. A lambda or a closure runs in this process, and is not stored.
    """
    task = partial(_on_shard, work, merge)
    if (name := corpus.runner.name(task)) is None:
        corpus.runner.read.setdefault(doing, set()).update(source.name for source in corpus.sources)
        yield from threaded(work, track(corpus.batches(), doing, corpus.rows, len))
    else:
        shards, rows = corpus.runner.run(task, name, corpus.shards, doing), sum(shard.rows for shard in corpus.shards)
        for _, results in track(shards, doing, rows, lambda done: done[0].rows):
            yield from results


def fold(corpus: Corpus, work: Work[Result], merge: Merge[Result], doing: str) -> Result:
    """`merge` of all the results. It must not matter how they are grouped."""
    return merge(each_batch(corpus, work, doing, merge))


def in_stages(merge: Callable[[list[Result]], Result], results: Iterable[Result]) -> Result:
    """Merge a few results at a time, so that memory stays flat."""
    waiting: list[Result] = []
    for result in results:
        waiting = [*waiting, result] if len(waiting) < _STAGE else [merge([*waiting, result])]
    return merge(waiting)


def narrowed(corpus: Corpus, step: Step) -> Corpus:
    """The corpus with `step` applied to every batch; it may drop rows, and change their labels."""
    return with_shards(corpus, [shard.then(step) for shard in corpus.shards])


def with_shards(corpus: Corpus, shards: list[Shard]) -> Corpus:
    """The corpus with other shards, and its rows and classes counted again."""
    view = copy(corpus)
    view.shards = shards
    sizes = list(each_batch(view, partial(_sizes, view.fields), "Counting rows", pl.concat))
    view.rows, view.bytes = (sum(int(each[column].sum()) for each in sizes) for column in ("rows", "bytes"))
    labelled = pl.concat(sizes).drop_nulls("label").group_by("label").agg(pl.sum("rows")).rows() if sizes else []
    view.classes = dict(sorted(labelled))
    return view


def _sizes(fields: tuple[str, ...], batch: pl.DataFrame) -> pl.DataFrame:
    return batch.group_by("label").agg(rows=pl.len().cast(pl.Int64), bytes=text_bytes(fields).sum())


def _on_shard(work: Work[Result], merge: Merge[Result] | None, shard: Shard) -> Iterator[Result]:
    results = threaded(work, shard.batches())
    for first in results:
        yield merge(chain([first], islice(results, MERGED_AT_ONCE - 1))) if merge else first
