"""Resolve "he", "it" and "the company" to entities. One that is ambiguous is left unresolved."""

from factloom.extract.findings import Name
from factloom.extract.rules.entities.document import Entities
from factloom.extract.rules.words.grammar import word_set
from factloom.extract.rules.words.known_names import MEN, WOMEN
from factloom.extract.rules.words.nouns import ORGANIZATION, PERSON, PLACE, THING_HEADS
from factloom.extract.rules.words.vocabulary import is_common

_GENDERS = {"he": "he", "his": "he", "she": "she", "her": "she"}
_COMPANY_NOUNS = word_set("company firm startup business")
_SAME_THING = [
    word_set(nouns) for nouns in ("song single track", "film movie", "book novel", "band group duo", "club team")
]
_SENTENCES_REMEMBERED = 3


class Coreference:
    """The recent subjects of a document, which pronouns may refer to. It is updated a sentence at a time."""

    def __init__(self, entities: Entities) -> None:
        self._entities = entities
        self._genders: dict[Name, str] = {}
        self._person: Name | None = None
        self._thing: Name | None = None
        self._it: Name | None = None
        self._organizations: list[Name] = []
        self._idle = 0
        self.speaker: Name | None = None

    def forget(self) -> None:
        self._person = self._thing = self._it = None
        self._organizations = []

    def pronoun(self, word: str) -> Name | None:
        if word in ("i", "my"):
            return self.speaker
        if self.speaker:
            return None
        topic = self._entities.topic
        if word in ("it", "its"):
            return self._it or (topic if topic and topic.type != PERSON and self._thing in (None, topic) else None)
        if word in ("they", "their"):
            return topic if topic and self._thing in (None, topic) and self._is_called(topic, "band") else None
        gender = _GENDERS.get(word)
        topic = topic if topic and self.may_be_a_person(topic) else None
        latest = self._person if self._person and (self._person.type or not topic) else None
        for person in (latest, topic):
            if gender and person and self._genders.setdefault(person, _gender(person) or gender) == gender:
                return person
        return None

    def is_topic(self, name: Name) -> bool:
        return name == self._entities.topic

    def definite(self, noun: str) -> Name | None:
        """Return the entity that a phrase such as "the company" refers to."""
        for thing in (self._thing, self._entities.topic):
            if thing and thing.type != PERSON and self._is_called(thing, noun):
                return thing
        if noun not in _COMPANY_NOUNS:
            return None
        if self._thing:
            is_alone = self._thing.type in (ORGANIZATION, "") and set(self._organizations) <= {self._thing}
            return self._thing if is_alone else None
        return self._organizations[0] if len(self._organizations) == 1 else None

    def _is_called(self, thing: Name, noun: str) -> bool:
        description = self._entities.descriptions.get(thing)
        nouns = (description.head if description else "", thing.text.lower().split()[-1])
        return any(noun == other or (noun in group and other in group) for other in nouns for group in _SAME_THING)

    def meet_subject(self, subject: Name) -> None:
        self._idle = 0
        if self.may_be_a_person(subject):
            self._person = subject
        if subject.type != PERSON:
            self._thing = subject

    def end_sentence(self, subjects: list[Name], names: list[Name], is_about_its_subject: bool) -> None:
        """Forget an antecedent once a sentence names a competing one, or after a few sentences about something else."""
        others = [name for name in names if name not in subjects]
        people = {name for name in subjects if name.type == PERSON}
        rivals = [name for name in others if self.may_be_a_person(name)]
        if len(people) > 1 or (self._person not in subjects and rivals):
            self._person = None
        if self._thing not in subjects and any(name.type not in (PERSON, PLACE) for name in others):
            self._thing = None
        if organizations := [name for name in dict.fromkeys(names) if name.type == ORGANIZATION]:
            self._organizations = organizations
        is_only_subject = bool(subjects) and set(subjects) == {self._thing}
        self._it = self._thing if is_only_subject and (is_about_its_subject or not others) else None
        self._idle += 1
        if self._idle > _SENTENCES_REMEMBERED:
            self.forget()

    def may_be_a_person(self, name: Name) -> bool:
        if name.type:
            return name.type == PERSON
        words = name.text.lower().split()
        is_plain = all(word.replace("-", "").rstrip(".").isalpha() and word not in THING_HEADS for word in words)
        return is_plain and len(words) <= 4 and not name.text.isupper() and not is_common(words[0])


def _gender(person: Name) -> str:
    first = person.text.lower().split()[0].rstrip(".")
    return "he" if first in MEN else "she" if first in WOMEN or first in ("mrs", "miss") else ""
