"""Patterns and clauses in the `neo4j` dialect, and the graph that they see."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import networkx
import pytest

from factloom import FactloomError, Index
from support import cli

KNOWS = [("Ann", "Bo"), ("Bo", "Cy"), ("Cy", "Ann"), ("Cy", "Di"), ("Ann", "Di"), ("Di", "Ed")]
AGES = {"Ann": 30, "Bo": 40, "Cy": 40, "Di": 25, "Ed": None}


def table(index, query, params=None, **options):
    return [list(row.values()) for row in index.cypher(query, params, dialect="neo4j", **options).rows]


def column(index, query, params=None, **options):
    return [first for first, *_ in table(index, query, params, **options)]


@pytest.fixture(scope="module")
def people(tmp_path_factory):
    index = Index(tmp_path_factory.mktemp("people") / "index")
    job = {"relation": "works_at", "object_type": "organization"}
    index.write(
        entities=[{"name": name, "type": "person", "properties": {"ageInYears": age}} for name, age in AGES.items()],
        facts=[
            *(
                {"subject": a, "relation": "mentors", "object": b, "properties": {"rank": n}}
                for n, (a, b) in enumerate(KNOWS)
            ),
            {"subject": "Ann", "object": "Acme", "valid_from": "2019", "valid_to": "2021", **job},
            {"subject": "Ann", "object": "Globex", "valid_from": "2022", **job},
            {"subject": "Bo", "object": "Globex", "valid_from": "2023", **job},
            {"subject": "Ed", "object": "Acme", "kind": "plan", **job},
        ],
    )
    return index


QUERIES = {
    "MATCH (n) RETURN labels(n), count(*) ORDER BY count(*)": [[["organization"], 2], [["person"], 5]],
    "MATCH (n:Person {ageInYears: 40}) RETURN n.name ORDER BY n.name DESC": [["Cy"], ["Bo"]],
    "MATCH (n) WHERE n:Person AND n.ageInYears IS NULL RETURN n.name, n.missing": [["Ed", None]],
    "MATCH (n:Person|Organization) WHERE NOT n:Person RETURN count(n)": [[2]],
    "MATCH (n:!Person&%) RETURN count(n)": [[2]],
    "MATCH (n:Person:Organization) RETURN n": [],
    "MATCH (n:Entity WHERE n.name IN ['Bo', 'Acme', 'Bo']) RETURN count(*)": [[2]],
    "MATCH (a)-[:WORKS_AT]->()<-[:WORKS_AT]-(b) RETURN a.name, b.name ORDER BY a.name": [["Ann", "Bo"], ["Bo", "Ann"]],
    "MATCH (a)-[:WORKS_AT]->(o) MATCH (o)<-[:WORKS_AT]-(b) RETURN count(*)": [[4]],
    "MATCH (a)-[:WORKS_AT]->(o), (o)<-[:WORKS_AT]-(b) RETURN count(*)": [[2]],
    "MATCH ()-[r:MENTORS {rank: 5}]-() RETURN startNode(r).name, endNode(r).name": [["Di", "Ed"]] * 2,
    "MATCH ()-[r {rank: 5}]->() WITH r MATCH (a)<-[r]-() RETURN a.name": [["Ed"]],
    "MATCH ({name: 'Ann'})-[r:!MENTORS]->(b) RETURN type(r), b.name, r:WORKS_AT": [["works_at", "Globex", True]],
    "MATCH (o)-[:EMPLOYS]->({name: 'Bo'}) RETURN o.name": [["Globex"]],
    "MATCH (a)-->(b)-->(c)-->(a) RETURN a.name ORDER BY a.name": [["Ann"], ["Bo"], ["Cy"]],
    "MATCH (n:Person) OPTIONAL MATCH (n)-[:WORKS_AT]->(o) WHERE n.name <> 'Bo' RETURN count(*), count(o)": [[5, 1]],
    "OPTIONAL MATCH (n {name: 'Nobody'}) OPTIONAL MATCH (n)-->(m) RETURN n, m.name": [[None, None]],
    "MATCH (n:Person) WHERE NOT (n)-[:MENTORS]->() RETURN n.name": [["Ed"]],
    "MATCH (a)-[:MENTORS]->(b) WHERE NOT (b)-[:MENTORS]->() RETURN a.name": [["Di"]],
    "MATCH (a {name: 'Bo'})-[:MENTORS]->(b) WHERE EXISTS { MATCH (a)-->(m) WITH m } RETURN b.name": [["Cy"]],
    "MATCH (n:Person) WHERE NOT EXISTS { (n)-->(m) WHERE m.ageInYears < 30 } RETURN count(n)": [[3]],
    "MATCH (n {name: 'Cy'}) RETURN size((n)-->()), COUNT { (n)--() }, exists((n)-->()), exists(n.x)": [
        [2, 3, True, False]
    ],
    "MATCH (n {name: 'Cy'}) RETURN COLLECT { MATCH (n)-->(m) RETURN m.name ORDER BY m.name }": [[["Ann", "Di"]]],
    "MATCH (n:Person) WHERE EXISTS { MATCH (n)-[:MENTORS]->(m) WITH count(m) AS c WHERE c = 0 AND n:Person } "
    "RETURN n.name": [["Ed"]],
    "MATCH (n {name: 'Bo'}) RETURN [(n)-->(m) WHERE m:Person | m.name], [p = (n)<--() | length(p)]": [[["Cy"], [1]]],
    "MATCH (n {name: 'Di'})-->(m) RETURN n {.name, knows: collect(m.name)}": [[{"name": "Di", "knows": ["Ed"]}]],
    "MATCH (n:Person) WITH n ORDER BY n.ageInYears DESC, n.name SKIP 1 LIMIT 3 WHERE n.name <> 'Cy' "
    "RETURN collect(n.name)": [[["Bo", "Ann"]]],
    "MATCH (n:Person) RETURN n.ageInYears, count(*) * 10 ORDER BY count(*) DESC, n.ageInYears LIMIT 2": [
        [40, 20],
        [25, 10],
    ],
    "MATCH (n {name: 'Ann'}) WITH n.name AS n, 1 AS b WITH *, 2 AS a RETURN *": [[2, 1, "Ann"]],
    "RETURN 1 AS a UNION RETURN 1 AS a UNION RETURN 2 AS a": [[1], [2]],
    "RETURN 1 AS a, 2 AS b UNION ALL RETURN 2 AS b, 1 AS a": [[1, 2], [1, 2]],
    "MATCH (n:Person) CALL { WITH n MATCH (n)-[:MENTORS]->(m) RETURN count(m) AS c } RETURN c ORDER BY n.name": [
        *([2], [1], [2], [1], [0])
    ],
    "MATCH (n {name: 'Ed'}) OPTIONAL CALL (n) { MATCH (n)-->(m) RETURN m } RETURN n.name, m": [["Ed", None]],
    "CALL { RETURN 1 AS x UNION RETURN 2 AS x } RETURN sum(x)": [[3]],
    "MATCH ({name: 'Di'})-[*0..1]->(b) RETURN b.name ORDER BY b.name": [["Di"], ["Ed"]],
    "MATCH p = (a)-[rs:MENTORS*2]->({name: 'Bo'}) RETURN [r IN rs | r.rank], [n IN nodes(p) | n.name]": [
        [[2, 0], ["Cy", "Ann", "Bo"]]
    ],
    "MATCH ({name: 'Ann'})-[r:MENTORS WHERE r.rank < 2]->+(b) RETURN b.name ORDER BY b.name": [["Bo"], ["Cy"]],
    "MATCH p = shortestPath((a {name: 'Ann'})-[*]->(b {name: 'Ed'})) WHERE length(p) > 2 RETURN length(p)": [[4]],
    "MATCH p = shortestPath((a {name: 'Bo'})-[*]-(b {name: 'Di'})) WHERE none(n IN nodes(p) WHERE n.name = 'Cy') "
    "RETURN [n IN nodes(p) | n.name]": [[["Bo", "Ann", "Di"]]],
    "MATCH (a {name: 'Ed'}), (b {name: 'Ann'}) RETURN shortestPath((a)-[*]->(b)), length(shortestPath((a)-[*]-(b)))": [
        [None, 2]
    ],
    "CALL db.labels()": [["organization"], ["person"]],
    "CALL db.relationshipTypes() YIELD relationshipType AS t WHERE t > 'n' RETURN t": [["works_at"]],
    "CALL db.schema.relTypeProperties() YIELD propertyName, propertyTypes, mandatory": [
        *(["rank", ["Long"], True], [None, None, False])
    ],
    "SHOW CONSTRAINTS": [],
    "EXPLAIN MATCH (n) RETURN n": [],
    "MATCH (order {name: 'Di'})-->(end) WITH order, end, {set: 1} AS match RETURN match.set, end.name;": [[1, "Ed"]],
}


@pytest.mark.parametrize("query", QUERIES)
def test_a_query_gives_neo4js_rows(people, query):
    assert table(people, query) == QUERIES[query]


def test_paths_agree_with_networkx(people):
    graph = networkx.Graph(KNOWS)
    query = "MATCH p = allShortestPaths((a:Person)-[:MENTORS*]-(b:Person)) RETURN [n IN nodes(p) | n.name]"
    expected = (networkx.all_shortest_paths(graph, a, b) for a, b in itertools.permutations(graph, 2))
    assert sorted(column(people, query)) == sorted(itertools.chain.from_iterable(expected))
    chains = [column(people, f"MATCH (){'-[:MENTORS]-()' * steps} RETURN count(*)") for steps in range(1, 7)]
    assert chains == [column(people, f"MATCH ()-[:MENTORS*{steps}]-() RETURN count(*)") for steps in range(1, 7)]


def test_ended_facts_and_plans_are_there_only_when_a_filter_asks(people):
    query = "MATCH (a)-[r:WORKS_AT]->(o) RETURN a.name + ' ' + o.name + ' ' + r.kind AS job ORDER BY job"
    assert column(people, query) == ["Ann Globex state", "Bo Globex state"]
    assert column(people, query, at="2020") == ["Ann Acme state"]
    assert column(people, query, kind="plan") == ["Ed Acme plan"]
    assert column(people, "MATCH ()-[r]->() RETURN DISTINCT type(r)", relation="employs") == ["works_at"]


@pytest.mark.parametrize(
    "filters", [{"at": "2024"}, {"published": "2023", "at": "1900.."}, {"known_at": "2001"}], ids=str
)
def test_a_query_sees_the_facts_that_pass_the_filters(sample, filters):
    query = "MATCH (a)-[f]->(b) RETURN elementId(f), a.name, type(f), b.name, f.valid_from, f._status, f._statement"
    facts = (f for f in sample.facts(**filters).facts if f.object_id)
    expected = [[f.id, f.subject, f.relation, f.object, f.valid_from, f.status, f.statement] for f in facts]
    assert sorted(table(sample, query, **filters)) == sorted(expected)
    assert sorted(column(sample, "MATCH (e) RETURN id(e)", **filters)) == sorted(
        e.id for e in sample.entities(**filters).entities
    )


def test_a_users_property_outranks_the_indexs_own(index):
    index.put_entity("New job", type="LifeEvent", properties={"type": "change", "description": "A new role"})
    index.put_fact("Bo", "booked", "Flight 7", properties={"from": "Oslo", "to": 7, "status": "paid"})
    assert table(index, "MATCH (e:LifeEvent {type: 'change'}) RETURN e.description, e._type") == [
        ["A new role", "life_event"]
    ]
    assert table(index, "MATCH ()-[f:BOOKED]->() RETURN f.from, f.to, f.status, f._status") == [
        ["Oslo", 7, "paid", "open"]
    ]


def test_a_name_that_nothing_has_is_pointed_out(people):
    result = people.cypher("MATCH (a:Persn)-[:WORK_ATT]->(b:Company) RETURN b", dialect="neo4j")
    assert sorted(warning.rpartition("; ")[2] for warning in result.warnings) == [
        f"did you mean '{name}'?" for name in ("organization", "person", "works_at")
    ]
    assert (
        "read as 'works_at' backwards" in people.cypher("MATCH ()-[:EMPLOYS]->() RETURN 1", dialect="neo4j").warnings[0]
    )
    with pytest.raises(FactloomError, match="did you mean 'neo4j'"):
        people.cypher("RETURN 1", dialect="neo4")


def test_the_schemas_examples_return_rows(people):
    schema = people.schema(dialect="neo4j")
    assert schema.nodes["person"] == {"name": "STRING", "ageInYears": "INTEGER"}
    assert "(:person)-[:works_at]->(:organization)" in schema.text
    assert [bool(table(people, example)) for example in schema.examples] == [True] * 3


def test_threads_get_their_own_answers(people):
    with ThreadPoolExecutor(3) as threads:
        answers = threads.map(
            lambda name: column(people, "MATCH (e {name: $n}) RETURN e.ageInYears", {"n": name}), AGES
        )
        assert list(answers) == [[age] for age in AGES.values()]


def test_the_command_line_takes_the_dialect(people):
    run = cli("cypher", "RETURN [5, 6][1] AS x", "--dialect", "neo4j", "--index", people.folder)
    assert run.stdout.split() == ["x", "─", "6"]
