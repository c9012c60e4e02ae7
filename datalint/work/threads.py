"""The same work on many items, on all cores, with few items in memory."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import polars as pl

Item = TypeVar("Item")
Result = TypeVar("Result")

MOST_THREADS = 8  # each holds a batch's tokens


def threaded(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Like `map`."""
    threads = min(pl.thread_pool_size(), MOST_THREADS)
    with ThreadPoolExecutor(threads) as pool:
        futures: Iterator[Future[Result]] = (pool.submit(work, item) for item in items)
        yield from (future.result() for future in ahead(futures, threads))


def beside(items: Iterator[Item]) -> Iterator[Item]:
    """The items, each made on another thread while the one before is in use. None may be None."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = pool.submit(next, items, None)
            yield item


def ahead(items: Iterable[Item], count: int) -> Iterator[Item]:
    """The items, each once `count` more have been started."""
    started: deque[Item] = deque()
    for item in items:
        started.append(item)
        if len(started) > count:
            yield started.popleft()
    while started:
        yield started.popleft()
