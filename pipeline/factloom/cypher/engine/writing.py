"""Compile the clauses that write. Each becomes an action, which changes the overlay for one row."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from factloom.cypher.engine.context import Row, Scope
from factloom.cypher.engine.expressions import compiled, listed
from factloom.cypher.engine.matching import Matcher, declared_in, named, path_of
from factloom.cypher.engine.overlay import Overlay
from factloom.cypher.limits import tick, warn
from factloom.cypher.syntax import tree as t
from factloom.cypher.values.comparing import wrong_kind
from factloom.cypher.values.elements import Node, Path, Relationship
from factloom.errors import UsageError

Action = Callable[[Row], list[Row]]


def action(clause: t.Clause, scope: Scope, graph: Overlay) -> tuple[Action, Scope]:
    """Compile a clause that writes, and return the scope after it."""
    match clause:
        case t.Create(patterns):
            return _creation(patterns, scope, graph, "CREATE"), scope.binding(*declared_in(patterns))
        case t.Merge():
            return _merge(clause, scope, graph), scope.binding(*declared_in([clause.pattern]))
        case t.Set(assignments):
            return _assignments(assignments, scope, graph), scope
        case t.Delete():
            return _deletion(clause, scope, graph), scope
        case t.Foreach():
            return _foreach(clause, scope, graph), scope
    assert isinstance(clause, t.SchemaCommand)
    reason = (
        "every property is indexed" if clause.subject == "INDEX" else "none is enforced, so use MERGE for uniqueness"
    )
    warn(f"{clause.verb} {clause.subject} changes nothing here: {reason}")
    return lambda row: [row], scope


def _creation(patterns: Sequence[t.Pattern], scope: Scope, graph: Overlay, word: str) -> Action:
    new = declared_in(patterns) - scope.names
    makers: list[tuple[str, Callable[[Row], Any]]] = []

    def add(name: str | None, make: Callable[[Row], Any]) -> None:
        nonlocal scope
        if name in scope.names:
            raise UsageError(f"{word} cannot make {name}, which is defined already; use SET, or another variable")
        makers.append((name or "", make))
        scope = scope.binding(name or "")

    for pattern in named(patterns):
        if pattern.shortest:
            raise UsageError(f"{word} cannot make a shortest path; MATCH it first")
        for node in pattern.nodes:
            if node.variable not in scope.names or node.labels or node.properties or not pattern.relationships:
                add(node.variable, _node_maker(node, scope, graph, word))
        for start, link, end in zip(pattern.nodes, pattern.relationships, pattern.nodes[1:], strict=False):
            ends = (start.variable or "", end.variable or "")[:: link.direction or 1]
            add(link.variable, _relationship_maker(link, ends, scope, graph, word))
        if pattern.variable:
            add(pattern.variable, lambda row, pattern=pattern: path_of(pattern, row))  # type: ignore[misc]

    def create(given: Row) -> list[Row]:
        row = dict(given)
        for name, make in makers:
            row[name] = make(row)
        return [given | {name: row[name] for name in new}]

    return create


def _properties(
    element: t.NodePattern | t.RelationshipPattern, scope: Scope, word: str
) -> Callable[[Row], dict[str, Any]]:
    if element.where:
        raise UsageError(f"a pattern in {word} cannot have a WHERE; give its properties as a map")
    given = compiled(element.properties or t.MapOf(()), scope)

    def properties(row: Row) -> dict[str, Any]:
        found = scope.context.properties_of(given(row), word)
        for key in (key for key, value in found.items() if value is None and word == "MERGE"):
            raise UsageError(f"MERGE cannot look for a null {key}; leave such rows out, or SET it after the MERGE")
        return found

    return properties


def _names(labels: t.Labels | None, word: str) -> list[str]:
    names = [label for label in labels.operands if isinstance(label, str)] if labels else []
    if labels and len(names) < len(labels.operands):
        raise UsageError(f"{word} needs plain labels and types, with no |, ! or %; name those that it is to give")
    return names


def _node_maker(node: t.NodePattern, scope: Scope, graph: Overlay, word: str) -> Callable[[Row], Node]:
    labels, properties = _names(node.labels, word), _properties(node, scope, word)
    return lambda row: graph.create_node(labels, properties(row))


def _relationship_maker(
    link: t.RelationshipPattern, ends: Sequence[str], scope: Scope, graph: Overlay, word: str
) -> Callable[[Row], Relationship]:
    types, properties = _names(link.types, word), _properties(link, scope, word)
    if len(types) != 1 or link.length or not (link.direction or word == "MERGE"):
        raise UsageError(f"{word} needs a single relationship with one type and a direction; write (a)-[:TYPE]->(b)")

    def make(row: Row) -> Relationship:
        for name in (name for name in ends if type(row[name]) is not Node):
            raise wrong_kind(f"{name} in {word}", "a node", row[name])
        return graph.create_relationship(types[0], row[ends[0]], row[ends[1]], properties(row))

    return make


def _merge(clause: t.Merge, scope: Scope, graph: Overlay) -> Action:
    create, matcher = _creation([clause.pattern], scope, graph, "MERGE"), Matcher([clause.pattern], None, scope)
    after = scope.binding(*matcher.new)
    on_create, on_match = (_assignments(listed, after, graph) for listed in (clause.on_create, clause.on_match))

    def merge(given: Row) -> list[Row]:
        found = list(matcher.matches(given))
        return [on_match(row)[0] for row in found] or on_create(create(given)[0])

    return merge


def _assignments(assignments: Sequence[t.Assignment], scope: Scope, graph: Overlay) -> Action:
    steps = [(compiled(one.subject, scope), _assignment(one, scope, graph)) for one in assignments]

    def assign(row: Row) -> list[Row]:
        for subject, change in steps:
            if isinstance(element := subject(row), Node | Relationship):
                change(element, row)
            elif element is not None:
                raise wrong_kind("SET or REMOVE", "a node or a relationship", element)
        return [row]

    return assign


def _assignment(part: t.Assignment, scope: Scope, graph: Overlay) -> Callable[[Any, Row], None]:
    if isinstance(part, t.SetLabels):

        def set_labels(node: Any, row: Row) -> None:
            if not isinstance(node, Node):
                raise UsageError(
                    "a relationship's type cannot change; create another relationship, and delete this one"
                )
            graph.set_labels(node, part.labels, are_removed=part.are_removed)

        return set_labels
    value = compiled(part.value, scope)
    if isinstance(part, t.SetProperties):
        return lambda element, row: graph.set_properties(
            element, scope.context.properties_of(value(row), "SET"), keeps_others=part.keeps_others
        )
    key = compiled(part.key, scope)

    def set_property(element: Any, row: Row) -> None:
        if not isinstance(name := key(row), str):
            raise wrong_kind("the name of a property", "a string", name)
        graph.set_properties(element, {name: value(row)})

    return set_property


def _deletion(clause: t.Delete, scope: Scope, graph: Overlay) -> Action:
    targets = compiled(t.ListOf(clause.targets), scope)

    def delete(values: Iterable[Any]) -> None:
        for value in values:
            tick()
            if isinstance(value, Node | Relationship):
                graph.delete(value, detaches=clause.detaches)
            elif isinstance(value, Path | list):
                delete([*value.relationships, *value.nodes] if isinstance(value, Path) else value)
            elif value is not None:
                raise UsageError("DELETE takes nodes, relationships and paths; use REMOVE for a property or a label")

    def run(row: Row) -> list[Row]:
        delete(targets(row))
        return [row]

    return run


def _foreach(clause: t.Foreach, scope: Scope, graph: Overlay) -> Action:
    source, inside = compiled(clause.source, scope), scope.binding(clause.variable)
    actions = []
    for inner in clause.clauses:
        act, inside = action(inner, inside, graph)
        actions.append(act)

    def run(given: Row) -> list[Row]:
        items = source(given)
        for item in [] if items is None else listed(items, "FOREACH"):
            tick()
            rows = [given | {clause.variable: item}]
            for act in actions:
                rows = [made for row in rows for made in act(row)]
        return [given]

    return run
