"""Reconcile again the facts that changed statements bear on, and only those."""

from collections.abc import Collection

from factloom.graph.reconcile import Slot, as_evidence, reconcile, scope_of, with_ids
from factloom.ontology import Ontology
from factloom.records import EvidenceRow, FactRow, grouped
from factloom.store.snapshot import Draft
from factloom.store.tables import DOCUMENTS, EVIDENCE, FACTS, FORMS
from factloom.update.statements import admitted_statements


def update_facts(draft: Draft, documents: Collection[str], ontology: Ontology, *, all_of_them: bool = False) -> None:
    """`all_of_them` reconciles the documents' unchanged statements too, as a new ontology needs."""
    stored = draft.find(EVIDENCE, "document", documents)
    old = {row._replace(fact="") for row in stored}
    new = set(_evidence(draft, documents, ontology))
    changed = old | new if all_of_them else old ^ new

    facts = _facts_in_scope(draft, {slot for row in changed for slot in scope_of(row, ontology)}, ontology)
    present = draft.find(EVIDENCE, "fact", (fact.id for fact in facts))
    reconciled = reconcile(({row._replace(fact="") for row in present} - (old - new)) | (new - old), ontology)
    identified = with_ids(reconciled, facts, {row.statement: row.fact for row in present}, ontology, draft.commit)
    draft.replace(FACTS, facts, identified)
    draft.replace(
        EVIDENCE,
        present,
        [row._replace(fact=fact.id) for fact, (_, rows) in zip(identified, reconciled, strict=True) for row in rows],
    )


def _evidence(draft: Draft, documents: Collection[str], ontology: Ontology) -> list[EvidenceRow]:
    rows = draft.get(DOCUMENTS, documents)
    forms = grouped(draft.find(FORMS, "document", documents), lambda form: form.document)
    evidence: list[EvidenceRow] = []
    for id, statements in admitted_statements(draft, documents, ontology).items():
        entity_of = {name: form.entity for form in forms[id] for name in form.covers}
        evidence += as_evidence(statements, entity_of, rows[id].date, ontology)
    return evidence


def _facts_in_scope(draft: Draft, slots: set[Slot], ontology: Ontology) -> list[FactRow]:
    found: set[FactRow] = set()
    seen: set[Slot] = set()
    while slots:
        seen |= slots
        as_object = {entity for entity, relation in slots if ontology.relation(relation).binds_its_object}
        near = [*draft.find(FACTS, "subject", {entity for entity, _ in slots}), *draft.find(FACTS, "object", as_object)]
        inside = [fact for fact in near if not scope_of(fact, ontology).isdisjoint(slots)]
        found.update(inside)
        slots = {slot for fact in inside for slot in scope_of(fact, ontology)} - seen
    return sorted(found, key=lambda fact: fact.id)
