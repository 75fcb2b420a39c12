"""Paid replies in a bucket. Each is put as it arrives, in one object with the documents that it rests on."""

import json
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple, TypeVar

from factloom.core.records import in_parts
from factloom.models.chat import Reply
from factloom.models.remote import UNCOMMITTED_VECTORS
from factloom.store.bucket.objects import Conflict, Version
from factloom.store.bucket.store import BucketStore
from factloom.store.replies import FOLDER, ReplyCache
from factloom.store.store import Store

T = TypeVar("T")
R = TypeVar("R")

_REPLIES = f"{FOLDER}/by-key"
# An empty object for each reply that holds vectors, since every commit must find those.
_VECTORS = f"{FOLDER}/vectors"
_THREADS, _REQUESTS_IN_A_ROUND = 16, 512


class _Found(NamedTuple):
    reply: Reply | None
    version: Version | None


class BucketReplies(ReplyCache):
    def __init__(self, store: BucketStore) -> None:
        super().__init__(store)
        self._bucket, self._objects = store, store.objects
        self._is_unpacked = False

    def prepare(self) -> None:
        if not self._is_ready:
            self._objects.require_conditional_puts()
            self._store.create()
            self._is_ready = True

    def get(self, key: str) -> str | None:
        self._unpack()
        reply = self._find(key).reply
        return reply.text if reply else None

    def holds(self, keys: Collection[str]) -> set[str]:
        self._unpack()
        return {found.reply.key for found in _in_parallel(self._find, keys) if found.reply}

    def put(self, replies: Iterable[Reply]) -> None:
        for reply in replies:
            self._put(*reply)

    def _put(self, key: str, reply: str, documents: Collection[str]) -> None:
        if UNCOMMITTED_VECTORS in documents:
            self._objects.put(f"{_VECTORS}/{key}", b"")
        while True:
            known, version = self._find(key)
            if known and set(documents) <= set(known.documents):
                return
            fields = [known.text, sorted({*known.documents, *documents})] if known else [reply, sorted(documents)]
            with suppress(Conflict):
                self._objects.put_if(f"{_REPLIES}/{key}", json.dumps(fields).encode(), version)
                return

    def erase(self, documents: Collection[str]) -> None:
        self._unpack()
        doomed = set(documents)
        # What cannot be read may hold anything.
        keys = [key for key, reply in self._all() if not reply or not doomed.isdisjoint(reply.documents)]
        self.drop(UNCOMMITTED_VECTORS, keys)

    def drop(self, document: str, keys: Collection[str]) -> None:
        for folder in (_REPLIES, _VECTORS):
            self._objects.delete([f"{folder}/{key}" for key in keys])

    def keys_of(self, document: str) -> list[str]:
        self._unpack()
        if document == UNCOMMITTED_VECTORS:
            return list(self._objects.sizes(_VECTORS))
        return [key for key, reply in self._all() if reply and document in reply.documents]

    def documents(self) -> set[str]:
        self._unpack()
        return {document for _, reply in self._all() if reply for document in reply.documents}

    def copy_to(self, file: Path) -> bool:
        with TemporaryDirectory(prefix="factloom-") as scratch:
            copy = self._packed(Path(scratch))
            copy.prepare()
            copy.put(reply for _, reply in self._all() if reply)
            return bool(copy.count()) and copy.copy_to(file)

    def check(self) -> None:
        """A reply that cannot be read counts as missing, and is replaced when it is next paid for."""

    def _find(self, key: str) -> _Found:
        try:
            data, version = self._objects.read(f"{_REPLIES}/{key}")
        except FileNotFoundError:
            return _Found(None, None)
        with suppress(ValueError, TypeError):
            text, documents = json.loads(data)
            return _Found(Reply(key, text, list(documents)), version)
        return _Found(None, version)

    def _all(self) -> Iterator[tuple[str, Reply | None]]:
        return _in_parallel(lambda key: (key, self._find(key).reply), sorted(self._objects.sizes(_REPLIES)))

    def _packed(self, scratch: Path) -> ReplyCache:
        """The replies that a backup brought, which are in one file as they are on a disk."""
        store = Store(scratch)
        if data := self._bucket.read_note(store.replies_file.name):
            store.replies_file.write_bytes(data)
        return ReplyCache(store)

    def _unpack(self) -> None:
        """This takes a turn, or it could put back what a purge has just erased."""
        name = self._store.replies_file.name
        if not self._is_unpacked and self._objects.has(name):
            with self._store.turn(), TemporaryDirectory(prefix="factloom-") as scratch:
                for _ in _in_parallel(lambda reply: self._put(*reply), self._packed(Path(scratch)).all()):
                    pass
                self._objects.delete([name])
        self._is_unpacked = True


def _in_parallel(work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    with ThreadPoolExecutor(_THREADS, "factloom-replies") as pool:
        for part in in_parts(items, _REQUESTS_IN_A_ROUND):
            yield from pool.map(work, part)
