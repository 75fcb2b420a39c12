"""Turn Cypher as people write it into the engine's dialect.

The engine wants a table for each kind of relationship, and an index may have thousands of relations. So all facts
share the table `Fact`, which is what an untyped pattern reads, and a relation gets a table when a query names it.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from factloom.core.ontology import Ontology
from factloom.core.records import digest
from factloom.cypher.ladybug.guard import is_keyword
from factloom.cypher.ladybug.tokens import Token, Tokens, at, spelling, tokenize
from factloom.errors import UsageError
from factloom.text.names import snake_case

NODE_LABELS = ("Entity", "Value", "Document")
FACT, NAMED_IN = "Fact", "NAMED_IN"

_PATH_MODES = ("SHORTEST", "WSHORTEST", "ALL", "TRAIL", "ACYCLIC")
_SHORTEST = {"SHORTESTPATH": "SHORTEST", "ALLSHORTESTPATHS": "ALL SHORTEST"}
_OF_THE_CLOCK = {"DATE": "current_date", "DATETIME": "current_timestamp"}
_FUNCTIONS = {
    "TYPE": "({}).relation",
    "TOSTRING": "to_string({})",
    "TOINTEGER": "to_int64({})",
    "TOFLOAT": "to_double({})",
    "SPLIT": "string_split({})",
    "HEAD": "list_extract({}, 1)",
    "LAST": "list_extract({}, -1)",
}
_ISO_DURATION = re.compile(r"""['"]P(\d+)([YMWD])['"]""")
_UNITS = {"Y": "years", "M": "months", "W": "weeks", "D": "days"}


def table_of(relation: str) -> str:
    return f"r{digest(relation, length=12)}"


class Translation:
    """`relations` and `types` are those that the query names."""

    def __init__(self, tokens: Tokens, ontology: Ontology) -> None:
        self._ontology = ontology
        self.relations: set[str] = set()
        self.types: set[str] = set()
        self._fact_variables: set[str] = set()
        self.tokens = self._translated(tokens, "TRAIL")

    def _translated(self, tokens: Tokens, path_mode: str) -> Tokens:
        done: list[Token] = []
        position = 0
        while position < len(tokens):
            token, after = tokens[position], at(tokens, position + 1)
            if token.kind == "word" and after.key == "(" and (call := self._call(token, after.inside)):
                done += [call[0]._replace(spaced=token.spaced), *call[1:]]
                position += 2
                continue
            if token.kind == "group":
                token = token._replace(inside=self._translated(token.inside, "TRAIL"))
            if token.key == "[" and _follows_a_node(tokens, position) and after.key == "-":
                done.append(
                    token._replace(inside=self._relationship(token.inside, _usual(tokens, position), path_mode))
                )
            elif token.key == "-" and _follows_a_node(tokens, position) and after.key in ("(", ">"):
                done += [*tokenize(f"[:{_usual(tokens, position)}]"), token]
            elif token.key == "(":
                done.append(token._replace(inside=self._node(token.inside)))
            else:
                done += _comprehension(token) if token.key == "[" else [token]
            position += 1
        return tuple(done)

    def _call(self, function: Token, arguments: Tokens) -> Tokens:
        if function.key in _SHORTEST:
            return self._translated(arguments, _SHORTEST[function.key])
        if function.key in ("TYPE", "LABEL") and spelling(arguments) in self._fact_variables:
            return tokenize(f"{spelling(arguments)}.relation")
        if function.key in _FUNCTIONS:
            return tokenize(_FUNCTIONS[function.key].format(spelling(self._translated(arguments, "TRAIL"))))
        if function.key == "DURATION":
            return _duration(arguments)
        if function.key in _OF_THE_CLOCK and not arguments:
            return tokenize(f"{_OF_THE_CLOCK[function.key]}()")
        return ()

    def _relationship(self, inside: Tokens, usual: str, path_mode: str) -> Tokens:
        variable, labels, rest = _labelled(inside)
        self._fact_variables.update(token.text for token in variable)
        relations = {label: snake_case(label) for label in labels if label not in (FACT, NAMED_IN)}
        self.relations.update(relations.values())
        tables = {table_of(relations[label]) if label in relations else label for label in labels}
        if at(rest, 0).key == "*" and at(rest, 1).key not in _PATH_MODES:
            # Left to itself the engine walks back over the same fact, which Cypher does not.
            bounds = [token._replace(spaced=True) for token in rest[1:2]]
            rest = (*tokenize(f"* {path_mode}"), *bounds, *rest[2:])
        return (*variable, *tokenize(":" + "|".join(sorted(tables or [usual]))), *rest)

    def _node(self, inside: Tokens) -> Tokens:
        variable, labels, rest = _labelled(inside)
        types = [label for label in labels if label not in NODE_LABELS and label != "entity"]
        if not types or [token.key for token in rest] not in ([], ["{"]):
            return inside
        if len(types) > 1:
            raise UsageError(f"a node has one type, not {' and '.join(types[:2])}; write WHERE n.type IN [...]")
        self.types.add(type := self._ontology.canonical_type(types[0]))
        others = f", {spelling(rest[0].inside)}" if rest and rest[0].inside else ""
        return (*variable, *tokenize(f":Entity {{type: '{type}'{others}}}"))


def everywhere(tokens: Tokens) -> Iterator[Token]:
    for token in tokens:
        yield token
        yield from everywhere(token.inside)


def with_limit(tokens: Tokens, rows: int) -> Tokens:
    """The engine computes a whole result before it gives the first row."""
    clauses = _clauses(tokens)
    keys = [tokens[position].key for position in clauses]
    if "UNION" in keys or "RETURN" not in keys or "LIMIT" in keys[keys.index("RETURN") :]:
        return tokens
    return (*tokens, *tokenize(f" LIMIT {rows}"))


def column_names(tokens: Tokens) -> list[str] | None:
    """What a query returns, in its own spelling: the engine would call `count(*)` `COUNT_STAR()`."""
    clauses = [*_clauses(tokens), len(tokens)]
    for start, stop in pairwise(clauses):
        if tokens[start].key == "RETURN":
            items = tokens[start + 1 + (at(tokens, start + 1).key == "DISTINCT") : stop]
            commas = [-1, *(position for position, token in enumerate(items) if token.key == ","), len(items)]
            parts = [items[first + 1 : last] for first, last in pairwise(commas)]
            names = [part[-1].name if at(part, len(part) - 2).key == "AS" else spelling(part) for part in parts]
            return None if any(name.endswith("*") for name in names) else names
    return None


def _clauses(tokens: Tokens) -> list[int]:
    keys = ("RETURN", "ORDER", "SKIP", "LIMIT", "UNION")
    return [position for position, token in enumerate(tokens) if token.key in keys and is_keyword(tokens, position)]


def _follows_a_node(tokens: Tokens, position: int) -> bool:
    third, second, first = (at(tokens, position - back).key for back in (3, 2, 1))
    return first == "-" and (second == "(" or (third, second) == ("(", "<"))


def _usual(tokens: Tokens, position: int) -> str:
    """What a relationship with no type reads: facts, unless it touches a document."""
    sides = tokens[:position][::-1], tokens[position:]
    ends = (next((token.inside for token in side if token.key == "("), ()) for side in sides)
    return NAMED_IN if any("Document" in _labelled(end)[1] for end in ends) else FACT


def _labelled(inside: Tokens) -> tuple[Tokens, list[str], Tokens]:
    """A node's or a relationship's variable, its labels, and what follows them."""
    position = start = int(at(inside, 0).is_name)
    labels: list[str] = []
    while at(inside, position).key in ((":", "|") if labels else (":",)):
        step = 2 if at(inside, position + 1).key == ":" else 1
        if not at(inside, position + step).is_name:
            break
        labels.append(inside[position + step].name)
        position += step + 1
    return inside[:start], labels, inside[position:]


def _duration(arguments: Tokens) -> Tokens:
    """`{days: 7}` or `'P7D'`, which the engine writes as `'7 days'`."""
    if iso := _ISO_DURATION.fullmatch(spelling(arguments)):
        return tokenize(f"interval('{iso[1]} {_UNITS[iso[2]]}')")
    inside = arguments[0].inside if [token.key for token in arguments] == ["{"] else ()
    if [token.kind for token in inside[:2]] != ["word", "sign"] or any(token.key == "," for token in inside):
        return ()
    return tokenize(f"interval(concat(to_string({spelling(inside[2:])}), ' {inside[0].text}'))")


def _comprehension(group: Token) -> Tokens:
    """`[x IN list WHERE test | value]`, which the engine has only as functions."""
    inside, keys = group.inside, [token.key for token in group.inside]
    if keys[1:2] != ["IN"] or not inside[0].is_name or {"WHERE", "|"}.isdisjoint(keys):
        return (group,)
    bar = keys.index("|") if "|" in keys else len(keys)
    where = keys.index("WHERE") if "WHERE" in keys else bar
    text = spelling(inside[2:where])
    for function, body in (("list_filter", inside[where + 1 : bar]), ("list_transform", inside[bar + 1 :])):
        if body:
            text = f"{function}({text}, {inside[0].text} -> {spelling(body)})"
    return tokenize(" " * group.spaced + text)
