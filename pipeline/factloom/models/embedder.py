"""What search needs of an embedder, whether it runs here or at an endpoint."""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float32]
OnDone = Callable[[Sequence[str]], None]

DEFAULT_EMBEDDER = "Xenova/all-MiniLM-L6-v2"
REMOTE_PREFIX = "openai:"


class Embedder(Protocol):
    """Every vector has length 1."""

    name: str

    def load(self) -> None:
        """Fail now if it cannot work."""

    def embed(self, texts: Sequence[str], on_done: OnDone = ...) -> Vector: ...

    def embed_questions(self, texts: Sequence[str]) -> Vector: ...


def normalized(vectors: Vector) -> Vector:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9), dtype=np.float32)
