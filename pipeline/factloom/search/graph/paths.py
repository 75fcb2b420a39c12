"""Relation paths: finding those that leave the anchors, from samples of the graph, and following one in full."""

from collections.abc import Callable, Collection, Iterator, Sequence, Set
from itertools import combinations, islice, product
from typing import NamedTuple

from factloom.core.records import FactRow
from factloom.search.graph.anchors import Anchor
from factloom.search.graph.neighbours import Neighbours, Node, Step, day_in
from factloom.text.names import snake_case
from factloom.text.terms import terms

_LONGEST_JOIN = 4
_BEAM, _JOINS, _MOST_PATHS = 24, 24, 300
_SAMPLE, _SAMPLE_FOR_A_JOIN = 24, 200
_FACTS_FOR_A_PATH, _FACTS_FOR_A_LEVEL = 800, 2_000

# Each node that a path reaches, with the facts of one way to it.
Ends = dict[Node, tuple[FactRow, ...]]


class Path(NamedTuple):
    """Steps from an anchor. Each condition says that after so many steps, only the ends of another path are kept.

    With a `type`, the first step leads only to entities of that type.
    """

    anchor: Anchor
    steps: tuple[Step, ...] = ()
    conditions: tuple[tuple[int, "Path"], ...] = ()
    type: str = ""

    @property
    def branches(self) -> list["Path"]:
        return [self, *(path for _, path in self.conditions)]

    @property
    def length(self) -> int:
        return len(self.steps) + sum(len(path.steps) for _, path in self.conditions)


class Trail(NamedTuple):
    """A path with the ends that exploring found, which are all of them if it `is_whole`.

    `stops` has one node from each place on the path, which stands for the type of the others.
    """

    path: Path
    ends: dict[Node, FactRow]
    is_whole: bool
    stops: tuple[Node, ...]
    is_dated: bool = False
    # For each step, whether its relation could also have been read the other way.
    forks: tuple[bool, ...] = ()
    # Whether its first step leads to several types, though the question names one of them.
    is_mixed: bool = False


Promise = Callable[[Sequence[Trail]], Sequence[float]]


def explore(graph: Neighbours, anchors: Sequence[Anchor], promise: Promise, asked: Set[str]) -> list[Trail]:
    """A beam search, whose reads beyond the anchors' own facts are bounded. `asked` are the question's terms."""

    def best(trails: list[Trail], count: int) -> list[Trail]:
        if len(trails) < 2:
            return trails
        return [trail for _, trail in sorted(zip(promise(trails), trails, strict=True), key=lambda p: -p[0])][:count]

    def grown(trails: list[Trail], sample: int = _SAMPLE) -> list[Trail]:
        limit = graph.facts_read + _FACTS_FOR_A_LEVEL
        found: list[Trail] = []
        for trail in best([t for t in trails if isinstance(t.stops[-1], str)], _BEAM):
            left = max(0, min(limit - graph.facts_read, _FACTS_FOR_A_PATH * (1 + (sample > _SAMPLE))))
            is_whole = graph.sample(trail.ends, sample, left) and trail.is_whole
            found += _extended(graph, trail._replace(is_whole=is_whole), list(islice(trail.ends, sample)))
        return best(found, _MOST_PATHS)

    starts = {anchor: anchor.node for anchor in anchors if anchor.node}
    for is_forward in (True, False):
        graph.read(starts.values(), is_forward)
    first = [t for a, node in starts.items() for t in _extended(graph, Trail(Path(a), {}, True, (node,)), [node])]
    first = best(first, _MOST_PATHS)
    first = [*(t for trail in first[:_BEAM] for t in _by_type(graph, trail, asked)), *first[_BEAM:]]
    can_join = any(not one.overlaps(other) for one, other in combinations(anchors, 2))
    second = grown(first, _SAMPLE_FOR_A_JOIN if can_join else _SAMPLE)
    joins = best(list(_joins([*first, *second[: 4 * _BEAM]], [*first, *second[: 4 * _BEAM]])), _JOINS)
    joins += best(list(_joins(joins, first)), _JOINS)
    trails = [*first, *second, *joins, *grown(second)]
    if graph.period:
        dated = list(_dated(graph, [*first, *second[:_BEAM], *joins], graph.period.text))
        trails, joins = trails + dated, joins + dated
    return trails + grown([trail for trail in joins if trail.path.length < _LONGEST_JOIN])


def _extended(graph: Neighbours, trail: Trail, nodes: Collection[Node]) -> Iterator[Trail]:
    reached: dict[Step, dict[Node, FactRow]] = {}
    for node, is_forward in product(nodes, (True, False)):
        for step, ends in graph.edges(node, is_forward).items():
            reached.setdefault(step, {}).update(ends)
    for step, ends in reached.items():
        end, fact = next(iter(ends.items()))
        is_dated = trail.is_dated or bool(fact.valid_from or fact.valid_to)
        forks = (*trail.forks, (step.relation, not step.is_forward, step.kind) in reached)
        path = trail.path._replace(steps=(*trail.path.steps, step))
        yield trail._replace(path=path, ends=ends, stops=(*trail.stops, end), is_dated=is_dated, forks=forks)


def _by_type(graph: Neighbours, trail: Trail, asked: Set[str]) -> Iterator[Trail]:
    """Customers and suppliers both have a country, and "the customers in Peru" leaves the suppliers out."""
    types = set(graph.types(islice(trail.ends, _SAMPLE_FOR_A_JOIN)).values()) - {""} if len(trail.ends) > 1 else set()
    named = [type for type in sorted(types) if len(types) > 1 and asked & set(terms(snake_case(type))[-1:])]
    yield trail._replace(is_mixed=bool(named))
    for type in named:
        ends = graph.of_type(trail.ends, type)
        yield trail._replace(path=trail.path._replace(type=type), ends=ends, stops=(trail.stops[0], next(iter(ends))))


def _joins(trails: Sequence[Trail], others: Sequence[Trail]) -> Iterator[Trail]:
    """Each intersection once: the longer path is the main one, and conditions come in the question's order."""
    for trail in (trail for trail in trails if isinstance(trail.stops[-1], str)):
        path = trail.path
        anchors, last = [branch.anchor for branch in path.branches], path.branches[-1]
        rank = -len(last.steps), last.anchor.start
        for other in others:
            if (-len(other.path.steps), other.path.anchor.start) <= rank or trail.ends.keys().isdisjoint(
                other.ends.keys()
            ):
                continue
            if path.length + other.path.length <= _LONGEST_JOIN and not any(map(other.path.anchor.overlaps, anchors)):
                small, large = sorted((trail.ends, other.ends), key=len)
                yield trail._replace(
                    path=path._replace(conditions=(*path.conditions, (len(path.steps), other.path))),
                    ends={node: fact for node, fact in small.items() if node in large},
                    is_whole=trail.is_whole and other.is_whole,
                    stops=(*other.stops[:-1], *trail.stops),
                    is_dated=trail.is_dated or other.is_dated,
                    is_mixed=trail.is_mixed or other.is_mixed,
                )


def _dated(graph: Neighbours, trails: Sequence[Trail], period: str) -> Iterator[Trail]:
    """Paths narrowed to the ends that have a date in the period."""
    limit = graph.facts_read + 2 * _FACTS_FOR_A_LEVEL
    for trail in (trail for trail in trails if trail.path.length < _LONGEST_JOIN and not trail.is_dated):
        for step, values in graph.edges(next(iter(trail.ends)), True).items():
            value = next(iter(values))
            if not isinstance(value, str) and (value[0] == "date" or day_in(value[1])):
                is_whole = graph.sample(trail.ends, _SAMPLE_FOR_A_JOIN, max(0, limit - graph.facts_read))
                nodes = islice(trail.ends, _SAMPLE_FOR_A_JOIN)
                if ends := {node: fact for node in nodes if (fact := graph.date_in_period(node, step))}:
                    condition = len(trail.path.steps), Path(Anchor(None, period, 0, 0), (step,))
                    path = trail.path._replace(conditions=(*trail.path.conditions, condition))
                    yield trail._replace(path=path, ends=ends, is_whole=is_whole and trail.is_whole, is_dated=True)


def follow(graph: Neighbours, path: Path, limit: float) -> Ends | None:
    """Every end of a path, or None if finding them would take `graph.facts_read` past the limit."""

    def read(nodes: Collection[Node], sides: Sequence[bool]) -> bool:
        for is_forward in sides:
            left = max(limit - graph.facts_read, 0)
            if len(nodes) > max(left, _FACTS_FOR_A_LEVEL) or graph.cost(nodes, is_forward) > left:
                return False
            graph.read(nodes, is_forward)
        return True

    ends: Ends = {path.anchor.node or "": ()}
    for taken, step in enumerate(path.steps, 1):
        if not read(ends, sides := graph.sides(step)):
            return None
        reach = sum(len(graph.edges(node, is_forward).get(step, ())) for node in ends for is_forward in sides)
        is_narrowed = taken == len(path.steps) or any(at == taken for at, _ in path.conditions)
        # Each of those ends would cost a fact at the least, so there is no need to list them.
        if not is_narrowed and reach > max(limit - graph.facts_read, _FACTS_FOR_A_LEVEL):
            return None
        ends = {
            end: (*facts, fact)
            for node, facts in ends.items()
            for is_forward in sides
            for end, fact in graph.edges(node, is_forward).get(step, {}).items()
        }
        if taken == 1 and path.type:
            ends = graph.of_type(ends, path.type)
        for condition in (condition for at, condition in path.conditions if at == taken):
            if condition.anchor.node:
                met = follow(graph, condition, limit)
            elif read(ends, [True]):
                met = {node: (fact,) for node in ends if (fact := graph.date_in_period(node, condition.steps[0]))}
            else:
                met = None
            if met is None:
                return None
            ends = {node: (*facts, *met[node]) for node, facts in ends.items() if node in met}
    return ends
