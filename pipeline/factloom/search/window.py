"""The stretch of time that "before the launch" leaves, and which facts and passages lie in it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from factloom.core.periods import Period, between, period_of
from factloom.core.records import STATE, DocumentRow, FactRow, PassageRow, grouped
from factloom.graph.reconcile import validity
from factloom.query.view import View
from factloom.search.reading import read
from factloom.search.timing import AFTER, BEFORE, DURING, SINCE, UNTIL, sides_in
from factloom.text.dates import find_dates

_LIKE_SIDES = {BEFORE: {BEFORE, UNTIL}, UNTIL: {BEFORE, UNTIL}, AFTER: {AFTER, SINCE}, SINCE: {AFTER, SINCE}}


def day_of(document: DocumentRow) -> str | None:
    return document.day or (document.date and document.date[:10])


class Window(NamedTuple):
    """One side of an event, from `first` to `last`. It includes the event's own date, whose order is unknown."""

    side: str
    first: str | None
    last: str | None
    event_terms: frozenset[str]

    @property
    def period(self) -> Period:
        return between(self.first, self.last)

    def admits(self, fact: FactRow) -> bool:
        """A state must hold in it, and anything else must happen in it. With no date of its own, its sources' count."""
        if fact.kind != STATE:
            first, last = (fact.valid_from, fact.valid_to) if fact.valid_from and fact.can_hold else _stated(fact)
            return between(first, last or first).overlaps(self.period)
        # What starts with the event did not hold before it, and what ends with it did not hold after.
        if self.side == BEFORE and fact.valid_from == self.last:
            return False
        if self.side == AFTER and fact.valid_to == self.first:
            return False
        is_first_heard_later = not fact.valid_from and fact.status != "ended" and self._is_over_by(fact.first_stated)
        return validity(fact).overlaps(self.period) and not is_first_heard_later

    def keep_passages(
        self, view: View, passages: Sequence[PassageRow], is_asked: Callable[[FactRow], object]
    ) -> list[PassageRow]:
        """Those that are undated or were written in it, and the others if they speak of it."""
        days = {id: day_of(row) for id, row in view.repo.documents.get(p.document for p in passages).items()}
        outside = [p for p in passages if (day := days[p.document]) and not period_of(day).overlaps(self.period)]
        stated = grouped(view.stated_in(outside), lambda pair: pair[0].passage)
        left_out = {
            passage
            for passage in outside
            if not any(is_asked(fact) and self.admits(fact) for _, fact in stated.get(passage.id, ()))
            and not self._is_spoken_of(passage, days[passage.document])
        }
        return [passage for passage in passages if passage not in left_out]

    def _is_over_by(self, bound: str | None) -> bool:
        return bound is not None and self.period.precedes(period_of(bound))

    def _is_spoken_of(self, passage: PassageRow, day: str | None) -> bool:
        reading = read(passage)
        if self.event_terms <= reading.terms.keys():
            if self.side == DURING:
                return True
            for (start, end, _), held in zip(reading.sentences, reading.sentence_terms, strict=True):
                if self.event_terms <= held and sides_in(passage.text[start:end]) & _LIKE_SIDES[self.side]:
                    return True
        # An earlier document's dates in the window are only plans, and a later one's may be the event's own.
        inner = Period(self.period.start, period_of(self.last).start) if self.last and not self.first else self.period
        dates = find_dates(passage.text, day) if self._is_over_by(day) else []
        return any(inner.contains(between(found.first, found.last)) for found in dates)


def _stated(fact: FactRow) -> tuple[str | None, str | None]:
    return fact.first_stated, fact.last_stated
