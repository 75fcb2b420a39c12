"""Turn Cypher as people write it into the engine's dialect.

The engine wants a table for each kind of relationship, and an index may have thousands of relations. So all facts
share the table `Fact`, which is what an untyped pattern reads, and a relation gets a table when a query names it.
"""

import re
from collections.abc import Mapping
from itertools import pairwise
from typing import Any

from factloom.cypher.ladybug.graph import FACT, NAMED_IN, NODE_LABELS, Graph
from factloom.cypher.ladybug.guard import is_keyword
from factloom.cypher.ladybug.loading import label_column, table_of
from factloom.cypher.ladybug.properties import PropertyNames
from factloom.cypher.ladybug.tokens import Token, Tokens, at, everywhere, spelling, tokenize
from factloom.cypher.spelling import as_string
from factloom.text.names import snake_case

_PATH_MODES = ("SHORTEST", "WSHORTEST", "ALL", "TRAIL", "ACYCLIC")
_SHORTEST = {"SHORTESTPATH": "SHORTEST", "ALLSHORTESTPATHS": "ALL SHORTEST"}
_OF_THE_CLOCK = {"DATE": "current_date", "DATETIME": "current_timestamp"}
_FUNCTIONS = {
    "TYPE": "({}).relation",
    "TOSTRING": "to_string({})",
    "TOINTEGER": "to_int64({})",
    "TOFLOAT": "to_double({})",
    "SPLIT": "string_split({})",
    "HEAD": "list_extract(CASE WHEN size({0}) > 0 THEN {0} END, 1)",
    "LAST": "list_extract(CASE WHEN size({0}) > 0 THEN {0} END, -1)",
}
# These keep the meanings that programs may rely on, and so each use is pointed out.
_UNLIKE_NEO4J = {
    "LABELS": "labels() gives the text Entity, Value or Document, and an entity's type is n.type",
    "LOG": "log() has the base 10",
    "REVERSE": "reverse() turns a list into text, and list_reverse() reverses one",
    "SPLIT": "split() drops empty parts",
    "SUBSTRING": "substring() counts from 1",
    "TOINTEGER": "toInteger() rounds, and fails on text that is no number",
    "TOSTRING": "toString() gives True for true, and 1.500000 for 1.5",
}
_BEFORE_A_CONDITION = ("WHERE", "AND", "OR", "XOR", "NOT", "WHEN", "RETURN")
_OPENINGS = ("MATCH", "OPTIONAL", "WITH", "UNWIND", "RETURN")
_ISO_DURATION = re.compile(r"""['"]P(\d+)([YMWD])['"]""")
_UNITS = {"Y": "years", "M": "months", "W": "weeks", "D": "days"}


class Translation:
    """A query in the engine's dialect.

    `relations` and `types` are those that it names, and `label_columns` the sets of labels that it needs a column for.
    `notes` say where it may not mean what its writer thinks.
    """

    def __init__(self, tokens: Tokens, graph: Graph, parameters: Mapping[str, Any]) -> None:
        self._graph, self._properties = graph, PropertyNames(tokens, graph, parameters)
        self.notes = self._properties.notes
        self.label_columns: set[tuple[str, ...]] = set()
        self.relations: set[str] = set()
        self.types: set[str] = set()
        self._fact_variables: set[str] = set()
        self.tokens = _with_order_kept(self._translated(self._properties.respelt(tokens), "TRAIL"))

    def _translated(self, tokens: Tokens, path_mode: str) -> Tokens:
        done: list[Token] = []
        position = 0
        while position < len(tokens):
            token, after = tokens[position], at(tokens, position + 1)
            if token.kind == "word" and after.key == "(" and (call := self._call(token, after.inside)):
                done += [call[0]._replace(spaced=token.spaced), *call[1:]]
                position += 2
                continue
            if test := self._label_test(tokens, position):
                done += test[0]
                position += test[1]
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
        if function.key in _UNLIKE_NEO4J:
            self.notes[f"in this dialect {_UNLIKE_NEO4J[function.key]}; the dialect neo4j has Neo4j's meaning"] = None
        if function.key == "ROUND" and arguments and all(token.key != "," for token in arguments):
            return tokenize(f"floor(({spelling(self._translated(arguments, 'TRAIL'))}) + 0.5)")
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
        entries = [": ".join(self._column_for(label, may_be_type=len(types) == 1)) for label in types]
        others = [spelling(rest[0].inside)] if rest and rest[0].inside else []
        return (*variable, *tokenize(f":Entity {{{', '.join([*entries, *others])}}}"))

    def _column_for(self, label: str, *, may_be_type: bool = True) -> tuple[str, str]:
        """Return a column, and the value that it has in each entity with a label."""
        self.types.update(stored := self._graph.labelled_by(label))
        if may_be_type and len(stored) == 1 and stored[0] not in self._graph.further_labels:
            return "type", as_string(stored[0])
        self.label_columns.add(stored)
        return label_column(stored), "true"

    def _label_test(self, tokens: Tokens, position: int) -> tuple[Tokens, int] | None:
        """Translate a condition such as `n:person`, which may open some brackets, and count the tokens that it took."""
        if at(tokens, position - 1).key not in _BEFORE_A_CONDITION:
            return None
        if tokens[position].key == "(" and at(tokens, position + 1).key not in ("-", "<"):
            inside = (*tokenize("WHERE"), *tokens[position].inside)
            if not self._label_test(inside, 1):
                return None
            return (tokens[position]._replace(inside=self._translated(inside, "TRAIL")[1:]),), 1
        labels, stop = [], position + 1
        while tokens[position].is_name and at(tokens, stop).key == ":" and at(tokens, stop + 1).is_name:
            labels.append(tokens[stop + 1].name)
            stop += 2
        tests = " AND ".join(self._has_label(tokens[position].text, label) for label in labels)
        return (tokenize(f" ({tests})"), stop - position) if labels else None

    def _has_label(self, variable: str, label: str) -> str:
        if variable in self._fact_variables:
            names = [*self._graph.meant_by(snake_case(label)), label]
            return f"{variable}.relation IN [{', '.join(map(as_string, names))}]"
        if label in NODE_LABELS or label == "entity":
            return f"label({variable}) = '{label.title()}'"
        column, value = self._column_for(label)
        return f"label({variable}) = 'Entity' AND coalesce({variable}.{column} = {value}, false)"


def _with_order_kept(tokens: Tokens) -> Tokens:
    """The engine wants SKIP or LIMIT after the ORDER BY of a WITH, and drops a sort just before collect()."""
    keys = [token.key if is_keyword(tokens, position) else "" for position, token in enumerate(tokens)]
    keys = ["" if before in ("STARTS", "ENDS") else key for before, key in pairwise(["", *keys])]
    starts = [position for position, key in enumerate(keys) if key in _OPENINGS]
    added: dict[int, str] = {}
    for start, stop in pairwise(starts):
        clause, rest = keys[start:stop], tokens[stop:]
        if clause[0] != "WITH" or "ORDER" not in clause:
            continue
        if {"SKIP", "LIMIT"}.isdisjoint(clause):
            added[start + clause.index("WHERE") if "WHERE" in clause else stop] = " SKIP 0"
        returns_all = any(a.key in ("RETURN", "DISTINCT") and b.key == "*" for a, b in pairwise(rest))
        if any(token.key == "COLLECT" for token in everywhere(rest)) and not returns_all:
            added[stop] = added.get(stop, "") + f" UNWIND [0] AS `sorted at {start}`"
    return tuple(part for position, token in enumerate(tokens) for part in (*tokenize(added.get(position, "")), token))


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
