"""Long loops announce themselves here; whoever faces the user decides whether and how to show them."""

from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")

# Called with what is being done, how many rows are done, and how many there are (None if not yet known).
Listener = Callable[[str, int, int | None], None]
listener: ContextVar[Listener] = ContextVar("listener", default=lambda *_: None)


def track(
    items: Iterable[Item], doing: str, total: int | None = None, size: Callable[[Item], int] = lambda _: 1
) -> Iterator[Item]:
    """Yield the items, and report the rows done after each; `size` says how many rows an item holds."""
    report, done = listener.get(), 0
    for item in items:
        yield item
        done += size(item)
        report(doing, done, total)
