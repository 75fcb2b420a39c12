"""Rewriting history, which only a purge does."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

import pyarrow as pa

from factloom.store.manifest import DataFile
from factloom.store.snapshot import Snapshot
from factloom.store.tables import Event, Table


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
