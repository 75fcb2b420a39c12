"""The tables of an index, each with its key and the columns that it can be looked up by."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, repeat
from operator import attrgetter, itemgetter
from typing import Any, Generic, Literal, NamedTuple, TypeVar, cast, get_type_hints

import pyarrow as pa

from factloom.core import records as r

Row = TypeVar("Row", bound=tuple[Any, ...])

COMMIT_COLUMN = "_commit"
LIVE_COLUMN = "_live"

_ARROW_TYPES: dict[object, pa.DataType] = {
    str: pa.string(),
    str | None: pa.string(),
    int: pa.int64(),
    bool: pa.bool_(),
    bytes: pa.binary(),
    tuple[str, ...]: pa.list_(pa.string()),
    tuple[int, ...]: pa.list_(pa.int64()),
}


class Event(NamedTuple, Generic[Row]):
    """A commit added this row if it `is_live`, and otherwise closed it."""

    row: Row
    commit: int
    is_live: bool


class RowPair(NamedTuple, Generic[Row]):
    """A row at two commits. It is None at one where its key had no live row."""

    before: Row | None
    after: Row | None


# Sorts events as they happened. Within a commit, the old row of a key is closed before the new one is added.
IN_TIME = attrgetter("commit", "is_live")


def listed_under(lookup: Mapping[str, list[Row]], values: set[str]) -> list[Row]:
    """In the order of the values."""
    return list(chain.from_iterable(map(lookup.__getitem__, sorted(filter(lookup.__contains__, values)))))


@dataclass(frozen=True, eq=False)
class Table(Generic[Row]):
    """The declaration of a table.

    Rows are stored once for each column in `orders`, sorted by it. Rows that `are_changes` are only summed.
    `purge` says what a purge does. It erases each row whose `document`, `form` or `passage` column points into an
    erased document; or `repository/erasure.py` has a `custom` step; or the table holds `no text` of any document.
    """

    name: str
    row: type[Row]
    role: Literal["ledger", "view", "vectors"]
    key_columns: tuple[str, ...]
    orders: tuple[str, ...]
    purge: Literal["document", "form", "passage", "custom", "no text"]
    group_rows: int = 2_000
    are_changes: bool = False

    @cached_property
    def key(self) -> Callable[[Row], Hashable]:
        return attrgetter(*self.key_columns)

    @cached_property
    def schema(self) -> pa.Schema:
        columns = [(name, _ARROW_TYPES[hint]) for name, hint in get_type_hints(self.row).items()]
        return pa.schema([*columns, (COMMIT_COLUMN, pa.int64()), (LIVE_COLUMN, pa.bool_())])

    def stored_as(self, order: str) -> str:
        return f"{self.name}_by_{order}"

    def encode(self, events: Iterable[Event[Row]]) -> pa.Table:
        rows, commits, flags = [], [], []
        for row, commit, is_live in events:
            rows.append(row)
            commits.append(commit)
            flags.append(is_live)
        # `zip(*rows)` would hold an iterator for each row, which sets off the garbage collector.
        fields = (list(map(itemgetter(at), rows)) for at in range(len(self.schema) - 2))
        columns = zip(chain(fields, (commits, flags)), self.schema, strict=True)
        return pa.Table.from_arrays([pa.array(column, field.type) for column, field in columns], schema=self.schema)

    def decode(self, data: pa.Table) -> list[Event[Row]]:
        stored = dict(zip(data.column_names, data.columns, strict=True))
        columns = {name: stored[name].to_pylist() for name, _ in self._columns if name in stored}
        columns |= {name: map(tuple, columns[name]) for name, is_list in self._columns if is_list and name in stored}
        return self.events_of(columns, len(data))

    def events_of(self, columns: Mapping[str, Iterable[Any]], size: int) -> list[Event[Row]]:
        """A column that was added after these were stored takes its default."""
        row: Any = self.row
        fields = [columns[name] if name in columns else [row._field_defaults[name]] * size for name in row._fields]
        rows = map(tuple.__new__, repeat(row), zip(*fields, strict=True))
        events = zip(rows, columns[COMMIT_COLUMN], columns[LIVE_COLUMN], strict=True)
        return list(map(tuple.__new__, repeat(Event), events))

    def from_fields(self, fields: Sequence[Any]) -> Row:
        """A row from its values as JSON gives them."""
        row: Any = self.row
        return cast(Row, row(*(tuple(value) if isinstance(value, list) else value for value in fields)))

    def folded(self, events: list[Event[Any]]) -> list[Event[Any]]:
        """All that a reader needs of events that are all in its past: the last of each key, or the sum of changes."""
        if len(events) < 2:
            return events
        if self.are_changes:
            last = events[-1]
            return [Event(last.row._replace(change=sum(event.row.change for event in events)), last.commit, True)]
        return list({self.key(event.row): event for event in sorted(events, key=IN_TIME)}.values())

    @cached_property
    def _columns(self) -> list[tuple[str, bool]]:
        return [(field.name, pa.types.is_list(field.type)) for field in self.schema]


COMMITS = Table("commits", r.CommitRow, "ledger", ("id",), ("id",), "no text")
SETTINGS = Table("settings", r.SettingRow, "ledger", ("name",), ("name",), "no text")
DOCUMENTS = Table("documents", r.DocumentRow, "ledger", ("id",), ("id", "content"), "custom", 1_000)
TEXTS = Table("texts", r.TextRow, "ledger", ("document",), ("document",), "document", 100)
PASSAGES = Table("passages", r.PassageRow, "ledger", ("id",), ("id",), "document", 1_000)
MENTIONS = Table(
    "mentions", r.MentionRow, "ledger", ("passage", "start", "end", "full_name", "type"), ("document",), "document"
)
STATEMENTS = Table("statements", r.StatementRow, "ledger", ("id",), ("document",), "document")
DECISIONS = Table("decisions", r.DecisionRow, "ledger", ("id",), ("id",), "custom")
VERDICTS = Table("verdicts", r.DecisionRow, "ledger", ("id",), ("id", "first_key", "second_key"), "custom")
ALIGNMENTS = Table("alignments", r.AlignmentRow, "ledger", ("id",), ("id",), "no text")
PURGED = Table("purged", r.PurgedRow, "ledger", ("id", "content"), ("id", "content"), "no text")

FORMS = Table("forms", r.FormRow, "view", ("id",), ("filed_under", "document"), "document")
# These two and FINGERPRINTS are stored under the names that they had in format 1.
OVERFLOWS = Table("crowds", r.OverflowRow, "view", ("id",), ("key_mark",), "no text")
ALIASES = Table("claims", r.AliasRow, "view", ("key", "form"), ("key",), "form")
ENTITIES = Table("entities", r.EntityRow, "view", ("id",), ("id",), "custom")
NAMED = Table("named", r.NamedRow, "view", ("passage",), ("document",), "document")
REDIRECTS = Table("redirects", r.RedirectRow, "view", ("id",), ("id",), "no text")
RELATION_USES = Table("relation_uses", r.RelationUseRow, "view", ("name", "document"), ("name", "document"), "document")
RELATIONS = Table("relations", r.RelationRow, "view", ("name",), ("name",), "custom")
EVIDENCE = Table("evidence", r.EvidenceRow, "view", ("statement",), ("fact", "document"), "document")
FACTS = Table("facts", r.FactRow, "view", ("id",), ("id", "subject", "object"), "custom")
DEGREES = Table("degrees", r.DegreeRow, "view", ("entity",), ("entity",), "no text")
COMMUNITIES = Table("communities", r.CommunityRow, "view", ("id",), ("id", "parent"), "no text")
MEMBERS = Table("members", r.MemberRow, "view", ("entity",), ("entity",), "no text")
REPORTS = Table("reports", r.ReportRow, "view", ("community",), ("community",), "custom", 500)
CITATIONS = Table(
    "citations", r.CitationRow, "view", ("entity", "fact", "community"), ("entity", "community"), "no text"
)
OVERDUE = Table("overdue", r.OverdueRow, "view", ("community",), ("community",), "no text")
SUBJECTS = Table("subjects", r.SubjectRow, "view", ("key", "passage"), ("key",), "passage")
TERMS = Table("terms", r.TermRow, "view", ("term", "commit"), ("term",), "custom", are_changes=True)
FINGERPRINTS = Table("stamps", r.FingerprintRow, "view", ("file",), ("file",), "custom")
PROGRESS = Table("progress", r.SettingRow, "view", ("name",), ("name",), "no text")

VECTORS = Table("vectors", r.VectorRow, "vectors", ("key",), ("key",), "custom", 250)
# Kept apart, since a search reads hundreds of passages' vectors and only a few of these.
VIEW_VECTORS = Table("view_vectors", r.VectorRow, "vectors", ("key",), ("key",), "custom", 250)

ALL_TABLES: tuple[Table[Any], ...] = tuple(value for value in dict(globals()).values() if isinstance(value, Table))
BY_NAME = {table.name: table for table in ALL_TABLES}
STORED: dict[str, tuple[Table[Any], str]] = {
    table.stored_as(order): (table, order) for table in ALL_TABLES for order in table.orders
}
