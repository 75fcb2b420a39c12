"""Embed the texts that have no vector yet."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from factloom.errors import ModelError
from factloom.models.embedder import Embedder
from factloom.progress import Progress
from factloom.records import EntityRow, PassageRow, ReportRow, VectorRow
from factloom.store.lance import UNEMBEDDED
from factloom.store.snapshot import Draft, Snapshot
from factloom.store.tables import PASSAGES, PROGRESS, VECTORS
from factloom.store.vectors import stored_vectors
from factloom.text.subjects import searched_text, vector_key

Searched = PassageRow | EntityRow | ReportRow


class VectorMaker:
    """Keeps what it has embedded until it is committed, so that a commit made afresh embeds nothing twice.

    If it `may_wait`, an embedder that is down is noted in `outage`, and its texts are left for a later commit.
    """

    def __init__(self, embedder: Embedder, progress: Progress, may_wait: bool) -> None:
        self.embedder = embedder
        self.outage: ModelError | None = None
        self._may_wait = may_wait
        self._progress = progress
        self._made: dict[str, VectorRow] = {}

    def load(self) -> None:
        with self._noting_an_outage():
            self._progress.delegate(self.embedder).load()

    def prepare(self, snapshot: Snapshot, rows: Iterable[Searched]) -> list[VectorRow]:
        texts = set(map(searched_text, rows))
        missing = texts - stored_vectors(snapshot, self.embedder.name, texts).keys()
        if (unmade := sorted(missing - self._made.keys())) and not self.outage:
            self._progress.begin("Embedding", sum(map(len, unmade)))
            with self._noting_an_outage():
                embedder = self._progress.delegate(self.embedder)
                vectors = embedder.embed(unmade, lambda done: self._progress.advance(sum(map(len, done))))
                for text, vector in zip(unmade, vectors, strict=True):
                    self._made[text] = VectorRow(vector_key(self.embedder.name, text), vector.astype("<f4").tobytes())
        return [self._made[text] for text in missing if text in self._made]

    def add_passages_to(self, draft: Draft) -> None:
        new = [row for row, _, is_live in draft.pending(PASSAGES) if is_live]
        self.add_to(draft, [*new, *unembedded_passages(draft)])
        since = draft.recall(PROGRESS, UNEMBEDDED, draft.commit if new else None)
        draft.remember(PROGRESS, UNEMBEDDED, since if self.outage else None)

    def add_to(self, draft: Draft, rows: Iterable[Searched]) -> None:
        draft.replace(VECTORS, [], self.prepare(draft, rows))

    def forget(self) -> None:
        self._made.clear()

    @contextmanager
    def _noting_an_outage(self) -> Iterator[None]:
        try:
            yield
        except ModelError as error:
            if not self._may_wait:
                raise
            self.outage = error


def unembedded_passages(snapshot: Snapshot) -> list[PassageRow]:
    since = snapshot.recall(PROGRESS, UNEMBEDDED)
    return [row for row, _, is_live in snapshot.events(PASSAGES, since - 1) if is_live] if since else []
