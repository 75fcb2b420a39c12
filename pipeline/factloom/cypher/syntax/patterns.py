"""Parse patterns of nodes and relationships."""

from abc import ABC, abstractmethod
from dataclasses import replace

from factloom.cypher.syntax import tree as t
from factloom.cypher.syntax.reader import Reader
from factloom.errors import UsageError

SHORTEST = {"SHORTESTPATH": "one", "ALLSHORTESTPATHS": "all"}


class PatternParser(Reader, ABC):
    """The part of the parser that reads patterns and tests of labels."""

    # In the filter of a comprehension, a bar may also start the value.
    bar_may_end = False

    @abstractmethod
    def expression(self) -> t.Expression: ...

    @abstractmethod
    def atom(self) -> t.Expression: ...

    def where(self) -> t.Expression | None:
        return self.expression() if self.take("WHERE") else None

    def sees_pattern(self, ahead: int = 0) -> bool:
        """Tell a node with a relationship from arithmetic such as `(a) - [1][0]`, by the shape of what follows."""
        if not self.sees("(", ahead=ahead):
            return False
        if self.peek(ahead + 1 + self.peek(ahead + 1).is_name).key not in (")", ":", "{", "WHERE"):
            return False
        ahead = self.past_brackets(ahead)
        ahead += self.sees("<", ahead=ahead)
        if not self.sees("-", ahead=ahead):
            return False
        ahead = self.past_brackets(ahead + 1) if self.sees("[", ahead=ahead + 1) else ahead + 1
        return self.sees("-", ">", ahead=ahead) or self.sees("-", "(", ahead=ahead)

    def pattern(self) -> t.Pattern:
        variable = None
        if self.peek().is_name and self.sees("=", ahead=1):
            variable = self.name()
            self.expect("=")
        if self.peek().key in ("SHORTEST", "ANY", "ALL"):
            raise UsageError(f"a pattern cannot start with {self.peek().key} here; write shortestPath((a)-[*]-(b))")
        if shortest := SHORTEST.get(self.peek().key):
            self.next()
            self.expect("(")
        nodes, relationships = [self._node()], []
        while self.sees("-") or self.sees("<", "-"):
            relationships.append(self._relationship())
            nodes.append(self._node())
        if shortest:
            self.expect(")")
            if len(relationships) != 1 or (relationships[0].length or (1,))[0] > 1:
                raise UsageError("a shortest path has one relationship, of 0 or 1 steps at least; write (a)-[*..6]-(b)")
        return t.Pattern(variable, tuple(nodes), tuple(relationships), shortest)

    def labels(self) -> t.Labels:
        """Read `:A:B`, or an expression such as `:A|B&!C`."""
        groups = []
        while self.take(":"):
            groups.append(self._either_label())
        return _joined("&", groups)

    def _either_label(self) -> t.Labels | str:
        options = [self._all_labels()]
        while self.sees("|") and (not self.bar_may_end or self.peek(2).key in ("|", "AND", "OR", "XOR")):
            self.next()
            self.take(":")
            options.append(self._all_labels())
        return options[0] if len(options) == 1 else t.Labels("|", tuple(options))

    def _all_labels(self) -> t.Labels | str:
        needed = [self._label()]
        while self.take("&"):
            needed.append(self._label())
        return needed[0] if len(needed) == 1 else _joined("&", needed)

    def _label(self) -> t.Labels | str:
        if self.take("!"):
            return t.Labels("!", (self._label(),))
        if self.take("%"):
            return t.Labels("%", ())
        if self.take("("):
            inner = self._either_label()
            self.expect(")")
            return inner
        return self.name("the name of a label or a type")

    def _node(self) -> t.NodePattern:
        if self.sees("(", "("):
            raise UsageError("a part of a pattern cannot be put in brackets here; repeat a step as in -[:KNOWS*1..3]->")
        self.expect("(")
        variable, labels = self._variable_and_labels()
        node = t.NodePattern(variable, labels, self._properties(), self.where())
        self.expect(")")
        return node

    def _relationship(self) -> t.RelationshipPattern:
        points_left = self.take("<")
        self.expect("-")
        found = t.RelationshipPattern(None, None, None, None, 0, None)
        if self.take("["):
            variable, types = self._variable_and_labels()
            length = self._length("..", 1) if self.take("*") else None
            found = t.RelationshipPattern(variable, types, self._properties(), self.where(), 0, length)
            self.expect("]")
        self.expect("-")
        direction = self.take(">") - points_left
        return replace(found, direction=direction, length=found.length or self._quantifier())

    def _quantifier(self) -> tuple[int, int | None] | None:
        if self.take("{"):
            length = self._length(",", 0)
            self.expect("}")
            return length
        return (1, None) if self.take("+") else (0, None) if self.take("*") else None

    def _length(self, separator: str, fewest: int) -> tuple[int, int | None]:
        least = self._count()
        most = self._count() if self.take(separator) else least
        return fewest if least is None else least, most

    def _count(self) -> int | None:
        text = self.peek().text
        return int(self.next().text) if text.isdecimal() and len(text) < 19 else None

    def _variable_and_labels(self) -> tuple[str | None, t.Labels | None]:
        variable = self.name() if self.peek().is_name else None
        outer, self.bar_may_end = self.bar_may_end, False
        labels = self.labels() if self.sees(":") else None
        self.bar_may_end = outer
        return variable, labels

    def _properties(self) -> t.Expression | None:
        return self.atom() if self.sees("{") or self.peek().kind == "parameter" else None


def _joined(operator: str, operands: list[t.Labels | str]) -> t.Labels:
    flat = (o.operands if isinstance(o, t.Labels) and o.operator == operator else (o,) for o in operands)
    return t.Labels(operator, tuple(operand for group in flat for operand in group))
