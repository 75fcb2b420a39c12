"""The rows of one table at one commit, and a change to them as data."""

import json
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from factloom.core.records import SettingRow
from factloom.store.draft import DraftSnapshot
from factloom.store.snapshot import Snapshot
from factloom.store.tables import Event, Row, RowPair, Table

T = TypeVar("T")


@dataclass(frozen=True)
class RowChange(Generic[Row]):
    """Live rows to take out of a table, and rows to put in."""

    table: Table[Row]
    removed: tuple[Row, ...]
    added: tuple[Row, ...]


class Rows(Generic[Row]):
    """One table of a snapshot. Only the tables of a draft can be written."""

    def __init__(self, snapshot: Snapshot, table: Table[Row]) -> None:
        self.snapshot, self.table = snapshot, table

    @property
    def state(self) -> Hashable:
        """Of a commit that is no draft. Two tables with the same state have the same rows."""
        manifest = self.snapshot.manifest
        files = *manifest.files.get(self.table.stored_as(self.table.orders[0]), ()), *manifest.journal
        return manifest.identity, self.snapshot.commit, *(file.name for file in files)

    def all(self) -> list[Row]:
        return self.snapshot.scan(self.table)

    def each(self, wanted: Callable[[Row], T]) -> list[T]:
        """What is wanted of each live row, which takes less memory than `all`."""
        return self.snapshot.scan_for(self.table, wanted)

    def get(self, keys: Iterable[str]) -> dict[str, Row]:
        """The live rows with these keys, in a table whose key is its first column."""
        return {row[0]: row for row in self.snapshot.find(self.table, self.table.orders[0], keys)}

    def find(self, **wanted: Iterable[str]) -> list[Row]:
        """The live rows whose named column holds one of its values, as in `find(document=ids)`, sorted by key."""
        return self.snapshot.find(self.table, *wanted.popitem())

    def at_most(self, column: str, values: Iterable[str]) -> int:
        return self.snapshot.at_most(self.table, column, values)

    def with_prefix(self, prefix: str) -> list[Row]:
        return self.snapshot.find_prefix(self.table, prefix)

    def changes(self, since: int) -> list[RowPair[Row]]:
        return self.snapshot.changes(self.table, since)

    def new_since(self, commit: int) -> list[Row]:
        """The live rows that were added or changed after a commit."""
        return [pair.after for pair in self.changes(commit) if pair.after]

    def events(self, since: int = 0) -> Iterator[Event[Row]]:
        return self.snapshot.events(self.table, since)

    def history(self, *, folded: bool = False, **wanted: Iterable[str]) -> list[Event[Row]]:
        return self.snapshot.history(self.table, *wanted.popitem(), folded=folded)

    def replacing(self, old: Iterable[Row], new: Iterable[Row]) -> RowChange[Row]:
        return RowChange(self.table, tuple(old), tuple(new))

    def replace(self, old: Iterable[Row], new: Iterable[Row]) -> None:
        self._draft.replace(self.table, old, new)

    def added(self) -> list[Row]:
        return self._draft.added(self.table)

    def replaced(self) -> list[tuple[Row, Row | None]]:
        return self._draft.replaced(self.table)

    def touched(self) -> list[Row]:
        """The rows that the draft closes or adds."""
        return [*self._draft.closed(self.table), *self.added()]

    @property
    def _draft(self) -> DraftSnapshot:
        assert isinstance(self.snapshot, DraftSnapshot)
        return self.snapshot


class NamedValues(Rows[SettingRow]):
    """A table of JSON values by name. Setting one to None removes it."""

    def recall(self, name: str, default: Any = None) -> Any:
        return self.snapshot.recall(self.table, name, default)

    def remembering(self, name: str, value: object) -> RowChange[SettingRow]:
        rows = [] if value is None else [SettingRow(name, json.dumps(value, sort_keys=True))]
        return self.replacing(self.find(name=[name]), rows)

    def remember(self, name: str, value: object) -> None:
        change = self.remembering(name, value)
        self.replace(change.removed, change.added)
