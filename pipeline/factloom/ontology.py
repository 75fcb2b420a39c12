"""The ontology: which types are one kind of thing, and how relations behave."""

from functools import cached_property
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from factloom.errors import UsageError
from factloom.resources import first_problem, packaged, read_yaml
from factloom.text.names import snake_case

_AUXILIARIES = frozenset({"is", "was", "are", "were", "has", "have", "had", "been", "a", "an", "the", "also"})


class Relation(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    one_at_a_time: Literal["object", "subject", "both"] | None = None
    symmetric: bool = False
    identifying: bool = False
    synonyms: tuple[str, ...] = ()
    inverses: tuple[str, ...] = ()

    @property
    def binds_its_object(self) -> bool:
        """Whether facts that share only an object can agree or be rivals."""
        return self.symmetric or self.one_at_a_time in ("subject", "both")


_UNLISTED = Relation()


class Ontology(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    types: dict[str, tuple[str, ...]] = {}
    relations: dict[str, Relation] = {}

    @classmethod
    def load(cls, path: Path | None = None) -> Self:
        path = path or packaged("configs") / "ontology.yaml"
        try:
            return cls.model_validate(read_yaml(path))
        except ValidationError as error:
            raise UsageError(f"{path}: {first_problem(error)}; `factloom init` writes an example") from error

    def relation(self, name: str) -> Relation:
        return self.relations.get(name, _UNLISTED)

    def canonical_relation(self, name: str, value_type: str | None = None) -> tuple[str, bool]:
        """The listed name of a relation, and whether `name` is its inverse. A value is never made a subject."""
        bare = _without_auxiliaries(name)
        # "Born in 1963" is `born_on`, and "born in Oslo" is not.
        if value_type == "date" and (dated := bare.removesuffix("_in") + "_on") in self.relations:
            return dated, False
        listed = self._relation_names.get(bare)
        return listed if listed and not (listed[1] and value_type) else (snake_case(name), False)

    def canonical_type(self, name: str) -> str:
        return self._type_names.get(snake_case(name), snake_case(name))

    def kind(self, type: str) -> str:
        """The listed type that `type` stands for, or "": only listed types can keep two names apart."""
        return self._type_names.get(snake_case(type), "")

    @cached_property
    def _relation_names(self) -> dict[str, tuple[str, bool]]:
        names: dict[str, tuple[str, bool]] = {}
        for name, relation in self.relations.items():
            names |= {_without_auxiliaries(word): (name, True) for word in relation.inverses}
            names |= {_without_auxiliaries(word): (name, False) for word in relation.synonyms}
        return names | {_without_auxiliaries(name): (name, False) for name in self.relations}

    @cached_property
    def _type_names(self) -> dict[str, str]:
        synonyms = {snake_case(word): name for name, words in self.types.items() for word in words}
        return synonyms | {snake_case(name): name for name in self.types}


def _without_auxiliaries(relation: str) -> str:
    """`is_employed_by` gives `employed_by`. A lone "has" stays before a noun: `has_ceo` is not `ceo`."""
    words = snake_case(relation).split("_")
    while len(words) > 2 and words[0] in _AUXILIARIES:
        del words[0]
    return "_".join(words)
