"""Rows come by the thousand and form no cycles, and Python's collector would spend a third of the time on them."""

import gc
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_ALLOCATIONS_BETWEEN_COLLECTIONS = 200_000
_lock = threading.Lock()
# The program's own thresholds, once for each operation that is under way.
_saved: list[tuple[int, int, int]] = []


@contextmanager
def fewer_collections() -> Iterator[None]:
    with _lock:
        _saved.append(own := _saved[0] if _saved else gc.get_threshold())
        gc.set_threshold(own[0] and max(own[0], _ALLOCATIONS_BETWEEN_COLLECTIONS), *own[1:])
    try:
        yield
    finally:
        with _lock:
            _saved.pop()
            if not _saved:
                gc.set_threshold(*own)
