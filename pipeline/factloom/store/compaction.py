"""Write tables' files: sort new events into them, and rewrite their history, which only a purge does."""

from collections.abc import Callable, Collection, Sequence
from itertools import chain, islice
from typing import Any

import pyarrow as pa

from factloom.store.files import DataFiles
from factloom.store.manifest import DataFile, Manifest
from factloom.store.snapshot import Snapshot
from factloom.store.tables import ALL_TABLES, STORED, Event, Table

# Each file of a table is this many times the next smaller one, so a look-up opens few.
_GROWTH = 4
_ROWS_OF_A_SMALL_FILE = 500
# Files stop growing here, so that no commit holds the lock or the memory for long.
_LARGEST_MERGED_BYTES = 64 << 20
_ROWS_IN_A_WRITE = {"vectors": 40_000}


def sorted_into_tables(snapshot: Snapshot) -> Manifest:
    """Its manifest, with the events of its journal and any drafted ones in files that belong to no commit yet."""
    files = dict(snapshot.manifest.files)
    for table in ALL_TABLES:
        events = iter(snapshot.unsorted_events(table))
        for first in events:
            data = table.encode(islice(chain([first], events), _ROWS_IN_A_WRITE.get(table.role)))
            for name in map(table.stored_as, table.orders):
                files[name] = tuple(_write_merged(snapshot.files, name, files.get(name, ()), data, snapshot.commit))
    # Arrow would keep what the merging took, beside whatever comes next.
    pa.default_memory_pool().release_unused()
    return snapshot.manifest.model_copy(update={"files": files, "journal": ()})


def _write_merged(
    files: DataFiles, stored_as: str, present: Sequence[DataFile], new: pa.Table, commit: int
) -> list[DataFile]:
    merged: list[DataFile] = []
    for file in sorted(present, key=lambda file: file.rows):
        rows = len(new) + sum(other.rows for other in merged)
        size = (rows + file.rows) * file.size / file.rows
        if file.rows <= max(_ROWS_OF_A_SMALL_FILE, _GROWTH * rows) and size <= _LARGEST_MERGED_BYTES:
            merged.append(file)
    old = (_conformed(stored_as, files.read(file.name)) for file in merged)
    # No name here holds the joined table, so that sorting can let it go.
    return [
        *(file for file in present if file not in merged),
        files.write(stored_as, pa.concat_tables([*old, new]), commit),
    ]


def _conformed(stored_as: str, data: pa.Table) -> pa.Table:
    table = STORED[stored_as][0]
    return data.cast(table.schema) if data.column_names == table.schema.names else table.encode(table.decode(data))


def rewrite(
    snapshot: Snapshot,
    table: Table[Any],
    column: str,
    values: Collection[str],
    change: Callable[[Event[Any]], Any],
    extra: Sequence[Event[Any]] = (),
) -> Snapshot:
    """Pass each event whose column holds one of the values through `change`, which returns its new row or None.

    `extra` events are added. The new files belong to no commit until one is made from the snapshot that this returns.
    """
    import pyarrow.compute

    wanted = pa.array(sorted(values), pa.string())
    files = dict(snapshot.manifest.files)
    for name in map(table.stored_as, table.orders):
        kept: list[DataFile] = []
        for file in files.get(name, ()) if values else ():
            data = snapshot.files.read(file.name)
            is_wanted = pyarrow.compute.is_in(data[column], wanted)
            before = table.decode(data.filter(is_wanted))
            after = [event._replace(row=row) for event in before if (row := change(event)) is not None]
            if after == before:
                kept.append(file)
            elif events := table.decode(data.filter(pyarrow.compute.invert(is_wanted))) + after:
                kept.append(snapshot.files.write(name, table.encode(events), file.last_commit))
        if extra:
            kept.append(snapshot.files.write(name, table.encode(extra), snapshot.commit))
        if values and name in files:
            files[name] = tuple(kept)
    return Snapshot(snapshot.files, snapshot.manifest.model_copy(update={"files": files}))
