"""One commit of an index, seen through a read's filters."""

from collections.abc import Collection, Iterable
from functools import cached_property

from factloom.errors import NotFoundError, did_you_mean
from factloom.graph.reconcile import validity
from factloom.query.filters import DocumentFilter, Filters, as_list, read_timespan, snapshot_for
from factloom.read.sources import Source
from factloom.records import DocumentRow, EntityRow, EvidenceRow, FactRow, PassageRow, grouped
from factloom.shared.joins import facts_of
from factloom.shared.memory import ontology_of, sources_of
from factloom.store.snapshot import Snapshot
from factloom.store.tables import DOCUMENTS, EVIDENCE, FACTS, FORMS


class View:
    def __init__(self, head: Snapshot, filters: Filters) -> None:
        self.head = head
        self.snapshot = snapshot_for(head, filters)
        self.ontology = ontology_of(self.snapshot)
        at = filters.get("at")
        self.at = None if at is None else read_timespan(at, "--at")
        self._documents = DocumentFilter(head if self.snapshot.commit == 0 else self.snapshot, filters)
        self.relations = self._known_relations(as_list(filters.get("relation")))
        self.is_filtered = bool(self.at or self.relations or self._documents.is_active)
        self.warnings: list[str] = []
        if self.snapshot.commit == 0:
            self.warnings.append(
                "the index held nothing yet at that time"
                if head.commit
                else "the index is empty; run `factloom ingest PATH`"
            )

    @cached_property
    def sources(self) -> dict[str, Source]:
        return sources_of(self.snapshot) | sources_of(self.head)

    def allows(self, document: DocumentRow) -> bool:
        return self._documents.allows(document)

    def holds(self, fact: FactRow) -> bool:
        if self.at is None:
            return True
        # What is only known to have ended by some date may have ended at any time before it.
        is_merely_past = fact.status == "ended" and (
            not fact.valid_to or bool(fact.end_cause and not fact.end_is_exclusive)
        )
        return validity(fact).overlaps(self.at.period) and not (is_merely_past and self.at.text in ("now", "now.."))

    def is_uncertain(self, fact: FactRow) -> bool:
        """Whether a fact matches the period only because its start is unknown."""
        if self.at is None or fact.valid_from:
            return False
        known = [bound for bound in (fact.first_stated, fact.valid_to) if bound]
        return not any(read_timespan(bound, "").period.start < self.at.period.stop for bound in known)

    def keep_facts(self, facts: Iterable[FactRow]) -> list[FactRow]:
        kept = [fact for fact in facts if self.holds(fact) and (not self.relations or fact.relation in self.relations)]
        if not self._documents.is_active:
            return kept
        supported = {row.fact for row in self.evidence_of(kept)}
        return [fact for fact in kept if fact.id in supported]

    def facts_of(self, entities: Collection[str]) -> list[FactRow]:
        return self.keep_facts(facts_of(self.snapshot, entities))

    def evidence_of(self, facts: Iterable[FactRow]) -> list[EvidenceRow]:
        return self.keep_evidence(self.snapshot.find(EVIDENCE, "fact", (fact.id for fact in facts)))

    def keep_evidence(self, evidence: list[EvidenceRow]) -> list[EvidenceRow]:
        if not self._documents.is_active:
            return evidence
        allowed = self._allowed(row.document for row in evidence)
        return [row for row in evidence if row.document in allowed]

    def keep_entities(self, entities: Collection[EntityRow]) -> list[EntityRow]:
        """Those that a passing document names; under `at` or `relation`, those with a passing fact."""
        ids = {entity.id for entity in entities}
        if self.at or self.relations:
            ids &= {id for fact in self.facts_of(ids) for id in fact.entities}
        elif self._documents.is_active:
            forms = self.snapshot.find(FORMS, "key", (key for entity in entities for key in entity.keys))
            allowed = self._allowed(form.document for form in forms)
            ids &= {form.entity for form in forms if form.document in allowed}
        return [entity for entity in entities if entity.id in ids]

    def keep_passages(self, passages: Collection[PassageRow]) -> list[PassageRow]:
        """Superseded text is searched only under `at`, which drops a passage whose dated facts all miss the period."""
        documents = self.snapshot.get(DOCUMENTS, (passage.document for passage in passages))
        kept = [p for p in passages if self.allows(row := documents[p.document]) and (self.at or not row.is_version)]
        if not self.at and not self.relations:
            return kept
        stated = grouped(self.stated_in(kept), lambda pair: pair[0].passage)

        def passes(passage: PassageRow) -> bool:
            facts = [fact for _, fact in stated.get(passage.id, ())]
            if self.relations and not (facts := [fact for fact in facts if fact.relation in self.relations]):
                return False
            dated = [fact for fact in facts if fact.valid_from or fact.valid_to]
            return any(map(self.holds, dated)) if dated else not documents[passage.document].is_version

        return list(filter(passes, kept))

    def stated_in(self, passages: Collection[PassageRow]) -> list[tuple[EvidenceRow, FactRow]]:
        """Each statement in these passages with its fact, whatever the filters."""
        ids = {passage.id for passage in passages}
        rows = [
            row
            for row in self.snapshot.find(EVIDENCE, "document", (p.document for p in passages))
            if row.passage in ids
        ]
        facts = self.snapshot.get(FACTS, (row.fact for row in rows))
        return [(row, facts[row.fact]) for row in rows]

    def _allowed(self, documents: Iterable[str]) -> set[str]:
        return {id for id, row in self.snapshot.get(DOCUMENTS, documents).items() if self.allows(row)}

    def _known_relations(self, names: list[str]) -> dict[str, str | None]:
        """Each relation, with the inverse name that it was asked for by, if any."""
        asked = {name: self.ontology.canonical_relation(name) for name in names}
        if unlisted := {relation for relation, _ in asked.values()} - self.ontology.relations.keys():
            used = {fact.relation for fact, _, _ in self.head.events(FACTS)}
            known = used | self.ontology.relations.keys()
            for relation in unlisted - used:
                raise NotFoundError(f"there is no relation {relation!r}; {did_you_mean(relation, known)}")
        return {relation: name if is_inverse else None for name, (relation, is_inverse) in asked.items()}
