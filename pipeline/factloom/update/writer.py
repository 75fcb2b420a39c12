"""Turn a change to the ledger into a commit: derive the views, then publish all of it at once."""

import getpass
import json
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from threading import Thread

from factloom.core.ontology import Ontology
from factloom.core.periods import later, now, period_of
from factloom.core.progress import Progress
from factloom.core.records import CommitRow, CommunityRow, Entry, commit_id, digest
from factloom.core.settings import Settings
from factloom.errors import FactloomError, ModelError
from factloom.models.chat import Cache, Chat
from factloom.models.meter import Meter, Tally
from factloom.models.remote import UNCOMMITTED_VECTORS, RemoteEmbedder
from factloom.repository.ledger import write_entries
from factloom.repository.merge_candidates import ambiguous_pairs, unsettled
from factloom.repository.setup import Setup, check_embedder, ontology_of
from factloom.results import Usage
from factloom.store.collector import fewer_collections
from factloom.store.lance import ORGANIZED, Lance, Mark, preload
from factloom.store.replies import ReplyCache
from factloom.store.snapshot import Draft, Snapshot
from factloom.store.store import Store
from factloom.store.tables import (
    COMMITS,
    COMMUNITIES,
    DOCUMENTS,
    ENTITIES,
    PASSAGES,
    PROGRESS,
    PURGED,
    REPORTS,
    VERDICTS,
)
from factloom.update.anchoring import anchor_notes, carry_anchors
from factloom.update.communities import update_communities
from factloom.update.entities import update_entities
from factloom.update.facts import update_facts
from factloom.update.reports import mark_overdue, update_reports, withdraw_outdated_reports
from factloom.update.statements import newly_retracted_in
from factloom.update.vectors import Searched, VectorMaker, unembedded_passages
from factloom.update.verdicts import ask_verdicts, carry_decisions

PURGE = "purge"
_JUDGED = "judged"
# How many commits communities and LanceDB may fall behind. A young index is quick to organize, and waits for fewer.
_LEAST_LAG, _MOST_LAG = 8, 64
_ROWS_WORTH_A_THREAD = 5_000
# A run this long will need LanceDB. Importing it any sooner would hold up the first calls.
_REPLIES_BEFORE_PRELOAD = 32
# Up to this much text, an addition or a removal is a small commit.
SMALL_CHARACTERS = 20_000


@dataclass
class Edit:
    """`entries` maps ids to new entries, or to None for a removal. `moves` maps old ids to new ones.

    `prepare` runs first on each draft, and may refuse it. `organize` brings communities and reports up to date.
    `remembers` names the parts of the command's setup that become the index's. The others serve this command alone.
    `anchors` ties the names in its notes to entities.
    One that `is_small` goes to the journal, and unless it organizes is drafted only once, under the lock. Its commit
    is dated no earlier than `not_before`.
    """

    action: str
    entries: dict[str, Entry | None] = field(default_factory=dict)
    moves: dict[str, str] = field(default_factory=dict)
    counts: Mapping[str, int] = field(default_factory=dict)
    prepare: Callable[[Draft], None] = lambda draft: None
    organize: bool = True
    recluster: bool = False
    rederive: bool = False
    remembers: Collection[str] = ()
    anchors: bool = False
    is_small: bool = False
    not_before: str | None = None


class Writer:
    """`failures` holds the errors that kept a model from judging names or writing reports, which then wait."""

    def __init__(self, store: Store, head: Snapshot, settings: Settings, progress: Progress) -> None:
        self.store, self.head, self.settings, self.progress = store, head, settings, progress
        self._found = Setup.remembered(head)
        self.setup = self._found.overridden(settings)
        self.meter = Meter(settings)
        self._replies = ReplyCache(store)
        self.cache = Cache(self._replies.prepare, self._replies.get, self._keep_reply)
        self._paid_for: set[str] = set()
        self._cached_before: list[str] = []
        self._first_commit = head.commit
        self.vectors = VectorMaker(
            self.setup.open_embedder(settings, self.meter, self.cache), progress, settings.fall_back
        )
        self.chat: Chat | None = None
        self.failures: list[FactloomError] = []
        self.read_head: Callable[[], Snapshot] = partial(store.head, may_be_new=True)
        self._logged: Tally = {}
        self._keeps_model = self._has_preloaded = False

    def connect(self, *, required: bool = True, chat: bool = True) -> None:
        """Set the model up. Where it would only write reports, they can wait for one that works."""
        try:
            self.chat = self.setup.chat(self.settings, self.meter, self.cache) if chat else None
        except ModelError as error:
            if required:
                raise
            self.failures.append(error)
        if self.chat:
            self.setup = replace(self.setup, endpoint=self.chat.endpoint.url)
        if isinstance(embedder := self.vectors.embedder, RemoteEmbedder):
            self.vectors.load()
            if not self.vectors.outage:
                self.setup = replace(self.setup, embedder_endpoint=embedder.endpoint.url)

    @property
    def usage(self) -> Usage:
        return self.meter.usage()

    @property
    def warnings(self) -> list[str]:
        waiting = "until an ingest can call the model, doubtful names stay apart and new reports are quotations"
        unembedded = "until the embedder is back and something is written, new text is found by its words alone"
        return [
            *(f"{waiting}: {error}" for error in self.failures[-1:]),
            *([f"{unembedded}: {self.vectors.outage}"] if self.vectors.outage else []),
        ]

    @property
    def is_due_to_organize(self) -> bool:
        organized: int = self.head.recall(PROGRESS, ORGANIZED, 0)
        return self.head.commit + 1 - organized >= max(_LEAST_LAG, min(_MOST_LAG, organized))

    @fewer_collections()
    def commit(self, edit: Edit) -> None:
        """Prepare without the lock. If another writer got in first, prepare again under it, with no model call."""
        draft = self._embed_unlocked(edit) if edit.is_small and not edit.organize else self._unlocked_draft(edit)
        if draft is None or not draft.is_empty:
            is_redone = self.progress.run("commit", lambda: self._publish(edit, draft))
            if is_redone and edit.organize and (self.chat or self.setup.embeds_remotely):
                reports = Edit("organize", recluster=edit.recluster)
                if (draft := self._unlocked_draft(reports)) and not draft.is_empty:
                    self.progress.run("commit", lambda: self._publish(reports, draft))
        else:
            self.head = draft.base
        self.vectors.forget_committed()
        if self.setup.embeds_remotely:
            # Between batches the newest cached vectors may be the next batch's, so those wait for one more commit.
            cached = self._replies.keys_of(UNCOMMITTED_VECTORS)
            if edit.is_small:
                cached = [key for key in cached if key in self._paid_for]
            self._replies.drop(UNCOMMITTED_VECTORS, cached if edit.organize or edit.is_small else self._cached_before)
            self._cached_before = cached
        self.forget_purged()

    def forget_purged(self) -> None:
        """A reply that was on its way while another writer purged its document has reached the cache since."""
        if not self._paid_for:
            return
        head = self.read_head()
        since = head.find(COMMITS, "id", map(commit_id, range(self._first_commit + 1, head.commit + 1)))
        if any(row.action == PURGE for row in since):
            cached = {digest(id): id for id in self._replies.documents()}
            self._replies.erase([cached[row.id] for row in head.find(PURGED, "id", cached)])

    def _keep_reply(self, key: str, reply: str, documents: Collection[str]) -> None:
        self._paid_for.add(key)
        self._replies.put(key, reply, documents)
        if len(self._paid_for) >= _REPLIES_BEFORE_PRELOAD and not self._has_preloaded:
            self._has_preloaded = True
            # The caller may be a daemon thread, and an exit must not cut an import short.
            Thread(target=preload, daemon=False).start()

    def finish(self) -> None:
        self.progress.begin("Indexing for search", 0)
        self.progress.run("index", Lance(self.store).catch_up)
        self.store.tidy()

    def embed_ahead(self, snapshot: Snapshot, rows: Iterable[Searched]) -> None:
        """Under a budget, nothing is paid for before it is sure to be needed."""
        if self.settings.token_budget is None or not self.setup.embeds_remotely:
            self.vectors.start(snapshot, rows)

    def finish_when_due(self, *, or_missing: bool = False) -> None:
        """Searches scan what LanceDB lacks, which is cheaper than a catch-up after each small commit."""
        caught_up = Lance(self.store).marks(self.head).get(PASSAGES.name, Mark()).commit
        if (self.head.commit - caught_up >= _MOST_LAG or (or_missing and not caught_up)) and not self.vectors.outage:
            self.finish()

    def _embed_unlocked(self, edit: Edit) -> Draft | None:
        def embed(head: Snapshot) -> None:
            edit.prepare(draft := Draft(head))
            passages = [passage for entry in edit.entries.values() if entry for passage in entry.passages]
            self.vectors.prepare(draft, [*passages, *unembedded_passages(draft)])

        self.store.read(embed, may_be_new=True)
        return None

    def _unlocked_draft(self, edit: Edit) -> Draft | None:
        head = self.read_head()
        try:
            return self._draft(head, edit, self.chat, self.progress)
        except FactloomError:
            # A purge may have deleted files under this draft, or another writer removed what it rests on.
            if self.store.is_head(head.manifest):
                raise
            return None

    def _publish(self, edit: Edit, draft: Draft | None) -> bool:
        with self.store.locked():
            is_redone = draft is None or not self.store.is_head(draft.manifest)
            if draft is None or is_redone:
                # Nothing may wait on an endpoint under the lock, so what needs new vectors is left for later.
                draft = self._draft(self.read_head(), edit, None, Progress(), may_embed=not self.setup.embeds_remotely)
            if draft.is_empty:
                self.head = draft.base
            else:
                draft = draft.copy()
                log_commit(draft, edit.action, edit.counts, self.meter.usage(self._logged), edit.not_before)
                self.head = self.store.commit(draft, Setup.remembered(draft).versions, is_small=edit.is_small)
                self._logged = self.meter.tally()
        return is_redone

    def _draft(
        self, head: Snapshot, edit: Edit, chat: Chat | None, progress: Progress, may_embed: bool = True
    ) -> Draft:
        # Each stage works on a copy, so that one that fails can be run again.
        progress.begin("Building the graph", 0)
        draft = progress.run("merge", lambda: self._merge(Draft(head), edit, may_embed))
        if not edit.organize and not edit.is_small:
            # A long ingest stores its entities' vectors as it goes, or they would all be in memory at its end.
            self.vectors.add_to(draft, (row for row, _, is_live in draft.pending(ENTITIES) if is_live and may_embed))
        if may_embed and edit.organize and not self.vectors.outage:
            since = head.recall(PROGRESS, ORGANIZED, 0)
            unjudged = draft
            if draft.size > _ROWS_WORTH_A_THREAD:
                self.embed_ahead(draft, (row for row, _, is_live in draft.pending(ENTITIES) if is_live))
            merged = progress.run("judge", lambda: self._judge(unjudged.copy(), chat)) if chat else draft
            clustered = progress.run("cluster", lambda: self._cluster(merged.copy(), since, edit))
            draft = progress.run("summarize", lambda: self._summarize(clustered.copy(), since, chat))
            # What cannot be embedded now is organized later.
            draft = merged if self.vectors.outage else draft
        return draft

    def _merge(self, draft: Draft, edit: Edit, may_embed: bool) -> Draft:
        edit.prepare(draft)
        stored = Setup.remembered(draft)
        if not edit.rederive:
            check_embedder(draft, self.setup.embedder)
        # What this command did not set stays as the newest commit has it.
        chosen = {name: getattr(self.setup, name) for name in edit.remembers}
        setup = replace(
            stored, **{name: value for name, value in chosen.items() if value != getattr(self._found, name)}
        )
        setup.save(draft)
        self._keeps_model = bool(setup.model)
        rederive = edit.rederive or setup.ontology != stored.ontology

        write_entries(draft, edit.entries | (anchor_notes(draft, edit.entries, setup.ontology) if edit.anchors else {}))
        carry_decisions(draft, edit.moves)
        documents = (
            set(edit.entries)
            | carry_anchors(draft, edit.moves)
            | {row.id for row in (draft.scan(DOCUMENTS) if rederive else ())}
        )
        _derive(draft, documents, edit.moves, setup.ontology, all_of_them=rederive)
        if setup.model and not stored.model:
            mark_overdue(draft, [row.id for row in draft.scan(COMMUNITIES) if self._wants_model(row)])
        self.vectors.add_passages_to(draft, may_embed)
        return draft

    def _judge(self, draft: Draft, chat: Chat) -> Draft:
        changed = [new for _, new in draft.changes(ENTITIES, draft.recall(PROGRESS, _JUDGED, 0)) if new]
        candidates = unsettled(draft, ambiguous_pairs(draft, changed), with_unsure=False)
        verdicts, self.failures = ask_verdicts(draft, candidates, chat, self.progress)
        if verdicts:
            draft.replace(VERDICTS, [], verdicts)
            _derive(draft, set(), {}, ontology_of(draft), all_of_them=False)
        if not self.failures and not draft.is_empty:
            draft.remember(PROGRESS, _JUDGED, draft.commit)
        return draft

    def _cluster(self, draft: Draft, since: int, edit: Edit) -> Draft:
        share = 0 if edit.recluster else self.settings.recluster_share
        update_communities(draft, since, None if share == "never" else share)
        return draft

    def _summarize(self, draft: Draft, since: int, chat: Chat | None) -> Draft:
        self.failures += update_reports(draft, self._wants_model, chat, self.progress)
        changed = [*draft.changes(ENTITIES, since), *draft.changes(REPORTS, since)]
        self.vectors.add_to(draft, (new for _, new in changed if new))
        if not draft.is_empty or since < draft.commit - 1:
            draft.remember(PROGRESS, ORGANIZED, draft.commit)
        return draft

    def _wants_model(self, community: CommunityRow) -> bool:
        return bool(self.setup.model or self._keeps_model) and community.size >= self.settings.report_min_entities


def _derive(
    draft: Draft, documents: set[str], moves: Mapping[str, str], ontology: Ontology, *, all_of_them: bool
) -> None:
    documents = documents | newly_retracted_in(draft)
    renamed_in = update_entities(draft, documents, moves, ontology, all_of_them=all_of_them)
    update_facts(draft, documents | renamed_in, ontology, all_of_them=all_of_them)
    withdraw_outdated_reports(draft)


def next_time(draft: Draft, not_before: str | None = None) -> str:
    """Recorded time must rise even when the clock steps back."""
    earlier = [row.time for row in draft.find(COMMITS, "id", [commit_id(draft.commit - 1)])]
    return max([now(), *map(later, earlier), *([not_before] if not_before else [])], key=period_of)


def log_commit(
    draft: Draft, action: str, counts: Mapping[str, int], usage: Usage, not_before: str | None = None
) -> None:
    time = next_time(draft, not_before)
    actor = "unknown"
    with suppress(OSError, KeyError):
        actor = getpass.getuser()
    counted = json.dumps({name: count for name, count in counts.items() if count})
    draft.replace(
        COMMITS, [], [CommitRow(commit_id(draft.commit), time, action, actor, counted, usage.model_dump_json())]
    )
