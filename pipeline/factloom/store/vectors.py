"""Vectors in Parquet, keyed by embedder and text."""

from collections.abc import Collection

import numpy as np

from factloom.core.records import PassageRow, VectorRow
from factloom.models.embedder import Vector
from factloom.store.snapshot import Snapshot
from factloom.store.tables import VECTORS, VIEW_VECTORS, Table
from factloom.text.subjects import vector_key

_BULK = 1_000


def table_of(row_type: type) -> Table[VectorRow]:
    return VECTORS if row_type is PassageRow else VIEW_VECTORS


def stored_vectors(snapshot: Snapshot, embedder: str, row_type: type, texts: Collection[str]) -> dict[str, Vector]:
    """The vector of each text that has one. A vector is true at every commit, whichever one stored it."""
    keys = {vector_key(embedder, text): text for text in texts}
    # Searches come back to the same vectors, and a bulk read would only push those out of memory.
    events = snapshot.history(table_of(row_type), "key", keys, folded=len(keys) < _BULK)
    return {keys[row.key]: np.frombuffer(row.vector, dtype="<f4") for row, _, _ in events}
