"""What the indexes of a process share, such as a loaded embedder. It is let go when the last of them is closed."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar
from weakref import WeakSet

if TYPE_CHECKING:
    from functools import _lru_cache_wrapper

T = TypeVar("T")

_in_use: WeakSet[object] = WeakSet()
_clearers: list[Callable[[], None]] = []
_closers: list[Callable[[Path], None]] = []


def shared_cache(maxsize: int | None = None) -> "Callable[[Callable[..., T]], _lru_cache_wrapper[T]]":
    """An `lru_cache` that does not outlive the last open index."""

    def decorate(function: Callable[..., T]) -> "_lru_cache_wrapper[T]":
        cached = lru_cache(maxsize)(function)
        _clearers.append(cached.cache_clear)
        return cached

    return decorate


def on_close(release: Callable[[Path], None]) -> None:
    """Have a pool that is bounded for the whole process give up what it holds for the folder of each closed index."""
    _closers.append(release)


def opened(index: object) -> None:
    _in_use.add(index)


def closed(index: object, folder: Path) -> None:
    _in_use.discard(index)
    for release in _closers:
        release(folder)
    for clear in () if _in_use else _clearers:
        clear()


class cached_property(Generic[T]):
    """Use this for a value that may wait for an embedder.

    In Python 3.11 the one in `functools` has one lock for all instances, so one call that hangs would stop the others.
    """

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute = compute

    def __get__(self, instance: object, owner: type | None = None) -> T:
        if instance is None:
            return self  # type: ignore[return-value]
        value = instance.__dict__[self._compute.__name__] = self._compute(instance)
        return value
