"""Embed the texts that have no vector yet."""

from collections.abc import Iterable

from factloom.models.embedder import Embedder
from factloom.progress import Progress
from factloom.records import EntityRow, PassageRow, ReportRow, VectorRow
from factloom.store.snapshot import Draft, Snapshot
from factloom.store.tables import VECTORS
from factloom.store.vectors import stored_vectors
from factloom.text.subjects import searched_text, vector_key

Searched = PassageRow | EntityRow | ReportRow


class VectorMaker:
    """Keeps what it has embedded until it is committed, so that a commit made afresh embeds nothing twice."""

    def __init__(self, embedder: Embedder, progress: Progress) -> None:
        self.embedder = embedder
        self._progress = progress
        self._made: dict[str, VectorRow] = {}

    def prepare(self, snapshot: Snapshot, rows: Iterable[Searched]) -> list[VectorRow]:
        texts = set(map(searched_text, rows))
        missing = texts - stored_vectors(snapshot, self.embedder.name, texts).keys()
        if unmade := sorted(missing - self._made.keys()):
            self._progress.begin("Embedding", sum(map(len, unmade)))
            vectors = self.embedder.embed(unmade, lambda done: self._progress.advance(sum(map(len, done))))
            for text, vector in zip(unmade, vectors, strict=True):
                self._made[text] = VectorRow(vector_key(self.embedder.name, text), vector.astype("<f4").tobytes())
        return [self._made[text] for text in missing]

    def add_to(self, draft: Draft, rows: Iterable[Searched]) -> None:
        draft.replace(VECTORS, [], self.prepare(draft, rows))

    def forget(self) -> None:
        self._made.clear()
