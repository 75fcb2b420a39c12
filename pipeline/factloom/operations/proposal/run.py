"""Read the tables at some paths, and propose a mapping for them."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from factloom.core.records import grouped
from factloom.core.settings import Settings
from factloom.errors import UnreadableError, UsageError
from factloom.export.files import write_all
from factloom.operations.proposal.columns import Profile, are_unique_together, columns_of, sound_rows
from factloom.operations.proposal.keys import own_identifier
from factloom.operations.proposal.naming import table_words
from factloom.operations.proposal.shapes import Shape, shapes_of
from factloom.operations.proposal.writing import mapping_text
from factloom.read.parts import Row, Table
from factloom.read.sources import find_targets
from factloom.read.tables import tables_in
from factloom.results import MappedTable, MapResult, Skipped


class _Found(NamedTuple):
    file: str
    table: Table

    @property
    def label(self) -> str:
        return f"{self.file}#{self.table.name}" if self.table.name else self.file


def propose(
    paths: Sequence[str | os.PathLike[str]], output: Path | None, settings: Settings, *, force: bool
) -> MapResult:
    if not paths:
        raise UsageError("there is nothing to map; give the PATH of a table, or of a folder of them")
    if output and os.path.lexists(output) and not (force and output.is_file()):
        remedy = (
            "give another --output, or --force to replace it" if output.is_file() else "give --output a file's name"
        )
        raise UsageError(f"{output} is already there; {remedy}")
    found, skipped, warnings = _read(paths, settings)
    if not found:
        first = f" ({skipped[0].source}: {skipped[0].cause})" if skipped else ""
        raise UsageError(f"no table with rows was found{first}; give CSV, XLSX, JSON, Parquet or SQLite files")

    shapes = shapes_of(list(_profiles(found, settings.date_order)))
    text = mapping_text(shapes)
    if output:
        write_all({output: text.encode()})
    return MapResult(
        mapping=text,
        file=str(output) if output else None,
        tables=[table for shape in shapes.values() for table in _described(shape)],
        skipped=skipped,
        warnings=[*warnings, *(f"{s.table.labels[0]}: {fault}" for s in shapes.values() for fault in _faults(s))],
    )


def _read(paths: Sequence[str | os.PathLike[str]], settings: Settings) -> tuple[list[_Found], list[Skipped], list[str]]:
    found, skipped, warnings = [], [], []
    for target in find_targets(paths, {}, settings):
        for file, tables in tables_in(target, settings.parse_seconds):
            if isinstance(tables, UnreadableError):
                skipped.append(Skipped(source=file, cause=str(tables)))
                continue
            for table in tables:
                # A template cannot name a column that has a brace in its name.
                braced = [name for name in table.columns if "{" in name or "}" in name]
                one = _Found(file, table._replace(columns=[name for name in table.columns if name not in braced]))
                warnings += [f"{one.label}: {name} is left out; take the braces out of its name" for name in braced]
                faults = [row for row in one.table.rows if not isinstance(row, Row) or row.fault]
                skipped += [
                    Skipped(source=f"{one.label}, {row.place}", cause=row.fault if isinstance(row, Row) else row.cause)
                    for row in faults
                ]
                if any(name in row.fields for row in sound_rows(one.table) for name in one.table.columns):
                    found.append(one)
                else:
                    warnings.append(f"{one.label} has no rows, so it is left out")
    for label, alike in grouped(found, lambda one: one.label).items():
        if any(one.table.columns != alike[0].table.columns for one in alike):
            raise UsageError(f"two of the paths hold different tables called {label}; map the folder above them")
    return found, skipped, warnings


def _profiles(found: Sequence[_Found], date_order: str | None) -> Iterator[Profile]:
    """Tables such as `orders-2024.csv` and `orders-2025.csv` are parts of one, unless each counts its own ids."""
    for parts in grouped(found, lambda one: (table_words(one.file, one.table.name), *one.table.columns)).values():
        whole = _profile(parts, date_order)
        if parts[1:] and not own_identifier(whole) and own_identifier(_profile(parts[:1], date_order)):
            yield from (_profile(same, date_order) for same in grouped(parts, lambda one: one.label).values())
        else:
            yield whole


def _profile(parts: Sequence[_Found], date_order: str | None) -> Profile:
    file, table = parts[0]
    columns, missing = columns_of(table.columns, [row for one in parts for row in sound_rows(one.table)], date_order)
    references = {column: (f"{file}#{other}", to) for column, (other, to) in table.references.items()}
    labels = list(dict.fromkeys(one.label for one in parts))
    return Profile(labels, table_words(file, table.name), columns, missing, table.key, references)


def _described(shape: Shape) -> Iterator[MappedTable]:
    for label in shape.table.labels:
        yield MappedTable(
            table=label,
            type=None if shape.is_link else shape.type,
            key=[column.name for column in shape.key],
            name=[] if shape.is_link else [column.name for column in shape.name],
            joins={", ".join(c.name for c in join.columns): join.target.labels[0] for join in shape.joins},
        )


def _faults(shape: Shape) -> Iterator[str]:
    """Say what in the data itself an ingest will stumble on, or kept a column from having a type."""
    if all(map(shape.table.column, ("subject", "object"))) and any(map(shape.table.column, ("relation", "predicate"))):
        yield "each of its rows is a fact already, so `ingest --mapping triples` will suit it better"
    if not are_unique_together(shape.key):
        key = ", ".join(column.name for column in shape.key)
        yield f"the key {key} is empty or repeated in some rows, which an ingest skips; mend them, or change the key"
    for join in shape.joins:
        if unmatched := join.unmatched:
            yield (
                f"{join.columns[0].name} matches no row of {join.target.labels[0]} in {len(unmatched)} of its rows, as "
                f"with {unmatched[0]!r}; an ingest skips those, so mend them, or take the join out"
            )
    for column in shape.table.columns:
        if column.has_ambiguous_dates:
            yield f"{column.name} stays text, since its dates could be day or month first; give --date-order"
        elif column not in (*shape.key, *shape.references) and (stray := column.stray_value):
            yield f"{column.name} stays text, since it holds {stray!r}; list that under `missing`, or mend it"
