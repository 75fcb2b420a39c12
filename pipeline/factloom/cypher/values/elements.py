"""Nodes, relationships and paths. Each is a handle: its labels and properties are kept by a graph."""

from dataclasses import dataclass


@dataclass(eq=False, slots=True)
class Node:
    id: str


@dataclass(eq=False, slots=True)
class Relationship:
    id: str
    type: str
    start: Node
    end: Node

    def other(self, node: Node) -> Node:
        return self.end if node is self.start else self.start


@dataclass(frozen=True, slots=True)
class Path:
    start: Node
    relationships: tuple[Relationship, ...]

    @property
    def nodes(self) -> list[Node]:
        nodes = [self.start]
        for relationship in self.relationships:
            nodes.append(relationship.other(nodes[-1]))
        return nodes


Element = Node | Relationship
