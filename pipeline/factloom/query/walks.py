"""Walking the graph: outward from an entity, and between two."""

from collections.abc import Collection, Iterator
from itertools import islice
from typing import NamedTuple

from factloom.core.records import FactRow
from factloom.errors import UsageError, did_you_mean
from factloom.query.names import find_entity
from factloom.query.present import Walk, check_page, present_facts, present_walks
from factloom.query.view import View
from factloom.results import PathResult, Step, TraverseResult

MOST_DEPTH = 10
MOST_IN_A_PAGE = 500
_OPPOSITE = {"out": "in", "in": "out", "both": "both"}


class _Step(NamedTuple):
    """`to` is None where a fact ends in a value."""

    origin: str
    fact: FactRow
    to: str | None


def traverse(
    view: View, name: str, depth: int, direction: str, order: str, limit: int | None, offset: int
) -> TraverseResult:
    walks = {"bfs": _breadth_first, "dfs": _depth_first}
    if order not in walks:
        raise UsageError(f"there is no order {order!r}; {did_you_mean(order, walks)}")
    check_page(limit, offset)
    start = find_entity(view.repo, name)
    size = min(MOST_IN_A_PAGE, MOST_IN_A_PAGE if limit is None else limit)
    # One more than a page shows whether there is more, without walking all the rest.
    found = list(
        islice(walks[order](view, start.id, _depth(view, depth, direction), direction), offset, offset + size + 1)
    )
    steps = found[:size]
    return TraverseResult(
        start=start.name,
        facts=present_facts(view, [step.fact for step, _ in steps]),
        steps=[Step(depth=level, from_id=step.origin, to_id=step.to) for step, level in steps],
        truncated=len(found) > size,
        warnings=view.warnings,
    )


def path(view: View, a: str, b: str, depth: int, direction: str) -> PathResult:
    start, goal = (find_entity(view.repo, name) for name in (a, b))
    depth = _depth(view, depth, direction)
    facts = _shortest(view, start.id, goal.id, depth, direction)
    if start == goal:
        view.warnings.append(f"{a!r} and {b!r} are one entity")
    elif not facts:
        view.warnings.append(f"no path of up to {depth} facts leads from {start.name} to {goal.name}")
    paths = present_walks(view, [Walk(start.id, tuple(facts))] if facts else [])
    return PathResult(facts=paths[0].facts if paths else [], paths=paths, warnings=view.warnings)


def _depth(view: View, depth: int, direction: str) -> int:
    if direction not in _OPPOSITE:
        raise UsageError(f"there is no direction {direction!r}; {did_you_mean(direction, _OPPOSITE)}")
    if depth < 1:
        raise UsageError(f"--depth is {depth}; give 1 to {MOST_DEPTH}")
    if depth > MOST_DEPTH:
        view.warnings.append(f"a walk stops at depth {MOST_DEPTH}, so {depth} was cut to that")
    return min(depth, MOST_DEPTH)


def _steps(view: View, entities: Collection[str], direction: str) -> list[_Step]:
    """The ways on from these entities. A relation that was asked for by its inverse name runs backwards."""
    steps = []
    for fact in view.facts_of(entities):
        readings = {False, True} if view.ontology.relation(fact.relation).symmetric else view.readings(fact.relation)
        ways = {_OPPOSITE[direction] if is_inverse else direction for is_inverse in readings}
        if fact.subject in entities and ways & {"out", "both"}:
            steps.append(_Step(fact.subject, fact, None if fact.value_type else fact.object))
        if not fact.value_type and fact.object in entities and ways & {"in", "both"}:
            steps.append(_Step(fact.object, fact, fact.subject))
    names = {id: row.name for id, row in view.repo.entities.get(step.to for step in steps if step.to).items()}
    rank = {id: at for at, id in enumerate(entities)}
    return sorted(
        steps,
        key=lambda s: (
            rank[s.origin],
            view.is_uncertain(s.fact),
            s.fact.relation,
            names.get(s.to or "", s.fact.object),
            s.fact.id,
        ),
    )


def _breadth_first(view: View, start: str, depth: int, direction: str) -> Iterator[tuple[_Step, int]]:
    reached, told, frontier = {start}, set(), {start: None}
    for level in range(1, depth + 1):
        steps, frontier = _steps(view, frontier, direction), {}
        for step in steps:
            if step.fact.id not in told:
                told.add(step.fact.id)
                yield step, level
            if step.to and step.to not in reached:
                reached.add(step.to)
                frontier[step.to] = None


def _depth_first(view: View, start: str, depth: int, direction: str) -> Iterator[tuple[_Step, int]]:
    """An entity is walked again if a shorter way to it turns up, so that this reaches what breadth-first does."""
    nearest, told = {start: 0}, set()

    def walk(entity: str, level: int) -> Iterator[tuple[_Step, int]]:
        for step in _steps(view, [entity], direction):
            if step.fact.id not in told:
                told.add(step.fact.id)
                yield step, level
            if step.to and level < nearest.get(step.to, depth):
                nearest[step.to] = level
                yield from walk(step.to, level + 1)

    return walk(start, 1)


def _shortest(view: View, start: str, goal: str, depth: int, direction: str) -> list[FactRow]:
    """Search from both ends, always on from the smaller frontier, which spares most hubs a visit."""
    routes: list[dict[str, _Step | None]] = [{start: None}, {goal: None}]
    frontiers = [{start: None}, {goal: None}]

    def back_from(entity: str, side: int) -> list[FactRow]:
        step = routes[side][entity]
        return [step.fact, *back_from(step.origin, side)] if step else []

    for _ in range(depth if start != goal else 0):
        side = int(len(frontiers[1]) < len(frontiers[0]))
        steps, frontiers[side] = _steps(view, frontiers[side], _OPPOSITE[direction] if side else direction), {}
        for step in steps:
            if step.to and step.to not in routes[side]:
                routes[side][step.to] = step
                frontiers[side][step.to] = None
                if step.to in routes[1 - side]:
                    return [*reversed(back_from(step.to, 0)), *back_from(step.to, 1)]
    return []
