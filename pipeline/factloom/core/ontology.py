"""The ontology: which types are one kind of thing, and how relations behave."""

from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, ValidationError, field_validator, model_validator

from factloom.core.resources import first_problem, packaged, read_yaml
from factloom.errors import UsageError
from factloom.text.names import name_key, snake_case

# Before a relation's name, this says that it is read from its object to its subject, as in SPARQL.
BACKWARDS = "^"
_AUXILIARIES = frozenset({"is", "was", "are", "were", "has", "have", "had", "been", "a", "an", "the", "also"})


class Relation(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    one_at_a_time: Literal["object", "subject", "both"] | None = None
    symmetric: bool = False
    identifying: bool = False
    synonyms: tuple[str, ...] = ()
    past: tuple[str, ...] = ()
    inverses: tuple[str, ...] = ()
    words: tuple[str, ...] = ()
    between: tuple[str | None, str | None] | None = None
    synonyms_between: tuple[str, ...] = ()
    opposites: tuple[str, ...] = ()
    ends: tuple[str, ...] = ()
    starts: tuple[str, ...] = ()


class EntityType(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    synonyms: tuple[str, ...] = ()
    properties: dict[str, Literal["text", "number", "date", "boolean"]] = {}


_UNLISTED, _PROPERTY, _UNLISTED_TYPE = Relation(), Relation(one_at_a_time="object"), EntityType()


class Ontology(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    closed: bool = False
    types: dict[str, EntityType] = {}
    relations: dict[str, Relation] = {}
    aliases: dict[str, dict[str, tuple[str, ...]]] = {}

    @field_validator("types", "relations", mode="before")
    @classmethod
    def _spelt_out(cls, value: Any) -> Any:
        """A list of names stands for entries with nothing to say, and a list under a name for its synonyms."""
        entries = dict.fromkeys(map(str, value)) if isinstance(value, list) else value or {}
        if not isinstance(entries, dict):
            return value
        return {
            snake_case(str(name)): {"synonyms": e} if isinstance(e, list) else e or {} for name, e in entries.items()
        }

    @model_validator(mode="after")
    def _names_mean_one_thing(self) -> Self:
        meanings: dict[str, tuple[str, bool]] = {}
        for name, relation in self.relations.items():
            for words, is_inverse in (((name, *relation.synonyms), False), (relation.inverses, True)):
                for word in map(snake_case, words):
                    if meanings.setdefault(word, (name, is_inverse)) != (name, is_inverse):
                        raise ValueError(f"{word!r} is listed under both {meanings[word][0]} and {name}, so drop one")
        return self

    @classmethod
    def load(cls, path: Path | None = None) -> Self:
        path = path or packaged("configs") / "ontology.yaml"
        try:
            return cls.model_validate(read_yaml(path))
        except ValidationError as error:
            raise UsageError(f"{path}: {first_problem(error)}; `factloom init` writes an example") from error

    def relation(self, name: str) -> Relation:
        """A property holds one value at a time, unless it is also listed as a relation that does not."""
        return self.relations.get(name) or (_PROPERTY if name in self.properties else _UNLISTED)

    def lists(self, relation: str) -> bool:
        return relation in self.relations or relation in self.properties

    def type(self, name: str) -> EntityType:
        return self.types.get(name, _UNLISTED_TYPE)

    @cached_property
    def properties(self) -> dict[str, str]:
        return {snake_case(name): kind for type in self.types.values() for name, kind in type.properties.items()}

    def property_type(self, relation: str, subject_type: str) -> str | None:
        """The type of value that a relation takes, if it is a property of such a subject or of an untyped one."""
        if relation not in self.properties or not subject_type:
            return self.properties.get(relation)
        own = self.type(self.kind(subject_type)).properties
        return next((kind for name, kind in own.items() if snake_case(name) == relation), None)

    def typed_relation(self, name: str, subject_type: str, object_type: str) -> tuple[str, bool]:
        """What a statement means, given the types of its ends, and whether it has them the wrong way round."""
        kinds = self.kind(subject_type), self.kind(object_type)
        fitting = (self._typed_synonyms.get((name, ends)) for ends in (kinds, (None, kinds[1]), (kinds[0], None)))
        name = next(filter(None, fitting), name)
        listed, is_inverse = self.canonical_relation(name)
        expected = self.relation(listed).between
        return name, kinds[0] != kinds[1] and expected == (kinds if is_inverse else kinds[::-1])

    @cached_property
    def _typed_synonyms(self) -> dict[tuple[str, tuple[str | None, str | None] | None], str]:
        return {(word, r.between): name for name, r in self.relations.items() for word in r.synonyms_between}

    def known_name(self, name: str, type: str) -> tuple[str, str] | None:
        """The usual name and the type of a thing that `aliases` lists, unless `type` says that this is another."""
        key = name_key(name)
        known = self._known_names.get(key) or (self._known_names.get(key[:-1]) if key.endswith("ans") else None)
        return known if known and self.kind(type) in ("", self.kind(known[1])) else None

    @cached_property
    def _known_names(self) -> dict[str, tuple[str, str]]:
        return {
            name_key(alias): (name, type)
            for type, names in self.aliases.items()
            for name, aliases in names.items()
            for alias in (name, *aliases)
        }

    def guidance(self) -> str:
        """What an extraction prompt says of it."""
        lead = "Use only these" if self.closed else "Where they fit, use these"
        properties = [f"{name} ({kind})" for name, kind in self.properties.items()]
        lists = {"types": list(self.types), "relations": [*self.relations, *properties]}
        return "\n".join(f"{lead} {what}: {', '.join(names)}." for what, names in lists.items() if names)

    def canonical_relation(self, name: str, value_type: str | None = None) -> tuple[str, bool]:
        """The listed name of a relation, and whether `name` is its inverse. A value is never made a subject."""
        bare = without_auxiliaries(name)
        # "Born in 1963" is `born_on`, and "born in Oslo" is not.
        if value_type == "date" and (dated := bare.removesuffix("_in") + "_on") in self.relations:
            return dated, False
        if bare.removeprefix("has_") in self.properties:
            return bare.removeprefix("has_"), False
        listed = self._relation_names.get(bare)
        return listed if listed and not (listed[1] and value_type) else (snake_case(name), False)

    def is_plain(self, name: str) -> bool:
        """Whether a relation's name is its own canonical one, and is not listed. A large vocabulary asks this often."""
        if name not in self._plain:
            self._plain[name] = self.canonical_relation(name) == (name, False) and not self.lists(name)
        return self._plain[name]

    def is_past(self, name: str) -> bool:
        """Whether a relation's name says that it is over, as `worked_at` and `was_ceo_of` do."""
        word, listed = snake_case(name), self.canonical_relation(name)[0]
        relation = self.relation(listed)
        return word in relation.past or (word in (f"was_{listed}", f"were_{listed}") and bool(relation.one_at_a_time))

    def canonical_type(self, name: str) -> str:
        return self._type_names.get(snake_case(name), snake_case(name))

    def kind(self, type: str) -> str:
        """The listed type that `type` stands for, or "": only listed types can keep two names apart."""
        return self._type_names.get(snake_case(type), "")

    @cached_property
    def _relation_names(self) -> dict[str, tuple[str, bool]]:
        names: dict[str, tuple[str, bool]] = {}
        for name, relation in self.relations.items():
            names |= {without_auxiliaries(word): (name, True) for word in relation.inverses}
            names |= {without_auxiliaries(word): (name, False) for word in relation.synonyms}
        return names | {without_auxiliaries(name): (name, False) for name in self.relations}

    @cached_property
    def _plain(self) -> dict[str, bool]:
        return {}

    @cached_property
    def _type_names(self) -> dict[str, str]:
        synonyms = {snake_case(word): name for name, type in self.types.items() for word in type.synonyms}
        return synonyms | {snake_case(name): name for name in self.types}


def without_auxiliaries(relation: str) -> str:
    """`is_employed_by` gives `employed_by`. A lone "has" stays before a noun: `has_ceo` is not `ceo`."""
    words = snake_case(relation).split("_")
    while len(words) > 2 and words[0] in _AUXILIARIES:
        del words[0]
    return "_".join(words)
