"""Show progress on standard error. A terminal gets bars with the time left, and a log gets an occasional line."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING

from factloom.apps.cli.terminal import say
from factloom.core.progress import Progress

if TYPE_CHECKING:
    import rich.progress

_SECONDS_BETWEEN_LINES = 15
# Roughly what share of a batch is done when each activity starts and ends. It is used to estimate the time left.
_SHARES = {"Extracting": (0.0, 0.45), "Embedding": (0.45, 0.9)}


class _Bars(Progress):
    def __init__(self) -> None:
        self._display: rich.progress.Progress | None = None
        self._started = self._last_line = time.monotonic()
        self._expected = self._behind = self._batch = 0
        self._batch_share = 0.0
        self._activity, self._total, self._done, self._begun = "", 0, 0, self._started

    def expect(self, characters: int) -> None:
        self._expected, self._started = characters, time.monotonic()

    def enter(self, characters: int) -> None:
        self._behind, self._batch, self._batch_share = self._behind + self._batch, characters, 0.0

    def begin(self, activity: str, total: int) -> None:
        self._activity, self._total, self._done, self._begun = activity, total, 0, time.monotonic()
        self._draw()

    def advance(self, steps: int = 1) -> None:
        self._done += steps
        first, last = _SHARES.get(self._activity, (0.0, 0.0))
        self._batch_share = max(self._batch_share, first + (last - first) * self._done / max(1, self._total))
        self._draw()

    def close(self) -> None:
        if self._display:
            self._display.stop()

    def _draw(self) -> None:
        rows = [(self._activity, self._done / self._total if self._total else None, self._begun)]
        if self._batch < self._expected:
            rows.append(
                ("All documents", (self._behind + self._batch * self._batch_share) / self._expected, self._started)
            )
        if sys.stderr.isatty():
            self._display = display = self._display or _new_display()
            for task, (name, share, begun) in zip(display.tasks, rows, strict=False):
                task.total = None if share is None else 1
                display.update(
                    task.id, description=name, completed=share or 0, status=_status(share, begun), visible=True
                )
        elif time.monotonic() - self._last_line > _SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            say("; ".join(f"{name} {_status(share, begun)}".strip() for name, share, begun in rows))


def _status(share: float | None, begun: float) -> str:
    if not share:
        return ""
    return f"{share:.0%}, {timedelta(seconds=round((time.monotonic() - begun) * max(0, 1 - share) / share))} left"


def _new_display() -> "rich.progress.Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn

    columns = TextColumn("{task.description:<20}"), BarColumn(), TextColumn("{task.fields[status]}")
    display = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    for _ in range(2):
        display.add_task("", status="", visible=False)
    display.start()
    return display


@contextmanager
def progress_bars() -> Iterator[Progress]:
    bars = _Bars()
    try:
        yield bars
    finally:
        bars.close()
