"""A pass over the corpus: the same work on every batch, on all cores, with few batches in memory."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import polars as pl

from datalint.corpus import Corpus
from datalint.progress import track

# glibc keeps freed memory for reuse only up to the largest block that it has seen freed. Without this one, every
# batch's arrays would be mapped and zeroed afresh.
bytes(30 << 20)

Result = TypeVar("Result")

MOST_THREADS = 8  # each holds a batch's tokens


def each_batch(corpus: Corpus, work: Callable[..., Result], doing: str, *beside: Iterable[object]) -> Iterator[Result]:
    """Yield `work(batch, ...)` for every batch, in order; like `map`, it takes further arguments from `beside`."""
    threads = min(pl.thread_pool_size(), MOST_THREADS)
    pending: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for arguments in zip(track(corpus.batches(), doing, corpus.rows, len), *beside, strict=True):
            pending.append(pool.submit(work, *arguments))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
