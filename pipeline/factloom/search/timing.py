"""The period that a question asks about."""

import re
from datetime import date, timedelta

from factloom.core.periods import now, period_of
from factloom.errors import UsageError
from factloom.query.filters import Timespan, read_timespan
from factloom.text.dates import find_dates

_PRESENT = re.compile(r"\b(?:now|currently|current|nowadays|at present|these days|at the moment)\b", re.IGNORECASE)
_OPEN_ENDED = re.compile(r"\b(before|prior to|until|up to|after|since)\s+$", re.IGNORECASE)


def period_in(question: str) -> tuple[Timespan | None, str]:
    """From its first date to its last, with the words that say so. "Last year" is read against today."""
    dates = find_dates(question, now()[:10])
    if not dates:
        present = _PRESENT.search(question)
        return (read_timespan("now", ""), present[0]) if present else (None, "")
    first = min((found.first for found in dates), key=period_of)
    last = max((found.last for found in dates), key=lambda bound: period_of(bound).stop)
    words = " ".join(question[found.start : found.end] for found in dates)
    text = first if first == last else f"{first}..{last}"
    if len(dates) == 1 and (cue := _OPEN_ENDED.search(question, 0, dates[0].start)):
        words += f" {cue[1]}"
        earlier = f"..{_shifted(first, -1)}"
        choices = {"before": earlier, "prior to": earlier, "since": f"{first}..", "after": f"{_shifted(last, 1)}.."}
        text = choices.get(cue[1].lower(), f"..{last}")
    try:
        return read_timespan(text, ""), words
    except UsageError:
        return None, ""


def _shifted(bound: str, steps: int) -> str:
    """The year, month or day before or after."""
    if len(bound) == len("YYYY"):
        return f"{int(bound) + steps:04d}"
    if len(bound) == len("YYYY-MM"):
        year, month = divmod(int(bound[:4]) * 12 + int(bound[5:]) - 1 + steps, 12)
        return f"{year:04d}-{month + 1:02d}"
    day = date.fromisoformat(bound[:10])
    return bound if day in (date.min, date.max) else (day + timedelta(steps)).isoformat()
