"""Objects that are values and not names: dates, numbers and amounts."""

import re
from contextlib import suppress

from factloom.errors import UsageError
from factloom.extract.findings import Value
from factloom.text.dates import find_dates, read_date
from factloom.text.numbers import NUMBER

_AMOUNT = re.compile(
    r"(?:[A-Z]{0,3} ?[$€£¥] ?\d.*|\d[\d.,]* ?(?:%|percent|per cent|(?:thousand|million|billion|trillion)\b).*"
    r"|\d[\d.,]* [a-z]+|[A-Z][a-z]{2,8}\.? \d{1,2}(?:st|nd|rd|th))"
)


def as_value(text: str) -> Value | None:
    """An amount keeps its unit, and so is text. Four digits are a year unless their sentence says otherwise."""
    if NUMBER.fullmatch(text) and not re.fullmatch(r"1\d{3}|20\d\d", text):
        return Value(text.replace(",", ""), "number")
    if any(character.isdigit() for character in text):
        with suppress(UsageError):
            return Value(read_date(text), "date")
    return Value(text, "text") if _AMOUNT.fullmatch(text) else None


def counts_something(sentence: str, digits: str) -> bool:
    """ "2000 employees", and not "in 2000"."""
    is_before_a_plural = re.search(rf"\b{re.escape(digits)} [a-z]+s\b", sentence)
    return bool(is_before_a_plural) and not any(
        digits in sentence[date.start : date.end] for date in find_dates(sentence)
    )
