"""LanceDB's vector and full-text indexes. They only propose candidates, and can always be made again."""

import json
import os
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from factloom.core.records import commit_id, in_parts
from factloom.errors import StorageError
from factloom.models.embedder import Vector
from factloom.store.disk import write_atomically, writing_to
from factloom.store.segment_files import SegmentFiles, is_current
from factloom.store.segments import Segments
from factloom.store.snapshot import Snapshot
from factloom.store.sorted_file import in_bulk
from factloom.store.store import Store
from factloom.store.tables import COMMITS, PASSAGES, PROGRESS, SETTINGS, Table
from factloom.store.vectors import SEARCHED, held_keys, stored_vectors, vector_size
from factloom.text.subjects import embedded_text, further_terms, searched_text, vector_key
from factloom.text.terms import terms

ORGANIZED = "organized"
UNEMBEDDED = "unembedded"

_EVENTS_AT_ONCE = 50_000
_ROWS_IN_A_WRITE = 20_000
_ROWS_WORTH_A_VECTOR_INDEX = 20_000
_WRITES_BETWEEN_OPTIMIZING = 4
_UNINDEXED_ROWS = 200
_PROBED_PARTITIONS = 40
_SEARCH_THREADS = 4
# LanceDB counts the age of versions back from when its clean-up starts, which is after it has compacted.
_MARGIN, _MARGIN_FOR_A_ROW = timedelta(seconds=1), timedelta(milliseconds=0.5)


def preload() -> None:
    """Importing LanceDB takes seconds, which can pass while a model is at work."""
    # It reads this once, as it is imported, and would otherwise write its own notes to standard error.
    is_quieted = "lancedb" not in sys.modules and "LANCEDB_LOG" not in os.environ
    if is_quieted:
        os.environ["LANCEDB_LOG"] = "off"
    try:
        import lancedb  # noqa: F401
    finally:
        if is_quieted:
            os.environ.pop("LANCEDB_LOG", None)


class LanceFault(Exception):
    """LanceDB could not use its files."""


class Mark(NamedTuple):
    """How far a table has caught up, and how much was written to it since it was last optimized."""

    commit: int = 0
    rows: int = 0
    loose_writes: int = 0
    loose_rows: int = 0


class _Entry(NamedTuple):
    """What LanceDB is given of a row. The vector is that of `embedded`, and the further terms have none."""

    id: str
    text: str
    further_terms: str
    embedded: str

    @classmethod
    def of(cls, row: Any) -> "_Entry":
        return cls(row[0], searched_text(row), further_terms(row), embedded_text(row))


class Lance:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._folder = store.lance_folder
        self._state_file = self._folder / "state.json"
        self._tables: dict[str, tuple[object, Any]] = {}
        self._arrays = SegmentFiles(self._folder / "arrays")
        self._threads: dict[int, ThreadPoolExecutor] = {}

    def in_background(self, search: Callable[..., list[str]], *arguments: object) -> Future[list[str]]:
        # Each process has a pool of its own, since threads do not survive a fork.
        if not (pool := self._threads.get(os.getpid())):
            pool = self._threads.setdefault(os.getpid(), ThreadPoolExecutor(_SEARCH_THREADS, "factloom-search"))
        return pool.submit(search, *arguments)

    def close(self) -> None:
        if pool := self._threads.pop(os.getpid(), None):
            pool.shutdown()
        self._arrays.release()
        self._tables.clear()

    def marks(self, snapshot: Snapshot) -> dict[str, Mark]:
        """Empty if the folder is lost, or belongs to another index, embedder or line of commits."""
        marks: dict[str, Mark] = self._state(snapshot).get("marks", {})
        return marks

    def segments(self, head: Snapshot, commit: int) -> Segments | None:
        """The passages of a commit as arrays, unless those are missing or of a commit that is too unlike it."""
        while True:
            listing = self._state(head).get("arrays")
            try:
                with _faults():
                    return self._arrays.at(listing, head, commit, partial(_fingerprint, head))
            except LanceFault:
                # A catch-up may just have replaced the files.
                if listing == self._state(head).get("arrays"):
                    raise

    def lacks_segments(self, head: Snapshot) -> bool:
        """As it does if an earlier version wrote it."""
        return bool(state := self._state(head)) and not is_current(state.get("arrays"))

    def _state(self, snapshot: Snapshot) -> dict[str, Any]:
        with suppress(OSError, ValueError, KeyError, TypeError):
            state = json.loads(self._state_file.read_bytes())
            head = snapshot.at(snapshot.manifest.commit)
            # It may be ahead of a reader, but ahead of the newest commit only in a copy or after a restore.
            head = self._store.head(check=False) if state["commit"] > head.commit else head
            if state["commit"] <= head.commit and state["stamp"] == _fingerprint(head, state["commit"]):
                marks = {name: Mark(*mark) for name, mark in state["marks"].items()}
                if all((self._folder / f"{name}.lance").is_dir() for name, mark in marks.items() if mark.rows):
                    return {**state, "marks": marks}
        return {}

    def nearest(self, table: Table[Any], vector: Vector | list[Vector], limit: int) -> list[str]:
        """Several vectors are searched for in one pass, and each gives up to `limit` rows."""
        with _faults():
            query = self._open(table).search(vector).distance_type("dot").nprobes(_PROBED_PARTITIONS)
            return _ids(query.select(["id", "_distance"]), limit)

    def matching(self, table: Table[Any], wanted: Sequence[str], limit: int, *, every: bool = False) -> list[str]:
        """The best rows by BM25 that hold any of the terms, or every one of them."""
        with _faults():
            opened = self._open(table)
            from lancedb.query import FullTextOperator, MatchQuery

            operator = FullTextOperator.AND if every else FullTextOperator.OR
            query = opened.search(MatchQuery(" ".join(wanted), "terms", operator=operator), query_type="fts")
            return _ids(query.select(["id", "_score"]), limit)

    def check(self, snapshot: Snapshot) -> None:
        marks = self.marks(snapshot)
        with _faults():
            self._arrays.check(self._state(snapshot).get("arrays"))
        for table in SEARCHED:
            if marks.get(table.name, Mark()).rows:
                with _faults():
                    self._tables.clear()
                    rows = self._open(table).to_arrow()
                size = vector_size(snapshot, snapshot.recall(SETTINGS, "embedder")) or len(rows["vector"][0])
                self.nearest(table, np.ones(size, np.float32), 1)
                self.matching(table, rows["terms"][0].as_py().split()[:1] or ["a"], 1)

    def follow(self, head: Snapshot) -> None:
        """Get ready for a search. On a disk it is the writers that catch up."""

    def catch_up(self) -> None:
        with self.locked(), in_bulk():
            try:
                self._store.read(self._catch_up)
            except LanceFault:
                self.drop()
                try:
                    self._store.read(self._catch_up)
                except LanceFault as fault:
                    raise StorageError(
                        f"cannot write the search index in {self._folder} ({fault}); completed commits stand, so "
                        "check the disk's space and the folder's permissions, and run again"
                    ) from fault

    @contextmanager
    def locked(self) -> Iterator[None]:
        """LanceDB has a lock of its own, so that a long catch-up holds up no commit."""
        from filelock import FileLock

        with writing_to(self._folder), FileLock(self._store.lance_lock_file):
            yield

    def drop(self) -> None:
        """The caller holds this lock. The state goes first, so that half a folder never counts as a whole one."""
        self._tables.clear()
        self._state_file.unlink(missing_ok=True)
        if self._folder.exists():
            shutil.rmtree(self._folder)

    def _catch_up(self, head: Snapshot) -> None:
        marks = self.marks(head)
        if not marks or marks[PASSAGES.name].commit > head.commit:
            marks = {}
            self.drop()
        # Entities and reports get their vectors only when the graph is organized.
        embedded = head.recall(PROGRESS, UNEMBEDDED, head.commit + 1) - 1
        targets = {table: embedded if table is PASSAGES else head.recall(PROGRESS, ORGANIZED, 0) for table in SEARCHED}
        new = {
            table.name: self._append(head, table, marks.get(table.name, Mark()), targets[table]) for table in SEARCHED
        }
        earlier = self._state(head).get("arrays")
        arrays = self._arrays.catch_up(earlier, head)
        if new != marks or arrays != earlier:
            self._folder.mkdir(exist_ok=True)
            state = {"commit": head.commit, "stamp": _fingerprint(head, head.commit), "marks": new, "arrays": arrays}
            write_atomically(self._state_file, json.dumps(state).encode())
        self._arrays.tidy(arrays)

    def _append(self, head: Snapshot, table: Table[Any], mark: Mark, target: int) -> Mark:
        if target <= mark.commit:
            return mark
        published = 0
        if mark.rows:
            with _faults():
                published = self._open(table).version
        embedder = head.recall(SETTINGS, "embedder")
        # Rows that an interrupted catch-up wrote are written again. A repeated candidate does no harm.
        for part in in_parts(_new_entries(head, table, embedder, mark.commit, target), _ROWS_IN_A_WRITE):
            vectors = stored_vectors(head, embedder, table.row, [row.embedded for row in part])
            if table is PASSAGES and (size := vector_size(head, embedder)):
                # One whose vector is of no use can still be found by its words.
                vectors = dict.fromkeys((row.embedded for row in part), np.zeros(size, np.float32)) | vectors
            if part := [row for row in part if row.embedded in vectors]:
                with _faults():
                    self._write(table, _as_arrow(part, vectors), is_first=not mark.rows)
                mark = Mark(mark.commit, mark.rows + len(part), mark.loose_writes + 1, mark.loose_rows + len(part))
        if mark.rows and (mark.rows == mark.loose_rows or _is_untidy(mark)):
            if mark.loose_rows > _ROWS_IN_A_WRITE:
                # Building an index takes much memory, and needs none of what an ingest has cached.
                head.files.release()
            with _faults():
                self._optimize(table, mark.rows, published)
            mark = Mark(rows=mark.rows)
        return mark._replace(commit=target)

    def _write(self, table: Table[Any], data: pa.Table, *, is_first: bool) -> None:
        if is_first:
            self._connect().create_table(table.name, data, mode="overwrite")
        else:
            self._connect().open_table(table.name).add(data)

    def _optimize(self, table: Table[Any], rows: int, published: int) -> None:
        """Readers are at the version that was `published` before this catch-up, so older ones can go."""
        from lancedb.index import FTS, IvfSq

        opened = self._connect().open_table(table.name)
        indexed = {column for index in opened.list_indices() for column in index.columns}
        if indexed:
            made = min(version["timestamp"] for version in opened.list_versions() if version["version"] >= published)
            opened.optimize(cleanup_older_than=datetime.now(made.tzinfo) - made + _MARGIN + rows * _MARGIN_FOR_A_ROW)
        if "terms" not in indexed:
            as_given = {"lower_case": False, "stem": False, "remove_stop_words": False, "ascii_folding": False}
            opened.create_index("terms", config=FTS(base_tokenizer="whitespace", max_token_length=None, **as_given))
        if "vector" not in indexed and rows >= _ROWS_WORTH_A_VECTOR_INDEX:
            opened.create_index("vector", config=IvfSq(distance_type="dot"))

    def _open(self, table: Table[Any]) -> Any:
        state = self._state_file.stat()
        version = state.st_mtime_ns, state.st_ino, os.getpid()
        if self._tables.get(table.name, (None,))[0] != version:
            mark = Mark(*json.loads(self._state_file.read_bytes())["marks"].get(table.name, ()))
            opened = self._connect().open_table(table.name)
            # A copy that was made during a catch-up may have the later state with the earlier table.
            if opened.count_rows() < mark.rows:
                raise LanceFault(f"the table {table.name} lacks rows")
            self._tables[table.name] = version, opened
        return self._tables[table.name][1]

    def _connect(self) -> Any:
        preload()
        import lancedb

        return lancedb.connect(self._folder)


def _new_entries(head: Snapshot, table: Table[Any], embedder: str, since: int, until: int) -> Iterator[_Entry]:
    """Less the rows that took the place of one with the same texts, and the entities and reports with no vector."""
    for events in in_parts((event for event in head.events(table, since) if event.commit <= until), _EVENTS_AT_ONCE):
        texts: dict[bool, set[tuple[_Entry, int]]] = {True: set(), False: set()}
        for row, commit, is_live in events:
            texts[is_live].add((_Entry.of(row), commit))
        new = {entry for entry, _ in texts[True] - texts[False]}
        if table is not PASSAGES:
            keys = {entry: vector_key(embedder, entry.embedded) for entry in new}
            held = held_keys(head, embedder, table.row, set(keys.values()))
            new = {entry for entry, key in keys.items() if key in held}
        yield from sorted(new)


def _is_untidy(mark: Mark) -> bool:
    return mark.loose_writes >= _WRITES_BETWEEN_OPTIMIZING or mark.loose_rows >= _UNINDEXED_ROWS


def _fingerprint(head: Snapshot, commit: int) -> list[object]:
    times = [row.time for row in head.find(COMMITS, "id", [commit_id(commit)])]
    return [head.manifest.identity, head.recall(SETTINGS, "embedder"), *times]


def _as_arrow(rows: Sequence[_Entry], vectors: dict[str, Vector]) -> pa.Table:
    # Half the precision is enough to propose candidates. A table that has single precision converts them.
    matrix = np.array([vectors[row.embedded] for row in rows], np.float16)
    return pa.table(
        {
            "id": [row.id for row in rows],
            "terms": [" ".join([*terms(row.text), *row.further_terms.split()]) for row in rows],
            "vector": pa.FixedSizeListArray.from_arrays(matrix.ravel(), matrix.shape[1]),
        }
    )


def _ids(query: Any, limit: int) -> list[str]:
    return list(query.limit(limit).to_arrow()["id"].to_pylist())


@contextmanager
def _faults() -> Iterator[None]:
    try:
        yield
    except (OSError, RuntimeError, ValueError, LookupError, TypeError, pa.ArrowException) as error:
        raise LanceFault(str(error)[:200]) from error
