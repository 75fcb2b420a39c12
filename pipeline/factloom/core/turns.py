"""Turns at the processor, which a call gives up while it only waits for an endpoint."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Semaphore

_held: ContextVar[Semaphore | None] = ContextVar("turn", default=None)


@contextmanager
def taking_a_turn(turns: Semaphore) -> Iterator[None]:
    with turns:
        token = _held.set(turns)
        try:
            yield
        finally:
            _held.reset(token)


@contextmanager
def standing_aside() -> Iterator[None]:
    """Let another call have this one's turn for a while. A call that holds no turn just goes on."""
    turns = _held.get()
    if turns is None:
        yield
        return
    token = _held.set(None)
    turns.release()
    try:
        yield
    finally:
        turns.acquire()
        _held.reset(token)
