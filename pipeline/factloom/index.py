"""`Index`: the public API."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, Unpack, cast

from pydantic import ValidationError

from factloom import ingest, project, upkeep
from factloom import results as r
from factloom.document import Document
from factloom.errors import UsageError
from factloom.progress import Progress
from factloom.query import lookups, tables
from factloom.query.answer.modes import query
from factloom.query.filters import Filters, as_list, key_values
from factloom.query.search.candidates import Candidates
from factloom.query.search.modes import search
from factloom.query.search.question import Question
from factloom.query.view import View
from factloom.resources import first_problem
from factloom.settings import Settings
from factloom.shared.memory import Setup
from factloom.store.lance import Lance
from factloom.store.store import Store
from factloom.store.verify import verify

if TYPE_CHECKING:
    import pandas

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
        self._progress = Progress()

    @property
    def path(self) -> Path:
        return self._store.folder

    def __repr__(self) -> str:
        return f"Index({str(self.path)!r})"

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
        listed = [paths] if isinstance(paths, str | os.PathLike) else list(paths or ())
        flags = ingest.Flags(prune, force, dry_run, reextract, as_list(readmit))
        return ingest.ingest_paths(self._store, listed, flags, self._with(settings), self._progress)

    def add(self, documents: Document | Iterable[Document | Mapping[str, Any]], **settings: Any) -> r.IngestResult:
        """Add documents that have no file, or replace those with the same ids."""
        try:
            checked = list(map(Document.model_validate, [documents] if isinstance(documents, Document) else documents))
        except ValidationError as error:
            raise UsageError(f"not a document: {first_problem(error)}; give each an id and a text") from error
        return ingest.add_documents(self._store, checked, self._with(settings), self._progress)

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
        chosen = Filters(source=source, where=where)
        return upkeep.remove(
            self._store, as_list(ids), chosen, self._with(settings), self._progress, purge=purge, dry_run=dry_run
        )

    def revert(self, commit: int, **settings: Any) -> r.IngestResult:
        """Add a commit that undoes what an earlier one did to the ledger."""
        return upkeep.revert(self._store, commit, self._with(settings), self._progress)

    def recluster(self, **settings: Any) -> r.IngestResult:
        """Find communities afresh."""
        return upkeep.recluster(self._store, self._with(settings), self._progress)

    def rebuild(self, **settings: Any) -> r.IngestResult:
        """Derive everything again from the ledger, with another `embedder` or `ontology` if one is given."""
        return upkeep.rebuild(self._store, self._with(settings), self._progress)

    def verify(self) -> r.VerifyResult:
        """Check every file against its checksum."""
        return verify(self._store)

    def init(self, folder: StrPath = ".") -> r.FilesResult:
        """Make the index, empty, and write settings, an ontology and prompts into a folder."""
        return project.init(self._store, Path(folder).expanduser().absolute())

    def search(self, text: str, *, mode: str = "local", top_k: int = 10, **filters: Unpack[Filters]) -> r.SearchResult:
        """Find evidence, with no chat call."""
        return self._read(filters, lambda view: search(*self._asking(view, text), mode, top_k))

    def query(self, text: str, *, mode: str = "auto", top_k: int = 10, **options: Any) -> r.QueryResult:
        """Answer a question, with citations. `options` are filters and settings."""
        filters = cast(Filters, {name: options.pop(name) for name in Filters.__optional_keys__ & options.keys()})
        settings = self._with(options)

        def answer(view: View) -> r.QueryResult:
            chat = Setup.remembered(view.head).overridden(settings).chat(settings)
            return query(*self._asking(view, text), mode, top_k, chat)

        return self._read(filters, answer)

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
        upkeep.move_source(self._store, name, path, self._settings, self._progress)
        return self.sources()

    def log(self, *, limit: int | None = None, offset: int = 0, **filters: Unpack[Filters]) -> r.LogResult:
        """Commits, the newest first."""
        return self._read(filters, lambda view: lookups.log(view, limit, offset))

    def stats(self, **filters: Unpack[Filters]) -> r.StatsResult:
        return self._read(filters, lambda view: lookups.stats(view, self._lance))

    def table(self, name: str, **filters: Unpack[Filters]) -> "pandas.DataFrame":
        """The live rows of `documents`, `passages`, `mentions`, `entities`, `facts`, `communities` or `reports`."""
        return self._read(filters, lambda view: tables.data_frame(view, name))

    def export(self, dest: StrPath, *, format: str = "parquet", **filters: Unpack[Filters]) -> r.FilesResult:
        """Write each table as `dest/NAME.parquet`."""
        if format != "parquet":
            raise UsageError(f"there is no export format {format!r}; use parquet")
        written = self._read(filters, lambda view: tables.export_parquet(view, Path(dest).expanduser()))
        return r.FilesResult(files=list(map(str, written)))

    def _with(self, settings: dict[str, Any]) -> Settings:
        if isinstance(settings.get("meta"), list | tuple):
            settings = settings | {"meta": dict(key_values(settings["meta"], "--meta"))}
        return self._settings.overridden(settings)

    def _read(self, filters: Filters, reader: Callable[[View], T]) -> T:
        return self._store.read(lambda head: reader(View(head, filters)))

    def _asking(self, view: View, text: str) -> tuple[Question, Candidates]:
        candidates = Candidates(view, self._lance)
        return Question(text, view, candidates.embedder), candidates


def watched(index: Index, progress: Progress) -> Index:
    """Let an app follow an index's long operations, and run their stages."""
    index._progress = progress
    return index
