"""Parse files in a process of their own, so that a parser that hangs or crashes costs one file."""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from factloom.errors import FactloomError, UnreadableError
from factloom.read.parts import File

T = TypeVar("T")

# Not multiprocessing, whose spawned child would run the user's own script again.
_COMMAND = [sys.executable, "-P", "-c", "from factloom.read.worker import serve; serve()"]


class Worker:
    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._process: subprocess.Popen[bytes] | None = None

    def read(self, reader: Callable[[File], list[T]], file: File) -> list[T]:
        """`reader` is a function at the top of its module, since it is sent by name."""
        process = self._process = self._process or self._start()
        assert process.stdin and process.stdout
        timer = threading.Timer(self._seconds, process.kill)
        timer.start()
        try:
            pickle.dump((reader, file), process.stdin)
            process.stdin.flush()
            outcome, file.warnings = pickle.load(process.stdout)
        except (EOFError, BrokenPipeError, pickle.UnpicklingError) as error:
            has_timed_out = process.wait() == -9 and timer.finished.wait(0.1)
            self.close()
            if has_timed_out:
                raise UnreadableError(
                    f"parsing it took over {self._seconds:g} seconds; split it, or raise parse_seconds"
                ) from error
            raise UnreadableError("its parser crashed on it, so it may be damaged; save it again") from error
        finally:
            timer.cancel()
        if isinstance(outcome, UnreadableError):
            raise outcome
        return list(outcome)

    def close(self) -> None:
        if self._process:
            self._process.kill()
            with suppress(BrokenPipeError), self._process:
                self._process = None

    def _start(self) -> subprocess.Popen[bytes]:
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
        pipe = subprocess.PIPE
        process = subprocess.Popen(_COMMAND, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=environment)
        assert process.stdout
        if not process.stdout.read(1):
            raise FactloomError(f"cannot start {sys.executable} to parse files; reinstall factloom")
        return process


def serve() -> None:
    replies, sys.stdout = sys.stdout.buffer, sys.stderr
    replies.write(b"\n")
    replies.flush()
    while True:
        try:
            reader, file = pickle.load(sys.stdin.buffer)
        except EOFError:
            return
        try:
            pickle.dump((reader(file), file.warnings), replies)
        except UnreadableError as error:
            pickle.dump((error, file.warnings), replies)
        replies.flush()
