"""Merge the statements that agree into dated facts."""

import json
from collections import Counter, defaultdict
from collections.abc import Container, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import partial

from factloom.core.periods import ALWAYS, Period, period_of
from factloom.core.records import EVENT, STATE, EvidenceRow, FactRow, age_order, grouped, mint_id
from factloom.graph.endings import (
    Endings,
    Slot,
    entity_of_slot,
    exclusive_slots,
    is_pair_slot,
    is_past,
    pair_slot,
    triple_of,
    write_order,
)
from factloom.graph.relations import Vocabulary
from factloom.graph.spells import Bound, Rivals, Timeline, dated_statements, sharpened

Supported = tuple[FactRow, list[EvidenceRow]]


def scope_of(row: EvidenceRow | FactRow, vocabulary: Vocabulary) -> list[Hashable]:
    """Statements that share one of these must be reconciled together: they agree, or compete for a slot."""
    return [triple_of(row, vocabulary), *exclusive_slots(row, vocabulary)]


def reconcile(evidence: Iterable[EvidenceRow], vocabulary: Vocabulary) -> list[Supported]:
    """Each fact, still without an id, with its evidence."""
    ordered = sorted(evidence, key=lambda row: (row.document, row.statement))
    states: dict[Hashable, list[EvidenceRow]] = {}
    facts: list[Supported] = []
    endings = [row for row in ordered if row.ends]
    ended = {entity_of_slot(row.ends) for row in endings}
    stated = grouped((row for row in ordered if not row.ends), lambda row: triple_of(row, vocabulary))
    for triple, rows in stated.items():
        if len(rows) == 1 and _stands_alone(row := rows[0], ended, vocabulary):
            facts.append((_fact(rows, STATE, Bound(row.valid_from) if row.valid_from else None, None, "open"), rows))
            continue
        lasting, passing = _by_duration(rows)
        facts += _occasions(passing)
        if lasting:
            states[triple] = lasting
    return [*_states(states, endings, vocabulary), *facts]


def _stands_alone(row: EvidenceRow, ended: Container[str], vocabulary: Vocabulary) -> bool:
    """Whether this is an open state that nothing can end, as nearly every cell of a table is. It needs no timeline."""
    is_open = row.kind in ("", STATE) and not (row.valid_to or row.ended or row.withdrawn)
    return is_open and row.subject not in ended and row.object not in ended and not exclusive_slots(row, vocabulary)


def _by_duration(rows: list[EvidenceRow]) -> tuple[list[EvidenceRow], list[EvidenceRow]]:
    """The statements of a state, and the others. One with no kind, or an event with no date, goes with the rest."""
    passing = [row for row in rows if row.kind not in ("", STATE)]
    lasting = [row for row in rows if row.kind in ("", STATE)]
    if not passing or not lasting:
        return lasting, passing
    if not any(row.kind or row.valid_to or is_past(row) or row.written for row in lasting):
        return [], rows
    return (lasting, passing) if any(row.valid_from for row in passing) else (rows, [])


def _occasions(rows: Sequence[EvidenceRow]) -> Iterator[Supported]:
    """Events, plans, claims and denials are one fact for each date.

    One with a coarse date joins a precise one within it, and one with none joins the last before it, unless the two
    give different amounts.
    """
    by_date = grouped((row for row in rows if row.valid_from), lambda row: row.valid_from or "")

    def agreeing(members: Sequence[EvidenceRow]) -> list[str]:
        own = _amounts(members)
        return [d for d, others in by_date.items() if not own or not (theirs := _amounts(others)) or own & theirs]

    for date in sorted(by_date, key=len, reverse=True):
        if (precise := sharpened(date, agreeing(by_date[date]))) != date:
            by_date[precise] += by_date.pop(date)
    undated: dict[str, list[EvidenceRow]] = defaultdict(list)
    for row in (row for row in rows if not row.valid_from):
        dates = sorted(agreeing([row]), key=period_of)
        begun = [d for d in dates if row.stated and not period_of(row.stated).precedes(period_of(d))]
        undated[(begun or dates or [""])[-1]].append(row)
    for start in {**by_date, **undated}:
        members = [*by_date.get(start, ()), *undated.get(start, ())]
        ends = [m.valid_to for m in members if m.valid_to]
        ends = [end for end in ends if not start or not period_of(end).precedes(period_of(start))]
        end = sharpened(max(ends, key=lambda end: period_of(end).stop), ends) if ends else ""
        kind = next((row.kind for row in members if row.kind not in ("", STATE)), EVENT)
        yield _fact(members, kind, Bound(start) if start else None, Bound(end) if end else None, "open"), members


def _amounts(rows: Iterable[EvidenceRow]) -> set[str]:
    """The significant digits of each amount, so that "$4.3 billion" agrees with 4300000000."""
    given = (str(json.loads(row.properties).get("amount", "")) for row in rows if row.properties)
    return {"".join(filter(str.isdecimal, amount)).strip("0") for amount in given} - {""}


def _states(
    triples: Mapping[Hashable, Sequence[EvidenceRow]], endings: Sequence[EvidenceRow], vocabulary: Vocabulary
) -> Iterator[Supported]:
    by_pair = grouped((row for row in endings if is_pair_slot(row.ends)), lambda row: row.ends)
    cuts = {triple: by_pair.get(pair_slot(rows[0], vocabulary), []) for triple, rows in triples.items() if by_pair}
    dated = {triple: dated_statements(rows, cuts.get(triple, ())) for triple, rows in triples.items()}
    replacing = (row for row in endings if not is_pair_slot(row.ends))
    rivals = Rivals(dated, Endings(replacing, partial(triple_of, vocabulary=vocabulary)), vocabulary)
    spells = [(t, spell) for t in triples for spell in Timeline(t, dated[t], cuts.get(t, ()), rivals).spells]
    predecessors: dict[tuple[Slot, str], list[str | None]] = defaultdict(list)
    for triple, spell in spells:
        end, successor = spell.end, rivals.successor(triple, spell)
        if end and end.is_exclusive and spell.last and successor and end.text == successor.text:
            for slot in rivals.slots(triple, spell):
                predecessors[slot, end.text].append(spell.last.cause)
    standing = Counter(slot for triple, spell in spells if not spell.has_ended for slot in rivals.slots(triple, spell))
    for triple, spell in spells:
        slots, start = rivals.slots(triple, spell), spell.start
        if spell.first and not start:
            causes = [cause for slot in slots for cause in predecessors[slot, spell.first.text]]
            if cause := min(filter(None, causes), default=None):
                start = Bound(spell.first.text, cause)
        status = "ended" if spell.has_ended else "conflicting" if any(standing[s] > 1 for s in slots) else "open"
        yield _fact(spell.rows, STATE, start, spell.end, status), spell.rows


def _fact(members: Sequence[EvidenceRow], kind: str, start: Bound | None, end: Bound | None, status: str) -> FactRow:
    row = max(members, key=write_order)
    stated = sorted((row.stated for row in members if row.stated), key=period_of)

    def is_inferred(name: str, bound: Bound | None) -> bool:
        giving = [row for row in members if bound and getattr(row, name) == bound.text]
        return bool(bound and (bound.cause or (giving and all(name in row.inferred for row in giving))))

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
        status=status,
        first_stated=stated[0] if stated else None,
        last_stated=stated[-1] if stated else None,
        support=len(members),
        properties=merged_properties(members),
        kind=kind,
        inferred=tuple(name for name, bound in (("valid_from", start), ("valid_to", end)) if is_inferred(name, bound)),
        end_is_limit=bool(end and end.is_limit),
        instance=row.instance,
    )


def merged_properties(evidence: Iterable[EvidenceRow]) -> str:
    """The latest word on each, where a write outranks a document and None takes one away."""
    written = sorted(
        (row for row in evidence if row.properties), key=lambda row: (write_order(row), row.stated or "", row.statement)
    )
    said = {name: value for row in written for name, value in json.loads(row.properties).items()}
    properties = {name: value for name, value in said.items() if value is not None}
    return json.dumps(properties, ensure_ascii=False) if properties else ""


def validity(fact: FactRow) -> Period:
    """All the time in which a fact may hold. Once an event has happened, it stays true."""
    start = period_of(fact.valid_from).start if fact.valid_from else ALWAYS.start
    if not fact.valid_to or fact.kind == EVENT:
        return Period(start, ALWAYS.stop)
    return Period(start, Bound(fact.valid_to, None, fact.end_is_exclusive).stop)


def is_merely_past(fact: FactRow) -> bool:
    """Whether all that is known of its end is that it had come by the date of a remark, if even that."""
    return fact.status == "ended" and (not fact.valid_to or bool(fact.end_cause and not fact.end_is_exclusive))


def with_ids(
    facts: Sequence[tuple[FactRow, Sequence[EvidenceRow]]],
    earlier: Sequence[FactRow],
    fact_of_statement: Mapping[str, str],
    vocabulary: Vocabulary,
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
    same = grouped(earlier, lambda fact: triple_of(fact, vocabulary))
    alike = [
        (old.valid_from != fact.valid_from, old.id, at)
        for at, (fact, _) in enumerate(facts)
        for old in same.get(triple_of(fact, vocabulary), ())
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
