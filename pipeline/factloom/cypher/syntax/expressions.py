"""Parse expressions, with one method for each level of precedence."""

import math
from abc import abstractmethod

from factloom.cypher.syntax import tree as t
from factloom.cypher.syntax.patterns import SHORTEST, PatternParser
from factloom.errors import UsageError

_CONSTANTS = {"TRUE": True, "FALSE": False, "NULL": None}
_NUMBERS = {"NaN": math.nan, "Inf": math.inf, "Infinity": math.inf}
_COMPARISONS = ("=", "<>", "!=", "<", "<=", ">", ">=")
_PREDICATES = (("IN",), ("CONTAINS",), ("STARTS", "WITH"), ("ENDS", "WITH"), ("=~",))
_LOGIC = ("OR", "XOR", "AND")
_ARITHMETIC = {"+": 1, "-": 1, "||": 1, "*": 2, "/": 2, "%": 2, "^": 3}
_QUANTIFIERS = ("ALL", "ANY", "NONE", "SINGLE")
_TRIMS = {"BOTH": "btrim", "LEADING": "ltrim", "TRAILING": "rtrim"}
# A variable may have one of these names, but where it is followed by another name, a value was left out before it.
_CLAUSES = ("MATCH", "RETURN", "WITH", "WHERE", "UNWIND")
_AFTER_A_VALUE = ("AS", "AND", "OR", "XOR", "IN", "IS", "ORDER", "LIMIT", "SKIP", "ASC", "DESC", *_CLAUSES)


class ExpressionParser(PatternParser):
    """The part of the parser that reads expressions."""

    @abstractmethod
    def subquery(self) -> t.Query: ...

    def expression(self) -> t.Expression:
        return self._logical(0)

    def _logical(self, level: int) -> t.Expression:
        operands: list[t.Expression] = []
        while not operands or self.take(_LOGIC[level]):
            operands.append(self._logical(level + 1) if level + 1 < len(_LOGIC) else self._comparison())
        return operands[0] if len(operands) == 1 else t.Logical(_LOGIC[level], tuple(operands))

    def _comparison(self) -> t.Expression:
        if self.take("NOT"):
            return t.Unary("NOT", self._comparison())
        left = self._predicates(self._arithmetic(1))
        chain: list[t.Expression] = []
        while self.peek().key in _COMPARISONS:
            operator, right = self.next().key.replace("!=", "<>"), self._predicates(self._arithmetic(1))
            chain.append(t.Binary(operator, left, right))
            left = right
        return t.Logical("AND", tuple(chain)) if len(chain) > 1 else chain[0] if chain else left

    def _predicates(self, left: t.Expression) -> t.Expression:
        while True:
            if self.take("IS"):
                is_negated = self.take("NOT")
                self.expect("NULL")
                left = t.Unary("IS NOT NULL" if is_negated else "IS NULL", left)
            elif words := next((words for words in _PREDICATES if self.take(*words)), None):
                left = t.Binary(" ".join(words), left, self._arithmetic(1))
            elif self.sees("NOT", "IN"):
                raise UsageError("Cypher has no NOT IN; write NOT x IN list")
            else:
                return left

    def _arithmetic(self, weakest: int) -> t.Expression:
        left = self._signed()
        while (strength := _ARITHMETIC.get(self.peek().key, 0)) >= weakest:
            left = t.Binary(self.next().key, left, self._arithmetic(strength + 1))
        return left

    def _signed(self) -> t.Expression:
        if self.sees("-") and self.peek(1).kind == "number":
            return self._number(self.next().key)
        if self.peek().key in ("-", "+"):
            return t.Unary(self.next().key, self._signed())
        value = self.accessed()
        return t.HasLabels(value, self.labels()) if self.sees(":") else value

    def accessed(self) -> t.Expression:
        """Read an atom with the properties, items and slices that are taken from it."""
        value = self.atom()
        while True:
            if self.take("."):
                value = t.Property(value, self.name("the name of a property"))
            elif self.take("["):
                start = None if self.sees("..") else self.expression()
                if start and not self.sees(".."):
                    value = t.Subscript(value, start)
                else:
                    self.expect("..")
                    value = t.Slice(value, start, None if self.sees("]") else self.expression())
                self.expect("]")
            else:
                return value

    def atom(self) -> t.Expression:
        token = self.peek()
        if token.kind == "number":
            return self._number("")
        if token.kind == "string":
            return t.literal(self.next().string)
        if token.kind == "parameter":
            return t.Parameter(self.next().name)
        if self.sees_pattern():
            return t.Subquery("PATTERN", t.Query(((t.Match((self.pattern(),)),),)))
        if self.take("("):
            inner = self.expression()
            self.expect(")")
            return inner
        if self.take("["):
            return self._list()
        if self.take("{"):
            return t.MapOf(self.listed(self._entry, "}"))
        is_a_clause = token.key in _CLAUSES and self.peek(1).is_name and self.peek(1).key not in _AFTER_A_VALUE
        if not token.is_name or is_a_clause:
            raise self.unexpected("a value")
        return self._named()

    def _named(self) -> t.Expression:
        token = self.peek()
        if token.key in _CONSTANTS:
            return t.literal(_CONSTANTS[self.next().key])
        if token.text in _NUMBERS:
            return t.literal(_NUMBERS[self.next().text])
        if self.take("CASE"):
            return self._case()
        if token.key in ("EXISTS", "COUNT", "COLLECT") and self.sees("{", ahead=1):
            return t.Subquery(self.next().key, self.subquery())
        if token.key in SHORTEST and self.sees("(", ahead=1):
            path = self.pattern()
            named = t.Pattern(" path", path.nodes, path.relationships, path.shortest)
            paths = _collected(t.Match((named,)), t.Variable(" path"))
            return paths if path.shortest == "all" else t.Call("head", (paths,))
        length = 1
        while self.sees(".", ahead=length) and self.peek(length + 1).is_name:
            length += 2
        if self.sees("(", ahead=length):
            return self._call("".join(self.next().name for _ in range(length)).lower())
        variable = t.Variable(self.name())
        return self._map_projection(variable) if self.take("{") else variable

    def _number(self, sign: str) -> t.Expression:
        text = sign + self.next().text
        is_based = "x" in text or "o" in text
        is_whole = is_based or not set(text) & set(".eE")
        value = (
            int(text, 0 if is_based else 10) if is_whole and len(text) < 40 else math.inf if is_whole else float(text)
        )
        if not (-(2**63) <= value < 2**63 if is_whole else math.isfinite(value)):
            raise UsageError(f"the number {text[:40]} does not fit in 64 bits; write a smaller one")
        return t.literal(value)

    def _entry(self) -> tuple[str, t.Expression]:
        key = self.name("the name of a key, with no quotes,")
        self.expect(":")
        return key, self.expression()

    def _map_projection(self, subject: t.Variable) -> t.Expression:
        def entry() -> tuple[str, t.Expression] | None:
            if self.take(".", "*"):
                return None
            if self.take("."):
                return (key := self.name()), t.Property(subject, key)
            return self._entry() if self.sees(":", ahead=1) else ((key := self.name()), t.Variable(key))

        entries = self.listed(entry, "}")
        return t.MapProjection(subject, tuple(filter(None, entries)), None in entries)

    def _list(self) -> t.Expression:
        if self.peek().is_name and self.peek().key not in _CONSTANTS and self.sees("IN", ahead=1):
            item, source = self.item_and_source()
            if not self.sees(","):
                found = t.Comprehension(item, source, self._filter(), self.expression() if self.take("|") else None)
                self.expect("]")
                return found
            return self._rest_of_list(t.Binary("IN", t.Variable(item), source))
        if self.sees_pattern(2 if self.sees("=", ahead=1) else 0) and self.sees_before_closer("|"):
            match = t.Match((self.pattern(),), self._filter())
            self.expect("|")
            collected = _collected(match, self.expression())
            self.expect("]")
            return collected
        return t.ListOf(self.listed(self.expression, "]"))

    def _rest_of_list(self, first: t.Expression) -> t.Expression:
        self.expect(",")
        return t.ListOf((first, *self.listed(self.expression, "]")))

    def item_and_source(self) -> tuple[str, t.Expression]:
        item = self.name("a variable")
        self.expect("IN")
        return item, self.expression()

    def _filter(self) -> t.Expression | None:
        outer, self.bar_may_end = self.bar_may_end, True
        where = self.where()
        self.bar_may_end = outer
        return where

    def _case(self) -> t.Expression:
        subject = None if self.sees("WHEN") else self.expression()

        def test(subject: t.Expression) -> t.Expression:
            if self.peek().key in _COMPARISONS:
                return t.Binary(self.next().key.replace("!=", "<>"), subject, self._arithmetic(1))
            tested = self._predicates(subject)
            return t.Binary("=", subject, self.expression()) if tested is subject else tested

        branches: list[tuple[t.Expression, t.Expression]] = []
        while not branches or self.sees("WHEN"):
            self.expect("WHEN")
            condition = t.Logical("OR", self.listed(lambda: test(subject))) if subject else self.expression()
            self.expect("THEN")
            branches.append((condition, self.expression()))
        default = self.expression() if self.take("ELSE") else t.literal(None)
        self.expect("END")
        return t.Case(tuple(branches), default)

    def _call(self, name: str) -> t.Expression:
        self.expect("(")
        found: t.Expression
        if name == "count" and self.take("*"):
            found = t.Call(name, (t.literal(True),))
        elif name.upper() in _QUANTIFIERS:
            item, source = self.item_and_source()
            self.expect("WHERE")
            found = t.Comprehension(item, source, self.expression(), None, name)
        elif name == "reduce":
            total = self.name("a variable")
            self.expect("=")
            initial = self.expression()
            self.expect(",")
            item, source = self.item_and_source()
            self.expect("|")
            found = t.Reduce(total, initial, item, source, self.expression())
        elif name == "trim" and self.peek().key in _TRIMS and self.peek(1).kind != "sign":
            name, characters = _TRIMS[self.next().key], () if self.sees("FROM") else (self.expression(),)
            self.expect("FROM")
            found = t.Call(name, (self.expression(), *characters))
        else:
            is_distinct = self.take("DISTINCT")
            return _older_form(t.Call(name, self.listed(self.expression, ")"), is_distinct))
        self.expect(")")
        return found


def _collected(match: t.Match, value: t.Expression) -> t.Subquery:
    return t.Subquery("COLLECT", t.Query(((match, t.Projection((("value", value),), is_final=True)),)))


def _older_form(call: t.Call) -> t.Expression:
    """Read `size(pattern)` and `exists(n.key)` as Neo4j 4 did, since models still write them."""
    match call:
        case t.Call("size", (t.Subquery("PATTERN", query),)):
            return t.Subquery("COUNT", query)
        case t.Call("exists", (t.Subquery("PATTERN", query),)):
            return t.Subquery("EXISTS", query)
        case t.Call("exists", (t.Property() | t.Subscript() as value,)):
            return t.Unary("IS NOT NULL", value)
    return call
