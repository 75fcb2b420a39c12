"""What a mapping file may say, checked."""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from factloom.core.options import Kind
from factloom.core.records import digest
from factloom.errors import did_you_mean
from factloom.read.sources import matches

ALL = "all"
# Raise it when the same mapping gives other entries, so that rows are derived again.
_VERSION = 1
PLACEHOLDER = re.compile(r"\{\{|\}\}|\{([^{}]+)\}")


def columns_in(template: str | None) -> list[str]:
    return [column for column in PLACEHOLDER.findall(template or "") if column]


def _as_written(value: Any) -> Any:
    """YAML reads an unquoted `{id}` as a mapping, and `2024` as a number."""
    if isinstance(value, dict) and list(value.values()) == [None]:
        return f"{{{next(iter(value))}}}"
    return value if value is None or isinstance(value, str | dict | list) else str(value)


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _by_name(value: Any) -> Any:
    """A list of columns stands for properties that are named after them."""
    if value == ALL or (isinstance(value, dict) and None not in value.values()):
        return value
    return {column.strip("{}"): f"{{{column.strip('{}')}}}" for column in map(str, map(_as_written, _listed(value)))}


def _markers(value: Any) -> Any:
    """YAML reads an unquoted NULL as nothing at all."""
    return [text for marker in _listed(value) for text in (("NULL", "null") if marker is None else (str(marker),))]


Template = Annotated[str, Field(min_length=1), BeforeValidator(_as_written)]
_Templates = Annotated[tuple[Template, ...], BeforeValidator(_listed)]
_Properties = Annotated[dict[str, Template] | Literal["all"], BeforeValidator(_by_name)]


class _Checked(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)


class EntityMapping(_Checked):
    """With `or_value`, a name that is a number or a date is a value, and no entity."""

    type: Template | None = None
    key: Template | None = None
    name: Template | None = None
    properties: _Properties = {}
    labels: _Templates = ()
    ref: Template | None = None
    content: Template | None = None
    aliases: _Templates = ()
    valid_from: Template | None = None
    or_value: bool = False

    @model_validator(mode="after")
    def _can_be_identified(self) -> Self:
        if not self.key and not self.name:
            raise ValueError("an entity needs a key or a name")
        if self.key and not self.type:
            raise ValueError("an entity with a key needs a type")
        if self.key and not columns_in(self.key) and not self.name:
            raise ValueError(f'the key names no column, as "{{{self.key}}}" would')
        return self

    @property
    def is_reference(self) -> bool:
        return not (self.name or self.properties or self.labels or self.ref or self.content or self.aliases)


class FactMapping(_Checked):
    """`subject` and `object` are among the table's entities. An object that is a template is a value."""

    subject: str
    relation: Template
    object: Template
    valid_from: Template | None = None
    valid_to: Template | None = None
    properties: _Properties = {}
    kind: Kind | None = None


class TableMapping(_Checked):
    """`key` tells the rows apart, where their entities do not. `date` is when a row was stated."""

    entities: dict[str, EntityMapping] = Field(min_length=1)
    types: dict[str, Literal["text", "number", "boolean", "date", "json"]] = {}
    facts: Annotated[tuple[FactMapping, ...], BeforeValidator(lambda value: _listed(value or []))] = ()
    decimal_mark: Literal[".", ","] | None = None
    missing: Annotated[tuple[str, ...], BeforeValidator(_markers)] = ()
    required: _Templates = ()
    text: Template | None = None
    key: Template | None = None
    date: Template | None = None

    @model_validator(mode="after")
    def _facts_join_entities(self) -> Self:
        for fact in self.facts:
            for end in (fact.subject, *(() if columns_in(fact.object) else [fact.object])):
                if end not in self.entities:
                    raise ValueError(
                        f"a fact names {end!r}, which is not among the entities; {did_you_mean(end, self.entities)}"
                    )
        return self

    @property
    def prose(self) -> str | None:
        """The template of the prose, which may be given as a bare column."""
        return self.text if not self.text or columns_in(self.text) else f"{{{self.text}}}"

    @cached_property
    def version(self) -> str:
        return digest(_VERSION, self.model_dump_json(exclude_defaults=True), length=16)

    @cached_property
    def columns(self) -> list[str]:
        """The columns that it takes anything from."""
        return list(dict.fromkeys(column for template in self._templates() for column in columns_in(template)))

    @cached_property
    def long_columns(self) -> set[str]:
        """Those that it reads as prose or content."""
        templates = [self.prose, *(entity.content for entity in self.entities.values())]
        return {column for template in templates for column in columns_in(template)}

    def over(self, columns: list[str]) -> Self:
        """The same mapping, with `properties: all` spelt out for a table that has these columns."""
        every = {
            column: f"{{{column}}}"
            for column in columns
            if column not in self.long_columns and not {"{", "}"} & set(column)
        }
        said = self.model_dump()
        for part in (*said["entities"].values(), *said["facts"]):
            part["properties"] = every if part["properties"] == ALL else part["properties"]
        return self.model_validate(said)

    def _templates(self) -> Iterator[str | None]:
        yield from (self.key, self.date, self.prose)
        for e in self.entities.values():
            yield from (e.type, e.key, e.name, *e.labels, e.ref, e.content, *e.aliases, e.valid_from)
            yield from named(e.properties).values()
        for fact in self.facts:
            yield from (fact.relation, fact.object, fact.valid_from, fact.valid_to, *named(fact.properties).values())


def named(properties: Mapping[str, str] | str) -> Mapping[str, str]:
    """The template of each property. `all` has none until `TableMapping.over` has spelt it out."""
    return {} if isinstance(properties, str) else properties


class TablesMapping(_Checked):
    """Each table's mapping, by a glob for its file, which `#` and a glob for its sheet or table may follow."""

    tables: dict[str, TableMapping] = Field(min_length=1)

    def for_file(self, file: str) -> dict[str, tuple[str, TableMapping]]:
        """The mappings that concern a file, by pattern, each with the glob for its sheet."""
        found = {}
        for pattern, table in self.tables.items():
            glob, _, sheet = pattern.rpartition("#")
            if pattern == file or matches(file, [pattern]):
                found[pattern] = "*", table
            elif glob and (glob == file or matches(file, [glob])):
                found[pattern] = sheet, table
        return found
