"""The graph as typed rows of nodes and relationships, which is how Cypher, GraphML and Neo4j see it."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, timedelta
from itertools import chain
from typing import Any, NamedTuple

from factloom.core.periods import between, period_of
from factloom.core.records import EVENT, DocumentRow, EntityRow, FactRow, grouped
from factloom.graph.cluster import degrees_in
from factloom.graph.profiles import profile_of
from factloom.graph.reconcile import validity
from factloom.query.filters import read_timespan
from factloom.query.present import present_facts, properties_in, uri_of, value_of
from factloom.query.view import View, holds_in
from factloom.repository.joins import content_of
from factloom.results import Fact
from factloom.text.names import snake_case

Row = dict[str, Any]
Properties = Mapping[str, Any]
TEXT, TEXTS, WHOLE, REAL, TRUTH, DAY = "STRING", "STRING[]", "INT64", "DOUBLE", "BOOL", "DATE"

ENTITY = {
    **dict.fromkeys(("id", "name", "type", "description"), TEXT),
    "aliases": TEXTS,
    "tags": TEXTS,
    "ref": TEXT,
    "content": TEXT,
    "degree": WHOLE,
    "community": TEXT,
    "properties": TEXT,
}
VALUE = {"id": TEXT, "name": TEXT, "type": TEXT, "number": REAL}
DOCUMENT = {**dict.fromkeys(("id", "title", "date"), TEXT), "day": DAY, "source": TEXT, "uri": TEXT, "metadata": TEXT}
FACT = {
    **dict.fromkeys(("id", "relation", "status", "valid_from", "valid_to", "first_stated", "last_stated"), TEXT),
    "first_day": DAY,
    "last_day": DAY,
    "documents": TEXTS,
    "evidence": TEXT,
    "properties": TEXT,
}
# Users' properties had columns of these names first, and so keep them. See `_detail_columns`.
FACT_DETAILS = {"statement": TEXT, "kind": TEXT, "inferred": TEXTS, "end_is_limit": TRUTH}
# The keys of a relationship's ends. No property can take them, since its name is in snake case.
START, END = ":start", ":end"

_DAY_TICKS = 86_400_000_000


class Sheet(NamedTuple):
    """`extras` are the columns made from users' properties, the most used first. Rows lack those they have not.

    `details` gives the name of the column that holds each of `FACT_DETAILS`.
    """

    columns: dict[str, str]
    rows: list[Row]
    extras: dict[str, str]
    details: Mapping[str, str] = {}

    @property
    def used(self) -> dict[str, str]:
        """The columns, with those extras that some row has. The details come last."""
        names = {name for row in self.rows for name in row}
        used = self.columns | {name: kind for name, kind in self.extras.items() if name in names}
        return dict(sorted(used.items(), key=lambda column: column[0] in self.details.values()))

    @property
    def notes(self) -> list[str]:
        """A line for each detail whose usual column is a user's property."""
        moved = ((name, column) for name, column in self.details.items() if name != column)
        return [f"`{name}` is a written property here, so a fact's own {name} is `{column}`" for name, column in moved]


class FlatGraph(NamedTuple):
    """A fact with a value ends at a row of `values` that has the fact's own id."""

    entities: Sheet
    values: Sheet
    documents: Sheet
    facts: Sheet
    named_in: Sheet


def flatten(view: View) -> FlatGraph:
    every_fact, every_document = view.repo.facts.all(), view.repo.documents.all()
    rows, documents = view.keep_facts(every_fact), list(filter(view.allows, every_document))
    facts = present_facts(view, rows)
    values = ({row.relation: value_of(row)} for row in every_fact if row.value_type and row.can_hold)
    entities, details = _sheet(ENTITY, _entities(view, rows), values), _detail_columns(view, every_fact)
    return FlatGraph(
        entities,
        Sheet(VALUE, [_value(row) for row in rows if row.value_type], {}),
        _sheet(
            DOCUMENT,
            [(_document(view, row), json.loads(row.metadata)) for row in documents],
            (json.loads(row.metadata) for row in every_document),
        ),
        _sheet(
            FACT | {column: FACT_DETAILS[name] for name, column in details.items()},
            [(_fact(row, fact, details), fact.properties) for row, fact in zip(rows, facts, strict=True)],
            (json.loads(row.properties) for row in every_fact if row.properties),
        )._replace(details=details),
        _named_in(view, {row["id"] for row in entities.rows}, {row.id for row in documents}),
    )


def _detail_columns(view: View, facts: Iterable[FactRow]) -> dict[str, str]:
    """Name a column for each detail. It gets the prefix `fact_` if a direct write gave a property its name.

    A model's qualifier takes no name from a detail, so that what a document says cannot change what a query means.
    """

    def names_in(properties: str) -> set[str]:
        return set(map(snake_case, json.loads(properties))) if properties else set()

    clashing = (f.id for f in facts if any(name.endswith(tuple(FACT_DETAILS)) for name in names_in(f.properties)))
    taken = {name for row in view.repo.evidence.find(fact=clashing) if row.written for name in names_in(row.properties)}

    def free(name: str) -> str:
        return free(f"fact_{name}") if name in taken else name

    return {name: free(name) for name in FACT_DETAILS}


def _entities(view: View, facts: Sequence[FactRow]) -> list[tuple[Row, Properties]]:
    degrees, communities = degrees_in(facts), _top_communities(view)
    moment = view.at or read_timespan("now", "--at")
    held = [fact for fact in facts if fact.value_type and holds_in(fact, moment)]
    held.sort(key=lambda fact: (validity(fact).start, fact.last_stated or ""))
    values = grouped(held, lambda fact: fact.subject)

    def flat(row: EntityRow) -> tuple[Row, Properties]:
        profile, own = profile_of(row.profile), values.get(row.id, [])
        columns = {
            "id": row.id,
            "name": row.name,
            "type": row.type or None,
            "description": row.description,
            "aliases": list(row.aliases),
            "tags": profile.tags or [],
            "ref": profile.ref,
            "content": content_of(view.repo, profile) if profile.content else None,
            "degree": degrees[row.id],
            "community": communities.get(row.id),
            "properties": _json(properties_in(own)),
        }
        return columns, {fact.relation: value_of(fact) for fact in own}

    everyone = view.repo.entities.all()
    kept = {row.id for row in view.keep_entities([row for row in everyone if row.id not in degrees])} | degrees.keys()
    return [flat(row) for row in everyone if row.id in kept]


def _top_communities(view: View) -> dict[str, str]:
    rows = {row.id: row for row in view.repo.communities.all()}
    tops = {}
    for leaf in rows.values():
        top = leaf
        while top.parent in rows:
            top = rows[top.parent]
        tops.update(dict.fromkeys(leaf.entities, top.id))
    return tops


def _value(fact: FactRow) -> Row:
    number = float(fact.object) if fact.value_type == "number" else None
    return {"id": fact.id, "name": _text(value_of(fact)), "type": fact.value_type, "number": number}


def _document(view: View, row: DocumentRow) -> Row:
    day = _day(period_of(row.date).start) if row.date else None
    copied = {name: getattr(row, name) for name in ("id", "title", "date", "source", "metadata")}
    return copied | {"day": day, "uri": uri_of(view, row)}


def _fact(row: FactRow, fact: Fact, details: Mapping[str, str]) -> Row:
    # An event stays true for ever, but its last day is the one that it was given.
    period = between(row.valid_from, row.valid_to) if row.kind == EVENT else validity(row)
    copied = ("id", "relation", "status", "valid_from", "valid_to", "first_stated", "last_stated")
    return {name: getattr(fact, name) for name in copied} | {
        START: fact.subject_id,
        END: fact.object_id or fact.id,
        "first_day": _day(period.start) if row.valid_from else None,
        "last_day": _day(period.stop - 1) if row.valid_to else None,
        "documents": list(dict.fromkeys(span.document for span in fact.evidence)),
        "evidence": fact.evidence[-1].text if fact.evidence else None,
        "properties": _json(fact.properties),
        **{column: getattr(fact, name) for name, column in details.items()},
    }


def _named_in(view: View, entities: set[str], documents: set[str]) -> Sheet:
    counts = Counter[tuple[str, str]]()
    for form in view.repo.forms.all():
        if form.entity in entities and form.document in documents:
            counts[form.entity, form.document] += form.mentions
    rows = [{START: entity, END: document, "mentions": count} for (entity, document), count in counts.items()]
    return Sheet({"mentions": WHOLE}, rows, {})


def _sheet(columns: dict[str, str], rows: Sequence[tuple[Row, Properties]], unfiltered: Iterable[Properties]) -> Sheet:
    """The unfiltered properties have a say in the columns, so that a filter cannot make a sound query fail."""

    def cells(properties: Properties) -> list[tuple[str, Any]]:
        """Names that give one column, as "C++" and "C#" do, are numbered."""
        named = [name for name in sorted(properties) if properties[name] is not None and snake_case(name)]
        return [
            (f"{column}_{number}" if number > 1 else column, properties[name])
            for column, names in grouped(named, lambda name: _column(name, columns)).items()
            for number, name in enumerate(names, 1)
        ]

    filled = [(row, name, value) for row, properties in rows for name, value in cells(properties)]
    known = grouped([*(cell[1:] for cell in filled), *chain(*map(cells, unfiltered))], lambda cell: cell[0])
    uses = Counter(name for _, name, _ in filled)
    extras = {name: _kind(v for _, v in known[name]) for name in sorted(known, key=lambda name: (-uses[name], name))}
    for row, name, value in filled:
        row[name] = _text(value) if extras[name] == TEXT else float(value) if extras[name] == REAL else value
    return Sheet(columns, [row for row, _ in rows], extras)


def _column(name: str, taken: Mapping[str, str]) -> str:
    name = snake_case(name)
    return f"own_{name}" if name in taken or name == "label" else name


def _kind(values: Iterable[object]) -> str:
    """A column has one type, so a property whose values differ in type is text."""
    kinds = set(map(_kind_of, values))
    return kinds.pop() if len(kinds) == 1 else REAL if kinds == {WHOLE, REAL} else TEXT


def _kind_of(value: object) -> str:
    if isinstance(value, list):
        return TEXTS if all(isinstance(item, str) for item in value) else TEXT
    if type(value) is int:
        return WHOLE if abs(value) < 2**63 else TEXT
    return TRUTH if isinstance(value, bool) else REAL if isinstance(value, float) else TEXT


def _day(ticks: int) -> date:
    return date.min + timedelta(days=max(0, ticks) // _DAY_TICKS)


def _text(value: object) -> str:
    return value if isinstance(value, str) else _json(value)


def _json(value: object) -> str:
    return json.dumps(value, sort_keys=True, ensure_ascii=False)
