"""Compile a query: each clause becomes a step from rows to rows, and the steps are chained.

Reading is lazy, so that LIMIT stops a match early. A clause that writes takes all of its rows first and finishes before
the next one starts, so that no match sees the graph change under it.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import Any

from factloom.cypher.engine.context import Plan, Row, Scope, Step
from factloom.cypher.engine.expressions import compiled, condition
from factloom.cypher.engine.matching import Matcher
from factloom.cypher.engine.overlay import Overlay
from factloom.cypher.engine.procedures import procedure
from factloom.cypher.engine.projecting import distinct, projection
from factloom.cypher.engine.writing import action
from factloom.cypher.functions.scalar import steps
from factloom.cypher.limits import tick
from factloom.cypher.syntax import tree as t
from factloom.errors import UsageError, did_you_mean

Expand = Callable[[Row], Iterable[Row]]


def plan(query: t.Query, scope: Scope) -> Plan:
    return _united([_branch(clauses, scope) for clauses in query.branches], query.is_distinct)


def plan_statement(query: t.Query, scope: Scope) -> Plan:
    """Compile a whole statement, which must return something or write."""
    match query.branches:
        case ((t.CallProcedure(name, _, yields) as call,),):
            names = [variable for _, variable in yields] if yields else procedure(name).columns
            query = t.Query(((call, t.Projection(tuple((n, t.Variable(n)) for n in names), is_final=True)),))
    planned = plan(query, scope)
    _check_ending(query)
    return planned


def _check_ending(query: t.Query) -> None:
    for last in (clauses[-1] for clauses in query.branches):
        is_a_call_that_writes = isinstance(last, t.CallQuery) and last.query.writes
        if not (isinstance(last, t.Write) or is_a_call_that_writes or getattr(last, "is_final", False)):
            raise UsageError("the query returns nothing and does not end with a write; end it with RETURN")


def _united(branches: Sequence[Plan], is_distinct: bool) -> Plan:
    columns = branches[0].columns
    if any(set(branch.columns or ()) != set(columns or ()) for branch in branches):
        raise UsageError("the parts of a UNION return different columns; give them the same names with AS")

    def run(given: Row) -> Iterable[Row]:
        rows = chain.from_iterable(branch.run(given) for branch in branches)
        return distinct(rows, columns) if is_distinct and columns else rows

    return Plan(run, columns) if len(branches) > 1 else branches[0]


def _branch(clauses: Sequence[t.Clause], scope: Scope) -> Plan:
    chained: list[Step] = []
    columns = None
    for clause in clauses:
        if isinstance(clause, t.Projection):
            step, names = projection(clause, scope)
            scope, columns = replace(scope, names=scope.imported.union(names)), names if clause.is_final else None
        else:
            step, scope = _step(clause, scope)
        chained.append(step)

    def run(given: Row) -> Iterable[Row]:
        rows: Iterable[Row] = (given,)
        for step in chained:
            rows = step(rows, given)
        return rows

    return Plan(run, columns)


def _step(clause: t.Clause, scope: Scope) -> tuple[Step, Scope]:
    graph = scope.context.graph
    if isinstance(clause, t.Write):
        assert isinstance(graph, Overlay)
        act, after = action(clause, scope, graph)
        return _eagerly(act, graph), after
    expand: Expand
    if isinstance(clause, t.Match):
        matcher = Matcher(clause.patterns, clause.where, scope)
        expand, new = matcher.matches, matcher.new
    elif isinstance(clause, t.Unwind):
        expand, new = _unwind(clause, scope), [clause.variable]
    elif isinstance(clause, t.CallProcedure):
        expand, new = _procedure(clause, scope)
    else:
        assert isinstance(clause, t.CallQuery)
        expand, new = _subquery(clause, scope)
    for name in sorted(scope.names.intersection(new)):
        raise UsageError(f"the variable {name} is defined already; give the new one another name")
    if getattr(clause, "is_optional", False):
        expand = _or_nulls(expand, new)
    if isinstance(clause, t.CallQuery) and clause.query.writes:
        assert isinstance(graph, Overlay)
        return _eagerly(expand, graph), scope.binding(*new)
    return lambda rows, given: chain.from_iterable(map(expand, rows)), scope.binding(*new)


def _eagerly(act: Expand, graph: Overlay) -> Step:
    def step(rows: Iterable[Row], given: Row) -> list[Row]:
        taken = list(islice(rows, graph.most_changes + 1))
        if len(taken) > graph.most_changes:
            raise graph.too_many("writes for over {:,} rows")
        done: list[Row] = []
        for row in taken:
            tick()
            done += act(row)
        return done

    return step


def _or_nulls(expand: Expand, names: Sequence[str]) -> Expand:
    def optional(row: Row) -> Iterator[Row]:
        found = iter(expand(row))
        first = next(found, None)
        yield row | dict.fromkeys(names) if first is None else first
        yield from found

    return optional


def _unwind(clause: t.Unwind, scope: Scope) -> Expand:
    source = compiled(clause.source, scope)
    is_range = isinstance(clause.source, t.Call) and clause.source.name == "range"
    bounds = [compiled(part, scope) for part in clause.source.children() if is_range and isinstance(part, t.Expression)]

    def items(row: Row) -> Iterable[Any]:
        # A long range is counted through, and never held as a list.
        if bounds and all(type(number) is int for number in numbers(row)):
            return steps(*numbers(row))
        value = source(row)
        return value if isinstance(value, list) else [] if value is None else [value]

    def numbers(row: Row) -> list[Any]:
        return [bound(row) for bound in bounds]

    def expand(row: Row) -> Iterator[Row]:
        for item in items(row):
            tick()
            yield row | {clause.variable: item}

    return expand


def _procedure(clause: t.CallProcedure, scope: Scope) -> tuple[Expand, list[str]]:
    columns, rows = procedure(clause.name)
    if clause.arguments:
        raise UsageError(f"{clause.name} takes no arguments; leave them out")
    yields = clause.yields or tuple(zip(columns, columns, strict=True))
    for column in (column for column, _ in yields if column not in columns):
        raise UsageError(f"{clause.name} yields no {column}; {did_you_mean(column, columns)}")
    new = [name for _, name in yields]
    passes = condition(clause.where, scope.binding(*new))

    def expand(row: Row) -> Iterator[Row]:
        tick()
        found = rows(scope.context.graph)
        return filter(passes, (row | {name: one[columns.index(column)] for column, name in yields} for one in found))

    return expand, new


def _subquery(clause: t.CallQuery, scope: Scope) -> tuple[Expand, list[str]]:
    def inside(clauses: Sequence[t.Clause]) -> Scope:
        if clause.imports is None:
            return Scope(scope.context, scope.names if isinstance(clauses[0], t.Projection) else frozenset())
        if t.Variable("*") in clause.imports:
            return Scope(scope.context, scope.names, imported=scope.names)
        compiled(t.ListOf(clause.imports), scope)
        names = frozenset(variable.variable for variable in clause.imports)
        return Scope(scope.context, names, imported=names)

    branches = [_branch(clauses, inside(clauses)) for clauses in clause.query.branches]
    run, columns = _united(branches, clause.query.is_distinct)
    _check_ending(clause.query)

    def expand(row: Row) -> Iterator[Row]:
        tick()
        for inner in run(row):
            if columns:
                yield row | inner
        # A subquery with no RETURN runs for its writes, and leaves the row as it was.
        if not columns:
            yield row

    return expand, columns or []
