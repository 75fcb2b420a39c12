"""An ingest: the order of its stages, written once for the command line, the API and the Prefect flow."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from itertools import zip_longest
from pathlib import Path

from factloom.core.progress import Progress
from factloom.core.records import digest
from factloom.core.settings import Settings
from factloom.document import Document
from factloom.errors import BudgetError, FactloomError, ModelError, NotFoundError, ServerError, UsageError
from factloom.extract.entries import passages_of
from factloom.models.tokens import ESTIMATE_WARNING, counts_are_estimates
from factloom.operations.ingest.batches import edit_for, in_batches
from factloom.operations.ingest.estimate import estimate
from factloom.operations.ingest.extraction import Extracted, extract_documents, split
from factloom.operations.ingest.plan import (
    Plan,
    Step,
    left_behind,
    plan_prune,
    plan_steps,
    purged_among,
    stale_without_source,
)
from factloom.read.listing import Incoming, Listing, list_documents, read_targets
from factloom.read.sources import Source, find_targets, missing_path
from factloom.repository.erasure import resume_purge
from factloom.repository.fingerprints import recall_reading, save_fingerprints
from factloom.repository.setup import Setup, check_embedder, save_source, sources_of
from factloom.results import Change, IngestResult, Skipped
from factloom.store.collector import fewer_collections
from factloom.store.snapshot import Draft, Snapshot
from factloom.store.store import Store
from factloom.store.tables import DOCUMENTS, PURGED
from factloom.update.writer import SMALL_CHARACTERS, Edit, Writer

NO_MODEL_NOTICE = "no model is named, so the embedded default is used: rules extract, and reports quote; see --model"

# What the ids of a conversation's second and later days add to its own.
LATER_DAY = "#day"


@dataclass(frozen=True)
class Flags:
    prune: bool = False
    force: bool = False
    dry_run: bool = False
    reextract: bool = False
    readmit: Sequence[str] = ()


def ingest_paths(
    store: Store, paths: Sequence[str | os.PathLike[str]], flags: Flags, settings: Settings, progress: Progress
) -> IngestResult:
    run = _Ingest(store, "ingest", flags, settings, progress)
    targets = find_targets(paths, run.sources, settings)
    if not targets and not run.writer.head.commit:
        raise UsageError(f"the index at {store.folder} has no source to refresh; give a PATH to ingest")
    run.sources |= {target.source.name: target.source for target in targets}
    lost = [Path(source.path, part) for source, part in targets if source.lacks(part)]
    if lost and paths and not flags.prune:
        raise missing_path(lost[0])

    progress.begin("Reading", 0)

    def read(head: Snapshot) -> Listing:
        recall = partial(recall_reading, head)
        return read_targets(targets, run.sources.values(), store.own_paths(), settings.parse_seconds, recall, progress)

    listing = progress.run("read", lambda: store.read(read, may_be_new=True))
    if flags.reextract and not paths:
        for document in store.read(lambda head: stale_without_source(head, run.writer.setup.extraction)):
            listing.add(document)
    return run.apply(listing)


def add_documents(store: Store, documents: Iterable[Document], settings: Settings, progress: Progress) -> IngestResult:
    return _Ingest(store, "add", Flags(), settings, progress).apply(list_documents(documents))


def add_notes(
    store: Store, id: str, listing: Listing, settings: Settings, progress: Progress
) -> tuple[Writer, IngestResult]:
    """Put the parts of a note in the place of all that had its id."""
    run = _Ingest(store, "remember", Flags(), settings, progress)
    run.replaces = id
    return run.writer, run.apply(listing)


class _Ingest:
    def __init__(self, store: Store, action: str, flags: Flags, settings: Settings, progress: Progress) -> None:
        if not flags.dry_run:
            resume_purge(store)
        self.action, self.flags, self.progress = action, flags, progress
        self.writer = Writer(store, store.head(may_be_new=True), settings, progress)
        check_embedder(self.writer.head, self.writer.setup.embedder)
        self.sources = sources_of(self.writer.head)
        self._sources_found = dict(self.sources)
        self.readmitted = set(map(digest, flags.readmit))
        for id in flags.readmit:
            if not self.writer.head.find(PURGED, "id", [digest(id)]):
                raise NotFoundError(f"{id!r} was never purged; check the id given to --readmit")
        self.counts: Counter[str] = Counter()
        self.dropped: Counter[str] = Counter()
        self.stop: BudgetError | None = None
        # An agent's note is searchable at once. Communities follow every so many commits.
        self._defers = action == "remember"
        self.replaces: str | None = None
        self.outage: FactloomError | None = None

    def apply(self, listing: Listing) -> IngestResult:
        writer, flags = self.writer, self.flags
        extraction = writer.setup.extraction if flags.reextract else None
        rows_of_files = (id for id in listing.documents if id.startswith(tuple(f"{file}#" for file in flags.readmit)))
        self.readmitted.update(map(digest, rows_of_files))
        plan = plan_steps(writer.head, listing, self.sources, extraction, self.readmitted)
        if plan.purged and self.action == "remember":
            raise UsageError("this note was purged; `factloom ingest --readmit ID` lets it in again")
        if flags.prune:
            plan_prune(plan, writer.head, listing, force=flags.force)
        else:
            listing.warnings += left_behind(plan, writer.head, listing)
        self._skip_lost_sources(listing, plan)
        self._check_skipped(listing)
        if flags.dry_run:
            self.counts.update([*(step.action for step in plan.steps), *("removed" for _ in plan.gone)])
            chat = writer.setup.chat(writer.settings, writer.meter, writer.cache, calls=False)
            fresh = [step.document for step in plan.steps if step.extract]
            if chat or writer.setup.embeds_remotely:
                estimate(fresh, chat, writer.meter, embeds_remotely=writer.setup.embeds_remotely)
            return self._result(listing, plan)

        writer.connect(required=not writer.settings.fall_back)
        self.outage = writer.failures.pop() if writer.failures else None
        if any(step.extract for step in plan.steps):
            # A missing embedder must show before any call is paid for.
            self.progress.begin("Loading the embedder", 0)
            self.progress.run("load", writer.vectors.load)
        self.progress.expect(sum(len(step.document.text) for step in plan.steps))
        batches = [plan.steps] if self._defers else list(in_batches(plan.steps))
        with fewer_collections(), ExitStack() as at_the_end:
            at_the_end.callback(writer.forget_purged)
            at_the_end.callback(writer.vectors.give_up)
            for batch, following in zip_longest(batches, batches[1:]):
                self._apply_batch(batch, following, listing, plan)
                if self.stop:
                    break
            if self._is_small(plan.steps):
                writer.finish_when_due(or_missing=not self._defers)
            else:
                writer.finish()

        self.stop = self.stop or next((error for error in writer.failures if isinstance(error, BudgetError)), None)
        if any(isinstance(error, ModelError) for error in writer.failures) and not writer.settings.fall_back:
            raise ModelError(f"the documents are committed, but {writer.warnings[0]}")
        if plan.refusals:
            raise FactloomError("; ".join(plan.refusals))
        return self._result(listing, plan)

    def _is_small(self, steps: Sequence[Step]) -> bool:
        """An ingest never is: it leaves nothing to catch up."""
        return self.action != "ingest" and sum(len(step.document.text) for step in steps) <= SMALL_CHARACTERS

    def _apply_batch(self, batch: list[Step], following: list[Step] | None, listing: Listing, plan: Plan) -> None:
        writer, progress, is_last = self.writer, self.progress, following is None
        progress.enter(sum(len(step.document.text) for step in batch))
        fresh = [step.document for step in batch if step.extract]
        self._embed_ahead(batch)
        extracted = progress.run("extract", lambda: self._extract(fresh))
        if len(extracted.failed) == len(listing.documents) > 1:
            raise ModelError(f"every document failed: {next(iter(extracted.failed.values()))}")
        listing.skipped += [Skipped(source=id, cause=str(error)) for id, error in extracted.failed.items()]
        self._check_skipped(listing)
        self.dropped += extracted.dropped
        self.stop = extracted.stop
        if self.action == "remember" and (extracted.failed or self.stop):
            return

        pruning = plan if is_last and not self.stop else Plan()
        edit = edit_for(writer, self.action, batch, extracted, pruning, self._supersedes)
        edit.prepare = lambda draft: self._prepare(draft, edit, listing, plan)
        edit.remembers = Setup.__match_args__
        edit.organize = (
            writer.is_due_to_organize if self._defers and self._is_small(batch) else is_last or bool(self.stop)
        )
        edit.anchors, edit.is_small = True, self._is_small(plan.steps)
        passages = [passage for entry in edit.entries.values() if entry for passage in entry.passages]
        try:
            progress.run("embed", lambda: writer.vectors.prepare(writer.read_head(), passages))
            self._embed_ahead([] if self.stop else following or [])
            writer.commit(edit)
        except BudgetError as error:
            # Only an embedder's endpoint gets here. What was paid for is cached for the next run.
            self.stop = error
        else:
            self.counts.update(edit.counts)

    def _embed_ahead(self, steps: Sequence[Step]) -> None:
        """Embedding needs little of the interpreter, so it goes on beside extraction and the graph's work."""
        if len(fresh := [step.document for step in steps if step.extract]) > self.writer.settings.concurrency:
            upcoming = [row for document in fresh for row in passages_of(document.row, split(document))]
            self.writer.store.read(lambda head: self.writer.embed_ahead(head, upcoming), may_be_new=True)

    def _extract(self, documents: Sequence[Incoming]) -> Extracted:
        """Where the model is down and the settings allow it, rules extract, and the documents count as stale."""
        writer = self.writer
        if not self.outage:
            try:
                extracted = extract_documents(documents, writer.chat, writer.setup.extraction, self.progress)
                faults = [error for error in extracted.failed.values() if isinstance(error, ServerError)]
                if not faults or not writer.settings.fall_back:
                    return extracted
                self.outage = faults[0]
            except ModelError as error:
                if not writer.settings.fall_back:
                    raise
                self.outage = error
        writer.chat = None
        return extract_documents(documents, None, replace(writer.setup, model=None).extraction, self.progress)

    def _prepare(self, draft: Draft, edit: Edit, listing: Listing, plan: Plan) -> None:
        """Record the sources, and mind what other writers have done since this ingest was planned."""
        save_fingerprints(draft, listing.fingerprinted)
        stored = sources_of(draft)
        for name, source in self.sources.items():
            if source == self._sources_found.get(name):
                continue
            if name in stored and stored[name].path != source.path:
                raise UsageError(
                    f"a source named {name!r} was just added at {stored[name].path}; use NAME={source.path}"
                )
            save_source(draft, name, source)
        for row in draft.get(DOCUMENTS, edit.moves).values():
            # A lone file that was renamed has become another source.
            if (left := stored.get(row.source or "")) and left.is_file and left.lacks():
                save_source(draft, left.name, None)
        for row in draft.find_prefix(DOCUMENTS, self.replaces + LATER_DAY) if self.replaces else ():
            if row.is_note and row.id not in listing.documents:
                edit.entries[row.id] = None
        draft.replace(PURGED, draft.find(PURGED, "id", self.readmitted), [])
        for id in purged_among(draft, [entry.document for entry in edit.entries.values() if entry], set()):
            del edit.entries[id]
            edit.counts = Counter(edit.counts) - Counter(s.action for s in plan.steps if s.document.row.id == id)
            plan.purged.append(id)

    def _supersedes(self, step: Step) -> bool:
        source: Source | None = self.sources.get(step.document.row.source or "")
        on_change = source.options.on_change if source else self.writer.settings.on_change
        return on_change == "supersede" and bool(step.earlier and step.earlier.content != step.document.row.content)

    def _skip_lost_sources(self, listing: Listing, plan: Plan) -> None:
        pruned = {row.source for row in plan.gone}
        for source in {target.source.name: target.source for target in listing.targets}.values():
            if source.lacks() and source.name not in pruned:
                cause = f"{source.path} is not there; mount it, or use `factloom sources move` or `remove --source`"
                listing.skipped.append(Skipped(source=source.name, cause=cause))

    def _check_skipped(self, listing: Listing) -> None:
        limit = self.writer.settings.max_skipped
        if limit is not None and len(listing.skipped) > limit:
            first = listing.skipped[0]
            raise FactloomError(
                f"{len(listing.skipped)} inputs would be skipped, over the limit of {limit}; raise --max-skipped, "
                f"or mend them, starting with {first.source}: {first.cause}"
            )

    def _result(self, listing: Listing, plan: Plan) -> IngestResult:
        writer, counts = self.writer, self.counts
        changes = [
            Change(
                document=s.document.row.id,
                action=s.action,
                moved_from=s.earlier.id if s.earlier and s.action == "moved" else None,
            )
            for s in plan.steps
        ] + [Change(document=row.id, action="removed") for row in plan.gone]
        purged = set(plan.purged)
        stale = counts["stale"] + sum(row.extraction != writer.setup.extraction for row in plan.unchanged)
        return IngestResult(
            commit=writer.head.commit,
            added=counts["added"],
            changed=counts["changed"],
            moved=counts["moved"],
            removed=counts["removed"],
            unchanged=len(plan.unchanged),
            pending=sum(step.document.row.id not in purged for step in plan.steps)
            - counts["added"]
            - counts["changed"]
            - counts["moved"],
            stale=stale,
            undated=sum(document.row.date is None for document in listing.documents.values()),
            skipped=listing.skipped,
            usage=writer.usage,
            model=writer.setup.model,
            dropped=dict(self.dropped),
            stopped_at_budget=bool(self.stop),
            dry_run=self.flags.dry_run,
            changes=changes if self.flags.dry_run else [],
            warnings=[*self._warnings(listing, plan, stale), *plan.refusals],
        )

    def _warnings(self, listing: Listing, plan: Plan, stale: int) -> Iterator[str]:
        writer = self.writer
        yield from listing.warnings
        if not writer.setup.model and any(step.extract for step in plan.steps):
            yield NO_MODEL_NOTICE
        if self.action == "ingest" and not listing.targets:
            yield "the index has no source to refresh; give a PATH to add one"
        if listing.targets and not listing.documents and not listing.skipped and not plan.gone:
            yield "no documents were found; check the path, and any --include or --exclude"
        if empty := [step.document.row.id for step in plan.steps if not step.document.text.strip()]:
            yield f"empty, so there is nothing to index in: {_some(empty)}"
        if plan.purged:
            yield f"passed over, having been purged: {_some(plan.purged)}; `ingest --readmit ID` takes one back"
        if stale and not self.outage:
            yield f"{stale} documents were extracted under other settings; --reextract brings them up to date"
        if self.outage:
            yield f"rules extracted this, until `ingest --reextract` can call the model: {self.outage}"
        yield from writer.warnings
        if self.stop:
            yield str(self.stop)
        counts_matter = self.flags.dry_run or writer.settings.token_budget or writer.settings.tokens_per_minute
        if writer.setup.model and counts_matter and counts_are_estimates():
            yield ESTIMATE_WARNING


def _some(ids: Sequence[str]) -> str:
    return ", ".join(ids[:3]) + (f" and {len(ids) - 3} more" if len(ids) > 3 else "")
