"""Embeddings from an OpenAI-compatible endpoint."""

import base64
from collections.abc import Callable, Sequence

import numpy as np

from factloom.core.records import digest
from factloom.core.turns import standing_aside
from factloom.errors import ModelError, ReplyError, UnreachableError
from factloom.models.chat import Cache
from factloom.models.embedder import REMOTE_PREFIX, OnDone, Vector, normalized
from factloom.models.endpoint import Endpoint
from factloom.models.meter import EMBEDDING, Meter
from factloom.models.parallel import in_order
from factloom.models.tokens import count_tokens

# Cached replies rest on this in place of a document, and are dropped once their vectors are committed.
UNCOMMITTED_VECTORS = "\0vectors"

_TEXTS_IN_A_CALL = 128
# No token is shorter than a byte, so a text stays within 8,192 tokens and a call within 300,000.
_MOST_BYTES = 2_300


class RemoteEmbedder:
    def __init__(
        self,
        name: str,
        endpoint: Endpoint,
        check: Callable[[], None],
        meter: Meter,
        concurrency: int,
        cache: Cache | None,
    ) -> None:
        self.name, self.endpoint, self._check = name, endpoint, check
        self._meter, self._concurrency, self._cache = meter, concurrency, cache

    def load(self) -> None:
        self._check()

    def embed(self, texts: Sequence[str], on_done: OnDone = lambda texts: None) -> Vector:
        jobs = [texts[at : at + _TEXTS_IN_A_CALL] for at in range(0, len(texts), _TEXTS_IN_A_CALL)]
        done = in_order(self._cached, jobs, self._concurrency, on_done)
        return np.concatenate(done) if done else np.zeros((0, 0), dtype=np.float32)

    def embed_questions(self, texts: Sequence[str]) -> Vector:
        with standing_aside():
            return self._call(texts)

    def _cached(self, texts: Sequence[str]) -> Vector:
        if self._cache is None:
            return self._call(texts)
        self._cache.prepare()
        key = digest(self.endpoint.url, self.name, *texts, length=32)
        if stored := self._cache.get(key):
            self._meter.record(EMBEDDING, cached=1)
            return np.frombuffer(base64.b64decode(stored), dtype="<f4").reshape(len(texts), -1)
        vectors = self._call(texts)
        self._cache.put(key, base64.b64encode(vectors.astype("<f4").tobytes()).decode(), [UNCOMMITTED_VECTORS])
        return vectors

    def _call(self, texts: Sequence[str]) -> Vector:
        self._check()
        model = self.name.removeprefix(REMOTE_PREFIX)
        inputs = [text.encode()[:_MOST_BYTES].decode(errors="ignore").strip() or "." for text in texts]
        with self._meter.reserve(sum(map(count_tokens, inputs)) if self._meter.wants_estimates else 0):
            try:
                response = self.endpoint.call(model, lambda client: client.embeddings.create(model=model, input=inputs))
            except ReplyError as error:
                raise UnreachableError(f"cannot embed: {error}") from None
            tokens = getattr(getattr(response, "usage", None), "prompt_tokens", None) or sum(map(count_tokens, inputs))
            self._meter.record(EMBEDDING, calls=1, input_tokens=tokens)
        try:
            vectors = np.array(
                [item.embedding for item in sorted(response.data, key=lambda item: item.index or 0)], np.float32
            )
        except (AttributeError, TypeError, ValueError):
            vectors = np.zeros(0, np.float32)
        if vectors.ndim != 2 or len(vectors) != len(texts) or not vectors.size or not np.isfinite(vectors).all():
            raise ModelError(f"{self.endpoint.url} did not send one vector for each text; check --embedder")
        return normalized(vectors)
