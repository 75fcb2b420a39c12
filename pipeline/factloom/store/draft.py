"""Drafting the next commit on top of a snapshot."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from itertools import chain, repeat
from operator import attrgetter
from typing import Any

from factloom.core.records import grouped
from factloom.store.snapshot import Snapshot
from factloom.store.tables import Event, Row, Table, listed_under

_ByKey = dict[Hashable, Any]


class DraftSnapshot(Snapshot):
    """A snapshot with the next commit's rows on top of it, in memory.

    They become events only one at a time, since a large draft's would set off the garbage collector again and again.
    """

    def __init__(self, base: Snapshot) -> None:
        super().__init__(base.files, base.manifest, base.manifest.commit + 1, base.journal)
        self._added: dict[Table[Any], _ByKey] = defaultdict(dict)
        self._closed: dict[Table[Any], _ByKey] = defaultdict(dict)
        self._lookups: dict[Table[Any], dict[tuple[str, bool], dict[str, list[Any]]]] = defaultdict(dict)

    @property
    def size(self) -> int:
        return sum(map(len, (*self._added.values(), *self._closed.values())))

    def copy(self) -> "DraftSnapshot":
        draft = DraftSnapshot(self)
        draft._added.update({table: dict(rows) for table, rows in self._added.items()})
        draft._closed.update({table: dict(rows) for table, rows in self._closed.items()})
        draft._lookups.update({table: dict(lookups) for table, lookups in self._lookups.items()})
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
        if before != after:
            self._lookups.pop(table, None)

    def start_afresh(self, table: Table[Row]) -> None:
        """Leave a table's files out of this commit, with their history and what was drafted. The journal stays."""
        names = set(map(table.stored_as, table.orders))
        files = {name: files for name, files in self.manifest.files.items() if name not in names}
        self.manifest = self.manifest.model_copy(update={"files": files})
        for drafted in (self._added, self._closed, self._lookups):
            drafted.pop(table, None)

    def added(self, table: Table[Row]) -> list[Row]:
        return list(self._added[table].values())

    def closed(self, table: Table[Row]) -> list[Row]:
        return list(self._closed[table].values())

    def replaced(self, table: Table[Row]) -> list[tuple[Row, Row | None]]:
        """Each row that the draft closes, with the one that takes its place."""
        return [(row, self._added[table].get(key)) for key, row in self._closed[table].items()]

    def pending(self, table: Table[Row]) -> Iterator[Event[Any]]:
        return self._as_events(self.closed(table), self.added(table))

    def find(self, table: Table[Row], column: str, values: Iterable[str]) -> list[Row]:
        wanted, key_of, closed = set(values), table.key, self._closed[table]
        found = self._base.find(table, column, wanted)
        added = self._drafted(table, column, wanted, is_live=True)
        if not added and not closed:
            return found
        rows: dict[Any, Row] = {key: row for row in found if (key := key_of(row)) not in closed}
        rows.update(zip(map(key_of, added), added, strict=True))
        return [rows[key] for key in sorted(rows)]

    def unsorted_events(self, table: Table[Row]) -> Iterable[Event[Any]]:
        return chain(super().unsorted_events(table), self.pending(table))

    @property
    def _base(self) -> Snapshot:
        return self.at(self.manifest.commit)

    def _in_time(self, table: Table[Row], since: int) -> Iterable[Event[Any]]:
        return chain(self._base._in_time(table, since), self.pending(table) if since < self.commit else ())

    def _unsorted(self, table: Table[Row], column: str, values: set[str]) -> list[Event[Any]]:
        closed, added = (self._drafted(table, column, values, is_live=is_live) for is_live in (False, True))
        return [*super()._unsorted(table, column, values), *self._as_events(closed, added)]

    def _drafted(self, table: Table[Row], column: str, values: set[str], *, is_live: bool) -> list[Row]:
        rows = (self._added if is_live else self._closed)[table]
        if not rows or table.key_columns == (column,):
            return [rows[value] for value in sorted(filter(rows.__contains__, values))]
        lookups = self._lookups[table]
        if (lookup := lookups.get((column, is_live))) is None:
            lookup = lookups[column, is_live] = grouped(rows.values(), attrgetter(column))
        return listed_under(lookup, values)

    def _as_events(self, closed: Iterable[Row], added: Iterable[Row]) -> Iterator[Event[Any]]:
        for rows, is_live in ((closed, False), (added, True)):
            yield from map(tuple.__new__, repeat(Event), zip(rows, repeat(self.commit), repeat(is_live)))
