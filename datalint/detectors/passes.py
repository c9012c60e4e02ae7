"""A pass over the corpus: the same work on every batch, on all cores, with few batches in memory."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import polars as pl

from datalint.corpus import Corpus
from datalint.progress import track

Result = TypeVar("Result")

MOST_THREADS = 8  # each holds a batch's tokens


def each_batch(corpus: Corpus, work: Callable[[pl.DataFrame], Result], doing: str) -> Iterator[Result]:
    """Yield `work(batch)` for every batch, in order."""
    threads = min(pl.thread_pool_size(), MOST_THREADS)
    pending: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for batch in track(corpus.batches(), doing, corpus.rows, len):
            pending.append(pool.submit(work, batch))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
