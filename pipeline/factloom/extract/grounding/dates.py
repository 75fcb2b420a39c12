"""Keep as much of a model's date as the chunk, its headings or the document's date makes plausible."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import date, timedelta
from typing import NamedTuple

from factloom.errors import UsageError
from factloom.extract.grounding.text import ABOVE, ChunkText
from factloom.extract.values import counts_something
from factloom.text.calendars import TimeMentions, bound_of, time_mentions
from factloom.text.dates import find_dates, read_date
from factloom.text.languages import ENGLISH
from factloom.text.locales import Unit

_NO_DATE = frozenset({"", "null", "none", "n/a", "unknown", "present", "now", "current", "ongoing"})
_YEAR, _MONTH, _DAY = len("2023"), len("2023-01"), len("2023-01-15")
# "Last Saturday" and "Monday week" may be up to this many days away.
_WEEKDAY_REACH = 13
_EARLY_YEAR = re.compile(r"(?<![\d.,])\d{3}(?![.,]?\d)")
_MORNING = "10:00"


class KeptDate(NamedTuple):
    bound: str
    is_inferred: bool


class _Support(NamedTuple):
    """The bounds that one sentence spells out, and those that can be worked out from it, with all that hold them."""

    spelt: set[str]
    derived: set[str]


def is_no_date(given: str) -> bool:
    return given.lower() in _NO_DATE


class Dates:
    def __init__(self, text: ChunkText) -> None:
        self._text = text
        self._today = (text.chunk.date or "")[:_DAY]
        self._of_document = _with_coarser(_days_of_writing(text.chunk.date))
        self._supports: dict[str, dict[int, _Support]] = {}

    def read(self, given: str, end: str = "first") -> str | None:
        """A model's date as a bound. It may have copied the text's words, such as "last year" or "März 2019"."""
        with suppress(UsageError):
            return read_date(given)
        worded = find_dates(given, self._today or None)
        bound: str | None = getattr(worded[0], end) if worded else None
        if (bound and len(bound) > _YEAR) or not any(map(str.isdecimal, given)):
            return bound
        spelt = time_mentions(given, self._text.language).dates
        return max([*filter(None, [bound]), *sorted(spelt)], key=len, default=None)

    def kept(self, bound: str, *, by_document: bool = True) -> KeptDate | None:
        """The bound, or else its month or its year. Without `by_document`, the document's date is no support."""
        for choice in dict.fromkeys((bound, bound[:_DAY], bound[:_MONTH], bound[:_YEAR])):
            if any(choice in support.spelt for support in self._each_support()):
                return KeptDate(choice, is_inferred=False)
            is_derived = any(choice in support.derived for support in self._each_support())
            if is_derived or (by_document and choice in self._of_document):
                return KeptDate(choice, is_inferred=True)
        return None

    def is_today(self, bound: str) -> bool:
        return bound[:_DAY] == self._today

    def is_plausible(self, bound: str) -> bool:
        kept = self.kept(bound)
        return kept is not None and kept.bound == bound

    def sentences_with(self, bound: str) -> set[int]:
        found = self._by_sentence(ENGLISH)
        if not any(bound in support.spelt for support in found.values()):
            found = self._by_sentence(self._text.language)
        spelt = {number for number, support in found.items() if bound in support.spelt}
        return spelt or {number for number, support in found.items() if bound in support.derived}

    def named_in(self, numbers: Sequence[int]) -> set[str]:
        """The dates that these sentences spell out, and the days that they name, as "on Friday" does."""
        spelt = {bound for number in numbers for bound in self._by_sentence(ENGLISH)[number].spelt}
        found = (day for number in numbers for day in find_dates(self._text.sentences[number], self._today or None))
        return spelt | {day.first for day in found if day.first == day.last and len(day.first) == _DAY}

    def _each_support(self) -> Iterator[_Support]:
        """English comes first, since most dates are then settled with no need to tell the language."""
        yield from self._by_sentence(ENGLISH).values()
        yield from self._by_sentence(self._text.language).values()

    def _by_sentence(self, language: str) -> dict[int, _Support]:
        if language not in self._supports:
            self._supports[language] = dict(self._read_all(language))
        return self._supports[language]

    def _read_all(self, language: str) -> Iterator[tuple[int, _Support]]:
        """A sentence is read against the document's date, its own dates, and the last ones before it."""
        earlier: set[str] = set()
        for number, sentence in enumerate((" \n ".join(self._text.headings), *self._text.sentences), ABOVE):
            mentions = time_mentions(sentence, language)
            outright = _bounds(sentence, None)
            spelt = outright | {bound for bound in mentions.dates if not counts_something(sentence, bound)}
            early = {f"0{year}" for year in _EARLY_YEAR.findall(sentence)}
            derived = early | (_bounds(sentence, self._today) if self._today else outright)
            for anchor in _finest(spelt) | earlier | {self._today} - {""}:
                derived.update(_placed(mentions, anchor), _counted(mentions, anchor))
            yield number, _Support(_with_coarser(spelt), _with_coarser(derived))
            # "On 26 October" moves a story on within its year, and "the next January" is counted from there.
            moved = {bound for at in earlier for named in mentions.yearless for bound in bound_of(int(at[:4]), *named)}
            earlier = _finest(spelt) or moved | {at for at in earlier if not moved or len(at) == _YEAR}


def _days_of_writing(stated: str | None) -> list[str]:
    """In the small hours of UTC it is still the day before for a writer in the west, whose zone may be lost."""
    if stated and "T" in stated and stated.partition("T")[2] < _MORNING:
        return [stated, *(day.isoformat() for day in _days_around(stated[:_DAY], [1]) if day.isoformat() < stated)]
    return [stated] if stated else []


def _bounds(sentence: str, today: str | None) -> set[str]:
    return {bound for found in find_dates(sentence, today) for bound in (found.first, found.last)}


def _with_coarser(bounds: Iterable[str]) -> set[str]:
    return {bound[:length] for bound in bounds for length in (_YEAR, _MONTH, _DAY, None)}


def _finest(bounds: set[str]) -> set[str]:
    return {bound[:_DAY] for bound in bounds - {b[:length] for b in bounds for length in (_YEAR, _MONTH) if b[length:]}}


def _parts(bound: str) -> list[int]:
    return [*map(int, bound.split("-")), 0, 0][:3]


def _placed(mentions: TimeMentions, anchor: str) -> Iterator[str]:
    """Each date that lacks its year, its month or its week, as it falls just before and just after the anchor."""
    year, month, day = _parts(anchor)
    for named in mentions.yearless:
        years = {year}
        # "Last November" and "next November", said in November, are a whole year away.
        if month and named[0] >= month and not (named[0] == month and named[1]):
            years.add(year - 1)
        if month and named[0] <= month and not (named[0] == month and named[1]):
            years.add(year + 1)
        years |= {year + step for unit, count in mentions.stretches if unit == "year" for step in (count, -count)}
        yield from (bound for each in years for bound in bound_of(each, *named))
    for named_day in mentions.days if month else ():
        yield from (bound for step in (-1, 0, 1) for bound in bound_of(*_months_on(year, month, step), named_day))
    for near in _days_around(anchor, range(_WEEKDAY_REACH + 1)) if day and mentions.weekdays else ():
        if near.weekday() in mentions.weekdays:
            yield near.isoformat()


def _counted(mentions: TimeMentions, anchor: str) -> Iterator[str]:
    """Each stretch of time, counted back and forward from the anchor."""
    for unit, count in mentions.stretches:
        yield from _away(anchor, unit, count)


def _away(anchor: str, unit: Unit, count: int) -> Iterator[str]:
    year, month, day = _parts(anchor)
    if unit == "year":
        yield from bound_of(year - count) | bound_of(year + count)
    elif unit == "month" and month:
        yield from (bound for step in (-count, count) for bound in bound_of(*_months_on(year, month, step)))
    elif unit != "month" and day:
        distances = range(7 * count - 6, 7 * count + 7) if unit == "week" else [count]
        yield from map(date.isoformat, _days_around(anchor, distances))


def _months_on(year: int, month: int, step: int) -> tuple[int, int]:
    years, months = divmod(12 * year + month - 1 + step, 12)
    return years, months + 1


def _days_around(anchor: str, distances: Iterable[int]) -> Iterator[date]:
    for step in (sign * distance for distance in distances for sign in (-1, 1)):
        with suppress(OverflowError):
            yield date.fromisoformat(anchor) + timedelta(step)
