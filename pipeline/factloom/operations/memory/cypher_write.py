"""`write_cypher`: a Cypher statement's changes as one commit, with no chat call."""

from collections.abc import Callable
from dataclasses import dataclass

from factloom.core.deltas import GraphDelta
from factloom.core.records import WRITE_PREFIX, mint_id
from factloom.operations.memory.deletions import deletion
from factloom.operations.memory.graph_pages import GraphPages
from factloom.query.view import View
from factloom.repository.context import Context
from factloom.repository.log import next_time
from factloom.repository.tables import Repository
from factloom.results import CypherWriteResult
from factloom.update.change import Change
from factloom.update.commit import commit_and_index, commit_small, index_when_due, is_due_to_organize
from factloom.update.upgrade import open_writer

_DOCUMENTS_OF_A_SMALL_COMMIT = 500


@dataclass(frozen=True, kw_only=True)
class _Statement(Change):
    """`documents` are those of the nodes and relationships that it creates, by their provisional ids."""

    id: str
    delta: GraphDelta
    documents: dict[str, str]
    warnings: list[str]


def write_cypher(context: Context, evaluate: Callable[[View], GraphDelta]) -> CypherWriteResult:
    writer = open_writer(context, may_be_new=True).connected(wants_chat=False)
    planned: dict[int, _Statement] = {}

    def plan(head: Repository) -> _Statement:
        """The statement is evaluated again only if another writer has committed meanwhile."""
        if head.commit not in planned:
            id, time = mint_id(WRITE_PREFIX, head.manifest.identity, head.commit + 1), next_time(head)
            delta = evaluate(View(head, {}))
            pages = GraphPages(head, writer.setup.ontology, id, time)
            pages.write(delta)
            gone = deletion(head, delta)
            counts = {
                "added": len(pages.documents),
                "changed": len(delta.changed_nodes) + len(delta.changed_relationships),
                "removed": len(delta.deleted_nodes) + len(delta.deleted_relationships),
            }
            planned[head.commit] = _Statement(
                action="cypher",
                entries={**pages.entries, **dict.fromkeys(gone.documents)},
                rows=(head.decisions.replacing([], gone.decisions),),
                setup={} if head.commit or delta.is_empty else writer.chosen(),
                counts=counts,
                not_before=time,
                id=id,
                delta=delta,
                documents=pages.documents,
                warnings=[*delta.warnings, *gone.warnings],
            )
        return planned[head.commit]

    head, change = context.read(lambda head: (head, plan(head)), may_be_new=True)
    notes: list[str] = []
    if not change.delta.is_empty:
        if len(change.entries) > _DOCUMENTS_OF_A_SMALL_COMMIT:
            committed = commit_and_index(writer, plan)
        else:
            committed = commit_small(writer, plan, organize=is_due_to_organize(writer.head))
            index_when_due(writer, committed.head)
        head, change, notes = committed.head, committed.change, writer.warnings(committed.failures)
    return CypherWriteResult(
        id=None if change.delta.is_empty else change.id,
        commit=head.commit,
        counts=dict(change.delta.counts),
        columns=list(change.delta.columns),
        rows=change.delta.rows_with(_ids(head, change)),
        warnings=[*change.warnings, *notes],
    )


def _ids(head: Repository, change: _Statement) -> dict[str, str]:
    """The ids that the commit gave to what the statement created."""
    documents = change.documents if change.delta.rows else {}
    given = {form.document: form.entity for form in head.forms.find(document=documents.values()) if form.profile}
    facts = (row for row in head.evidence.find(document=documents.values()) if not row.ends and not row.value_type)
    given |= {row.document: row.fact for row in facts}
    return {provisional: given[document] for provisional, document in documents.items() if document in given}
