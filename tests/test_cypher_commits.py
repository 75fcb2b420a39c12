"""What a Cypher statement that writes leaves in the index: history, search, and the other sources' facts."""

import json

import networkx as nx
import pandas as pd
import pytest

from factloom import FactloomError, Index
from serving import Server
from support import check_invariants, cli, graph_of, notes, triples, write_files

MEMORY = """
MERGE (u:User {user_id: $id})
MERGE (e:LifeEvent {name: "Knee surgery"}) SET e.type = "medical", e.date = date("2026-02-03"), e.status = "recovering"
MERGE (u)-[:HAS_EVENT]->(e)
MERGE (g:Goal {name: "Spring marathon"}) SET g.description = "Finish in under four hours", g.status = "blocked"
MERGE (e)-[:PREVENTS]->(g)
"""


def read(index, query, **filters):
    return [tuple(row.values()) for row in index.cypher(query, dialect="neo4j", **filters).rows]


def names(index):
    return sorted(entity.name for entity in index.entities().entities)


def test_a_merge_run_twice_leaves_one_graph_that_search_and_context_find(model_index, server):
    index = model_index
    first, again = (index.write_cypher(MEMORY, {"id": "u1"}) for _ in range(2))

    assert (first.commit, first.counts["nodes_created"], first.counts["relationships_created"]) == (1, 3, 2)
    assert (again.commit, again.id, server.calls) == (1, None, [])
    assert names(index) == ["Knee surgery", "Spring marathon", "User u1"]
    assert read(index, "MATCH (u:User)-[:HAS_EVENT]->(e)-[:PREVENTS]->(g) RETURN u.name, e.type, e.date, g.status") == [
        (None, "medical", "2026-02-03", "blocked")
    ]
    assert "Finish in under four hours" in index.search("how fast should the race be run?").passages[0].text
    assert "Knee surgery PREVENTS Spring marathon" in index.context(text="What blocks the marathon?").text
    index.write_cypher(MEMORY, {"id": "u2"})
    assert read(index, "MATCH (u:User)-->(e) RETURN count(DISTINCT u), count(DISTINCT e)") == [(2, 1)]


def test_a_merge_over_http_is_found_and_can_be_reverted(index):
    index.put_fact("Ann", "knows", "Bo")
    before = graph_of(index)
    with Server(index.folder) as api:
        first, again = (api.call("default", "write_cypher", query=MEMORY, params={"id": "u1"}) for _ in range(2))
        assert (first["commit"], again["commit"], again["id"]) == (2, 2, None)
        assert "four hours" in api.call("default", "search", text="marathon, finish")["passages"][0]["text"]
        assert api.post("default", "write_cypher", {"query": "MATCH (g:Goal) DELETE g"}).status == 422
        index.revert(2)
        assert api.call("default", "cypher", query="MATCH (g:Goal) RETURN g", dialect="neo4j")["rows"] == []
    assert graph_of(index) == before


def test_a_node_joins_its_namesake_in_prose_until_another_takes_the_name(index):
    index.add(notes("Bo Lind works at Initech."))
    query = "MATCH (p {name: 'Bo Lind'}) OPTIONAL MATCH (p)-->(o) RETURN p.age, o.name ORDER BY p.age"
    index.write_cypher("CREATE (:Person {name: 'Bo Lind', age: 3})")
    assert read(index, query) == [(3, "Initech")]
    index.write_cypher("CREATE (:Person {name: 'Bo Lind', age: 4})")
    assert read(index, query) == [(3, None), (4, None), (None, "Initech")]


@pytest.mark.parametrize("way", ["cypher", "write"])
def test_properties_with_the_names_of_built_in_ones_read_back_and_are_exported(index, tmp_path, way):
    own = {key: f"my {key}" for key in ("type", "description", "status", "from", "to")}
    if way == "cypher":
        index.write_cypher("CREATE (a:person {name: 'Ann'})-[r:knows]->({name: 'Bo'}) SET a += $p, r = $p", {"p": own})
    else:
        index.put_entity("Ann", "person", properties=own)
        index.put_fact("Ann", "knows", "Bo", properties=own)
    query = "MATCH (a)-[r:knows]->() RETURN "
    values = tuple(own.values()) * 2
    assert read(index, query + ", ".join(f"{owner}.{key}" for owner in "ar" for key in own)) == [values]
    columns = "a.own_type, a.own_description, a.status, a.from, a.to, r.type, r.description, r.own_status, r.from, r.to"
    assert tuple(index.cypher(f"{query}{columns}, a.type").rows[0].values()) == (*values, "person")

    for format in ("graphml", "neo4j", "parquet", "html"):
        index.export(tmp_path / ("graph.graphml" if format == "graphml" else format), format=format)
    graph = nx.read_graphml(tmp_path / "graph.graphml")
    ((start, _, edge),) = graph.edges(data=True)
    node, fact = (pd.read_csv(tmp_path / "neo4j" / name).set_index("from") for name in ("entities.csv", "facts.csv"))
    assert (graph.nodes[start]["own_type"], node.at["my from", "own_type"]) == ("my type",) * 2
    assert (edge["own_status"], fact.at["my from", "own_status"]) == ("my status",) * 2
    assert own in [json.loads(text) for text in pd.read_parquet(tmp_path / "parquet" / "facts.parquet").properties]


def test_set_makes_a_version_and_only_the_present_text_is_searched(index):
    index.write_cypher("CREATE (:Goal {name: 'Marathon', status: 'blocked', pace: 5})")
    index.write_cypher("MATCH (g:Goal) SET g.status = 'Blocked' REMOVE g.pace")
    assert index.entity("Marathon").properties == {"status": "Blocked"}
    result = index.write_cypher(
        "MATCH (g:Goal) SET g.status = 'training', g.name = 'Oslo run', g:Race RETURN g.status AS s"
    )

    assert result.rows == [{"s": "training"}]
    assert [(f.object, f.status) for f in index.facts("Oslo run", relation="status").facts] == [
        ("Blocked", "ended"),
        ("training", "open"),
    ]
    assert read(index, "MATCH (g:Race:Goal) RETURN properties(g)") == [({"name": "Oslo run", "status": "training"},)]
    assert read(index, "MATCH (g:Goal) RETURN g.pace", commit=1) == [(5,)]
    assert [passage.text for passage in index.search("status").passages] == ["Oslo run (Goal)\nstatus: training"]
    index.revert(3)
    assert read(index, "MATCH (g) RETURN labels(g), g.name, g.status") == [(["Goal"], "Marathon", "Blocked")]


def test_create_makes_a_new_node_or_relationship_each_time(index):
    for _ in range(2):
        index.write_cypher("CREATE (:Person {name: 'Kim'}), (:Person {name: 'kim!'}), (), ({name: ''})")
    assert read(index, "MATCH (n) RETURN n.name, count(*) ORDER BY n.name") == [
        ("", 2),
        ("Kim", 2),
        ("kim!", 2),
        (None, 2),
    ]
    for _ in range(2):
        index.write_cypher("MATCH (a {name: 'Kim'}) CREATE (a)-[:PAID {sum: 5}]->(a)")
    assert read(index, "MATCH ()-[r:PAID]->() RETURN count(r), sum(r.sum)") == [(4, 20)]


def test_returned_ids_are_the_stored_ones_and_a_relationship_keeps_its_id_through_set(index):
    (row,) = index.write_cypher(
        "CREATE (a:A {name: 'Ash'})-[r:KNOWS {since: 2020, via: 'work'}]->(:B)"
        " RETURN elementId(a) AS a, elementId(r) AS r"
    ).rows
    index.write_cypher("MATCH ()-[r]->() SET r.since = 2021, r.close = true REMOVE r.via")
    (fact,) = index.facts().facts
    assert (fact.subject_id, fact.id, fact.properties) == (row["a"], row["r"], {"since": 2021, "close": True})


def test_delete_takes_away_what_cypher_made_and_can_be_reverted(index):
    index.write_cypher(MEMORY, {"id": "u1"})
    index.write_cypher("MATCH (e:LifeEvent) SET e.status = 'well'")
    before = graph_of(index)
    result = index.write_cypher("MATCH (e:LifeEvent) DETACH DELETE e")

    assert (result.warnings, names(index)) == ([], ["Spring marathon", "User u1"])
    assert not any("Knee" in passage.text for passage in index.search("knee surgery").passages)
    index.revert(result.commit)
    assert graph_of(index) == before
    index.remove(index.write_cypher("CREATE (:A {name: 'Ash'})-[:TO]->(:B)").id)
    assert graph_of(index) == before


def test_cypher_changes_and_retracts_what_documents_and_tables_said(index, tmp_path):
    mapping = """tables: {t.csv: {entities: {p: {type: Part, key: "{id}", name: "{name}", properties: [size]},
        in: {type: Part, key: "{inside}"}},
        facts: [{subject: p, relation: PART_OF, object: in, properties: [size]}]}}"""
    write_files(tmp_path, {"m.yaml": mapping, "t.csv": "id,name,size,inside\n1,Frame,L,\n2,Fork,M,1\n3,Bell,S,1\n"})
    index.ingest("t.csv", mapping="m.yaml")
    index.add(notes("Alice Moyo joined Acme in 2020. Bob Lind lives in Oslo."))
    index.write_cypher("""
        MATCH (a:Person {name: 'Alice Moyo'})-[job:WORKS_AT]->(), (fork {name: 'Fork'})-[r]->()
        SET a.age = 40, job.role = 'lead', fork.size = 'XL', r.size = 'XS' MERGE (a)-[:DESIGNED]->(fork)
    """)
    assert index.entity("Fork").properties == {"size": "XL"}
    found = [
        (f.relation, f.object, f.properties) for n in ("Alice Moyo", "Frame") for f in index.facts(n, at="now").facts
    ]
    assert sorted(found, key=repr) == [
        ("DESIGNED", "Fork", {}),
        ("PART_OF", "Frame", {"size": "S"}),
        ("PART_OF", "Frame", {"size": "XS"}),
        ("age", 40, {}),
        ("size", "L", {}),
        ("works_at", "Acme", {"role": "lead"}),
    ]

    before = graph_of(index)
    result = index.write_cypher(
        "MATCH (n), ()-[job:WORKS_AT]->() WHERE n.name IN ['Bob Lind', 'Frame'] DETACH DELETE n, job"
    )
    assert names(index) == ["Acme", "Alice Moyo", "Bell", "Fork", "Oslo"]
    assert ("Alice Moyo", "works_at", "Acme") not in triples(index.facts())
    assert f"factloom undo d{result.commit}" in result.warnings[0]
    assert not index.review().decisions[0].dormant
    assert index.ingest().changed == 0
    assert "Frame" not in names(index)
    check_invariants(index)
    index.revert(result.commit)
    assert graph_of(index) == before


def test_a_node_is_not_its_namesake_that_was_written_with_another_type(index):
    index.put_entity("Apple", type="fruit")
    index.write_cypher("MERGE (c:Company {name: 'Apple'})")
    index.put_entity("Apple", type="company", properties={"listed": True})
    assert read(index, "MATCH (n) RETURN labels(n)[0] AS l, n.listed ORDER BY toLower(l)")[0] == ("Company", True)
    assert len(index.entities().entities) == 2


@pytest.mark.parametrize(
    "query",
    ["CREATE (:A) WITH 1 AS one RETURN one / 0", "MATCH (e:LifeEvent) SET e.x = 1 DELETE e", "CREATE (:A {x: $no})"],
)
def test_a_statement_that_fails_changes_nothing(index, query):
    index.write_cypher(MEMORY, {"id": "u1"})
    with pytest.raises(FactloomError):
        index.write_cypher(query)
    assert index.stats().commit == 1


def test_the_command(tmp_path):
    done = cli("write-cypher", "UNWIND $ns AS n CREATE (:N {n: n})", "--param", "ns=[1, 2]", "--index", "index")
    assert done.returncode == 0, done.stderr
    assert names(Index(tmp_path / "index")) == ["N 1", "N 2"]
