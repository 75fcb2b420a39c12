"""Cut a statement into tokens, and step through them."""

import re
from collections.abc import Callable
from typing import NamedTuple, TypeVar

from factloom.errors import UsageError

T = TypeVar("T")

_LONGEST = 100_000
_DEEPEST = 50
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_TOKEN = re.compile(
    r"""
      (?P<space>\s+|//[^\r\n]*|/\*.*?\*/)
    | (?P<string>'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")
    | (?P<name>(?:`[^`]*`)+)
    | (?P<parameter>\$(?:\w+|`[^`]+`))
    | (?P<number>0x[0-9a-fA-F]+|0o[0-7]+|(?:[0-9](?:_?[0-9])*(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
    | (?P<word>\w+)
    | (?P<sign>\.\.|<>|<=|>=|=~|!=|\+=|\|\||/(?!\*)|[-+*%^=<>!&|.,:;$()\[\]{}])
    """,
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "\\": "\\", "'": "'", '"': '"'}


class Token(NamedTuple):
    """A `name` is in backticks, and a `word` is not. `key` is what to compare with a keyword or a sign."""

    kind: str
    text: str
    key: str
    start: int

    @property
    def is_name(self) -> bool:
        return self.kind in ("word", "name")

    @property
    def name(self) -> str:
        text = self.text.removeprefix("$") if self.kind == "parameter" else self.text
        return text[1:-1].replace("``", "`") if text.startswith("`") else text

    @property
    def string(self) -> str:
        """The text of a string. A backslash that escapes nothing is kept, as regular expressions need."""

        def unescaped(match: re.Match[str]) -> str:
            return chr(int(match[1][1:], 16)) if len(match[1]) > 1 else _ESCAPED.get(match[1], match[0])

        # Two escapes may be the halves of one character.
        return _ESCAPE.sub(unescaped, self.text[1:-1]).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


class Reader:
    """A place in a statement's tokens."""

    def __init__(self, text: str) -> None:
        if len(text) > _LONGEST:
            raise UsageError(f"the query has over {_LONGEST:,} characters; pass long values as parameters")
        if odd := re.search("[\x00\ud800-\udfff]", text):
            raise UsageError(f"the query holds the character {odd[0]!a}, which is not text; take it out")
        self.text, self.position = text, 0
        self._tokens = self._cut()
        self._partners = self._pair_brackets()
        self._end = Token("end", "", "", len(text))

    def peek(self, ahead: int = 0) -> Token:
        at = self.position + ahead
        return self._tokens[at] if at < len(self._tokens) else self._end

    def next(self) -> Token:
        self.position += 1
        return self.peek(-1)

    def sees(self, *keys: str, ahead: int = 0) -> bool:
        """Tell whether these keywords or signs come next, in this order."""
        return all(self.peek(at).key == key for at, key in enumerate(keys, ahead))

    def take(self, *keys: str) -> bool:
        is_there = self.sees(*keys)
        self.position += len(keys) * is_there
        return is_there

    def expect(self, *keys: str) -> None:
        for key in keys:
            if not self.take(key):
                raise self.unexpected(key if key.isalpha() else f"'{key}'")

    def name(self, what: str = "a name") -> str:
        if not self.peek().is_name or not self.peek().name:
            raise self.unexpected(what)
        return self.next().name

    def listed(self, read: Callable[[], T], closer: str = "") -> tuple[T, ...]:
        """Read items with commas between them, and then the closing bracket if there is one."""
        items = [] if closer and self.sees(closer) else [read()]
        while self.take(","):
            items.append(read())
        if closer:
            self.expect(closer)
        return tuple(items)

    def past_brackets(self, ahead: int) -> int:
        """Return how far ahead the token is that follows the brackets which open so far ahead."""
        return self._partners[self.position + ahead] + 1 - self.position

    def sees_before_closer(self, key: str) -> bool:
        """Tell whether a sign comes later inside the present brackets, and outside any others."""
        ahead = 0
        while (found := self.peek(ahead).key) != key and found not in _CLOSERS.values():
            ahead = self.past_brackets(ahead) if found in _CLOSERS else ahead + 1
        return found == key

    def written_since(self, first: Token) -> str:
        last = self.peek(-1)
        return self.text[first.start : last.start + len(last.text)]

    def unexpected(self, wanted: str) -> UsageError:
        token = self.peek()
        found = "ends" if token.kind == "end" else f"has {token.text[:40]}"
        return UsageError(f"the query {found} at {self._place(token.start)}; write {wanted} there")

    def _place(self, offset: int) -> str:
        lines = self.text[:offset].split("\n")
        return f"line {len(lines)}, column {len(lines[-1]) + 1}"

    def _cut(self) -> list[Token]:
        tokens, at = [], 0
        while at < len(self.text):
            if not (match := _TOKEN.match(self.text, at)):
                if opened := {"'": "string", '"': "string", "`": "name", "/": "comment"}.get(self.text[at]):
                    raise UsageError(f"the {opened} at {self._place(at)} of the query never ends; close it")
                raise UsageError(f"{self.text[at]!r} at {self._place(at)} is not Cypher; put text in 'plain quotes'")
            kind, text = match.lastgroup or "", match[0]
            if kind != "space":
                key = text.upper() if kind in ("word", "sign") and text.isascii() else ""
                tokens.append(Token(kind, text, key, at))
            at = match.end()
        return tokens

    def _pair_brackets(self) -> dict[int, int]:
        partners: dict[int, int] = {}
        opened: list[int] = []
        for at, token in enumerate(self._tokens):
            if token.key in _CLOSERS:
                opened.append(at)
                if len(opened) > _DEEPEST:
                    raise UsageError(f"the query nests over {_DEEPEST} brackets; simplify it")
            elif token.key in _CLOSERS.values():
                if not opened or _CLOSERS[self._tokens[opened[-1]].key] != token.key:
                    raise UsageError(f"the {token.key} at {self._place(token.start)} closes nothing; pair the brackets")
                partners[opened.pop()] = at
        for token in (self._tokens[at] for at in opened):
            raise UsageError(f"the {token.key} at {self._place(token.start)} is never closed; pair the brackets")
        return partners
