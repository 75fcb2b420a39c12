"""The part of the graph that one question has read, under the filters and the question's period."""

import re
from collections.abc import Collection, Iterable
from itertools import islice
from typing import NamedTuple, TypeVar

from factloom.core.periods import period_of
from factloom.core.records import EVENT, STATE, FactRow
from factloom.query.filters import Timespan
from factloom.query.view import View, holds_in

T = TypeVar("T")
# An entity's id, or a value with its type.
Node = str | tuple[str, str]

_HUB_DEGREE = 200
_DAY = re.compile(r"\d{4}-(?:0[1-9]|1[0-2])(?:-(?:0[1-9]|[12]\d|3[01]))?(?![\d-])")


class Step(NamedTuple):
    """A relation and the way that it is read. Plans, claims and denials never share a step with what holds."""

    relation: str
    is_forward: bool
    kind: str = STATE


Edges = dict[Step, dict[Node, FactRow]]


class Neighbours:
    """Reads each node's facts at most once. `facts_read` is what its callers budget."""

    def __init__(self, view: View, period: Timespan | None) -> None:
        self.view, self.period = view, period
        self.facts_read = 0
        self._edges: dict[bool, dict[Node, Edges]] = {True: {}, False: {}}
        self._degrees: dict[Node, int] = {}

    def edges(self, node: Node, is_forward: bool) -> Edges:
        """What has been read of the facts that have a node as their subject, or else as their object."""
        return self._edges[is_forward].get(node, {})

    def degrees(self, nodes: Collection[Node]) -> dict[Node, int]:
        """Whatever the filters, so they say what a node costs to read."""
        if missing := [node for node in nodes if node not in self._degrees]:
            stored = dict(self.view.repo.degrees.find(entity=(node for node in missing if isinstance(node, str))))
            for node in missing:
                self._degrees[node] = stored.get(node, 0) if isinstance(node, str) else self._count(node, False)
        return {node: self._degrees[node] for node in nodes}

    def cost(self, nodes: Collection[Node], is_forward: bool) -> int:
        """At most how many facts `read` would read."""
        degrees = self.degrees([node for node in nodes if node not in self._edges[is_forward]])
        return sum(self._count(node, is_forward) if n > _HUB_DEGREE else n for node, n in degrees.items())

    def read(self, nodes: Iterable[Node], is_forward: bool) -> None:
        known = self._edges[is_forward]
        fresh: dict[Node, Edges] = {node: {} for node in nodes if node not in known}
        keys = [node if isinstance(node, str) else node[1] for node in fresh]
        rows = self.view.repo.facts.find(**{"subject" if is_forward else "object": keys})
        self.facts_read += len(rows)
        steps: dict[tuple[str, str], Step] = {}
        for fact in self.view.keep_facts(filter(self._is_timely, rows) if self.period else rows):
            target: Node = (fact.value_type, fact.object) if fact.value_type else fact.object
            near, far = (fact.subject, target) if is_forward else (target, fact.subject)
            if near in fresh:
                if (step := steps.get((fact.relation, fact.kind))) is None:
                    step = steps[fact.relation, fact.kind] = self.step(fact, is_forward)
                ends = fresh[near].setdefault(step, {})
                if far not in ends or _recency(fact) > _recency(ends[far]):
                    ends[far] = fact
        known.update(fresh)

    def sample(self, nodes: Collection[Node], most_nodes: int, most_facts: int) -> bool:
        """Read as many of the entities as the limits allow, and tell whether that was all of them."""
        chosen = [node for node in islice(nodes, most_nodes) if isinstance(node, str)]
        sides: dict[bool, list[Node]] = {True: [], False: []}
        for node, degree in self.degrees(chosen).items():
            for is_forward, wanted in sides.items():
                is_read = node in self._edges[is_forward]
                cost = 0 if is_read else self._count(node, is_forward) if degree > _HUB_DEGREE else degree // 2
                if cost <= most_facts:
                    most_facts -= cost
                    wanted.append(node)
        for is_forward, wanted in sides.items():
            self.read(wanted, is_forward)
        return len(sides[True]) == len(sides[False]) == len(nodes)

    def sides(self, step: Step) -> tuple[bool, ...]:
        return (True, False) if self.view.ontology.relation(step.relation).symmetric else (step.is_forward,)

    def types(self, nodes: Iterable[Node]) -> dict[Node, str]:
        """Of the entities among the nodes."""
        rows = self.view.repo.entities.get(node for node in nodes if isinstance(node, str))
        return {id: row.type for id, row in rows.items()}

    def of_type(self, ends: dict[Node, T], type: str) -> dict[Node, T]:
        """An entity with no type may be of any."""
        types = self.types(ends)
        return {node: held for node, held in ends.items() if types.get(node) in (type, "")}

    def date_in_period(self, node: Node, step: Step) -> FactRow | None:
        """The fact by which a node has a date in the period as a value, as an order has its order date."""
        for value, fact in self.edges(node, True).get(step, {}).items():
            day = None if isinstance(value, str) else value[1] if value[0] == "date" else day_in(value[1])
            if day and self.period and period_of(day).overlaps(self.period.period):
                return fact
        return None

    def _count(self, node: Node, is_forward: bool) -> int:
        key = node if isinstance(node, str) else node[1]
        return self.view.repo.facts.at_most("subject" if is_forward else "object", [key])

    def step(self, fact: FactRow, is_forward: bool) -> Step:
        is_symmetric = self.view.ontology.relation(fact.relation).symmetric
        return Step(fact.relation, is_forward or is_symmetric, STATE if fact.can_hold else fact.kind)

    def _is_timely(self, fact: FactRow) -> bool:
        """The filter `at` matches an event from its date on, but a question about 2020 asks for the events of 2020."""
        assert self.period
        if fact.kind == EVENT and fact.valid_from and self.period.text != "now":
            return period_of(fact.valid_from).overlaps(self.period.period)
        return holds_in(fact if fact.can_hold else fact._replace(kind=STATE), self.period)


def day_in(text: str) -> str | None:
    """The ISO date that a text opens with. A table's dates are text unless its mapping says otherwise."""
    try:
        return found[0] if (found := _DAY.match(text)) and period_of(found[0]) else None
    except ValueError:
        return None


def _recency(fact: FactRow) -> tuple[bool, str]:
    return fact.status == "open", fact.valid_from or ""
