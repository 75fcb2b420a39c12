"""The things that a document names: one full name, type and description for each."""

from collections import Counter, defaultdict

from factloom.extract.findings import Name
from factloom.extract.rules.descriptions import Description
from factloom.extract.rules.known_names import PLACES, PLACES_OR_PEOPLE
from factloom.extract.rules.naming import find_full_names, gather_cues, type_of
from factloom.extract.rules.nouns import (
    NOUN_TYPES,
    PERSON,
    PLACE,
    THING_HEADS,
    is_site,
)
from factloom.extract.rules.people import find_people
from factloom.extract.rules.profiles import defined_in
from factloom.extract.rules.sketch import Sketch
from factloom.extract.rules.spans import Span


class Cast:
    """`topic` is what the whole document is about, if its `opening` sentence defines its title."""

    def __init__(self, sketches: list[Sketch], text: str, title: str | None) -> None:
        spellings = Counter(span.text for sketch in sketches for span in sketch.spans)
        cues = gather_cues(sketches, text)
        for person in find_people(sketches, spellings, cues.with_article):
            cues.types.setdefault(person, Counter([PERSON]))
        full_names = find_full_names(spellings, cues, title or "")
        votes: dict[str, Counter[str]] = defaultdict(Counter)
        for spelling, full in full_names.items():
            votes[full].update(cues.types.get(spelling, ()))
        self._names = {
            spelling: Name(full, type_of(full, votes[full]))
            for spelling, full in full_names.items()
            if full.lower() not in THING_HEADS
        }
        self._standing = _standing_alone(sketches)
        opening = next((sketch for sketch in sketches if not sketch.line.is_heading), None)
        defined = defined_in(opening, title) if opening else None
        is_described = any(description.name == defined for description in cues.descriptions[:1])
        self.topic = self.named(defined) if defined and (title or is_described) else None
        self.opening = opening if self.topic else None
        self.descriptions: dict[Name, Description] = {}
        for number, description in enumerate(cues.descriptions):
            if name := self._names.get(description.name):
                self._add(name, description, is_sure=number == 0 and name == self.topic and bool(title))

    def _add(self, name: Name, description: Description, is_sure: bool = False) -> None:
        """A phrase that is not worth showing is kept for its head, which "the" and that noun may refer to."""
        kind = PLACE if is_site(description.head) else NOUN_TYPES.get(description.head, "")
        is_a_team = name.text.lower() in PLACES and kind != PLACE
        is_shown = is_sure or (description.is_telling and not is_a_team)
        known = self.descriptions.get(name)
        if not known or (is_shown and not known.phrase):
            self.descriptions[name] = description if is_shown else description._replace(phrase="")

    def describe(self, name: Name, phrase: str, head: str, is_telling: bool) -> None:
        self._add(name, Description(name.text, phrase, head, is_telling))

    def is_site(self, name: Name) -> bool:
        description = self.descriptions.get(name)
        return name.type == PLACE or bool(description and is_site(description.head))

    def stands_alone(self, spelling: str) -> bool:
        """Whether a name is ever more than a possessive, unlike Dexter in "Dexter's Laboratory"."""
        return spelling in self._standing

    def named(self, spelling: str) -> Name | None:
        return self._names.get(spelling)

    def name(self, sketch: Sketch, span: Span) -> Name | None:
        """None for a word such as "Committee" that stands for no full name here."""
        if span.text.lower() in PLACES_OR_PEOPLE and span.first:
            tokens = sketch.line.tokens
            is_possessive = span.stop < len(tokens) and tokens[span.stop].word == "'s"
            if tokens[span.first - 1].word in ("in", "across", "throughout") and not is_possessive:
                return Name(span.text, PLACE)
        return self.named(span.text)


def _standing_alone(sketches: list[Sketch]) -> set[str]:
    return {
        sketch.span(word).text
        for sketch in sketches
        if sketch.spans
        for at, word in enumerate(sketch.words)
        if word[0] == "@" and not (sketch.word(at + 1) == "'s" and sketch.word(at + 2).startswith("@"))
    }
