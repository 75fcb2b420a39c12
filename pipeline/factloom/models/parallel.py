"""Run calls on threads, which works the same inside a running event loop and outside one."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


def as_they_finish(work: Callable[[T], R], items: Sequence[T], workers: int) -> Iterator[tuple[int, R]]:
    """Each item's position and result. After a failure nothing more starts, and work in flight is let finish."""
    if len(items) == 1:
        yield 0, work(items[0])
        return
    pool = ThreadPoolExecutor(workers)
    wait = True
    try:
        positions = {pool.submit(work, item): position for position, item in enumerate(items)}
        for future in as_completed(positions):
            yield positions[future], future.result()
    except (KeyboardInterrupt, GeneratorExit):
        wait = False
        raise
    finally:
        pool.shutdown(wait=wait, cancel_futures=True)


def in_order(
    work: Callable[[T], R], items: Sequence[T], workers: int, on_done: Callable[[T], None] = lambda item: None
) -> list[R]:
    results = {}
    for position, result in as_they_finish(work, items, workers):
        results[position] = result
        on_done(items[position])
    return [results[position] for position in range(len(items))]
