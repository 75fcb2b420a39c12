"""A mapped row as a document: a text that reads well, with the names and facts that its cells give."""

import json
import re
from typing import NamedTuple

from factloom.core.periods import period_of
from factloom.core.records import digest, place_mark
from factloom.extract.findings import Findings, FoundFact, FoundName, Name, Prepared, Value
from factloom.extract.values import as_value
from factloom.graph.profiles import UNDATED, Profile
from factloom.graph.wording import quotation
from factloom.read.mapping.cells import CellError, Cells
from factloom.read.mapping.schema import EntityMapping, FactMapping, TableMapping, columns_in, named
from factloom.text.encoding import one_line
from factloom.text.names import keyed_name, snake_case
from factloom.text.subjects import without_codes

Span = tuple[int, int]

_LONGEST_NAME = 500
_LONGEST_GIST = 240
_WORDS = re.compile(r"[^\W\d_]{3}")


class Thing(NamedTuple):
    """One of a row's entities. `name` is "" where the row gives none."""

    mapping: EntityMapping
    type: str
    key: str
    name: str

    @property
    def shown(self) -> str:
        return self.name or f"{self.type} {self.key}"

    @property
    def stored(self) -> Name:
        return Name(keyed_name(self.type, self.key) if self.key else self.name, self.type)


def things_in(mapping: TableMapping, cells: Cells) -> dict[str, Thing]:
    """The row's entities by their roles, less those whose key or name is missing."""
    things = {}
    for role, entity in mapping.entities.items():
        type, key = one_line(cells.fill(entity.type)), cells.key(entity.key)
        name = one_line(cells.fill(entity.name, in_part=True))
        if key and type if entity.key else name:
            things[role] = Thing(entity, type, key, name)
    return things


class Page:
    """The text lists the cells as `column: value` lines, between a title and any prose and content.

    With no `document` to belong to, the cells are only checked and the text is made, which takes half the time.
    """

    def __init__(self, mapping: TableMapping, cells: Cells, document: str = "") -> None:
        self._mapping, self._cells, self._document = mapping, cells, document
        self._things = things_in(mapping, cells)
        self._values = {role: value for role, thing in self._things.items() if (value := _as_value(thing))}
        self._findings = Findings()
        self._spans: dict[str, Span] = {}
        self._check()
        links = [fact for fact in mapping.facts if self._is_stated(fact)]
        first = next(iter(self._things.values()))
        is_about_first = (
            not links or bool(first.mapping.properties) or bool(first.key and not first.mapping.is_reference)
        )
        self.title = first.shown if is_about_first else self._worded(links[0], by_type=False)
        self.text = self.title + (f" ({first.type})" if is_about_first and first.name and first.type else "")
        self._title_span = 0, len(first.shown)
        for column, text in cells.texts.items():
            if column not in mapping.long_columns:
                self._spans[f"{{{column}}}"] = self._line(column, text)
        names = {
            role: self._name_spans(role, is_about_first and thing is first) for role, thing in self._things.items()
        }
        for thing in self._things.values():
            self._state_properties(thing)
        for fact in links:
            self._state(fact, names)
        self._listed = len(self.text)
        self.prose = self._paragraph(mapping.prose)
        for role, thing in self._things.items():
            if role not in self._values:
                self._mention(thing, names[role])
        self._lead = f"{first.name} {first.type}".strip() if is_about_first else self._worded(links[0], by_type=True)
        self._is_about_first = is_about_first

    def prepared(self) -> Prepared:
        """A row that only joins others is known by its relation, so that a long list of such rows shares one vector."""
        texts = (text for column, text in self._cells.texts.items() if column not in self._mapping.long_columns)
        wordy = (text for text in texts if self._is_about_first and _is_wordy(text) and text not in self._lead)
        gist = (without_codes(", ".join([self._lead, *wordy])) or self._lead)[:_LONGEST_GIST]
        return Prepared(self._findings, self._listed, self.prose, gist)

    def _check(self) -> None:
        mapping, cells = self._mapping, self._cells
        role, first = next(iter(mapping.entities.items()))
        wanted = [
            *mapping.required,
            *([] if role in self._things else columns_in(first.key or first.name) + columns_in(first.type)),
        ]
        is_idle = all(thing.mapping.is_reference for thing in self._things.values()) and not cells.fill(mapping.prose)
        if is_idle and mapping.facts and not any(map(self._is_stated, mapping.facts)):
            wanted += [
                column for entity in mapping.entities.values() for column in columns_in(entity.key or entity.name)
            ]
        for column in (column for column in wanted if column not in cells.texts):
            raise CellError(column, "it is empty, and the row says nothing without it; fill it in")
        for thing in (thing for thing in self._things.values() if len(thing.shown) > _LONGEST_NAME):
            column = next(iter(columns_in(thing.mapping.name or thing.mapping.key)), "")
            raise CellError(column, f"a name may have {_LONGEST_NAME} characters; shorten it, or map it as content")

    def _is_stated(self, fact: FactMapping) -> bool:
        has_object = fact.object in self._things or (
            fact.object not in self._mapping.entities and self._cells.fill(fact.object)
        )
        return bool(fact.subject in self._things and has_object and self._cells.fill(fact.relation))

    def _worded(self, fact: FactMapping, *, by_type: bool) -> str:
        def shown(end: str) -> str:
            thing = self._things.get(end)
            return (
                ((thing.name or thing.type) if by_type else thing.shown) if thing else quotation(self._cells.fill(end))
            )

        return one_line(
            f"{shown(fact.subject)} {self._cells.fill(fact.relation).replace('_', ' ')} {shown(fact.object)}"
        )

    def _line(self, label: str, text: str) -> Span:
        self.text += f"\n{one_line(label)}: {(line := one_line(text))}"
        return len(self.text) - len(line), len(self.text)

    def _span(self, template: str, label: str) -> Span:
        """A template that is more than one cell gets a line of its own."""
        if template not in self._spans:
            self._spans[template] = self._line(label, self._cells.fill(template, in_part=True))
        return self._spans[template]

    def _whole_line(self, span: Span) -> Span:
        """A cell is quoted with its column's name, without which "18" would say nothing."""
        return self.text.rfind("\n", 0, span[0]) + 1, span[1]

    def _paragraph(self, template: str | None) -> Span | None:
        if not (text := self._cells.fill(template, in_part=True)):
            return None
        if not self.text.endswith(f"\n\n{text}"):
            self.text += f"\n\n{text}"
        return len(self.text) - len(text), len(self.text)

    def _name_spans(self, role: str, is_title: bool) -> list[Span]:
        """Where the row names a thing, and then where it gives each alias."""
        entity, thing = self._things[role].mapping, self._things[role]
        template = (entity.name if thing.name else entity.key) or ""
        own = self._title_span if is_title and template not in self._spans else self._span(template, role)
        aliases = (
            self._spans[template]
            if template in self._spans and self._cells.items(template) == [one_line(self._cells.fill(template))]
            else self._line("also called", alias)
            for template in entity.aliases
            for alias in self._cells.items(template)
        )
        return [own, *aliases]

    def _mention(self, thing: Thing, spans: list[Span]) -> None:
        entity, cells = thing.mapping, self._cells
        content = self._paragraph(entity.content)
        if entity.is_reference or not self._document:
            self._findings.names.append(FoundName(*spans[0], thing.stored))
            return
        profile = Profile(
            at=cells.date(entity.valid_from) or UNDATED,
            name=thing.shown if thing.key else None,
            type=thing.type or None,
            description=content and quotation(self.text[slice(*content)]),
            content=content and (self._document, *content),
            ref=one_line(cells.fill(entity.ref)) or None,
            labels=[label for template in entity.labels for label in cells.items(template)] or None,
            is_nameless=not thing.name if thing.key else None,
            is_mapped=True,
        )
        # Rows that spell a name alike mean one thing, even by a name as vague as "Kim".
        anchor = "" if thing.key else place_mark(f"{snake_case(thing.type)} {thing.name.casefold()}")
        packed = profile.packed()
        self._findings.names += [FoundName(*span, thing.stored, anchor=anchor, profile=packed) for span in spans]

    def _state_properties(self, thing: Thing) -> None:
        start = self._cells.date(thing.mapping.valid_from)
        for name, template in named(thing.mapping.properties).items():
            is_plain = template in self._spans and template[1:-1] not in self._mapping.types
            if (self._document or not is_plain) and (value := self._cells.value(template)):
                begin, stop = self._whole_line(self._span(template, name))
                said = begin, stop, thing.stored, name, value, start, None, False, bool(start)
                self._findings.facts.append(FoundFact(*said, is_verbatim=True))

    def _state(self, fact: FactMapping, names: dict[str, list[Span]]) -> None:
        cells = self._cells
        start, end = cells.date(fact.valid_from), cells.date(fact.valid_to)
        if start and end and period_of(end).precedes(period_of(start)):
            raise CellError(
                next(iter(columns_in(fact.valid_to)), ""), f"{end} is before the start, {start}; correct it"
            )
        relation = one_line(cells.fill(fact.relation))
        target: Name | Value | None
        if fact.object in self._things:
            target = self._values.get(fact.object) or self._things[fact.object].stored
            # The cell that says who the other end is: not the row's own key, unless the row is only a link.
            span = names[fact.subject if names[fact.object] is next(iter(names.values())) else fact.object][0]
        else:
            target, span = cells.value(fact.object), self._span(fact.object, relation)
        if target:
            properties = (
                json.dumps(found, ensure_ascii=False) if (found := cells.properties(named(fact.properties))) else ""
            )
            begin, stop = self._whole_line(span)
            said = (
                begin,
                stop,
                self._things[fact.subject].stored,
                relation,
                target,
                start,
                end,
                False,
                False,
                properties,
            )
            instance = properties and digest(properties, length=12)
            self._findings.facts.append(FoundFact(*said, kind=fact.kind or "", is_verbatim=True, instance=instance))


def _as_value(thing: Thing) -> Value | None:
    value = as_value(thing.name) if thing.mapping.or_value and not thing.key else None
    is_code = value and value.type == "number" and re.match(r"0\d", thing.name)
    return Value(thing.name, "text") if is_code else value if value and value.type != "text" else None


def _is_wordy(text: str) -> bool:
    return bool(_WORDS.search(text)) and sum(map(str.isdecimal, text)) < len(text) / 3
