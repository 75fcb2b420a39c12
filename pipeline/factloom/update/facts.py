"""Reconcile again the facts that changed statements bear on, and only those."""

from collections.abc import Collection, Hashable

from factloom.core.ontology import Ontology
from factloom.core.records import DegreeRow, EvidenceRow, FactRow, grouped
from factloom.graph.cluster import degrees_in
from factloom.graph.endings import entity_of_slot, slots_ending
from factloom.graph.reconcile import as_evidence, reconcile, scope_of, with_ids
from factloom.repository.joins import facts_of
from factloom.repository.tables import Draft
from factloom.update.statements import admitted_statements


def update_facts(draft: Draft, documents: Collection[str], ontology: Ontology, *, all_of_them: bool = False) -> None:
    """`all_of_them` reconciles the documents' unchanged statements too, as a new ontology needs."""
    stored = draft.evidence.find(document=documents)
    old = {row._replace(fact="") for row in stored}
    new = set(_evidence(draft, documents, ontology))
    changed = old | new if all_of_them else old ^ new

    facts = _facts_in_scope(draft, changed, ontology)
    rows: list[EvidenceRow | FactRow] = [*facts, *changed]
    slots = {slot for row in rows for slot in slots_ending(row, ontology)}
    present = draft.evidence.find(fact=[*slots, *(fact.id for fact in facts)])
    evidence = ({row._replace(fact="") for row in present} - (old - new)) | (new - old)
    reconciled = reconcile(evidence, ontology)
    earlier = {row.statement: row.fact for row in present}
    identified = with_ids(reconciled, facts, earlier, ontology, draft.commit)
    draft.facts.replace(facts, identified)
    _count_degrees(draft, facts, identified)
    supporting = [row._replace(fact=f.id) for f, (_, rows) in zip(identified, reconciled, strict=True) for row in rows]
    endings = [row._replace(fact=row.ends) for row in evidence if row.ends]
    draft.evidence.replace(present, [*supporting, *endings])


def _count_degrees(draft: Draft, old: Collection[FactRow], new: Collection[FactRow]) -> None:
    changes = degrees_in(new)
    changes.subtract(degrees_in(old))
    stored = draft.degrees.get((entity for entity, change in changes.items() if change))
    totals = {id: change + (stored[id].facts if id in stored else 0) for id, change in changes.items() if change}
    draft.degrees.replace(stored.values(), [DegreeRow(*pair) for pair in totals.items() if pair[1]])


def _evidence(draft: Draft, documents: Collection[str], ontology: Ontology) -> list[EvidenceRow]:
    rows = draft.documents.get(documents)
    forms = grouped(draft.forms.find(document=documents), lambda form: form.document)
    evidence: list[EvidenceRow] = []
    for id, statements in admitted_statements(draft, documents, ontology).items():
        entity_of = {name: form.entity for form in forms.get(id, ()) for name in form.covers}
        evidence += as_evidence(statements, entity_of, rows[id].date, ontology)
    return evidence


def _facts_in_scope(draft: Draft, changed: Collection[EvidenceRow], ontology: Ontology) -> list[FactRow]:
    """Those that changed endings bear on, and those that agree or compete with them or with changed statements."""
    ended = {row.ends for row in changed if row.ends}
    near = facts_of(draft, set(map(entity_of_slot, ended)))
    found = {fact for fact in near if not ended.isdisjoint(slots_ending(fact, ontology))}
    rows: list[EvidenceRow | FactRow] = [*found, *(row for row in changed if not row.ends)]
    seen: set[Hashable] = set()
    while rows := [row for row in rows if not seen.issuperset(scope_of(row, ontology))]:
        seen.update(scope for row in rows for scope in scope_of(row, ontology))
        inside = {fact for fact in _around(draft, rows, ontology) if not seen.isdisjoint(scope_of(fact, ontology))}
        rows = [*(inside - found)]
        found |= inside
    return sorted(found, key=lambda fact: fact.id)


def _around(draft: Draft, rows: Collection[EvidenceRow | FactRow], ontology: Ontology) -> list[FactRow]:
    subjects, objects = {row.subject for row in rows}, set[str]()
    for row in (row for row in rows if not row.value_type):
        relation = ontology.relation(row.relation)
        if relation.symmetric:
            subjects.add(row.object)
        if relation.one_at_a_time and (relation.symmetric or relation.one_at_a_time != "object"):
            objects.update((row.subject, row.object) if relation.symmetric else (row.object,))
    relations = {row.relation for row in rows}
    near = [*draft.facts.find(subject=subjects), *draft.facts.find(object=objects)]
    return [fact for fact in near if fact.relation in relations]
