"""Load a graph into an engine's process, or bring the one that it holds up to date."""

import logging
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from factloom.core.records import digest
from factloom.cypher.ladybug.graph import FACT, NAMED_IN, Graph, has_value
from factloom.cypher.ladybug.process import CrashError, EngineError, Process
from factloom.export.columns import TEXT, TRUTH
from factloom.export.flat import END, LABELS, START, Row
from factloom.export.patching import Touched

Step = tuple[str, list[tuple[str, list[Any]]]]
Columns = dict[str, str]

MOST_RELATION_TABLES = 100
# The engine keeps the rows that a patch deletes, so after this many patches the graph is loaded afresh.
_MOST_PATCHES = 200
# A column with this prefix says whether an entity has any of some labels. A result does not show it.
_HAS_LABEL = "_is_"
# COPY would fill a fact's column of one of these names with the fact's ends, so it has another name meanwhile.
_ENDS = ("from", "to")


@dataclass
class Loaded:
    """What a process holds: the `columns` of each table, and a table for each of some `relations`.

    `known` are the columns that the graph had then, whether or not they were loaded.
    """

    mark: object
    megabytes: int
    properties: set[str]
    labels: set[tuple[str, ...]]
    columns: dict[str, Columns]
    known: dict[str, set[str]]
    relations: dict[str, dict[str, bool]] = field(default_factory=dict)
    patches: int = 0


def table_of(relation: str) -> str:
    return f"r{digest(relation, length=12)}"


def label_column(labels: tuple[str, ...]) -> str:
    return _HAS_LABEL + digest(*labels, length=12)


def load(
    process: Process,
    graph: Graph,
    relations: set[str],
    properties: set[str],
    labels: set[tuple[str, ...]],
    megabytes: int,
) -> None:
    """Make a process hold the graph, with a table for each relation and a column for each property and label."""
    held, process.holds = process.holds, None
    touched = graph.touched_since(held.mark) if held and held.megabytes == megabytes else None
    if held and touched:
        properties, labels = properties | held.properties, labels | held.labels
    properties |= graph.common_properties
    wanted = Loaded(graph.mark, megabytes, properties, labels, {}, {})
    for table, sheet in graph.sheets.items():
        wanted.known[table] = set(sheet.extras)
        wanted.columns[table] = sheet.columns | {n: kind for n, kind in sheet.extras.items() if n in properties}
    wanted.columns["Entity"] |= dict.fromkeys(map(label_column, sorted(labels)), TRUTH)
    steps = _Steps(graph, wanted)
    if not (held and touched and _patch(process, steps, held, touched, relations)):
        wanted.relations, wanted.patches = {}, 0
        process.ask("open", megabytes)
        process.ask("load", list(steps.whole()))
    for relation in sorted(relations - wanted.relations.keys()):
        wanted.relations[relation] = graph.meant_by(relation)
        process.ask(
            "load", list(steps.fact_table(table_of(relation), _as_read(graph.flat.facts.rows, relation, wanted)))
        )
    process.holds = wanted


def _patch(process: Process, steps: "_Steps", held: Loaded, touched: Touched, relations: set[str]) -> bool:
    """Tell whether the process could be brought up to date. It can gain only a column that no older row has."""
    wanted = steps.wanted
    added = {table: columns.keys() - held.columns[table].keys() for table, columns in wanted.columns.items()}
    if any(names & held.known[table] for table, names in added.items()) or wanted.labels != held.labels:
        return False
    if held.patches >= _MOST_PATCHES or len(relations | held.relations.keys()) > MOST_RELATION_TABLES:
        return False
    # COPY fills a table's columns by their places.
    wanted.columns = {table: held.columns[table] | columns for table, columns in wanted.columns.items()}
    wanted.relations, wanted.patches = held.relations, held.patches + any(touched)
    if held.mark is wanted.mark:
        return True
    try:
        process.ask("load", list(steps.changes(held, touched)))
    except CrashError:
        raise
    except EngineError as error:
        logging.getLogger(__name__).info("the Cypher engine refused a change (%s), so it loads the whole graph", error)
        return False
    return True


class _Steps:
    """The statements that fill the engine's tables, each with its rows."""

    def __init__(self, graph: Graph, wanted: Loaded) -> None:
        self.graph, self.wanted = graph, wanted
        self._labels = {label_column(labels): set(labels) for labels in wanted.labels}
        self._named_in = {"relation": TEXT} | graph.flat.named_in.columns

    def whole(self) -> Iterator[Step]:
        for label, sheet in self.graph.nodes.items():
            yield f"CREATE NODE TABLE {label}({_declared(self.wanted.columns[label])}, PRIMARY KEY(id))", []
            yield from self._with_rows(f"COPY {label} FROM $rows", self.wanted.columns[label], sheet.rows)
        yield from self.fact_table(FACT, self.graph.flat.facts.rows)
        yield f"CREATE REL TABLE {NAMED_IN}(FROM Entity TO Document, {_declared(self._named_in)})", []
        yield from self._copy_named_in(self.graph.flat.named_in.rows)

    def fact_table(self, table: str, rows: Sequence[Row]) -> Iterator[Step]:
        declared = _declared(self.wanted.columns[FACT])
        yield f"CREATE REL TABLE {table}(FROM Entity TO Entity, FROM Entity TO Value, {declared})", []
        yield from self._copy_facts(table, rows)

    def changes(self, held: Loaded, touched: Touched) -> Iterator[Step]:
        graph, wanted = self.graph, self.wanted
        wanted.relations = {name: graph.meant_by(name) for name in held.relations}
        for name in [name for name, meant in wanted.relations.items() if meant != held.relations[name]]:
            del wanted.relations[name]
            yield f"DROP TABLE {table_of(name)}", []
        facts = [row for row in graph.flat.facts.rows if row["id"] in touched.facts]
        fact_tables = {FACT: facts} | {table_of(name): _as_read(facts, name, wanted) for name in wanted.relations}
        for table in [*graph.nodes, *fact_tables]:
            sheet = FACT if table in fact_tables else table
            for name, kind in wanted.columns[sheet].items():
                if name not in held.columns[sheet]:
                    yield f"ALTER TABLE {table} ADD `{name}` {kind}", []
        for table in fact_tables:
            yield from self._for_ids(f"MATCH ()-[f:{table} {{id: c0}}]->() DELETE f", touched.facts)
        yield from self._for_ids(f"MATCH ()-[f:{NAMED_IN}]->(:Document {{id: c0}}) DELETE f", touched.documents)
        for label, ids in zip(graph.nodes, touched, strict=True):
            yield from self._node_changes(label, ids)
        for table, rows in fact_tables.items():
            yield from self._copy_facts(table, rows)
        yield from self._copy_named_in([row for row in graph.flat.named_in.rows if row[END] in touched.documents])

    def _node_changes(self, label: str, ids: set[str]) -> Iterator[Step]:
        columns, rows = self.wanted.columns[label], [row for row in self.graph.nodes[label].rows if row["id"] in ids]
        yield from self._for_ids(f"MATCH (n:{label} {{id: c0}}) DELETE n", ids - {row["id"] for row in rows})
        values = ", ".join(f"n.`{name}` = c{at}" for at, name in enumerate(columns) if at)
        yield from self._with_rows(f"LOAD FROM $rows MERGE (n:{label} {{id: c0}}) SET {values}", columns, rows)

    def _for_ids(self, statement: str, ids: Collection[str]) -> Iterator[Step]:
        return self._with_rows(f"LOAD FROM $rows {statement}", {"id": TEXT}, [{"id": id} for id in sorted(ids)])

    def _copy_facts(self, table: str, rows: Sequence[Row]) -> Iterator[Step]:
        columns = self.wanted.columns[FACT]
        clashing = [name for name in _ENDS if name in columns]
        yield from ((f"ALTER TABLE {table} RENAME `{name}` TO `{name} qualifier`", []) for name in clashing)
        yield from self._copy_links(table, "Entity", columns, [row for row in rows if not has_value(row)])
        yield from self._copy_links(table, "Value", columns, [row for row in rows if has_value(row)])
        yield from ((f"ALTER TABLE {table} RENAME `{name} qualifier` TO `{name}`", []) for name in clashing)

    def _copy_named_in(self, rows: Sequence[Row]) -> Iterator[Step]:
        return self._copy_links(NAMED_IN, "Document", self._named_in, [row | {"relation": NAMED_IN} for row in rows])

    def _copy_links(self, table: str, target: str, columns: Columns, rows: Sequence[Row]) -> Iterator[Step]:
        statement = f"COPY {table} FROM $rows (from='Entity', to='{target}')"
        return self._with_rows(statement, {START: TEXT, END: TEXT} | columns, rows)

    def _with_rows(self, statement: str, columns: Columns, rows: Sequence[Row]) -> Iterator[Step]:
        def values(name: str) -> list[Any]:
            if name in self._labels:
                return [not self._labels[name].isdisjoint((row["type"], *row[LABELS])) for row in rows]
            return [row.get(name) for row in rows]

        if rows:
            yield statement, [(kind, values(name)) for name, kind in columns.items()]


def _as_read(facts: Sequence[Row], relation: str, loaded: Loaded) -> list[Row]:
    """A synonym gives the same facts, and an inverse gives them turned round."""
    is_turned = loaded.relations[relation]
    return [
        row | {START: row[END], END: row[START], "relation": relation} if is_turned[row["relation"]] else row
        for row in facts
        if row["relation"] in is_turned and not (is_turned[row["relation"]] and has_value(row))
    ]


def _declared(columns: Mapping[str, str]) -> str:
    return ", ".join(f"`{name}` {kind}" for name, kind in columns.items())
