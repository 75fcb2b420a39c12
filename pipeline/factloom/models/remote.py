"""Embeddings from an OpenAI-compatible endpoint."""

import base64
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from factloom.core.records import digest, in_parts
from factloom.core.turns import standing_aside
from factloom.errors import ModelError, RefusedError, ReplyError, TooLongError, UnreachableError, VectorSizeError
from factloom.models.chat import Cache, Reply
from factloom.models.embedder import REMOTE_PREFIX, OnDone, Vector, normalized
from factloom.models.endpoint import Endpoint, post
from factloom.models.failure import Failure
from factloom.models.meter import EMBEDDING, Meter
from factloom.models.parallel import in_order
from factloom.models.tokens import count_tokens

# Cached replies rest on this in place of a document, and are dropped once their vectors are committed.
UNCOMMITTED_VECTORS = "\0vectors"

_TEXTS_IN_A_CALL = 128
# No token is shorter than a byte, so a text stays within 8,192 tokens and a call within 300,000.
_MOST_BYTES = 2_300
# No model's window is too small for this, so a refusal of so short a text has another cause.
_LEAST_CHARACTERS = 64
# base64 is a quarter of the size. Each of these is tried when the one before it is refused.
_ENCODINGS: tuple[dict[str, str], ...] = ({"encoding_format": "base64"}, {"encoding_format": "float"}, {})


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
        self._most_texts, self._encoding, self._shortenings = _TEXTS_IN_A_CALL, 0, 0

    def load(self) -> None:
        self._check()

    def embed(self, texts: Sequence[str], on_done: OnDone = lambda texts: None) -> Vector:
        jobs = list(in_parts(texts, _TEXTS_IN_A_CALL))
        done = in_order(self._cached, jobs, self._concurrency, on_done)
        return self._joined(done) if done else np.zeros((0, 0), dtype=np.float32)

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
        self._cache.put([Reply(key, base64.b64encode(vectors.astype("<f4").tobytes()).decode(), [UNCOMMITTED_VECTORS])])
        return vectors

    def _call(self, texts: Sequence[str]) -> Vector:
        self._check()
        inputs = [text.encode()[:_MOST_BYTES].decode(errors="ignore").strip() or "." for text in texts]
        try:
            return normalized(self._fitted(inputs))
        except ReplyError as error:
            raise UnreachableError(f"cannot embed: {error}") from None

    def _fitted(self, inputs: list[str]) -> Vector:
        """Halve a batch that is refused, and shorten a text that is refused alone.

        How far a text is shortened depends on that text alone, so its vector is the same in any batch and any run.
        """
        if len(inputs) <= self._most_texts:
            try:
                return self._post(inputs)
            except (RefusedError, TooLongError):
                if len(inputs) == 1 and len(inputs[0]) <= _LEAST_CHARACTERS:
                    raise
        if len(inputs) == 1:
            self._shortenings += 1
            return self._fitted([inputs[0][: len(inputs[0]) * 3 // 4]])
        size, shortenings = min(self._most_texts, (len(inputs) + 1) // 2), self._shortenings
        parts = list(map(self._fitted, in_parts(inputs, size)))
        if shortenings == self._shortenings:
            self._most_texts = min(self._most_texts, size)
        return self._joined(parts)

    def _post(self, inputs: list[str]) -> Vector:
        model, used = self.name.removeprefix(REMOTE_PREFIX), self._encoding

        def send(client: Any) -> Any:
            nonlocal used
            used = self._encoding
            return post(client, "/embeddings", {"model": model, "input": inputs} | _ENCODINGS[used], "data")

        def adapt(failure: Failure) -> bool:
            if used == len(_ENCODINGS) - 1 or not failure.says("encoding[_ ]?format|base64"):
                return False
            self._encoding = max(self._encoding, used + 1)
            return True

        with self._meter.reserve(sum(map(count_tokens, inputs)) if self._meter.wants_estimates else 0):
            body = self.endpoint.call(model, send, adapt, "--embedder")
            try:
                tokens = int((body.get("usage") or {}).get("prompt_tokens") or sum(map(count_tokens, inputs)))
                self._meter.record(EMBEDDING, calls=1, input_tokens=tokens)
                items = sorted(body["data"], key=lambda item: item.get("index") or 0)
                vectors = np.array([_decoded(item["embedding"]) for item in items], np.float32)
            except (AttributeError, LookupError, TypeError, ValueError):
                vectors = np.zeros(0, np.float32)
        if vectors.ndim == 2 and len(vectors) < len(inputs):
            raise RefusedError("the endpoint passed over the end of a batch")
        if vectors.ndim != 2 or len(vectors) != len(inputs) or not vectors.size or not np.isfinite(vectors).all():
            raise ModelError(f"{self.endpoint.url} did not send one vector for each text; check --embedder")
        return vectors

    def _joined(self, parts: Sequence[Vector]) -> Vector:
        if len(sizes := sorted({part.shape[1] for part in parts})) > 1:
            raise VectorSizeError(
                f"{self.endpoint.url} sent vectors of {sizes[0]} and of {sizes[-1]} numbers; check that it serves one "
                "model under that name"
            )
        return np.concatenate(parts)


def _decoded(embedding: Any) -> Any:
    """Servers send numbers or base64, and not always the one that they were asked for."""
    return np.frombuffer(base64.b64decode(embedding), dtype="<f4") if isinstance(embedding, str) else embedding
