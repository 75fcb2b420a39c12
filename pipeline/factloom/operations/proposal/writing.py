"""Write the tables' shapes as a mapping in YAML, with a comment wherever the reader has something to decide."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, count
from typing import Any

import yaml

from factloom.operations.proposal.columns import Column, Profile
from factloom.operations.proposal.joins import Join
from factloom.operations.proposal.shapes import Shape, link_relation, relation_of, role_of
from factloom.text.encoding import one_line

_OPENING = "# Proposed from the names and values of the tables. Check it, and rename types and relations as you like."
_WIDTH = 110


def mapping_text(shapes: Mapping[Profile, Shape]) -> str:
    labelled = [(label, shape) for shape in shapes.values() for label in shape.table.labels]
    # A file's name also matches its namesakes in deeper folders, and the first match wins, so those go first.
    entries = [
        "\n".join([f"  {_flow(label)}:", *(f"    {line}" for line in _lines(shape, shapes))])
        for label, shape in sorted(labelled, key=lambda pair: -pair[0].count("/"))
    ]
    return f"{_OPENING}\ntables:\n" + "\n\n".join(entries) + "\n"


def _lines(shape: Shape, shapes: Mapping[Profile, Shape]) -> Iterator[str]:
    table, codes = shape.table, [*shape.key, *shape.references]
    used = [*codes, *shape.period.values()] if shape.is_link else []
    kept = [column for column in table.columns if not column.is_encoded and column not in used]
    entities = {} if shape.is_link else {"_".join(table.noun): _own_entity(shape, kept)}
    for join in shape.joins:
        role = "_".join(role_of(join))
        names = chain([role], (f"{role}_{number}" for number in count(2)))
        entities[next(name for name in names if name not in entities)] = _reference(join, shapes[join.target])

    yield from (f"# {one_line(comment)}" for comment in _comments(shape))
    yield "entities:"
    for name, entity in entities.items():
        yield from (f"  {line}" for line in _entry(name, entity))
    if types := {column.name: column.type for column in kept if column.type != "text" and column not in codes}:
        yield from _entry("types", types)
    if "number" in types.values() and table.columns[0].conventions.has_decimal_commas:
        yield 'decimal_mark: ","'
    if facts := _facts(shape, list(entities), kept):
        yield "facts:"
        yield from (f"  - {_flow(fact)}" for fact in facts)
    if table.missing:
        yield f"missing: {_flow(['', *table.missing])}"
    if shape.prose:
        yield f"text: {_flow(shape.prose.name)}  # prose, which goes to the extractor; with a model, that costs tokens"


def _own_entity(shape: Shape, kept: list[Column]) -> dict[str, Any]:
    name = {"name": _template(shape.name, " ")} if shape.name else {}
    properties = "all" if kept == shape.table.columns else [c.name for c in kept if c is not shape.prose]
    return {"type": shape.type, "key": _template(shape.key, "/"), **name, "properties": properties}


def _facts(shape: Shape, entities: Sequence[str], kept: Sequence[Column]) -> list[dict[str, Any]]:
    subject, *objects = entities
    if not shape.is_link:
        ends = zip(shape.joins, objects, strict=True)
        return [{"subject": subject, "relation": relation_of(join), "object": end} for join, end in ends]
    period = {bound: _template([column]) for bound, column in shape.period.items()}
    properties = {"properties": [column.name for column in kept]} if kept else {}
    return [{"subject": subject, "relation": link_relation(shape), "object": objects[0], **period, **properties}]


def _reference(join: Join, target: Shape) -> dict[str, Any]:
    return {"type": target.type, "key" if list(join.to) == target.key else "name": _template(join.columns, "/")}


def _comments(shape: Shape) -> Iterator[str]:
    for join in shape.unwritten:
        cause = (
            f"but {len(join.unmatched)} rows do not, and a join would skip them"
            if join.is_partial
            else "which is not its key"
        )
        yield f"{join.columns[0].name} matches {join.to[0].name} in {join.target.labels[0]}, {cause}."
    joined = [*shape.references, *(column for join in shape.unwritten for column in join.columns)]
    for column in shape.table.columns:
        if column.is_encoded:
            yield f"{column.name} is left out, since it holds encoded data."
        elif column not in joined and shape.key != [column] and column.words[-1:] == ("id",) and column.words[1:]:
            yield f"{column.name} is named like a reference, but no one table matches it."


def _template(columns: Sequence[Column], between: str = "") -> str:
    return between.join(f"{{{column.name}}}" for column in columns)


def _entry(name: str, fields: Mapping[str, Any]) -> list[str]:
    """Return one line if the fields fit on it, and else a line for each."""
    line = f"{_flow(name)}: {_flow(fields)}"
    if len(line) <= _WIDTH:
        return [line]
    lines = (f"{_flow(key)}: {_flow(value, _WIDTH - 20)}" for key, value in fields.items())
    return [f"{_flow(name)}:", *(f"  {part}" for line in lines for part in line.split("\n"))]


def _flow(value: object, width: float = math.inf) -> str:
    """Dumping it inside a list quotes a string just as a flow collection needs."""
    text = yaml.dump([value], Dumper=_Dumper, default_flow_style=True, sort_keys=False, allow_unicode=True, width=width)
    return text.strip()[1:-1]


class _Dumper(yaml.SafeDumper):
    def choose_scalar_style(self) -> str:
        """Double quotes keep any string on one line."""
        style: str = super().choose_scalar_style()
        return '"' if style == "'" else style
