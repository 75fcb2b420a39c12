"""Relation alignment: which names are one relation, and how each relation behaves.

Three things join names, and each outranks the next: the ontology, the rules for tenses and `_by`, and a model's
verdicts. The result depends on the set of live names and verdicts alone, and not on the order in which they came.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from operator import attrgetter
from typing import NamedTuple

from factloom.core.caches import cached_property, shared_cache
from factloom.core.ontology import BACKWARDS, Ontology, without_auxiliaries
from factloom.core.records import AlignmentRow, digest, grouped
from factloom.text.names import snake_case

_INFLECTED = re.compile(r"([a-z]{2,}?)(?:ies|ied|es|ed|(?<![sui])s)")
_EFFECTS = attrgetter("one_at_a_time", "ends", "starts", "opposites", "ended_by")
_OTHER_SIDE = {"subject": "object", "object": "subject", "both": "both"}


class Directed(NamedTuple):
    """A relation's name or its mark, read forwards or backwards."""

    name: str
    is_inverse: bool = False

    @classmethod
    def parse(cls, text: str) -> "Directed":
        return cls(text.removeprefix(BACKWARDS), text.startswith(BACKWARDS))

    def turned(self, is_inverse: bool) -> "Directed":
        return Directed(self.name, not self.is_inverse) if is_inverse else self

    def __str__(self) -> str:
        return BACKWARDS * self.is_inverse + self.name


class Behaviour(NamedTuple):
    """What a statement on a relation does to other facts. The last three concern the same two things."""

    one_at_a_time: str | None = None
    symmetric: bool = False
    has_interims: bool = False
    ends: frozenset[Directed] = frozenset()
    starts: frozenset[Directed] = frozenset()
    opposites: frozenset[Directed] = frozenset()


@shared_cache(100_000)
def mark_of(name: str) -> Directed:
    """What `supplies`, `supplied` and `supplied_by` have in common. It is a hash, so a purge has no name to erase."""
    verb, *rest = without_auxiliaries(name).split("_")
    is_passive = rest[-1:] == ["by"] and not verb.endswith("s")
    if inflected := _INFLECTED.fullmatch(verb):
        # The sign keeps `founded` from `found`.
        verb = re.sub(r"(.)\1$", r"\1", inflected[1].removesuffix("y")) + "+"
    return Directed(digest(verb, *(rest[:-1] if is_passive else rest), length=16), is_passive)


class Groups:
    """Marks that are joined, each forwards or backwards. A group holds at most one relation of the ontology."""

    def __init__(self, ontology: Ontology) -> None:
        self._parent: dict[str, Directed] = {}
        self.listed: dict[str, Directed] = {}
        for name in (*ontology.relations, *ontology.properties):
            self.listed.setdefault(mark_of(name).name, Directed(name, mark_of(name).is_inverse))
        for name, relation in ontology.relations.items():
            for words, is_inverse in ((relation.synonyms, False), (relation.inverses, True)):
                for word in words:
                    self.join(mark_of(word), mark_of(name).turned(is_inverse))

    def root(self, mark: Directed) -> Directed:
        while parent := self._parent.get(mark.name):
            mark = parent.turned(mark.is_inverse)
        return mark

    def join(self, one: Directed, other: Directed) -> bool:
        """False if the two are joined already, which makes a cycle, or are two relations of the ontology."""
        child, parent = sorted((self.root(one), self.root(other)), key=lambda root: root.name in self.listed)
        if child.name == parent.name or child.name in self.listed:
            return False
        self._parent[child.name] = parent.turned(child.is_inverse)
        return True


class Vocabulary:
    """The ontology's relations, with the names that the live documents use aligned to them and to each other.

    `live` holds each name that an extractor gave, with whether a statement on it speaks of an interim holder.
    """

    def __init__(
        self, ontology: Ontology, live: Mapping[str, bool] = {}, alignments: Iterable[AlignmentRow] = ()
    ) -> None:
        self.ontology, self.live = ontology, live
        self.groups = Groups(ontology)
        verdicts = sorted(alignments, key=attrgetter("mark"))
        for row in (row for row in verdicts if row.same_as):
            self.groups.join(Directed(row.mark), Directed.parse(row.same_as))
        self._names = dict(self.groups.listed)
        roots = {name: self.groups.root(mark_of(name)) for name in sorted(live)}
        for name, root in roots.items():
            if root.name not in self._names:
                self._names[root.name] = Directed(name, root.is_inverse)
        self._renamed = {
            name: self._names[root.name].turned(root.is_inverse) if ontology.is_plain(name) else self.meaning(name)
            for name, root in roots.items()
        }
        self._behaviours = self._learned([row for row in verdicts if not row.same_as and any(_EFFECTS(row))])

    def meaning(self, name: str, value_type: str | None = None) -> Directed:
        """The relation that an extracted name stands for. A value is never made a subject."""
        listed = Directed(*self.ontology.canonical_relation(name, value_type))
        if self.ontology.lists(listed.name):
            return listed
        found = self.named(mark_of(listed.name))
        return found if found and not (found.is_inverse and value_type) else listed

    def named(self, mark: Directed) -> Directed | None:
        """The relation that a mark belongs to, unless none of that group's names is in use."""
        root = self.groups.root(mark)
        return self._names[root.name].turned(root.is_inverse) if root.name in self._names else None

    def readings(self, name: str) -> set[Directed]:
        """All that a name in a filter or a query may mean: any member of a relation, or its `_by` form."""
        word = snake_case(name)
        typed = {Directed(listed) for listed, r in self.ontology.relations.items() if word in r.synonyms_between}
        plain, _ = without_modifiers(word)
        found = self.meaning(plain)
        if word.endswith("_by") and found.name == word and word not in self.live:
            return {Directed(word), *(reading.turned(True) for reading in self.readings(word.removesuffix("_by")))}
        return {found, *typed}

    @property
    def relations(self) -> set[str]:
        """Those that the live names stand for."""
        return {meaning.name for meaning in self._renamed.values()}

    def members(self, relation: str) -> list[str]:
        return self._members.get(relation, [])

    def behaviour(self, relation: str) -> Behaviour:
        return self._behaviours.get(relation, _PLAIN)

    def differences(self, other: "Vocabulary") -> set[str]:
        """The names whose statements mean or do something else under the other vocabulary."""
        if self is other:
            return set()
        if self.ontology != other.ontology:
            names = {*self.live, *other.live, *self._behaviours, *other._behaviours}
        else:
            # Comparing every name in full would make each new one cost as much as the whole vocabulary.
            changed = {name for name, _ in self._behaviours.items() ^ other._behaviours.items()}
            names = changed.union(name for name, _ in self._renamed.items() ^ other._renamed.items())
            names.update(name for name, meaning in self._renamed.items() if meaning.name in changed)
        return {name for name in names if self._treatment(name) != other._treatment(name)}

    @cached_property
    def _members(self) -> dict[str, list[str]]:
        return grouped(sorted(self.live), lambda name: self._renamed[name].name)

    def _treatment(self, name: str) -> tuple[object, ...]:
        meaning = self._renamed.get(name) or self.meaning(name)
        behaviour = self.behaviour(meaning.name)
        # An ending is filed by its state's pair of ends, whose order a symmetric state ignores.
        return (
            meaning,
            behaviour,
            self.behaviour(name),
            [self.behaviour(s.name).symmetric for s in sorted(behaviour.ends)],
        )

    def _learned(self, verdicts: Iterable[AlignmentRow]) -> dict[str, Behaviour]:
        links: dict[str, dict[str, set[Directed]]] = defaultdict(lambda: defaultdict(set))
        sides: dict[str, str | None] = {}

        def link(how: str, one: Directed | None, other: Directed | None) -> None:
            if one and other and one.name != other.name:
                links[one.name][how].add(other.turned(one.is_inverse))
                if how == "opposites":
                    links[other.name][how].add(one.turned(other.is_inverse))

        for name, relation in self.ontology.relations.items():
            for how in ("ends", "starts", "opposites"):
                for other in map(Directed.parse, getattr(relation, how)):
                    link(how, Directed(name), self.meaning(other.name).turned(other.is_inverse))
        for row in verdicts:
            if (own := self.named(Directed(row.mark))) and not self.ontology.lists(own.name):
                # A group has at most one such verdict, since each of its others joins two marks.
                sides[own.name] = _OTHER_SIDE.get(row.one_at_a_time) if own.is_inverse else row.one_at_a_time or None
                for how, marks in (("ends", row.ends), ("starts", row.starts), ("opposites", row.opposites)):
                    for mark in marks:
                        link(how, own, self.named(Directed.parse(mark)))
                for mark in row.ended_by:
                    link("ends", self.named(Directed.parse(mark)), own)
        interims = {self._renamed[name].name for name, has_interims in self.live.items() if has_interims}

        def behaviour(name: str) -> Behaviour:
            listed = self.ontology.relation(name)
            found = {how: frozenset(others) for how, others in links.get(name, {}).items()}
            return Behaviour(sides.get(name, listed.one_at_a_time), listed.symmetric, name in interims, **found)

        return {
            n: behaviour(n) for n in {*self.ontology.relations, *self.ontology.properties, *links, *sides, *interims}
        }


_PLAIN = Behaviour()

INTERIM, FORMER = "interim", "former"
_MODIFIER = re.compile(
    r"(?:^|(?<=_))(interim|acting|former|formerly|ex)_(?!(?:as|by|for|in|of|officio|on|to|with)(?:_|$))"
)


def without_modifiers(name: str) -> tuple[str, set[str]]:
    """`former_acting_ceo_of` gives `ceo_of`, with FORMER and INTERIM."""
    found = {INTERIM if word in ("interim", "acting") else FORMER for word in _MODIFIER.findall(name)}
    return _MODIFIER.sub("", name) if found else name, found
