"""The tree of a parsed statement. Two parts are equal if they were written alike."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, dataclass_transform


@dataclass_transform(frozen_default=True)
class Part:
    """Any part of a statement. Each subclass is a frozen dataclass."""

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True)(cls)

    def children(self) -> Iterator[Part]:
        return _parts_in(tuple(vars(self).values()))

    def walk(self) -> Iterator[Part]:
        """Yield this part and all that are inside it."""
        waiting: list[Part] = [self]
        while waiting:
            yield (part := waiting.pop())
            waiting += reversed(list(part.children()))

    def variables(self) -> set[str]:
        """Return every variable that is named inside it, whether or not it is also declared there."""
        named = (part for part in self.walk() if isinstance(part, Variable | NodePattern | RelationshipPattern))
        return {part.variable for part in named if part.variable}


def _parts_in(values: tuple[Any, ...]) -> Iterator[Part]:
    for value in values:
        if isinstance(value, Part):
            yield value
        elif isinstance(value, tuple):
            yield from _parts_in(value)


class Expression(Part):
    """A part that has a value."""


class Literal(Expression):
    """A constant. Its `type` keeps 1, 1.0 and true apart, which Python takes to be equal."""

    value: Any
    type: type


class Parameter(Expression):
    name: str


class Variable(Expression):
    variable: str


class Property(Expression):
    subject: Expression
    key: str


class Subscript(Expression):
    subject: Expression
    index: Expression


class Slice(Expression):
    subject: Expression
    start: Expression | None
    stop: Expression | None


class ListOf(Expression):
    items: tuple[Expression, ...]


class MapOf(Expression):
    entries: tuple[tuple[str, Expression], ...]


class MapProjection(Expression):
    subject: Variable
    entries: tuple[tuple[str, Expression], ...]
    takes_all: bool


class Unary(Expression):
    operator: str
    operand: Expression


class Binary(Expression):
    operator: str
    left: Expression
    right: Expression


class Logical(Expression):
    """A run of AND, OR or XOR."""

    operator: str
    operands: tuple[Expression, ...]


class Labels(Part):
    """A test of labels or of a relationship's type. Its operator is `&`, `|`, `!` or `%`."""

    operator: str
    operands: tuple[Labels | str, ...]


class HasLabels(Expression):
    subject: Expression
    labels: Labels


class Call(Expression):
    """A call of a function, whose name is in lower case. `count(*)` counts the constant true."""

    name: str
    arguments: tuple[Expression, ...]
    is_distinct: bool = False


class Case(Expression):
    """Each branch is a condition and a value. The form with a subject is parsed into this one."""

    branches: tuple[tuple[Expression, Expression], ...]
    default: Expression


class Comprehension(Expression):
    """A list comprehension, or with a `quantifier` one of all(), any(), none() and single()."""

    item: str
    source: Expression
    where: Expression | None
    value: Expression | None
    quantifier: str | None = None


class Reduce(Expression):
    total: str
    initial: Expression
    item: str
    source: Expression
    step: Expression


class Subquery(Expression):
    """EXISTS, COUNT or COLLECT. A pattern predicate is of the kind PATTERN, and a pattern comprehension a COLLECT."""

    kind: str
    query: Query


class NodePattern(Part):
    variable: str | None
    labels: Labels | None
    properties: Expression | None
    where: Expression | None


class RelationshipPattern(Part):
    """`direction` is 1 to the right, -1 to the left and 0 for either. `length` has the fewest and the most steps."""

    variable: str | None
    types: Labels | None
    properties: Expression | None
    where: Expression | None
    direction: int
    length: tuple[int, int | None] | None


class Pattern(Part):
    """A chain of nodes with a relationship between each two. `shortest` is "one" or "all" for a shortest path."""

    variable: str | None
    nodes: tuple[NodePattern, ...]
    relationships: tuple[RelationshipPattern, ...]
    shortest: str | None = None


class Clause(Part):
    """A step of a query, which turns rows into rows."""


class Match(Clause):
    patterns: tuple[Pattern, ...]
    where: Expression | None = None
    is_optional: bool = False


class Unwind(Clause):
    source: Expression
    variable: str


class Projection(Clause):
    """WITH, or RETURN if it `is_final`. `order` pairs each sort key with whether it descends."""

    items: tuple[tuple[str, Expression], ...]
    is_final: bool
    takes_all: bool = False
    is_distinct: bool = False
    order: tuple[tuple[Expression, bool], ...] = ()
    skip: Expression | None = None
    limit: Expression | None = None
    where: Expression | None = None


class CallQuery(Clause):
    """`imports` is None where a leading WITH does the importing, and holds "*" to import every variable."""

    query: Query
    imports: tuple[Variable, ...] | None
    is_optional: bool


class CallProcedure(Clause):
    """`yields` pairs each column with its variable, and is None to take them all."""

    name: str
    arguments: tuple[Expression, ...]
    yields: tuple[tuple[str, str], ...] | None
    where: Expression | None


class Write(Clause):
    """A clause that changes the graph."""


class Create(Write):
    patterns: tuple[Pattern, ...]


class SetProperty(Part):
    """REMOVE sets a property to null."""

    subject: Expression
    key: Expression
    value: Expression


class SetProperties(Part):
    subject: Expression
    value: Expression
    keeps_others: bool


class SetLabels(Part):
    subject: Expression
    labels: tuple[str, ...]
    are_removed: bool


Assignment = SetProperty | SetProperties | SetLabels


class Set(Write):
    assignments: tuple[Assignment, ...]


class Merge(Write):
    pattern: Pattern
    on_create: tuple[Assignment, ...]
    on_match: tuple[Assignment, ...]


class Delete(Write):
    targets: tuple[Expression, ...]
    detaches: bool


class Foreach(Write):
    variable: str
    source: Expression
    clauses: tuple[Clause, ...]


class SchemaCommand(Write):
    """CREATE or DROP of an INDEX or a CONSTRAINT."""

    verb: str
    subject: str


class Query(Part):
    """One list of clauses, or several that UNION joins."""

    branches: tuple[tuple[Clause, ...], ...]
    is_distinct: bool = False

    @property
    def writes(self) -> bool:
        return any(isinstance(part, Write) for part in self.walk())


class Statement(Part):
    """A whole statement. One that `is_explained` is checked and not run."""

    query: Query
    is_explained: bool


def literal(value: object) -> Literal:
    return Literal(value, type(value))
