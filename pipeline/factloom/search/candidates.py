"""Candidates for a search.

Passages are ranked from the segments' arrays. LanceDB proposes all else: entities, reports, the best of very many
passages, and those of a commit that has no segments. Rows that it has not caught up with are scanned.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from concurrent.futures import Future
from copy import copy
from functools import partial
from typing import Any, TypeVar, cast

import numpy as np

from factloom.core.caches import cached_property, shared_cache
from factloom.core.records import EntityRow, PassageRow, ReportRow
from factloom.models.embedder import Embedder, Vector
from factloom.query.view import View
from factloom.search.reading import Statistics, read
from factloom.store.lance import Lance, LanceFault, Mark
from factloom.store.passage_arrays import Array, PassageArrays, derive_arrays, joined
from factloom.store.segments import Segments, texts_of
from factloom.text.subjects import embedded_text, searched_terms, vector_key

T = TypeVar("T")
Row = TypeVar("Row", bound=PassageRow | EntityRow | ReportRow)

_WIDENING = 4
_LAG_WORTH_A_WARNING = 2_000
# Vectors with up to this many numbers in all are scanned sooner than LanceDB answers from its index.
_MOST_NUMBERS_SCANNED = 16_000_000
# Ranking by terms visits every passage that holds one, and LanceDB skips most of those.
_MOST_PASSAGES_RANKED = 500_000


class Candidates:
    def __init__(self, view: View, lance: Lance, embedder: Embedder) -> None:
        self.view = view
        self.embedder = embedder
        self._lance = lance
        self._marks = lance.marks(view.head.snapshot)
        self._lagging: dict[type, list[Any]] = {}
        self._started: dict[object, Future[list[str]]] = {}
        self._narrow: Callable[[list[PassageRow]], list[PassageRow]] | None = None
        # The passages that the filters have taken some statements' terms from.
        self._reworded: dict[str, PassageRow] = {}

    def narrowed(self, keep: Callable[[list[PassageRow]], list[PassageRow]] | None) -> "Candidates":
        """With one more filter on passages, which holds for one question and not for the whole read."""
        other = copy(self)
        other._narrow, other._lagging, other._started, other._reworded = keep, {}, {}, {}
        return other

    def at_any_time(self) -> "Candidates":
        """Under every filter of the read but `at`."""
        if self.view.at is None:
            return self
        other = self.narrowed(None)
        other.view = copy(self.view)
        other.view.at, other.view.with_versions = None, False
        return other

    def keep_passages(self, passages: Collection[PassageRow]) -> list[PassageRow]:
        kept = self.view.keep_passages(passages)
        if self.view.filters_facts:
            stored = set(passages)
            self._reworded |= {row.id: row for row in kept if row not in stored}
        return self._narrow(kept) if self._narrow else kept

    def keep_ids(self, ids: Sequence[str]) -> list[str]:
        """Of passages that are live. A row is read only where its arrays do not show that it passes."""
        doubtful = ids
        if self._segments and not self._narrow and self.view.filters_by_time_alone:
            doubtful = []
            for segment, at in self._segments.locate(ids):
                is_doubtful = segment.arrays.is_version[at] | (segment.arrays.is_dated[at] & bool(self.view.at))
                doubtful += texts_of(segment.arrays.ids[at[is_doubtful]])
        kept = self.keep_passages(self.view.repo.passages.find(id=doubtful)) if doubtful else ()
        left_out = set(doubtful).difference(row.id for row in kept)
        return [id for id in ids if id not in left_out]

    def passages(self, ids: Collection[str]) -> list[PassageRow]:
        """The rows of passages that were kept, in the same order."""
        rows = self.view.repo.passages.get(ids) | self._reworded
        return [rows[id] for id in ids]

    def arrays(self, ids: Sequence[str], size: int) -> tuple[PassageArrays, Vector]:
        """The arrays of passages that were kept, and their vectors of this size, in the order of their sorted ids."""
        head, name, segments = self.view.head, self.embedder.name, self._segments
        derived = [id for id in ids if not segments or id in self._reworded]
        located = segments.locate([id for id in ids if id not in self._reworded]) if segments else []
        parts = [segment.take(at) for segment, at in located]
        if derived:
            parts.append(derive_arrays(self.view.repo.snapshot, name, self.passages(derived)))
        arrays = joined(parts)
        if self._is_scanned(size) and not derived:
            vectors = np.concatenate([segment.vectors(head.snapshot, name, size)[0][at] for segment, at in located])
            return arrays, vectors[np.concatenate([part.ids for part in parts]).argsort()]
        stored, unembedded = (
            head.passage_vectors(name, keys := texts_of(arrays.vector_keys)),
            np.zeros(size, np.float32),
        )
        return arrays, np.array([stored.get(key, unembedded) for key in keys])

    def through(self, view: View) -> "Candidates":
        """The same index under other filters."""
        return Candidates(view, self._lance, self.embedder)

    def expect(self, kind: type[Row], wanted: Vector | dict[str, float], count: int) -> None:
        """Have LanceDB start on a search that will be asked for. It needs no turn of the interpreter for that."""
        is_for_arrays = self._is_ranked if isinstance(wanted, dict) else self._is_scanned(len(wanted))
        if self._mark(kind).rows and len(wanted) and not (kind is PassageRow and is_for_arrays):
            self._started[_key(kind, wanted, count)] = self._lance.in_background(self._search, kind, wanted, count)

    def best_by_terms(self, weights: dict[str, float], count: int, *, every: bool = False) -> dict[str, float]:
        """The ids of the best passages that hold any of the weighted terms, or every one, with their BM25."""
        if not (weights and self._segments and self._is_ranked):
            rows = self.matching(PassageRow, weights, count, every=every)
            return highest({row.id: self._statistics.bm25(read(row), weights) for row in rows}, count)

        def rescored(id: str, score: float) -> float:
            if id not in self._reworded:
                return score
            reading = read(self._reworded[id])
            is_found = len(reading.terms.keys() & weights) >= (len(weights) if every else 1)
            return self._statistics.bm25(reading, weights) if is_found else -np.inf

        return self._best(self._segments.by_terms(weights, self._statistics.saturated, every=every), count, rescored)

    def best_by_vectors(self, vectors: Vector, counts: Iterable[int]) -> list[dict[str, float]]:
        """For each vector, the ids of that many of the nearest passages, with their cosines."""
        if self._segments and self._is_scanned(vectors.shape[1]):
            cosines = self._segments.by_vectors(self.view.head.snapshot, self.embedder.name, vectors)
            return list(map(self._best, cosines, counts))
        found = []
        for vector, count in zip(vectors, counts, strict=True):
            keys = self._nearest_passages(vector, count)
            stored = self.view.head.passage_vectors(self.embedder.name, keys.values())
            found.append(highest({id: float(stored[key] @ vector) for id, key in keys.items() if key in stored}, count))
        return found

    def nearest(self, kind: type[Row], vector: Vector, count: int) -> list[Row]:
        """At least the `count` nearest rows that pass the filters, in no order."""
        proposed = self._propose(kind, vector, count, partial(self._kept_rows, kind))
        return [*proposed, *self._nearest_lagging(kind, vector, count)]

    def matching(self, kind: type[Row], weights: dict[str, float], count: int, *, every: bool = False) -> list[Row]:
        """At least the `count` best rows that hold any of the weighted terms, or every one, in no order."""
        if not weights:
            return []
        if kind is PassageRow and self._is_ranked:
            return cast(list[Row], self.passages(self.best_by_terms(weights, count, every=every)))

        def still_matching(ids: list[str]) -> list[Any]:
            # LanceDB still has the terms of statements that were since retracted, or that are filtered out.
            rows = self._kept_rows(kind, ids)
            return [row for row in rows if kind is not PassageRow or not read(row).terms.keys().isdisjoint(weights)]

        proposed = self._propose(kind, weights, count, still_matching, every)
        scores = {}
        for row in self._lag(kind):
            held = weights.keys() & _terms_of(row)
            if len(held) >= (len(weights) if every else 1):
                scores[row] = sum(weights[term] for term in sorted(held))
        return [*proposed, *sorted(scores, key=lambda row: -scores[row])[: count * _WIDENING]]

    def vectors(self, rows: Collection[Any]) -> dict[Any, Vector]:
        texts = {row: embedded_text(row) for row in rows}
        stored = self.view.head.vectors(self.embedder.name, type(next(iter(texts), None)), texts.values())
        return {row: stored[text] for row, text in texts.items() if text in stored}

    @cached_property
    def _segments(self) -> Segments | None:
        try:
            return self._lance.segments(self.view.head.snapshot, self.view.repo.commit)
        except LanceFault:
            self.view.warnings.append("part of the search index cannot be read, which slows search; an ingest mends it")
            return None

    @cached_property
    def _statistics(self) -> Statistics:
        return Statistics(self.view.repo)

    @property
    def _is_ranked(self) -> bool:
        return bool(self._segments) and self._statistics.passages <= _MOST_PASSAGES_RANKED

    def _is_scanned(self, size: int) -> bool:
        return bool(self._segments) and self._statistics.passages * size <= _MOST_NUMBERS_SCANNED

    def _best(
        self, scores: list[Array], count: int, rescored: Callable[[str, float], float] = lambda id, score: score
    ) -> dict[str, float]:
        """Look further down until enough pass the filters."""
        assert self._segments
        kept: dict[str, float] = {}
        checked, limit = 0, count
        while True:
            best = self._segments.best(scores, limit)
            passing = self.keep_ids(list(best)[checked:])
            kept |= {id: score for id in passing if (score := rescored(id, best[id])) > -np.inf}
            if len(kept) >= count or len(best) < limit:
                return highest(kept, count)
            checked, limit = limit, limit * _WIDENING

    def _nearest_passages(self, vector: Vector, count: int) -> dict[str, str]:
        """The keys of their vectors, by their ids. The segments have those, which saves reading the rows."""
        segments, keys = self._segments, dict[str, str]()
        if segments:

            def kept(ids: list[str]) -> list[tuple[str, str]]:
                live = segments.vector_keys(ids)
                return [(id, live[id]) for id in self.keep_ids(list(live))]

            keys.update(self._propose(PassageRow, vector, count, kept))
        rows = (self._nearest_lagging if segments else self.nearest)(PassageRow, vector, count)
        return keys | {row.id: vector_key(self.embedder.name, embedded_text(row)) for row in rows}

    def _nearest_lagging(self, kind: type[Row], vector: Vector, count: int) -> list[Row]:
        lagging = self.vectors(self._lag(kind))
        return sorted(lagging, key=lambda row: -float(lagging[row] @ vector))[:count]

    def _kept_rows(self, kind: type[Row], ids: list[str]) -> list[Row]:
        return self._keep(kind, list(self.view.repo.searched[kind].get(ids).values()))

    def _propose(
        self,
        kind: type[Row],
        wanted: Vector | dict[str, float],
        count: int,
        keep: Callable[[list[str]], list[T]],
        every: bool = False,
    ) -> list[T]:
        """Ask for more until enough are live at the reader's commit and pass the filters."""
        limit = count
        while self._mark(kind).rows:
            try:
                started = None if every else self._started.pop(_key(kind, wanted, limit), None)
                ids = started.result() if started else self._search(kind, wanted, limit, every)
            except LanceFault:
                self._marks, self._lagging = {}, {}
                self.view.warnings.append(
                    "the search index cannot be read, so rows were scanned; `factloom rebuild` mends it"
                )
                break
            kept = keep(ids)
            if len(kept) >= count or len(ids) < limit:
                return kept
            limit *= _WIDENING
        return []

    def _search(self, kind: type[Row], wanted: Vector | dict[str, float], limit: int, every: bool = False) -> list[str]:
        table = self.view.repo.searched[kind].table
        if isinstance(wanted, dict):
            return self._lance.matching(table, list(wanted), limit, every=every)
        return self._lance.nearest(table, wanted, limit)

    def _mark(self, kind: type) -> Mark:
        return self._marks.get(self.view.repo.searched[kind].table.name, Mark())

    def _lag(self, kind: type[Row]) -> list[Row]:
        if kind not in self._lagging:
            since = self._mark(kind).commit
            changes = self.view.repo.searched[kind].changes(since) if since < self.view.repo.commit else []
            self._lagging[kind] = self._keep(kind, [new for _, new in changes if new])
            if kind is PassageRow and len(changes) > _LAG_WORTH_A_WARNING:
                self.view.warnings.append(
                    "the search index is behind or missing, which slows search; the next ingest mends it"
                )
        return self._lagging[kind]

    def _keep(self, kind: type, rows: Sequence[Any]) -> list[Any]:
        if kind is PassageRow:
            return self.keep_passages(rows)
        return self.view.keep_entities(rows) if kind is EntityRow else list(rows)


def highest(scores: dict[str, float], count: int) -> dict[str, float]:
    """In order. Ids break ties."""
    return {id: scores[id] for id in sorted(sorted(scores), key=scores.__getitem__, reverse=True)[:count]}


@shared_cache(_LAG_WORTH_A_WARNING)
def _terms_of(row: Any) -> frozenset[str]:
    return frozenset(searched_terms(row))


def _key(kind: type, wanted: Vector | dict[str, float], limit: int) -> object:
    return kind, tuple(wanted) if isinstance(wanted, dict) else wanted.tobytes(), limit
