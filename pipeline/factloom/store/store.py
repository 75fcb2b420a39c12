"""An index's folder: open its head, lock it, and commit to it."""

import secrets
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from factloom.errors import DamagedIndexError, NotFoundError, StorageError
from factloom.store.compaction import write_compacted
from factloom.store.disk import sync_folder, writing_to
from factloom.store.files import DataFiles
from factloom.store.lock import in_turn
from factloom.store.manifest import Manifest, Manifests
from factloom.store.snapshot import Draft, Snapshot
from factloom.store.tables import ALL_TABLES

T = TypeVar("T")

_RETIRED_SECONDS = 3_600


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.files = DataFiles(folder / "tables")
        self.manifests = Manifests(folder / "commits")
        self.lance_folder = folder / "lance"
        self.lance_lock_file = folder / "lance.lock"
        self.replies_file = folder / "replies.sqlite"
        self._lock_file = folder / "write.lock"
        self._queue_file = folder / "queue.lock"

    def own_paths(self) -> set[Path]:
        """What an ingest must pass over when the index lies inside a source."""
        folders = self.folder, self.files.folder, self.manifests.folder, self.lance_folder
        return {
            path.resolve()
            for path in (*folders, self.replies_file, self._lock_file, self._queue_file, self.lance_lock_file)
        }

    def head(self, *, may_be_new: bool = False, check: bool = True) -> Snapshot:
        """The newest commit. An index that is still to be made is empty, if `may_be_new` allows one."""
        while True:
            manifest = self._newest_manifest(may_be_new)
            files = [file for files in manifest.files.values() for file in files] if check else []
            fault = next(filter(None, map(self.files.fault, files)), None)
            if fault is None:
                return Snapshot(self.files, manifest)
            if self.is_head(manifest):
                raise fault

    def read(self, reader: Callable[[Snapshot], T], *, may_be_new: bool = False) -> T:
        """Run a reader on the head, and again if a writer has meanwhile deleted a file under it."""
        while True:
            snapshot = self.head(may_be_new=may_be_new)
            try:
                return reader(snapshot)
            except DamagedIndexError:
                if self.is_head(snapshot.manifest):
                    raise

    def is_head(self, manifest: Manifest) -> bool:
        return (self.manifests.newest_number() or 0) == manifest.commit

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Be the one writer. Makes the index if there is none. The lock dies with its process."""
        with writing_to(self.folder):
            if self.folder.exists() and not self.folder.is_dir():
                raise StorageError(f"{self.folder} is a file; give a folder as the index")
            for folder in (self.files.folder, self.manifests.folder):
                folder.mkdir(parents=True, exist_ok=True)
            with in_turn(self._lock_file, self._queue_file):
                if self.manifests.newest_number() is None:
                    self.manifests.publish(self._newest_manifest(may_be_new=True))
                yield

    def commit(self, draft: Draft, versions: Mapping[str, str] = {}, *, keep_replaced: bool = True) -> Snapshot:
        """Make a draft the head. The caller holds the lock, and the draft was made on the present head."""
        previous = self._newest_manifest(may_be_new=False)
        assert previous.commit + 1 == draft.commit
        files = dict(draft.manifest.files)
        try:
            for table in ALL_TABLES:
                if events := draft.pending(table):
                    data = table.encode(events)
                    for name in map(table.stored_as, table.orders):
                        files[name] = tuple(write_compacted(self.files, name, files.get(name, ()), data, draft.commit))
            sync_folder(self.files.folder)
            changes = {
                "commit": draft.commit,
                "identity": previous.identity,
                "files": files,
                "versions": {**previous.versions, **versions},
            }
            manifest = draft.manifest.model_copy(update=changes)
            manifest = manifest.model_copy(update={"retired": _retired(previous, manifest) if keep_replaced else {}})
            self.manifests.publish(manifest)
        finally:
            # After a failure this frees the space again. Whatever it misses, the next commit removes.
            with suppress(OSError):
                self.sweep()
        return Snapshot(self.files, manifest)

    def has_strays(self, manifest: Manifest) -> bool:
        return bool(self._strays(manifest))

    def _strays(self, manifest: Manifest) -> set[str]:
        return set(self.files.names()) - _file_names(manifest) - manifest.retired.keys()

    def sweep(self) -> None:
        """Delete the files that the head neither uses nor keeps for readers. The caller holds the lock."""
        manifest = self._newest_manifest(may_be_new=False)
        for name in self._strays(manifest):
            (self.files.folder / name).unlink()
        self.manifests.tidy(manifest.commit)

    def _newest_manifest(self, may_be_new: bool) -> Manifest:
        has_tables = not self.manifests.numbers() and self.files.names()
        manifest = self.manifests.read_newest()
        if manifest is None and has_tables:
            raise DamagedIndexError(f"the manifests in {self.manifests.folder} are missing; restore them from a backup")
        if manifest is None and not may_be_new:
            raise NotFoundError(f"there is no index at {self.folder}; run `factloom ingest PATH`, or check --index")
        return manifest or Manifest(identity=secrets.token_hex(8))


def _file_names(manifest: Manifest) -> set[str]:
    return {file.name for files in manifest.files.values() for file in files}


def _retired(previous: Manifest, manifest: Manifest) -> dict[str, float]:
    now = time.time()
    recent = {name: since for name, since in previous.retired.items() if now - since < _RETIRED_SECONDS}
    return recent | dict.fromkeys(sorted(_file_names(previous) - _file_names(manifest)), now)
