"""Compile an expression into a function of a row."""

from collections.abc import Callable, Collection, Iterable, Iterator
from difflib import get_close_matches
from functools import singledispatch
from typing import Any

from factloom.cypher.engine.context import Context, Evaluate, Row, Scope
from factloom.cypher.functions import FUNCTIONS
from factloom.cypher.functions.aggregates import AGGREGATES
from factloom.cypher.limits import tick
from factloom.cypher.syntax import tree as t
from factloom.cypher.values.comparing import all_of, any_of, truth, wrong_kind
from factloom.cypher.values.elements import Node, Relationship
from factloom.cypher.values.operators import BINARY, UNARY, negation
from factloom.errors import UsageError


def compiled(expression: t.Expression, scope: Scope) -> Evaluate:
    tick()
    if scope.computed and (key := scope.computed.get(expression)) is not None:
        return lambda row: row[key]
    return _compile(expression, scope)


def condition(expression: t.Expression | None, scope: Scope) -> Callable[[Row], bool | None]:
    """Compile a test. With no expression, every row passes."""
    if expression is None:
        return lambda row: True
    evaluate = compiled(expression, scope)
    return lambda row: truth(evaluate(row))


def label_test(labels: t.Labels | str, stored: Callable[[str], Collection[str] | None]) -> Callable[[Any], bool]:
    """Compile a test of a collection of labels. `stored` gives those that a name matches, or None for any."""
    if isinstance(labels, str):
        spellings = stored(labels)
        wanted = frozenset(spellings or ())
        return lambda held: spellings is None or not wanted.isdisjoint(held)
    tests = [label_test(operand, stored) for operand in labels.operands]
    if labels.operator in ("%", "!"):
        return (lambda held: not tests[0](held)) if tests else bool
    combine = all if labels.operator == "&" else any
    return tests[0] if len(tests) == 1 else lambda held: combine(test(held) for test in tests)


def listed(value: Any, user: str) -> list[Any]:
    if not isinstance(value, list):
        raise wrong_kind(user, "a list", value)
    return value


@singledispatch
def _compile(expression: t.Expression, scope: Scope) -> Evaluate:
    raise AssertionError(expression)


@_compile.register
def _literal(part: t.Literal, scope: Scope) -> Evaluate:
    value = part.value
    return lambda row: value


@_compile.register
def _parameter(part: t.Parameter, scope: Scope) -> Evaluate:
    value = scope.context.parameters[part.name]
    return lambda row: value


@_compile.register
def _variable(part: t.Variable, scope: Scope) -> Evaluate:
    if (name := part.variable) not in scope.names:
        if scope.computed:
            raise UsageError(
                f"the variable {name} is lost by aggregation or DISTINCT here; give it a column of its own"
            )
        raise UsageError(f"the variable {name} is not defined here; bind it first, and pass it on in each WITH")
    return lambda row: row[name]


@_compile.register
def _property(part: t.Property, scope: Scope) -> Evaluate:
    subject, key, property_of = compiled(part.subject, scope), part.key, scope.context.property_of
    return lambda row: property_of(subject(row), key)


@_compile.register
def _subscript(part: t.Subscript, scope: Scope) -> Evaluate:
    subject, index = compiled(part.subject, scope), compiled(part.index, scope)

    def evaluate(row: Row) -> Any:
        whole, at = subject(row), index(row)
        if whole is None or at is None:
            return None
        if type(at) is str and type(whole) is not list:
            return scope.context.property_of(whole, at)
        items = listed(whole, "an index")
        return items[at] if -len(items) <= _position(at) < len(items) else None

    return evaluate


@_compile.register
def _slice(part: t.Slice, scope: Scope) -> Evaluate:
    parts = part.subject, part.start or t.literal(0), part.stop or t.literal(2**63 - 1)
    subject, start, stop = (compiled(one, scope) for one in parts)

    def evaluate(row: Row) -> Any:
        tick()
        whole, first, last = subject(row), start(row), stop(row)
        if whole is None or first is None or last is None:
            return None
        return listed(whole, "a slice")[_position(first) : _position(last)]

    return evaluate


def _position(value: Any) -> int:
    if type(value) is not int:
        raise wrong_kind("a position in a list", "an integer", value)
    return value


@_compile.register
def _list(part: t.ListOf, scope: Scope) -> Evaluate:
    items = [compiled(item, scope) for item in part.items]
    return lambda row: [item(row) for item in items]


@_compile.register
def _map(part: t.MapOf, scope: Scope) -> Evaluate:
    entries = [(key, compiled(value, scope)) for key, value in part.entries]
    return lambda row: {key: value(row) for key, value in entries}


@_compile.register
def _map_projection(part: t.MapProjection, scope: Scope) -> Evaluate:
    subject, entries = compiled(part.subject, scope), _map(t.MapOf(part.entries), scope)

    def evaluate(row: Row) -> Any:
        if (whole := subject(row)) is None:
            return None
        return (scope.context.properties_of(whole, "a map projection") if part.takes_all else {}) | entries(row)

    return evaluate


@_compile.register
def _unary(part: t.Unary, scope: Scope) -> Evaluate:
    operator, operand = UNARY[part.operator], compiled(part.operand, scope)
    return lambda row: operator(operand(row))


@_compile.register
def _binary(part: t.Binary, scope: Scope) -> Evaluate:
    operator, left, right = BINARY[part.operator], compiled(part.left, scope), compiled(part.right, scope)
    return lambda row: operator(left(row), right(row))


@_compile.register
def _logical(part: t.Logical, scope: Scope) -> Evaluate:
    operands = [condition(operand, scope) for operand in part.operands]
    combine = {"AND": all_of, "OR": any_of, "XOR": _odd_of}[part.operator]
    return lambda row: combine(operand(row) for operand in operands)


def _odd_of(truths: Iterable[bool | None]) -> bool | None:
    known = list(truths)
    return None if None in known else known.count(True) % 2 == 1


def _one_of(truths: Iterable[bool | None]) -> bool | None:
    known = list(truths)
    return False if known.count(True) > 1 else None if None in known else True in known


@_compile.register
def _has_labels(part: t.HasLabels, scope: Scope) -> Evaluate:
    subject, context = compiled(part.subject, scope), scope.context
    # Each is compiled when it is first needed, since the other would warn of a name that it does not know.
    tests: dict[type, Callable[[Any], bool]] = {}

    def evaluate(row: Row) -> Any:
        if (element := subject(row)) is None:
            return None
        if (kind := type(element)) not in (Node, Relationship):
            raise wrong_kind("a test of labels", "a node or a relationship", element)
        if kind not in tests:
            tests[kind] = label_test(part.labels, context.stored_labels if kind is Node else context.stored_types)
        return tests[kind](context.graph.contents[element].labels if kind is Node else (element.type,))

    return evaluate


@_compile.register
def _case(part: t.Case, scope: Scope) -> Evaluate:
    branches = [(condition(test, scope), compiled(value, scope)) for test, value in part.branches]
    default = compiled(part.default, scope)
    return lambda row: next((value for test, value in branches if test(row)), default)(row)


def _each(row: Row, name: str, items: Any) -> Iterator[Row]:
    """Yield one row again and again, with the variable bound to each item in turn."""
    inner = dict(row)
    for item in listed(items, f"{name} IN"):
        tick()
        inner[name] = item
        yield inner


_QUANTIFIERS: dict[str, Callable[[Iterable[bool | None]], bool | None]] = {
    "all": all_of,
    "any": any_of,
    "none": lambda truths: negation(any_of(truths)),
    "single": _one_of,
}


@_compile.register
def _comprehension(part: t.Comprehension, scope: Scope) -> Evaluate:
    source, inside = compiled(part.source, scope), scope.binding(part.item)
    test, value = condition(part.where, inside), compiled(part.value or t.Variable(part.item), inside)

    def evaluate(row: Row) -> Any:
        if (items := source(row)) is None:
            return None
        if part.quantifier:
            return _QUANTIFIERS[part.quantifier](map(test, _each(row, part.item, items)))
        return [value(inner) for inner in _each(row, part.item, items) if test(inner)]

    return evaluate


@_compile.register
def _reduce(part: t.Reduce, scope: Scope) -> Evaluate:
    initial, source = compiled(part.initial, scope), compiled(part.source, scope)
    step = compiled(part.step, scope.binding(part.total, part.item))

    def evaluate(row: Row) -> Any:
        if (items := source(row)) is None:
            return None
        total = initial(row)
        for inner in _each(row, part.item, items):
            inner[part.total] = total
            total = step(inner)
        return total

    return evaluate


@_compile.register
def _subquery(part: t.Subquery, scope: Scope) -> Evaluate:
    if part.query.writes:
        raise UsageError(f"{part.kind} {{ }} cannot write; put the write in a clause of its own")
    if part.kind == "PATTERN":
        (pattern,) = next(p.patterns for p in part.query.walk() if isinstance(p, t.Match))
        named = {element.variable for element in pattern.children() if hasattr(element, "variable")}
        for name in sorted(filter(None, named - scope.names)):
            raise UsageError(f"a pattern that is a condition cannot bind {name}; leave it out, or write EXISTS {{ … }}")
    # A match may test this before it has bound the variables that the subquery does not name.
    seen = scope.names & part.variables()
    run, columns = scope.context.plan(part.query, Scope(scope.context, seen, imported=seen))
    if part.kind == "COLLECT":
        if not columns or len(columns) > 1:
            raise UsageError("COLLECT { } must return one column; end it with RETURN and one value")
        return lambda row: [found[columns[0]] for found in run(row)]
    if part.kind == "COUNT":
        return lambda row: sum(1 for _ in run(row))
    return lambda row: any(True for _ in run(row))


def _labels(context: Context, node: Any) -> list[str]:
    if type(node) is not Node:
        raise wrong_kind("labels()", "a node", node)
    return list(context.graph.contents[node].labels)


_OF_THE_GRAPH: dict[str, Callable[[Context, Any], Any]] = {
    "labels": _labels,
    "keys": lambda context, value: list(context.properties_of(value, "keys()")),
    "properties": lambda context, value: context.properties_of(value, "properties()"),
}


@_compile.register
def _call(part: t.Call, scope: Scope) -> Evaluate:
    if part.name in AGGREGATES:
        raise UsageError(f"{part.name}() cannot aggregate here; compute it in a WITH, and use it by its name")
    known = [*FUNCTIONS, *_OF_THE_GRAPH, *AGGREGATES, "coalesce"]
    if part.name not in known:
        near = get_close_matches(part.name, known, n=1, cutoff=0.75)
        remedy = f"did you mean {near[0]}()?" if near else "use Cypher's own, since there is no APOC, GDS or point"
        raise UsageError(f"there is no function {part.name[:60]}() here; {remedy}")
    if part.is_distinct:
        raise UsageError(f"{part.name}() does not aggregate, so it takes no DISTINCT; leave that out")
    arguments = [compiled(argument, scope) for argument in part.arguments]
    if part.name == "coalesce":
        check_arity(part, 1, max(1, len(arguments)))
        return lambda row: next((value for argument in arguments if (value := argument(row)) is not None), None)
    if of_the_graph := _OF_THE_GRAPH.get(part.name):
        check_arity(part, 1, 1)
        return lambda row: None if (value := arguments[0](row)) is None else of_the_graph(scope.context, value)
    function = FUNCTIONS[part.name]
    check_arity(part, function.fewest, len(function.kinds))
    return lambda row: function(*[argument(row) for argument in arguments])


def check_arity(call: t.Call, fewest: int, most: int) -> None:
    if not fewest <= len(call.arguments) <= most:
        wanted = f"{fewest} to {most} arguments" if fewest < most else f"{most} argument{'s' * (most != 1)}"
        raise UsageError(f"{call.name}() takes {wanted}, and was given {len(call.arguments)}; correct the call")
