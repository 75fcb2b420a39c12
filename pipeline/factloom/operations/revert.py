"""`revert`: a commit that undoes what an earlier one did to the ledger."""

from typing import Any

from factloom.errors import FactloomError
from factloom.operations.ingest.plan import purged_among
from factloom.operations.remove import outcome, still_in_sources
from factloom.query.filters import check_commit
from factloom.repository.context import Context
from factloom.repository.ledger import read_entries
from factloom.repository.rows import RowChange, Rows
from factloom.repository.tables import Repository
from factloom.results import IngestResult
from factloom.update.change import Change
from factloom.update.commit import commit_and_index
from factloom.update.upgrade import open_writer


def revert(context: Context, commit: int) -> IngestResult:
    writer = open_writer(context).connected()
    check_commit(writer.head, commit)
    then = writer.head.at(commit)
    changes = then.documents.changes(commit - 1)
    ids = {row.id for pair in changes for row in pair if row}
    earlier = read_entries(then.at(commit - 1), ids)
    ids -= set(purged_among(writer.head, [entry.document for entry in earlier.values()], set()))
    if not ids and not any(rows.changes(commit - 1) for rows in _judgements(then)):
        raise FactloomError(
            f"commit {commit} changed no document or decision that can be restored; `factloom log` lists the others"
        )
    pairs = [(old, new) for old, new in changes if (row := old or new) and row.id in ids and not row.is_version]
    origins = {old.content: old.id for old, new in pairs if old and not new}
    moves = {new.id: origins.pop(new.content) for old, new in pairs if new and not old and new.content in origins}
    counts = {
        "added": sum(new is None for _, new in pairs) - len(moves),
        "changed": sum(bool(old and new) for old, new in pairs),
        "moved": len(moves),
        "removed": sum(old is None for old, _ in pairs) - len(moves),
    }

    def plan(head: Repository) -> Change:
        for event in head.documents.history(id=ids):
            if event.commit > commit:
                raise FactloomError(
                    f"commit {event.commit} changed {event.row.id} again, so commit {commit} stands; "
                    "edit or remove it instead"
                )
        tables = zip(_judgements(head), _judgements(head.at(commit)), strict=True)
        rows = tuple(_undone(now, made, commit) for now, made in tables)
        entries = {id: earlier.get(id) for id in ids}
        return Change(action=f"revert {commit}", entries=entries, moves=moves, rows=rows, counts=counts)

    committed = commit_and_index(writer, plan)
    return outcome(writer, committed, still_in_sources(writer.head, [new for _, new in pairs if new], "apply again"))


def _judgements(repo: Repository) -> list[Rows[Any]]:
    return [repo.decisions, repo.verdicts, repo.alignments]


def _undone(now: Rows[Any], then: Rows[Any], commit: int) -> RowChange[Any]:
    """Take back the commit's changes to the decisions that nothing has changed since."""
    pairs = then.changes(commit - 1)
    present = now.get(row.id for pair in pairs for row in pair if row)
    intact = [(old, new) for old, new in pairs if (row := new or old) and present.get(row.id) == new]
    return now.replacing((new for _, new in intact if new), (old for old, _ in intact if old))
