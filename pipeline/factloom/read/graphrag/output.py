"""Read GraphRAG's tables, and file each entity and relationship under the stretches of text that it came from."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from factloom.core.records import digest
from factloom.read.parts import BadPart, Row, Table
from factloom.text.encoding import one_line, tidy

TABLES = ("entities", "relationships", "text_units", "documents")
# What the names of the tables opened with before GraphRAG 2.
OLD_PREFIX = "create_final_"
# The columns that each table must have. A column has had each of its names in some version.
_COLUMNS: Mapping[str, Sequence[tuple[str, ...]]] = {
    "entities": [("title", "name")],
    "relationships": [("source",), ("target",)],
    "text_units": [("id",), ("text",)],
    "documents": [("id",), ("text", "raw_content")],
}
_PROBE = 60


class Entity(NamedTuple):
    """`title` is its name as GraphRAG keeps it, which is in upper case if a model extracted it."""

    title: str
    type: str = ""
    description: str = ""


class Relationship(NamedTuple):
    source: Entity
    target: Entity
    description: str
    weight: float | None


@dataclass
class Unit:
    """The stretch of a document that GraphRAG showed to its model at once, and what the model found there."""

    start: int
    end: int
    entities: list[Entity] = field(default_factory=list)
    relationships: list[Relationship] = field(default_factory=list)


@dataclass
class Text:
    """A document. Its `id` is its title where that is unique, since GraphRAG's own id changes with every edit."""

    id: str
    title: str | None
    text: str
    metadata: Mapping[str, Any] = field(default_factory=dict)
    units: list[Unit] = field(default_factory=list)


def lacking_column(name: str, table: Table) -> str | None:
    """Return a column that one of the `TABLES` must have, and this one has not."""
    return next((names[0] for names in _COLUMNS[name] if set(names).isdisjoint(table.columns)), None)


def read_output(tables: Mapping[str, Table]) -> tuple[list[Text], list[BadPart]]:
    """Return the documents, and the rows that could not be used. `tables` are named as in `TABLES`."""
    rows = {name: [r for r in tables[name].rows if isinstance(r, Row)] if name in tables else [] for name in TABLES}
    texts = _documents(rows["documents"])
    units = _units(rows["text_units"], texts)
    faults = []

    def homes(row: Row, id: str, said: str) -> list[Unit]:
        """A graph that was brought to GraphRAG may have no text, and then a row's description is its own source."""
        if found := [unit for one in dict.fromkeys(_list(row, "text_unit_ids")) for unit in units.get(one, ())]:
            return found
        return texts.setdefault(id, Text(id, None, said, units=[Unit(0, len(said))])).units

    entities: dict[str, Entity] = {}
    for row in rows["entities"]:
        entity = Entity(_line(row, "title", "name"), _line(row, "type"), _line(row, "description"))
        if not entity.title:
            faults.append(_fault("entities", row, "title"))
            continue
        entities.setdefault(entity.title, entity)
        for unit in homes(row, f"entity/{entity.title}", entity.description or entity.title):
            unit.entities.append(entity)
    for row in rows["relationships"]:
        source, target = (entities.get(name, Entity(name)) for name in (_line(row, "source"), _line(row, "target")))
        if not source.title or not target.title:
            faults.append(_fault("relationships", row, "target" if source.title else "source"))
            continue
        one = Relationship(source, target, _line(row, "description"), _weight(row))
        said = one.description or f"{source.title} is related to {target.title}."
        for unit in homes(row, f"relationship/{source.title}/{target.title}/{digest(said, length=8)}", said):
            unit.relationships.append(one)
    return list(texts.values()), faults


def _documents(rows: Sequence[Row]) -> dict[str, Text]:
    """Return the documents by GraphRAG's ids."""
    titles = Counter(title for _, title in {(_line(row, "id"), _line(row, "title")) for row in rows})
    texts = {}
    for row in rows:
        id, title, text = _line(row, "id"), _line(row, "title"), _cell(row, "text", "raw_content")
        given = next(
            (v for name in ("raw_data", "metadata", "attributes") if isinstance(v := row.fields.get(name), dict)), {}
        )
        metadata = {name: value for name, value in given.items() if value not in (None, text)}
        name = title if title and titles[title] == 1 else f"{title}/{digest(id, length=12)}".lstrip("/")
        texts[id] = Text(name, title or None, tidy(text), metadata)
    return texts


def _units(rows: Sequence[Row], texts: dict[str, Text]) -> dict[str, list[Unit]]:
    """Place each text unit in its documents. One whose document is not there becomes a document, in `texts`."""
    units: dict[str, list[Unit]] = {}
    for row in rows:
        id, said = _line(row, "id"), tidy(_cell(row, "text"))
        owners = [texts[one] for one in _list(row, "document_ids") or [_line(row, "document_id")] if one in texts]
        if not owners:
            name = f"unit/{digest(id, length=12)}"
            owners = [texts.setdefault(name, Text(name, None, said))]
        for owner in owners:
            after = owner.units[-1].start if owner.units else 0
            owner.units.append(Unit(*next(_places(said, owner.text, after), (0, len(owner.text)))))
            units.setdefault(id, []).append(owner.units[-1])
    return units


def _places(said: str, text: str, after: int) -> Iterator[tuple[int, int]]:
    """A unit may open with metadata, or be cut inside a character, so a piece of its middle is tried next."""
    for offset, length in ((0, len(said)), (len(said) // 2, _PROBE), (max(0, len(said) - _PROBE - 2), _PROBE)):
        for start in (after, 0):
            if (at := text.find(said[offset : offset + length], start)) >= 0:
                yield max(0, at - offset), at - offset + len(said)


def _fault(table: str, row: Row, column: str) -> BadPart:
    """Naming the row keeps the fault from being taken for the whole source's."""
    place = f"{table}, {row.place}, column {column}"
    return BadPart(place, "it is empty; fill it in, or delete the row", row=place)


def _cell(row: Row, *names: str) -> str:
    return next((str(row.fields[name]) for name in names if row.fields.get(name) is not None), "")


def _line(row: Row, *names: str) -> str:
    """The first versions kept the quotation marks that the model put around a name, a type or a description."""
    line = one_line(tidy(_cell(row, *names)))
    return line[1:-1].strip() if line.count('"') == 2 and line[0] == line[-1] == '"' else line


def _list(row: Row, name: str) -> list[str]:
    value = row.fields.get(name)
    return [str(item) for item in value] if isinstance(value, list) else []


def _weight(row: Row) -> float | None:
    weight = row.fields.get("weight")
    return float(weight) if isinstance(weight, int | float) and math.isfinite(weight) else None
