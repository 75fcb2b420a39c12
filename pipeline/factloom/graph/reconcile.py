"""Merge the statements that agree into dated facts, and end each fact where a rival starts."""

import json
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from factloom.core.ontology import Ontology, Relation
from factloom.core.periods import ALWAYS, Period, period_of
from factloom.core.records import (
    NO_VALUE,
    STATE,
    EvidenceRow,
    FactRow,
    StatementRow,
    age_order,
    cover,
    grouped,
    mint_id,
)
from factloom.graph.endings import Endings, ending_slot, slots_ending, write_order
from factloom.text.terms import fold

Triple = tuple[str, str, str, str]
Slot = tuple[str, str]


class _Bound(NamedTuple):
    """`cause` is the document that the bound was inferred from."""

    text: str
    cause: str | None = None
    is_exclusive: bool = False

    @property
    def period(self) -> Period:
        return period_of(self.text)

    @property
    def stop(self) -> int:
        return self.period.start if self.is_exclusive else self.period.stop


@dataclass(eq=False)
class _Spell:
    """One unbroken time in which a triple held. `first` and `last` are the times that it is known to hold at."""

    members: list[EvidenceRow] = field(default_factory=list)
    first: _Bound | None = None
    last: _Bound | None = None
    start: _Bound | None = None
    end: _Bound | None = None
    last_write: int = -1

    @property
    def has_ended(self) -> bool:
        return self.end is not None or all(map(_is_past, self.members))


class _Rivals:
    """The statements that compete for each slot, in the order of time."""

    def __init__(self, triples: Mapping[Triple, Sequence[EvidenceRow]], endings: Endings, ontology: Ontology) -> None:
        self._endings, self._ontology = endings, ontology
        self.slots = {key: exclusive_slots(rows[0], ontology.relation(key[1])) for key, rows in triples.items()}
        self._starts: dict[Slot, list[tuple[Period, str, str, Triple]]] = defaultdict(list)
        for triple, rows in triples.items():
            for row in rows if self.slots[triple] else ():
                if (when := _when(row)) and not _is_past(row):
                    for slot in self.slots[triple]:
                        self._starts[slot].append((period_of(when), row.document, when, triple))
        for starts in self._starts.values():
            starts.sort()

    def first_after(self, triple: Triple, period: Period) -> _Bound | None:
        found = []
        for slot in self.slots[triple]:
            starts = self._starts[slot]
            later = range(bisect_left(starts, period.stop, key=lambda start: start[0].start), len(starts))
            found += next(([starts[at]] for at in later if starts[at][3] != triple), [])
        return _Bound(min(found)[2], min(found)[1], is_exclusive=True) if found else None

    def replacement(self, triple: Triple, spell: _Spell) -> _Bound | None:
        """Where a write with `replace` ends a spell. One that it replaces from its very start never held."""
        if not self._endings or (not spell.last and all(map(_is_past, spell.members))):
            return None
        slots = slots_ending(spell.members[0], self._ontology)
        row = self._endings.first(slots, triple, spell.last.text if spell.last else None, spell.last_write)
        if not row or not row.valid_from:
            return None
        times = [row.valid_from, *([spell.first.text] if spell.first else [])]
        return _Bound(max(times, key=lambda text: period_of(text).start), row.document, is_exclusive=True)


def as_evidence(
    statements: Iterable[StatementRow], entity_of: Mapping[str, str], stated: str | None, ontology: Ontology
) -> Iterator[EvidenceRow]:
    """One document's statements in the graph's terms. `entity_of` maps its names, as `cover` joins them, to ids."""
    for s in statements:
        # A property comes back under the very name that it was written with.
        is_verbatim = s.written and s.value_type
        relation, is_inverse = (
            (s.relation, False) if is_verbatim else ontology.canonical_relation(s.relation, s.value_type)
        )
        ends = [entity_of[cover(s.subject, s.subject_type)]]
        ends.append(s.object if s.value_type else entity_of[cover(s.object, s.object_type)])
        # Between two names of one entity, a statement says only that they are its names.
        if ends[0] != ends[1] or s.subject == s.object:
            subject, target = reversed(ends) if is_inverse else ends
            where = s.id, s.document, s.passage, s.start, s.end
            when = s.valid_from, s.valid_to, s.ended, stated, s.withdrawn
            row = EvidenceRow(*where, subject, relation, target, s.value_type, *when, "", s.written, s.properties)
            row = row._replace(wording=s.wording, kind=s.kind, inferred=s.inferred)
            if s.value_type != NO_VALUE:
                yield row
            if s.replace and s.valid_from:
                slot = ending_slot(
                    ends[0], relation, is_inverse=is_inverse and not ontology.relation(relation).symmetric
                )
                yield row._replace(statement=f"{s.id} ending", properties="", ends=slot)


def scope_of(row: EvidenceRow | FactRow, ontology: Ontology) -> list[Hashable]:
    """Statements that share one of these must be reconciled together: they agree, or compete for a slot."""
    return [triple_of(row, ontology), *exclusive_slots(row, ontology.relation(row.relation))]


def reconcile(evidence: Iterable[EvidenceRow], ontology: Ontology) -> list[tuple[FactRow, list[EvidenceRow]]]:
    """Each fact, still without an id, with its evidence."""
    ordered = sorted(evidence, key=lambda row: (row.document, row.statement))
    triples = grouped((row for row in ordered if not row.ends), lambda row: triple_of(row, ontology))
    endings = Endings((row for row in ordered if row.ends), lambda row: triple_of(row, ontology))
    rivals = _Rivals(triples, endings, ontology)
    spells = [(triple, spell) for triple, rows in triples.items() for spell in _spells(triple, rows, rivals)]

    predecessors: dict[tuple[Slot, str], list[str | None]] = defaultdict(list)
    for triple, spell in spells:
        successor = rivals.first_after(triple, spell.last.period) if spell.last else None
        spell.end = _end(spell, successor)
        if (replaced := rivals.replacement(triple, spell)) and (not spell.end or replaced.stop < spell.end.stop):
            spell.end = replaced
        if successor and spell.last and spell.end == successor:
            for slot in rivals.slots[triple]:
                predecessors[slot, successor.text].append(spell.last.cause)
    standing = Counter(slot for triple, spell in spells if not spell.has_ended for slot in rivals.slots[triple])

    facts = []
    for triple, spell in spells:
        if spell.first and not spell.start:
            causes = [cause for slot in rivals.slots[triple] for cause in predecessors[slot, spell.first.text]]
            if cause := min(filter(None, causes), default=None):
                spell.start = _Bound(spell.first.text, cause)
        is_contested = any(standing[slot] > 1 for slot in rivals.slots[triple])
        facts.append((_fact(spell, is_contested), spell.members))
    return facts


def triple_of(row: EvidenceRow | FactRow, ontology: Ontology) -> Triple:
    if row.value_type:
        return row.subject, row.relation, fold(row.object), row.value_type
    ends = [row.subject, row.object]
    subject, target = sorted(ends) if ontology.relation(row.relation).symmetric else ends
    return subject, row.relation, target, ""


def exclusive_slots(row: EvidenceRow | FactRow, relation: Relation) -> list[Slot]:
    if relation.one_at_a_time is None:
        return []
    slots = {"object": (row.subject, row.relation)}
    if not row.value_type:
        if relation.symmetric:
            return [(end, row.relation) for end in {row.subject, row.object}]
        slots["subject"] = row.object, f"{row.relation} inverse"
    return [slot for side, slot in slots.items() if relation.one_at_a_time in (side, "both")]


def _is_past(row: EvidenceRow) -> bool:
    return row.ended or bool(row.valid_to and not row.valid_from)


def _when(row: EvidenceRow) -> str | None:
    return row.valid_from or (None if _is_past(row) else row.stated)


def _own_end(row: EvidenceRow) -> _Bound | None:
    """The end that a statement gives, or the date by which a remark about the past had ended."""
    if row.valid_to:
        return _Bound(row.valid_to)
    if row.ended and row.stated and not (row.valid_from and period_of(row.stated).precedes(period_of(row.valid_from))):
        return _Bound(row.stated, row.document)
    return None


def _withdrawal(members: Sequence[EvidenceRow]) -> _Bound | None:
    """When the last document that said this was superseded by one that does not."""
    if any(row.withdrawn is None for row in members):
        return None
    ends = [_Bound(row.withdrawn, row.document, is_exclusive=True) for row in members if row.withdrawn]
    return max(ends, key=lambda end: (end.stop, end), default=None)


def _spells(triple: Triple, rows: Sequence[EvidenceRow], rivals: _Rivals) -> list[_Spell]:
    dated = sorted(
        ((_Bound(text, row.document), row) for row in rows if (text := _when(row))), key=lambda d: d[0].period
    )
    ends = sorted(filter(None, map(_own_end, rows)), key=lambda end: end.stop)
    spells: list[_Spell] = []
    for when, row in dated:
        cause = _break_before(when, spells[-1], ends, rivals, triple) if spells else None
        if cause or not spells:
            spells.append(_Spell(first=when, start=_Bound(when.text, cause) if cause else None))
        spells[-1].members.append(row)
        spells[-1].last = when
        spells[-1].last_write = max(spells[-1].last_write, write_order(row))
    for spell in spells:
        # The clock says only that a write held by then, so it starts nothing that held before.
        starting = [
            spell.members[0],
            *(row for row in spell.members if not row.written or row.valid_from != row.stated),
        ]
        if starts := [_Bound(row.valid_from) for row in starting if row.valid_from]:
            spell.start = _most_precise(starts, min(starts, key=lambda start: start.period))

    earlier: list[_Spell] = []
    remarks = [(end, row) for row in rows if not _when(row) and (end := _own_end(row))]
    for end, row in sorted(remarks, key=lambda remark: (bool(remark[0].cause), remark[0].period)):
        limit = end.period.start if end.cause else end.stop
        begun = [spell for spell in spells if spell.first and spell.first.period.start < limit]
        if not begun and not (earlier and (end.cause or _ends_with(earlier[-1], end))):
            earlier.append(_Spell())
        (begun or earlier)[-1].members.append(row)

    spells = earlier + spells
    if undated := [row for row in rows if not _when(row) and not _own_end(row)]:
        spells = spells or [_Spell()]
        spells[-1].members += undated
    return spells


def _break_before(when: _Bound, spell: _Spell, ends: Sequence[_Bound], rivals: _Rivals, triple: Triple) -> str | None:
    """The document that shows that the spell was over before this time, if one does."""
    assert spell.last
    for rival in (rivals.first_after(triple, spell.last.period), rivals.replacement(triple, spell)):
        if rival and rival.period.precedes(when.period):
            return rival.cause
    at = bisect_left(ends, spell.last.period.start + 1, key=lambda end: end.stop)
    own = [*ends[at : at + 1], _withdrawal(spell.members)]
    return next((end.cause or when.cause for end in own if end and end.stop <= when.period.start), None)


def _ends_with(spell: _Spell, end: _Bound) -> bool:
    return any(row.valid_to and period_of(row.valid_to).overlaps(end.period) for row in spell.members)


def _end(spell: _Spell, successor: _Bound | None) -> _Bound | None:
    own = list(filter(None, map(_own_end, spell.members)))
    if stated := [end for end in own if not end.cause]:
        return _most_precise(stated, max(stated, key=lambda end: (end.stop, end.text)))
    inferred = filter(None, [successor, _withdrawal(spell.members), *own])
    return min(inferred, key=lambda end: (end.stop, end != successor, end), default=None)


def _most_precise(bounds: Sequence[_Bound], outermost: _Bound) -> _Bound:
    agreeing = (bound for bound in bounds if bound.period.overlaps(outermost.period))
    return min(agreeing, key=lambda bound: (bound.period.stop - bound.period.start, bound.text))


def _fact(spell: _Spell, is_contested: bool) -> FactRow:
    row, start, end = max(spell.members, key=write_order), spell.start, spell.end
    stated = sorted((row.stated for row in spell.members if row.stated), key=period_of)
    return FactRow(
        id="",
        subject=row.subject,
        relation=row.relation,
        object=row.object,
        value_type=row.value_type,
        valid_from=start.text if start else None,
        valid_to=end.text if end else None,
        start_cause=start.cause if start else None,
        end_cause=end.cause if end else None,
        end_is_exclusive=bool(end and end.is_exclusive),
        status="ended" if spell.has_ended else "conflicting" if is_contested else "open",
        first_stated=stated[0] if stated else None,
        last_stated=stated[-1] if stated else None,
        support=len(spell.members),
        properties=merged_properties(spell.members),
        kind=row.kind or STATE,
    )


def merged_properties(evidence: Iterable[EvidenceRow]) -> str:
    """The latest write's word on each, where None takes one away."""
    written = sorted((row for row in evidence if row.properties), key=write_order)
    said = {name: value for row in written for name, value in json.loads(row.properties).items()}
    properties = {name: value for name, value in said.items() if value is not None}
    return json.dumps(properties, ensure_ascii=False) if properties else ""


def validity(fact: FactRow) -> Period:
    """All the time in which a fact may hold."""
    start = period_of(fact.valid_from).start if fact.valid_from else ALWAYS.start
    return Period(start, _Bound(fact.valid_to, None, fact.end_is_exclusive).stop if fact.valid_to else ALWAYS.stop)


def is_merely_past(fact: FactRow) -> bool:
    """Whether all that is known of its end is that it had come by the date of a remark, if even that."""
    return fact.status == "ended" and (not fact.valid_to or bool(fact.end_cause and not fact.end_is_exclusive))


def with_ids(
    facts: Sequence[tuple[FactRow, Sequence[EvidenceRow]]],
    earlier: Sequence[FactRow],
    fact_of_statement: Mapping[str, str],
    ontology: Ontology,
    commit: int,
) -> list[FactRow]:
    """A fact takes the id of the earlier one that shares most of its statements, else of one that says the same."""
    shares = Counter(
        (fact_of_statement[row.statement], at)
        for at, (_, rows) in enumerate(facts)
        for row in rows
        if row.statement in fact_of_statement
    )
    offers = sorted(shares, key=lambda share: (-shares[share], age_order(share[0]), share[1]))
    same = grouped(earlier, lambda fact: triple_of(fact, ontology))
    alike = [
        (old.valid_from != fact.valid_from, old.id, at)
        for at, (fact, _) in enumerate(facts)
        for old in same.get(triple_of(fact, ontology), ())
    ]
    ids: dict[int, str] = {}
    taken = set()
    for id, at in [*offers, *(match[1:] for match in sorted(alike))]:
        if at not in ids and id not in taken:
            ids[at] = id
            taken.add(id)
    return [
        fact._replace(id=ids.get(at) or mint_id("f", rows[0].statement, commit, taken))
        for at, (fact, rows) in enumerate(facts)
    ]
