"""Dates as people write them, read into bounds that keep their precision."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime, timedelta
from email.utils import parsedate_to_datetime
from typing import NamedTuple

from factloom.core.periods import instant
from factloom.errors import UsageError

_MONTH_NAMES = "january february march april may june july august september october november december"
MONTHS = {name: number for number, month in enumerate(_MONTH_NAMES.split(), 1) for name in (month, month[:3])}
MONTHS["sept"] = 9
_WEEKDAY_NAMES = "monday tuesday wednesday thursday friday saturday sunday"
WEEKDAYS = tuple(_WEEKDAY_NAMES.split())
_COUNT_NAMES = "one two three four five six seven eight nine ten eleven twelve"
_COUNTS = {"a": 1} | {word: count for count, word in enumerate(_COUNT_NAMES.split(), 1)}
_QUARTERS = ("first", "second", "third", "fourth")
_STEPS = {"last": -1, "yesterday": -1, "this": 0, "today": 0, "tonight": 0, "next": 1, "tomorrow": 1}

_MONTH = rf"(?P<month>{'|'.join(sorted(MONTHS, key=len, reverse=True))})(?![a-z])"
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>\d{4})"
_GAP = r"(?:\s{0,3},\s{0,3}|\s{1,3})"
_REMEDY = "write it as 2023, 2023-01 or 2023-01-15"


class FoundDate(NamedTuple):
    """A date in prose. Its bounds differ where it names a stretch, such as a quarter or a decade."""

    start: int
    end: int
    first: str
    last: str


def _bound(year: int | str, month: int | str | None = None, day: int | str | None = None) -> str:
    """Raises ValueError if there is no such date."""
    if isinstance(month, str):
        month = MONTHS.get(month.casefold()) or int(month)
    written = date(int(year), 1 if month is None else month, 1 if day is None else int(day)).isoformat()
    return written[: 4 if month is None else 7 if day is None else 10]


def _bound_of(match: re.Match[str]) -> str:
    parts = match.groupdict()
    return _bound(parts["year"], parts.get("month"), parts.get("day"))


# Whole values

_WHOLE_FORMS = [
    re.compile(form, re.IGNORECASE)
    for form in (
        r"(?P<year>\d{1,4})",
        rf"{_YEAR}([-/.])(?P<month>\d\d?)(?:\2(?P<day>\d\d?))?",
        rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d)",
        rf"(?P<month>\d\d?)[-/]{_YEAR}",
        rf"(?:{_DAY}(?: of |[-/ ]|\. ))?{_MONTH}\.?(?:,? |[-/]| of )(?P<year>\d{{3,4}})",
        rf"{_MONTH}\.? {_DAY}{_GAP}(?P<year>\d{{3,4}})",
        rf"{_YEAR}[- ]{_MONTH}(?:[- ]{_DAY})?",
    )
]
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4})")
_LEADING_WEEKDAY = re.compile(rf"^(?:{'|'.join(f'{day}|{day[:3]}' for day in WEEKDAYS)})\.?,? ", re.IGNORECASE)
_WITH_TIME = re.compile(r"(.{6,40}?)(?:T|,? at |,? )(\d\d?):(\d\d(?::\d\d(?:[.,]\d+)?)?) ?([ap]m)? ?(.*)", re.I)
_ZONE = re.compile(r"(?:Z|UTC|GMT)?([-+]\d\d(?::?\d\d)?)?(?: \(\w+\))?", re.IGNORECASE)
_COMPACT_INSTANT = re.compile(r"\d{8}T\d{4}.*")


def read_date(value: object) -> str:
    """A field, or an option's value, as a bound."""
    text = " ".join(str(value).split())
    shown = repr(text if len(text) <= 60 else text[:59] + "…")
    try:
        moment = value if isinstance(value, datetime) else _read_moment(text)
        bound = instant(moment) if moment else _read_day(text)
    except _AmbiguousError as error:
        raise UsageError(f"the date {shown} is ambiguous; write it as {error}") from error
    except (ValueError, OverflowError) as error:
        raise UsageError(f"the date {shown} does not exist; check its numbers, and {_REMEDY}") from error
    if bound is None:
        raise UsageError(f"cannot read {shown} as a date; {_REMEDY}")
    return bound


def local_date(value: object) -> str | None:
    """The day of a moment in its own time zone, which `read_date` loses. None unless it differs from the day in UTC."""
    with suppress(ValueError, OverflowError):
        moment = value if isinstance(value, datetime) else _read_moment(" ".join(str(value).split()))
        if moment and not instant(moment).startswith(day := moment.date().isoformat()):
            return day
    return None


def day_of_writing(bound: str | None, local: str | None) -> str | None:
    """The writer's day at a bound that is a moment. A `local` date that no time zone could give is passed over."""
    if not bound or "T" not in bound:
        return None
    in_utc = bound.partition("T")[0]
    with suppress(ValueError):
        if local and abs(date.fromisoformat(local) - date.fromisoformat(in_utc)) <= timedelta(1):
            return date.fromisoformat(local).isoformat()
    return in_utc


class _AmbiguousError(ValueError):
    """The day and the month could be either way round. The message gives both readings."""


def _read_day(text: str) -> str | None:
    text = _LEADING_WEEKDAY.sub("", text)
    if match := _YEAR_LAST.fullmatch(text):
        return _read_year_last(match)
    return next((_bound_of(match) for form in _WHOLE_FORMS if (match := form.fullmatch(text))), None)


def _read_year_last(match: re.Match[str]) -> str:
    first, second, year = int(match[1]), int(match[3]), match[4]
    if second > 12:
        return _bound(year, first, second)
    # Those who write dates with points put the day first.
    if first > 12 or first == second or match[2] == ".":
        return _bound(year, second, first)
    raise _AmbiguousError(f"{_bound(year, first, second)} or {_bound(year, second, first)}")


def _read_moment(text: str) -> datetime | None:
    if _COMPACT_INSTANT.fullmatch(text):
        return datetime.fromisoformat(text)
    match = _WITH_TIME.fullmatch(text)
    if match is None:
        return None
    day, zone = _read_day(match[1]), _ZONE.fullmatch(match[5])
    if day is None or zone is None or len(day) < len("2023-01-15"):
        return _read_mail_date(text)
    hour = int(match[2])
    if match[4] and hour <= 12:
        hour = hour % 12 + (12 if match[4].lower() == "pm" else 0)
    return datetime.fromisoformat(f"{day}T{hour:02}:{match[3]}{zone[1] or ''}")


def _read_mail_date(text: str) -> datetime | None:
    """Mail has two-digit years and names for zones. A zone that it does not know is not taken for UTC."""
    with suppress(ValueError):
        moment = parsedate_to_datetime(text)
        if moment.tzinfo and not re.search(r"\b[ap]m\b", text, re.IGNORECASE):
            return moment
    return None


# File names

_FILE_YEAR = r"(?<!\d)(?P<year>(?:19|20)\d\d)"
_FILE_FORMS = [
    re.compile(rf"{_FILE_YEAR}([-_.]?)(?P<month>\d\d)\2(?P<day>\d\d)(?!\d)"),
    re.compile(rf"{_FILE_YEAR}[-_](?P<month>\d\d)(?![-_.]?\d)"),
    re.compile(rf"(?<![a-z\d])(?:{_DAY}[-_ ])?{_MONTH}[-_ ]{_FILE_YEAR}(?!\d)", re.IGNORECASE),
]


def date_in_file_name(name: str) -> str | None:
    """A year alone does not count: it is as likely to be a serial number."""
    for form in _FILE_FORMS:
        for match in form.finditer(name):
            with suppress(ValueError):
                return _bound_of(match)
    return None


# Prose

_Reading = tuple[str, str] | None
_CUE_BEFORE = re.compile(
    r"\b(?:in|on|since|until|till|from|by|before|after|during|between|around|circa|of|early|late|mid|through|to|and"
    r"|year|born|died|spring|summer|autumn|fall|winter)[\s-]{1,3}$",
    re.IGNORECASE,
)
_NOT_A_YEAR_BEFORE = re.compile(r"(?:[$€£¥#+=]\s?|\d[.,:]|[A-Z]-|\b(?:[Nn]o\.|number|page|room|port|version)\s)$")
_NAME_BEFORE = re.compile(r"\b(?!(?:The|A|An|His|Her|Its|Their|Our|My|This|That)\s)[A-Z][\w+]*\s$")
_QUANTITY_AFTER = re.compile(
    r"[.,:]\d|\s?[%€+]|[\s-](?:people|men|women|children|staff|feet|ft|km|kg|m|mm|g|mAh|MHz|rpm|[mb]illion|per"
    r"|(?:met(?:er|re)|kilomet(?:er|re)|mile|ton|tonne|unit|dollar|euro|pound|year|hour|day|word|page|point)s)\b"
)
_PLURAL_AFTER = re.compile(r"\s(?!(?:was|has|is|as|its|his|this|thus|does|across)\b)[a-z]+[a-rt-z]s\b")
_TIME_CUE_BEFORE = re.compile(r"\b(?:in|since|until|during|the|his|her|its|their|late|early)\s$", re.IGNORECASE)
_NOT_RELATIVE_BEFORE = re.compile(r"\b(?:the|his|her|its|their|my|our|your)\s$", re.IGNORECASE)
_FUTURE = re.compile(r"(?:\bwill|['’]ll|\bgoing to|\bplan(?:s|ning)?|\bdue|\bscheduled|\bexpected)\b[^.!?]*$")


def _before(match: re.Match[str], reach: int = 24) -> str:
    return match.string[max(0, match.start() - reach) : match.start()]


def _both(bound: str) -> _Reading:
    return bound, bound


def _calendar_date(match: re.Match[str], today: str) -> _Reading:
    is_verb = match["month"] in ("may", "march", "mar") and not _CUE_BEFORE.search(_before(match))
    return None if is_verb else _both(_bound_of(match))


def _numeric_date(match: re.Match[str], today: str) -> _Reading:
    return _both(read_date(match[0]))


def _quarter(match: re.Match[str], today: str) -> _Reading:
    number = int(match["number"]) if match["number"] else _QUARTERS.index(match["word"].lower()) + 1
    return _bound(match["year"], 3 * number - 2), _bound(match["year"], 3 * number)


def _decade(match: re.Match[str], today: str) -> _Reading:
    year = int(match["year"])
    return _bound(year), _bound(year + (99 if year % 100 == 0 and year < 2000 else 9))


def _season(match: re.Match[str], today: str) -> _Reading:
    """ "2019–21". With a hyphen, "2011-12" has been read as a month already."""
    first = int(match["year"])
    last = first + (int(match["last"]) - first) % 100
    return (_bound(first), _bound(last)) if last - first < 50 else None


def _year(match: re.Match[str], today: str) -> _Reading:
    before = _before(match)
    if _NOT_A_YEAR_BEFORE.search(before) or _QUANTITY_AFTER.match(match.string, match.end()):
        return None
    if _PLURAL_AFTER.match(match.string, match.end()) and not _TIME_CUE_BEFORE.search(before):
        return None
    if not _CUE_BEFORE.search(before) and (_NAME_BEFORE.search(before) or int(match[0]) < 1500):
        return None
    return _both(match[0])


def _shifted(today: str, unit: str, steps: int) -> _Reading:
    """Raises ValueError if the reference is too coarse for the unit."""
    if unit == "year":
        return _both(_bound(int(today[:4]) + steps))
    if unit == "month":
        year, month = divmod(int(today[:4]) * 12 + int(today[5:7]) - 1 + steps, 12)
        return _both(_bound(year, month + 1))
    day = date.fromisoformat(today)
    if unit == "day":
        return _both(str(day + timedelta(steps)))
    monday = day + timedelta(7 * steps - day.weekday())
    return str(monday), str(monday + timedelta(6))


def _near_day(match: re.Match[str], today: str) -> _Reading:
    return _shifted(today, "day", _STEPS[match[0].casefold()])


def _near_unit(match: re.Match[str], today: str) -> _Reading:
    if _NOT_RELATIVE_BEFORE.search(_before(match)):
        return None
    return _shifted(today, match["unit"].lower(), _STEPS[match["step"].casefold()])


def _ago(match: re.Match[str], today: str) -> _Reading:
    return _shifted(today, match["unit"].lower(), -(_COUNTS.get(match["count"].lower()) or int(match["count"])))


def _weekday(match: re.Match[str], today: str) -> _Reading:
    back = (date.fromisoformat(today).weekday() - WEEKDAYS.index(match["weekday"].lower())) % 7
    if match["step"].lower() == "last":
        return _shifted(today, "day", -(back or 7))
    return _shifted(today, "day", -back % 7 if _FUTURE.search(_before(match, 80)) else -back)


def _month_without_year(match: re.Match[str], today: str) -> _Reading:
    """The latest such month, unless the sentence looks ahead."""
    parts = match.groupdict()
    step = (parts.get("step") or "").lower()
    if not match["month"].istitle() or not (step or parts.get("day") or _CUE_BEFORE.search(_before(match))):
        return None
    year, ahead = int(today[:4]), MONTHS[match["month"].casefold()] - int(today[5:7])
    if parts.get("which"):
        year += _STEPS[parts["which"].casefold()]
    elif step == "next" or (not step and _FUTURE.search(_before(match, 80))):
        year += ahead < 0 or (ahead == 0 and step == "next")
    elif step != "this":
        year -= ahead > 0 or (ahead == 0 and step == "last")
    return _both(_bound(year, match["month"], parts.get("day")))


def _forms(
    *forms: tuple[str, Callable[[re.Match[str], str], _Reading]],
) -> list[tuple[re.Pattern[str], Callable[[re.Match[str], str], _Reading]]]:
    return [(re.compile(rf"\b(?:{pattern})(?!\w)", re.IGNORECASE), read) for pattern, read in forms]


# Where two forms overlap, the earlier one here wins.
_ABSOLUTE_FORMS = _forms(
    (r"(?<![-/.])\d{4}([-/])\d\d\1\d\d(?:T\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?(?:Z|[-+]\d\d:\d\d)?)?", _numeric_date),
    (r"(?<![-/.])\d\d?([-/.])\d\d?\1[12]\d{3}", _numeric_date),
    (rf"{_DAY}(?:\sof)?\s{{1,3}}{_MONTH}\.?{_GAP}(?P<year>\d{{3,4}})(?!,\d)", _calendar_date),
    (rf"{_MONTH}\.?\s{{1,3}}{_DAY}{_GAP}{_YEAR}", _calendar_date),
    (rf"{_MONTH}\.?(?:\sof)?{_GAP}(?P<year>[12]\d{{3}})", _calendar_date),
    (r"(?<![-/.])(?:19|20)\d\d-(?:0[1-9]|1[0-2])(?!-\d)", _numeric_date),
    (rf"(?:Q(?P<number>[1-4])|(?P<word>{'|'.join(_QUARTERS)})\squarter)(?:\sof)?\s{_YEAR}", _quarter),
    (r"(?P<year>(?:1\d|20)\d0)['’]?s", _decade),
    (r"(?P<year>(?:1[5-9]|20)\d\d)[-–/](?P<last>\d\d)(?![-/]\d)", _season),
    (r"1\d{3}|20\d\d", _year),
)
_RELATIVE_FORMS = _forms(
    (rf"(?:{_DAY}\s)?{_MONTH}\s(?:of\s)?(?P<which>last|this|next)\syear", _month_without_year),
    (r"yesterday|today|tonight|tomorrow", _near_day),
    (r"(?P<step>last|this|next)\s(?P<unit>year|month|week)", _near_unit),
    (rf"(?P<count>\d{{1,3}}|{'|'.join(_COUNTS)})\s(?P<unit>year|month|week|day)s?\sago", _ago),
    (rf"(?P<step>last|on)\s(?P<weekday>{'|'.join(WEEKDAYS)})(?!,?\s(?:\d|{_MONTH}))", _weekday),
    (rf"{_DAY}(?:\sof)?\s{_MONTH}(?!,?\s\d{{4}})", _month_without_year),
    (
        rf"(?:(?P<step>last|this|next)\s)?{_MONTH}(?:\.?\s{_DAY})?(?!,?\s\d|['’]s|\s(?-i:[A-Z][a-z]))",
        _month_without_year,
    ),
)
_MAY_HOLD_A_YEAR = re.compile(r"\d{3}")
_MAY_BE_RELATIVE = re.compile(rf"day|night|morrow|year|month|week|\b(?:{'|'.join(MONTHS)})\b")


def find_dates(text: str, reference: str | None = None) -> list[FoundDate]:
    """The dates in prose, in order. "Last year" and its like are found only given a date to count from."""
    forms = _ABSOLUTE_FORMS if _MAY_HOLD_A_YEAR.search(text) else []
    if reference and _MAY_BE_RELATIVE.search(text.lower()):
        forms = forms + _RELATIVE_FORMS
    found = []
    taken = bytearray(len(text))
    for pattern, read in forms:
        for match in pattern.finditer(text):
            start, end = match.span()
            if any(taken[start:end]):
                continue
            with suppress(ValueError, OverflowError, KeyError, UsageError):
                if reading := read(match, (reference or "")[:10]):
                    found.append(FoundDate(start, end, *reading))
                    taken[start:end] = b"\1" * (end - start)
    return sorted(found)
