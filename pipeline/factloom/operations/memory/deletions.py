"""What `DELETE` does to the ledger: writes about nothing else are removed, and what documents said is retracted."""

from typing import NamedTuple

from factloom.core.deltas import GraphDelta
from factloom.core.records import STATE, DecisionRow, grouped
from factloom.graph.decisions import ANY_RELATION, RETRACT, Anchor, packed
from factloom.operations.curation import retraction_anchors
from factloom.operations.memory.graph_pages import RELATIONSHIP
from factloom.repository.joins import all_forms
from factloom.repository.tables import Repository
from factloom.text.names import name_key


class Deletion(NamedTuple):
    documents: set[str]
    decisions: list[DecisionRow]
    warnings: list[str]


def deletion(head: Repository, delta: GraphDelta) -> Deletion:
    entities = head.entities.get(delta.deleted_nodes)
    keys = {key for entity in entities.values() for key in entity.keys}
    forms = [form for form in all_forms(head, keys) if form.entity in entities]
    evidence = head.evidence.find(fact=[*delta.deleted_relationships, *_unreplaceable(head, delta)])

    rows = head.documents.get({*(form.document for form in forms), *(row.document for row in evidence)})
    writes = {id: row for id, row in rows.items() if row.is_written and not row.is_version}
    named = grouped(head.forms.find(document=writes), lambda form: form.document)
    gone = {
        id
        for row in writes.values()
        if row.id.startswith(RELATIONSHIP) or all(form.entity in entities for form in named.get(row.id, ()))
        for id in (row.id, *row.versions)
    }

    anchors = retraction_anchors(head, [row for row in evidence if row.document not in gone])
    anchors += [
        Anchor(0, name_key(cover.rpartition("\t")[0]), "", form.document, ANY_RELATION)
        for form in forms
        if form.document not in gone
        for cover in form.covers
    ]
    if not anchors:
        return Deletion(gone, [], [])
    commit, documents = head.commit + 1, sorted({anchor.document for anchor in anchors})
    row = DecisionRow(f"d{commit}", RETRACT, commit, anchors[0].key, anchors[0].object_key, packed(anchors), None)
    which = documents[0] + (f" and {len(documents) - 1} more" if documents[1:] else "")
    return Deletion(
        gone, [row], [f"what {which} said is retracted, and the text stays; `factloom undo {row.id}` restores it"]
    )


def _unreplaceable(head: Repository, delta: GraphDelta) -> list[str]:
    """The facts behind a property that a new value would not end: events, and those stored under another name."""
    names = {id: name for node in delta.changed_nodes for name, ids in node.replaced.items() for id in ids}
    return [id for id, fact in head.facts.get(names).items() if fact.kind != STATE or fact.relation != names[id]]
