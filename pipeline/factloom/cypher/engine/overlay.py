"""A fork of the graph that takes one statement's writes, counts them, and gives their net effect."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from typing import Any
from uuid import uuid4

from factloom.core import deltas
from factloom.core.writes import LONGEST_NAME
from factloom.cypher.engine.graph import Content, Graph, Groups, in_snake_case, refile
from factloom.cypher.limits import tick
from factloom.cypher.values.elements import Element, Node, Relationship
from factloom.cypher.values.storing import as_property, as_stored_json
from factloom.errors import UsageError
from factloom.text.encoding import one_line, storable


class Overlay(Graph):
    """The graph as a statement has left it so far. What was deleted keeps its content, so that it can be returned."""

    def __init__(self, base: Graph, most_changes: int) -> None:
        super().__init__(base)
        self.counts = Counter[str]()
        self.most_changes = most_changes
        self._base, self._changes = base, 0
        self._touched: dict[Element, None] = {}
        self._provisional = f"new-{uuid4().hex[:12]}-"

    def holds(self, element: Element) -> bool:
        return element.id in (self.nodes if isinstance(element, Node) else self.relationships)

    def create_node(self, labels: Iterable[str], properties: Mapping[str, Any]) -> Node:
        node = Node(f"{self._provisional}{self._changes:09}")
        self.put_node(node, Content((), {}))
        self._count("nodes_created", node)
        self.set_labels(node, labels, are_removed=False)
        self.set_properties(node, properties)
        return node

    def create_relationship(self, type: str, start: Node, end: Node, properties: Mapping[str, Any]) -> Relationship:
        self._check_alive(start, end)
        relationship = Relationship(f"{self._provisional}{self._changes:09}", _checked_name(type), start, end)
        self.put_relationship(relationship, Content((), {}))
        self._count("relationships_created", relationship)
        self.set_properties(relationship, properties)
        return relationship

    def set_properties(self, element: Element, given: Mapping[str, Any], *, keeps_others: bool = True) -> None:
        """Set each property, or remove it if it is given as null."""
        self._check_alive(element)
        content = self.contents[element]
        properties = dict(content.properties)
        changes = dict.fromkeys(() if keeps_others else properties)
        for key, value in {**changes, **given}.items():
            if value is not None:
                as_stored_json(value)
                properties[_checked_name(key)] = value
            if value is not None or properties.pop(key, None) is not None:
                self._count("properties_set", element)
        if isinstance(element, Node):
            self.put_node(element, content._replace(properties=properties))
        else:
            self.contents[element] = content._replace(properties=properties)

    def set_labels(self, node: Node, given: Iterable[str], *, are_removed: bool) -> None:
        self._check_alive(node)
        labels = self.contents[node].labels
        for label in given:
            others = tuple(held for held in labels if held not in (label, in_snake_case(label)))
            if are_removed != (others == labels):
                labels = others if are_removed else (*labels, _checked_name(label))
                self._count("labels_removed" if are_removed else "labels_added", node)
        self.put_node(node, self.contents[node]._replace(labels=labels))

    def delete(self, element: Element, *, detaches: bool = False) -> None:
        if not self.holds(element):
            return
        content = self.contents[element]
        if isinstance(element, Relationship):
            self.drop_relationship(element)
        else:
            for relationship in [*self.outgoing[element], *self.incoming[element]] if detaches else ():
                self.delete(relationship)
            self.drop_node(element)
        self.contents[element] = content
        self._count("nodes_deleted" if isinstance(element, Node) else "relationships_deleted", element)

    def too_many(self, what: str) -> UsageError:
        return UsageError(
            f"the statement {what.format(self.most_changes)}, and so changed nothing; write in smaller batches, or "
            "raise cypher_changes"
        )

    def delta(self) -> deltas.GraphDelta:
        nodes = [element for element in self._touched if isinstance(element, Node)]
        links = [element for element in self._touched if isinstance(element, Relationship)]
        if any(not self.holds(node) and (self.outgoing[node] or self.incoming[node]) for node in nodes):
            raise UsageError("a node that still has relationships cannot be deleted; use DETACH DELETE")
        old = self._base.contents
        changed_nodes = (self._changed(node) for node in nodes if node in old and self.holds(node))
        kept_links = (link for link in links if link in old and self.holds(link))
        return deltas.GraphDelta(
            created_nodes=tuple(self._created(node) for node in nodes if node not in old and self.holds(node)),
            changed_nodes=tuple(change for change in changed_nodes if change != deltas.ChangedNode(change.id)),
            deleted_nodes=tuple(node.id for node in nodes if node in old and not self.holds(node)),
            created_relationships=tuple(self._stated(link) for link in links if link not in old and self.holds(link)),
            changed_relationships=tuple(
                self._stated(link)
                for link in kept_links
                if as_property(dict(old[link].properties)) != as_property(dict(self.contents[link].properties))
            ),
            deleted_relationships=tuple(link.id for link in links if link in old and not self.holds(link)),
            counts=dict(self.counts),
        )

    def _created(self, node: Node) -> deltas.CreatedNode:
        content = self.contents[node]
        return deltas.CreatedNode(node.id, content.labels, *_name_and_properties(content))

    def _changed(self, node: Node) -> deltas.ChangedNode:
        before, after = self._base.contents[node], self.contents[node]
        (old_name, old), (name, new) = _name_and_properties(before), _name_and_properties(after)
        properties = {key: value for key, value in new.items() if old.get(key) != value}
        removed = tuple(key for key in old if key not in new)
        return deltas.ChangedNode(
            node.id,
            labels=None if after.labels == before.labels else after.labels,
            is_renamed=name != old_name,
            name=None if name == old_name else name,
            properties=properties,
            removed=removed,
            replaced={key: before.facts[key] for key in (*properties, *removed) if key in before.facts},
        )

    def _stated(self, link: Relationship) -> deltas.Relationship:
        properties = {key: as_stored_json(value) for key, value in self.contents[link].properties.items()}
        return deltas.Relationship(link.id, link.type, link.start.id, link.end.id, properties)

    def _new_index(self, key: str) -> Groups[Hashable, Node]:
        """The index is built on the base, where the next statement finds it too."""
        index = Groups(self._base.index(key))
        for node in (element for element in self._touched if isinstance(element, Node)):
            before = self._base.contents[node].value(key) if node in self._base.contents else None
            refile(index, node, before, self.contents[node].value(key) if self.holds(node) else None)
        return index

    def _count(self, counter: str, element: Element) -> None:
        tick()
        self._touched[element] = None
        self.counts[counter] += 1
        self._changes += 1
        if self._changes > self.most_changes:
            raise self.too_many("makes over {:,} changes")

    def _check_alive(self, *elements: Element) -> None:
        if not all(map(self.holds, elements)):
            raise UsageError("the statement changes something that it has deleted; put the DELETE last")


def _checked_name(name: str) -> str:
    if not in_snake_case(name) or not _can_be_a_name(name):
        raise UsageError(
            f"{name[:40]!r} cannot name a label, a type or a property; use one line of at most {LONGEST_NAME} "
            "characters with a letter or a digit"
        )
    return name


def _can_be_a_name(value: Any) -> bool:
    return isinstance(value, str) and 0 < len(value) <= LONGEST_NAME and value == one_line(storable(value))


def _name_and_properties(content: Content) -> tuple[str | None, dict[str, deltas.PropertyValue]]:
    """A `name` that no entity could have, such as a number, is stored as any other property is."""
    properties = dict(content.properties)
    name = properties.pop("name") if _can_be_a_name(properties.get("name")) else None
    return name, {key: as_property(value) for key, value in properties.items()}
