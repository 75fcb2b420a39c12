"""Dates, times and datetimes, as Python's own types: their text, their components and their arithmetic.

A time or a datetime with no time zone is Cypher's local one.
"""

import re
from calendar import monthrange
from collections.abc import Callable
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from typing import Any
from zoneinfo import ZoneInfo

from factloom.cypher.values.durations import DAY, Duration, toward_zero
from factloom.errors import UsageError, did_you_mean

Instant = date | time
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
KINDS = ("datetime", "localdatetime", "date", "time", "localtime")

_MICROSECOND = timedelta(microseconds=1)
_EXAMPLES = {"date": "2026-02-03", "time": "09:30:00Z", "localtime": "09:30:00", "localdatetime": "2026-02-03T09:30"}
_DATE = re.compile(
    r"(?P<year>\d{4})(?:-(?P<month>\d\d?)(?:-(?P<day>\d\d?))?|(?P<packed>\d\d|\d{4})"
    r"|-?W(?P<week>\d\d)(?:-?(?P<weekday>\d))?|-?(?P<ordinal>\d{3}))?"
)
_TIME = re.compile(r"(\d\d?)(?::?(\d\d)(?::?(\d\d)(?:[.,](\d{1,9}))?)?)?(Z|[-+][\d:]+)?(?:\[(.+)\])?")


def kind_of(value: Instant) -> str:
    """Return the name of the function that makes such a value."""
    if isinstance(value, datetime | time):
        return "local" * (value.tzinfo is None) + type(value).__name__
    return "date"


def zone_of(name: str) -> tzinfo:
    if name == "Z":
        return UTC
    if offset := re.fullmatch(r"([-+])(\d\d):?(\d\d)?", name):
        return timezone(int(offset[1] + "1") * timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0)))
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise UsageError(f"there is no time zone {name[:40]!r}; write one like 'Europe/Oslo' or '+01:00'") from None


def parse(kind: str, text: str) -> Instant:
    """Read ISO 8601, as strictly as Neo4j does."""
    try:
        if kind == "date":
            return _parse_date(text)
        day, has_time, rest = text.partition("T") if "date" in kind else ("", "T", text.removeprefix("T"))
        if not (clock := _TIME.fullmatch(rest if has_time else "00")):
            raise ValueError(text)
        hour, minute, second, fraction, offset, region = clock.groups("")
        if kind.startswith("local") and (offset or region):
            raise ValueError(text)
        zone = None if kind.startswith("local") else zone_of(offset or region or "Z")
        moment = time(int(hour), int(minute or 0), int(second or 0), int(fraction[:6].ljust(6, "0")), zone)
        if "date" not in kind:
            return moment
        whole = datetime.combine(_parse_date(day), moment)
        return whole.astimezone(zone_of(region)) if region else whole
    except ValueError:
        example = _EXAMPLES.get(kind, "2026-02-03T09:30:00Z")
        raise UsageError(f"{kind}() cannot read {text[:40]!r}; give it text like '{example}'") from None


def _parse_date(text: str) -> date:
    if not (found := _DATE.fullmatch(text)):
        raise ValueError(text)
    year, packed = int(found["year"]), found["packed"] or ""
    if found["week"]:
        return date.fromisocalendar(year, int(found["week"]), int(found["weekday"] or 1))
    if found["ordinal"]:
        return day_of_year(year, int(found["ordinal"]))
    return date(year, int(found["month"] or packed[:2] or 1), int(found["day"] or packed[2:] or 1))


def day_of_year(year: int, number: int) -> date:
    if (day := date(year, 1, 1) + timedelta(number - 1)).year != year:
        raise ValueError(f"{year} has no day {number}")
    return day


def text_of(value: Instant) -> str:
    if not isinstance(value, datetime | time):
        return value.isoformat()
    fraction = f".{value.microsecond:06}".rstrip("0") if value.microsecond else ""
    day = f"{value.date().isoformat()}T" if isinstance(value, datetime) else ""
    region = f"[{value.tzinfo.key}]" if isinstance(value.tzinfo, ZoneInfo) else ""
    return f"{day}{value:%H:%M:%S}{fraction}{_offset(value) if value.tzinfo else ''}{region}"


def _offset(value: datetime | time) -> str:
    digits = f"{value:%z}"
    return "Z" if digits == "+0000" else f"{digits[:3]}:{digits[3:5]}"


def quarter_start(value: date) -> date:
    return date(value.year, (value.month - 1) // 3 * 3 + 1, 1)


_OF_A_DAY: dict[str, Callable[[Any], Any]] = {
    "year": lambda value: value.year,
    "quarter": lambda value: (value.month + 2) // 3,
    "month": lambda value: value.month,
    "week": lambda value: value.isocalendar().week,
    "weekyear": lambda value: value.isocalendar().year,
    "day": lambda value: value.day,
    "ordinalday": lambda value: value.timetuple().tm_yday,
    **dict.fromkeys(("dayofweek", "weekday"), lambda value: value.isoweekday()),
    **dict.fromkeys(("dayofquarter", "quarterday"), lambda v: v.toordinal() - quarter_start(v).toordinal() + 1),
}
_OF_A_CLOCK: dict[str, Callable[[Any], Any]] = {
    "hour": lambda value: value.hour,
    "minute": lambda value: value.minute,
    "second": lambda value: value.second,
    "millisecond": lambda value: value.microsecond // 1_000,
    "microsecond": lambda value: value.microsecond,
    "nanosecond": lambda value: value.microsecond * 1_000,
}
_OF_A_ZONE: dict[str, Callable[[Any], Any]] = {
    "timezone": lambda value: getattr(value.tzinfo, "key", None) or _offset(value),
    "offset": _offset,
    "offsetminutes": lambda value: value.utcoffset() // timedelta(minutes=1),
    "offsetseconds": lambda value: value.utcoffset() // timedelta(seconds=1),
}
_OF_AN_EPOCH: dict[str, Callable[[Any], Any]] = {
    "epochseconds": lambda value: (value - EPOCH) // timedelta(seconds=1),
    "epochmillis": lambda value: (value - EPOCH) // timedelta(milliseconds=1),
}
_COMPONENTS = {
    "date": _OF_A_DAY,
    "localtime": _OF_A_CLOCK,
    "time": _OF_A_CLOCK | _OF_A_ZONE,
    "localdatetime": _OF_A_DAY | _OF_A_CLOCK,
    "datetime": _OF_A_DAY | _OF_A_CLOCK | _OF_A_ZONE | _OF_AN_EPOCH,
}


def component(value: Instant, name: str) -> Any:
    known = _COMPONENTS[kind_of(value)]
    if name.lower() not in known:
        raise UsageError(f"a {kind_of(value)} has no {name!r}; {did_you_mean(name.lower(), known)}")
    return known[name.lower()](value)


def shifted(value: Instant, by: Duration) -> Instant:
    """Add months, then days, then elapsed time. A date takes only whole days, and a time only the elapsed time."""
    try:
        return _shifted(value, by)
    except (ValueError, OverflowError):
        raise UsageError(f"adding {by} gives a date outside the years 1 to 9999; use a shorter duration") from None


def _shifted(value: Instant, by: Duration) -> Instant:
    if isinstance(value, time):
        moved = datetime.combine(EPOCH, value) + timedelta(microseconds=by.nanoseconds % DAY // 1_000)
        return moved.timetz()
    year, month = divmod(value.year * 12 + value.month - 1 + by.months, 12)
    day = value.replace(year, month + 1, min(value.day, monthrange(year, month + 1)[1])) + timedelta(by.days)
    if not isinstance(day, datetime):
        return day + timedelta(toward_zero(by.nanoseconds, DAY))
    elapsed = timedelta(microseconds=by.nanoseconds // 1_000)
    return (day.astimezone(UTC) + elapsed).astimezone(day.tzinfo) if day.tzinfo else day + elapsed


def between(first: Instant, second: Instant, unit: str = "") -> Duration:
    """Return the time from one to the other in months, days and seconds, or in whole ones of a single unit."""
    start, end = _completed(first, second), _completed(second, first)
    if unit == "seconds":
        return Duration(nanoseconds=_elapsed(start, end))
    wall_start, wall_end = start.replace(tzinfo=None), end.astimezone(start.tzinfo).replace(tzinfo=None)
    months = 0 if unit == "days" else _whole_months(wall_start, wall_end)
    if unit == "months":
        return Duration(months)
    reached: Any = shifted(wall_start, Duration(months))
    whole = Duration(months, toward_zero((wall_end - reached) // _MICROSECOND * 1_000, DAY))
    return whole if unit else Duration(whole.months, whole.days, _elapsed(shifted(start, whole), end))


def _completed(value: Instant, other: Instant) -> datetime:
    """What one of two values lacks, it takes from the other."""
    day = value if isinstance(value, date) else other if isinstance(other, date) else EPOCH
    clock = value.time() if isinstance(value, datetime) else value if isinstance(value, time) else time()
    return datetime.combine(day, clock, getattr(value, "tzinfo", None) or getattr(other, "tzinfo", None) or UTC)


def _elapsed(start: Any, end: datetime) -> int:
    return int((end.astimezone(UTC) - start.astimezone(UTC)) // _MICROSECOND * 1_000)


def _whole_months(start: datetime, end: datetime) -> int:
    months = (end.year - start.year) * 12 + end.month - start.month
    first, last = (start.day, start.time()), (end.day, end.time())
    return months - (months > 0 and last < first) + (months < 0 and last > first)
