"""A fact before it has a span, and the dates that belong to it."""

import re
from typing import NamedTuple

from factloom.core.ontology import Ontology
from factloom.extract.findings import Name, Value
from factloom.extract.rules.sketch import DATE
from factloom.text.dates import FoundDate

_ROUGHLY = r"(?:(?:the )?(?:early|late|mid|about|around|(?:spring|summer|autumn|fall|winter|end|start)(?: of)?|the) )?"
WHEN = (
    rf"(?:(?:from|between|in) {_ROUGHLY}{DATE} (?:to|until|till|through|and|-|—) {_ROUGHLY}{DATE} "
    rf"|\( {DATE} (?:-|—|to) {DATE} \) "
    rf"|(?:(?:back |earlier )?(?:in|on)|since|until|till|from|during|as of|effective|earlier) {_ROUGHLY}{DATE} "
    rf"|{DATE} )"
)
_WHEN = re.compile(WHEN)
# A subject has one object at a time in these, so one that is left open would end another or be taken for current.
EXCLUSIVE = frozenset(name for name, relation in Ontology.load().relations.items() if relation.one_at_a_time)


class Dates(NamedTuple):
    """What a phrase such as "since May" says. `at` is a date that is neither called a start nor an end."""

    start: str | None = None
    end: str | None = None
    at: FoundDate | None = None


class Claim(NamedTuple):
    subject: Name
    relation: str
    object: Name | Value
    valid_from: str | None = None
    valid_to: str | None = None
    ended: bool = False


def read_when(phrase: str, dates: list[FoundDate]) -> Dates:
    """Read a phrase that matches WHEN."""
    found = [dates[int(number)] for number in re.findall(r"#(\d+)", phrase)]
    if len(found) == 2:
        return Dates(found[0].first, found[1].last) if found[0].first <= found[1].last else Dates()
    if phrase.startswith(("until", "till")):
        return Dates(end=found[0].last)
    if phrase.startswith(("since", "from", "as of", "effective")):
        return Dates(start=found[0].first)
    return Dates(at=found[0])


def when_at(words: list[str], at: int, dates: list[FoundDate]) -> tuple[Dates, int]:
    """The date phrase at a position, and the position after it."""
    match = _WHEN.match(" ".join(words[at : at + 10]) + " ") if dates else None
    return (read_when(match[0], dates), at + match[0].count(" ")) if match else (Dates(), at)


def dated(claim: Claim, dates: Dates, is_past_state: bool = False) -> Claim:
    """An event starts at its date. A state told in the past tense held then, and is over."""
    start, end = dates.start, dates.end
    if dates.at:
        start, end = dates.at.first, dates.at.last if is_past_state else None
    return claim._replace(valid_from=start, valid_to=end, ended=is_past_state and end is None)


def ending(claim: Claim, dates: Dates) -> Claim:
    end = dates.at.last if dates.at else dates.end or dates.start
    return claim._replace(valid_to=end, ended=end is None)
