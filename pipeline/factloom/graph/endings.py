"""`replace`: a direct write that ends its subject's earlier facts on a relation."""

from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterable, Iterator

from factloom.core.ontology import Ontology
from factloom.core.periods import period_of
from factloom.core.records import EvidenceRow, FactRow, grouped

_INVERSE = " inverse"
_LENGTHS_OF_DATES = (4, 7, 10)


def ending_slot(entity: str, relation: str, *, is_inverse: bool) -> str:
    """Where an ending is filed. Unlike a fact's id, it holds a space."""
    return f"{entity} {relation}{_INVERSE * is_inverse}"


def slots_ending(row: EvidenceRow | FactRow, ontology: Ontology) -> list[str]:
    """The slots whose endings can end this."""
    slots = [ending_slot(row.subject, row.relation, is_inverse=False)]
    if not row.value_type:
        slots.append(ending_slot(row.object, row.relation, is_inverse=not ontology.relation(row.relation).symmetric))
    return slots


def entity_of_slot(slot: str) -> str:
    return slot.partition(" ")[0]


def write_order(row: EvidenceRow) -> int:
    """What a document says counts as written before any write."""
    return period_of(row.stated).start if row.written and row.stated else -1


class Endings:
    """`triple_of` tells what a row asserts. An ending spares what its own statement asserts."""

    def __init__(self, rows: Iterable[EvidenceRow], triple_of: Callable[[EvidenceRow], Hashable]) -> None:
        self._triple_of = triple_of
        ordered = sorted(rows, key=lambda row: (period_of(row.valid_from or ""), write_order(row)))
        self._by_slot = grouped(ordered, lambda row: row.ends)
        self._by_start = grouped(ordered, lambda row: (row.ends, row.valid_from))

    def __bool__(self) -> bool:
        return bool(self._by_slot)

    def first(self, slots: Iterable[str], triple: Hashable, held: str | None, order: int) -> EvidenceRow | None:
        """The first to end a triple that last held at `held`. Where their times overlap, the later write wins."""

        def ends_it(row: EvidenceRow) -> bool:
            is_later = held is None or period_of(held).precedes(period_of(row.valid_from or ""))
            return (is_later or write_order(row) > order) and self._triple_of(row) != triple

        found = (next(filter(ends_it, self._not_before(slot, held)), None) for slot in slots)
        return min(filter(None, found), key=lambda row: (period_of(row.valid_from or ""), row.document), default=None)

    def _not_before(self, slot: str, held: str | None) -> Iterator[EvidenceRow]:
        rows, first = self._by_slot.get(slot, []), 0
        if held and rows:
            for length in _LENGTHS_OF_DATES:
                yield from reversed(self._by_start.get((slot, held[:length]), []))
            first = bisect_left(rows, period_of(held).start, key=lambda row: period_of(row.valid_from or "").start)
        yield from (rows[at] for at in range(first, len(rows)))
