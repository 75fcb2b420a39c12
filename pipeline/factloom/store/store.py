"""An index's folder: open its head, lock it, and commit to it."""

import secrets
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from factloom.core import caches
from factloom.errors import DamagedIndexError, NotFoundError, StorageError
from factloom.store.compaction import sorted_into_tables
from factloom.store.disk import in_turn, writing_to
from factloom.store.draft import DraftSnapshot
from factloom.store.files import DataFiles
from factloom.store.manifest import FORMAT_VERSION, LostTurn, Manifest, Manifests
from factloom.store.refreshes import Refreshes
from factloom.store.scopes import Scopes
from factloom.store.snapshot import Snapshot
from factloom.store.tables import ALL_TABLES

T = TypeVar("T")

_RETIRED_SECONDS = 3_600
_CHECKED_SECONDS = 2.0
_MOST_JOURNAL_FILES, _MOST_JOURNAL_ROWS = 32, 8_000


class Store:
    """The store of a `scope` has a `parent`. It is empty, and not missing, until something is written to it."""

    is_in_bucket = False

    def __init__(self, folder: Path, parent: "Store | None" = None, scope: str | None = None) -> None:
        self.folder, self.parent, self.scope = folder, parent, scope
        self.place: Path | str = folder
        self.scopes = Scopes(folder)
        self.files = DataFiles(folder / "tables")
        self.manifests = Manifests(folder / "commits")
        self.refreshes = Refreshes(folder)
        self.lance_folder = folder / "lance"
        self.lance_lock_file = folder / "lance.lock"
        self.replies_file = folder / "replies.sqlite"
        self._lock_file = folder / "write.lock"
        self._queue_file = folder / "queue.lock"
        self._checked: tuple[Manifest | None, set[str], float] = (None, set(), -_CHECKED_SECONDS)

    def close(self) -> None:
        self.files.release()
        caches.closed(self, self.folder)

    def of_scope(self, name: str) -> "Store":
        return Store(self.scopes.folder_of(name), self, name)

    def erase(self) -> None:
        """Erase a scope's store, with all its history."""
        assert self.parent and self.scope
        self.parent.scopes.erase(self.scope)

    def has_files(self) -> bool:
        return self.folder.is_dir()

    def read_note(self, name: str) -> bytes | None:
        with suppress(FileNotFoundError):
            return (self.folder / name).read_bytes()
        return None

    def inner(self) -> dict[str, "Store"]:
        """The stores of its scopes, by the names of their folders."""
        folder = self.scopes.folder
        try:
            inner = {path.name: Store(path) for path in sorted(folder.iterdir()) if not path.name.startswith(".")}
        except FileNotFoundError:
            return {}
        except OSError as error:
            raise StorageError(f"cannot read {folder}: {error.strerror}; check its permissions") from error
        return {name: store for name, store in inner.items() if store.exists()}

    def exists(self) -> bool:
        """An index that has lost its manifests is damaged, and not gone."""
        return self.manifests.newest_number() is not None or bool(self.files.names())

    def own_paths(self) -> set[Path]:
        """What an ingest must pass over when the index lies inside a source."""
        folders = self.folder, self.files.folder, self.manifests.folder, self.lance_folder, self.scopes.folder
        return {
            path.resolve()
            for path in (*folders, self.replies_file, self._lock_file, self._queue_file, self.lance_lock_file)
        }

    def head(self, *, may_be_new: bool = False, check: bool = True) -> Snapshot:
        """The newest commit. An index that is still to be made is empty, if `may_be_new` allows one."""
        caches.opened(self)
        while True:
            manifest = self._newest_manifest(may_be_new)
            try:
                if check:
                    self._check(manifest)
                return Snapshot(self.files, manifest)
            except DamagedIndexError:
                if self.is_head(manifest):
                    raise

    def _check(self, manifest: Manifest) -> None:
        """Look at the size of each new file, and now and then at all of them."""
        known, names, when = self._checked
        is_recent = time.monotonic() - when < _CHECKED_SECONDS
        if manifest is not known or not is_recent:
            files = manifest.all_files
            for fault in filter(None, (self.files.fault(f) for f in files if not (is_recent and f.name in names))):
                raise fault
            self._checked = manifest, {file.name for file in files}, when if is_recent else time.monotonic()
            self.files.keep_only(manifest)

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

    def create(self) -> None:
        """Make the index if there is none. Where there is one this takes no lock, so its holder may call it."""
        if self.manifests.newest_number() is None:
            with self.locked():
                pass

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Be the one writer. Makes the index if there is none. The lock dies with its process."""
        if self.parent and not self.folder.exists():
            self.parent.create()
        with writing_to(self.folder):
            if self.folder.exists() and not self.folder.is_dir():
                raise StorageError(f"{self.folder} is a file; give a folder as the index")
            for folder in (self.files.folder, self.manifests.folder):
                folder.mkdir(parents=True, exist_ok=True)
            with self.turn():
                if self.manifests.newest_number() is None:
                    self.manifests.publish(self._newest_manifest(may_be_new=True))
                yield

    def exclusively(self, write: Callable[[], T]) -> T:
        """Run a write under the lock, and again if it lost its turn before its commit, as it may in a bucket."""
        while True:
            with suppress(LostTurn), self.locked():
                return write()

    def turn(self) -> AbstractContextManager[None]:
        """The writers' lock alone, which makes no index."""
        return in_turn(self._lock_file, self._queue_file)

    def commit(
        self,
        draft: DraftSnapshot,
        versions: Mapping[str, str] = {},
        *,
        is_small: bool = False,
        keep_replaced: bool = True,
    ) -> Snapshot:
        """Make a draft the head. The caller holds the lock, and the draft was made on the present head."""
        previous, journal = self._newest_manifest(may_be_new=False), draft.manifest.journal
        if previous.commit + 1 != draft.commit:
            raise LostTurn(self.place)
        rows = draft.size + sum(file.rows for file in journal)
        is_journaled = is_small and previous.commit and len(journal) < _MOST_JOURNAL_FILES and rows < _MOST_JOURNAL_ROWS
        is_tidy = False
        try:
            if is_journaled:
                events = {table: found for table in ALL_TABLES if (found := list(draft.pending(table)))}
                file = self.files.write_journal(events, draft.commit)
                manifest = draft.manifest.model_copy(update={"journal": (*journal, file)})
            else:
                manifest = sorted_into_tables(draft)
                self.manifests.note_retired(self._retired(previous, manifest) if keep_replaced else {})
            self.files.sync()
            marks = {
                "commit": draft.commit,
                "identity": previous.identity,
                "backup": None,
                "versions": {**previous.versions, **versions},
            }
            # Only a purge gives no versions. It derives nothing, so it leaves the format as it is.
            if versions and previous.format < FORMAT_VERSION:
                marks |= {"format": FORMAT_VERSION, "format_2_from": draft.commit}
            self.manifests.publish(manifest := manifest.model_copy(update=marks))
            is_tidy = bool(is_journaled)
        finally:
            # After a failure this frees the space again. Whatever it misses, a later commit removes.
            with suppress(OSError, StorageError):
                self.manifests.tidy(draft.commit) if is_tidy else self.sweep()
        return Snapshot(self.files, manifest)

    def _strays(self, manifest: Manifest) -> set[str]:
        kept = {name for name, since in self.manifests.retired().items() if time.time() - since < _RETIRED_SECONDS}
        return set(self.files.names()) - {file.name for file in manifest.all_files} - kept

    def tidy(self) -> None:
        if self._strays(self._newest_manifest(may_be_new=True)):
            with self.locked():
                self.sweep()

    def sweep(self) -> None:
        """Delete the files that the head neither uses nor keeps for readers. The caller holds the lock."""
        manifest = self._newest_manifest(may_be_new=False)
        for name in self._strays(manifest):
            (self.files.folder / name).unlink()
        self.manifests.tidy(manifest.commit)

    def _retired(self, previous: Manifest, manifest: Manifest) -> dict[str, float]:
        now = time.time()
        replaced = {file.name for file in previous.all_files} - {file.name for file in manifest.all_files}
        times = self.manifests.retired() | dict.fromkeys(sorted(replaced), now)
        # A reader that loses a file starts again, so the oldest give way once these are half the live size.
        room, kept = sum(file.size for file in manifest.all_files) // 2, {}
        sizes = self.files.sizes(times)
        for name, since in sorted(times.items(), key=lambda item: -item[1]):
            room -= sizes.get(name, 0)
            if name in replaced or (room >= 0 and now - since < _RETIRED_SECONDS):
                kept[name] = since
        return kept

    def _newest_manifest(self, may_be_new: bool) -> Manifest:
        manifest = self.manifests.read_newest()
        # A first commit publishes an empty manifest before its tables, so looking again rules out a race.
        if manifest is None and self.files.names() and (manifest := self.manifests.read_newest()) is None:
            raise DamagedIndexError(f"the manifests in {self.place}/commits are missing; restore them from a backup")
        if manifest is None and not may_be_new and not self.parent:
            raise NotFoundError(f"there is no index at {self.place}; run `factloom ingest PATH`, or check --index")
        return manifest or Manifest(identity=secrets.token_hex(8))
