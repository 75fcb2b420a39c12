"""Reading the rows that were live at one commit."""

import json
from collections.abc import Callable, Hashable, Iterable, Iterator
from operator import methodcaller
from typing import Any, TypeVar, cast

from factloom.core.records import SettingRow
from factloom.store.files import DataFiles
from factloom.store.journal import Journal
from factloom.store.manifest import DataFile, Manifest
from factloom.store.tables import IN_TIME, Event, Row, RowPair, Table

T = TypeVar("T")


class Snapshot:
    """The rows that were live at one commit. Files hold events, and the latest event of each key decides."""

    def __init__(
        self, files: DataFiles, manifest: Manifest, commit: int | None = None, journal: Journal | None = None
    ) -> None:
        self.files = files
        self.manifest = manifest
        self.commit = manifest.commit if commit is None else commit
        self.journal: Journal = journal or files.journal(manifest)

    def at(self, commit: int) -> "Snapshot":
        return Snapshot(self.files, self.manifest, commit, self.journal)

    def find(self, table: Table[Row], column: str, values: Iterable[str]) -> list[Row]:
        """The live rows whose column holds one of the values, in the order of their keys."""
        return self._live(table, self.history(table, column, values, folded=True))

    def holds(self, table: Table[Row], keys: Iterable[str]) -> set[str]:
        """Which of these digests are in a table whose rows are never closed."""
        wanted, order = set(keys), table.orders[0]
        stored = (self.files.use(f.name, lambda file: file.holds(wanted)) for f in self._files(table, order) if wanted)
        return {getattr(event.row, order) for event in self._unsorted(table, order, wanted)}.union(*stored)

    def at_most(self, table: Table[Row], column: str, values: Iterable[str]) -> int:
        """A bound on the number of rows that `find` would give, which is found without reading them."""
        wanted = set(values)
        stored: list[int] = [self.files.use(f.name, methodcaller("count", wanted)) for f in self._files(table, column)]
        return sum(stored) + len(self._unsorted(table, column, wanted))

    def find_prefix(self, table: Table[Row], prefix: str) -> list[Row]:
        order = table.orders[0]
        events = [event for event in self.unsorted_events(table) if getattr(event.row, order).startswith(prefix)]
        for file in self._files(table, order):
            events += self.files.use(file.name, lambda opened: opened.with_prefix(prefix))
        return self._live(table, events)

    def scan(self, table: Table[Row]) -> list[Row]:
        return self._live(table, self.events(table))

    def scan_for(self, table: Table[Row], wanted: Callable[[Row], T]) -> list[T]:
        """What is wanted of each live row, in no order. The rows themselves are not kept."""
        latest: dict[Hashable, tuple[int, bool, T | None]] = {}
        for row, commit, is_live in self.events(table):
            key = table.key(row)
            if commit <= self.commit and (commit, is_live) > latest.get(key, (0, False))[:2]:
                latest[key] = commit, is_live, wanted(row) if is_live else None
        return [cast(T, value) for _, is_live, value in latest.values() if is_live]

    def history(
        self, table: Table[Row], column: str, values: Iterable[str], *, folded: bool = False
    ) -> list[Event[Any]]:
        """If `folded`, what a later event of this commit's past has overtaken may be left out."""
        if not (wanted := set(values)):
            return []
        events = []
        for file in self._files(table, column):
            is_past = folded and file.last_commit <= self.commit
            events += self.files.use(file.name, methodcaller("latest" if is_past else "history", wanted))
        return events + self._unsorted(table, column, wanted)

    def events(self, table: Table[Row], since: int = 0) -> Iterator[Event[Any]]:
        for file in self._files(table, table.orders[0]):
            if file.last_commit > since:
                yield from self.files.since(file.name, since)
        yield from (event for event in self.unsorted_events(table) if event.commit > since)

    def has_rows(self, table: Table[Row]) -> bool:
        return bool(self._files(table, table.orders[0]) or self.journal.events(table))

    def changes(self, table: Table[Row], since: int) -> list[RowPair[Row]]:
        """Each row that differs from what it was at an earlier commit, as it was then and as it is now."""
        before: dict[Hashable, Row | None] = {}
        after: dict[Hashable, Row | None] = {}
        for row, commit, is_live in self._in_time(table, since):
            if commit <= self.commit:
                before.setdefault(key := table.key(row), None if is_live else row)
                after[key] = row if is_live else None
        return [RowPair(row, after[key]) for key, row in before.items() if row != after[key]]

    def recall(self, table: Table[SettingRow], name: str, default: Any = None) -> Any:
        rows = self.find(table, "name", [name])
        return json.loads(rows[0].value) if rows else default

    def _in_time(self, table: Table[Row], since: int) -> Iterable[Event[Any]]:
        return sorted(self.events(table, since), key=IN_TIME)

    def _unsorted(self, table: Table[Row], column: str, values: set[str]) -> list[Event[Any]]:
        return self.journal.find(table, column, values)

    def unsorted_events(self, table: Table[Row]) -> Iterable[Event[Any]]:
        return self.journal.events(table)

    def _files(self, table: Table[Row], order: str) -> tuple[DataFile, ...]:
        assert order in table.orders
        return self.manifest.files.get(table.stored_as(order), ())

    def _live(self, table: Table[Row], events: Iterable[Event[Any]]) -> list[Row]:
        latest: dict[Any, Event[Any]] = {}
        commit, key_of = self.commit, table.key
        for event in events:
            if event.commit <= commit:
                key = key_of(event.row)
                if (known := latest.setdefault(key, event)) is not event and IN_TIME(event) > IN_TIME(known):
                    latest[key] = event
        return [event.row for key in sorted(latest) if (event := latest[key]).is_live]
