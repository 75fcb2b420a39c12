"""The graph that a view shows, kept between queries, and the statements that load it into the engine."""

import threading
from collections import Counter, OrderedDict
from collections.abc import Collection, Hashable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from factloom.core.caches import on_close
from factloom.core.periods import ALWAYS, now, period_of
from factloom.cypher.ladybug.dialect import FACT, NAMED_IN, NODE_LABELS, table_of
from factloom.export.flat import END, START, TEXT, Row, Sheet, flatten
from factloom.query.view import View

Step = tuple[str, list[tuple[str, list[Any]]]]

# Every column slows every path, so rarer properties are loaded when a query names them.
COMMON_PROPERTIES = 12
_GRAPHS_KEPT = 3


class Graph:
    def __init__(self, view: View) -> None:
        present = period_of(now()).start
        self.flat = flat = flatten(view)
        self.ontology, self._vocabulary = view.ontology, view.vocabulary
        self.nodes = dict(zip(NODE_LABELS, (flat.entities, flat.values, flat.documents), strict=True))
        self.relations = Counter[str](row["relation"] for row in flat.facts.rows)
        self.types = Counter[str](row["type"] for row in flat.entities.rows if row["type"])
        sheets = (*self.nodes.values(), flat.facts)
        self.properties = {name for sheet in sheets for name in sheet.extras}
        self.common_properties = {name for sheet in sheets for name in islice(sheet.extras, COMMON_PROPERTIES)}
        self._meanings = {name: self.ontology.canonical_relation(name) for name in self.relations}
        # A fact's status and an entity's properties change with the clock, at the next of these.
        bounds = {row[bound] for row in flat.facts.rows for bound in ("valid_from", "valid_to") if row[bound]}
        moments = (moment for bound in bounds for moment in period_of(bound) if moment > present)
        self.expires = min(moments, default=ALWAYS.stop)
        # What a process remembers of it: a reference to the graph itself would keep it in memory.
        self.mark = object()

    def steps(self, properties: Collection[str]) -> Iterator[Step]:
        for label, sheet in self.nodes.items():
            columns = _columns(sheet, properties)
            yield f"CREATE NODE TABLE {label}({_declared(columns)}, PRIMARY KEY(id))", []
            yield from _copy(label, columns, sheet.rows)
        yield from self._fact_steps(FACT, self.flat.facts.rows, properties)
        columns = {"relation": TEXT} | self.flat.named_in.columns
        yield f"CREATE REL TABLE {NAMED_IN}(FROM Entity TO Document, {_declared(columns)})", []
        rows = [row | {"relation": NAMED_IN} for row in self.flat.named_in.rows]
        yield from _copy(NAMED_IN, columns, rows, "Document")

    def relation_steps(self, relation: str, properties: Collection[str]) -> Iterator[Step]:
        """A synonym gives the same facts, and an inverse gives them turned round."""
        is_turned = self.meant_by(relation)
        rows = [
            row | {START: row[END], END: row[START], "relation": relation} if is_turned[row["relation"]] else row
            for row in self.flat.facts.rows
            if row["relation"] in is_turned and not (is_turned[row["relation"]] and _has_value(row))
        ]
        return self._fact_steps(table_of(relation), rows, properties)

    def meant_by(self, relation: str) -> dict[str, bool]:
        """The stored relations that a name stands for, and whether it reads each backwards."""
        listed, is_inverse = self.ontology.canonical_relation(relation)
        spelt = {name: backwards != is_inverse for name, (same, backwards) in self._meanings.items() if same == listed}
        aligned = self._vocabulary.readings(relation)
        return spelt | {name: backwards for name, backwards in aligned if name in self.relations}

    def _fact_steps(self, table: str, rows: Sequence[Row], properties: Collection[str]) -> Iterator[Step]:
        columns = _columns(self.flat.facts, properties)
        # COPY would fill a column of one of these names with a fact's ends, so it has another name until it is full.
        aliases = {name: f"{name} qualifier" for name in columns if name in ("from", "to")}
        declared = _declared({aliases.get(name, name): kind for name, kind in columns.items()})
        yield f"CREATE REL TABLE {table}(FROM Entity TO Entity, FROM Entity TO Value, {declared})", []
        yield from _copy(table, columns, [row for row in rows if not _has_value(row)], "Entity")
        yield from _copy(table, columns, [row for row in rows if _has_value(row)], "Value")
        for name, alias in aliases.items():
            yield f"ALTER TABLE {table} RENAME `{alias}` TO `{name}`", []


_graphs: OrderedDict[tuple[Path, Hashable], Graph] = OrderedDict()
_lock = threading.Lock()


def graph_of(view: View) -> Graph:
    key = view.repo.folder, _key(view)
    with _lock:
        graph = _graphs.pop(key, None)
        if not graph or graph.expires <= period_of(now()).start:
            graph = Graph(view)
        _graphs[key] = graph
        while len(_graphs) > _GRAPHS_KEPT:
            _graphs.popitem(last=False)
        return graph


@on_close
def _forget(folder: Path) -> None:
    with _lock:
        for key in [key for key in _graphs if folder in key]:
            del _graphs[key]


def _key(view: View) -> Hashable:
    """Filters are known by what passes them, since what passes `now` changes with no commit."""
    files = frozenset(file.sha256 for file in view.head.manifest.all_files)
    if not view.is_filtered:
        return files, view.repo.commit, view.kinds
    facts = tuple((row.id, view.inverse_name(row.relation)) for row in view.keep_facts(view.repo.facts.all()))
    documents = tuple(row.id for row in view.repo.documents.all() if view.allows(row))
    return files, view.repo.commit, view.at and view.at.text, facts, documents


def _has_value(fact: Row) -> bool:
    return bool(fact[END] == fact["id"])


def _columns(sheet: Sheet, properties: Collection[str]) -> dict[str, str]:
    return sheet.columns | {name: kind for name, kind in sheet.extras.items() if name in properties}


def _declared(columns: dict[str, str]) -> str:
    return ", ".join(f"`{name}` {kind}" for name, kind in columns.items())


def _copy(table: str, columns: dict[str, str], rows: Sequence[Row], target: str = "") -> Iterator[Step]:
    if target:
        columns = {START: TEXT, END: TEXT} | columns
    if rows:
        data = [(kind, [row.get(name) for row in rows]) for name, kind in columns.items()]
        yield f"COPY {table} FROM $rows" + (f" (from='Entity', to='{target}')" if target else ""), data
