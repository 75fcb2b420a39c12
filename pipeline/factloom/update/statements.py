"""The statements and mentions that count: those that nobody retracted, as the ontology admits them."""

from collections.abc import Collection, Iterable

from factloom.core.ontology import Ontology
from factloom.core.records import DecisionRow, MentionRow, StatementRow, grouped
from factloom.graph.conform import conforming_statements
from factloom.graph.decisions import ANY_RELATION, RETRACT, Anchor, anchors_of, retracts
from factloom.repository.tables import Draft, Repository
from factloom.text.names import name_key


def admitted_statements(draft: Draft, documents: Collection[str], ontology: Ontology) -> dict[str, list[StatementRow]]:
    retracted = grouped(_retractions(draft.decisions.all()), lambda anchor: anchor.document)
    kept = [
        statement
        for statement in draft.statements.find(document=documents)
        if not any(retracts(anchor, statement, ontology) for anchor in retracted.get(statement.document, ()))
    ]
    return grouped(conforming_statements(kept, ontology), lambda statement: statement.document)


def retracted_statements(repo: Repository, documents: Collection[str], ontology: Ontology) -> list[StatementRow]:
    retracted = grouped(_retractions(repo.decisions.all()), lambda anchor: anchor.document)
    return [
        statement
        for statement in repo.statements.find(document=retracted.keys() & documents)
        if any(retracts(anchor, statement, ontology) for anchor in retracted[statement.document])
    ]


def admitted_mentions(draft: Draft, documents: Collection[str]) -> dict[str, list[MentionRow]]:
    retracted = {(a.document, a.key) for a in _retractions(draft.decisions.all()) if a.relation == ANY_RELATION}
    mentions = draft.mentions.find(document=documents)
    kept = (m for m in mentions if not retracted or (m.document, name_key(m.full_name)) not in retracted)
    return grouped(kept, lambda mention: mention.document)


def newly_retracted_in(draft: Draft) -> set[str]:
    """The documents in which this commit makes or undoes a retraction."""
    return {anchor.document for anchor in _retractions(draft.decisions.touched())}


def _retractions(decisions: Iterable[DecisionRow]) -> list[Anchor]:
    return [anchor for row in decisions if row.action == RETRACT for anchor in anchors_of(row)]
