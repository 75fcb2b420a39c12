"""The writers' lock, which each gets in its turn."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from weakref import WeakValueDictionary

_POLL_SECONDS = 0.005
_threads: WeakValueDictionary[tuple[int, Path], threading.Lock] = WeakValueDictionary()
_registering = threading.Lock()


@contextmanager
def in_turn(lock_file: Path, queue_file: Path) -> Iterator[None]:
    """The next in turn holds `queue_file`, so a busy process cannot take the lock back while another waits."""
    from filelock import FileLock

    lock = FileLock(lock_file)
    with _registering:
        in_process = _threads.setdefault((os.getpid(), lock_file), threading.Lock())
    with in_process:
        with FileLock(queue_file).acquire(poll_interval=_POLL_SECONDS):
            lock.acquire(poll_interval=_POLL_SECONDS)
        try:
            yield
        finally:
            lock.release()
