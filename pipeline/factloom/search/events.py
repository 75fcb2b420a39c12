"""The date of an event that a question counts from, such as "the launch", as the index gives it."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from factloom.core.periods import Period, between, period_of
from factloom.core.records import EVENT, DocumentRow, FactRow, PassageRow
from factloom.search.candidates import Candidates
from factloom.search.question import Question
from factloom.search.reading import read
from factloom.search.relations import relation_terms
from factloom.search.timing import dates_in, is_range, span_text
from factloom.search.window import day_of
from factloom.text.dates import find_dates
from factloom.text.terms import STOP_WORDS, terms

_MOST_PASSAGES = 100
_MOST_WORDS_TO_A_DATE = 8
_DAY = period_of("2000-01-01").stop - period_of("2000-01-01").start
_NEWS_FOR = 14 * _DAY
_NO_EVENTS = ("person", "organization", "place")

_WORD = re.compile(r"[^\W_]+")
_OF_THE_SUBJECT = re.compile(r"(?:he|she|they|his|her|their|its?|\w+ing)\b")
_NOT_YET = re.compile(
    r"\?|['’]ll\b|n['’]t\b|\b(?:will|would|shall|should|could|might|if|not|never|going to|plan(?:s|ned|ning)?|due|next"
    r"|upcoming|scheduled|expect\w*|hop(?:e|es|ing)|postponed|delayed|cancell?ed|target\w*|aim\w*)\b",
    re.I,
)
_IN_PASSING = re.compile(
    r"\b(?:before|after|since|until|till|during|following|ahead of|prior to|about|for|towards?|discuss\w*)"
    r"\s(?:(?:the|an?|our|my|his|her|its|their|this|that)\s(?:\w+\s)?)?$",
    re.I,
)
_PAST = r"\w+ed|was|were|had|took|went|began|came|held|ran|got|made|won|lost|left|met|broke|fell"
_HAS_HAPPENED = re.compile(rf"\b(?:{_PAST})\b", re.I)
_ENDS_A_NOUN_PHRASE = re.compile(rf"{_PAST}|\w+ly|yesterday|today|tonight|last|itself|event|day|date", re.I)

_Mention = tuple[DocumentRow, str, int, int]


class Dating(NamedTuple):
    """When an event was, and the document that says so. A state that `is_open` has no known end."""

    first: str
    last: str
    document: str
    basis: str
    is_a_state: bool = False
    is_open: bool = False

    @property
    def period(self) -> Period:
        return between(self.first, self.last)

    @property
    def text(self) -> str:
        return span_text(self.first, self.last)


def event_terms(event: str) -> set[str]:
    """Without those of a date that only says which one is meant, as in "the 2024 launch"."""
    return set(terms(event)) - {
        term for found in dates_in(event, 2000) for term in terms(event[found.start : found.end])
    }


def datings_of(event: str, question: Question, candidates: Candidates, within: Period) -> list[Dating]:
    """What the surest kind of evidence says, with one dating for each date. Several mean that it is in doubt."""
    search = _EventSearch(event, question, candidates)
    for find in (search.by_event_facts, search.by_entity_facts, search.by_text):
        if found := [dating for dating in find() if dating.period.overlaps(within)]:
            return _distinct(found)
    return []


def _distinct(datings: Sequence[Dating]) -> list[Dating]:
    """A coarse date yields to a precise one that it contains."""
    kept: list[Dating] = []
    for dating in sorted(datings, key=lambda dating: (dating.period.stop - dating.period.start, dating)):
        if not any(dating.period.overlaps(other.period) for other in kept):
            kept.append(dating)
    return sorted(kept)


class _EventSearch:
    def __init__(self, event: str, question: Question, candidates: Candidates) -> None:
        self._question, self._view = question, candidates.view
        self._terms = event_terms(event)
        named = {key: found for key, found in question.names.items() if self._terms.issuperset(terms(key))}
        self._entities = {entity.id: entity for found in named.values() for entity in found}
        self._name_terms = {term for key in named for term in terms(key)}
        self._others = question.entities.keys() - self._entities.keys()
        self._facts = self._view.facts_of(self._entities)
        passages = candidates.matching(PassageRow, dict.fromkeys(sorted(self._terms), 1.0), _MOST_PASSAGES, every=True)
        # A sample of a common phrase's uses could agree by chance, and a person's name alone is no event.
        is_no_event = self._terms == self._name_terms and any(e.type in _NO_EVENTS for e in self._entities.values())
        self._is_readable = len(passages) < _MOST_PASSAGES and not is_no_event
        subject = question.name_terms - self._name_terms
        self._with_subject = [passage for passage in sorted(passages) if subject <= read(passage).terms.keys()]
        self._passages = self._with_subject if _OF_THE_SUBJECT.match(event) else sorted(passages)
        self._documents = self._view.repo.documents.get(passage.document for passage in passages)

    def by_event_facts(self) -> Iterator[Dating]:
        """An event whose relation says what happened, or whose subject is the event. "Bo discussed it" is neither."""
        stated = self._view.keep_facts({fact for _, fact in self._view.stated_in(self._passages)})
        events = {fact for fact in (*stated, *self._facts) if fact.kind == EVENT and fact.valid_from}
        entities = self._view.repo.entities.get(id for fact in events for id in fact.entities)
        for fact in events:
            names = [set(terms(entities[id].name)) for id in fact.entities]
            aliased = self._name_terms if self._entities.keys() & fact.entities else ()
            rest = self._terms.difference(*names, aliased)
            is_the_subject = self._terms <= names[0] and entities[fact.subject].type not in _NO_EVENTS
            if is_the_subject or (rest and rest <= relation_terms(self._view.ontology, fact.relation)):
                yield from self._of_fact(fact, "an event in")

    def by_entity_facts(self) -> Iterator[Dating]:
        """ "Before BigTech": what ties the name to the rest of the question."""
        if self._terms != self._name_terms:
            return
        dated = [fact for fact in self._facts if fact.can_hold and fact.valid_from]
        tied = [fact for fact in dated if not self._others.isdisjoint(fact.entities)]
        asked = [fact for fact in (tied if self._others else dated) if self._question.relation_share(fact)]
        is_an_event = any(entity.type == EVENT for entity in self._entities.values())
        for fact in asked or (dated if is_an_event else tied):
            yield from self._of_fact(fact, "a fact in")

    def by_text(self) -> Iterator[Dating]:
        """A date beside the event's words, or else the date of the first document that tells of it as past."""
        mentions = list(self._mentions())
        stated, reports = list(_stated_dates(mentions)), _reports(mentions)
        if stated:
            yield from stated
            # What was told of as past before its date is another event by the same name.
            yield from (report for report in reports if all(report.period.precedes(other.period) for other in stated))
            # So may be one that only others tell of, if those whom the question names tell of theirs at another time.
            own = {passage.document for passage in self._with_subject}
            if own.isdisjoint(dating.document for dating in stated):
                yield from (r for r in reports if r.document in own and not any(_is_soon_after(r, s) for s in stated))
        else:
            yield from reports[:1]
            yield from (report for report in reports if not _is_soon_after(report, reports[0]))

    def _of_fact(self, fact: FactRow, basis: str) -> Iterator[Dating]:
        first, last = fact.valid_from or "", None if fact.end_is_limit else fact.valid_to
        is_a_state = fact.kind != EVENT
        for document in sorted({row.document for row in self._view.evidence_of([fact])})[:1]:
            yield Dating(first, last or first, document, basis, is_a_state, is_open=is_a_state and not last)

    def _mentions(self) -> Iterator[_Mention]:
        """Each sentence that tells of the event as something that took place, with where its words start and end."""
        for passage in self._passages if self._is_readable else ():
            reading = read(passage)
            wanted = self._terms - self._name_terms.intersection(reading.title_terms) or self._terms
            for (start, end, _), held in zip(reading.sentences, reading.sentence_terms, strict=True):
                sentence = passage.text[start:end]
                if wanted <= held and not _NOT_YET.search(sentence) and (span := _own_mention(sentence, wanted)):
                    yield self._documents[passage.document], sentence, *span


def _own_mention(sentence: str, wanted: set[str]) -> tuple[int, int] | None:
    """Where the words stand, unless in passing ("after the launch") or for something else ("the launch party")."""
    words = [word for word in _WORD.finditer(sentence) if not wanted.isdisjoint(terms(word[0]))]
    if not words or _IN_PASSING.search(sentence, 0, words[0].start()):
        return None
    following = re.match(r"[ -]([a-z]+)", sentence[words[-1].end() :])
    is_a_modifier = following and following[1] not in STOP_WORDS and not _ENDS_A_NOUN_PHRASE.fullmatch(following[1])
    if is_a_modifier and not any(_HAS_HAPPENED.fullmatch(word[0]) for word in words):
        return None
    return words[0].start(), words[-1].end()


def _stated_dates(mentions: Sequence[_Mention]) -> Iterator[Dating]:
    for document, sentence, start, end in mentions:
        dates = find_dates(sentence, day_of(document))
        if len(dates) == 1 or is_range(sentence, dates):
            gap = sentence[end : dates[0].start] + sentence[dates[-1].end : start]
            first, last = dates[0].first, dates[-1].last
            if len(gap.split()) <= _MOST_WORDS_TO_A_DATE and period_of(first).start < period_of(last).stop:
                yield Dating(first, last, document.id, "a sentence in")


def _reports(mentions: Sequence[_Mention]) -> list[Dating]:
    return sorted(
        Dating(day, day, document.id, "the date of")
        for document, sentence, _, _ in mentions
        if (day := day_of(document)) and _HAS_HAPPENED.search(sentence) and not find_dates(sentence, day)
    )


def _is_soon_after(report: Dating, event: Dating) -> bool:
    return report.period.start < event.period.stop + _NEWS_FOR
