"""The procedures that describe the graph, and the survey of it that they and `schema` draw on."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from factloom.cypher.engine.graph import Content, Graph
from factloom.cypher.values.comparing import kind_of
from factloom.errors import UsageError, did_you_mean

# The names of property types in Neo4j's procedures, where they are not the kind's own name.
_TYPE_NAMES = {
    "localdatetime": "LocalDateTime",
    "datetime": "DateTime",
    "localtime": "LocalTime",
    "integer": "Long",
    "float": "Double",
}


class Usage(NamedTuple):
    """How many of some nodes or relationships have a property, and the kinds of value that it holds."""

    uses: int
    kinds: list[str]


def survey(contents: Iterable[Content]) -> dict[str, Usage]:
    """Describe the properties of some nodes or relationships, the most used first."""
    uses, kinds = Counter[str](), defaultdict[str, set[str]](set)
    for content in contents:
        uses.update(content.properties.keys())
        for key, value in content.properties.items():
            kinds[key].add({int: "integer", float: "float"}.get(type(value)) or kind_of(value))
    return {key: Usage(uses[key], sorted(kinds[key])) for key in sorted(uses, key=lambda key: (-uses[key], key))}


def _property_rows(contents: list[Content]) -> Iterator[tuple[Any, ...]]:
    if not (found := survey(contents)):
        yield None, None, False
    for key, usage in found.items():
        yield key, [_TYPE_NAMES.get(kind, kind.title()) for kind in usage.kinds], usage.uses == len(contents)


def _node_properties(graph: Graph) -> Iterator[tuple[Any, ...]]:
    groups = defaultdict(list)
    for node in graph.nodes.values():
        groups[tuple(sorted(graph.contents[node].labels))].append(graph.contents[node])
    for labels in sorted(groups):
        name = "".join(f":`{label}`" for label in labels)
        yield from ((name, list(labels), *row) for row in _property_rows(groups[labels]))


def _relationship_properties(graph: Graph) -> Iterator[tuple[Any, ...]]:
    for type in sorted(graph.typed.sets):
        yield from ((f":`{type}`", *row) for row in _property_rows([graph.contents[r] for r in graph.typed[type]]))


def connections(graph: Graph) -> Counter[tuple[str, str, str]]:
    """Count the relationships of each type from each label to each label. A node with no label has the label ""."""
    return Counter(
        (start, link.type, end)
        for link in graph.relationships.values()
        for start in graph.contents[link.start].labels or ("",)
        for end in graph.contents[link.end].labels or ("",)
    )


def _visualization(graph: Graph) -> Iterator[tuple[Any, ...]]:
    links = [{"start": start, "name": type, "end": end} for start, type, end in sorted(connections(graph))]
    yield [{"name": label} for label in sorted(graph.labelled.sets)], links


def _keys(graph: Graph) -> Iterator[tuple[Any, ...]]:
    return zip(sorted({key for content in graph.contents.values() for key in content.properties}))


class Procedure(NamedTuple):
    columns: tuple[str, ...]
    rows: Callable[[Graph], Iterable[tuple[Any, ...]]]


_OF_A_PROPERTY = ("propertyName", "propertyTypes", "mandatory")
_OF_AN_INDEX = ("id", "name", "type", "entityType", "labelsOrTypes", "properties")
_PROCEDURES = {
    "db.labels": Procedure(("label",), lambda graph: zip(sorted(graph.labelled.sets))),
    "db.relationshipTypes": Procedure(("relationshipType",), lambda graph: zip(sorted(graph.typed.sets))),
    "db.propertyKeys": Procedure(("propertyKey",), _keys),
    "db.schema.nodeTypeProperties": Procedure(("nodeType", "nodeLabels", *_OF_A_PROPERTY), _node_properties),
    "db.schema.relTypeProperties": Procedure(("relType", *_OF_A_PROPERTY), _relationship_properties),
    "db.schema.visualization": Procedure(("nodes", "relationships"), _visualization),
    "db.indexes": Procedure((*_OF_AN_INDEX, "state"), lambda graph: ()),
    "db.constraints": Procedure(_OF_AN_INDEX, lambda graph: ()),
}


def procedure(name: str) -> Procedure:
    for known, found in _PROCEDURES.items():
        if known.lower() == name.lower():
            return found
    raise UsageError(f"there is no procedure {name[:60]} here; {did_you_mean(name[:60], _PROCEDURES)}")
