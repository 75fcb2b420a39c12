"""Give each entity of a document one full name, one type and one description."""

import re
from collections import Counter, defaultdict

from factloom.extract.findings import Name
from factloom.extract.rules.entities.descriptions import Description
from factloom.extract.rules.entities.given_names import find_local_names
from factloom.extract.rules.entities.naming import find_full_names, find_people, gather_cues, type_of
from factloom.extract.rules.masking import MaskedSentence
from factloom.extract.rules.names.spans import Span
from factloom.extract.rules.words.known_names import PLACES, PLACES_OR_PEOPLE
from factloom.extract.rules.words.nouns import NOUN_TYPES, PERSON, PLACE, THING_HEADS, is_site
from factloom.text.names import name_key, split_qualifier

_DEFINES = re.compile(r" (?:is|was|are|were) (?:an?|the|one) ")


class Entities:
    """The entities that one document names.

    If its `opening` sentence defines its title, `topic` is the entity that the whole document is about.
    """

    def __init__(self, sentences: list[MaskedSentence], text: str, title: str | None) -> None:
        spellings = Counter(span.text for masked in sentences for span in masked.spans)
        cues = gather_cues(sentences, text)
        for person in find_people(sentences, spellings, cues.with_article):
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
        self._local = {
            place: self._names.get(full) or Name(full, PERSON)
            for place, full in find_local_names(sentences, text, title or "", cues).items()
        }
        self._standing = _standing_alone(sentences)
        opening = next((masked for masked in sentences if not masked.sentence.is_heading), None)
        defined = _defined_in(opening, title) if opening else None
        is_described = any(description.name == defined for _, description in cues.descriptions[:1])
        self.topic = self.name(opening, opening.spans[0]) if opening and defined and (title or is_described) else None
        self.opening = opening if self.topic else None
        self.descriptions: dict[Name, Description] = {}
        for number, (start, description) in enumerate(cues.descriptions):
            if name := self._local.get((start, description.name)) or self.named(description.name):
                self._add(name, description, is_sure=number == 0 and name == self.topic and bool(title))

    def _add(self, name: Name, description: Description, is_sure: bool = False) -> None:
        """Record a description. An uninformative one keeps only its head noun, so that "the firm" can refer to it."""
        kind = PLACE if is_site(description.head) else NOUN_TYPES.get(description.head, "")
        is_a_team = name.text.lower() in PLACES and kind != PLACE
        is_shown = is_sure or (description.is_informative and not is_a_team)
        known = self.descriptions.get(name)
        if not known or (is_shown and not known.phrase):
            self.descriptions[name] = description if is_shown else description._replace(phrase="")

    def describe(self, name: Name, phrase: str, head: str, is_informative: bool) -> None:
        self._add(name, Description(name.text, phrase, head, is_informative))

    def is_site(self, name: Name) -> bool:
        description = self.descriptions.get(name)
        return name.type == PLACE or bool(description and is_site(description.head))

    def stands_alone(self, spelling: str) -> bool:
        """Whether a name is ever more than a possessive, unlike Dexter in "Dexter's Laboratory"."""
        return spelling in self._standing

    def named(self, spelling: str) -> Name | None:
        return self._names.get(spelling)

    def name(self, masked: MaskedSentence, span: Span) -> Name | None:
        """Return the entity at a span, or None for a word such as "Committee" that stands for no full name here."""
        if span.text.lower() in PLACES_OR_PEOPLE and span.first:
            tokens = masked.sentence.tokens
            is_possessive = span.stop < len(tokens) and tokens[span.stop].word == "'s"
            if tokens[span.first - 1].word in ("in", "across", "throughout") and not is_possessive:
                return Name(span.text, PLACE)
        return self._local.get((masked.sentence.bounds.start, span.text)) or self.named(span.text)


def _defined_in(opening: MaskedSentence, title: str | None) -> str | None:
    """The name that an opening sentence defines, if that is what the title is about."""
    verb = _DEFINES.search(opening.text)
    if not verb or "@0" not in opening.words[: min(4, opening.position(verb.start() + 1))]:
        return None
    name = opening.spans[0].text
    if not title:
        return name
    titled = set(name_key(split_qualifier(title)[0].split(",")[0]).split())
    return name if 2 * len(titled.intersection(name_key(name).split())) >= len(titled) > 0 else None


def _standing_alone(sentences: list[MaskedSentence]) -> set[str]:
    return {
        masked.span(word).text
        for masked in sentences
        if masked.spans
        for at, word in enumerate(masked.words)
        if word[0] == "@" and not (masked.word(at + 1) == "'s" and masked.word(at + 2).startswith("@"))
    }
