"""A graph that Cypher keeps between queries follows each commit, in both dialects."""

import shutil

import pytest

from factloom import Document, Index
from factloom.cypher.ladybug.process import Process
from factloom.repository.rows import Rows

EVERYTHING = {
    "factloom": "MATCH (n) OPTIONAL MATCH (n)-[r:Fact|NAMED_IN|works_at]->(m) RETURN n, r, m.id "
    "ORDER BY n.id, r.id, m.id",
    "neo4j": "MATCH (n) OPTIONAL MATCH (n)-[r]->(m) RETURN n, r, m, COUNT { ({role: n.role}) } ORDER BY id(n), id(r)",
}


@pytest.fixture
def loads(monkeypatch):
    """The whole tables that were read, and each time that the embedded engine was started afresh."""
    seen, scan, ask = [], Rows.all, Process.ask
    monkeypatch.setattr(Rows, "all", lambda rows: seen.append(rows.table.name) or scan(rows))
    monkeypatch.setattr(
        Process, "ask", lambda self, verb, *args, **more: seen.append(verb) or ask(self, verb, *args, **more)
    )
    return seen


@pytest.mark.parametrize("filters", [{}, {"at": "2022"}], ids=str)
@pytest.mark.parametrize("dialect", EVERYTHING)
def test_a_read_after_a_write_loads_only_the_change_and_sees_what_a_fresh_one_does(
    index, tmp_path, loads, dialect, filters
):
    def read(index):
        return index.cypher(EVERYTHING[dialect], dialect=dialect, **filters).rows

    index.put_fact("Ann", "works_at", "Acme", valid_from="2020", properties={"grade": 1})
    writes = [
        lambda: index.put_entity("Ann", "person", properties={"role": "intern"}, valid_from="2020"),
        lambda: index.put_entity("Ann", properties={"role": "lead"}, aliases=["Annie"], valid_from="2021"),
        lambda: index.put_fact("Ann", "works_at", "Globex", valid_from="2021", replace=True, properties={"from": 2}),
        lambda: index.add(Document(id="memo", text="Bo Lind works at Initech.", date="2021-05-01")),
        lambda: index.write_cypher("MATCH (n {name: 'Ann'}) SET n.name = 'Ann Berg' CREATE (n)-[:OWNS]->(:Cat)"),
        lambda: index.merge("Globex", "Initech"),
        lambda: index.remove(["memo"]),
        lambda: index.write_cypher("MATCH (n:Cat) DETACH DELETE n"),
    ]
    copies = []
    read(index)
    for number, write in enumerate(writes):
        write()
        loads.clear()
        copies.append((read(index), shutil.copytree(index.folder, tmp_path / f"copy-{number}")))
        assert {"facts", "entities", "open"}.isdisjoint(loads), number
    for rows, folder in copies:
        assert rows == read(Index(folder))
    assert len({str(rows) for rows, _ in copies}) > 5


def test_a_column_takes_another_type_when_a_write_needs_it(index):
    query = "MATCH ()-[f]->() RETURN f.grade AS grade ORDER BY grade"
    index.put_fact("Ann", "knows", "Bo", properties={"grade": 1})
    assert index.cypher(query).rows == [{"grade": 1}]
    write = index.put_fact("Bo", "knows", "Cy", properties={"grade": "top"})
    assert index.cypher(query).rows == [{"grade": "1"}, {"grade": "top"}]
    index.remove([write.id])
    assert index.cypher(query).rows == [{"grade": 1}]


@pytest.mark.parametrize("dialect", EVERYTHING)
def test_a_purge_leaves_nothing_in_a_kept_graph(index, dialect):
    index.add([Document(id="a", text="Bo Lind works at Acme."), Document(id="b", text="Al Berg lives in Oslo.")])
    query = "MATCH (n:Entity {name: 'Bo Lind'}) RETURN n.name"
    index.put_fact("Cy", "knows", "Di")
    assert index.cypher(query, dialect=dialect).rows == index.cypher(query, dialect=dialect, commit=1).rows != []
    index.remove(["a"], purge=True)
    assert index.cypher(query, dialect=dialect).rows == index.cypher(query, dialect=dialect, commit=1).rows == []
