"""Plan and run the matching of patterns.

A plan is a chain of steps. Each binds some variables in one shared row, once for each way in which it can, and every
condition is tested as soon as its variables are bound.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, count
from typing import Any, NamedTuple

from factloom.cypher.engine.context import CONTENT, Evaluate, Row, Scope
from factloom.cypher.engine.expressions import compiled, condition, label_test, listed
from factloom.cypher.engine.walking import Hop, Hops, Neighbours, ShortestTrails, trails
from factloom.cypher.limits import tick
from factloom.cypher.syntax import tree as t
from factloom.cypher.values.comparing import wrong_kind
from factloom.cypher.values.elements import Node, Path, Relationship
from factloom.errors import UsageError

Test = Callable[[Row], Any]
Binder = Callable[[Row, set[Relationship]], Iterable[Any]]
Seek = Callable[[Row], Collection[Node]]

# A look-up by value that finds no more nodes than this is not worth comparing with one by label.
_FEW = 8
# A subquery sees the unnamed elements of the pattern around it, so no number is used twice.
_numbers = count()


class _Condition(NamedTuple):
    needs: set[str]
    test: Test
    expression: t.Expression | None = None


def named(patterns: Sequence[t.Pattern]) -> list[t.Pattern]:
    """Give a variable to each node and relationship that has none. No query can spell these."""

    def name(element: Any) -> Any:
        return replace(element, variable=element.variable or f"\0{next(_numbers)}")

    return [
        replace(pattern, nodes=tuple(map(name, pattern.nodes)), relationships=tuple(map(name, pattern.relationships)))
        for pattern in patterns
    ]


def declared_in(patterns: Sequence[t.Pattern]) -> set[str]:
    parts = [(part.variable, type(part)) for p in patterns for part in (p, *p.nodes, *p.relationships)]  # type: ignore[attr-defined]
    kinds: dict[str, type] = {}
    for name, kind in parts:
        if name in kinds and not (kind is kinds[name] is t.NodePattern):
            raise UsageError(f"the variable {name} stands for two things in one pattern; rename one of them")
        if name:
            kinds[name] = kind
    return set(kinds)


def path_of(pattern: t.Pattern, row: Row) -> Path:
    links = (row[link.variable or ""] for link in pattern.relationships)
    steps = chain.from_iterable(link if isinstance(link, list) else [link] for link in links)
    return Path(row[pattern.nodes[0].variable or ""], tuple(steps))


class Matcher:
    """The plan of some patterns and their WHERE. `new` are the variables that it binds."""

    def __init__(self, patterns: Sequence[t.Pattern], where: t.Expression | None, scope: Scope) -> None:
        self.new = sorted(declared_in(patterns) - scope.names)
        for name in scope.names.intersection(pattern.variable for pattern in patterns):
            raise UsageError(f"the variable {name} is defined already; give the path another name")
        waiting = named(patterns)
        self._own = declared_in(waiting)
        self._scope, self._context, self._bound = scope.binding(*self._own), scope.context, set(scope.names)
        self._given = [
            (element.variable, element)
            for pattern in waiting
            for element in pattern.children()
            if isinstance(element, t.NodePattern | t.RelationshipPattern) and element.variable in scope.names
        ]
        self._conditions: list[_Condition] = []
        self._steps: list[tuple[Binder, list[Test]]] = []
        for pattern in waiting:
            self._add_conditions_of(pattern)
        self._add_condition(where)
        self._add_step(lambda row, used: (None,))
        while waiting:
            starts = ((pattern, at) for pattern in waiting for at in range(len(pattern.nodes)))
            pattern, at = min(starts, key=lambda start: (bool(start[0].shortest), self._cost(start[0].nodes[start[1]])))
            waiting.remove(pattern)
            self._plan(pattern, at)

    def matches(self, given: Row) -> Iterator[Row]:
        if not all(self._can_match(given[name or ""], element) for name, element in self._given):
            return
        row, steps, new = dict(given), self._steps, self.new
        used: set[Relationship] = set()
        running = [iter(steps[0][0](row, used))]
        while running:
            tests = steps[len(running) - 1][1]
            for _ in running[-1]:
                tick()
                for test in tests:
                    if not test(row):
                        break
                else:
                    if len(running) < len(steps):
                        running.append(iter(steps[len(running)][0](row, used)))
                        break
                    yield given | {name: row[name] for name in new}
            else:
                running.pop()

    def _can_match(self, value: Any, element: t.NodePattern | t.RelationshipPattern) -> bool:
        wanted = Node if isinstance(element, t.NodePattern) else list if element.length else Relationship
        if value is not None and type(value) is not wanted:
            raise wrong_kind(f"{element.variable} in a pattern", f"a {wanted.__name__.lower()}", value)
        return value is not None and (not isinstance(value, Node) or value.id in self._context.graph.nodes)

    def _add_conditions_of(self, pattern: t.Pattern) -> None:
        for node in pattern.nodes:
            if node.labels:
                self._add_label_test(node.variable or "", node.labels)
            self._add_condition(_inline_condition(node))
        for link in pattern.relationships:
            name, inline = link.variable or "", _inline_condition(link)
            if inline and (link.length or pattern.shortest):
                source = t.Variable(name) if link.length else t.ListOf((t.Variable(name),))
                inline = t.Comprehension(name, source, inline, None, "all")
            self._add_condition(inline)

    def _add_label_test(self, name: str, labels: t.Labels) -> None:
        test, contents = label_test(labels, self._context.stored_labels), self._context.graph.contents
        self._conditions.insert(0, _Condition({name}, lambda row: test(contents[row[name]].labels)))

    def _add_condition(self, expression: t.Expression | None) -> None:
        if isinstance(expression, t.Logical) and expression.operator == "AND":
            for operand in expression.operands:
                self._add_condition(operand)
        elif expression:
            is_random = any(isinstance(part, t.Call) and part.name.startswith("rand") for part in expression.walk())
            needs = self._own if is_random else expression.variables() & self._own
            self._conditions.append(_Condition(needs, condition(expression, self._scope), expression))

    def _add_step(self, binder: Binder, *names: str | None) -> None:
        self._steps.append((binder, self._tests_after(*names)))

    def _tests_after(self, *names: str | None) -> list[Test]:
        """Note that variables are bound, and take the conditions that can then be tested."""
        self._bound.update(filter(None, names))
        ready = [one.test for one in self._conditions if one.needs <= self._bound]
        self._conditions = [one for one in self._conditions if not one.needs <= self._bound]
        return ready

    def _plan(self, pattern: t.Pattern, at: int) -> None:
        nodes, links = [node.variable or "" for node in pattern.nodes], pattern.relationships
        if pattern.shortest:
            for node in pattern.nodes:
                self._add_scan(node)
            self._add_shortest(pattern)
            return
        self._add_scan(pattern.nodes[at])
        for step in range(at, len(links)):
            self._add_expansion(nodes[step], links[step], nodes[step + 1], 1)
        for step in reversed(range(at)):
            self._add_expansion(nodes[step + 1], links[step], nodes[step], -1)
        if name := pattern.variable:

            def bind_path(row: Row, used: set[Relationship]) -> Iterator[None]:
                row[name] = path_of(pattern, row)
                yield None

            self._add_step(bind_path, name)

    def _cost(self, node: t.NodePattern) -> float:
        """Guess how many nodes a match that starts here must try."""
        tick()
        if node.variable in self._bound:
            return 0
        size = min(len(seek({})) for seek in self._label_seeks(node))
        is_filtered = any(one.expression and one.needs == {node.variable} for one in self._conditions)
        return 1 + size / (1_000 if self._value_seeks(node) else 3 if is_filtered else 1)

    def _label_seeks(self, node: t.NodePattern) -> list[Seek]:
        graph = self._context.graph

        def seek(labels: Collection[str]) -> Seek:
            def nodes(row: Row) -> Collection[Node]:
                groups = [group for label in labels if (group := graph.labelled[label])]
                return groups[0] if len(groups) == 1 else dict.fromkeys(chain.from_iterable(groups))

            return nodes

        needed = (label for label in (node.labels.operands if node.labels else ()) if isinstance(label, str))
        return [*map(seek, filter(None, map(self._context.stored_labels, needed))), lambda row: graph.nodes.values()]

    def _value_seeks(self, node: t.NodePattern) -> list[Seek]:
        """Turn each condition that gives a property or the id of the node into a look-up."""
        graph = self._context.graph

        def seek(key: str, value: Evaluate, is_list: bool) -> Seek:
            self._context.check_key(key or "id")

            def nodes(row: Row) -> Collection[Node]:
                if (wanted := value(row)) is None or not is_list:
                    return found(wanted)
                return dict.fromkeys(chain.from_iterable(map(found, listed(wanted, "IN"))))

            def found(wanted: Any) -> Collection[Node]:
                if key:
                    return graph.candidates(key, wanted)
                return [graph.nodes[wanted]] if type(wanted) is str and wanted in graph.nodes else []

            return nodes

        return [
            seek(key, compiled(other, self._scope), operator == "IN")
            for one in self._conditions
            if node.variable in one.needs
            for key, operator, other in _equations(one.expression, node.variable or "")
            if other.variables() & self._own <= self._bound
        ]

    def _add_scan(self, node: t.NodePattern) -> None:
        if (name := node.variable or "") in self._bound:
            return
        by_value, by_label = self._value_seeks(node), self._label_seeks(node)

        def scan(row: Row, used: set[Relationship]) -> Iterator[None]:
            found = min((seek(row) for seek in by_value or by_label), key=len)
            if by_value and len(found) > _FEW:
                found = min(found, *(seek(row) for seek in by_label), key=len)
            for row[name] in found:
                yield None

        self._add_step(scan, name)

    def _add_expansion(self, origin: str, link: t.RelationshipPattern, target: str, way: int) -> None:
        name, length = link.variable or "", link.length
        onward, back = (Neighbours(self._context, link.types, link.direction * sign) for sign in (way, -way))
        knows_link, knows_target = name in self._bound, target in self._bound

        def hops(row: Row) -> Iterator[Hop]:
            start = row[origin]
            if knows_target and back.degree(row[target]) < onward.degree(start):
                return ((found, row[target]) for found, other in back.of(row[target]) if other is start)
            return onward.of(start)

        def step(row: Row, used: set[Relationship]) -> Iterator[None]:
            for found, other in hops(row):
                if found in used or (knows_link and found is not row[name]):
                    continue
                if not knows_target or other is row[target]:
                    row[name], row[target] = found, other
                    used.add(found)
                    yield None
                    used.remove(found)

        def steps(row: Row, used: set[Relationship]) -> Iterator[None]:
            for trail, other in trails(allowed(row), row[origin], length or (1, 1), used):
                if (not knows_target or other is row[target]) and (not knows_link or trail[::way] == row[name]):
                    row[name], row[target] = trail[::way], other
                    yield None

        allowed = self._filtered(onward, name, None)[0]
        self._add_step(steps if length else step, name, target)

    def _filtered(self, neighbours: Neighbours, link: str, path: str | None) -> tuple[Callable[[Row], Hops], set[str]]:
        """Test each hop against what all() and none() ask of a whole path, so that a search skips dead ends.

        Also return the variables that those tests read.
        """
        sources: dict[t.Expression, int] = {t.Variable(link): 0, t.ListOf((t.Variable(link),)): 0}
        if path:
            sources |= {t.Call("relationships", (t.Variable(path),)): 0, t.Call("nodes", (t.Variable(path),)): 1}
        tests: list[tuple[str, int, Test, bool]] = []
        read: set[str] = set()
        for one in self._conditions:
            match one.expression:
                case t.Comprehension(item, source, t.Expression() as where, _, "all" | "none" as quantifier):
                    if source in sources and (needs := (where.variables() - {item}) & self._own) <= self._bound:
                        test = condition(where, self._scope.binding(item))
                        tests.append((item, sources[source], test, quantifier == "all"))
                        read |= needs

        def allowed(row: Row) -> Hops:
            def passes(hop: Hop) -> bool:
                return all(test(row | {item: hop[side]}) is wanted for item, side, test, wanted in tests)

            return (lambda node: filter(passes, neighbours.of(node))) if tests else neighbours.of

        return allowed, read

    def _add_shortest(self, pattern: t.Pattern) -> None:
        (link,), (origin, target) = pattern.relationships, (node.variable or "" for node in pattern.nodes)
        name, length = link.variable or "", link.length or (1, 1)
        neighbours = Neighbours(self._context, link.types, link.direction)
        allowed, read = self._filtered(neighbours, name, pattern.variable)
        tests = self._tests_after(name, pattern.variable)
        # One search serves every end that is tried from the same start.
        last: list[Any] = [None, None, None]

        def search(row: Row, used: set[Relationship]) -> Iterator[None]:
            if last[0] is not row or last[1] is not row[origin] or read:
                last[:] = row, row[origin], ShortestTrails(allowed(row), row[origin], length)
            for batch in last[2].to(row[target]):
                has_passed = False
                for trail in filter(lambda trail: link.length or trail, batch):
                    row[name] = trail if link.length else trail[0]
                    row[pattern.variable or "\0path"] = Path(row[origin], tuple(trail))
                    if all(test(row) for test in tests):
                        has_passed = True
                        yield None
                        if pattern.shortest == "one":
                            return
                if has_passed:
                    return

        self._add_step(search)


def _inline_condition(element: t.NodePattern | t.RelationshipPattern) -> t.Expression | None:
    if element.properties and not isinstance(element.properties, t.MapOf):
        raise UsageError("a parameter cannot stand for a whole map in MATCH or MERGE; write {key: $map.key}")
    subject = t.Variable(element.variable or "")
    entries = element.properties.entries if isinstance(element.properties, t.MapOf) else ()
    tests = [*(t.Binary("=", t.Property(subject, key), value) for key, value in entries), element.where]
    return t.Logical("AND", tuple(filter(None, tests))) if any(tests) else None


def _equations(expression: t.Expression | None, name: str) -> Iterator[tuple[str, str, t.Expression]]:
    """Yield the key, the operator and the other side of `n.key = …` or `n.key IN …`. The key of the id is ""."""
    if not isinstance(expression, t.Binary) or expression.operator not in ("=", "IN"):
        return
    sides = [(expression.left, expression.right), (expression.right, expression.left)]
    for one, other in sides[: 1 + (expression.operator == "=")]:
        match one:
            case t.Property(t.Variable(variable), key) if variable == name and key != CONTENT:
                yield key, expression.operator, other
            case t.Call("id" | "elementid", (t.Variable(variable),)) if variable == name:
                yield "", expression.operator, other
