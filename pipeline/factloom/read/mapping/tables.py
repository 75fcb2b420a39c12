"""A table under its mapping: a document for each row, with an id that lasts through edits, or the row's fault."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import partial
from typing import NamedTuple

from factloom.core.records import digest
from factloom.errors import did_you_mean
from factloom.extract.findings import Prepared
from factloom.read.mapping.cells import CellError, Cells, Conventions
from factloom.read.mapping.page import Page, things_in
from factloom.read.mapping.schema import TableMapping, columns_in, named
from factloom.read.parts import BadPart, Mapped, Part, Reference, Row, Table
from factloom.text.encoding import one_line

# By pattern: a glob for a file's sheets or tables, and their mapping, which a built-in one makes from their columns.
Mappings = dict[str, tuple[str, TableMapping | Callable[[list[str]], TableMapping]]]


@dataclass
class MappedFile:
    """`defined` holds the type and key of each entity that a row defines, a faulty one too."""

    parts: list[Part | BadPart] = field(default_factory=list)
    defined: set[tuple[str, str]] = field(default_factory=set)


class _Read(NamedTuple):
    """A row, with all that may tell it from the others, from the most lasting part on."""

    place: str
    identity: tuple[str, ...]
    outcome: Part | BadPart


def map_tables(tables: Sequence[Table], mappings: Mappings, date_order: str | None) -> MappedFile:
    """A table is read by the first of the mappings that fits it."""
    found, used = MappedFile(), set()
    for table in tables:
        fitting = [p for p, (glob, _) in mappings.items() if glob == table.name or fnmatchcase(table.name, glob)]
        used.update(fitting)
        if fitting and table.rows:
            glob, given = mappings[fitting[0]]
            mapping = given if isinstance(given, TableMapping) else given(table.columns)
            # The rows of a lone sheet keep their ids when another is added, or when it is saved as CSV.
            prefix = f"{table.name}/" if table.name and (glob != "*" or table is not tables[0]) else ""
            found.parts += _map_table(table, mapping, prefix, date_order, found.defined)
    for pattern in (pattern for pattern in mappings if pattern not in used and mappings[pattern][0] != "*"):
        found.parts.append(
            BadPart("", f"it has no sheet or table {mappings[pattern][0]!r}; correct {pattern!r} in the mapping")
        )
    return found


def _map_table(
    table: Table, mapping: TableMapping, prefix: str, date_order: str | None, defined: set[tuple[str, str]]
) -> list[Part | BadPart]:
    if unknown := [
        c for c in dict.fromkeys([*mapping.columns, *mapping.types, *mapping.required]) if c not in table.columns
    ]:
        cause = f"the mapping names it, but the table has no such column; {did_you_mean(unknown[0], table.columns)}"
        return [BadPart(_in_column(table.header, unknown[0]), cause)]
    if bare := [entity.name for entity in mapping.entities.values() if entity.name in table.columns]:
        return [BadPart(table.header, f'every row would be named {bare[0]!r}; write "{{{bare[0]}}}" for the column')]
    version, mapping = mapping.version, mapping.over(table.columns)
    rows = [row for row in table.rows if isinstance(row, Row)]
    conventions = Conventions.of(mapping, rows, date_order)
    version = digest(version, *conventions, length=16)
    columns = [column for column in table.columns if column in mapping.columns or column in mapping.required]
    read = _without_duplicates(
        mapping, [(row, Cells(mapping, conventions, columns, row)) for row in rows], version, defined
    )
    return [*(row for row in table.rows if isinstance(row, BadPart)), *_identified(list(read), prefix)]


def _without_duplicates(
    mapping: TableMapping, rows: Sequence[tuple[Row, Cells]], version: str, defined: set[tuple[str, str]]
) -> Iterator[_Read]:
    """A row may repeat an entity to say more about it, but may not describe it otherwise, or repeat a whole row."""
    role, first = next(iter(mapping.entities.items()))
    described: dict[object, tuple[str, str]] = {}
    for row, cells in rows:
        things = things_in(mapping, cells)
        defined.update(
            (thing.type, thing.key) for thing in things.values() if thing.key and not thing.mapping.is_reference
        )
        identity = _identity(mapping, cells)
        try:
            outcome = BadPart(row.place, row.fault) if row.fault else _part(mapping, cells, row.place, version)
        except CellError as error:
            outcome = BadPart(_in_column(row.place, error.column), str(error))
        if isinstance(outcome, Part):
            checks: list[tuple[object, str, str | None]] = [
                (digest(outcome.text), "", mapping.key or first.key or first.name)
            ]
            if mapping.key:
                checks.append((identity, row.place, mapping.key))
            elif first.key and not first.is_reference:
                said = digest(things[role].name, *map(cells.fill, (*named(first.properties).values(), first.content)))
                checks.append(((things[role].stored, cells.fill(first.valid_from)), said, first.key))
            for subject, said, template in reversed(checks):
                place, earlier = described.setdefault(subject, (row.place, said))
                if place != row.place and (earlier != said or not said):
                    cause = f"the key {cells.key(template)!r} is also that of {place}; give each row its own"
                    cause = (
                        cause
                        if said or (first.key and not first.is_reference)
                        else f"it repeats {place}; remove one of the two"
                    )
                    outcome = BadPart(_in_column(row.place, next(iter(columns_in(template)), "")), cause)
                    break
        yield _Read(row.place, identity, outcome)


def _identity(mapping: TableMapping, cells: Cells) -> tuple[str, ...]:
    if mapping.key:
        return (cells.key(mapping.key),)
    first, *others = mapping.entities.values()
    templates = [
        first.key or first.name,
        first.valid_from,
        *(f.relation for f in mapping.facts if columns_in(f.relation)),
    ]
    templates += [*(entity.key or entity.name for entity in others), *(fact.valid_from for fact in mapping.facts)]
    return tuple(
        cells.key(template) or one_line(cells.fill(template, in_part=True)) for template in templates if template
    )


def _identified(rows: Sequence[_Read], prefix: str) -> Iterator[Part | BadPart]:
    """A row's id is as much of its identity as tells the table's rows apart, so that the rest can be edited."""
    good = [row.identity for row in rows if isinstance(row.outcome, Part)]
    counts = (
        [len({identity[:size] for identity in good}) for size in range(1, len(rows[0].identity) + 1)] if rows else [0]
    )
    size = counts.index(max(counts)) + 1
    shared = Counter(identity[:size] for identity in good)
    for _, identity, outcome in rows:
        id = prefix + "/".join(part.replace("%", "%25").replace("/", "%2F") for part in identity[:size])
        if isinstance(outcome, Part):
            yield outcome._replace(row=id if shared[identity[:size]] == 1 else f"{id}/{digest(outcome.text, length=8)}")
        else:
            # A row that cannot be told from the others may be any of them, so none of the file's is pruned.
            is_known = identity[0] and max(shared.values(), default=1) == 1 and len(set(counts[size - 1 :])) == 1
            yield outcome._replace(row=id if is_known else None)


def _part(mapping: TableMapping, cells: Cells, place: str, version: str) -> Part:
    page, date = Page(mapping, cells), cells.date(mapping.date)
    references = tuple(
        Reference(thing.type, thing.key, _in_column(place, columns_in(thing.mapping.key)[0]))
        for thing in things_in(mapping, cells).values()
        if thing.mapping.is_reference
    )
    mapped = Mapped(version, partial(_prepared, mapping, cells), page.prose, references)
    return Part(page.text, page.title, date, "field" if date else None, place=place, mapped=mapped)


def _prepared(mapping: TableMapping, cells: Cells, document: str) -> Prepared:
    return Page(mapping, cells, document).prepared()


def _in_column(place: str, column: str) -> str:
    return ", ".join(filter(None, [place, column and f"column {column}"]))
