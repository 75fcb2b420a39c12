"""Property values as an index stores them, and back.

JSON has no dates, so inside it a temporal value is a map of one key, as in `{"$date": "2026-02-03"}`.
"""

import json
import math
from contextlib import suppress
from datetime import UTC, date, datetime
from typing import Any

from factloom.core.deltas import TEMPORAL_TAGS, PropertyValue
from factloom.core.periods import instant
from factloom.core.records import FactRow
from factloom.cypher.limits import tick
from factloom.cypher.values import instants
from factloom.cypher.values.comparing import INSTANTS, kind_of
from factloom.cypher.values.durations import Duration
from factloom.cypher.values.operators import text_of
from factloom.errors import UsageError
from factloom.query.present import value_of


def as_stored_json(value: Any) -> Any:
    """Return a value as JSON holds it. It is refused if no property can hold it."""
    if type(value) is list:
        tick()
        return list(map(as_stored_json, value))
    if type(value) is dict and value.keys().isdisjoint(TEMPORAL_TAGS):
        tick()
        return {key: as_stored_json(item) for key, item in value.items()}
    if type(value) in (Duration, *INSTANTS):
        return {f"${kind_of(value)}": text_of(value)}
    if value is None or type(value) in (str, bool, int) or (type(value) is float and math.isfinite(value)):
        return value
    raise UsageError(
        f"a property cannot hold {text_of(value) or f'this {kind_of(value)}'}; give it a string, a finite number, "
        "a boolean, a temporal value or a list"
    )


def from_stored_json(value: Any) -> Any:
    if type(value) is list:
        return list(map(from_stored_json, value))
    if type(value) is not dict:
        return value
    for tag, text in value.items() if len(value) == 1 else ():
        if tag in TEMPORAL_TAGS and type(text) is str:
            # A direct write may hold a map that only looks like one of these.
            with suppress(UsageError, OverflowError):
                return Duration.parse(text) if tag == "$duration" else instants.parse(tag[1:], text)
    return {key: from_stored_json(item) for key, item in value.items()}


def as_property(value: Any) -> PropertyValue:
    if type(value) is str:
        return PropertyValue("text", value)
    if type(value) is date:
        return PropertyValue("date", value.isoformat())
    if type(value) is datetime and value.tzinfo == UTC:
        return PropertyValue("date", instant(value))
    value_type = {"boolean": "boolean", "number": "number"}.get(kind_of(value), "json")
    return PropertyValue(value_type, json.dumps(as_stored_json(value), ensure_ascii=False, sort_keys=True))


def from_fact(fact: FactRow) -> Any:
    """Return a value fact's value. A year or a month stays text, since Cypher has no date so coarse."""
    if fact.value_type == "date" and len(fact.object) >= len("2026-02-03"):
        return datetime.fromisoformat(fact.object) if "T" in fact.object else date.fromisoformat(fact.object)
    return from_stored_json(value_of(fact))
