"""Equality, comparison, grouping and sorting. Null is None, and a comparison that it touches is unknown."""

import math
from collections.abc import Hashable, Iterable
from datetime import date, datetime, time
from typing import Any

from factloom.cypher.limits import tick, warn
from factloom.cypher.values import instants
from factloom.cypher.values.durations import Duration
from factloom.cypher.values.elements import Node, Path, Relationship
from factloom.errors import UsageError

NUMBERS = (int, float)
INSTANTS = (date, datetime, time)

_KINDS: dict[type, str] = {
    dict: "map",
    Node: "node",
    Relationship: "relationship",
    list: "list",
    Path: "path",
    Duration: "duration",
    str: "string",
    bool: "boolean",
    int: "number",
    float: "number",
    type(None): "null",
}
# ORDER BY puts values of different kinds in this order.
_ORDER = ("map", "node", "relationship", "list", "path", *instants.KINDS, "duration", "string", "boolean", "number")
_RANKS = {kind: rank for rank, kind in enumerate((*_ORDER, "NaN", "null"))}
_UNORDERED = ("map", "node", "relationship", "path", "duration")


def kind_of(value: Any) -> str:
    return _KINDS.get(type(value)) or instants.kind_of(value)


def wrong_kind(user: str, wanted: str, value: Any) -> UsageError:
    """Make the error for an operator, a function or a clause that was given the wrong kind of value."""
    found = "a float" if type(value) is float else "null" if value is None else f"a {kind_of(value)}"
    shown = f" ({str(value)[:40]})" if type(value) in (str, *NUMBERS) else ""
    remedy = "convert it, as with toFloat(), toInteger(), toString() or date()" if shown else "check what it is given"
    return UsageError(f"{user} needs {wanted}, and got {found}{shown}; {remedy}")


def truth(value: Any, user: str = "a condition") -> bool | None:
    if value is None or type(value) is bool:
        return value
    raise wrong_kind(user, "a boolean", value)


def all_of(truths: Iterable[bool | None]) -> bool | None:
    result: bool | None = True
    for one in truths:
        if one is False:
            return False
        if one is None:
            result = None
    return result


def any_of(truths: Iterable[bool | None]) -> bool | None:
    result: bool | None = False
    for one in truths:
        if one:
            return True
        if one is None:
            result = None
    return result


def equals(left: Any, right: Any) -> bool | None:
    if left is None or right is None:
        return None
    if type(left) is not type(right) and not _are_alike(left, right):
        return False
    if type(left) is list:
        tick()
        return len(left) == len(right) and all_of(map(equals, left, right))
    if type(left) is dict:
        tick()
        return left.keys() == right.keys() and all_of(equals(item, right[key]) for key, item in left.items())
    return bool(left == right)


def compare(left: Any, right: Any) -> float | None:
    """Return -1, 0 or 1; NaN if either is NaN; and None if the two cannot be compared."""
    if left is None or right is None or not _are_alike(left, right) or kind_of(left) in _UNORDERED:
        return None
    if type(left) is list:
        tick()
        differences = (order for order in map(compare, left, right) if order != 0)
        return next(differences, compare(len(left), len(right)))
    return -1 if left < right else 1 if left > right else 0 if left == right else math.nan


def _are_alike(left: Any, right: Any) -> bool:
    kinds = kind_of(left), kind_of(right)
    if kinds[0] == kinds[1]:
        return True
    if {*kinds} <= {"string", "number", *instants.KINDS}:
        first, second = sorted(kinds)
        warn(
            f"the query compared a {first} with a {second}, which never match; convert one, as with toFloat() or date()"
        )
    return False


def group_key(value: Any) -> Hashable:
    """Return what two values share if DISTINCT takes them for one."""
    kind = type(value)
    if kind is list:
        tick()
        return "list", *map(group_key, value)
    if kind is dict:
        tick()
        return frozenset((key, group_key(item)) for key, item in value.items())
    if kind is bool or (kind is float and value != value):
        return "constant", str(value)
    return value  # type: ignore[no-any-return]


def sort_key(value: Any) -> tuple[Any, ...]:
    kind = kind_of(value)
    if kind == "null" or (kind == "number" and value != value):
        return (_RANKS["null" if value is None else "NaN"],)
    if kind == "list":
        tick()
        value = list(map(sort_key, value))
    elif kind == "map":
        tick()
        value = len(value), sorted(value), [sort_key(value[key]) for key in sorted(value)]
    elif kind in ("node", "relationship"):
        value = value.id
    elif kind == "path":
        value = [element.id for element in (value.start, *value.relationships)]
    elif kind == "duration":
        value = value.length
    return _RANKS[kind], value
