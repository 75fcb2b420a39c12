"""What the names in a write mean: entities that the index holds, or that the same write has made."""

from collections import defaultdict
from typing import NamedTuple

from factloom.core.ontology import Ontology
from factloom.core.records import EntityRow, place_mark
from factloom.extract.findings import Name
from factloom.graph.forms import PERSON, SET_APART
from factloom.graph.profiles import profile_of
from factloom.query.names import ambiguous, described, entities_named, entity_by_id
from factloom.repository.joins import anchor_of
from factloom.repository.tables import Repository
from factloom.text.names import name_key, split_qualifier
from factloom.text.terms import fold


class Meaning(NamedTuple):
    """`name` and `anchor` are what a mention stores. `shown` is the name that people see."""

    name: Name
    anchor: str
    shown: str
    type: str
    is_type_written: bool = False
    ref: str | None = None
    entity: EntityRow | None = None
    is_new: bool = False

    @property
    def identity(self) -> object:
        return self.entity.id if self.entity else (self.name.text, self.anchor)


def told_apart(target: Meaning, subject: Meaning) -> Meaning:
    """A fact's object, under a name that keeps it from a subject which is its namesake."""
    if target.identity == subject.identity:
        return subject
    is_namesake = name_key(target.name.text) == name_key(subject.name.text)
    return (
        target._replace(name=target.name._replace(text=f"{target.shown} ({SET_APART}other)")) if is_namesake else target
    )


class Meanings:
    def __init__(self, repo: Repository, ontology: Ontology) -> None:
        self._repo, self._ontology = repo, ontology
        self._by_key: dict[str, list[Meaning]] = defaultdict(list)
        self._by_part: dict[str, list[Meaning]] = defaultdict(list)
        self._by_ref: dict[str, Meaning] = {}

    def by_id(self, id: str) -> Meaning | None:
        entity = None if id in self._by_ref else entity_by_id(self._repo, id)
        return self._stored(entity) if entity else self._by_ref.get(id)

    def of(self, text: str, type: str, place: str, ref: str | None = None) -> Meaning:
        """The one thing that a name can mean, else a new thing whose first mention is in `place`."""
        if found := self.by_id(text):
            return found
        namesakes = self._named(text)
        possible = [m for m in namesakes if self._fits(m, text, type) and not (ref and m.ref)]
        possible = [m for m in possible if type and m.type == type] or possible
        if len(possible) == 1:
            return possible[0]
        if possible and not ref:
            raise ambiguous(text, [described(m.entity) if m.entity else f"the new {m.name.text}" for m in possible])
        # A qualifier keeps a new thing apart from its namesakes.
        is_taken = any(name_key(m.name.text) == name_key(text) for m in namesakes) and not split_qualifier(text)[1]
        qualifier = SET_APART + place_mark(ref)[:6] if ref else type
        name = Name(f"{text} ({qualifier})" if is_taken else text, type)
        return Meaning(name, place_mark(place), text, type, bool(type), ref, is_new=True)

    def note(self, meaning: Meaning, aliases: list[str]) -> None:
        """Let the rest of the write use these names for it."""
        known = meaning._replace(is_new=False)
        for name in (meaning.shown, *aliases):
            others = [other for other in self._by_key[name_key(name)] if other.identity != meaning.identity]
            self._by_key[name_key(name)] = [*others, known]
        words = name_key(meaning.shown).split()
        if meaning.is_new and self._ontology.kind(meaning.type) == PERSON and len(words) > 1:
            for word in {words[0], words[-1]}:
                self._by_part[word].append(known)
        if meaning.ref:
            self._by_ref[meaning.ref] = known

    def _named(self, text: str) -> list[Meaning]:
        key = name_key(text)
        stored = entities_named(self._repo, text)
        if made := self._by_key.get(key, []):
            stored = [entity for entity in stored if key in entity.keys]
        found = {meaning.identity: meaning for meaning in (*map(self._stored, stored), *made)}
        return list(found.values()) or self._by_part.get(key, [])

    def _fits(self, meaning: Meaning, text: str, type: str) -> bool:
        if qualifier := fold(split_qualifier(text)[1]):
            spellings = (meaning.shown, meaning.name.text, *(meaning.entity.aliases if meaning.entity else ()))
            is_acronym = split_qualifier(text)[1].isupper()
            if not is_acronym and qualifier != meaning.type and fold(text) not in map(fold, spellings):
                return False
        if not type or not meaning.type or type == meaning.type:
            return True
        # An extractor's type gives way to a written one, unless the ontology keeps the two apart.
        return not meaning.is_type_written and not (self._ontology.kind(type) and self._ontology.kind(meaning.type))

    def _stored(self, entity: EntityRow) -> Meaning:
        profile = profile_of(entity.profile)
        name, anchor = anchor_of(self._repo, entity)
        type = self._ontology.canonical_type(entity.type)
        return Meaning(name, anchor, entity.name, type, bool(profile.type), profile.ref, entity)
