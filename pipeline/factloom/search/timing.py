"""What the words of a question say about time: its dates, the events that it counts from, and a wish for the newest."""

import re
from collections.abc import Sequence
from datetime import date, timedelta
from typing import NamedTuple

from factloom.core.periods import now, period_of
from factloom.errors import UsageError
from factloom.query.filters import Timespan, read_timespan
from factloom.text.dates import MONTHS, FoundDate, find_dates

BEFORE, UNTIL, AFTER, SINCE, DURING = "before", "until", "after", "since", "during"
_SIDES = {side: side for side in (BEFORE, UNTIL, AFTER, SINCE, DURING)}
_SIDES |= {"prior to": BEFORE, "ahead of": BEFORE, "till": UNTIL, "up to": UNTIL, "leading up to": BEFORE}

_PRESENT = re.compile(r"\b(?:now|currently|current|nowadays|at present|presently|these days|at the moment)\b", re.I)
_NEWEST = re.compile(r"(?<!at the )\b(?:latest|newest|most recent(?:ly)?|up[- ]to[- ]date)\b", re.I)
_OPEN_ENDED = re.compile(r"\b(before|prior to|until|till|up to|after|since)\s+$", re.I)
_COUNTED_FROM_TODAY = re.compile(r"\d{3}|\b(?:last|this|next)\b", re.I)
_RANGE_JOINT = re.compile(r"\s*(?:to|and|until|till|through|[-–])\s*", re.I)
# "Up to" mostly opens a quantity.
_CUE = re.compile(rf"\b(?:{'|'.join(cue for cue in _SIDES if cue != 'up to')})\b", re.I)
_IDIOM_BEFORE = re.compile(
    r"\b(?:(?:re|nick)?named|modell?ed|patterned|sought|look(?:s|ed|ing)?|takes?|took)[\s-]$", re.I
)
_PHRASE_END = re.compile(
    r"[,;:?!(]\s|[.?!]*$|\s(?:and|or|but|what|who|whom|which|where|when|why|how|did|does|do|about|regarding|according)\b"
    r"|(?<!ing)\sto\s(?-i:[a-z])",
    re.I,
)
_YES_OR_NO = re.compile(r"(?:^|, )(?:did|does|do|was|were|is|are|has|have|had)\s", re.I)
_RELATIVE_CLAUSE = re.compile(r"\b(?:what|who|which|where|when)\b.*\w,? (?:who|whose|which|that|where)\b", re.I)
_NO_ONE_EVENT = re.compile(r"(?:.* of )?(?:an?|each|every|any) .*|now|then|date|recently|long|that|this", re.I)


class Reference(NamedTuple):
    """ "Before the launch": a side, and the words for the event."""

    side: str
    event: str
    words: str


class Timing(NamedTuple):
    """The period that a question asks about, and the words that say so."""

    period: Timespan | None = None
    words: str = ""
    prefers_newest: bool = False


def timing_of(question: str, year: int | None = None) -> Timing:
    """From its first date to its last. "Last year" is read against today, and a bare month as one of `year`."""
    dates = dates_in(question, year)
    if not dates:
        if bare := bare_months(question):
            return Timing(None, " ".join(question[found.start : found.end] for found in bare))
        if present := _PRESENT.search(question):
            return Timing(read_timespan("now", ""), present[0], prefers_newest=True)
        newest = _NEWEST.search(question)
        return Timing(None, newest[0], prefers_newest=True) if newest else Timing()
    first = min((found.first for found in dates), key=period_of)
    last = max((found.last for found in dates), key=lambda bound: period_of(bound).stop)
    words = " ".join(question[found.start : found.end] for found in dates)
    text = span_text(first, last)
    if len(dates) == 1 and (cue := _OPEN_ENDED.search(question, 0, dates[0].start)):
        words += f" {cue[1]}"
        choices = {BEFORE: f"..{shifted(first, -1)}", SINCE: f"{first}..", AFTER: f"{shifted(last, 1)}.."}
        text = choices.get(_SIDES[cue[1].casefold()], f"..{last}")
    try:
        return Timing(read_timespan(text, ""), words)
    except UsageError:
        return Timing()


def bare_months(question: str) -> list[FoundDate]:
    """The months and days that it gives no year for. The year in their bounds means nothing."""
    return [found for found in find_dates(question, now()[:10]) if _is_bare(question[found.start : found.end])]


def dates_in(question: str, year: int | None = None) -> list[FoundDate]:
    """A bare month takes the year of the nearest whole date. With none, it takes `year` or is left out."""
    bare = bare_months(question)
    dates = [found for found in find_dates(question, now()[:10]) if found not in bare]
    for found in bare:
        near = min(dates, key=lambda other: abs(other.start - found.start), default=None)
        if own := _year_beside(question, found, near) if near else year:
            bound = f"{own:04d}{found.first[4:]}"
            dates.append(found._replace(first=bound, last=bound))
    return sorted(found for found in dates if _exists(found.first))


def references_in(question: str) -> list[Reference]:
    """The events that the whole question counts from.

    A question that may be answered "no" has none, since the evidence for that lies on the other side. Nor does an event
    in a relative clause count, since the rest of the question may be about any time.
    """
    cues = [cue for cue in _CUE.finditer(question) if not _IDIOM_BEFORE.search(question, 0, cue.start())]
    if not cues or _YES_OR_NO.search(question) or _RELATIVE_CLAUSE.search(question, 0, cues[0].start()):
        return []
    found = []
    for cue, stop in zip(cues, [*(cue.start() for cue in cues[1:]), len(question)], strict=True):
        rest = _PHRASE_END.split(question[cue.end() : stop], maxsplit=1)[0].rstrip()
        found.append(Reference(_SIDES[cue[0].casefold()], rest.strip(), cue[0] + rest))
    return [reference for reference in found if not _NO_ONE_EVENT.fullmatch(reference.event)]


def sides_in(text: str) -> set[str]:
    return {_SIDES[cue.casefold()] for cue in _CUE.findall(text)}


def is_range(text: str, dates: Sequence[FoundDate]) -> bool:
    """Whether these are the two ends of one stretch, as in "from March to May"."""
    return len(dates) == 2 and bool(_RANGE_JOINT.fullmatch(text, dates[0].end, dates[1].start))


def span_text(first: str, last: str) -> str:
    return first if first == last else f"{first}..{last}"


def shifted(bound: str, steps: int) -> str:
    """The year, month or day before or after."""
    if len(bound) == len("YYYY"):
        return f"{int(bound) + steps:04d}"
    if len(bound) == len("YYYY-MM"):
        year, month = divmod(int(bound[:4]) * 12 + int(bound[5:]) - 1 + steps, 12)
        return f"{year:04d}-{month + 1:02d}"
    day = date.fromisoformat(bound[:10])
    return bound if day in (date.min, date.max) else (day + timedelta(steps)).isoformat()


def _is_bare(words: str) -> bool:
    return not _COUNTED_FROM_TODAY.search(words) and not MONTHS.keys().isdisjoint(re.findall(r"\w+", words.casefold()))


def _year_beside(question: str, bare: FoundDate, whole: FoundDate) -> int:
    """ "From November to February 2024" starts in 2023."""
    first, second = sorted([bare, whole])
    wraps = is_range(question, [first, second]) and "" < second.first[5:7] < first.first[5:7]
    return int(whole.first[:4]) + wraps * (1 if bare is second else -1)


def _exists(bound: str) -> bool:
    try:
        period_of(bound)
    except ValueError:
        return False
    return True
