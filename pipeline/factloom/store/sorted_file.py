"""Finding rows in one sorted Parquet file: by row group at first, and in memory once it is much used."""

import threading
import time
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import chain, compress, groupby
from typing import Any
from weakref import WeakSet

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from factloom.core.records import in_parts
from factloom.store.cells import Cells, cells_of
from factloom.store.tables import COMMIT_COLUMN, Event, Table, listed_under

Positions = NDArray[np.int64]
# The sorted hashes of a file's keys, and the position of each.
_Hashed = tuple[Positions, NDArray[np.uint32]]

# For all the indexes of a process together.
_MOST_LOADED_BYTES = 1 << 30
_MOST_LOADED_IN_BULK = 400 << 20
_GROUPS_READ_AT_ONCE = 32
# A file that was used this lately keeps its place. Else files that do not all fit would keep loading in turn.
_SECONDS_IN_USE = 30
_MOST_REMEMBERED = 300_000
# Once this share of a file has been read piece by piece, reading all of it costs little more.
_SHARE_WORTH_LOADING = 0.2
_BYTES_OF_A_SMALL_FILE = 1 << 20
_MOST_READ_BY_CELL = 60
_NOTHING: list[Event[Any]] = []

_is_bulk = ContextVar("is_bulk", default=False)


@contextmanager
def in_bulk() -> Iterator[None]:
    """Keep less loaded. Work that looks up thousands of keys at once gains little from it, and needs the memory."""
    token = _is_bulk.set(True)
    try:
        yield
    finally:
        _is_bulk.reset(token)


class SortedFile:
    def __init__(self, source: Callable[[], Any], table: Table[Any], order: str) -> None:
        self._source, self._table, self._order = source, table, order
        self._footer = footer = pq.read_metadata(source())
        column = [footer.schema.column(at).path for at in range(footer.num_columns)].index(order)
        groups = [footer.row_group(at) for at in range(footer.num_row_groups)]
        statistics = [group.column(column).statistics for group in groups]
        # Parquet leaves out the bounds of a group that holds a very long key.
        bounds = [(s.min, s.max) if s and s.has_min_max else None for s in statistics]
        self._lows = [pair[0] if pair and all(bounds) else "" for pair in bounds]
        self._highs = [pair[1] if pair and all(bounds) else "\U0010ffff" for pair in bounds]
        self._starts = np.cumsum([0, *(group.num_rows for group in groups)])
        self._patience = {"keys": _SHARE_WORTH_LOADING * len(groups), "rows": _SHARE_WORTH_LOADING * len(groups)}
        self._hashed: _Hashed | None = None
        self._since: tuple[int, list[Event[Any]]] = (-1, [])
        self._prefixed: tuple[str | None, list[Event[Any]]] = (None, [])
        self.loaded: pa.Table | None = None
        self.cells: dict[str, Cells] = {}
        self.remembered: dict[str, list[Event[Any]]] = {}
        self.last_used = 0.0
        self.size = sum(group.total_byte_size for group in groups)

    def latest(self, values: set[str]) -> list[Event[Any]]:
        """For a reader to whom the whole file is past: each value's events, folded."""
        known = self.remembered
        if missing := values.difference(known):
            column = self._table.row._fields.index(self._order)
            events = self.history(missing, may_load=True)
            found = {value: self._table.folded(list(run)) for value, run in groupby(events, lambda e: e.row[column])}
            # Once the keys are hashed, a miss costs less to find again than to keep.
            known.update(found if self._hashed else dict.fromkeys(missing, _NOTHING) | found)
            _memory.remember(self, len(events) + (0 if self._hashed else len(missing)))
        return listed_under(known, values)

    def history(self, values: set[str], *, may_load: bool = False) -> list[Event[Any]]:
        """The events whose sort column holds one of `values`."""
        positions = self._positions(values)
        if not len(positions):
            return []
        column = self._table.row._fields.index(self._order)
        # Two keys may share a hash.
        return [event for event in self._events(positions, may_load) if event.row[column] in values]

    def count(self, values: set[str]) -> int:
        """How many events `history` would look at. It reads no row."""
        return len(self._positions(values))

    def holds(self, values: set[str]) -> set[str]:
        """Which of some digests are here. It reads no row, and trusts 64-bit hashes of them."""
        if self._hashed is None and self._is_patient("keys", groups := self._groups_with(values)):
            return values.intersection(self.read(groups, [self._order])[self._order].to_pylist())
        hashes, wanted = self._hash_index()[0], _hashes(values)
        at = np.minimum(hashes.searchsorted(wanted), len(hashes) - 1)
        return set(compress(values, (hashes[at] == wanted).tolist()))

    def with_prefix(self, prefix: str) -> list[Event[Any]]:
        known, events = self._prefixed
        if known != prefix:
            groups = [at for at, low in enumerate(self._lows) if low[: len(prefix)] <= prefix <= self._highs[at]]
            data = self.read(groups)
            keys = data[self._order].to_pylist()
            events = self._table.decode(data[bisect_left(keys, prefix) : bisect_right(keys, prefix + "\U0010ffff")])
            self._prefixed = (prefix, events) if len(events) < 1_000 else (None, [])
        return events

    def since(self, commit: int) -> Iterator[Event[Any]]:
        """The events of later commits."""
        known, events = self._since
        if known != commit:
            later = np.arange(self._starts[-1])
            if commit:
                commits = (self.loaded or self.read(None, [COMMIT_COLUMN]))[COMMIT_COLUMN].to_pylist()
                later = later[np.array(commits, np.int64) > commit]
            is_small = self.size < _BYTES_OF_A_SMALL_FILE
            if len(later) > _MOST_REMEMBERED // 100 and not is_small:
                groups = ([at] for at in range(len(self._lows)))
                return (e for group in groups for e in self._table.decode(self.read(group)) if e.commit > commit)
            events = self._events(later, may_load=False) if len(later) else []
            self._since = (commit, events) if commit or is_small else (-1, [])
        return iter(events)

    def read(self, groups: Sequence[int] | None = None, columns: list[str] | None = None) -> pa.Table:
        with pq.ParquetFile(self._source(), metadata=self._footer, page_checksum_verification=True) as file:
            chosen = range(len(self._lows)) if groups is None else groups
            return file.read_row_groups(chosen, columns, use_threads=False)

    def _positions(self, values: set[str]) -> Positions:
        if self._hashed is None and self._is_patient("keys", groups := self._groups_with(values)):
            found: list[int] = []
            ordered = sorted(values)
            for group in groups:
                keys, start = self.read([group], [self._order])[self._order].to_pylist(), self._starts[group]
                for value in ordered[bisect_left(ordered, keys[0]) : bisect_right(ordered, keys[-1])]:
                    found += range(start + bisect_left(keys, value), start + bisect_right(keys, value))
            return np.array(found, np.int64)
        (hashes, positions), wanted = self._hash_index(), _hashes(values)
        # Most phrases of a text are no keys, and sorted ones are quicker to look for.
        wanted.sort()
        firsts = hashes.searchsorted(wanted)
        is_here = hashes.take(firsts, mode="clip") == wanted
        runs = map(range, firsts[is_here].tolist(), hashes.searchsorted(wanted[is_here], "right").tolist())
        return np.sort(positions[list(chain.from_iterable(runs))]).astype(np.int64)

    def _groups_with(self, values: set[str]) -> list[int]:
        spans = {(bisect_left(self._highs, value), bisect_right(self._lows, value)) for value in values}
        return sorted({group for span in spans for group in range(*span)})

    def _is_patient(self, part: str, groups: Sequence[int]) -> bool:
        self._patience[part] -= max(1, len(groups))
        return self._patience[part] >= 0

    def _hash_index(self) -> _Hashed:
        if self._hashed is None:
            parts = in_parts(range(len(self._lows)), _GROUPS_READ_AT_ONCE)
            hashes = np.concatenate([_hashes(self.read(part, [self._order])[0].to_pylist()) for part in parts])
            positions = np.argsort(hashes)
            self._hashed = hashes[positions], positions.astype(np.uint32)
        return self._hashed

    def _events(self, positions: Positions, may_load: bool) -> list[Event[Any]]:
        data, self.last_used = self.loaded, time.monotonic()
        if (cells := self.cells) and len(positions) <= _MOST_READ_BY_CELL:
            listed = positions.tolist()
            return self._table.events_of({name: column(listed) for name, column in cells.items()}, len(listed))
        if data is None:
            groups = sorted(set((self._starts.searchsorted(positions, "right") - 1).tolist()))
            if not may_load or self._is_patient("rows", groups) or not _memory.make_room(self):
                parts = in_parts(groups, _GROUPS_READ_AT_ONCE)
                return [event for part in parts for event in self._events_in(np.array(part), positions)]
            self.loaded = data = self.read().combine_chunks()
            if all(column.num_chunks == 1 for column in data.columns):
                self.cells = {name: cells_of(data[name].chunk(0)) for name in data.column_names}
            self._patience["rows"] = _SHARE_WORTH_LOADING * len(self._lows)
            self.size = data.get_total_buffer_size()
        return self._decoded(data, positions)

    def _events_in(self, groups: Positions, positions: Positions) -> list[Event[Any]]:
        """Those of the positions that lie between the first of these row groups and the last."""
        own = positions[slice(*positions.searchsorted(self._starts[[groups[0], groups[-1] + 1]]))]
        group_of, sizes = self._starts.searchsorted(own, "right") - 1, np.diff(self._starts)[groups]
        starts_as_read = (np.cumsum(sizes) - sizes)[groups.searchsorted(group_of)]
        return self._decoded(self.read(groups.tolist()), own - self._starts[group_of] + starts_as_read)

    def _decoded(self, data: pa.Table, positions: Positions) -> list[Event[Any]]:
        # One run needs no copy, which also spares a single look-up the import of pyarrow.compute.
        if len(positions) and positions[-1] - positions[0] + 1 == len(positions):
            return self._table.decode(data.slice(positions[0], len(positions)))
        # pyarrow would import pandas to convert the array itself.
        at = pa.Array.from_buffers(pa.int64(), len(positions), [None, pa.py_buffer(positions)])
        return self._table.decode(data.take(at))


def _hashes(values: Collection[str]) -> Positions:
    return np.fromiter(map(hash, values), np.int64, len(values))


class _Memory:
    """Bounds what open files keep."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._files: WeakSet[SortedFile] = WeakSet()
        self._remembered = 0

    def make_room(self, file: SortedFile) -> bool:
        with self._lock:
            self._files.add(file)
            loaded = sorted((other for other in self._files if other.loaded), key=lambda other: other.last_used)
            most = _MOST_LOADED_IN_BULK if _is_bulk.get() else _MOST_LOADED_BYTES
            excess = sum(other.size for other in loaded) + file.size - most
            for other in loaded:
                if excess > 0 and file.last_used - other.last_used > _SECONDS_IN_USE:
                    other.loaded, other.cells, excess = None, {}, excess - other.size
            return excess <= 0

    def remember(self, file: SortedFile, entries: int) -> None:
        with self._lock:
            self._files.add(file)
            self._remembered += entries
            if self._remembered > _MOST_REMEMBERED:
                self._remembered = 0
                for other in self._files:
                    other.remembered = {}


_memory = _Memory()
