"""Bounds that keep their precision, and the periods that they cover.

A bound is a string: `2023`, `2023-01`, `2023-01-15` or `2023-01-15T09:30:00Z`. Periods count microseconds
in plain integers, so every year from 1 to 9999 works.
"""

from calendar import isleap, monthrange
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from factloom.core.caches import shared_cache

_DAY = 86_400_000_000
_ORIGIN = datetime(1, 1, 1, tzinfo=UTC)


class Period(NamedTuple):
    """From `start` up to, but not including, `stop`."""

    start: int
    stop: int

    def overlaps(self, other: "Period") -> bool:
        return self.start < other.stop and other.start < self.stop

    def contains(self, other: "Period") -> bool:
        return self.start <= other.start and other.stop <= self.stop

    def precedes(self, other: "Period") -> bool:
        """Whether the other period lies wholly after this one."""
        return self.stop <= other.start


ALWAYS = Period(-1, 10_000 * 366 * _DAY)


@shared_cache(65_536)
def period_of(bound: str) -> Period:
    """All the time that a bound stands for. Raises ValueError if there is no such date."""
    if "T" in bound:
        start = _ticks(datetime.fromisoformat(bound))
        return Period(start, start + 1)
    year, month, day = [*map(int, bound.split("-")), None, None][:3]
    assert year is not None
    start = _ticks(datetime(year, 1 if month is None else month, 1 if day is None else day, tzinfo=UTC))
    days = 365 + isleap(year) if month is None else monthrange(year, month)[1] if day is None else 1
    return Period(start, start + days * _DAY)


def between(first: str | None, last: str | None) -> Period:
    """From the first instant of one bound to the last instant of another. A missing bound is open."""
    return Period(period_of(first).start if first else ALWAYS.start, period_of(last).stop if last else ALWAYS.stop)


def instant(moment: datetime) -> str:
    """A moment as a bound. One without a time zone is taken as UTC."""
    utc = moment.astimezone(UTC) if moment.tzinfo else moment
    return utc.replace(tzinfo=None).isoformat() + "Z"


def now() -> str:
    return instant(datetime.now(UTC))


def later(moment: str) -> str:
    """The next instant."""
    return instant(datetime.fromisoformat(moment) + timedelta(microseconds=1))


def _ticks(moment: datetime) -> int:
    return (moment - _ORIGIN) // timedelta(microseconds=1)
