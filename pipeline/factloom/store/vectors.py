"""Vectors in Parquet, keyed by embedder and text."""

from collections.abc import Collection

import numpy as np

from factloom.models.embedder import Vector
from factloom.store.snapshot import Snapshot
from factloom.store.tables import VECTORS
from factloom.text.subjects import vector_key


def stored_vectors(snapshot: Snapshot, embedder: str, texts: Collection[str]) -> dict[str, Vector]:
    """The vector of each text that has one. A vector is true at every commit, whichever one stored it."""
    keys = {vector_key(embedder, text): text for text in texts}
    rows = (event[0] for event in snapshot.history(VECTORS, "key", keys))
    return {keys[row.key]: np.frombuffer(row.vector, dtype="<f4") for row in rows}
