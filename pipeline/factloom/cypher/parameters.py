"""A query's parameters, checked."""

import datetime
import json
import math
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from factloom.core.options import key_values
from factloom.errors import UsageError

_DEEPEST = 20


def read_parameters(given: Mapping[str, Any] | Sequence[str] | None, used: Collection[str]) -> dict[str, Any]:
    """The values of those that the query uses. In `K=V`, the value is JSON if it can be, and else text."""
    if not (given is None or isinstance(given, Mapping | str) or _are_texts(given)):
        raise UsageError("the parameters are not named; give a mapping, or KEY=VALUE texts")
    values = {str(name).removeprefix("$"): value for name, value in key_values(given, "--param")}
    # The engine would take a missing one as null, and quietly match nothing.
    for name in sorted(set(used) - values.keys()):
        raise UsageError(f"the query uses ${name}, which has no value; give the parameter, as in --param {name}=VALUE")
    if not isinstance(given, Mapping):
        values = {name: _from_text(text) for name, text in values.items()}
    return {name: _checked(values[name], name, 0) for name in sorted(used)}


def _are_texts(given: object) -> bool:
    return isinstance(given, Sequence) and all(isinstance(pair, str) for pair in given)


def _from_text(text: Any) -> Any:
    try:
        return json.loads(text, parse_constant=str)
    except (ValueError, RecursionError):
        return text


def _checked(value: Any, name: str, depth: int) -> Any:
    if isinstance(value, Mapping) and depth < _DEEPEST:
        return {str(key): _checked(item, name, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset) and depth < _DEEPEST:
        return [_checked(item, name, depth + 1) for item in value]
    if isinstance(value, str):
        return value.encode(errors="replace").decode()
    is_number = (isinstance(value, int) and abs(value) < 2**63) or (isinstance(value, float) and math.isfinite(value))
    if not (value is None or is_number or isinstance(value, datetime.date)):
        raise UsageError(f"${name} cannot be passed; give text, a 64-bit number, a boolean, a date, or a list or map")
    return value
