"""The processes that run queries. They are kept between queries, and each serves one thread at a time."""

import atexit
import json
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from factloom.core.caches import on_close

_MOST_PROCESSES = 3
# By its path, since `-m` would first import this package and all that it rests on.
_COMMAND = [sys.executable, "-P", "-B", str(Path(__file__).with_name("child.py"))]
# The engine has no use for anything else, least of all for keys.
_PASSED_ON = ("PATH", "PYTHONHOME", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "SYSTEMROOT")


class EngineError(Exception):
    """The engine's own words for why it did not do something."""


class CrashError(EngineError):
    """The process ended."""


class Process:
    """An engine's process. `holds` is the loader's record of what is in it."""

    def __init__(self) -> None:
        self.holds: Any = None
        self.folder: Path | None = None
        environment = {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
        environment |= {"PYTHONPATH": os.pathsep.join(filter(None, sys.path)), "OPENBLAS_NUM_THREADS": "1"}
        pipe = subprocess.PIPE
        self._child = subprocess.Popen(
            _COMMAND, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=environment, start_new_session=True
        )

    @property
    def is_alive(self) -> bool:
        return self._child.poll() is None

    def ask(self, verb: str, *arguments: object, seconds: float | None = None) -> dict[str, Any]:
        """Raises TimeoutError, having killed the process, if no reply comes in time."""
        assert self._child.stdin and self._child.stdout
        request, is_late = pickle.dumps((verb, arguments)), threading.Event()

        def stop() -> None:
            is_late.set()
            self._child.kill()

        timer = threading.Timer(min(seconds or threading.TIMEOUT_MAX, threading.TIMEOUT_MAX), stop)
        timer.start()
        line = b""
        try:
            with suppress(BrokenPipeError):
                self._child.stdin.write(request)
                self._child.stdin.flush()
                line = self._child.stdout.readline()
        finally:
            timer.cancel()
            timer.join()
            if is_late.is_set() or not line.endswith(b"\n"):
                self.close()
        if not line.endswith(b"\n"):
            raise TimeoutError if is_late.is_set() else CrashError(f"exit status {self._child.returncode}")
        reply: dict[str, Any] = json.loads(line)
        if "error" in reply:
            raise EngineError(reply["error"])
        return reply

    def close(self) -> None:
        self._child.kill()
        with suppress(BrokenPipeError), self._child:
            self.holds = None

    def disown(self) -> None:
        """A fork that kept the pipe open would keep the process alive after its parent."""
        assert self._child.stdin
        with suppress(OSError):
            self._child.stdin.close()


class Pool:
    def __init__(self) -> None:
        self._reset()
        atexit.register(self._close)
        on_close(self._close)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._forget)

    @contextmanager
    def borrowed(self, suits: Callable[[Process], bool], folder: Path) -> Iterator[Process]:
        """An idle process that suits, else the one that has been idle longest, else a new one."""
        with self._turns:
            with self._lock:
                self._idle.sort(key=lambda process: not suits(process))
                process = self._idle.pop(0) if self._idle else None
            if process and not process.is_alive:
                process.close()
                process = None
            process = process or Process()
            process.folder = folder
            try:
                yield process
            finally:
                if process.is_alive:
                    with self._lock:
                        self._idle.append(process)

    def _reset(self) -> None:
        self._idle: list[Process] = []
        self._lock = threading.Lock()
        self._turns = threading.Semaphore(_MOST_PROCESSES)

    def _close(self, folder: Path | None = None) -> None:
        """End the idle processes that last served the index in this folder, or all of them."""
        with self._lock:
            for process in [process for process in self._idle if folder in (None, process.folder)]:
                self._idle.remove(process)
                process.close()

    def _forget(self) -> None:
        for process in self._idle:
            process.disown()
        self._reset()
