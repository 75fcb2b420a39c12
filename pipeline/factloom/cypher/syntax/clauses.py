"""Parse a statement and its clauses."""

from itertools import islice

from factloom.cypher.syntax import tree as t
from factloom.cypher.syntax.expressions import ExpressionParser
from factloom.errors import UsageError

_MOST_PARTS = 100_000
_INDEX_KINDS = ("RANGE", "TEXT", "POINT", "LOOKUP", "FULLTEXT", "VECTOR", "BTREE")
_SHOWN = {
    "INDEX": "db.indexes",
    "INDEXES": "db.indexes",
    "CONSTRAINT": "db.constraints",
    "CONSTRAINTS": "db.constraints",
}
_REFUSALS = {
    "LOAD": "Cypher here touches no file; ingest a table with a mapping, or pass its rows as a parameter to UNWIND",
    "USE": "an index is one graph, so there is no USE; leave it out",
    "PROFILE": "there is no PROFILE here; leave it out, or check the query with EXPLAIN",
}


def parse(text: str) -> t.Statement:
    if not isinstance(text, str):
        raise UsageError(f"the query is a {type(text).__name__}; give it as text")
    statement = _Parser(text).statement()
    # The subject of a CASE stands in each of its branches, so nested ones multiply.
    if next(islice(statement.walk(), _MOST_PARTS, None), None):
        raise UsageError(f"the query has over {_MOST_PARTS:,} parts; simplify it")
    return statement


class _Parser(ExpressionParser):
    """A recursive-descent parser for one statement."""

    def statement(self) -> t.Statement:
        if self.sees("CYPHER") and self.peek(1).text == "5":
            self.position += 2
        is_explained = self.take("EXPLAIN")
        if self._is_over():
            raise UsageError("the query is empty; `factloom schema` shows some to start from")
        query = self._schema_command() or self._query()
        if not self._is_over():
            raise self.unexpected("a clause such as MATCH, WITH or RETURN")
        while self.take(";"):
            if not self._is_over():
                raise UsageError("the query holds several statements; run one at a time")
        return t.Statement(query, is_explained)

    def subquery(self) -> t.Query:
        self.expect("{")
        outer, self.bar_may_end = self.bar_may_end, False
        is_a_pattern = self.sees("(") or self.sees("=", ahead=1)
        query = t.Query(((self._match(is_optional=False),),)) if is_a_pattern else self._query()
        self.bar_may_end = outer
        self.expect("}")
        return query

    def _is_over(self) -> bool:
        return self.peek().kind == "end" or self.sees(";")

    def _schema_command(self) -> t.Query | None:
        kind = 1 + (self.peek(1).key in _INDEX_KINDS)
        if self.peek().key not in ("CREATE", "DROP") or self.peek(kind).key not in ("INDEX", "CONSTRAINT"):
            return None
        if self.sees("=", ahead=kind + 1):
            return None
        command = t.SchemaCommand(self.peek().key, self.peek(kind).key)
        while not self._is_over():
            if self.peek(1).key in ("MATCH", "MERGE", "CREATE") and self.peek().key not in (".", ":"):
                raise UsageError("the query holds several statements; run one at a time")
            self.next()
        return t.Query(((command,),))

    def _query(self) -> t.Query:
        branches, are_distinct = [self._clauses()], set()
        while self.take("UNION"):
            are_distinct.add(self.take("DISTINCT") or not self.take("ALL"))
            branches.append(self._clauses())
        if len(are_distinct) > 1:
            raise UsageError("the query mixes UNION and UNION ALL; use one of them")
        return t.Query(tuple(branches), True in are_distinct)

    def _clauses(self) -> tuple[t.Clause, ...]:
        clauses: list[t.Clause] = []
        while clause := self._clause():
            clauses.append(clause)
            if isinstance(clause, t.Projection) and clause.is_final:
                break
        if not clauses:
            raise self.unexpected("a clause such as MATCH, WITH or RETURN")
        return tuple(clauses)

    def _clause(self) -> t.Clause | None:
        if refusal := _REFUSALS.get(self.peek().key):
            raise UsageError(refusal)
        is_optional = self.take("OPTIONAL")
        if self.take("MATCH"):
            return self._match(is_optional)
        if self.take("CALL"):
            return self._call_query(is_optional) if self.sees("{") or self.sees("(") else self._call_procedure()
        if is_optional:
            raise self.unexpected("MATCH")
        if self.take("UNWIND"):
            source = self.expression()
            self.expect("AS")
            return t.Unwind(source, self.name("a variable"))
        if self.peek().key in ("WITH", "RETURN"):
            return self._projection(is_final=self.next().key == "RETURN")
        if self.peek().key in ("ORDER", "SKIP", "OFFSET", "LIMIT"):
            return t.Projection((), False, True, False, *self._order_and_page())
        if self.take("SHOW"):
            if self.peek().key not in _SHOWN:
                raise self.unexpected("INDEXES or CONSTRAINTS")
            return self._yielding(_SHOWN[self.next().key], ())
        return self._write()

    def _write(self) -> t.Clause | None:
        if self.take("CREATE"):
            return t.Create(self.listed(self.pattern))
        if self.take("MERGE"):
            return self._merge()
        if self.take("SET"):
            return t.Set(self.listed(self._assignment))
        if self.take("REMOVE"):
            return t.Set(self.listed(self._removal))
        if (detaches := self.take("DETACH", "DELETE")) or self.take("DELETE") or self.take("NODETACH", "DELETE"):
            return t.Delete(self.listed(self.expression), detaches)
        if self.take("FOREACH"):
            self.expect("(")
            variable, source = self.item_and_source()
            self.expect("|")
            clauses = self._clauses()
            self.expect(")")
            if not all(isinstance(clause, t.Write) for clause in clauses):
                raise UsageError("FOREACH holds only clauses that write; use UNWIND to read for each item")
            return t.Foreach(variable, source, clauses)
        return None

    def _match(self, is_optional: bool) -> t.Match:
        return t.Match(self.listed(self.pattern), self.where(), is_optional)

    def _projection(self, is_final: bool) -> t.Projection:
        def item() -> tuple[str, t.Expression]:
            first, value = self.peek(), self.expression()
            if self.take("AS"):
                return self.name(), value
            if isinstance(value, t.Variable):
                return value.variable, value
            if not is_final:
                raise self.unexpected("AS and a name")
            return self.written_since(first), value

        is_distinct, takes_all = self.take("DISTINCT"), self.take("*")
        items = self.listed(item) if not takes_all or self.take(",") else ()
        order, skip, limit = self._order_and_page()
        where = None if is_final else self.where()
        return t.Projection(items, is_final, takes_all, is_distinct, order, skip, limit, where)

    def _order_and_page(self) -> tuple[tuple[tuple[t.Expression, bool], ...], t.Expression | None, t.Expression | None]:
        def sort_key() -> tuple[t.Expression, bool]:
            value = self.expression()
            way = self.next().key if self.peek().key in ("ASC", "ASCENDING", "DESC", "DESCENDING") else ""
            return value, way.startswith("DESC")

        order: tuple[tuple[t.Expression, bool], ...] = ()
        if self.take("ORDER"):
            self.expect("BY")
            order = self.listed(sort_key)
        skip = self.expression() if self.take("SKIP") or self.take("OFFSET") else None
        return order, skip, self.expression() if self.take("LIMIT") else None

    def _call_query(self, is_optional: bool) -> t.CallQuery:
        def imported() -> t.Variable:
            return t.Variable("*" if self.take("*") else self.name("a variable"))

        imports = self.listed(imported, ")") if self.take("(") else None
        call = t.CallQuery(self.subquery(), imports, is_optional)
        if self.sees("IN"):
            raise UsageError("a statement is one commit, so it cannot run IN TRANSACTIONS; leave that out")
        return call

    def _call_procedure(self) -> t.CallProcedure:
        name = self.name("the name of a procedure")
        while self.take("."):
            name += "." + self.name()
        return self._yielding(name, self.listed(self.expression, ")") if self.take("(") else ())

    def _yielding(self, name: str, arguments: tuple[t.Expression, ...]) -> t.CallProcedure:
        def column() -> tuple[str, str]:
            return (given := self.name("a column")), self.name() if self.take("AS") else given

        yields = self.listed(column) if self.take("YIELD") and not self.take("*") else None
        return t.CallProcedure(name, arguments, yields, self.where())

    def _merge(self) -> t.Merge:
        pattern = self.pattern()
        actions: dict[str, tuple[t.Assignment, ...]] = {"CREATE": (), "MATCH": ()}
        while self.take("ON"):
            if self.peek().key not in actions:
                raise self.unexpected("CREATE or MATCH")
            event = self.next().key
            self.expect("SET")
            actions[event] += self.listed(self._assignment)
        return t.Merge(pattern, actions["CREATE"], actions["MATCH"])

    def _assignment(self) -> t.Assignment:
        target = self.accessed()
        if self.sees(":"):
            return t.SetLabels(target, self._plain_labels(), are_removed=False)
        if place := _property_of(target):
            self.expect("=")
            return t.SetProperty(*place, self.expression())
        if not (keeps_others := self.take("+=")):
            self.expect("=")
        return t.SetProperties(target, self.expression(), keeps_others)

    def _removal(self) -> t.Assignment:
        target = self.accessed()
        if place := _property_of(target):
            return t.SetProperty(*place, t.literal(None))
        return t.SetLabels(target, self._plain_labels(), are_removed=True)

    def _plain_labels(self) -> tuple[str, ...]:
        labels: list[str] = []
        while not labels or self.sees(":"):
            self.expect(":")
            labels.append(self.name("the name of a label"))
        return tuple(labels)


def _property_of(target: t.Expression) -> tuple[t.Expression, t.Expression] | None:
    if isinstance(target, t.Property):
        return target.subject, t.literal(target.key)
    return (target.subject, target.index) if isinstance(target, t.Subscript) else None
