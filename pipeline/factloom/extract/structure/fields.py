"""A field of a header or of front matter, and the values in it. Spans are offsets into the stored text."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from factloom.errors import UsageError
from factloom.extract.findings import Value
from factloom.text.dates import read_date
from factloom.text.encoding import one_line
from factloom.text.numbers import NUMBER

_ENCLOSED = r'"[^"\n]*"|<[^<>]*>|\([^()]*\)|\[[^\[\]]*\]'
_SEPARATOR = re.compile(rf"{_ENCLOSED}|(,(?!\s*(?:Jr|Sr|Inc|Ltd|LLC|PhD)\b)|[;，、]|\n\s*[-*+]\s)")
_PEOPLE_SEPARATOR = re.compile(rf"{_ENCLOSED}|(\s(?:and|&)\s|(?<=[>)])[ \t]*\n)")
_TRIMMED = re.compile(r"""(?:[-*+]\s+|and\s+)?\s*(\*\*|[*`"']|)(.*[^\s\\])\1[\s\\]*""", re.DOTALL)
_LINK = re.compile(r"\[\[(?:[^\[\]|]*\|)?([^\[\]]*)\]\]|\[([^\[\]]*)\]\([^()]*\)|`([^`<>]*?)\s*<[^<>`]*>(?:`_*|$)")
_TEMPLATE = re.compile(r"\$\w+\$|\{[{%].*|<[^@:<>]*>(?: .*)?")
_NOTHING = ("", "-", "--", "—", "?", "~", "n/a", "none", "null", "tbd", "[]")


class Span(NamedTuple):
    start: int
    end: int

    def of(self, text: str) -> str:
        return text[self.start : self.end]


class Field(NamedTuple):
    """`label` is its key as written, from `start` on. It has several `values` only where YAML lists them."""

    start: int
    label: str
    key: str
    values: tuple[Span, ...]
    is_list: bool = False


def items_of(field: Field, text: str, *, are_people: bool = False) -> list[Span]:
    """Its values, each by itself. A comma inside quotes or brackets separates nothing."""
    spans = list(field.values)
    for separator in () if field.is_list else (_SEPARATOR, _PEOPLE_SEPARATOR) if are_people else (_SEPARATOR,):
        spans = [piece for span in spans for piece in _cut(span, text, separator)]
    return [span for span in (trimmed(span, text) for span in spans) if plain(span.of(text))]


def trimmed(span: Span, text: str) -> Span:
    """The span without the bullet, quotes and emphasis around it."""
    start = span.end - len(span.of(text).lstrip())
    match = _TRIMMED.fullmatch(text, start, span.end)
    return Span(*match.span(2)) if match else Span(start, start)


def plain(written: str) -> str:
    """A value on one line and with each link as its words, or "" for a placeholder such as "n/a"."""
    words = one_line(_LINK.sub(lambda link: link[link.lastindex or 0], f"`{written}" if ">`" in written else written))
    words = words.replace("**", "").replace("`", "").strip()
    return "" if words.casefold() in _NOTHING or _TEMPLATE.fullmatch(words) else words


def as_date(words: str) -> Value | None:
    if len(words) < 50 and re.search(r"\d{4}", words) and not re.fullmatch(r"[\d.]{1,7}|\d+", words):
        with suppress(UsageError):
            return Value(read_date(re.sub(r"^(\d\d?)-([A-Za-z]{3,9})-", r"\1 \2 ", words)), "date")
    return None


def typed(words: str, key: str) -> Value:
    """A version is text, since 3.10 is not 3.1."""
    if words.lower() in ("true", "false"):
        return Value(words.lower(), "boolean")
    if "version" in key:
        return Value(words, "text")
    if NUMBER.fullmatch(words):
        return Value(words.replace(",", ""), "number")
    return as_date(words) or Value(words, "text")


def _cut(span: Span, text: str, separator: re.Pattern[str]) -> Iterator[Span]:
    start = span.start
    for match in separator.finditer(text, span.start, span.end):
        if match[1]:
            yield Span(start, match.start())
            start = match.end()
    yield Span(start, span.end)
