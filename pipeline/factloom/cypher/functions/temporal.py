"""Functions that make dates, times and durations. The default time zone is UTC."""

from datetime import UTC, date, datetime, time, timedelta, timezone
from functools import partial
from typing import Any

from factloom.cypher.functions.registry import define
from factloom.cypher.limits import current_run
from factloom.cypher.values import instants
from factloom.cypher.values.comparing import NUMBERS, wrong_kind
from factloom.cypher.values.durations import Duration
from factloom.cypher.values.instants import EPOCH, Instant
from factloom.errors import UsageError, did_you_mean

_DAY_FIELDS = ("year", "month", "day", "week", "dayofweek", "quarter", "dayofquarter", "ordinalday")
_CLOCK_FIELDS = ("hour", "minute", "second", "millisecond", "microsecond", "nanosecond")
_EPOCH_FIELDS = ("epochseconds", "epochmillis")
_YEARS = {"millennium": 1_000, "century": 100, "decade": 10, "year": 1}
_MICROSECONDS = {"hour": 3_600 * 10**6, "minute": 60 * 10**6, "second": 10**6, "millisecond": 1_000, "microsecond": 1}


def _narrowed(kind: str, moment: datetime) -> Instant:
    if kind.startswith("local"):
        moment = moment.replace(tzinfo=None)
    elif kind == "time":
        moment = moment.replace(tzinfo=timezone(moment.utcoffset() or timedelta()))
    return moment.date() if kind == "date" else moment if "date" in kind else moment.timetz()


def _now(kind: str, zone: str = "Z") -> Instant:
    return _narrowed(kind, current_run().started.astimezone(instants.zone_of(zone)))


def _make(kind: str, *given: Any) -> Instant:
    if not given:
        return _now(kind)
    (value,) = given
    if isinstance(value, str):
        return instants.parse(kind, value)
    if isinstance(value, dict):
        return _from_fields(kind, {name.lower(): field for name, field in value.items()})
    return _from_fields(kind, _parts(value, kind))


def _parts(value: Instant, kind: str) -> dict[str, Any]:
    """Return the fields that select from a value what another kind needs of it."""
    has_clock = isinstance(value, datetime | time)
    return ({"date": value} if "date" in kind else {}) | (
        {"time": value} if kind != "date" and (has_clock or "date" not in kind) else {}
    )


def _check_fields(kind: str, fields: dict[str, Any]) -> None:
    wanted: dict[str, tuple[str, tuple[type, ...]]] = {"timezone": ("a string", (str,))}
    numbers: tuple[str, ...] = _EPOCH_FIELDS if kind == "datetime" else ()
    if "date" in kind:
        wanted["date"], numbers = ("a date", (date, datetime)), numbers + _DAY_FIELDS
    if "time" in kind:
        wanted["time"], numbers = ("a time", (time, datetime)), numbers + _CLOCK_FIELDS
    if "datetime" in kind:
        wanted["datetime"] = "a datetime", (datetime,)
    wanted |= dict.fromkeys(numbers, ("an integer", (int,)))
    for name, value in fields.items():
        if name not in wanted:
            raise UsageError(f"{kind}() has no field {name!r}; {did_you_mean(name, wanted)}")
        if type(value) not in wanted[name][1]:
            raise wrong_kind(f"the {name} of {kind}()", wanted[name][0], value)


def _from_fields(kind: str, fields: dict[str, Any]) -> Instant:
    _check_fields(kind, fields)
    if fields.keys() == {"timezone"}:
        return _now(kind, fields["timezone"])
    base = fields.get("datetime")
    if not fields.keys().isdisjoint(_EPOCH_FIELDS):
        base = EPOCH + timedelta(seconds=fields.get("epochseconds", 0), milliseconds=fields.get("epochmillis", 0))
    day = _day(fields, fields.get("date", base)) if "date" in kind else current_run().started.date()
    clock = fields.get("time", base) or time()
    fractions = [fields.get(unit) for unit in _CLOCK_FIELDS[3:]]
    nanoseconds = sum((amount or 0) * size for amount, size in zip(fractions, (10**6, 10**3, 1), strict=True))
    microsecond = clock.microsecond if fractions == [None] * 3 else nanoseconds // 1_000
    hour, minute, second = (fields.get(unit, getattr(clock, unit)) for unit in _CLOCK_FIELDS[:3])
    zone = instants.zone_of(fields["timezone"]) if "timezone" in fields else clock.tzinfo or UTC
    moment = datetime.combine(day, time(hour, minute, second, microsecond), clock.tzinfo or zone)
    return _narrowed(kind, moment.astimezone(zone))


def _day(fields: dict[str, Any], base: date | None) -> date:
    if base is None and "year" not in fields:
        raise UsageError("a date needs a year; give one, as in date({year: 2026, month: 2, day: 3})")

    def field(name: str, component: str = "") -> int:
        return int(fields[name] if name in fields else instants.component(base, component or name) if base else 1)

    if "week" in fields or "dayofweek" in fields:
        return date.fromisocalendar(field("year", "weekyear"), field("week"), field("dayofweek"))
    if "quarter" in fields or "dayofquarter" in fields:
        return date(field("year"), field("quarter") * 3 - 2, 1) + timedelta(field("dayofquarter") - 1)
    if "ordinalday" in fields:
        return instants.day_of_year(field("year"), field("ordinalday"))
    return date(field("year"), field("month"), field("day"))


def _truncate(kind: str, unit: str, value: Instant | None = None, fields: dict[str, Any] | None = None) -> Instant:
    value, unit = _now(kind) if value is None else value, unit.lower()
    if ("date" in kind) > isinstance(value, date):
        raise wrong_kind(f"{kind}.truncate()", "a date", value)
    whole: Any = _make("time" if isinstance(value, time) else "datetime", value)
    moment = datetime.combine(EPOCH, whole) if isinstance(whole, time) else whole
    midnight = datetime.combine(moment, time(), moment.tzinfo)
    if unit in _MICROSECONDS:
        moment -= (moment - midnight) % timedelta(microseconds=_MICROSECONDS[unit])
    else:
        moment = datetime.combine(_first_day(unit, moment.date()), time(), moment.tzinfo)
    changes = {name.lower(): field for name, field in (fields or {}).items()}
    if isinstance(zone := changes.get("timezone"), str):
        moment = moment.replace(tzinfo=instants.zone_of(zone))
    return _from_fields(kind, _parts(moment, kind) | changes)


def _first_day(unit: str, day: date) -> date:
    if unit in _YEARS:
        return date(day.year - day.year % _YEARS[unit], 1, 1)
    starts = {
        "weekyear": date.fromisocalendar(day.isocalendar().year, 1, 1),
        "quarter": instants.quarter_start(day),
        "month": day.replace(day=1),
        "week": day - timedelta(day.weekday()),
        "day": day,
    }
    if unit not in starts:
        raise UsageError(
            f"there is no unit {unit[:40]!r}; {did_you_mean(unit[:40], [*_YEARS, *starts, *_MICROSECONDS])}"
        )
    return starts[unit]


def _duration(given: str | dict[str, Any] | Duration) -> Duration:
    if not isinstance(given, dict):
        return Duration.parse(given) if isinstance(given, str) else given
    for unit, amount in given.items():
        if type(amount) not in NUMBERS:
            raise wrong_kind(f"the {unit} of duration()", "a number", amount)
    return Duration.of(given)


for _kind in instants.KINDS:
    define(_kind, "string|map|instant?", partial(_make, _kind))
    define(f"{_kind}.transaction {_kind}.statement {_kind}.realtime", "string?", partial(_now, _kind))
    define(f"{_kind}.truncate", "string instant? map?", partial(_truncate, _kind))
define("datetime.fromEpoch", "integer integer", lambda s, ns: EPOCH + timedelta(seconds=s, microseconds=ns // 1_000))
define("datetime.fromEpochMillis", "integer", lambda count: EPOCH + timedelta(milliseconds=count))
define("timestamp", "", lambda: instants.component(current_run().started, "epochMillis"))
define("duration", "string|map|duration", _duration)
define("duration.between", "instant instant", instants.between)
for _unit in ("Months", "Days", "Seconds"):
    define(f"duration.in{_unit}", "instant instant", partial(instants.between, unit=_unit.lower()))
