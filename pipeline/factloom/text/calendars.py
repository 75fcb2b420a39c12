"""What a sentence in any language says about time: dates, parts of dates, weekdays and stretches of time.

`dates.find_dates` reads English, and decides what each phrase means. This only collects what is there, so that a
date which a model worked out can be checked against it.
"""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple

from factloom.text.amounts import find_numbers, ideographic_value
from factloom.text.languages import ENGLISH
from factloom.text.locales import TimeWord, Unit, number_words, time_words
from factloom.text.names import fold_name, is_unspaced
from factloom.text.words import pieces_of

_YEAR_FIRST = re.compile(r"(?<!\d)(\d{4})([-/.]) ?(\d\d?)(?:\2 ?(\d\d?))?(?!\d)")
_YEAR_LAST = re.compile(r"(?<![\d./-])(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?![./-]?\d)")
_MONTH_AND_YEAR = re.compile(r"(?<![\d./-])(\d\d?)[/.](\d{4})(?!\d)")
_NO_YEAR = re.compile(r"(?<![\d./])(\d\d?)(?:/(\d\d?)(?![\d/])|\.(\d\d?)\.(?!\d))")
_SHORT_YEAR = re.compile(r"(?:(?<!\w)['’]|\bfy ?)(\d\d)\b")
_QUARTER = re.compile(r"\bq([1-4])\b")
_ORDINAL_DAY = re.compile(r"\b(\d\d?)(?:st|nd|rd|th)\b(?! \w+(?<!and)(?<!of)(?<!at)\b)")
_IDEOGRAPHIC_NUMBER = re.compile("[〇一二三四五六七八九十]+")
# The year before the first of each era that Japan or Taiwan counts by.
_ERAS = {"明治": 1867, "大正": 1911, "昭和": 1925, "平成": 1988, "令和": 2018, "民國": 1911, "民国": 1911}
_ERA_YEAR = re.compile(rf"({'|'.join(_ERAS)}) ?(\d{{1,3}}|元)(?= ?年)")
_BUDDHIST_YEARS, _BUDDHIST_OFFSET = range(2400, 2700), 543
_HIJRI_YEARS = range(1300, 1500)
_YEARS = range(1000, 2200)


@dataclass
class TimeMentions:
    """`dates` are bounds. `yearless` holds months, each with its day or 0, and `days` days with no month.

    `stretches` holds what could be counted from another date, as "three years" and "yesterday" can.
    """

    dates: set[str] = field(default_factory=set)
    yearless: set[tuple[int, int]] = field(default_factory=set)
    days: set[int] = field(default_factory=set)
    weekdays: set[int] = field(default_factory=set)
    stretches: set[tuple[Unit, int]] = field(default_factory=set)


class _Token(NamedTuple):
    text: str
    digits: int | None = None
    time: TimeWord | None = None
    number: int | None = None

    @property
    def year(self) -> int | None:
        return self.digits if self.digits and self.digits in _YEARS and len(self.text) == 4 else None

    @property
    def day(self) -> int | None:
        return self.digits if self.digits and self.digits <= 31 and len(self.text) <= 2 else None


def bound_of(year: int, month: int = 0, day: int = 0) -> set[str]:
    """The bound, or nothing if there is no such date."""
    with suppress(ValueError, OverflowError):
        return {date(year, month or 1, day or 1).isoformat()[: 10 if day else 7 if month else 4]}
    return set()


def time_mentions(sentence: str, language: str) -> TimeMentions:
    found = TimeMentions()
    text = _in_common_era(sentence, language)
    _add_numeric_dates(found, fold_name(text))
    tokens = _tokens(text, language)
    for at, token in enumerate(tokens):
        if token.year:
            found.dates |= bound_of(token.year)
            if language in ("ar", "fa", "ur") and token.year in _HIJRI_YEARS:
                # Such a year overlaps two of the common era. Iran's is solar, and the others are lunar.
                first = token.year + 621 if language == "fa" else int(token.year * 0.970224 + 621.5774)
                found.dates |= bound_of(first) | bound_of(first + 1)
        elif token.time is None:
            continue
        elif token.time.kind == "weekday":
            found.weekdays.add(token.time.number)
        elif token.time.kind == "shift":
            found.stretches.add((token.time.unit, token.time.number))
        elif token.time.kind == "unit":
            _add_stretch(found, tokens, at, token.time.unit, token.time.number or 1)
        else:
            _add_month(found, tokens, at, token.time)
    return found


def is_only_a_date(text: str, language: str) -> bool:
    """Whether the whole text is a date with its year, as "15. März 2019" and "2019年" are and "Expo 2019" is not."""
    tokens = _tokens(_in_common_era(text, language), language)
    others = [token.text for token in tokens if token.digits is None and token.time is None]
    is_labelled = any(token.time for token in tokens) and any(token.year for token in tokens)
    return is_labelled and len(others) <= 3 and all(len(word) <= 2 for word in others)


def _in_common_era(text: str, language: str) -> str:
    """The text with Chinese numerals in digits, and with years of other eras converted."""

    def in_digits(match: re.Match[str]) -> str:
        before = text[max(0, match.start() - 2) : match.end()]
        # A Chinese weekday is numbered too, and is known by its own spelling.
        if any((word := time_words(language).at(before, at)) and word[0].kind == "weekday" for at in (0, 1)):
            return match[0]
        if "十" in match[0]:
            return str(find_numbers(match[0], language)[0].value)
        return "".join(str(ideographic_value(numeral)) for numeral in match[0])

    def from_buddhist(match: re.Match[str]) -> str:
        return str(int(match[0]) - _BUDDHIST_OFFSET) if int(match[0]) in _BUDDHIST_YEARS else match[0]

    if language in ("th", "lo", "km"):
        return re.sub(r"(?<!\d)\d{4}(?!\d)", from_buddhist, text)
    counted = _IDEOGRAPHIC_NUMBER.sub(in_digits, text)
    return _ERA_YEAR.sub(lambda era: str(_ERAS[era[1]] + (1 if era[2] == "元" else int(era[2]))), counted)


def _add_numeric_dates(found: TimeMentions, text: str) -> None:
    """Where the day and the month could be either way round, both readings count."""
    for year, _, month, day in _YEAR_FIRST.findall(text):
        found.dates |= bound_of(int(year), int(month), int(day or 0)) if int(year) in _YEARS else set()
    for first, _, second, year in _YEAR_LAST.findall(text):
        for full in _full_years(year):
            found.dates |= bound_of(full, int(first), int(second)) | bound_of(full, int(second), int(first))
    for month, year in _MONTH_AND_YEAR.findall(text):
        found.dates |= bound_of(int(year), int(month)) if int(year) in _YEARS else set()
    for first, *others in _NO_YEAR.findall(text):
        pair = int(first), int("".join(others))
        found.yearless |= {(month, day) for month, day in (pair, pair[::-1]) if 0 < month <= 12 and day}
    for year in _SHORT_YEAR.findall(text):
        found.dates.update(map(str, _full_years(year)))
    for quarter in map(int, _QUARTER.findall(text)):
        found.yearless |= {(3 * quarter - 2, 0), (3 * quarter, 0)}
    found.days.update(map(int, _ORDINAL_DAY.findall(text)))


def _full_years(digits: str) -> list[int]:
    return [int(digits)] if len(digits) == 4 else [1900 + int(digits), 2000 + int(digits)]


def _tokens(text: str, language: str) -> list[_Token]:
    pieces = pieces_of(text)
    folded = [piece.folded for piece in pieces]
    tokens, at = [], 0
    while at < len(pieces):
        word, written = folded[at], text[pieces[at].start : pieces[at].end]
        time, number = time_words(language).at(folded, at), number_words(language).at(folded, at)
        # "May" and "March" are verbs too.
        if time and language == ENGLISH and time[0].kind.endswith("month") and written.islower():
            time = time if any(other.isdecimal() for other in folded[max(0, at - 1) : at + 2]) else None
        if time and not (number and number[1] >= time[1] and not is_unspaced(word)):
            token, at = _Token(word, time=time[0]), time[1]
        elif word.isdecimal() and len(word) < 10:
            token, at = _Token(word, int(word), number=int(word)), at + 1
        elif number:
            token, at = _Token(word, number=number[0]), number[1]
        else:
            token, at = _Token(word), at + 1
        tokens.append(token)
    return tokens


def _add_stretch(found: TimeMentions, tokens: list[_Token], at: int, unit: Unit, size: int) -> None:
    before, after = tokens[max(0, at - 2) : at][::-1], tokens[at + 1 : at + 2]
    # In "2019年" and "im Jahr 2019" the word only labels a date.
    if unit == "year" and any(token.year for token in (*before[:1], *after)):
        return
    if unit == "day" and before and before[0].day and is_unspaced(tokens[at].text):
        if any(token.time and token.time.kind == "month" for token in before):
            return
        found.days.add(before[0].day)
    counts = [token.number for token in before if token.number and not token.year]
    if len(counts) == 2 and counts[1] % 10 == 0:
        counts.append(sum(counts))
    found.stretches |= {(unit, size * count) for count in counts or [1]}


def _add_month(found: TimeMentions, tokens: list[_Token], at: int, month: TimeWord) -> None:
    before, after = tokens[max(0, at - 4) : at][::-1], tokens[at + 1 : at + 6]
    near = [_first_number(before), _first_number(after)]
    days = {token.day for token in near if token and token.day}
    if month.kind == "short month" and not any(near):
        return
    # A year follows the month and its day, or in East Asia comes before them.
    leads = [token for token in near[:1] if token and token.year and (is_unspaced(before[0].text) or not near[1])]
    skipped = after[after.index(near[1]) + 1 :] if near[1] and near[1].day else after
    year = next((token.year for token in (*leads, _first_number(skipped)) if token and token.year), None)
    if leads and not is_unspaced(before[0].text):
        # It may as well belong to the clause before.
        found.yearless |= {(month.number, day) for day in days or [0]}
    for day in days or [0]:
        if year:
            found.dates |= bound_of(year, month.number, day)
        else:
            found.yearless.add((month.number, day))
    # The other end of "from 3 to 5 March".
    for day in {token.day for token in (*before, *after[:3]) if token.day} - days if days else ():
        found.yearless.add((month.number, day))


def _first_number(tokens: list[_Token]) -> _Token | None:
    """The nearest number, if only short words such as "of" and "de", and no other month, stand before it."""
    for skipped, token in enumerate(tokens):
        if token.digits is not None:
            return token
        if skipped == 2 or len(token.text) > 3 or (token.time and token.time.kind.endswith("month")):
            break
    return None
