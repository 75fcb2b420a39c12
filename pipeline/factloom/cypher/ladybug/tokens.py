"""A query as tokens, nested by its brackets, with no comments."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from factloom.errors import UsageError

_LONGEST = 100_000
_DEEPEST = 50
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_TOKEN = re.compile(
    r"""
      (?P<space>\s+|//[^\r\n]*|/\*.*?\*/)
    | (?P<string>'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")
    | (?P<name>(?:`[^`]*`)+)
    | (?P<parameter>\$(?:\w+|`[^`]+`))
    | (?P<number>(?:[0-9]+(?:\.[0-9]+)?)(?:[eE]-?[0-9]+)?)
    | (?P<word>\w+)
    | (?P<sign>\.\.|/(?!\*)|[-+*%^=<>!~&|.,:;()\[\]{}])
    """,
    re.VERBOSE | re.DOTALL,
)


class Token(NamedTuple):
    """A `name` is in backticks, and a `word` is not. A `group` has its opening bracket as its text."""

    kind: str
    text: str
    spaced: bool = False
    inside: tuple["Token", ...] = ()

    @property
    def key(self) -> str:
        """What to compare with a keyword, a sign or a bracket."""
        return self.text.upper() if self.kind in ("word", "sign", "group") and self.text.isascii() else ""

    @property
    def is_name(self) -> bool:
        return self.kind in ("word", "name")

    @property
    def name(self) -> str:
        text = self.text.removeprefix("$") if self.kind == "parameter" else self.text
        return text[1:-1].replace("``", "`") if text.startswith("`") else text

    @property
    def closer(self) -> str:
        return _CLOSERS[self.text]


Tokens = tuple[Token, ...]
NOTHING = Token("nothing", "")


def tokenize(query: str) -> Tokens:
    if len(query) > _LONGEST:
        raise UsageError(f"the query has over {_LONGEST:,} characters; pass long values as parameters")
    if odd := re.search("[\x00\ud800-\udfff]", query):
        raise UsageError(f"the query holds the character {odd[0]!a}, which is not text; take it out")
    levels: list[list[Token]] = [[]]
    position, spaced = 0, False
    while position < len(query):
        match = _TOKEN.match(query, position)
        if not match:
            raise _unreadable(query, position)
        token = Token(match.lastgroup or "", match[0], spaced)
        position, spaced = match.end(), token.kind == "space"
        if token.key in _CLOSERS:
            levels[-1].append(token._replace(kind="group"))
            levels.append([])
            if len(levels) > _DEEPEST:
                raise UsageError(f"the query nests over {_DEEPEST} brackets; simplify it")
        elif token.key in _CLOSERS.values():
            inside = tuple(levels.pop())
            if not levels or levels[-1][-1].closer != token.text:
                raise UsageError(f"the {token.text} at character {position} closes nothing; pair the brackets")
            levels[-1][-1] = levels[-1][-1]._replace(inside=inside)
        elif not spaced:
            levels[-1].append(token)
    if len(levels) > 1:
        raise UsageError(f"a {levels[-2][-1].text} in the query is never closed; pair the brackets")
    return tuple(levels[0])


def at(tokens: Tokens, position: int) -> Token:
    return tokens[position] if 0 <= position < len(tokens) else NOTHING


def everywhere(tokens: Tokens) -> Iterator[Token]:
    for token in tokens:
        yield token
        yield from everywhere(token.inside)


def spelling(tokens: Tokens) -> str:
    parts = (" " * t.spaced + t.text + (spelling(t.inside) + t.closer if t.kind == "group" else "") for t in tokens)
    return "".join(parts).strip()


def _unreadable(query: str, position: int) -> UsageError:
    opened = {"'": "string", '"': "string", "`": "name", "/": "comment"}.get(query[position])
    if opened:
        return UsageError(f"the {opened} at character {position + 1} of the query never ends; close it")
    return UsageError(f"{query[position]!r} at character {position + 1} is not Cypher; put text in 'plain quotes'")
