"""The triples that rules find, and the date phrases that say when they held."""

import re
from typing import NamedTuple

from factloom.core.ontology import Ontology
from factloom.extract.findings import Name, Value
from factloom.extract.rules.masking import DATE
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


class Triple(NamedTuple):
    """A subject, a relation and an object with their period, before they are given a span as evidence."""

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
    """Return the dates of the phrase at a position, and the position after it."""
    match = _WHEN.match(" ".join(words[at : at + 10]) + " ") if dates else None
    return (read_when(match[0], dates), at + match[0].count(" ")) if match else (Dates(), at)


def dated(triple: Triple, dates: Dates, is_past_state: bool = False) -> Triple:
    """Give a triple its period. An event starts at its date, and a state told in the past tense is also over."""
    start, end = dates.start, dates.end
    if dates.at:
        start, end = dates.at.first, dates.at.last if is_past_state else None
    return triple._replace(valid_from=start, valid_to=end, ended=is_past_state and end is None)


def ending(triple: Triple, dates: Dates) -> Triple:
    """Mark a triple as ended, at the given date if there is one."""
    end = dates.at.last if dates.at else dates.end or dates.start
    return triple._replace(valid_to=end, ended=end is None)
