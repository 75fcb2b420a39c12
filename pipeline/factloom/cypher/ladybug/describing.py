"""What a model needs to know to write a query."""

from collections import Counter
from collections.abc import Mapping
from itertools import islice

from factloom.core.records import EVENT, STATE
from factloom.cypher.ladybug.graph import COMMON_PROPERTIES, FACT, NAMED_IN, Graph, graph_of
from factloom.cypher.spelling import as_name, as_string
from factloom.export.columns import TEXT
from factloom.export.flat import END, START, Sheet
from factloom.query.view import View
from factloom.results import SchemaResult

_RELATIONS_SHOWN = 40
_TYPES_SHOWN = 15
_LONGEST_NAME = 60

_TEXT = """\
Read-only Cypher: MATCH, OPTIONAL MATCH, WHERE, WITH, UNWIND, RETURN, ORDER BY, SKIP, LIMIT, UNION and $parameters.

Nodes (a column with no type is text)
  (:Entity) {Entity}
  (:Value) {Value}
  (:Document) {Document}
Relationships
  (:Entity)-[f]->(:Entity or :Value) is a fact: {Fact}
  (:Entity)-[:NAMED_IN]->(:Document) {NAMED_IN}

Entity types: {types}
Relations: {relations}

Notes
- A relation is a relationship type, and an entity type is a label: (a:person)-[:works_at]->(b). -[f]-> is any fact.
- Names match exactly. Try lower(e.name) CONTAINS 'x', or 'X' IN e.aliases.
- Ended facts are included. f.status is open, ended or conflicting; the `at` filter keeps those that held then.
- f.{kind} is state or event. Plans, claims and denials never hold, and are here only if the `kind` filter asks.
- f.{statement} says a fact in a sentence. Its qualifiers are columns too.
- f.{inferred} lists the dates that no text spells out. With f.{end_is_limit}, it had ended by valid_to.
- Text dates keep their precision ('2024', '2024-03'). Compare dates with first_day, last_day and day, null if unknown.
- f.documents has the ids of a fact's documents, and f.evidence its latest sentence.
- An entity's own columns hold its current values. Each past or present value is also a fact that leads to a Value.
- Bound every path (*1..3). Lists count from 1.

Examples
{examples}"""


def schema(view: View) -> SchemaResult:
    graph = graph_of(view)
    nodes = {label: _columns(sheet) for label, sheet in graph.nodes.items()}
    relationships = {FACT: _columns(graph.flat.facts), NAMED_IN: _columns(graph.flat.named_in)}
    sheets = {**graph.nodes, FACT: graph.flat.facts, NAMED_IN: graph.flat.named_in}
    examples = _examples(graph)
    text = _TEXT.format(
        **{label: _listed(columns) + _rarer(sheets[label]) for label, columns in (nodes | relationships).items()},
        **graph.flat.facts.details,
        types=_counted(graph.types, _TYPES_SHOWN),
        relations=_counted(graph.relations, _RELATIONS_SHOWN),
        examples="\n".join(f"  {example}" for example in examples),
    )
    return SchemaResult(
        text=text,
        nodes=nodes,
        relationships=relationships,
        entity_types=dict(graph.types.most_common(_TYPES_SHOWN)),
        relations=dict(graph.relations.most_common(_RELATIONS_SHOWN)),
        examples=examples,
        warnings=view.warnings,
    )


def _columns(sheet: Sheet) -> dict[str, str]:
    return sheet.columns | dict(islice(sheet.extras.items(), COMMON_PROPERTIES))


def _rarer(sheet: Sheet) -> str:
    hidden = len(sheet.extras) - COMMON_PROPERTIES
    return f", and {hidden:,} rarer properties that work when named" if hidden > 0 else ""


def _listed(columns: Mapping[str, str]) -> str:
    return ", ".join(as_name(name) + ("" if kind == TEXT else f" {kind}") for name, kind in columns.items())


def _counted(counts: Counter[str], most: int) -> str:
    shown = ", ".join(f"{as_name(name[:_LONGEST_NAME])} {count}" for name, count in counts.most_common(most)) or "none"
    return shown + (f", and {len(counts) - most:,} rarer ones" if len(counts) > most else "")


def _examples(graph: Graph) -> list[str]:
    """They use the index's own names, so that they return rows."""
    entities = {row["id"]: row for row in graph.flat.entities.rows if len(row["name"]) <= _LONGEST_NAME}
    links = [row for row in graph.flat.facts.rows if row[START] in entities and row[END] in entities]
    a, relation, b = "'Alice'", "works_at", "'Acme'"
    if links:
        fact = max(links, key=lambda row: (graph.relations[row["relation"]], entities[row[START]]["degree"]))
        a, b = (as_string(entities[fact[end]]["name"]) for end in (START, END))
        relation = as_name(fact["relation"])
    word = as_string(relation.strip("`").split("_")[0])
    day = max((row["day"] for row in graph.flat.documents.rows if row["day"]), default="2025-01-31")
    details = graph.flat.facts.details
    kind = EVENT if any(row[details["kind"]] == EVENT for row in graph.flat.facts.rows) else STATE
    return [
        f"MATCH (a:Entity {{name: {a}}})-[f:{relation}]->(b) RETURN b.name, f.valid_from, f.valid_to, f.evidence",
        f"MATCH (a:Entity {{name: {a}}})-[*1..2]-(b:Entity) RETURN DISTINCT b.name, b.type LIMIT 20",
        f"MATCH p = shortestPath((a:Entity {{name: {a}}})-[*1..6]-(b:Entity {{name: {b}}})) "
        "RETURN [n IN nodes(p) | n.name] AS names, [f IN relationships(p) | f.relation] AS relations",
        f"MATCH (a)-[f]->(b), (a)-[:NAMED_IN]->(d:Document) WHERE d.id IN f.documents AND d.day > date('{day}') - 7 "
        "RETURN a.name, f.relation, b.name, d.title LIMIT 20",
        f"MATCH ()-[f]->() WHERE f.relation CONTAINS {word} RETURN f.relation, count(*)",
        f"MATCH ()-[f]->() WHERE f.{details['kind']} = '{kind}' "
        f"RETURN f.valid_from, f.{details['statement']} ORDER BY f.first_day LIMIT 20",
    ]
