"""Numbers and amounts as any language writes them: 1.250, ٣٤٠, 3億4000万, "zwölf", "340 Millionen Euro"."""

import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from factloom.text.locales import has_decimal_comma, number_words, scale_words
from factloom.text.names import fold_name, is_unspaced
from factloom.text.words import pieces_of

_NUMERAL = re.compile(r"\d{1,30}(?:(?:[.,٫٬'’]|(?<=[０-９])[．，])\d{1,30}|[ \u00a0\u2009\u202f]\d{3}(?!\d)){0,10}")
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:\D\d{2,3})*\D\d{3}")
_ROUGHLY = re.compile(r"~|about|almost|around|nearly|over|roughly|under|up to|at (?:least|most)|\w+ than", re.I)
# A code with a leading zero, a version such as 1.2.3, and an ordinal.
_NO_QUANTITY = re.compile(r"0\d|\d+\.\d\d?\.\d|\d+\.\d+\.\d\d?(?!\d)|\d+(?:st|nd|rd|th)\b")
_MOST_UNIT_WORDS = 3
_LONGEST_UNIT = 30
_LARGEST = Decimal(10) ** 30


class FoundNumber(NamedTuple):
    """`is_scaled` if a word such as "million" is part of it. `parts` are its numerals, in each possible reading."""

    start: int
    end: int
    value: Decimal
    is_scaled: bool
    parts: frozenset[Decimal]


class Amount(NamedTuple):
    """`is_marked` if a scale, a currency's sign, a per cent sign or a word like "about" shows that it is no name."""

    number: Decimal
    unit: str
    is_marked: bool


class _Term(NamedTuple):
    start: int
    end: int
    value: Decimal
    is_scale: bool = False
    readings: tuple[Decimal, ...] = ()


def find_numbers(text: str, language: str) -> list[FoundNumber]:
    runs: list[list[_Term]] = []
    for term in _terms(text, language):
        if runs and _continues(runs[-1], term, text):
            runs[-1].append(term)
        else:
            runs.append([term])
    return [
        FoundNumber(
            run[0].start,
            run[-1].end,
            _total(run),
            any(term.is_scale for term in run),
            frozenset(part for term in run if not term.is_scale for part in (term.value, *term.readings)),
        )
        for run in runs
    ]


def read_amount(text: str, language: str) -> Amount | None:
    """A whole text that is one number, with perhaps a unit after it, and a currency or a word like "about" before."""
    found = next((number for number in find_numbers(text, language) if _is_a_figure(number, text)), None)
    if found is None or found.value > _LARGEST or _NO_QUANTITY.match(fold_name(text[found.start :])):
        return None
    before, after = text[: found.start].strip(), text[found.end :].lstrip(". ").strip()
    # The number of "two-thirds" or "five-star" is a part of a word.
    if after.startswith("-") and not text[found.start].isdecimal():
        return None
    is_negative = before.endswith(("-", "−"))
    before = before.removesuffix("-").removesuffix("−").strip()
    last = before.rpartition(" ")[2]
    is_code = _is_a_currency_code(last) or (found.is_scaled and last.istitle() and len(last) <= 3)
    currency = last if is_code or _has_sign(last) else ""
    rest = before.removesuffix(currency).strip()
    unit = f"{currency} {after}".strip()
    is_rough = bool(_ROUGHLY.fullmatch(rest))
    is_marked = found.is_scaled or is_rough or is_code or _has_sign(unit)
    is_glued = (is_negative and bool(rest)) or (text[found.end : found.end + 1].isupper() and not is_marked)
    if is_glued or (rest and not is_rough and (not unit or rest != rest.lower() or " " in rest)):
        return None
    if len(after.split()) > _MOST_UNIT_WORDS or len(unit) > _LONGEST_UNIT or any(map(str.isdecimal, unit)):
        return None
    return Amount(-found.value if is_negative else found.value, unit, is_marked)


def ideographic_value(word: str) -> int | None:
    """What a Chinese numeral stands for, from Unicode's own table."""
    value = unicodedata.numeric(word, None) if len(word) == 1 and is_unspaced(word) else None
    return None if value is None else int(value)


def _is_a_figure(number: FoundNumber, text: str) -> bool:
    """A small word for a number may be an article, and one syllable the start of any word."""
    is_worded = not number.start and number.value > 1 and text[0].islower()
    return text[number.start].isdecimal() or number.is_scaled or is_worded


def _is_a_currency_code(word: str) -> bool:
    if len(word) != 3 or not word.isupper():
        return False
    from babel.numbers import is_currency

    return is_currency(word)


def _has_sign(text: str) -> bool:
    return any(character in "%٪％" or unicodedata.category(character) == "Sc" for character in text)


def _terms(text: str, language: str) -> Iterator[_Term]:
    pieces = pieces_of(text)
    folded = [piece.folded for piece in pieces]
    at = reached = 0
    while at < len(pieces):
        word, start, end = pieces[at]
        stop = at + 1
        if start < reached:
            pass
        elif numeral := _NUMERAL.match(text, start):
            readings = _readings(fold_name(numeral[0]), language)
            yield _Term(start, reached := numeral.end(), readings[0], readings=readings)
        elif (value := ideographic_value(word)) is not None:
            yield _Term(start, reached := end, Decimal(value), _is_power_of_ten(value))
        elif (scale := scale_words(language).at(folded, at)) and _is_a_scale(text, start, end, reached):
            stop = scale[1]
            yield _Term(start, reached := pieces[stop - 1].end, Decimal(10) ** scale[0], is_scale=True)
        elif number := number_words(language).at(folded, at):
            stop = number[1]
            is_scale = number[0] == 100 or (number[0] == 10 and is_unspaced(word))
            yield _Term(start, reached := pieces[stop - 1].end, Decimal(number[0]), is_scale)
        at = stop


def _is_power_of_ten(value: int) -> bool:
    return value >= 10 and str(value).rstrip("0") == "1"


def _is_a_scale(text: str, start: int, end: int, reached: int) -> bool:
    """A short form needs a number before it. One letter needs a currency too, since "5 m" may be metres."""
    if end - start > 3:
        return True
    follows_a_number = reached > 0 and not text[reached:start].strip()
    is_a_letter = end - start == 1 and not is_unspaced(text[start])
    return follows_a_number and (not is_a_letter or _has_sign(text[max(0, start - 10) : end + 2]))


def _readings(numeral: str, language: str) -> tuple[Decimal, ...]:
    """The language's own reading first. "1.250" has another, and "3, 200" may be two numbers."""
    groups, marks = re.split(r"\D", numeral), re.findall(r"\D", numeral)
    whole = Decimal("".join(groups))
    if not marks:
        return (whole,)
    fraction = Decimal(f"{''.join(groups[:-1])}.{groups[-1]}")
    can_be_whole = bool(_GROUPED.fullmatch(numeral)) and len(set(marks)) == 1 and marks[-1] != "٫"
    can_be_fraction = marks[-1] in ".,٫" and marks.count(marks[-1]) == 1
    readings = [whole] * can_be_whole + [fraction] * can_be_fraction
    if len(readings) == 2 and (marks[-1] == ",") == has_decimal_comma(language):
        readings.reverse()
    return (*readings, *(map(Decimal, groups) if not readings or " " in marks else ()))


def _continues(run: list[_Term], term: _Term, text: str) -> bool:
    last = run[-1]
    gap = text[last.end : term.start]
    if gap not in ("", " ", "-", "\u00a0", "\u202f", "\u200b") or len(run) > 20:
        return False
    if term.is_scale:
        return True
    # A syllable of Korean that could be a number is far more often a particle or the start of the unit.
    if not term.readings and is_unspaced(text[term.start]) and any(other.readings for other in run):
        return False
    if last.is_scale:
        return term.value < last.value and (is_unspaced(text[last.start]) or not term.readings)
    return not (last.readings or term.readings) and last.value % 10 == 0 and 0 < term.value < last.value


def _total(run: list[_Term]) -> Decimal:
    """A scale multiplies all that is smaller before it, in "two hundred thousand" as in 3億4000万."""
    parts: list[Decimal] = []
    for at, term in enumerate(run):
        if not term.is_scale:
            parts.append(term.value)
            continue
        count = [parts.pop()] if at and not run[at - 1].is_scale else []
        while parts and parts[-1] < term.value:
            count.append(parts.pop())
        parts.append(sum(count or [Decimal(1)], Decimal(0)) * term.value)
    return sum(parts, Decimal(0))
