"""The journal: a small commit's events in one file, until enough have gathered to be worth sorting into tables."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from operator import attrgetter
from typing import Any

import pyarrow as pa

from factloom.core.records import VectorRow, grouped
from factloom.store.tables import BY_NAME, COMMIT_COLUMN, LIVE_COLUMN, Event, Table, listed_under

Events = Mapping[Table[Any], Sequence[Event[Any]]]

JOURNAL = "journal"
_SCHEMA = pa.schema(
    {
        "table": pa.string(),
        "row": pa.string(),
        "vector": pa.binary(),
        COMMIT_COLUMN: pa.int64(),
        LIVE_COLUMN: pa.bool_(),
    }
)


def encode(events: Events) -> pa.Table:
    """A row is a JSON list of its values, and a vector has a column of its own."""

    def stored(row: Any) -> tuple[str, bytes | None]:
        return (json.dumps([row.key]), row.vector) if isinstance(row, VectorRow) else (_as_json(row), None)

    lines = [(table.name, *stored(row), *when) for table, found in events.items() for row, *when in found]
    columns = [pa.array(column, field.type) for column, field in zip(zip(*lines, strict=True), _SCHEMA, strict=True)]
    return pa.Table.from_arrays(columns, schema=_SCHEMA)


def decode(data: pa.Table) -> Events:
    events: dict[Table[Any], list[Event[Any]]] = defaultdict(list)
    for name, row, vector, commit, is_live in zip(*(data[name].to_pylist() for name in _SCHEMA.names), strict=True):
        fields = json.loads(row) if vector is None else [*json.loads(row), vector]
        events[BY_NAME[name]].append(Event(BY_NAME[name].from_fields(fields), commit, is_live))
    return events


_as_json = json.JSONEncoder(ensure_ascii=False).encode


class Journal:
    """The events of a manifest's journal files. Views have none before the commit `views_from`."""

    def __init__(self, parts: Iterable[Events], views_from: int) -> None:
        self._events: dict[Table[Any], list[Event[Any]]] = {}
        for part in parts:
            for table, events in part.items():
                if table.role != "view" or events[0].commit >= views_from:
                    self._events.setdefault(table, []).extend(events)
        self._lookups: dict[tuple[Table[Any], str], dict[str, list[Event[Any]]]] = {}

    def events(self, table: Table[Any]) -> Sequence[Event[Any]]:
        return self._events.get(table, ())

    def find(self, table: Table[Any], column: str, values: set[str]) -> list[Event[Any]]:
        if table not in self._events:
            return []
        if (lookup := self._lookups.get((table, column))) is None:
            lookup = self._lookups[table, column] = grouped(self._events[table], attrgetter(f"row.{column}"))
        return listed_under(lookup, values)
