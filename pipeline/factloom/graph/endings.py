"""Where facts meet: the slots that rivals compete for, and those under which endings are filed."""

from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterable, Iterator

from factloom.core.periods import period_of
from factloom.core.records import HOLDING_KINDS, EvidenceRow, FactRow, digest, grouped
from factloom.graph.relations import Vocabulary
from factloom.text.terms import fold

_INVERSE = " inverse"
_PAIR = " ="
_LENGTHS_OF_DATES = (4, 7, 10)

# An entity and a relation on which it has one fact at a time.
Slot = tuple[str, str]


def ending_slot(entity: str, relation: str, *, is_inverse: bool) -> str:
    """Where the ending of a write with `replace` is filed. Unlike a fact's id, it holds a space."""
    return f"{entity} {relation}{_INVERSE * is_inverse}"


def pair_slot(row: EvidenceRow | FactRow, vocabulary: Vocabulary) -> str:
    """Where the events, denials and opposites that end this very triple are filed."""
    subject, *rest = triple_of(row, vocabulary)[:3]
    return f"{subject}{_PAIR}{digest(*rest, length=16)}"


def is_pair_slot(slot: str) -> bool:
    return _PAIR in slot


def slots_ending(row: EvidenceRow | FactRow, vocabulary: Vocabulary) -> list[str]:
    """The slots whose endings can end this."""
    slots = [ending_slot(row.subject, row.relation, is_inverse=False), pair_slot(row, vocabulary)]
    if not row.value_type:
        is_inverse = not vocabulary.behaviour(row.relation).symmetric
        slots.append(ending_slot(row.object, row.relation, is_inverse=is_inverse))
    return slots


def exclusive_slots(row: EvidenceRow | FactRow, vocabulary: Vocabulary) -> list[Slot]:
    behaviour = vocabulary.behaviour(row.relation)
    side = behaviour.one_at_a_time or ("subject" if behaviour.has_interims else None)
    if side is None or _apart(row):
        return []
    slots = {"object": (row.subject, row.relation)}
    if not row.value_type:
        if behaviour.symmetric:
            return [(end, row.relation) for end in {row.subject, row.object}]
        slots["subject"] = row.object, row.relation + _INVERSE
    return [slot for name, slot in slots.items() if side in (name, "both")]


def triple_of(row: EvidenceRow | FactRow, vocabulary: Vocabulary) -> tuple[str, str, str, str, str]:
    """What statements must share to agree: ends, relation, type of value or instance, and a kind that cannot hold."""
    if row.value_type:
        return row.subject, row.relation, fold(row.object), row.value_type, _apart(row)
    ends = [row.subject, row.object]
    subject, target = sorted(ends) if vocabulary.behaviour(row.relation).symmetric else ends
    return subject, row.relation, target, row.instance, _apart(row)


def _apart(row: EvidenceRow | FactRow) -> str:
    return "" if row.kind in HOLDING_KINDS else row.kind


def is_past(row: EvidenceRow) -> bool:
    return row.ended or bool(row.valid_to and not row.valid_from)


def entity_of_slot(slot: str) -> str:
    return slot.partition(" ")[0]


def write_order(row: EvidenceRow) -> int:
    """What a document says counts as written before any write."""
    return period_of(row.stated).start if row.written and row.stated else -1


class Endings:
    """The endings of writes with `replace`. `triple_of` tells what a row asserts. Each spares its own statement."""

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
