"""A language's words for numbers and for time, from Unicode's CLDR.

Three packages carry its parts: Babel has separators and scales, unicode-rbnf numbers in words, and dateparser the
calendar. English is written out here, so that English text loads none of them.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from typing import Literal, NamedTuple

from factloom.core.caches import shared_cache
from factloom.text.dates import MONTHS, WEEKDAYS
from factloom.text.languages import ENGLISH
from factloom.text.names import is_unspaced
from factloom.text.words import Lexicon

Unit = Literal["year", "month", "week", "day"]
UNITS: tuple[Unit, ...] = ("year", "month", "week", "day")

_ONES = """
    zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen
    eighteen nineteen
"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ENGLISH_NUMBERS = [*zip(_ONES.split(), range(20), strict=True), *zip(_TENS.split(), range(20, 100, 10), strict=True)]
_ENGLISH_SCALES = {"hundred": 2, "thousand": 3, "lakh": 5, "million": 6, "crore": 7, "billion": 9, "trillion": 12}
_ENGLISH_SHORT_SCALES = {"k": 3, "m": 6, "mn": 6, "b": 9, "bn": 9, "tn": 12}
_ENGLISH_UNITS: dict[str, Unit] = {"season": "year", "campaign": "year", "weekend": "week", "night": "day"}
_ONCE_A_YEAR = ("spring", "summer", "autumn", "last fall", "next fall", "winter", "christmas", "easter")
_SHIFT = re.compile(r"(?:in )?(\d) (year|month|week|day)(?: ago)?")


class TimeWord(NamedTuple):
    """A month or a weekday with its number, a unit of time or a multiple of one, or a `shift` such as "yesterday"."""

    kind: Literal["month", "short month", "weekday", "unit", "shift"]
    number: int = 0
    unit: Unit = "day"


@shared_cache()
def time_words(language: str) -> Lexicon[TimeWord]:
    if language != ENGLISH:
        own = [*_calendar(language), *_english_months()]
        # Of two entries that an inflected word is as near to, the first wins, and abbreviations do not inflect.
        return Lexicon(sorted(own, key=lambda entry: entry[1].kind == "short month"), inflects=True)
    units = {unit: unit for unit in UNITS} | _ENGLISH_UNITS
    entries = [
        *_english_months(),
        *((name, TimeWord("weekday", number)) for number, name in enumerate(WEEKDAYS)),
        *((word + plural, TimeWord("unit", unit=unit)) for word, unit in units.items() for plural in ("", "s")),
        *((word, TimeWord("shift", 1)) for word in ("yesterday", "tomorrow")),
        *((word, TimeWord("shift", 1, "year")) for word in _ONCE_A_YEAR),
        *((word, TimeWord("unit", 10, "year")) for word in ("decade", "decades")),
        ("day before yesterday", TimeWord("shift", 2)),
        ("day after tomorrow", TimeWord("shift", 2)),
    ]
    return Lexicon(entries, inflects=False)


def _english_months() -> Iterator[tuple[str, TimeWord]]:
    for name, number in MONTHS.items():
        yield name, TimeWord("short month" if _is_short(name, list(MONTHS)) else "month", number)


def _is_short(name: str, names: list[str]) -> bool:
    return len(name) < 4 and any(other != name and other.startswith(name) for other in names)


def _calendar(language: str) -> Iterator[tuple[str, TimeWord]]:
    general = import_module(f"dateparser.data.date_translation_data.{language}").info
    months = {name: number for name, number in MONTHS.items() if not _is_short(name, list(MONTHS))}
    for words in (general, *general.get("locale_specific", {}).values()):
        for unit in UNITS:
            yield from ((word, TimeWord("unit", unit=unit)) for word in words.get(unit, ()))
        for month, number in months.items():
            names = [name.lower() for name in words.get(month, ())]
            yield from (
                (name, TimeWord("short month" if _is_short(name, names) else "month", number)) for name in names
            )
        for number, weekday in enumerate(WEEKDAYS):
            # The shortest forms, such as "so" and "mit" in German, are everyday words too.
            names = [name for name in words.get(weekday, ()) if len(name) > (1 if is_unspaced(name) else 3)]
            yield from ((name, TimeWord("weekday", number)) for name in names)
        for meaning, phrases in words.get("relative-type", {}).items():
            if shift := _SHIFT.fullmatch(meaning):
                unit = next(unit for unit in UNITS if unit == shift[2])
                yield from ((phrase, TimeWord("shift", int(shift[1]), unit)) for phrase in phrases)


@shared_cache()
def number_words(language: str) -> Lexicon[int]:
    """The words for numbers below a thousand, in each gender and case that CLDR has."""
    if language == ENGLISH:
        return Lexicon([*_ENGLISH_NUMBERS, ("couple", 2), ("dozen", 12)], inflects=False)
    from unicode_rbnf import RbnfEngine
    from unicode_rbnf.engine import RbnfError

    entries: list[tuple[str, int]] = []
    with suppress(ValueError, RbnfError):
        engine = RbnfEngine.for_language(language)
        for number in (*range(101), *range(200, 1_000, 100)):
            entries += [(word, number) for word in engine.format_number(number).text_by_ruleset.values()]
    return Lexicon(entries, inflects=False)


@shared_cache()
def scale_words(language: str) -> Lexicon[int]:
    """Words such as "million", "Mrd." and "万", each with its power of ten."""
    entries = [*_ENGLISH_SCALES.items(), *_ENGLISH_SHORT_SCALES.items()]
    if language == ENGLISH:
        return Lexicon(entries, inflects=False)
    from babel import Locale, UnknownLocaleError

    own = []
    with suppress(UnknownLocaleError):
        formats = Locale.parse(language).compact_decimal_formats
        for patterns in (patterns for length in ("long", "short") for patterns in formats[length].values()):
            for size, form in patterns.items():
                # "00 Millionen" writes 10,000,000, so the word stands for all but the second zero.
                own.append((form.pattern.replace("0", ""), len(size) - max(1, form.pattern.count("0"))))
    return Lexicon([*own, *entries], inflects=True)


@shared_cache()
def has_decimal_comma(language: str) -> bool:
    if language == ENGLISH:
        return False
    from babel import UnknownLocaleError
    from babel.numbers import get_decimal_symbol

    with suppress(UnknownLocaleError):
        return get_decimal_symbol(language) == ","
    return False
