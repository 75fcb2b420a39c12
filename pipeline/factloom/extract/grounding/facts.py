"""Check a model's raw entities and facts against the text, and give those that hold their character spans."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from factloom.core.periods import Period, between, period_of
from factloom.core.records import grouped
from factloom.errors import UsageError
from factloom.extract.findings import Findings, FoundFact, FoundName, Name, SplitDocument, Value
from factloom.extract.reply import RawEntity, RawExtraction, RawFact
from factloom.extract.turns import Turns
from factloom.extract.values import as_value, counts_something, holds_number
from factloom.text.dates import find_dates, read_date
from factloom.text.encoding import one_line
from factloom.text.names import NAME_WORD, name_key, name_words, snake_case, split_qualifier
from factloom.text.numbers import NUMBER
from factloom.text.terms import STOP_WORDS, fold, terms

_FIRST_PERSON = frozenset({"i", "me", "myself", "speaker", "the speaker"})
_DIGITS = re.compile(r"\d+(?:[.,]\d+)*")
_NO_DATE = frozenset({"", "null", "none", "n/a", "unknown", "present", "now", "current", "ongoing"})
_LONGEST_DESCRIPTION = 300
_TYPES_NAMED_BY_NUMBERS = frozenset({"work", "book", "novel", "film", "album", "song", "product", "organization"})
_PRONOUN = re.compile(
    r"\b(?:he|she|it|they|him|her|them|his|its|their|i|we|my|our|me|us|you|your|the)\b", re.IGNORECASE
)


class _Word(NamedTuple):
    folded: str
    start: int
    end: int
    sentence: int


class _Place(NamedTuple):
    start: int
    end: int
    sentence: int


class _Text:
    """A chunk, with its words indexed so that a name is found whatever its case, accents or punctuation."""

    def __init__(self, chunk: SplitDocument) -> None:
        self.chunk = chunk
        self.turns = Turns(chunk)
        self.sentences = [sentence for passage in chunk.passages for sentence in passage]
        self.passage_of = [number for number, passage in enumerate(chunk.passages) for _ in passage]
        self._words = [
            _Word(_folded(match[0]), *match.span(), number)
            for number, sentence in enumerate(self.sentences)
            for match in NAME_WORD.finditer(chunk.text, sentence.start, sentence.end)
        ]
        self._positions = grouped(range(len(self._words)), lambda at: self._words[at].folded)

    def sentence(self, number: int) -> str:
        return self.chunk.text[self.sentences[number].start : self.sentences[number].end]

    def places(self, name: str) -> list[_Place]:
        for spelling in (name, split_qualifier(name)[0], name_key(name)):
            wanted = [_folded(word) for word in NAME_WORD.findall(spelling)]
            runs = [self._words[at : at + len(wanted)] for at in self._positions.get(wanted[0], ())] if wanted else []
            found = [
                _Place(run[0].start, run[-1].end, run[0].sentence)
                for run in runs
                if [word.folded for word in run] == wanted and run[0].sentence == run[-1].sentence
            ]
            # "Apple" is not "an apple", where the text has both.
            same_case = [place for place in found if self.chunk.text[place.start] == spelling[0]]
            if found:
                return same_case if same_case and spelling[0].isupper() else found
        return []

    def as_written(self, name: str) -> str:
        """The text's own spelling of a name that a model gave as `acme_corp` or in another case."""
        bare, qualifier = split_qualifier(name)
        written = [one_line(self.chunk.text[place.start : place.end]) for place in self.places(bare)]
        if not written or bare in written or not (bare.islower() or bare.isupper() or "_" in bare):
            return name
        return written[0] + f" ({qualifier})" * bool(qualifier)

    def speaker_of(self, numbers: Sequence[int]) -> str:
        """Of the first of these sentences, counted from 1 as a model cites them; else the only speaker."""
        cited = (self.sentences[number - 1] for number in numbers if 0 < number <= len(self.sentences))
        only = self.chunk.speakers[0] if len(self.chunk.speakers) == 1 else ""
        return next((self.turns.speaker_at(sentence.start) for sentence in cited), only)

    def title_names(self, name: str) -> bool:
        """A speaker's name stands over the text as a title does."""
        if name in self.chunk.speakers:
            return True
        return f" {name_key(name)} " in f" {' '.join(name_words(self.chunk.title or ''))} "

    @cached_property
    def terms(self) -> list[set[str]]:
        return [set(terms(self.sentence(number))) for number in range(len(self.sentences))]

    @cached_property
    def periods(self) -> list[list[Period]]:
        found = (find_dates(self.sentence(number), self.chunk.date) for number in range(len(self.sentences)))
        return [[period_of(bound) for date in dates for bound in (date.first, date.last)] for dates in found]


def ground(extraction: RawExtraction, chunk: SplitDocument) -> tuple[Findings, Counter[str]]:
    """What the text supports, and counts of what was dropped or repaired."""
    grounder = _Grounder(_Text(chunk))
    grounder.counts["malformed items"] += extraction.malformed
    for entity in extraction.entities:
        if _is_a_thing(entity) and not grounder.add_entity(entity):
            grounder.counts["names not in the text"] += 1
    facts = [fact for raw in extraction.facts for fact in grounder.facts(raw)]
    return Findings(grounder.mentions(), facts), +grounder.counts


class _Grounder:
    def __init__(self, text: _Text) -> None:
        self.text = text
        self.counts: Counter[str] = Counter()
        self._places: dict[Name, list[_Place]] = {}
        self._descriptions: dict[Name, str] = {}
        self._by_spelling: dict[str, list[Name]] = {}

    def add_entity(self, entity: RawEntity) -> Name | None:
        if not can_be_a_name(entity.name) and entity.name not in self.text.chunk.speakers:
            return None
        aliases = {alias: self.text.places(alias) for alias in entity.aliases if can_be_a_name(alias)}
        spellings = [alias for alias, places in aliases.items() if places]
        places = self.text.places(entity.name)
        if places or self.text.title_names(entity.name):
            spellings.insert(0, entity.name)
        if not spellings:
            return None
        name = Name(self.text.as_written(spellings[0]), snake_case(entity.type))
        self._places.setdefault(name, []).extend([*places, *(place for found in aliases.values() for place in found)])
        self._descriptions.setdefault(name, entity.description[:_LONGEST_DESCRIPTION])
        for spelling in dict.fromkeys([entity.name, *spellings]):
            self._by_spelling.setdefault(fold(spelling), []).append(name)
        return name

    def mentions(self) -> list[FoundName]:
        """Where one name lies inside a longer one, the longer one is the mention, unless it has no other."""
        spans = {place[:2] for places in self._places.values() for place in places}

        def is_nested(place: _Place, among: set[tuple[int, int]]) -> bool:
            return any(start <= place.start and place.end <= end and (start, end) != place[:2] for start, end in among)

        return [
            FoundName(place.start, place.end, name, self._descriptions[name])
            for name, places in self._places.items()
            for place in sorted({place for place in places if not is_nested(place, spans)} or set(places))
        ]

    def facts(self, raw: RawFact) -> list[FoundFact]:
        speaker = self.text.speaker_of(raw.sentences)
        ends = [speaker if speaker and fold(end) in _FIRST_PERSON else end for end in (raw.subject, raw.object)]
        subject = self._name(ends[0])
        target, target_at = self._object(ends[1], subject)
        relation = snake_case(raw.relation)
        if subject is None or target is None or not relation or subject == target:
            self.counts["facts not in the text"] += 1
            return []
        numbers = self._sentences(raw, self._sentences_of(subject), target_at)
        if not numbers or self._is_about_another(numbers, subject, target):
            self.counts["facts not in the text"] += 1
            return []
        first, last = self._date(raw.valid_from, numbers, "first"), self._date(raw.valid_to, numbers, "last")
        if first and last and period_of(last).precedes(period_of(first)):
            self.counts["dates not in the text"] += 2
            first = last = None
        sentences = self.text.sentences
        return [
            FoundFact(
                sentences[run[0]].start, sentences[run[-1]].end, subject, relation, target, first, last, raw.ended
            )
            for run in grouped(numbers, lambda number: self.text.passage_of[number]).values()
        ]

    def _name(self, spelling: str, other_than: Name | None = None) -> Name | None:
        """The listed entity that a spelling means, or else a new one if the text holds it."""
        listed = self._by_spelling.get(fold(spelling)) or [
            name for name in self._places if name_key(name.text) == name_key(spelling)
        ]
        if listed:
            return min(listed, key=lambda name: (name == other_than, fold(name.text) != fold(spelling)))
        return None if as_value(spelling) else self.add_entity(RawEntity(spelling, "", "", []))

    def _object(self, spelling: str, subject: Name | None) -> tuple[Name | Value | None, set[int]]:
        """The object, and the sentences that hold it."""
        numbers = range(len(self.text.sentences))
        if spelling.lower() in ("true", "false") and not self.text.places(spelling):
            return Value(spelling.lower(), "boolean"), set()
        value = None if fold(spelling) in self._by_spelling else as_value(spelling)
        if value and value.type == "date":
            found = {
                n
                for n in numbers
                if self._supports(value.text, n) and not counts_something(self.text.sentence(n), spelling)
            }
            if found:
                return value, found
        if value and NUMBER.fullmatch(spelling):
            found = {number for number in numbers if holds_number(self.text.sentence(number), spelling)}
            return (Value(spelling.replace(",", ""), "number") if found else None), found
        if name := self._name(spelling, subject):
            return name, self._sentences_of(name)
        # A phrase in the model's own words stands as a value, if one sentence holds all of its terms.
        wanted = set(terms(spelling))
        found = {number for number in numbers if wanted and wanted <= self.text.terms[number]}
        return (Value(spelling, "text") if found else None), found

    def _is_about_another(self, numbers: list[int], subject: Name, target: Name | Value) -> bool:
        """Whether the sentence opens with a third name, and has no word that could stand for the subject."""
        if self._sentences_of(subject).intersection(numbers) or self.text.title_names(subject.text):
            return False
        start = self.text.sentences[numbers[0]].start
        opens_with = [name for name, places in self._places.items() if any(place.start == start for place in places)]
        opening = self.text.sentence(numbers[0])
        has_a_name = (opens_with and target not in opens_with) or (
            not opens_with and re.match(r"[A-Z]\w+ [A-Z]\w+ [a-z]", opening)
        )
        return bool(has_a_name) and not any(_PRONOUN.search(self.text.sentence(number)) for number in numbers)

    def _sentences_of(self, name: Name) -> set[int]:
        named = {place.sentence for place in self._places[name]}
        if name.text in self.text.chunk.speakers:
            named |= {at for at in range(len(self.text.sentences)) if self.text.speaker_of([at + 1]) == name.text}
        return named

    def _sentences(self, raw: RawFact, subject_at: set[int], object_at: set[int]) -> list[int]:
        """The cited sentences if they fit the names, else the one that the names point to."""
        cited = sorted({number - 1 for number in raw.sentences if 0 < number <= len(self.text.sentences)})
        both = subject_at & object_at
        # One of the two may be a pronoun there, but a sentence with both names is the better witness.
        if cited and ((subject_at & set(cited) and object_at & set(cited)) or not (both or object_at | subject_at)):
            return cited
        wanted = set(terms(raw.relation.replace("_", " ")))

        def fit(number: int) -> tuple[bool, int, bool, bool, int]:
            return number in object_at, len(wanted & self.text.terms[number]), number in both, number in cited, -number

        candidates = object_at or subject_at
        if not candidates:
            return []
        best = max(candidates, key=fit)
        if any(number in candidates and (not both or fit(number)[1] >= fit(best)[1]) for number in cited):
            return cited
        self.counts["sentence numbers repaired"] += 1
        return [best]

    def _date(self, given: str, numbers: list[int], end: str) -> str | None:
        """The model's date, or as much of it as the cited sentences or the document's date support."""
        if given.lower() in _NO_DATE:
            return None
        with suppress(UsageError):
            stated = self.text.chunk.date
            # A model may copy the text's own words, such as "last year" or "Q2 2023".
            worded = find_dates(given, stated) if re.search(r"[A-SU-Ya-z]", given) else []
            bound: str = getattr(worded[0], end) if worded else read_date(given)
            choices = list(dict.fromkeys((bound, bound[:10], bound[:7], bound[:4])))
            for choice in choices:
                if any(self._supports(choice, number) for number in numbers):
                    return choice
            # A sentence with a date of its own is not dated by its document.
            is_dated = any(self.text.periods[number] for number in numbers)
            if stated and not is_dated and _contains(period_of(bound), between(stated, stated)):
                return bound
        self.counts["dates not in the text"] += 1
        return None

    def _supports(self, bound: str, number: int) -> bool:
        if len(bound) == 4 and bound in _DIGITS.findall(self.text.sentence(number)):
            return True
        return any(_contains(period_of(bound), period) for period in self.text.periods[number])


def _contains(outer: Period, inner: Period) -> bool:
    return outer.start <= inner.start and inner.stop <= outer.stop


def _folded(word: str) -> str:
    return "and" if word == "&" else fold(word)


def _is_a_thing(entity: RawEntity) -> bool:
    """A date or an amount is no entity, unless its type says that it names one, as the novel 1984 does."""
    return not as_value(entity.name) or snake_case(entity.type) in _TYPES_NAMED_BY_NUMBERS


def can_be_a_name(text: str) -> bool:
    return bool(NAME_WORD.search(text)) and (fold(text) not in STOP_WORDS or (text.isupper() and text != "I"))
