"""Embed the texts that have no vector yet."""

import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from factloom.core.records import EntityRow, PassageRow, ReportRow, VectorRow, grouped, in_parts
from factloom.errors import ModelError, VectorSizeError
from factloom.models.embedder import Embedder, OnDone, Vector, normalized
from factloom.models.sized import SizedEmbedder
from factloom.repository.context import Context
from factloom.repository.tables import Draft, Repository
from factloom.store.lance import UNEMBEDDED
from factloom.store.vectors import packed
from factloom.text.subjects import embedded_text, vector_key

Searched = PassageRow | EntityRow | ReportRow

_TEXTS_AHEAD_AT_ONCE = 512


class VectorMaker:
    """Keeps what it has embedded until it is committed, so that a commit made afresh embeds nothing twice.

    With `fall_back`, an embedder that is down is noted in `outage`, and its texts are left for a later commit.
    """

    def __init__(self, embedder: Embedder, context: Context, forget_cached: Callable[[], None]) -> None:
        self.embedder, self._forget_cached = embedder, forget_cached
        self._size: int | None = None
        self.outage: ModelError | None = None
        self._progress, self._executor, self._may_wait = context.progress, context.executor, context.settings.fall_back
        self._made: dict[str, Vector] = {}
        self._handed_out: set[str] = set()
        self._ahead: list[threading.Thread] = []
        self._is_wanted_now = threading.Event()
        self._failures: list[BaseException] = []

    def load(self) -> None:
        with self._noting_an_outage():
            self._executor.delegate(self.embedder).load()

    def start(self, repo: Repository, rows: Iterable[Searched]) -> None:
        """Embed in the background, while the caller does other work or waits for a model."""
        self._stop()
        texts = sorted({text for found in self._missing(repo, rows).values() for text in found} - self._made.keys())

        def embed_ahead() -> None:
            try:
                for part in in_parts(texts, _TEXTS_AHEAD_AT_ONCE):
                    if not self._is_wanted_now.is_set():
                        self._make(part, lambda done: None)
            except Exception as error:  # Raised again in the thread that asks for the vectors.
                self._failures.append(error)

        if texts:
            self._size = repo.vector_size(self.embedder.name) or self._size
            self._ahead.append(thread := threading.Thread(target=embed_ahead, daemon=True))
            thread.start()

    def _stop(self) -> None:
        self._is_wanted_now.set()
        while self._ahead:
            self._ahead.pop().join()
        self._is_wanted_now.clear()

    def prepare(self, repo: Repository, rows: Iterable[Searched]) -> dict[type, list[VectorRow]]:
        missing = self._missing(repo, rows)
        wanted = {text for texts in missing.values() for text in texts}
        if any(text not in self._made for text in wanted):
            self._progress.begin("Embedding", 0)
            self._stop()
            if self._failures:
                error, self._failures = self._failures[0], []
                raise error
            self._size = repo.vector_size(self.embedder.name) or self._size
            unmade = sorted(wanted - self._made.keys())
            self._progress.begin("Embedding", sum(map(len, unmade)))
            self._make(unmade, lambda done: self._progress.advance(sum(map(len, done))))
        self._handed_out |= wanted
        return {
            kind: [self._row(text, self._made[text], kind) for text in texts if text in self._made]
            for kind, texts in missing.items()
        }

    def lacking(self, repo: Repository, rows: Iterable[Searched], kind: type) -> set[str]:
        """The texts of these rows that have no stored vector."""
        return set(self._missing(repo, rows).get(kind, ()))

    def add_to(self, draft: Draft, rows: Iterable[Searched]) -> None:
        for kind, vectors in self.prepare(draft, rows).items():
            draft.add_vectors(self.embedder.name, kind, vectors)

    def add_reports_to(self, draft: Draft, reports: Collection[ReportRow]) -> None:
        """One that is made of quotations takes the mean of the quoted passages' vectors, which costs no embedding."""
        missing = self.lacking(draft, reports, ReportRow)
        quoted = {text: row for row in reports if not row.model and (text := embedded_text(row)) in missing}
        evidence = grouped(
            draft.evidence.find(fact=(id for row in quoted.values() for id in row.facts)), lambda e: e.fact
        )
        passages = draft.passages.get(rows[0].passage for rows in evidence.values())
        stored = draft.vectors(self.embedder.name, PassageRow, list(map(embedded_text, passages.values())))
        means = []
        for text, report in quoted.items():
            sources = (embedded_text(passages[evidence[id][0].passage]) for id in report.facts if id in evidence)
            if found := [stored[source] for source in sources if source in stored]:
                means.append(self._row(text, normalized(np.mean(found, axis=0)), ReportRow))
        draft.add_vectors(self.embedder.name, ReportRow, means)
        self.add_to(draft, reports)

    def add_passages_to(self, draft: Draft, may_embed: bool) -> None:
        """The commit since which some have no vector is noted, and a later one makes up for it."""
        rows = [*draft.passages.added(), *unembedded_passages(draft)]
        self.add_to(draft, (row for row in rows if may_embed or embedded_text(row) in self._made))
        is_lacking = (self.outage or not may_embed) and any(self._missing(draft, rows).values())
        draft.progress.remember(UNEMBEDDED, draft.progress.recall(UNEMBEDDED, draft.commit) if is_lacking else None)

    def forget_committed(self) -> None:
        while self._handed_out:
            self._made.pop(self._handed_out.pop(), None)

    def give_up(self) -> None:
        """Start no more in the background. A call in flight is not waited for, as it may hang."""
        self._is_wanted_now.set()

    def _missing(self, repo: Repository, rows: Iterable[Searched]) -> dict[type, Collection[str]]:
        missing: dict[type, Collection[str]] = {}
        for kind, found in grouped(rows, type).items():
            texts = {vector_key(self.embedder.name, text): text for text in map(embedded_text, found)}
            missing[kind] = [texts[key] for key in texts.keys() - repo.vector_keys(self.embedder.name, kind, texts)]
        return missing

    def _make(self, texts: Sequence[str], on_done: OnDone) -> None:
        if (unmade := [text for text in texts if text not in self._made]) and not self.outage:
            with self._noting_an_outage():
                vectors = SizedEmbedder(self._executor.delegate(self.embedder), self._size).embed(unmade, on_done)
                self._size = vectors.shape[1]
                self._made.update(zip(unmade, vectors, strict=True))

    def _row(self, text: str, vector: Vector, kind: type) -> VectorRow:
        return VectorRow(vector_key(self.embedder.name, text), packed(vector, kind))

    @contextmanager
    def _noting_an_outage(self) -> Iterator[None]:
        try:
            yield
        except ModelError as error:
            if isinstance(error, VectorSizeError):
                # Or the next run would be given the same reply.
                self._forget_cached()
            if not self._may_wait:
                raise
            self.outage = error


def unembedded_passages(repo: Repository) -> list[PassageRow]:
    since = repo.progress.recall(UNEMBEDDED)
    return [row for row, _, is_live in repo.passages.events(since - 1) if is_live] if since else []
