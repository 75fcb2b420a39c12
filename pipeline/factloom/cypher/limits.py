"""Hold a running statement to its time and memory, and gather its warnings.

The statement's state is in a context variable, so that an operator deep in a value can check it with no argument.
"""

import mmap
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime
from pathlib import Path
from time import monotonic

from factloom.core.settings import Settings
from factloom.errors import UsageError

_SECONDS_BETWEEN_CHECKS = 0.02
_MOST_WARNINGS = 20


class Run:
    """One statement while it runs. `started` is the time that its clock functions give."""

    def __init__(self, settings: Settings) -> None:
        self.started = datetime.now(UTC)
        self.warnings: dict[str, None] = {}
        self.seconds, self.megabytes = settings.cypher_seconds, settings.cypher_megabytes
        self.deadline = monotonic() + self.seconds
        self.next_check = 0.0
        self._memory_before = _resident_bytes()

    def check(self, more_bytes: int = 0) -> None:
        if monotonic() > self.deadline:
            raise self.too_slow()
        if max(0, _resident_bytes() - self._memory_before) + more_bytes > self.megabytes << 20:
            raise UsageError(
                f"the query needs over {self.megabytes:,} MB of memory; narrow it, or raise cypher_megabytes"
            )
        self.next_check = monotonic() + _SECONDS_BETWEEN_CHECKS

    def too_slow(self) -> UsageError:
        return UsageError(
            f"the query ran for over {self.seconds:g} seconds; start from named entities and bound each path, as in "
            "*1..3, or raise cypher_seconds"
        )


_run = ContextVar[Run]("cypher")
current_run = _run.get


@contextmanager
def running(settings: Settings) -> Iterator[Run]:
    token = _run.set(run := Run(settings))
    try:
        yield run
    finally:
        _run.reset(token)


def tick() -> None:
    """Stop the statement if it has passed a limit. Every loop whose length a query controls calls this."""
    run = current_run()
    if monotonic() > run.next_check:
        run.check()


def reserve(size: int) -> None:
    """Stop the statement if it has no room for a value of so many bytes."""
    if size > 1 << 20:
        current_run().check(size)


def warn(warning: str) -> None:
    warnings = current_run().warnings
    if len(warnings) < _MOST_WARNINGS:
        warnings[warning] = None


def _resident_bytes() -> int:
    """Only Linux tells this cheaply. Elsewhere the limit holds for each single value."""
    try:
        return int(Path("/proc/self/statm").read_bytes().split()[1]) * mmap.PAGESIZE
    except OSError:
        return 0
