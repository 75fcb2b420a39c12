"""Objects that are values and not names: dates, numbers and amounts."""

import re
from contextlib import suppress
from decimal import Decimal

from factloom.errors import UsageError
from factloom.extract.findings import Value
from factloom.text.dates import find_dates, read_date
from factloom.text.numbers import NUMBER, leading_number

_AMOUNT = re.compile(
    r"(?:[A-Z]{0,3} ?[$€£¥] ?\d.*|\d[\d.,]* ?(?:%|percent|per cent|(?:thousand|million|billion|trillion)\b).*"
    r"|\d[\d.,]* [a-z]+|[A-Z][a-z]{2,8}\.? \d{1,2}(?:st|nd|rd|th))"
)
_NUMBER_IN_TEXT = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?(?: (?:thousand|million|billion|trillion))?", re.IGNORECASE)
_NUMBER_WORDS = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORDED = {word: at for at, word in enumerate(_NUMBER_WORDS.split())} | {
    w: 20 + 10 * at for at, w in enumerate(_TENS.split())
}


def as_value(text: str) -> Value | None:
    """An amount keeps its unit, and so is text. Four digits are a year unless their sentence says otherwise."""
    if NUMBER.fullmatch(text) and not re.fullmatch(r"1\d{3}|20\d\d", text):
        return Value(text.replace(",", ""), "number")
    if any(character.isdigit() for character in text):
        with suppress(UsageError):
            return Value(read_date(text), "date")
    return Value(text, "text") if _AMOUNT.fullmatch(text) else None


def holds_number(sentence: str, number: str) -> bool:
    """However it is written: 3.50, 7 million, twelve."""
    written = [form for found in _NUMBER_IN_TEXT.findall(sentence) for form in (found, found.split()[0])]
    values = {
        Decimal(value) for form in written if (value := leading_number(form.lstrip("0") or "0") or leading_number(form))
    }
    values |= {Decimal(_WORDED[word]) for word in re.findall(r"[a-z]+", sentence.lower()) if word in _WORDED}
    return abs(Decimal(number.replace(",", ""))) in values


def counts_something(sentence: str, digits: str) -> bool:
    """ "2000 employees", and not "in 2000"."""
    is_before_a_plural = re.search(rf"\b{re.escape(digits)} [a-z]+s\b", sentence)
    return bool(is_before_a_plural) and not any(
        digits in sentence[date.start : date.end] for date in find_dates(sentence)
    )
