"""The engine's own process. Requests come pickled on standard input, and each reply is a line of JSON."""

import datetime
import decimal
import json
import math
import os
import pickle
import queue
import re
import sys
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import ladybug
import pyarrow as pa

_MOST_REPLY_CHARACTERS = 32_000_000
_ADDRESS_SPACE = 1 << 34
_JSON_COLUMNS = ("properties", "metadata")
_TYPES = {
    "STRING": pa.string(),
    "STRING[]": pa.list_(pa.string()),
    "INT64": pa.int64(),
    "DOUBLE": pa.float64(),
    "BOOL": pa.bool_(),
    "DATE": pa.date32(),
}


class Database:
    def __init__(self, megabytes: int) -> None:
        self._bytes = megabytes << 20
        # One thread keeps the order of unsorted rows the same from page to page.
        self._database = ladybug.Database(
            ":memory:", buffer_pool_size=self._bytes, max_num_threads=1, max_db_size=_ADDRESS_SPACE
        )

    def load(self, steps: list[tuple[str, list[tuple[str, list[Any]]]]]) -> None:
        with ladybug.Connection(self._database) as connection:
            for statement, columns in steps:
                arrays = {f"c{n}": pa.array(values, _TYPES[kind]) for n, (kind, values) in enumerate(columns)}
                connection.execute(statement, {"rows": pa.table(arrays)} if arrays else {})

    def run(self, query: str, parameters: dict[str, Any], offset: int, limit: int) -> dict[str, Any]:
        # A connection keeps every statement that it has prepared, so none is kept.
        with ladybug.Connection(self._database) as connection, _confined(self._bytes):
            connection.execute("BEGIN TRANSACTION READ ONLY")
            result = connection.execute(query, parameters)
            rows: list[Any] = []
            characters = 0
            for row in islice(result, offset, offset + limit):
                rows.append(_plain(row))
                characters += len(json.dumps(rows[-1]))
                if characters > _MOST_REPLY_CHARACTERS:
                    break
            return {"columns": result.get_column_names(), "rows": rows, "truncated": result.has_next()}


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_plain, value))
    if isinstance(value, dict):
        return _plain_mapping(value)
    if isinstance(value, decimal.Decimal):
        return int(value) if value == value.to_integral_value() else float(value)
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, bytes | uuid.UUID | datetime.timedelta):
        return value.hex() if isinstance(value, bytes) else str(value)
    return value


def _plain_mapping(value: dict[Any, Any]) -> dict[str, Any]:
    if value.keys() == {"_NODES", "_RELS"}:
        return {"nodes": _plain(value["_NODES"]), "relationships": _plain(value["_RELS"])}
    if not {"_ID", "_LABEL"} <= value.keys():
        return {str(key): _plain(item) for key, item in value.items()}
    # The engine pads a node with the columns of every other label.
    fields = {key: _plain(item) for key, item in value.items() if item is not None and not key.startswith("_")}
    fields |= {key: json.loads(fields[key]) for key in _JSON_COLUMNS if str(fields.get(key)).startswith("{")}
    return fields if "_SRC" in value else {"label": value["_LABEL"]} | fields


@contextmanager
def _confined(memory: int) -> Iterator[None]:
    """While a query runs, the system refuses to open any file, or to give more than so much further memory."""
    if sys.platform == "win32":
        yield
        return
    import resource

    limits = {resource.RLIMIT_NOFILE: 0}
    if sys.platform == "linux" and (used := re.search(r"VmData:\s*(\d+)", Path("/proc/self/status").read_text())):
        limits[resource.RLIMIT_DATA] = (int(used[1]) << 10) + memory
    before = {which: resource.getrlimit(which) for which in limits}
    for which, (soft, hard) in before.items():
        resource.setrlimit(which, (limits[which] if soft < 0 else min(soft, limits[which]), hard))
    try:
        yield
    finally:
        for which, limit in before.items():
            resource.setrlimit(which, limit)


def _listen(requests: "queue.SimpleQueue[Any]") -> None:
    """The pipe closes when the parent dies, however it dies, and this thread sees that even during a query."""
    try:
        while True:
            requests.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)


def serve() -> None:
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    requests: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests,), daemon=True).start()
    database = None
    reply: dict[str, Any]
    while True:
        verb, arguments = requests.get()
        try:
            if verb == "open":
                database = None
                database, reply = Database(*arguments), {}
            else:
                reply = getattr(database, verb)(*arguments) or {}
        except MemoryError:
            reply = {"error": "bad_alloc"}
        except Exception as error:
            reply = {"error": str(error) or type(error).__name__}
        print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    serve()
