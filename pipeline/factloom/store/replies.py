"""The cache of paid replies, each with the documents that it rests on."""

import json
import sqlite3
import threading
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import groupby
from pathlib import Path

from factloom.errors import DamagedIndexError, StorageError
from factloom.models.chat import Reply
from factloom.store.store import Store

# Where an index in a bucket keeps its replies.
FOLDER = "replies"

_SCHEMA = """
CREATE TABLE IF NOT EXISTS replies (key TEXT PRIMARY KEY, reply TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS rests_on (document TEXT, key TEXT, PRIMARY KEY (document, key)) WITHOUT ROWID;
"""
_BUSY_SECONDS = 120


class ReplyCache:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._is_ready = False
        # Left to itself, SQLite has waiting threads sleep for ever longer.
        self._turn = threading.RLock()

    def prepare(self) -> None:
        """Fail now, and not after a reply has been paid for, if the cache cannot be written."""
        if not self._is_ready:
            self._store.create()
            with self._open() as database:
                database.executescript(_SCHEMA)
            self._is_ready = True

    def get(self, key: str) -> str | None:
        rows = self._select("SELECT reply FROM replies WHERE key = ?", key)
        return rows[0] if rows else None

    def holds(self, keys: Collection[str]) -> set[str]:
        """Which of these keys have a reply."""
        query = "SELECT key FROM replies WHERE key IN (SELECT value FROM json_each(?))"
        return set(self._select(query, json.dumps(list(keys))))

    def put(self, replies: Iterable[Reply]) -> None:
        """The cache must have been prepared."""
        with self._open() as database:
            for key, text, documents in replies:
                database.execute("INSERT OR IGNORE INTO replies VALUES (?, ?)", (key, text))
                database.executemany("INSERT OR IGNORE INTO rests_on VALUES (?, ?)", [(id, key) for id in documents])

    def all(self) -> Iterator[Reply]:
        if self.count():
            with self._open() as database:
                rows = database.execute(
                    "SELECT key, reply, document FROM replies LEFT JOIN rests_on USING (key) ORDER BY key"
                )
                for (key, text), same in groupby(rows, lambda row: row[:2]):
                    yield Reply(key, text, [row[2] for row in same if row[2] is not None])

    def count(self) -> int:
        return sum(map(int, self._select("SELECT count(*) FROM replies")))

    def erase(self, documents: Collection[str]) -> None:
        """Remove every reply that rests on one of the documents, and leave no trace in the file."""
        keys = [(key,) for id in documents for key in self.keys_of(id)]
        if self._store.replies_file.exists():
            with self._open() as database:
                database.executescript(_SCHEMA)
                database.executemany("DELETE FROM replies WHERE key = ?", keys)
                database.execute("DELETE FROM rests_on WHERE key NOT IN (SELECT key FROM replies)")
                database.commit()
                database.execute("VACUUM")

    def drop(self, document: str, keys: Collection[str]) -> None:
        """Remove some replies that rest on this document alone."""
        if keys:
            with self._open() as database:
                database.executemany("DELETE FROM replies WHERE key = ?", [(key,) for key in keys])
                database.executemany(
                    "DELETE FROM rests_on WHERE document = ? AND key = ?", [(document, k) for k in keys]
                )

    def keys_of(self, document: str) -> list[str]:
        return self._select("SELECT key FROM rests_on WHERE document = ?", document)

    def documents(self) -> set[str]:
        return set(self._select("SELECT DISTINCT document FROM rests_on"))

    def copy_to(self, file: Path) -> bool:
        """Write a consistent copy, and return whether there was a cache to copy."""
        if not self._store.replies_file.exists():
            return False
        with self._open() as database:
            database.execute("VACUUM INTO ?", [str(file)])
        return file.exists()

    def check(self) -> None:
        if self._select("PRAGMA quick_check") not in ([], ["ok"]):
            raise self._damage()

    def _select(self, query: str, *parameters: str) -> list[str]:
        if not self._store.replies_file.exists():
            return []
        with self._open() as database:
            # A run that was killed as it made the file leaves one without tables.
            if database.execute("SELECT count(*) FROM sqlite_master WHERE type = 'table'").fetchone()[0] < 2:
                return []
            return [row[0] for row in database.execute(query, parameters)]

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        try:
            with (
                self._turn,
                closing(sqlite3.connect(self._store.replies_file, timeout=_BUSY_SECONDS)) as database,
                database,
            ):
                database.execute("PRAGMA secure_delete = ON")
                # Only macOS needs this for a sync to reach the disk.
                database.execute("PRAGMA fullfsync = ON")
                yield database
        except sqlite3.OperationalError as error:
            raise StorageError(
                f"cannot use {self._store.replies_file}: {error}; completed commits stand, so check the disk's "
                "space and the folder's permissions, and run again"
            ) from error
        except sqlite3.DatabaseError as error:
            raise self._damage() from error

    def _damage(self) -> DamagedIndexError:
        return DamagedIndexError(
            f"{self._store.replies_file} is damaged; delete it, which loses only the cache of the model's replies"
        )
