"""Reading the rows that were live at one commit, and drafting the next commit on top of them."""

import json
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from operator import attrgetter, itemgetter
from typing import Any

from factloom.records import SettingRow, grouped
from factloom.store.files import DataFiles, Event
from factloom.store.manifest import DataFile, Manifest
from factloom.store.tables import Row, Table


class Snapshot:
    """Files hold events: a commit adds a row, or closes it by repeating it. The latest event of a key decides."""

    def __init__(self, files: DataFiles, manifest: Manifest, commit: int | None = None) -> None:
        self.files = files
        self.manifest = manifest
        self.commit = manifest.commit if commit is None else commit

    def at(self, commit: int) -> "Snapshot":
        return Snapshot(self.files, self.manifest, commit)

    def find(self, table: Table[Row], column: str, values: Iterable[str]) -> list[Row]:
        """The live rows whose column holds one of the values, in the order of their keys."""
        return self._live(table, self.history(table, column, values))

    def get(self, table: Table[Row], keys: Iterable[str]) -> dict[str, Row]:
        """The live rows of a table whose key is the column that it is sorted by."""
        return {getattr(row, table.orders[0]): row for row in self.find(table, table.orders[0], keys)}

    def find_prefix(self, table: Table[Row], prefix: str) -> list[Row]:
        files = self._files(table, table.orders[0])
        return self._live(table, (event for file in files for event in self.files.find_prefix(file.name, prefix)))

    def scan(self, table: Table[Row]) -> list[Row]:
        return self._live(table, self.events(table))

    def history(self, table: Table[Row], column: str, values: Iterable[str]) -> Iterator[Event]:
        wanted = sorted(set(values))
        return (event for file in self._files(table, column) for event in self.files.find(file.name, wanted))

    def events(self, table: Table[Row], since: int = 0) -> Iterator[Event]:
        for file in self._files(table, table.orders[0]):
            if file.last_commit > since:
                yield from (event for event in table.decode(self.files.read(file.name)) if event[1] > since)

    def changes(self, table: Table[Row], since: int) -> list[tuple[Row | None, Row | None]]:
        """Each row that differs from what it was at an earlier commit, as it was then and as it is now."""
        ordered = sorted((e for e in self.events(table, since) if e[1] <= self.commit), key=itemgetter(1, 2))
        pairs = [
            (None if events[0][2] else events[0][0], events[-1][0] if events[-1][2] else None)
            for events in grouped(ordered, lambda event: table.key(event[0])).values()
        ]
        return [(before, after) for before, after in pairs if before != after]

    def recall(self, table: Table[SettingRow], name: str, default: Any = None) -> Any:
        rows = self.find(table, "name", [name])
        return json.loads(rows[0].value) if rows else default

    def _files(self, table: Table[Row], order: str) -> tuple[DataFile, ...]:
        assert order in table.orders
        return self.manifest.files.get(table.stored_as(order), ())

    def _live(self, table: Table[Row], events: Iterable[Event]) -> list[Row]:
        latest: dict[Any, Event] = {}
        commit, key_of = self.commit, table.key
        for event in events:
            if event[1] <= commit:
                key = key_of(event[0])
                if key not in latest or event[1:] > latest[key][1:]:
                    latest[key] = event
        return [latest[key][0] for key in sorted(latest) if latest[key][2]]


class Draft(Snapshot):
    """The next commit, while it is prepared. Reads see its changes; nothing is on disk until it is committed."""

    def __init__(self, base: Snapshot) -> None:
        super().__init__(base.files, base.manifest, base.manifest.commit + 1)
        self._added: dict[Table[Any], dict[Hashable, Any]] = defaultdict(dict)
        self._closed: dict[Table[Any], dict[Hashable, Any]] = defaultdict(dict)
        self._lookups: dict[Table[Any], dict[str, dict[str, list[Event]]]] = defaultdict(dict)

    @property
    def base(self) -> Snapshot:
        return self.at(self.manifest.commit)

    def copy(self) -> "Draft":
        draft = Draft(self)
        draft._added.update({table: dict(rows) for table, rows in self._added.items()})
        draft._closed.update({table: dict(rows) for table, rows in self._closed.items()})
        return draft

    def replace(self, table: Table[Row], old: Iterable[Row], new: Iterable[Row]) -> None:
        """Put rows in the place of live ones. A row that is in both is left alone."""
        before, after = set(old), set(new)
        added, closed = self._added[table], self._closed[table]
        for row in before - after:
            if added.pop(table.key(row), None) is None:
                closed[table.key(row)] = row
        for row in after - before:
            if closed.get(table.key(row)) == row:
                del closed[table.key(row)]
            else:
                added[table.key(row)] = row
        self._lookups.pop(table, None)

    def remember(self, table: Table[SettingRow], name: str, value: object) -> None:
        rows = [] if value is None else [SettingRow(name, json.dumps(value, sort_keys=True))]
        self.replace(table, self.find(table, "name", [name]), rows)

    def pending(self, table: Table[Row]) -> list[Event]:
        closed = [(row, self.commit, False) for row in self._closed[table].values()]
        return closed + [(row, self.commit, True) for row in self._added[table].values()]

    @property
    def is_empty(self) -> bool:
        return not any(self._added.values()) and not any(self._closed.values())

    def history(self, table: Table[Row], column: str, values: Iterable[str]) -> Iterator[Event]:
        wanted, lookups = set(values), self._lookups[table]
        if column not in lookups:
            value_of = attrgetter(column)
            lookups[column] = grouped(self.pending(table), lambda event: value_of(event[0]))
        yield from super().history(table, column, wanted)
        for value in wanted:
            yield from lookups[column].get(value, ())

    def events(self, table: Table[Row], since: int = 0) -> Iterator[Event]:
        yield from super().events(table, since)
        yield from self.pending(table)
