"""Size-tiered compaction: merge files of like size, and keep every event in them."""

import math
from collections.abc import Sequence

import pyarrow as pa

from factloom.records import grouped
from factloom.store.files import DataFiles
from factloom.store.manifest import DataFile
from factloom.store.tables import STORED

_FILES_IN_A_TIER = 6
# Larger files are left alone, so that no commit holds the lock or the memory for long.
_LARGEST_MERGED_BYTES = 32 << 20


def write_compacted(
    files: DataFiles, stored_as: str, present: Sequence[DataFile], new: pa.Table, commit: int
) -> list[DataFile]:
    """Write new events, together with the files of each tier that they fill. Returns the table's files."""
    tiers = grouped((file for file in present if file.size < _LARGEST_MERGED_BYTES), lambda file: _tier(file.rows))
    merged: list[DataFile] = []
    rows = len(new)
    while len(tiers.get(_tier(rows), ())) + 1 >= _FILES_IN_A_TIER:
        merged += tiers.pop(_tier(rows))
        rows = len(new) + sum(file.rows for file in merged)
    data = pa.concat_tables([*(_conformed(stored_as, files.read(file.name)) for file in merged), new])
    return [*(file for file in present if file not in merged), files.write(stored_as, data, commit)]


def _tier(rows: int) -> int:
    return int(math.log(max(rows, 100) / 100, _FILES_IN_A_TIER))


def _conformed(stored_as: str, data: pa.Table) -> pa.Table:
    table = STORED[stored_as][0]
    return data.cast(table.schema) if data.column_names == table.schema.names else table.encode(table.decode(data))
