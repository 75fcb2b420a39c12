"""Immutable Parquet files: writing one, and finding rows in one without reading all of it."""

import re
import secrets
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from hashlib import file_digest, sha256
from operator import itemgetter
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from factloom.errors import DamagedIndexError, StorageError
from factloom.records import grouped
from factloom.store.disk import write_synced
from factloom.store.manifest import DataFile
from factloom.store.tables import COMMIT_COLUMN, LIVE_COLUMN, STORED, Table

Event = tuple[Any, int, bool]

_FILE_NAME = re.compile(r"\w+_by_\w+\.\d+\.[0-9a-f]{8}\.parquet")
_CACHED_GROUPS = 2_048
_KEYS_WORTH_A_WHOLE_GROUP = 64
_REMEDIES = {
    "ledger": "restore it from a backup, or ingest the sources into a new index",
    "view": "`factloom rebuild` makes it again from the ledger",
    "vectors": "`factloom rebuild` embeds its texts again",
}


class _Group:
    """A row group, whose rows become Python objects only when they are asked for."""

    def __init__(self, table: Table[Any], order: str, data: pa.Table) -> None:
        self._table, self._data = table, data
        self._keys: list[str] = data[order].to_pylist()
        self._found: dict[str, list[Event]] = {}
        self._is_whole = False

    def find(self, values: Sequence[str]) -> list[Event]:
        if not self._is_whole:
            self._decode([value for value in values if value not in self._found])
        return [event for value in values for event in self._found.get(value, ())]

    def _decode(self, values: Sequence[str]) -> None:
        keys = self._keys
        present = [
            (value, at) for value in values if (at := bisect_left(keys, value)) < len(keys) and keys[at] == value
        ]
        if len(self._found) + len(present) > _KEYS_WORTH_A_WHOLE_GROUP:
            events = grouped(zip(keys, self._table.decode(self._data), strict=True), itemgetter(0))
            self._found = {key: [event for _, event in found] for key, found in events.items()}
            self._is_whole = True
            return
        for value, first in present:
            self._found[value] = self._table.decode(self._data[first : bisect_right(keys, value, first)])


class DataFiles:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._footer = lru_cache(_CACHED_GROUPS)(self._read_footer)
        self._group = lru_cache(_CACHED_GROUPS)(self._read_group)

    def write(self, stored_as: str, data: pa.Table, commit: int) -> DataFile:
        table, order = STORED[stored_as]
        sink = pa.BufferOutputStream()
        pq.write_table(
            data.sort_by([(order, "ascending"), (COMMIT_COLUMN, "ascending"), (LIVE_COLUMN, "ascending")]),
            sink,
            row_group_size=table.group_rows,
            compression="zstd",
            write_statistics=[order],
            write_page_checksum=True,
            store_schema=False,
        )
        content = sink.getvalue().to_pybytes()
        name = f"{stored_as}.{commit}.{secrets.token_hex(4)}.parquet"
        write_synced(self.folder / name, content)
        return DataFile(
            name=name, rows=len(data), size=len(content), sha256=sha256(content).hexdigest(), last_commit=commit
        )

    def find(self, name: str, values: Sequence[str]) -> Iterator[Event]:
        """The events whose sort column holds one of `values`, which are sorted."""
        for number, (low, high) in enumerate(self._footer(name)[1]):
            inside = values[bisect_left(values, low) : bisect_right(values, high)]
            if inside:
                yield from self._group(name, number).find(inside)

    def find_prefix(self, name: str, prefix: str) -> Iterator[Event]:
        table, order = _stored(name)
        for number, (low, high) in enumerate(self._footer(name)[1]):
            if low[: len(prefix)] <= prefix <= high:
                events = table.decode(self._read(name, number))
                yield from (event for event in events if getattr(event[0], order).startswith(prefix))

    def read(self, name: str) -> pa.Table:
        return self._read(name, None)

    def names(self) -> list[str]:
        return [path.name for path in self.folder.glob("*.parquet") if _FILE_NAME.fullmatch(path.name)]

    def fault(self, file: DataFile, *, checksum: bool = False) -> DamagedIndexError | None:
        try:
            with self._reading(file.name) as path:
                if path.stat().st_size != file.size:
                    return self._damage(file.name, f"has {path.stat().st_size} bytes, not {file.size}")
                if checksum:
                    with path.open("rb") as content:
                        if file_digest(content, "sha256").hexdigest() != file.sha256:
                            return self._damage(file.name, "does not match its checksum")
        except DamagedIndexError as error:
            return error
        return None

    def _read(self, name: str, group: int | None) -> pa.Table:
        with (
            self._reading(name) as path,
            pq.ParquetFile(path, metadata=self._footer(name)[0], page_checksum_verification=True) as file,
        ):
            return file.read() if group is None else file.read_row_group(group, use_threads=False)

    def _read_footer(self, name: str) -> tuple[pq.FileMetaData, list[tuple[str, str]]]:
        with self._reading(name) as path:
            footer = pq.read_metadata(path)
            column = [footer.schema.column(at).path for at in range(footer.num_columns)].index(_stored(name)[1])
            statistics = [footer.row_group(at).column(column).statistics for at in range(footer.num_row_groups)]
            # Parquet leaves out the bounds of a group that holds a very long key.
            return footer, [(s.min, s.max) if s and s.has_min_max else ("", "\U0010ffff") for s in statistics]

    def _read_group(self, name: str, number: int) -> _Group:
        return _Group(*_stored(name), self._read(name, number))

    @contextmanager
    def _reading(self, name: str) -> Iterator[Path]:
        try:
            yield self.folder / name
        except FileNotFoundError as error:
            raise self._damage(name, "is missing") from error
        except PermissionError as error:
            raise StorageError(f"cannot read {self.folder / name}; check its permissions") from error
        except (OSError, ValueError, pa.ArrowException) as error:
            raise self._damage(name, "cannot be read") from error

    def _damage(self, name: str, fault: str) -> DamagedIndexError:
        return DamagedIndexError(f"{self.folder / name} {fault}; {_REMEDIES[_stored(name)[0].role]}")


def _stored(file_name: str) -> tuple[Table[Any], str]:
    return STORED[file_name.partition(".")[0]]
