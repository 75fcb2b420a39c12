"""What the clauses that write do to the graph, by Neo4j's rules."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from factloom import FactloomError, Index

START = "CREATE (a:A {k: 1, x: 1})-[:R {w: 1}]->(b:B {k: 2}), (:B {k: 3})"


def rows(index, query, **params):
    return [list(row.values()) for row in index.cypher(query, params, dialect="neo4j").rows]


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    index = Index(tmp_path_factory.mktemp("started") / "index")
    index.write_cypher(START)
    return index


@pytest.mark.parametrize(
    ("statement", "counts", "query", "after"),
    [
        (
            "UNWIND [1, 4, 4] AS k MERGE (n:A {k: k}) ON CREATE SET n.seen = 1 ON MATCH SET n.seen = n.seen + 1",
            {"nodes_created": 1, "labels_added": 1, "properties_set": 3},
            "MATCH (n:A) RETURN n.k, n.seen ORDER BY n.k",
            [[1, None], [4, 2]],
        ),
        (
            "MATCH (a:A), (b:B) MERGE (b)-[:R]-(a)",
            {"relationships_created": 1},
            "MATCH (x)-[:R]->(y) RETURN x.k, y.k ORDER BY x.k",
            [[1, 2], [3, 1]],
        ),
        (
            "MERGE (:A {k: 1})-[:R]->(:B {k: 3})",
            {"nodes_created": 2, "labels_added": 2, "properties_set": 2, "relationships_created": 1},
            "MATCH (n) RETURN count(n)",
            [[5]],
        ),
        (
            "MATCH (n) CREATE (:Copy {k: n.k}) WITH count(*) AS made MATCH (c:Copy {k: made}) SET c.last = true",
            {"nodes_created": 3, "labels_added": 3, "properties_set": 4},
            "MATCH (c {last: true}) RETURN c.k",
            [[3]],
        ),
        (
            "MATCH (a:A)-[r]->(b) SET a = {y: 2}, b += {k: null, name: 'Bo'}, r['v'] = r.w, a:C REMOVE a:A, r.w",
            {"properties_set": 7, "labels_added": 1, "labels_removed": 1},
            "MATCH (a)-[r]->(b) RETURN labels(a), properties(a), properties(r), properties(b)",
            [[["C"], {"y": 2}, {"v": 1}, {"name": "Bo"}]],
        ),
        (
            "MATCH (b:B) FOREACH (n IN CASE WHEN b.k > 2 THEN [7, 8] END | CREATE (b)-[:HAS]->(:N {k: n}))",
            {"nodes_created": 2, "labels_added": 2, "properties_set": 2, "relationships_created": 2},
            "MATCH (b)-[:HAS]->(n) RETURN b.k, sum(n.k)",
            [[3, 15]],
        ),
        (
            "MATCH (b:B) CALL (b) { OPTIONAL MATCH (a)-->(b) SET a.x = b.k } CREATE (t:Temporary) DELETE t",
            {"properties_set": 1, "nodes_created": 2, "labels_added": 2, "nodes_deleted": 2},
            "MATCH (n) RETURN collect(n.x), count(n)",
            [[[2], 3]],
        ),
        (
            "MATCH p = (:A)-->() DELETE p",
            {"nodes_deleted": 2, "relationships_deleted": 1},
            "MATCH (n) RETURN n.k",
            [[3]],
        ),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_a_statement_changes_the_graph_as_in_neo4j(index, statement, counts, query, after):
    index.write_cypher(START)
    assert index.write_cypher(statement).counts == counts
    assert rows(index, query) == after


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("MATCH (a:A) DELETE a", "DETACH DELETE"),
        ("MATCH (a:A) DELETE a.k", "use REMOVE"),
        ("MATCH (a:A) DETACH DELETE a SET a.k = 1", "has deleted"),
        ("MATCH (a:A) CREATE (a:C)", "defined already"),
        ("MATCH (a:A) SET a.self = a", "cannot hold this node"),
        ("CREATE (:A {k: 0 / 0.0})", "cannot hold NaN"),
        ("CREATE (a)-[:R]-(b)", "one type and a direction"),
        ("CREATE (:A|B)", "plain labels"),
        ("MERGE (:A {k: null})", "null k"),
        ("OPTIONAL MATCH (n:Nothing) CREATE (n)-[:R]->(:B)", "needs a node"),
        ("UNWIND [1, 0] AS n CREATE (:A {k: 1 / n})", "divides by zero"),
        ("UNWIND range(1, 10000000000) AS n CREATE (:A)", "over 1,000 rows"),
        ("FOREACH (n IN range(1, 600) | CREATE (:A))", "over 1,000 changes"),
        ("LOAD CSV FROM 'file:///own.csv' AS row CREATE (:A)", "touches no file"),
    ],
)
def test_a_statement_that_cannot_be_done_says_why(started, statement, message):
    with pytest.raises(FactloomError, match=message):
        Index(started.folder, cypher_changes=1_000).write_cypher(statement)
    assert started.stats().commit == 1


@pytest.mark.parametrize(
    "statement",
    [
        "CREATE CONSTRAINT a_k IF NOT EXISTS FOR (a:A) REQUIRE a.k IS UNIQUE;",
        "CREATE FULLTEXT INDEX names FOR (a:A) ON EACH [a.name]",
        "DROP INDEX names IF EXISTS",
    ],
)
def test_an_index_or_a_constraint_is_accepted_and_changes_nothing(started, statement):
    result = started.write_cypher(statement)
    assert (result.commit, "changes nothing" in result.warnings[0]) == (1, True)


def test_a_write_reads_no_name_as_a_synonym(index):
    index.put_fact("Ann", "works_at", "Acme")
    assert rows(index, "MATCH ()-[r:WORKS_FOR]->() RETURN count(r)") == [[1]]
    assert index.write_cypher("MATCH ()-[r:WORKS_FOR]->() DELETE r").counts == {}


def test_temporal_values_keep_their_kinds(index):
    made = """{a: date('2026-02-03'), b: datetime('2026-02-03T09:30:00.25Z'), c: localtime('09:30'),
        d: datetime('2026-02-03T09:30[Europe/Oslo]'), e: duration('P1M2DT-3S'), f: [date('2026-02-03')]}"""
    index.write_cypher(f"CREATE (n:A)-[r:R]->(n) SET n = {made}, r = {made}")
    assert rows(index, f"MATCH (n)-[r]->() RETURN properties(n) = {made}, properties(r) = {made}") == [[True, True]]


SCALARS = st.one_of(
    st.text(max_size=6), st.booleans(), st.integers(-(2**62), 2**62), st.floats(allow_nan=False, allow_infinity=False)
)
KEYS = st.sampled_from(["name", "id", "type", "description", "status", "from", "unitPrice", "unit_price", "a b"])


@pytest.fixture(scope="module")
def growing(tmp_path_factory):
    return Index(tmp_path_factory.mktemp("growing") / "index")


@settings(max_examples=20)
@given(st.dictionaries(KEYS, SCALARS | st.lists(SCALARS, max_size=2), min_size=4))
def test_properties_read_back_as_they_were_set(growing, properties):
    growing.write_cypher("MERGE (n:A) MERGE (n)-[r:R]->(:B) SET n = $p, r = $p", {"p": properties})
    found = rows(growing, "MATCH (n:A)-[r]->() RETURN properties(n), properties(r)")
    assert json.dumps(found, sort_keys=True) == json.dumps([[properties] * 2], sort_keys=True)
