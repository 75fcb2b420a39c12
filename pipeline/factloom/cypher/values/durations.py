"""Durations. Months, days and seconds are kept apart, since none is a fixed number of the next."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction

from factloom.errors import UsageError, did_you_mean

SECOND = 10**9
DAY = 86_400 * SECOND
# The mean month of the Gregorian calendar, which a fraction of a month is a fraction of.
_MONTH = 2_629_746 * SECOND
MONTHS = {"years": 12, "quarters": 3, "months": 1}
DAYS = {"weeks": 7, "days": 1}
NANOSECONDS = {
    "hours": 3_600 * SECOND,
    "minutes": 60 * SECOND,
    "seconds": SECOND,
    "milliseconds": 10**6,
    "microseconds": 10**3,
    "nanoseconds": 1,
}
# Each of these is what is left of one unit beyond a whole number of another.
_REMAINDERS = {
    "quartersofyear": ("quarters", 4),
    "monthsofyear": ("months", 12),
    "monthsofquarter": ("months", 3),
    "daysofweek": ("days", 7),
    "minutesofhour": ("minutes", 60),
    "secondsofminute": ("seconds", 60),
    "millisecondsofsecond": ("milliseconds", 10**3),
    "microsecondsofsecond": ("microseconds", 10**6),
    "nanosecondsofsecond": ("nanoseconds", 10**9),
}


def _fields(*units: str) -> str:
    return "".join(rf"(?:(?P<{unit}>[-+]?\d{{1,19}}(?:\.\d{{1,19}})?){unit[0]})?" for unit in units)


_ISO = re.compile(
    rf"([-+]?)P{_fields('years', 'months', 'weeks', 'days')}(?:T{_fields('hours', 'minutes', 'seconds')})?", re.I
)


def exactly(amount: float | Fraction) -> Fraction:
    """Return a number as it was written, so that 0.1 is a tenth."""
    if not math.isfinite(amount):
        raise UsageError(f"a duration cannot be computed from {amount}; give a finite number")
    return Fraction(str(amount))


def toward_zero(dividend: int, divisor: int) -> int:
    quotient = abs(dividend) // abs(divisor)
    return quotient if (dividend < 0) == (divisor < 0) else -quotient


@dataclass(frozen=True, slots=True)
class Duration:
    months: int = 0
    days: int = 0
    nanoseconds: int = 0

    def __post_init__(self) -> None:
        if abs(self.length) >= 2**63 * SECOND:
            raise UsageError("a duration in the query outgrew 64 bits of seconds; use a shorter one")

    @classmethod
    def of(cls, units: Mapping[str, float | Fraction]) -> "Duration":
        """Add up amounts of units. A fraction of a month or of a day passes down to the next smaller unit."""
        amounts = {unit.lower(): exactly(amount) for unit, amount in units.items()}
        for unit in amounts.keys() - {*MONTHS, *DAYS, *NANOSECONDS}:
            raise UsageError(f"a duration has no {unit!r}; {did_you_mean(unit, [*MONTHS, *DAYS, *NANOSECONDS])}")

        def total(sizes: Mapping[str, int]) -> Fraction:
            return sum((amounts[unit] * sizes[unit] for unit in amounts.keys() & sizes.keys()), Fraction())

        months, days, nanoseconds = total(MONTHS), total(DAYS), total(NANOSECONDS)
        days += (months - int(months)) * _MONTH / DAY
        return cls(int(months), int(days), int(nanoseconds + (days - int(days)) * DAY))

    @classmethod
    def parse(cls, text: str) -> "Duration":
        match = _ISO.fullmatch(text)
        if not match or not any(match.groupdict().values()):
            raise UsageError(f"{text[:40]!r} is no duration; write one like 'P1Y2M3DT4H' or duration({{days: 7}})")
        duration = cls.of({unit: Fraction(amount) for unit, amount in match.groupdict().items() if amount})
        return duration.times(-1) if match[1] == "-" else duration

    @property
    def length(self) -> int:
        """Its mean length in nanoseconds, by which durations are sorted."""
        return self.months * _MONTH + self.days * DAY + self.nanoseconds

    def plus(self, other: "Duration") -> "Duration":
        return Duration(self.months + other.months, self.days + other.days, self.nanoseconds + other.nanoseconds)

    def times(self, factor: float | Fraction) -> "Duration":
        exact = exactly(factor)
        return Duration.of({unit: getattr(self, unit) * exact for unit in ("months", "days", "nanoseconds")})

    def component(self, name: str) -> int:
        unit = name.lower()
        if unit in _REMAINDERS:
            whole, size = self.component(_REMAINDERS[unit][0]), _REMAINDERS[unit][1]
            return whole % size if unit.endswith("ofsecond") else whole - toward_zero(whole, size) * size
        if unit in MONTHS:
            return toward_zero(self.months, MONTHS[unit])
        if unit in DAYS:
            return toward_zero(self.days, DAYS[unit])
        if unit not in NANOSECONDS:
            raise UsageError(f"a duration has no {name!r}; {did_you_mean(unit, [*MONTHS, *DAYS, *NANOSECONDS])}")
        size = NANOSECONDS[unit]
        return self.nanoseconds // size if size <= SECOND else toward_zero(self.nanoseconds // SECOND, size // SECOND)

    def __str__(self) -> str:
        sign, rest = "-" * (self.nanoseconds < 0), abs(self.nanoseconds)
        hours, minutes, seconds = rest // (3_600 * SECOND), rest // (60 * SECOND) % 60, rest % (60 * SECOND)
        second = f"{seconds // SECOND}.{seconds % SECOND:09}".rstrip("0").rstrip(".")
        dated = (self.component("years"), "Y"), (self.component("monthsOfYear"), "M"), (self.days, "D")
        timed = (str(hours), "H"), (str(minutes), "M"), (second, "S")
        day = "".join(f"{amount}{unit}" for amount, unit in dated if amount)
        time = "".join(f"{sign}{amount}{unit}" for amount, unit in timed if amount != "0")
        return f"P{day}T{time}" if time else f"P{day}" if day else "PT0S"
