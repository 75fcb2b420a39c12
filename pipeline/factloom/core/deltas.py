"""What one Cypher statement does to the graph, net of its own steps, as data for a commit to be planned from.

A thing that the statement creates and deletes again is absent, and so is a property that it sets to the value it had.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

# JSON has no dates, so in it a temporal value is a map of one of these keys to its text.
TEMPORAL_TAGS = ("$date", "$datetime", "$localdatetime", "$time", "$localtime", "$duration")


class PropertyValue(NamedTuple):
    """A node's property as a value fact stores it: text, number, boolean, date or json, and the fact's `object`."""

    value_type: str
    text: str


@dataclass(frozen=True)
class CreatedNode:
    """A new node. Its `id` is provisional, and its `name` property, if it has one, is not among the `properties`."""

    id: str
    labels: tuple[str, ...]
    name: str | None
    properties: Mapping[str, PropertyValue]


@dataclass(frozen=True)
class ChangedNode:
    """An entity whose labels, name or properties differ.

    `labels` are all that it now has, or None if they are as they were. If it `is_renamed`, `name` is its new name, or
    None if it now has none. `replaced` gives, for each property that was set or removed, the facts that held it.
    """

    id: str
    labels: tuple[str, ...] | None = None
    is_renamed: bool = False
    name: str | None = None
    properties: Mapping[str, PropertyValue] = field(default_factory=dict)
    removed: tuple[str, ...] = ()
    replaced: Mapping[str, tuple[str, ...]] = field(default_factory=dict)


@dataclass(frozen=True)
class Relationship:
    """A relationship as the statement leaves it, with all of its properties as JSON values.

    `id` is a fact's id, or provisional for a new one. `start` and `end` are ids of entities or of created nodes.
    """

    id: str
    type: str
    start: str
    end: str
    properties: Mapping[str, Any]


@dataclass(frozen=True)
class GraphDelta:
    """The changes of one statement, and what it returns.

    `deleted_relationships` are fact ids, and include those that DETACH DELETE took. `deleted_nodes` are entity ids.
    `counts` has those of Neo4j's counters that are not zero, such as `nodes_created`.
    """

    created_nodes: tuple[CreatedNode, ...] = ()
    changed_nodes: tuple[ChangedNode, ...] = ()
    deleted_nodes: tuple[str, ...] = ()
    created_relationships: tuple[Relationship, ...] = ()
    changed_relationships: tuple[Relationship, ...] = ()
    deleted_relationships: tuple[str, ...] = ()
    counts: Mapping[str, int] = field(default_factory=dict)
    columns: tuple[str, ...] = ()
    rows: tuple[dict[str, Any], ...] = ()
    warnings: tuple[str, ...] = ()

    @property
    def is_empty(self) -> bool:
        nodes = self.created_nodes or self.changed_nodes or self.deleted_nodes
        return not (nodes or self.created_relationships or self.changed_relationships or self.deleted_relationships)

    def rows_with(self, ids: Mapping[str, str]) -> list[dict[str, Any]]:
        """The rows, with the ids that the commit gave in the place of provisional ones."""

        def settled(value: Any) -> Any:
            if isinstance(value, dict):
                return {key: settled(item) for key, item in value.items()}
            if isinstance(value, list):
                return list(map(settled, value))
            return ids.get(value, value) if isinstance(value, str) else value

        return list(map(settled, self.rows))
