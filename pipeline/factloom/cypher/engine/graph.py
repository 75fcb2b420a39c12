"""A property graph in memory, with its indexes. A fork shares all that it has not changed."""

from collections.abc import Callable, Collection, Hashable, Mapping
from typing import Any, Generic, NamedTuple, TypeVar

from factloom.core.caches import shared_cache
from factloom.core.records import EntityRow, FactRow
from factloom.cypher.values.elements import Element, Node, Relationship
from factloom.graph.profiles import profile_of
from factloom.text.names import snake_case

K = TypeVar("K", bound=Hashable)
V = TypeVar("V", bound=Hashable)

in_snake_case = shared_cache(4_096)(snake_case)

NODE_DETAILS: dict[str, Callable[[EntityRow], Any]] = {
    "id": lambda row: row.id,
    "type": lambda row: row.type or None,
    "description": lambda row: row.description or None,
    "aliases": lambda row: list(row.aliases) or None,
    "tags": lambda row: profile_of(row.profile).tags or None,
    "ref": lambda row: profile_of(row.profile).ref,
}


class Content(NamedTuple):
    """What a node or a relationship holds.

    `row` is its entity or its fact, and `facts` gives the ids of the facts behind each of a node's properties. It
    `is_plain` if its type is in snake case, as those are that an extractor or `write` gives.
    """

    labels: tuple[str, ...]
    properties: Mapping[str, Any]
    row: EntityRow | FactRow | None = None
    facts: Mapping[str, tuple[str, ...]] = {}
    is_plain: bool = False

    def value(self, key: str) -> Any:
        """Return a property, or else what the index itself knows of an entity by that name."""
        if (found := self.properties.get(key)) is not None:
            return found
        if isinstance(self.row, EntityRow) and (self.is_plain or key[:1] == "_"):
            return detail(self.row) if (detail := NODE_DETAILS.get(key.removeprefix("_"))) else None
        return None


class Groups(Generic[K, V]):
    """Ordered sets by key. A fork copies a set when it first changes it."""

    def __init__(self, shared: "Groups[K, V] | None" = None) -> None:
        self.sets: dict[K, dict[V, None]] = dict(shared.sets) if shared else {}
        self._changed: set[K] | None = set() if shared else None

    def __getitem__(self, key: K) -> Collection[V]:
        return self.sets.get(key, ())

    def add(self, key: K, member: V) -> None:
        self._own(key)[member] = None

    def discard(self, key: K, member: V) -> None:
        (members := self._own(key)).pop(member, None)
        if not members:
            del self.sets[key]

    def _own(self, key: K) -> dict[V, None]:
        if self._changed is not None and key not in self._changed:
            self._changed.add(key)
            self.sets[key] = dict(self.sets.get(key, ()))
        return self.sets.setdefault(key, {})


class Graph:
    """Nodes and relationships by id, with their contents."""

    def __init__(self, base: "Graph | None" = None) -> None:
        self.nodes: dict[str, Node] = dict(base.nodes) if base else {}
        self.relationships: dict[str, Relationship] = dict(base.relationships) if base else {}
        self.contents: dict[Element, Content] = dict(base.contents) if base else {}
        self.outgoing: Groups[Node, Relationship] = Groups(base.outgoing if base else None)
        self.incoming: Groups[Node, Relationship] = Groups(base.incoming if base else None)
        self.labelled: Groups[str, Node] = Groups(base.labelled if base else None)
        self.typed: Groups[str, Relationship] = Groups(base.typed if base else None)
        # Another thread's query may be adding an index to the base.
        shared = dict(base._indexes) if base else {}
        self._indexes: dict[str, Groups[Hashable, Node]] = {key: Groups(index) for key, index in shared.items()}

    def candidates(self, key: str, value: Any) -> Collection[Node]:
        """Return the nodes whose property may equal a value. A property is indexed when it is first looked up."""
        return () if value is None else self.index(key)[_filed_under(value)]

    def index(self, key: str) -> Groups[Hashable, Node]:
        if key not in self._indexes:
            self._indexes[key] = self._new_index(key)
        return self._indexes[key]

    def put_node(self, node: Node, content: Content) -> None:
        self._refile(node, self.contents[node] if node.id in self.nodes else _NOTHING, content)
        self.nodes[node.id], self.contents[node] = node, content

    def drop_node(self, node: Node) -> None:
        self._refile(self.nodes.pop(node.id), self.contents.pop(node), _NOTHING)

    def put_relationship(self, relationship: Relationship, content: Content) -> None:
        self.relationships[relationship.id], self.contents[relationship] = relationship, content
        self.outgoing.add(relationship.start, relationship)
        self.incoming.add(relationship.end, relationship)
        self.typed.add(relationship.type, relationship)

    def drop_relationship(self, relationship: Relationship) -> None:
        del self.relationships[relationship.id], self.contents[relationship]
        self.outgoing.discard(relationship.start, relationship)
        self.incoming.discard(relationship.end, relationship)
        self.typed.discard(relationship.type, relationship)

    def _new_index(self, key: str) -> Groups[Hashable, Node]:
        index: Groups[Hashable, Node] = Groups()
        for node in self.nodes.values():
            refile(index, node, None, self.contents[node].value(key))
        return index

    def _refile(self, node: Node, before: Content, after: Content) -> None:
        if before.labels != after.labels:
            for label in set(before.labels) - set(after.labels):
                self.labelled.discard(label, node)
            for label in after.labels:
                self.labelled.add(label, node)
        for key, index in self._indexes.items():
            refile(index, node, before.value(key), after.value(key))


def refile(index: Groups[Hashable, Node], node: Node, before: Any, after: Any) -> None:
    """Move a node in an index from one value to another."""
    if before is not after:
        if before is not None:
            index.discard(_filed_under(before), node)
        if after is not None:
            index.add(_filed_under(after), node)


def _filed_under(value: Any) -> Hashable:
    if isinstance(value, list):
        return tuple(None if isinstance(item, list | dict) else item for item in value)
    return frozenset(value) if isinstance(value, dict) else value


_NOTHING = Content((), {})
