"""What "he", "it" and "the company" stand for. In doubt they stand for nothing."""

from factloom.extract.findings import Name
from factloom.extract.rules.cast import Cast
from factloom.extract.rules.grammar import word_set
from factloom.extract.rules.known_names import MEN, WOMEN
from factloom.extract.rules.nouns import NOUN_TYPES, ORGANIZATION, PERSON, PLACE, THING_HEADS, WORK
from factloom.extract.rules.vocabulary import is_common

_GENDERS = {"he": "he", "his": "he", "she": "she", "her": "she"}
_COMPANY_NOUNS = word_set("company firm startup business")
_SENTENCES_REMEMBERED = 3


class Context:
    """Follows the subjects of a document, a sentence at a time."""

    def __init__(self, cast: Cast) -> None:
        self._cast = cast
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
        if self.speaker or word not in _GENDERS:
            return self._it if word == "it" and not self.speaker else None
        person = self._person
        if person is None or self._genders.setdefault(person, _gender(person) or _GENDERS[word]) != _GENDERS[word]:
            return None
        return person

    def definite(self, noun: str) -> Name | None:
        """What "the" and a noun stand for."""
        description = self._cast.descriptions.get(self._thing) if self._thing else None
        if description and description.head == noun:
            return self._thing
        if noun in _COMPANY_NOUNS:
            if self._thing and self._thing.type in (ORGANIZATION, "") and set(self._organizations) <= {self._thing}:
                return self._thing
            return self._organizations[0] if len(self._organizations) == 1 and not self._thing else None
        kind = NOUN_TYPES.get(noun)
        return self._thing if self._thing and kind == self._thing.type == WORK else None

    def meet_subject(self, subject: Name) -> None:
        self._idle = 0
        if subject.type == PERSON or (not subject.type and self._may_be_a_person(subject)):
            self._person = subject
        if subject.type != PERSON:
            self._thing = subject

    def end_sentence(self, subjects: list[Name], names: list[Name], is_about_its_subject: bool) -> None:
        """A rival that the sentence brought in, or a few sentences about something else, end the thread."""
        others = [name for name in names if name not in subjects]
        people = {name for name in subjects if name.type == PERSON}
        rivals = [name for name in others if name.type == PERSON or (not name.type and self._may_be_a_person(name))]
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

    def _may_be_a_person(self, name: Name) -> bool:
        words = name.text.lower().split()
        is_plain = all(word.replace("-", "").rstrip(".").isalpha() and word not in THING_HEADS for word in words)
        return is_plain and len(words) <= 4 and not name.text.isupper() and not is_common(words[0])


def _gender(person: Name) -> str:
    first = person.text.lower().split()[0].rstrip(".")
    return "he" if first in MEN else "she" if first in WOMEN or first in ("mrs", "miss") else ""
