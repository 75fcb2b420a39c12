"""Follow relationships from a node: one step, every trail, or the shortest ones."""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import count

from factloom.cypher.engine.context import Context
from factloom.cypher.engine.expressions import label_test
from factloom.cypher.limits import tick
from factloom.cypher.syntax import tree as t
from factloom.cypher.values.elements import Node, Relationship

Hop = tuple[Relationship, Node]
Hops = Callable[[Node], Iterator[Hop]]
Trail = list[Relationship]


class Neighbours:
    """The relationships that a pattern's types and direction let it follow."""

    def __init__(self, context: Context, types: t.Labels | None, direction: int) -> None:
        def reading(*, backwards: bool) -> Callable[[str], bool]:
            def stored(name: str) -> list[str]:
                return [type for type, is_inverse in context.stored_types(name).items() if is_inverse == backwards]

            # Only a plain list of types can name an inverse.
            is_plain = types and not any(isinstance(p, t.Labels) and p.operator in "!%" for p in types.walk())
            if types is None or (backwards and not is_plain):
                return lambda type: not backwards
            test = label_test(types, stored)
            return lambda type: test((type,))

        along, against = reading(backwards=False), reading(backwards=True)
        self._graph = context.graph
        self._leaves = cache(lambda type: (direction >= 0 and along(type)) or (direction <= 0 and against(type)))
        self._enters = cache(lambda type: (direction <= 0 and along(type)) or (direction >= 0 and against(type)))
        can_invert = any(map(against, context.graph.typed.sets)) if types else False
        self._may_leave, self._may_enter = direction >= 0 or can_invert, direction <= 0 or can_invert

    def of(self, node: Node) -> Iterator[Hop]:
        for link in self._graph.outgoing[node] if self._may_leave else ():
            if self._leaves(link.type):
                yield link, link.end
        for link in self._graph.incoming[node] if self._may_enter else ():
            if self._enters(link.type) and not (link.start is node and self._leaves(link.type)):
                yield link, link.start

    def degree(self, node: Node) -> int:
        """Return how many relationships `of` looks at."""
        return len(self._graph.outgoing[node]) * self._may_leave + len(self._graph.incoming[node]) * self._may_enter


def trails(
    hops: Hops, start: Node, length: tuple[int, int | None], used: set[Relationship]
) -> Iterator[tuple[Trail, Node]]:
    """Yield each walk that repeats no relationship, and its end. While one is yielded, its steps are in `used`."""
    (fewest, most), trail = length, Trail()
    if fewest == 0:
        yield trail, start
    branches = [hops(start)] if most != 0 else []
    while branches:
        tick()
        if not (hop := next(branches[-1], None)):
            branches.pop()
            if trail:
                used.remove(trail.pop())
        elif hop[0] not in used:
            trail.append(hop[0])
            used.add(hop[0])
            if len(trail) >= fewest:
                yield trail, hop[1]
            branches.append(hops(hop[1]) if len(trail) != most else iter(()))


class ShortestTrails:
    """A breadth-first search from one node, which goes only as far as it is asked to."""

    def __init__(self, hops: Hops, start: Node, length: tuple[int, int | None]) -> None:
        self._hops, self._start, (self._fewest, self._most) = hops, start, length
        self._arrivals: dict[Node, list[Hop]] = {start: []}
        self._frontier, self._depth = [start], 0

    def to(self, end: Node) -> Iterator[Iterator[Trail]]:
        """Yield the trails to a node in batches of one length: the shortest, and then the longer ones."""
        while end not in self._arrivals and self._frontier and self._depth != self._most:
            self._advance()
        if end not in self._arrivals or (end is self._start and self._fewest):
            return
        yield self._shortest(end)
        for length in count(len(next(self._shortest(end))) + 1):
            if (self._most is not None and length > self._most) or not next(self._of_length(length), None):
                return
            yield (list(trail) for trail, reached in self._of_length(length) if reached is end)

    def _of_length(self, length: int) -> Iterator[tuple[Trail, Node]]:
        return trails(self._hops, self._start, (length, length), set())

    def _advance(self) -> None:
        reached: dict[Node, list[Hop]] = {}
        for node in self._frontier:
            tick()
            for link, other in self._hops(node):
                if other not in self._arrivals:
                    reached.setdefault(other, []).append((link, node))
        self._arrivals |= reached
        self._frontier, self._depth = list(reached), self._depth + 1

    def _shortest(self, end: Node) -> Iterator[Trail]:
        for trail, reached in trails(lambda node: iter(self._arrivals[node]), end, (0, None), set()):
            if reached is self._start:
                yield trail[::-1]
