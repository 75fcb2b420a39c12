"""An embedder whose work is done by a cluster's workers."""

from collections.abc import Sequence
from math import ceil

import numpy as np

from factloom.apps.dask.mapping import Cluster
from factloom.models.embedder import Embedder, OnDone, Vector

# An endpoint's replies are cached by the call, so parts hold whole calls: the same ones on any cluster, or none.
_TEXTS_IN_A_CALL = 128
_MOST_CALLS_IN_A_PART = 8


class SpreadEmbedder:
    def __init__(self, embedder: Embedder, cluster: Cluster) -> None:
        self.name = embedder.name
        self._embedder, self._cluster = embedder, cluster

    def load(self) -> None:
        self._cluster.everywhere(self._embedder.load)

    def embed(self, texts: Sequence[str], on_done: OnDone = lambda texts: None) -> Vector:
        if not texts:
            return np.zeros((0, 0), dtype=np.float32)
        calls = min(ceil(len(texts) / _TEXTS_IN_A_CALL / self._cluster.threads), _MOST_CALLS_IN_A_PART)
        step = calls * _TEXTS_IN_A_CALL
        parts = [list(texts[at : at + step]) for at in range(0, len(texts), step)]
        vectors = np.concatenate(list(self._cluster.map("embed", self._embedder.embed, parts)))
        on_done(texts)
        return vectors

    def embed_questions(self, texts: Sequence[str]) -> Vector:
        return self._embedder.embed_questions(texts)
