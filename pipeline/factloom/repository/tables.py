"""An index's tables at one commit, each with the type of its rows."""

from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

from factloom.core.records import EntityRow, PassageRow, ReportRow, VectorRow
from factloom.models.embedder import Vector
from factloom.models.sized import check_vector_size
from factloom.repository.rows import NamedValues, RowChange, Rows
from factloom.store import tables as t
from factloom.store import vectors as v
from factloom.store.draft import DraftSnapshot
from factloom.store.snapshot import Snapshot
from factloom.text.subjects import vector_key


class Repository:
    """What the index held at one commit."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot, self.commit, self.manifest = snapshot, snapshot.commit, snapshot.manifest
        self.commits = Rows(snapshot, t.COMMITS)
        self.settings = NamedValues(snapshot, t.SETTINGS)
        self.documents = Rows(snapshot, t.DOCUMENTS)
        self.texts = Rows(snapshot, t.TEXTS)
        self.passages = Rows(snapshot, t.PASSAGES)
        self.mentions = Rows(snapshot, t.MENTIONS)
        self.statements = Rows(snapshot, t.STATEMENTS)
        self.decisions = Rows(snapshot, t.DECISIONS)
        self.verdicts = Rows(snapshot, t.VERDICTS)
        self.alignments = Rows(snapshot, t.ALIGNMENTS)
        self.purged = Rows(snapshot, t.PURGED)
        self.forms = Rows(snapshot, t.FORMS)
        self.overflows = Rows(snapshot, t.OVERFLOWS)
        self.aliases = Rows(snapshot, t.ALIASES)
        self.entities = Rows(snapshot, t.ENTITIES)
        self.named = Rows(snapshot, t.NAMED)
        self.redirects = Rows(snapshot, t.REDIRECTS)
        self.relation_uses = Rows(snapshot, t.RELATION_USES)
        self.relations = Rows(snapshot, t.RELATIONS)
        self.evidence = Rows(snapshot, t.EVIDENCE)
        self.facts = Rows(snapshot, t.FACTS)
        self.degrees = Rows(snapshot, t.DEGREES)
        self.communities = Rows(snapshot, t.COMMUNITIES)
        self.members = Rows(snapshot, t.MEMBERS)
        self.reports = Rows(snapshot, t.REPORTS)
        self.citations = Rows(snapshot, t.CITATIONS)
        self.overdue = Rows(snapshot, t.OVERDUE)
        self.subjects = Rows(snapshot, t.SUBJECTS)
        self.terms = Rows(snapshot, t.TERMS)
        self.fingerprints = Rows(snapshot, t.FINGERPRINTS)
        self.progress = NamedValues(snapshot, t.PROGRESS)
        self.searched: dict[type, Rows[Any]] = {
            PassageRow: self.passages,
            EntityRow: self.entities,
            ReportRow: self.reports,
        }

    @property
    def folder(self) -> Path:
        return self.snapshot.files.folder.parent

    @property
    def is_format_1(self) -> bool:
        """Whether this commit was made before the index was migrated."""
        return self.manifest.format == 1 or self.commit < self.manifest.format_2_from

    def at(self, commit: int) -> "Repository":
        return Repository(self.snapshot.at(commit))

    def vectors(self, embedder: str, row_type: type, texts: Collection[str]) -> dict[str, Vector]:
        return v.stored_vectors(self.snapshot, embedder, row_type, texts)

    def passage_vectors(self, embedder: str, keys: Collection[str]) -> dict[str, Vector]:
        return v.vectors_by_key(self.snapshot, embedder, PassageRow, keys)

    def vector_keys(self, embedder: str, row_type: type, keys: Collection[str]) -> set[str]:
        """Which of these keys have a vector."""
        return v.held_keys(self.snapshot, embedder, row_type, keys)

    def vector_size(self, embedder: str) -> int | None:
        return v.vector_size(self.snapshot, embedder)


class Draft(Repository):
    """The next commit, while it is prepared. Reads see its changes, and nothing is on disk until it is committed."""

    snapshot: DraftSnapshot

    @classmethod
    def after(cls, head: Repository) -> "Draft":
        return cls(DraftSnapshot(head.snapshot))

    @property
    def base(self) -> Repository:
        return self.at(self.manifest.commit)

    @property
    def is_empty(self) -> bool:
        return not self.snapshot.size

    def copy(self) -> "Draft":
        return Draft(self.snapshot.copy())

    def apply(self, changes: Iterable[RowChange[Any]]) -> None:
        for change in changes:
            self.snapshot.replace(change.table, change.removed, change.added)

    def add_vectors(self, embedder: str, row_type: type, vectors: Collection[VectorRow]) -> None:
        """The first vector sets the size of all."""
        for size in set(map(v.size_of, vectors)):
            check_vector_size(embedder, size, self.vector_size(embedder))
            if not v.remembered_size(self.snapshot, embedder):
                self.settings.remember(v.VECTOR_SIZE, v.VectorSize(embedder, size))
        self.snapshot.replace(v.table_of(row_type), [], vectors)

    def keep_only_view_vectors(self, embedder: str, texts: Collection[str]) -> None:
        """A vector is never closed, so the others go with the files that hold them. Those of other embedders go too."""
        stored = self.vectors(embedder, EntityRow, texts)
        self.snapshot.start_afresh(t.VIEW_VECTORS)
        rows = [VectorRow(vector_key(embedder, text), v.packed(vector, EntityRow)) for text, vector in stored.items()]
        self.snapshot.replace(t.VIEW_VECTORS, [], rows)
