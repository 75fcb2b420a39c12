"""Candidates for a search: LanceDB proposes them, and rows that it has not caught up with are scanned."""

from collections.abc import Collection, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import lru_cache
from typing import Any

from factloom.models.embedder import Embedder, Vector
from factloom.query.view import View
from factloom.store.lance import Lance, LanceFault, Mark
from factloom.store.tables import ENTITIES, PASSAGES, Row, Table
from factloom.store.vectors import stored_vectors
from factloom.text.subjects import searched_text
from factloom.text.terms import terms

_WIDENING = 4
_LAG_WORTH_A_WARNING = 2_000
_threads = ThreadPoolExecutor(4, "factloom-search")


class Candidates:
    def __init__(self, view: View, lance: Lance, embedder: Embedder) -> None:
        self.view = view
        self.embedder = embedder
        self._lance = lance
        self._marks = lance.marks(view.head)
        self._lagging: dict[Table[Any], list[Any]] = {}
        self._started: dict[object, Future[list[str]]] = {}

    def expect(self, table: Table[Row], wanted: Vector | dict[str, float], count: int) -> None:
        """Have LanceDB start on a search that will be asked for. It needs no turn of the interpreter for that."""
        if self._marks.get(table.name, Mark()).rows and len(wanted):
            self._started[_key(table, wanted, count)] = _threads.submit(self._search, table, wanted, count)

    def nearest(self, table: Table[Row], vector: Vector, count: int) -> list[Row]:
        """At least the `count` nearest rows that pass the filters, in no order."""
        proposed = self._propose(table, vector, count)
        lagging = self.vectors(self._lag(table))
        return [*proposed, *sorted(lagging, key=lambda row: -float(lagging[row] @ vector))[:count]]

    def matching(self, table: Table[Row], weights: dict[str, float], count: int, *, every: bool = False) -> list[Row]:
        """At least the `count` best rows that hold any of the weighted terms, or every one, in no order."""
        if not weights:
            return []
        proposed = self._propose(table, weights, count, every)
        scores = {}
        for row in self._lag(table):
            held = weights.keys() & _terms_of(row)
            if len(held) >= (len(weights) if every else 1):
                scores[row] = sum(weights[term] for term in sorted(held))
        return [*proposed, *sorted(scores, key=lambda row: -scores[row])[: count * _WIDENING]]

    def vectors(self, rows: Collection[Any]) -> dict[Any, Vector]:
        texts = {row: searched_text(row) for row in rows}
        stored = stored_vectors(self.view.head, self.embedder.name, type(next(iter(texts), None)), texts.values())
        return {row: stored[text] for row, text in texts.items() if text in stored}

    def _propose(
        self, table: Table[Row], wanted: Vector | dict[str, float], count: int, every: bool = False
    ) -> list[Row]:
        """Ask for more until enough are live at the reader's commit and pass the filters."""
        limit = count
        while self._marks.get(table.name, Mark()).rows:
            try:
                started = None if every else self._started.pop(_key(table, wanted, limit), None)
                ids = started.result() if started else self._search(table, wanted, limit, every)
            except LanceFault:
                self._marks, self._lagging = {}, {}
                self.view.warnings.append(
                    "the search index cannot be read, so rows were scanned; `factloom rebuild` mends it"
                )
                break
            kept = self._keep(table, list(self.view.snapshot.get(table, ids).values()))
            if len(kept) >= count or len(ids) < limit:
                return kept
            limit *= _WIDENING
        return []

    def _search(
        self, table: Table[Row], wanted: Vector | dict[str, float], limit: int, every: bool = False
    ) -> list[str]:
        if isinstance(wanted, dict):
            return self._lance.matching(table, list(wanted), limit, every=every)
        return self._lance.nearest(table, wanted, limit)

    def _lag(self, table: Table[Row]) -> list[Row]:
        if table not in self._lagging:
            since = self._marks.get(table.name, Mark()).commit
            changes = self.view.snapshot.changes(table, since) if since < self.view.snapshot.commit else []
            self._lagging[table] = self._keep(table, [new for _, new in changes if new])
            if table is PASSAGES and len(changes) > _LAG_WORTH_A_WARNING:
                self.view.warnings.append(
                    "the search index is behind or missing, which slows search; the next ingest mends it"
                )
        return self._lagging[table]

    def _keep(self, table: Table[Any], rows: Sequence[Any]) -> list[Any]:
        if table is PASSAGES:
            return self.view.keep_passages(rows)
        return self.view.keep_entities(rows) if table is ENTITIES else list(rows)


@lru_cache(maxsize=_LAG_WORTH_A_WARNING)
def _terms_of(row: Any) -> frozenset[str]:
    return frozenset(terms(searched_text(row)))


def _key(table: Table[Any], wanted: Vector | dict[str, float], limit: int) -> object:
    return table, tuple(wanted) if isinstance(wanted, dict) else wanted.tobytes(), limit
