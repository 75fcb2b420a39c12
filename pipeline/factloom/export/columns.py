"""Users' properties as typed columns."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from factloom.core.deltas import TEMPORAL_TAGS
from factloom.core.records import grouped
from factloom.text.names import snake_case

Properties = Mapping[str, Any]
# How many values of each type each column has.
Census = Counter[tuple[str, str]]

TEXT, TEXTS, WHOLE, REAL, TRUTH, DAY = "STRING", "STRING[]", "INT64", "DOUBLE", "BOOL", "DATE"


def cells(properties: Properties, taken: Mapping[str, str]) -> list[tuple[str, Any]]:
    """Pair each value with its column. Names that give one column, as "C++" and "C#" do, are numbered."""
    named = [name for name in sorted(properties) if properties[name] is not None and snake_case(name)]
    return [
        (f"{column}_{number}" if number > 1 else column, _untagged(properties[name]))
        for column, names in grouped(named, lambda name: column_of(name, taken)).items()
        for number, name in enumerate(names, 1)
    ]


def column_of(name: str, taken: Mapping[str, str]) -> str:
    name = snake_case(name)
    return f"own_{name}" if name in taken or name == "label" else name


def census_of(found: Iterable[tuple[str, Any]]) -> Census:
    return Census((column, _type_of(value)) for column, value in found)


def column_types(census: Census) -> dict[str, str]:
    """A column has one type, so a property whose values differ in type is text."""
    kinds = {column: {kind for _, kind in pairs} for column, pairs in grouped(census, lambda pair: pair[0]).items()}
    return {name: min(one) if len(one) == 1 else REAL if one == {WHOLE, REAL} else TEXT for name, one in kinds.items()}


def converted(value: Any, type: str) -> Any:
    return as_text(value) if type == TEXT else float(value) if type == REAL else value


def as_text(value: object) -> str:
    return value if isinstance(value, str) else as_json(value)


def as_json(value: object) -> str:
    return json.dumps(value, sort_keys=True, ensure_ascii=False)


def _untagged(value: Any) -> Any:
    is_tagged = isinstance(value, dict) and len(value) == 1 and not value.keys().isdisjoint(TEMPORAL_TAGS)
    return next(iter(value.values())) if is_tagged else value


def _type_of(value: object) -> str:
    if isinstance(value, list):
        return TEXTS if all(isinstance(item, str) for item in value) else TEXT
    if type(value) is int:
        return WHOLE if abs(value) < 2**63 else TEXT
    return TRUTH if isinstance(value, bool) else REAL if isinstance(value, float) else TEXT
