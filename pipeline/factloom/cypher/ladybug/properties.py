"""Let a property answer to the name that it was written with, although its column's name is in snake case."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

from factloom.cypher.ladybug.graph import FACT, Graph
from factloom.cypher.ladybug.tokens import Token, Tokens, at, everywhere
from factloom.export.columns import column_of
from factloom.export.flat import Sheet
from factloom.text.names import snake_case


class PropertyNames:
    """The properties that one query names. `notes` point out those that a built-in column hides."""

    def __init__(self, tokens: Tokens, graph: Graph, parameters: Mapping[str, Any]) -> None:
        self.notes: dict[str, None] = {}
        self._sheets = {"(": list(graph.nodes.values()), "[": [graph.sheets[FACT]]}
        groups = [token for token in everywhere(tokens) if token.kind == "group"]
        levels = [tokens, *(group.inside for group in groups)]
        self._brackets = {
            token.inside[0].name: token.key
            for level in levels
            for position, token in enumerate(level)
            if _is_in_a_pattern(level, position) and at(token.inside, 0).is_name
        }
        # What follows the dot of any other variable may be the key of a map, which keeps its spelling.
        keys = (key for group in groups if group.key == "{" for key, sign in pairwise(group.inside) if sign.key == ":")
        self._map_keys = {key.name.lower() for key in keys} | _keys_in(dict(parameters))

    def respelt(self, tokens: Tokens, owner: str = "", is_a_map: bool = False) -> Tokens:
        """`owner` is the bracket of the node or the relationship that these tokens are inside, or are the map of."""
        done = []
        for position, token in enumerate(tokens):
            if token.kind == "group":
                has_keys = token.key == "{" and bool(owner) and not is_a_map
                inside = owner if has_keys else token.key if _is_in_a_pattern(tokens, position) else ""
                token = token._replace(inside=self.respelt(token.inside, inside, has_keys))
            elif token.is_name and at(tokens, position - 1).key == ".":
                bracket = self._brackets.get(at(tokens, position - 2).name, "")
                if bracket or token.name.lower() not in self._map_keys:
                    token = self._column(token, bracket)
            elif token.is_name and is_a_map and at(tokens, position + 1).key == ":":
                token = self._column(token, owner)
            done.append(token)
        return tuple(done)

    def _column(self, token: Token, bracket: str) -> Token:
        sheets: list[Sheet] = self._sheets[bracket] if bracket else [*self._sheets["("], *self._sheets["["]]
        name = token.name.lower()
        own = [column for sheet in sheets if (column := column_of(token.name, sheet.columns)) in sheet.extras]
        if not own or name in own:
            return token
        if not any(name in sheet.columns or name in sheet.extras for sheet in sheets):
            return token._replace(kind="name", text=f"`{own[0]}`")
        if own[0] == f"own_{snake_case(name)}":
            self.notes[
                f"`{name}` is a built-in column; the written property is `{own[0]}`, or `{name}` in the dialect neo4j"
            ] = None
        return token


def _is_in_a_pattern(tokens: Tokens, position: int) -> bool:
    """Tell whether a token is the brackets of a node or of a relationship."""
    token, before, after = (at(tokens, position + step) for step in (0, -1, 1))
    if token.key == "[":
        return before.key == after.key == "-"
    has_a_label = ":" in (at(token.inside, 0).key, at(token.inside, 1).key)
    starts = before.key == "MATCH" or (before.key == "," and "{" in (part.key for part in token.inside[:2]))
    is_linked = before.key in ("-", ">") or (after.key in ("-", "<") and not before.is_name)
    return token.key == "(" and (has_a_label or starts or (is_linked and at(token.inside, 1).key in ("", "{")))


def _keys_in(value: Any) -> set[str]:
    if isinstance(value, dict):
        return {key.lower() for key in value}.union(*map(_keys_in, value.values()))
    return set[str]().union(*map(_keys_in, value)) if isinstance(value, list) else set()
