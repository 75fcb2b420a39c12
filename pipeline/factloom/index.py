"""`Index`: the public API. A verb imports its modules when it is called, so that a look-up starts quickly."""

import datetime
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar, Unpack, cast

from pydantic import ValidationError

from factloom import results as r
from factloom.core.progress import Executor, Progress
from factloom.core.resources import first_problem
from factloom.core.settings import NO_MODEL, Settings
from factloom.document import Document
from factloom.errors import UsageError
from factloom.models.meter import Meter
from factloom.query import history, lookups, walks
from factloom.query.filters import Filters, When, as_list, key_values
from factloom.query.view import View
from factloom.repository.context import Context
from factloom.store.lance import Lance
from factloom.store.store import Store

if TYPE_CHECKING:
    import pandas

    from factloom.search.candidates import Candidates
    from factloom.search.question import Question

T = TypeVar("T")
StrPath = str | os.PathLike[str]


class Index:
    """A folder that holds one graph. Nothing is made on disk until something is written.

    `settings` are the keys of the config file, such as `model` and `base_url`. The verbs that write or call
    a model take them too, for that call alone. `filters` are `at`, `known_at`, `commit`, `published`,
    `source`, `where` and `relation`.
    """

    def __init__(self, path: StrPath | None = None, *, config: StrPath | None = None, **settings: Any) -> None:
        self._settings = Settings.load(config).overridden({"index": path, **settings})
        self._store = Store(self._settings.index_folder)
        self._lance = Lance(self._store)
        self._progress, self._executor = Progress(), Executor()
        self._on_answer: Callable[[str], None] | None = None

    @property
    def folder(self) -> Path:
        return self._store.folder

    def __repr__(self) -> str:
        return f"Index({str(self.folder)!r})"

    def close(self) -> None:
        """Release this index's threads, Cypher processes and cached files. If it is used again, it reopens."""
        self._lance.close()
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def ingest(
        self,
        paths: StrPath | Sequence[StrPath] = (),
        *,
        prune: bool = False,
        force: bool = False,
        dry_run: bool = False,
        reextract: bool = False,
        readmit: str | Sequence[str] = (),
        **settings: Any,
    ) -> r.IngestResult:
        """Add the new and changed documents under `[NAME=]PATH`s. With none, refresh every source."""
        from factloom.operations.ingest import run as ingest

        chosen = (context := self._context(settings)).settings
        flags = ingest.Flags(prune or chosen.prune, force, dry_run, reextract or chosen.reextract, as_list(readmit))
        return ingest.ingest_paths(context, _paths(paths), flags)

    def add(self, documents: Document | Iterable[Document | Mapping[str, Any]], **settings: Any) -> r.IngestResult:
        """Add documents that have no file, or replace those with the same ids."""
        from factloom.operations.ingest import run as ingest

        try:
            checked = list(map(Document.model_validate, [documents] if isinstance(documents, Document) else documents))
        except ValidationError as error:
            raise UsageError(f"not a document: {first_problem(error)}; give each an id and a text") from error
        return ingest.add_documents(self._context(settings), checked)

    def remember(
        self,
        text: str | Sequence[Mapping[str, Any]],
        *,
        id: str | None = None,
        date: When | None = None,
        speaker: str | None = None,
        tags: Sequence[str] | None = None,
        metadata: Mapping[str, Any] | None = None,
        **settings: Any,
    ) -> r.WriteResult:
        """Extract and keep a note, or messages that each have `speaker`, `text` and `date`. The same `id` replaces."""
        from factloom.operations.memory import notes

        note = notes.Note(text, id, date, speaker, tags, metadata)
        return notes.remember(self._context(settings), note)

    def put_entity(
        self,
        name: str | None = None,
        type: str | None = None,
        *,
        properties: Mapping[str, Any] | None = None,
        content: str | None = None,
        tags: Sequence[str] | None = None,
        aliases: Sequence[str] | None = None,
        ref: str | None = None,
        valid_from: When | None = None,
        valid_to: When | None = None,
    ) -> r.WriteResult:
        """Make or patch an entity, with no chat call. Each change of a property is a version, and None ends one."""
        return self.write(entities=[_arguments(locals())])

    def put_fact(
        self,
        subject: str,
        relation: str,
        object: str | bool | int | float | datetime.date,
        *,
        valid_from: When | None = None,
        valid_to: When | None = None,
        properties: Mapping[str, Any] | None = None,
        replace: bool = False,
        content: str | None = None,
        tags: Sequence[str] | None = None,
        subject_type: str | None = None,
        object_type: str | None = None,
    ) -> r.WriteResult:
        """State a fact, with no chat call. `replace` ends the subject's earlier facts on this relation."""
        return self.write(facts=[_arguments(locals())])

    def write(
        self, entities: Sequence[Mapping[str, Any]] = (), facts: Sequence[Mapping[str, Any]] = ()
    ) -> r.WriteResult:
        """The arguments of `put_entity` and `put_fact`, many at once. All of them are committed, or none."""
        from factloom.operations.memory.write import write

        return write(self._context({}), entities, facts)

    def remove(
        self,
        ids: str | Sequence[str] = (),
        *,
        source: str | Sequence[str] | None = None,
        where: Mapping[str, object] | Sequence[str] | None = None,
        purge: bool = False,
        dry_run: bool = False,
        **settings: Any,
    ) -> r.IngestResult:
        """Remove documents. `purge` also erases them from history and caches."""
        from factloom.operations.remove import remove

        chosen = Filters(source=source, where=where)
        return remove(self._context(settings), as_list(ids), chosen, purge=purge, dry_run=dry_run)

    def revert(self, commit: int, **settings: Any) -> r.IngestResult:
        """Add a commit that undoes what an earlier one did to the ledger."""
        from factloom.operations.revert import revert

        return revert(self._context(settings), commit)

    def recluster(self, **settings: Any) -> r.IngestResult:
        """Find communities afresh."""
        from factloom.operations.rebuild import recluster

        return recluster(self._context(settings))

    def rebuild(self, **settings: Any) -> r.IngestResult:
        """Derive everything again from the ledger, with another `embedder` or `ontology` if one is given."""
        from factloom.operations.rebuild import rebuild

        return rebuild(self._context(settings))

    def verify(self) -> r.VerifyResult:
        """Check every file against its checksum."""
        from factloom.store.verify import verify

        return verify(self._store)

    def init(self, folder: StrPath = ".") -> r.FilesResult:
        """Make the index, empty, and write settings, an ontology and prompts into a folder."""
        from factloom.operations import init as project

        return project.init(self._store, Path(folder).expanduser().absolute())

    def search(
        self,
        text: str,
        *,
        mode: str = "local",
        top_k: int = 10,
        limit: int | None = None,
        offset: int = 0,
        **options: Any,
    ) -> r.SearchResult:
        """Find evidence, with no chat call. `limit` is another name for `top_k`; `options` are filters and settings."""
        from factloom.answer.asking import ask
        from factloom.search.modes import search

        filters, settings = self._filters_and_settings(options)
        count, meter = top_k if limit is None else limit, Meter(settings)
        return self._read(
            filters, lambda view: search(*ask(view, self._lance, text, mode, settings, meter), count, offset)
        )

    def query(self, text: str, *, mode: str = "auto", top_k: int = 10, **options: Any) -> r.QueryResult:
        """Answer a question, with citations. `options` are filters and settings."""
        from factloom.answer.asking import answer, ask

        filters, settings = self._filters_and_settings(options)
        meter = Meter(settings)

        def read(view: View) -> r.QueryResult:
            asking = ask(view, self._lance, text, mode, settings, meter)
            return answer(asking, top_k, settings, meter, self._on_answer)

        return self._read(filters, read).model_copy(update={"usage": meter.usage()})

    def eval(
        self,
        questions: StrPath,
        *,
        mode: str | Sequence[str] = (),
        characters: int = 8_000,
        limit: int | None = None,
        **options: Any,
    ) -> r.EvalResult:
        """Compare modes on a JSON Lines file of questions. A `model` named here or in the config also answers them."""
        from factloom.operations import evaluation
        from factloom.search.modes import SEARCH_MODES

        filters, settings = self._filters_and_settings(options)
        meter = Meter(settings)
        modes = as_list(mode) or SEARCH_MODES
        asker = evaluation.asker(lambda reader: self._read(filters, reader), self._asking, settings, meter)
        result = evaluation.evaluate(Path(questions).expanduser(), modes, asker, characters, limit, self._progress)
        return result.model_copy(update={"usage": meter.usage()})

    def review(
        self, *, judge: bool = False, limit: int | None = None, offset: int = 0, **options: Any
    ) -> r.ReviewResult:
        """Pairs that may be one entity, conflicting facts, and decisions. `judge` or a `model` judges first."""
        from factloom.operations import curation
        from factloom.query.review import review

        filters = self._filters_and_settings(options)[0]
        usage, warnings = r.Usage(), list[str]()
        if judge or options.get("model") not in (None, NO_MODEL):
            usage, warnings = curation.judge_candidates(self._context(options), limit)
        result = self._read(filters, lambda view: review(view, limit, offset))
        return result.model_copy(update={"usage": usage, "warnings": result.warnings + warnings})

    def merge(self, a: str, b: str, **settings: Any) -> r.DecisionResult:
        """Make two entities one."""
        from factloom.operations import curation

        return curation.decide(self._context(settings), curation.merging(a, b))

    def split(self, name: str, document: str | Sequence[str], **settings: Any) -> r.DecisionResult:
        """Make what these documents call by this name an entity of its own."""
        from factloom.operations import curation

        return curation.decide(self._context(settings), curation.splitting(name, as_list(document)))

    def retract(self, fact_id: str, **settings: Any) -> r.DecisionResult:
        """Take a fact out of the graph. Its documents stay."""
        from factloom.operations import curation

        return curation.decide(self._context(settings), curation.retracting(fact_id))

    def undo(self, decision_id: str, **settings: Any) -> r.DecisionResult:
        """Take back a decision, or a model's verdict."""
        from factloom.operations import curation

        return curation.decide(self._context(settings), curation.undoing(decision_id))

    def tune(
        self,
        paths: StrPath | Sequence[StrPath],
        *,
        output: StrPath = "proposed-ontology.yaml",
        sample: int = 30,
        **settings: Any,
    ) -> r.TuneResult:
        """Extract a sample of chunks, and write an ontology for such documents. The index is not changed."""
        from factloom.operations import tuning

        return tuning.tune(
            self._context(settings),
            _paths(paths),
            Path(output).expanduser(),
            sample,
        )

    def entity(
        self, name: str, *, limit: int | None = None, offset: int = 0, **filters: Unpack[Filters]
    ) -> r.EntityResult:
        """One entity, by name, alias or id, with its facts."""
        return self._read(filters, lambda view: lookups.entity(view, name, limit, offset))

    def entities(
        self,
        text: str | None = None,
        *,
        type: str | None = None,
        limit: int | None = None,
        offset: int = 0,
        **filters: Unpack[Filters],
    ) -> r.EntitiesResult:
        """Entities, the best-connected first."""
        return self._read(filters, lambda view: lookups.entities(view, text, type, limit, offset))

    def facts(
        self, name: str | None = None, *, limit: int | None = None, offset: int = 0, **filters: Unpack[Filters]
    ) -> r.FactsResult:
        """The facts about an entity, or all of them."""
        return self._read(filters, lambda view: lookups.facts(view, name, limit, offset))

    def traverse(
        self,
        name: str,
        *,
        depth: int = 2,
        direction: str = "both",
        order: str = "bfs",
        limit: int | None = None,
        offset: int = 0,
        **filters: Unpack[Filters],
    ) -> r.TraverseResult:
        """The facts within `depth` steps of an entity, at most 500 a page."""
        return self._read(filters, lambda view: walks.traverse(view, name, depth, direction, order, limit, offset))

    def path(
        self, a: str, b: str, *, depth: int = walks.MOST_DEPTH, direction: str = "both", **filters: Unpack[Filters]
    ) -> r.PathResult:
        """A shortest chain of facts from one entity to another."""
        return self._read(filters, lambda view: walks.path(view, a, b, depth, direction))

    def history(
        self, name: str, *, limit: int | None = None, offset: int = 0, **filters: Unpack[Filters]
    ) -> r.HistoryResult:
        """An entity's facts in the order of time, and the versions of its properties."""
        return self._read(filters, lambda view: history.history(view, name, limit, offset))

    def timeline(
        self, name: str | None = None, *, limit: int | None = None, offset: int = 0, **filters: Unpack[Filters]
    ) -> r.TimelineResult:
        """The starts and ends of facts, in order."""
        return self._read(filters, lambda view: history.timeline(view, name, limit, offset))

    def diff(
        self,
        name: str | None = None,
        *,
        since: When | None = None,
        until: When | None = None,
        recorded: bool = False,
        limit: int | None = None,
        offset: int = 0,
        **filters: Unpack[Filters],
    ) -> r.DiffResult:
        """What began and ended between two dates. If `recorded`: what the index learned in that time."""
        compare = history.recorded_diff if recorded else history.valid_diff
        return self._read(filters, lambda view: compare(view, name, since, until, limit, offset))

    def context(
        self,
        name: str | None = None,
        *,
        text: str | None = None,
        context_tokens: int | None = None,
        **filters: Unpack[Filters],
    ) -> r.ContextResult:
        """Current facts for a prompt: those around an entity, those that bear on a text, or else the newest."""
        from factloom.answer.asking import ask
        from factloom.answer.context import context

        settings = self._with({"context_tokens": context_tokens})

        def gather(view: View) -> r.ContextResult:
            asking = ask(view, self._lance, text, "local", settings, Meter(settings)) if text else None
            return context(view, name, asking, settings.context_tokens)

        return self._read(filters | {"at": filters.get("at") or "now"}, gather)

    def cypher(
        self,
        query: str,
        params: Mapping[str, Any] | Sequence[str] | None = None,
        *,
        limit: int | None = None,
        offset: int = 0,
        **filters: Unpack[Filters],
    ) -> r.CypherResult:
        """Run a read-only Cypher query on the part of the graph that passes the filters."""
        from factloom.cypher import cypher

        return self._read(filters, lambda view: cypher(view, query, params, limit, offset, self._settings))

    def schema(self, **filters: Unpack[Filters]) -> r.SchemaResult:
        """The labels, columns, types and relations that a Cypher query can use, with examples."""
        from factloom.cypher import schema

        return self._read(filters, schema)

    def subgraph(
        self,
        names: str | Sequence[str] = (),
        *,
        community: str | None = None,
        limit: int = 150,
        **filters: Unpack[Filters],
    ) -> r.SubgraphResult:
        """Nodes and edges to draw: these entities with their neighbours, a community, or the best-connected part."""
        from factloom.query.subgraph import subgraph

        return self._read(filters, lambda view: subgraph(view, as_list(names), community, limit))

    def document(
        self, id: str, *, start: int = 0, end: int | None = None, **filters: Unpack[Filters]
    ) -> r.DocumentResult:
        """A document with its stored text, which spans are offsets into, or with a part of it."""
        return self._read(filters, lambda view: lookups.document(view, id, start, end))

    def communities(
        self, level: int | None = None, *, limit: int | None = None, offset: int = 0, **filters: Unpack[Filters]
    ) -> r.CommunitiesResult:
        """Communities with their reports, from the top level down and the largest first."""
        return self._read(filters, lambda view: lookups.communities(view, level, limit, offset))

    def documents(self, *, limit: int | None = None, offset: int = 0, **filters: Unpack[Filters]) -> r.DocumentsResult:
        return self._read(filters, lambda view: lookups.documents(view, limit, offset))

    def sources(self, **filters: Unpack[Filters]) -> r.SourcesResult:
        return self._read(filters, lookups.sources)

    def sources_move(self, name: str, path: StrPath) -> r.SourcesResult:
        """Say where a source is now. Its documents keep their ids."""
        from factloom.operations.sources import move_source

        move_source(self._context({}), name, path)
        return self.sources()

    def log(self, *, limit: int | None = None, offset: int = 0, **filters: Unpack[Filters]) -> r.LogResult:
        """Commits, the newest first."""
        return self._read(filters, lambda view: lookups.log(view, limit, offset))

    def stats(self, **filters: Unpack[Filters]) -> r.StatsResult:
        from factloom.query.stats import stats

        return self._read(filters, lambda view: stats(view, self._lance))

    def table(self, name: str, **filters: Unpack[Filters]) -> "pandas.DataFrame":
        """The live rows of `documents`, `passages`, `mentions`, `entities`, `facts`, `communities` or `reports`."""
        from factloom.query import tables

        return self._read(filters, lambda view: tables.data_frame(view, name))

    def export(self, dest: StrPath, *, format: str = "parquet", **filters: Unpack[Filters]) -> r.FilesResult:
        """Write the graph as `parquet` tables or `neo4j` import files in a folder, or as a `graphml` or `html` file."""
        from factloom.export import export

        return self._read(filters, lambda view: export(view, Path(dest).expanduser(), format))

    def _with(self, settings: dict[str, Any]) -> Settings:
        if isinstance(settings.get("meta"), list | tuple):
            settings = settings | {"meta": dict(key_values(settings["meta"], "--meta"))}
        return self._settings.overridden(settings)

    def _read(self, filters: Filters, reader: Callable[[View], T]) -> T:
        return self._context({}).read(lambda head: reader(View(head, filters)))

    def _filters_and_settings(self, options: dict[str, Any]) -> tuple[Filters, Settings]:
        filters = {name: options.pop(name) for name in Filters.__optional_keys__ & options.keys()}
        return cast(Filters, filters), self._with(options)

    def _context(self, settings: dict[str, Any]) -> Context:
        return Context(self._store, self._with(settings), self._progress, self._executor)

    def _asking(
        self, view: View, text: str, mode: str, settings: Settings, meter: Meter
    ) -> "tuple[Question, Candidates]":
        from factloom.answer.asking import ask

        return ask(view, self._lance, text, mode, settings, meter)[:2]


def _paths(paths: StrPath | Sequence[StrPath] | None) -> list[StrPath]:
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths or ())


def _arguments(local_names: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in local_names.items() if name != "self"}


def health(index: Index) -> r.HealthResult:
    """Let a server check an index's parts: its files, its search index, its embedder and its model."""
    from factloom.operations.health import check

    return check(index._store, index._lance, index._settings)


def watched(
    index: Index,
    progress: Progress | None = None,
    executor: Executor | None = None,
    on_answer: Callable[[str], None] | None = None,
) -> Index:
    """Let an app follow an index's long operations, run their stages, and see a model's answer each time it grows."""
    index._progress, index._executor, index._on_answer = progress or Progress(), executor or Executor(), on_answer
    return index
