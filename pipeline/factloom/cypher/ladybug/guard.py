"""Keep a query to reading.

The engine never sees a user's text. It sees the tokens written out again, with every word in backticks unless it is
on the list of keywords that only read. So a clause that `check` failed to notice is a syntax error, and does not run.
"""

import re
from collections.abc import Mapping

from factloom.cypher.ladybug.tokens import Tokens, at
from factloom.errors import UsageError


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_OPENINGS = _words("MATCH OPTIONAL WITH UNWIND RETURN")
_LEADING = _OPENINGS | _words("WHERE AS BY SKIP LIMIT DISTINCT AND OR XOR NOT IN CONTAINS CASE WHEN THEN ELSE")
_READING = _LEADING | _words(
    "UNION ALL ORDER ASC ASCENDING DESC DESCENDING IS NULL TRUE FALSE STARTS ENDS END EXISTS COUNT CAST ANY NONE SINGLE"
    " SHORTEST WSHORTEST TRAIL ACYCLIC"
)
_REFUSED = {
    **dict.fromkeys(_words("CREATE MERGE SET DELETE DETACH REMOVE DROP ALTER FOREACH INSERT"), "write"),
    **dict.fromkeys(_words("LOAD COPY EXPORT IMPORT ATTACH USE"), "touch files or other databases"),
    **dict.fromkeys(_words("INSTALL UNINSTALL"), "load extensions"),
    "CALL": "call procedures",
}
_REMEDIES = {
    "write": "run it with write-cypher",
    "call procedures": "use the dialect neo4j, or `schema` for the labels, columns and relations",
}
_REFUSED_FUNCTIONS = re.compile(r"(read|copy|show)_\w+|\w+_info|current_setting|nextval|setseed", re.IGNORECASE)
_ESCAPE = re.compile(r"""(\\(?:[\\'"bfnrt]|u[0-9a-fA-F]{4}))|\\""")


def check(tokens: Tokens) -> Tokens:
    """The one statement, if it only reads."""
    while at(tokens, len(tokens) - 1).key == ";":
        tokens = tokens[:-1]
    if not tokens:
        raise UsageError("the query is empty; `factloom schema` shows some to start from")
    _check_within(tokens, is_statement=True)
    if tokens[0].key not in _OPENINGS:
        raise UsageError(
            f"Cypher here is read-only, and cannot start with {tokens[0].text[:40]}; start with MATCH, UNWIND or RETURN"
        )
    return tokens


def written(tokens: Tokens, parameters: Mapping[str, str]) -> str:
    """The text for the engine. `parameters` has what to write for each."""
    parts = []
    for position, token in enumerate(tokens):
        text = token.text
        if token.kind == "group":
            text += written(token.inside, parameters) + token.closer
        elif token.kind == "word" and not is_keyword(tokens, position):
            text = f"`{text}`"
        elif token.kind == "string":
            text = _ESCAPE.sub(lambda match: match[1] or r"\\", text)
        elif token.kind == "parameter":
            text = parameters[token.name]
        before = at(tokens, position - 1)
        # Two tokens must not run together into a third, such as a comment's opening.
        would_join = before.key == "/" or {before.kind, token.kind}.isdisjoint(("sign", "group", "nothing"))
        parts.append(" " * (position > 0 and (token.spaced or would_join)) + text)
    return "".join(parts)


def is_keyword(tokens: Tokens, position: int) -> bool:
    key, before, after = tokens[position].key, at(tokens, position - 1), at(tokens, position + 1)
    if key not in _READING or before.key in (".", "AS") or after.key in (".", ":"):
        return False
    return _ends_a_value(tokens, position - 1) if key == "END" else key != "ORDER" or after.key == "BY"


def _check_within(tokens: Tokens, *, is_statement: bool) -> None:
    for position, token in enumerate(tokens):
        after = at(tokens, position + 1)
        if token.key == ";":
            raise UsageError("the query holds several statements; run one at a time")
        if token.is_name and after.key == "(" and _REFUSED_FUNCTIONS.fullmatch(token.name):
            raise UsageError(f"Cypher here is read-only, and has no function {token.name}; use MATCH on the graph")
        opens = position == 0 and (is_statement or after.is_name or after.key == "(") and after.key not in _READING
        if token.key in _REFUSED and (opens or _may_open_a_clause(tokens, position)):
            act = _REFUSED[token.key]
            remedy = _REMEDIES.get(act, "use MATCH on the graph")
            raise UsageError(f"Cypher here is read-only, and {token.key} would {act}; {remedy}")
        _check_within(token.inside, is_statement=False)


def _may_open_a_clause(tokens: Tokens, position: int) -> bool:
    follows_star = [at(tokens, position - back).key for back in (2, 1)] in (["WITH", "*"], ["RETURN", "*"])
    return follows_star or _ends_a_value(tokens, position - 1)


def _ends_a_value(tokens: Tokens, position: int) -> bool:
    token = at(tokens, position)
    if token.key in _LEADING:
        return at(tokens, position - 1).key in (".", "AS")
    return token.kind not in ("sign", "nothing")
