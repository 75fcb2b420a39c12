"""Cut a stage's items into the parts that become tasks."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

# These sizes are in characters. A task costs about 0.15 CPU seconds, so parts are as large as the threads allow.
_SMALLEST, _LARGEST = 10_000, 250_000


def cut(items: Iterable[T], size: Callable[[T], int], threads: int) -> Iterator[list[T]]:
    """Yield large parts while items keep coming, and then share what is left evenly among the threads."""
    held: list[tuple[T, int]] = []
    total = 0
    for item in items:
        held.append((item, size(item)))
        total += held[-1][1]
        if total >= threads * _LARGEST:
            yield from _shared(held, total / threads)
            held, total = [], 0
    yield from _shared(held, total / max(1, min(threads, total // _SMALLEST)))


def _shared(items: Iterable[tuple[T, int]], share: float) -> Iterator[list[T]]:
    part: list[T] = []
    filled = 0
    for item, size in items:
        part.append(item)
        filled += size
        if filled >= share > 0:
            yield part
            part, filled = [], 0
    if part:
        yield part
