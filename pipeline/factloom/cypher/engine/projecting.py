"""WITH and RETURN: columns, aggregation, DISTINCT, ORDER BY, SKIP and LIMIT."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from operator import itemgetter
from typing import Any

from factloom.cypher.engine.context import Evaluate, Row, Scope, Step
from factloom.cypher.engine.expressions import check_arity, compiled, condition
from factloom.cypher.functions.aggregates import AGGREGATES
from factloom.cypher.limits import tick
from factloom.cypher.syntax import tree as t
from factloom.cypher.values.comparing import group_key, sort_key
from factloom.errors import UsageError

Items = Sequence[tuple[str, t.Expression]]
_MOST_ROWS = 2**62


def projection(clause: t.Projection, scope: Scope) -> tuple[Step, list[str]]:
    """Compile a projection, and name its columns."""
    items = _items(clause, scope)
    columns, calls = [name for name, _ in items], _aggregate_keys(items, clause)
    project = _aggregation(items, calls, scope) if calls else _plain(items, scope)
    inside = scope.binding(*columns)
    if calls or clause.is_distinct:
        inside = replace(scope, names=scope.imported.union(columns), computed=_reusable(items) | calls)
    order = [(compiled(value, inside), descends) for value, descends in clause.order]
    skip, limit = _count("SKIP", clause.skip, scope, 0), _count("LIMIT", clause.limit, scope, _MOST_ROWS)
    passes = condition(clause.where, inside)
    kept = columns if clause.is_final else [*columns, *scope.imported]

    def run(rows: Iterable[Row], given: Row) -> Iterator[Row]:
        rows = project(rows, given)
        if clause.is_distinct:
            rows = distinct(rows, columns)
        if order:
            rows = _sorted(rows, order)
        for row in islice(rows, skip, min(skip + limit, _MOST_ROWS)):
            if passes(row):
                yield {name: row[name] for name in kept}

    return run, columns


def distinct(rows: Iterable[Row], columns: Sequence[str]) -> Iterator[Row]:
    seen: set[Hashable] = set()
    for row in rows:
        if (key := tuple(group_key(row[name]) for name in columns)) not in seen:
            seen.add(key)
            yield row


def _items(clause: t.Projection, scope: Scope) -> Items:
    listed = [name for name, _ in clause.items]
    for name in (name for at, name in enumerate(listed) if name in listed[:at]):
        raise UsageError(f"the query has two columns called {name}; rename one with AS")
    others = sorted(scope.names.difference(listed)) if clause.takes_all else []
    if clause.is_final and not (others or listed):
        raise UsageError("RETURN * has no variable to return; name the nodes of the pattern")
    return [*((name, t.Variable(name)) for name in others), *clause.items]


def _aggregates_in(part: t.Part) -> list[t.Call]:
    if isinstance(part, t.Call) and part.name in AGGREGATES:
        return [part]
    return [] if isinstance(part, t.Subquery) else [call for child in part.children() for call in _aggregates_in(child)]


def _aggregate_keys(items: Items, clause: t.Projection) -> dict[t.Expression, str]:
    """Give a key in the row to each aggregate. ORDER BY and WHERE may have some only if a column has."""
    calls = [call for _, value in items for call in _aggregates_in(value)]
    for value in filter(None, [*(value for value, _ in clause.order), clause.where] if calls else []):
        calls += _aggregates_in(value)
    return {call: f"\0aggregate {number}" for number, call in enumerate(dict.fromkeys(calls))}


def _reusable(items: Items) -> dict[t.Expression, str]:
    """ORDER BY may repeat a column's expression, unless a column has taken the name of a variable in it."""
    renamed = {name for name, value in items if value != t.Variable(name)}
    return {value: name for name, value in items if value.variables().isdisjoint(renamed)}


def _plain(items: Items, scope: Scope) -> Step:
    values = [(name, compiled(value, scope)) for name, value in items]

    def project(rows: Iterable[Row], given: Row) -> Iterator[Row]:
        for row in rows:
            tick()
            yield row | {name: value(row) for name, value in values}

    return project


def _aggregation(items: Items, calls: dict[t.Expression, str], scope: Scope) -> Step:
    """Group rows by the columns that aggregate nothing."""
    keys = [value for _, value in items if not _aggregates_in(value)]
    # The node of `n {.name, friends: collect(f)}` is a key too.
    keys += [value.subject for _, value in items if isinstance(value, t.MapProjection) and _aggregates_in(value)]
    key_names = {key: key.variable if isinstance(key, t.Variable) else f"\0key {n}" for n, key in enumerate(keys)}
    grouped = replace(scope, names=scope.imported.union(key.variable for key in keys if isinstance(key, t.Variable)))
    key_values = [compiled(key, scope) for key in key_names]
    folds = [_Fold(call, scope) for call in calls if isinstance(call, t.Call)]
    finish = _plain(items, replace(grouped, computed=key_names | calls))

    def aggregate(rows: Iterable[Row], given: Row) -> Iterator[Row]:
        groups: dict[Hashable, tuple[list[Any], list[_Gathered]]] = {}
        if not keys:
            groups[()] = [], [_Gathered() for _ in folds]
        for row in rows:
            tick()
            values = [value(row) for value in key_values]
            if (group := groups.get(key := tuple(map(group_key, values)))) is None:
                group = groups[key] = values, [_Gathered() for _ in folds]
            for fold, gathered in zip(folds, group[1], strict=True):
                fold.add(gathered, row)
        imported = {name: given[name] for name in scope.imported}
        for values, states in groups.values():
            results = (fold.result(gathered) for fold, gathered in zip(folds, states, strict=True))
            yield imported | dict(zip([*key_names.values(), *calls.values()], [*values, *results], strict=True))

    return lambda rows, given: finish(aggregate(rows, given), given)


class _Gathered:
    """What one aggregate has seen of one group."""

    __slots__ = ("count", "further", "seen", "values")

    def __init__(self) -> None:
        self.count = 0
        self.values: list[Any] = []
        self.further: list[Any] = []
        self.seen: set[Hashable] = set()


class _Fold:
    """One call of an aggregating function."""

    def __init__(self, call: t.Call, scope: Scope) -> None:
        self._call, self._aggregate = call, AGGREGATES[call.name]
        check_arity(call, self._aggregate.arguments, self._aggregate.arguments)
        self._value, *self._further = (compiled(argument, scope) for argument in call.arguments)

    def add(self, gathered: _Gathered, row: Row) -> None:
        if (value := self._value(row)) is None:
            return
        if self._call.is_distinct:
            if (key := group_key(value)) in gathered.seen:
                return
            gathered.seen.add(key)
        gathered.count += 1
        if self._call.name != "count":
            gathered.values.append(value)
        if self._further:
            gathered.further = [argument(row) for argument in self._further]

    def result(self, gathered: _Gathered) -> Any:
        is_count = self._call.name == "count"
        return gathered.count if is_count else self._aggregate.compute(gathered.values, *gathered.further)


def _sorted(rows: Iterable[Row], order: Sequence[tuple[Evaluate, bool]]) -> Iterator[Row]:
    keyed = [(*(sort_key(value(row)) for value, _ in order), row) for row in rows]
    for at in reversed(range(len(order))):
        tick()
        keyed.sort(key=itemgetter(at), reverse=order[at][1])
    return map(itemgetter(-1), keyed)


def _count(word: str, expression: t.Expression | None, scope: Scope, default: int) -> int:
    if expression is None:
        return default
    if expression.variables() & scope.names:
        raise UsageError(f"{word} cannot use a variable; give a number or a parameter, or slice a collected list")
    count = compiled(expression, Scope(scope.context))({})
    if type(count) is not int or count < 0:
        raise UsageError(f"{word} needs a whole number of 0 or more; give one, or convert it with toInteger()")
    return min(count, _MOST_ROWS)
