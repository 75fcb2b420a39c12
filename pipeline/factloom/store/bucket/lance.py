"""The search index of an index in a bucket. Each machine that searches makes its own, from the stored vectors."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from factloom.errors import StorageError
from factloom.models.embedder import Vector
from factloom.store.bucket.store import LANCE_PURGE, BucketStore, purge_mark
from factloom.store.lance import Lance, LanceFault
from factloom.store.segments import Segments
from factloom.store.snapshot import Snapshot
from factloom.store.tables import Table


class CachedLance(Lance):
    def __init__(self, store: BucketStore) -> None:
        super().__init__(store)
        self._cache = store.cache
        self._followed: tuple[str, int] | None = None

    def follow(self, head: Snapshot) -> None:
        """Catch up whenever the journal has been sorted, which is about as often as a writer on a disk does."""
        manifest = head.manifest
        due = purge_mark(manifest), manifest.commit - len(manifest.journal)
        if not head.commit or (due == self._followed and self._state_file.exists()):
            return
        try:
            # The note goes first, so that a purge during the catch-up makes the next reader discard its outcome.
            if self._cache.note(LANCE_PURGE) != due[0]:
                self._cache.discard(self._folder.name)
                self._cache.keep(LANCE_PURGE, due[0].encode())
            self.catch_up()
            self._followed = due
        except StorageError:
            # If the cache vanished under the catch-up, this search scans and the next one starts again.
            if self._cache.note(LANCE_PURGE) == due[0]:
                raise

    def segments(self, head: Snapshot, commit: int) -> Segments | None:
        with self._discarded_if_faulty():
            return super().segments(head, commit)

    def nearest(self, table: Table[Any], vector: Vector | list[Vector], limit: int) -> list[str]:
        with self._discarded_if_faulty():
            return super().nearest(table, vector, limit)

    def matching(self, table: Table[Any], wanted: Sequence[str], limit: int, *, every: bool = False) -> list[str]:
        with self._discarded_if_faulty():
            return super().matching(table, wanted, limit, every=every)

    @contextmanager
    def _discarded_if_faulty(self) -> Iterator[None]:
        try:
            yield
        except LanceFault:
            self._state_file.unlink(missing_ok=True)
            raise
