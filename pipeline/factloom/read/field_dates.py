"""Dates in fields, as tables and exports write them."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta

from factloom.core.periods import instant
from factloom.errors import UnreadableError, UsageError
from factloom.text.dates import read_date

_NUMERIC = re.compile(
    r"(\d{1,2})[/.-](\d{1,2})[/.-](\d{4}|\d{2})(?:,? +(\d{1,2}:\d\d(?::\d\d)?) ?([AP]M)?)?", re.IGNORECASE
)
_NAMED_MONTH = re.compile(r"(\d{1,2})-([A-Za-z]{3,9})-(\d{4}|\d{2})")
_BLANK = ("", "-", "n/a", "na", "none", "null", "nan", "nat", "unknown")
_SPREADSHEET_EPOCH = date(1899, 12, 30)


def order_of(values: Iterable[object]) -> str | None:
    """A column's dates are all day first or all month first, and one day past the 12th shows which."""
    matches = [match for value in values if (match := _NUMERIC.fullmatch(str(value).strip()))]
    orders = {order for match in matches for order, day in (("dmy", match[1]), ("mdy", match[2])) if int(day) > 12}
    return orders.pop() if len(orders) == 1 else None


def field_date(value: object, order: str | None) -> str | None:
    text = "" if value is None else str(value).strip()
    if text.lower() in _BLANK:
        return None
    try:
        if isinstance(value, datetime) and value.time() == time() and not value.tzinfo:
            return read_date(value.date())
        return read_date(value if isinstance(value, date) else _spelt_out(text, order))
    except UsageError as error:
        raise UnreadableError(str(error)) from error
    except ValueError as error:
        raise UnreadableError(f"there is no date {text!r}; write it as YYYY-MM-DD") from error


def optional_date(value: object) -> str | None:
    """A date from metadata that nobody typed, where one that cannot be read is no reason to refuse the file."""
    with suppress(UnreadableError):
        return field_date(value, None)
    return None


def _spelt_out(text: str, order: str | None) -> str:
    if re.fullmatch(r"\d{9,10}(\.\d+)?|\d{12,13}", text):
        return instant(datetime.fromtimestamp(float(text) / (1_000 if float(text) >= 1e11 else 1), UTC))
    if re.fullmatch(r"[1-7]\d{4}(\.\d+)?", text):
        return (_SPREADSHEET_EPOCH + timedelta(int(float(text)))).isoformat()
    if named := _NAMED_MONTH.fullmatch(text):
        return f"{named[1]} {named[2]} {_full_year(named[3])}"
    if not (match := _NUMERIC.fullmatch(text)):
        return text
    first, second = int(match[1]), int(match[2])
    order = order or order_of([text]) or ("dmy" if "." in text[:3] or first == second else None)
    if order is None:
        raise UnreadableError(f"the date {text!r} could be day first or month first; say which with --date-order")
    day = date(_full_year(match[3]), *((second, first) if order == "dmy" else (first, second)))
    if not match[4]:
        return day.isoformat()
    hour, *rest = map(int, match[4].split(":"))
    hour = hour % 12 + 12 * (match[5].upper() == "PM") if match[5] else hour
    return instant(datetime.combine(day, time(hour, rest[0], sum(rest[1:]))))


def _full_year(digits: str) -> int:
    """Two digits mean 1969 to 2068, as in POSIX."""
    return int(digits) + (0 if len(digits) > 2 else 2000 if int(digits) < 69 else 1900)
