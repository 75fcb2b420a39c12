"""Functions of strings, lists and graph elements, and conversions between kinds of value."""

import math
import re
import unicodedata
import uuid
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from factloom.cypher.functions.registry import define
from factloom.cypher.limits import reserve, tick
from factloom.cypher.values.comparing import NUMBERS, equals
from factloom.cypher.values.operators import fitted, text_of
from factloom.errors import UsageError

_NUMBER = re.compile(r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d{1,3})?", re.ASCII)
_BYTES_OF_AN_ITEM = 56


def _counted(name: str, compute: Callable[..., str]) -> Callable[..., str | None]:
    def checked(text: str | None, *counts: int | None) -> str | None:
        if text is not None and any(count is None or count < 0 for count in counts):
            raise UsageError(f"{name}() cannot take a null or negative position or length; give 0 or more")
        return None if text is None else compute(text, *counts)

    return checked


def _replace(text: str, old: str, new: str) -> str:
    reserve(len(text) + text.count(old) * len(new))
    return text.replace(old, new)


def _split(text: str, delimiters: str | list[str]) -> list[str]:
    parts = [text]
    for delimiter in [delimiters] if isinstance(delimiters, str) else delimiters:
        if not isinstance(delimiter, str):
            raise UsageError("split() needs strings to split at; give a string or a list of them")
        tick()
        reserve(text.count(delimiter) * _BYTES_OF_AN_ITEM)
        parts = [piece for part in parts for piece in (part.split(delimiter) if delimiter else part)]
    return parts


def steps(start: int, end: int, step: int = 1) -> range:
    """Return the numbers of Cypher's range(), which includes its end."""
    if not step:
        raise UsageError("range() cannot take a step of 0; give another")
    return range(start, end + (1 if step > 0 else -1), step)


def _range(*bounds: int) -> list[int]:
    numbers = steps(*bounds)
    reserve((numbers.stop - numbers.start) // numbers.step * _BYTES_OF_AN_ITEM)
    return list(numbers)


def _to_integer(value: Any) -> int | None:
    if type(value) is str:
        return fitted(int(Decimal(value))) if _NUMBER.fullmatch(value) else None
    if type(value) is float and math.isnan(value):
        return 0
    return int(max(-(2**63), min(value, 2**63 - 1))) if type(value) in (bool, *NUMBERS) else None


def _to_float(value: Any) -> float | None:
    if type(value) is str:
        is_number = _NUMBER.fullmatch(value.strip()) or value in ("NaN", "Infinity", "-Infinity")
        return float(value) if is_number else None
    return float(value) if type(value) in NUMBERS else None


def _to_boolean(value: Any) -> bool | None:
    if type(value) is str:
        return {"true": True, "false": False}.get(value.strip().lower())
    return bool(value) if type(value) in (bool, int) else None


def _define_conversions(kind: str, takes: str, convert: Callable[[Any], Any]) -> None:
    def convert_each(items: list[Any]) -> list[Any]:
        reserve(len(items) * _BYTES_OF_AN_ITEM)
        return list(map(convert, items))

    define(f"to{kind}", takes, convert)
    define(f"to{kind}OrNull", "any", convert)
    define(f"to{kind}List", "list", convert_each)


_define_conversions("Integer", "string|number|boolean", _to_integer)
_define_conversions("Float", "string|number", _to_float)
_define_conversions("Boolean", "string|integer|boolean", _to_boolean)
_define_conversions("String", "string|number|boolean|instant|duration", text_of)

define("toLower lower", "string", str.lower)
define("toUpper upper", "string", str.upper)
define("trim", "string", str.strip)
define("btrim", "string string?", str.strip)
define("ltrim", "string string?", str.lstrip)
define("rtrim", "string string?", str.rstrip)
define("left", "string integer", _counted("left", lambda text, count: text[:count]), takes_null=True)
define("right", "string integer", _counted("right", lambda text, count: text[::-1][:count][::-1]), takes_null=True)
define(
    "substring",
    "string integer integer?",
    _counted("substring", lambda text, start, length=None: text[start:][:length]),
    takes_null=True,
)
define("replace", "string string string", _replace)
define("split", "string string|list", _split)
define("normalize", "string", lambda text: unicodedata.normalize("NFC", text))
define("char_length character_length", "string", len)
define("randomUUID", "", lambda: str(uuid.uuid4()))

define("size", "string|list", len)
define("isEmpty", "string|list|map", lambda value: not value)
define("reverse", "string|list", lambda value: value[::-1])
define("head", "list", lambda items: items[0] if items else None)
define("last", "list", lambda items: items[-1] if items else None)
define("tail", "list", lambda items: items[1:])
define("range", "integer integer integer?", _range)
define("nullIf", "any any", lambda value, other: None if equals(value, other) else value, takes_null=True)

define("id elementId", "node|relationship", lambda element: element.id)
define("type", "relationship", lambda relationship: relationship.type)
define("startNode", "relationship", lambda relationship: relationship.start)
define("endNode", "relationship", lambda relationship: relationship.end)
define("nodes", "path", lambda path: path.nodes)
define("relationships", "path", lambda path: list(path.relationships))
define("length", "path", lambda path: len(path.relationships))
