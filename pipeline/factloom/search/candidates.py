"""Candidates for a search: LanceDB proposes them, and rows that it has not caught up with are scanned."""

from collections.abc import Callable, Collection, Sequence
from concurrent.futures import Future
from copy import copy
from typing import Any, TypeVar

from factloom.core.caches import shared_cache
from factloom.core.records import EntityRow, PassageRow, ReportRow
from factloom.models.embedder import Embedder, Vector
from factloom.query.view import View
from factloom.search.reading import read
from factloom.store.lance import Lance, LanceFault, Mark
from factloom.text.subjects import embedded_text, searched_terms

Row = TypeVar("Row", bound=PassageRow | EntityRow | ReportRow)

_WIDENING = 4
_LAG_WORTH_A_WARNING = 2_000


class Candidates:
    def __init__(self, view: View, lance: Lance, embedder: Embedder) -> None:
        self.view = view
        self.embedder = embedder
        self._lance = lance
        self._marks = lance.marks(view.head.snapshot)
        self._lagging: dict[type, list[Any]] = {}
        self._started: dict[object, Future[list[str]]] = {}
        self._narrow: Callable[[list[PassageRow]], list[PassageRow]] = list

    def narrowed(self, keep: Callable[[list[PassageRow]], list[PassageRow]]) -> "Candidates":
        """With one more filter on passages, which holds for one question and not for the whole read."""
        other = copy(self)
        other._narrow, other._lagging, other._started = keep, {}, {}
        return other

    def at_any_time(self) -> "Candidates":
        """Under every filter of the read but `at`."""
        if self.view.at is None:
            return self
        other = self.narrowed(list)
        other.view = copy(self.view)
        other.view.at, other.view.with_versions = None, False
        return other

    def keep_passages(self, passages: Collection[PassageRow]) -> list[PassageRow]:
        return self._narrow(self.view.keep_passages(passages))

    def through(self, view: View) -> "Candidates":
        """The same index under other filters."""
        return Candidates(view, self._lance, self.embedder)

    def expect(self, kind: type[Row], wanted: Vector | dict[str, float], count: int) -> None:
        """Have LanceDB start on a search that will be asked for. It needs no turn of the interpreter for that."""
        if self._mark(kind).rows and len(wanted):
            self._started[_key(kind, wanted, count)] = self._lance.in_background(self._search, kind, wanted, count)

    def nearest(self, kind: type[Row], vector: Vector, count: int) -> list[Row]:
        """At least the `count` nearest rows that pass the filters, in no order."""
        proposed = self._propose(kind, vector, count)
        lagging = self.vectors(self._lag(kind))
        return [*proposed, *sorted(lagging, key=lambda row: -float(lagging[row] @ vector))[:count]]

    def matching(self, kind: type[Row], weights: dict[str, float], count: int, *, every: bool = False) -> list[Row]:
        """At least the `count` best rows that hold any of the weighted terms, or every one, in no order."""
        if not weights:
            return []
        proposed = self._propose(kind, weights, count, every)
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

    def _propose(
        self, kind: type[Row], wanted: Vector | dict[str, float], count: int, every: bool = False
    ) -> list[Row]:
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
            kept = self._keep(kind, list(self.view.repo.searched[kind].get(ids).values()))
            if kind is PassageRow and isinstance(wanted, dict):
                # LanceDB still has the terms of statements that were since retracted, or that are filtered out.
                kept = [row for row in kept if not read(row).terms.keys().isdisjoint(wanted)]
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


@shared_cache(_LAG_WORTH_A_WARNING)
def _terms_of(row: Any) -> frozenset[str]:
    return frozenset(searched_terms(row))


def _key(kind: type, wanted: Vector | dict[str, float], limit: int) -> object:
    return kind, tuple(wanted) if isinstance(wanted, dict) else wanted.tobytes(), limit
