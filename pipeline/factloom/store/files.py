"""Immutable Parquet files: writing one, reading one, and saying what is wrong with one."""

import re
import secrets
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from hashlib import file_digest, sha256
from pathlib import Path
from typing import Any, TypeVar

import pyarrow as pa
import pyarrow.parquet as pq

from factloom.errors import DamagedIndexError, StorageError
from factloom.store import journal
from factloom.store.disk import sync_folder, write_synced
from factloom.store.journal import JOURNAL, Events, Journal
from factloom.store.manifest import DataFile, Manifest
from factloom.store.sorted_file import SortedFile
from factloom.store.tables import COMMIT_COLUMN, LIVE_COLUMN, STORED, VECTORS, Event, Table

T = TypeVar("T")

_FILE_NAME = re.compile(rf"(\w+_by_\w+|{JOURNAL})\.\d+\.[0-9a-f]{{8}}\.parquet")
_FAULTS = (OSError, ValueError, KeyError, pa.ArrowException)
_REMEDIES = {
    "ledger": "restore it from a backup, or ingest the sources into a new index",
    "view": "`factloom rebuild` makes it again from the ledger",
    "vectors": "`factloom rebuild` embeds its texts again",
}


class DataFiles:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.place: Path | str = folder
        self._open: dict[str, SortedFile] = {}
        self._journal_parts: dict[str, Events] = {}
        self._journal: tuple[object, Journal] = (None, Journal([], 0))

    def write(self, stored_as: str, data: pa.Table, commit: int) -> DataFile:
        import pyarrow.compute

        table, order = STORED[stored_as]
        in_order = pyarrow.compute.sort_indices(
            data, [(key, "ascending") for key in (order, COMMIT_COLUMN, LIVE_COLUMN)]
        )
        # Column by column, so that a large merge is never in memory twice.
        columns = data.columns
        del data
        ordered = pa.table([columns.pop(0).take(in_order) for _ in table.schema], schema=table.schema)
        # Passages' vectors do not compress.
        options = {"compression": "none" if table is VECTORS else "zstd", "use_dictionary": table.role != "vectors"}
        return self._write(
            stored_as, ordered, commit, row_group_size=table.group_rows, write_statistics=[order], **options
        )

    def write_journal(self, events: Events, commit: int) -> DataFile:
        data = journal.encode(events)
        file = self._write(JOURNAL, data, commit, compression="zstd", write_statistics=False, use_dictionary=False)
        self._journal_parts[file.name] = events
        return file

    def use(self, name: str, reader: Callable[[SortedFile], T]) -> T:
        try:
            if (file := self._open.get(name)) is None:
                file = self._open[name] = SortedFile(partial(self._source, name), *_stored(name))
            return reader(file)
        except _FAULTS as error:
            raise self._explained(name, error) from error

    def since(self, name: str, commit: int) -> Iterator[Event[Any]]:
        with self._reading(name):
            yield from self.use(name, lambda file: file.since(commit))

    def read(self, name: str) -> pa.Table:
        return self.use(name, SortedFile.read)

    def journal(self, manifest: Manifest) -> Journal:
        key = [file.name for file in manifest.journal], manifest.views_from
        known, found = self._journal
        if known != key:
            found = Journal(map(self._journal_part, key[0]), manifest.views_from)
            self._journal = key, found
        return found

    def keep_only(self, manifest: Manifest) -> None:
        """Let go of what is held for files that the head no longer uses."""
        names = {file.name for file in manifest.all_files}
        for held in (self._open, self._journal_parts):
            for name in set(held) - names:
                held.pop(name, None)

    def release(self) -> None:
        self._open, self._journal_parts, self._journal = {}, {}, (None, Journal([], 0))
        pa.default_memory_pool().release_unused()

    def names(self) -> list[str]:
        return [path.name for path in self.folder.glob("*.parquet") if is_data_file(path.name)]

    def sizes(self, names: Collection[str]) -> dict[str, int]:
        """Those that are gone are left out."""
        sizes = {}
        for name in names:
            with suppress(FileNotFoundError):
                sizes[name] = (self.folder / name).stat().st_size
        return sizes

    def sync(self) -> None:
        sync_folder(self.folder)

    def on_disk(self, file: DataFile, scratch: Path) -> Path:
        """A path from which to copy a file, which has been checked against its checksum."""
        if fault := self.fault(file, checksum=True):
            raise fault
        return self.folder / file.name

    def fault(self, file: DataFile, *, checksum: bool = False) -> DamagedIndexError | None:
        try:
            with self._reading(file.name) as path:
                if (size := path.stat().st_size) != file.size:
                    return self._damage(file.name, f"has {size} bytes, not {file.size}")
                if checksum:
                    with path.open("rb") as content:
                        if file_digest(content, "sha256").hexdigest() != file.sha256:
                            return self._damage(file.name, "does not match its checksum")
        except DamagedIndexError as error:
            return error
        return None

    def _write(self, kind: str, data: pa.Table, commit: int, **options: Any) -> DataFile:
        sink = pa.BufferOutputStream()
        pq.write_table(data, sink, write_page_checksum=True, store_schema=False, **options)
        content = sink.getvalue()
        name = f"{kind}.{commit}.{secrets.token_hex(4)}.parquet"
        self._keep(name, content)
        return DataFile(
            name=name, rows=len(data), size=len(content), sha256=sha256(content).hexdigest(), last_commit=commit
        )

    def _keep(self, name: str, content: pa.Buffer) -> None:
        write_synced(self.folder / name, content)

    def _source(self, name: str) -> Any:
        """What pyarrow is to read a file from."""
        return self.folder / name

    def _journal_part(self, name: str) -> Events:
        if (part := self._journal_parts.get(name)) is None:
            with self._reading(name), pq.ParquetFile(self._source(name), page_checksum_verification=True) as file:
                part = self._journal_parts[name] = journal.decode(file.read(use_threads=False))
        return part

    @contextmanager
    def _reading(self, name: str) -> Iterator[Path]:
        try:
            yield self.folder / name
        except _FAULTS as error:
            raise self._explained(name, error) from error

    def _explained(self, name: str, error: Exception) -> StorageError:
        if isinstance(error, PermissionError):
            return StorageError(f"cannot read {self.folder / name}; check its permissions")
        return self._damage(name, "is missing" if isinstance(error, FileNotFoundError) else "cannot be read")

    def _damage(self, name: str, fault: str) -> DamagedIndexError:
        return DamagedIndexError(f"{self.place}/{name} {fault}; {_REMEDIES[role_of(name)]}")


def is_data_file(name: str) -> bool:
    return bool(_FILE_NAME.fullmatch(name))


def role_of(file_name: str) -> str:
    return "ledger" if file_name.startswith(JOURNAL) else _stored(file_name)[0].role


def _stored(file_name: str) -> tuple[Table[Any], str]:
    return STORED[file_name.partition(".")[0]]
