"""The writes other than an ingest: remove, revert, recluster, rebuild, and moving a source."""

import os
import re
from collections.abc import Collection, Iterator, Sequence

from factloom.core.options import Filters
from factloom.core.progress import Progress
from factloom.core.records import WRITE_PREFIX, DocumentRow, PurgedRow, digest, mint_id
from factloom.core.settings import Settings
from factloom.errors import FactloomError, NotFoundError, UsageError
from factloom.operations.ingest.plan import purged_among
from factloom.query.filters import DocumentFilter, check_commit
from factloom.read.sources import is_a_file, location
from factloom.repository.erasure import PURGING, resume_purge
from factloom.repository.ledger import index_passages, read_entries, subjects_of
from factloom.repository.setup import save_source, sources_of
from factloom.results import Change, IngestResult
from factloom.store.files import role_of
from factloom.store.lance import SEARCHED, Lance
from factloom.store.replies import ReplyCache
from factloom.store.snapshot import Draft, Snapshot
from factloom.store.store import Store
from factloom.store.tables import (
    COMMUNITIES,
    DECISIONS,
    DOCUMENTS,
    ENTITIES,
    PASSAGES,
    PURGED,
    SETTINGS,
    STORED,
    SUBJECTS,
    TERMS,
    VERDICTS,
)
from factloom.update.writer import Edit, Writer

_PASSAGES_OF_A_SMALL_REMOVAL = 25
_REBUILT_WITH = ("embedder", "embedder_endpoint", "ontology")


def remove(
    store: Store,
    ids: Sequence[str],
    filters: Filters,
    settings: Settings,
    progress: Progress,
    *,
    purge: bool,
    dry_run: bool,
) -> IngestResult:
    if not ids and not any(filters.values()):
        raise UsageError("nothing to remove was named; give document ids, --source or --where")
    writer = open_writer(store, settings, progress, dry_run=dry_run)
    head = writer.head
    erasable = _ever_held(store, head) if purge else []
    chosen = DocumentFilter(head, filters, {row.source for row in erasable if row.source})
    rows = [row for row in _named_documents(head, ids, erasable, purge=purge) if chosen.allows(row)]
    live = list(head.get(DOCUMENTS, (row.id for row in rows)).values())
    whole_sources = chosen.sources if not ids and not filters.get("where") else set()
    warnings = [] if rows else ["no document matches, so nothing was removed"]
    warnings += [
        f"the record {row.id} keeps what {id} changed; put it again, or remove it by its URI"
        for id in ids
        for row in _records_put_by(head, id)[1]
    ]
    if not purge:
        warnings += _still_in_sources(head, [row for row in live if row.source not in whole_sources], "add back")
    if dry_run:
        changes = [Change(document=row.id, action="removed") for row in live]
        return IngestResult(commit=head.commit, removed=len(live), dry_run=True, changes=changes, warnings=warnings)

    edit = Edit("remove", counts={"removed": len(live)})
    edit.is_small = not purge and sum(len(row.passages) for row in live) <= _PASSAGES_OF_A_SMALL_REMOVAL

    def prepare(draft: Draft) -> None:
        present = draft.get(DOCUMENTS, (row.id for row in rows)).values()
        edit.entries = {id: None for row in present for id in (row.id, *row.versions)}
        for name in whole_sources:
            save_source(draft, name, None)
        if purge and rows:
            _record_purge(draft, rows, ids)

    edit.prepare = prepare
    writer.commit(edit)
    if purge:
        resume_purge(store)
        writer.head = store.head()
        copies = writer.head.find(DOCUMENTS, "content", (row.content for row in rows if row.passages))
        warnings += [f"{row.id} has the same text and stays; purge it too" for row in copies]
    return _finish(writer, warnings, edit.is_small, removed=len(live))


def revert(store: Store, commit: int, settings: Settings, progress: Progress) -> IngestResult:
    writer = open_writer(store, settings, progress)
    head = writer.head
    check_commit(head, commit)
    changes = head.at(commit).changes(DOCUMENTS, commit - 1)
    ids = {row.id for pair in changes for row in pair if row}
    earlier = read_entries(head.at(commit - 1), ids)
    ids -= set(purged_among(head, [entry.document for entry in earlier.values()], set()))
    decided = {table: head.at(commit).changes(table, commit - 1) for table in (DECISIONS, VERDICTS)}
    if not ids and not any(decided.values()):
        raise FactloomError(
            f"commit {commit} changed no document or decision that can be restored; `factloom log` lists the others"
        )

    def prepare(draft: Draft) -> None:
        for table, rows in decided.items():
            present = set(draft.get(table, (row.id for pair in rows for row in pair if row)).values())
            intact = [
                (old, new)
                for old, new in rows
                if (new in present if new else all(old and old.id != r.id for r in present))
            ]
            draft.replace(table, [new for _, new in intact if new], [old for old, _ in intact if old])
        for row, later, _ in draft.history(DOCUMENTS, "id", ids):
            if later > commit:
                raise FactloomError(
                    f"commit {later} changed {row.id} again, so commit {commit} stands; edit or remove it instead"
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
    writer.commit(Edit(f"revert {commit}", {id: earlier.get(id) for id in ids}, moves, counts, prepare))
    return _finish(writer, list(_still_in_sources(head, [new for _, new in pairs if new], "apply again")), **counts)


def recluster(store: Store, settings: Settings, progress: Progress) -> IngestResult:
    writer = open_writer(store, settings, progress)
    writer.commit(Edit("recluster", recluster=True))
    return _finish(writer, [])


def rebuild(store: Store, settings: Settings, progress: Progress) -> IngestResult:
    """Derive every view again from the ledger, and make the search index afresh."""
    writer = Writer(store, _salvaged_head(store), settings, progress)
    writer.read_head = lambda: _salvaged_head(store)
    writer.connect(required=False)

    def prepare(draft: Draft) -> None:
        passages = draft.scan(PASSAGES)
        if not draft.has_rows(TERMS):
            index_passages(draft, [], passages)
        draft.replace(SUBJECTS, draft.scan(SUBJECTS), subjects_of(passages))
        # Closed rows too, so that earlier commits can still be searched.
        writer.vectors.add_to(draft, [row for table in SEARCHED for row, _, is_live in draft.events(table) if is_live])
        draft.remember(SETTINGS, "rebuilt", draft.commit)

    had_views = writer.head.manifest.views_from <= writer.head.commit
    has_communities = bool(writer.head.find(COMMUNITIES, "parent", [""]))
    writer.commit(
        Edit("rebuild", prepare=prepare, remembers=_REBUILT_WITH, rederive=True, recluster=not has_communities)
    )
    resume_purge(store)
    lance = Lance(store)
    with lance.locked():
        lance.drop()
    lost = "damaged files were replaced, so entities and facts have new ids, and no history before this commit"
    return _finish(writer, [] if had_views else [lost])


def move_source(store: Store, name: str, path: str | os.PathLike[str], settings: Settings, progress: Progress) -> None:
    place = location(path)
    is_file = is_a_file(place)

    def prepare(draft: Draft) -> None:
        sources = sources_of(draft)
        DocumentFilter(draft, {"source": name})
        if sources[name].is_file != is_file:
            raise UsageError(f"the source {name!r} is a {'folder' if is_file else 'file'}; give the path of one")
        for other in sources.values():
            if other.name != name and other.path == place:
                raise UsageError(f"{place} is already the source {other.name!r}; remove one of the two")
        save_source(draft, name, sources[name].model_copy(update={"path": place}))

    writer = open_writer(store, settings, progress)
    writer.commit(Edit("sources move", prepare=prepare))
    writer.finish()


def open_writer(store: Store, settings: Settings, progress: Progress, *, dry_run: bool = False) -> Writer:
    store.head()
    if not dry_run:
        resume_purge(store)
    writer = Writer(store, store.head(), settings, progress)
    writer.connect(required=False)
    return writer


def _finish(writer: Writer, warnings: list[str], is_small: bool = False, /, **counts: int) -> IngestResult:
    writer.finish_when_due() if is_small else writer.finish()
    warnings += writer.warnings
    result = IngestResult(commit=writer.head.commit, usage=writer.usage, model=writer.setup.model, warnings=warnings)
    return result.model_copy(update=counts)


def _ever_held(store: Store, head: Snapshot) -> list[DocumentRow]:
    """Every version of every document, and those that were never committed but left replies in the cache."""
    rows = list(dict.fromkeys(row for row, _, _ in head.events(DOCUMENTS) if not row.is_version))
    cached = ReplyCache(store).documents() - {row.id for row in rows} - {row.id for row, _, _ in head.events(ENTITIES)}
    return rows + [
        DocumentRow(id, re.split("[/#]", id)[0], None, None, None, None, "{}", "", "", (), ()) for id in sorted(cached)
    ]


def _named_documents(
    head: Snapshot, ids: Sequence[str], erasable: list[DocumentRow], *, purge: bool
) -> list[DocumentRow]:
    """The id of a file stands for all of its rows. No id stands for every document."""
    if not ids:
        return erasable or [row for row in head.scan(DOCUMENTS) if not row.is_version]
    rows = []
    for id in dict.fromkeys(ids):
        found = [*head.find(DOCUMENTS, "id", [id]), *head.find_prefix(DOCUMENTS, f"{id}#")]
        found += [row for row in erasable if f"{row.id}#".startswith(f"{id}#")]
        # A URI with a fragment is another record, and no part of this one.
        found = [row for row in found if row.id == id or not row.is_written or id.startswith(WRITE_PREFIX)]
        made, updated = _records_put_by(head, id)
        found += made
        if not found and not updated and not (purge and head.find(PURGED, "id", [digest(id)])):
            raise NotFoundError(
                f"there is no document {id!r}; give the id that a write returned, or one that evidence shows"
            )
        rows += found
    return list(dict.fromkeys(rows))


def _records_put_by(head: Snapshot, id: str) -> tuple[list[DocumentRow], list[DocumentRow]]:
    """Those that a write made and those that it updated. Their ids are their URIs, and not parts of the write's."""
    commit = int(match[1]) if (match := re.fullmatch(rf"{WRITE_PREFIX}\w+-(\d+)", id)) else 0
    is_a_batch = id == mint_id(WRITE_PREFIX, head.manifest.identity, commit) and not head.get(DOCUMENTS, [id])
    changes = head.at(commit).changes(DOCUMENTS, commit - 1) if is_a_batch and commit <= head.commit else []
    put = [(old, new.id) for old, new in changes if new and not new.is_version and not new.id.startswith(id)]
    made, updated = ([uri for old, uri in put if bool(old) == existed] for existed in (False, True))
    return head.find(DOCUMENTS, "id", made), head.find(DOCUMENTS, "id", updated)


def _record_purge(draft: Draft, rows: Collection[DocumentRow], ids: Sequence[str]) -> None:
    hashes = {digest(row.id) for row in rows}
    marks = [PurgedRow(digest(row.id), row.content if row.passages else "") for row in rows]
    # A file's own id, so that `--readmit` takes what `--purge` took.
    marks += [PurgedRow(digest(id), "") for id in ids if digest(id) not in hashes]
    present = draft.find(PURGED, "id", (mark.id for mark in marks))
    draft.replace(PURGED, present, [*present, *marks])
    draft.remember(SETTINGS, PURGING, sorted({*hashes, *draft.recall(SETTINGS, PURGING, [])}))


def _still_in_sources(head: Snapshot, rows: Collection[DocumentRow], verb: str) -> Iterator[str]:
    sources = sources_of(head)
    present = [row.id for row in rows if row.source in sources and not sources[row.source].lacks(row.file or "")]
    if present:
        which = present[0] + (f" and {len(present) - 1} more" if len(present) > 1 else "")
        yield f"the next ingest will {verb} what the source holds for {which}; change the source, or use --exclude"


def _salvaged_head(store: Store) -> Snapshot:
    """The head without damaged files that the ledger can replace. Views hang together, so they go together."""
    head = store.head(check=False)
    manifest = head.manifest
    faults = {file: fault for file in manifest.all_files if (fault := store.files.fault(file, checksum=True))}
    roles = {role_of(file.name): fault for file, fault in faults.items()}
    if "ledger" in roles:
        raise roles["ledger"]
    files = {
        name: tuple(file for file in files if file not in faults)
        for name, files in manifest.files.items()
        if not ("view" in roles and STORED[name][0].role == "view")
    }
    views_from = manifest.commit + 1 if "view" in roles else manifest.views_from
    return Snapshot(store.files, manifest.model_copy(update={"files": files, "views_from": views_from}))
