import csv
import json
import os
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from factloom import Document, FactloomError, Index
from loopback import ModelServer
from support import ROOT, cli

MANUAL = re.findall(r"```cypher\n(.*?)```", (ROOT / "docs" / "cypher.md").read_text(encoding="utf-8"), re.DOTALL)
ENDLESS = "MATCH (a), (b), (c), (d), (e), (f), (g) WHERE concat(a.id, b.id, c.id, d.id, e.id, f.id, g.id) = '' RETURN a"
RELATIONS = "worked on|contributed to|flagged|mentioned"


def column(index, query, params=None, **options):
    return [next(iter(row.values())) for row in index.cypher(query, params, **options).rows]


def read_plainly(call):
    if call.task != "extraction":
        return None
    found = [(n, re.fullmatch(rf"(.+) ({RELATIONS}) (.+)\.", line)) for n, line in call.numbered.items()]
    facts = [{"subject": m[1], "relation": m[2], "object": m[3], "sentences": [n]} for n, m in found if m]
    return {"entities": [], "facts": facts}


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    """Each of Dana, Eli and Fay fits all but one part of the manual's question, and Gus's issue was in no standup."""

    def document(id, title, days_ago, text):
        day = (datetime.now(UTC) - timedelta(days=days_ago)).date()
        return Document(id=id, title=title, date=day.isoformat(), text=text, metadata={"days ago": days_ago, "id": id})

    staff = " ".join(f"{name} worked on Project Alpha." for name in ("Carol", "Dana", "Fay", "Gus"))
    audits = (
        "Carol contributed to Security Audit. Eli contributed to Security Audit. Fay contributed to Cost Review. "
        "Gus contributed to Speed Check. Security Audit flagged Token Leak. Cost Review flagged Idle Servers. "
        "Speed Check flagged Slow Login."
    )
    with ModelServer() as server:
        server.respond = read_plainly
        index = Index(tmp_path_factory.mktemp("team") / "index", model="mock", base_url=server.url)
        index.add(
            [
                document("staff", "Staffing", 90, staff),
                document("audits", "Audits", 40, audits),
                document("old", "Team standup", 30, "Bob mentioned Idle Servers."),
                document("new", "Team standup", 4, "Bob mentioned Token Leak."),
                document("lunch", "Lunch", 3, "Bob mentioned Slow Login."),
            ]
        )
    return index


def test_one_query_finds_who_audited_the_issue_from_last_weeks_standup(team):
    assert team.cypher(MANUAL[0]).rows == [{"who": "Carol", "audit": "Security Audit", "issue": "Token Leak"}]
    (path,) = team.cypher(MANUAL[1]).rows
    assert path["relations"] == ["mentioned", "flagged", "contributed_to", "works_on"]
    assert (path["names"][0], path["names"][-1]) == ("Bob", "Project Alpha")


def test_metadata_are_typed_columns(team):
    assert column(team, "MATCH (d:Document) WHERE d.days_ago < 10 RETURN d.own_id ORDER BY d.day") == ["new", "lunch"]
    assert column(team, "MATCH (e)-->(d:Document {id: 'new'}) RETURN e.name ORDER BY e.name") == ["Bob", "Token Leak"]
    assert column(team, "MATCH (d:Document) RETURN d.days_ago", where={"id": "none"}) == []


@pytest.mark.parametrize(
    "filters",
    [{}, {"at": "2024"}, {"at": "now"}, {"published": "2023"}, {"relation": "employs"}, {"known_at": "2001"}],
    ids=str,
)
def test_a_query_sees_the_facts_that_pass_the_filters(sample, filters):
    query = "MATCH (a)-[f]->(b) RETURN f.id, a.name, type(f), b.name, f.valid_from, f.status, f.documents"
    found = [[*row.values()] for row in sample.cypher(query, **filters).rows]
    expected = [
        [
            f.id,
            f.subject,
            f.relation,
            f.object,
            f.valid_from,
            f.status,
            [*dict.fromkeys(e.document for e in f.evidence)],
        ]
        for f in sample.facts(**filters).facts
    ]
    assert sorted(found) == sorted(expected)
    assert sorted(column(sample, "MATCH (e:Entity) RETURN e.id", **filters)) == sorted(
        entity.id for entity in sample.entities(**filters).entities
    )


def test_written_properties_are_typed_columns_and_a_write_shows_at_once(index):
    rare = {f"rare_{n:02}": n for n in range(20)}
    properties = {"role": "intern", "age": 30, "remote": True, "skills": ["go"], "desk": {"floor": 2}, "type": "A"}
    index.put_entity("Ann", "person", properties=properties | rare, tags=["vip"], content="Hi.", valid_from="2020")
    index.write(
        entities=[{"name": "Ann", "properties": {"role": "lead"}, "valid_from": "2024"}],
        facts=[
            {"subject": "Ann", "relation": "works_at", "object": "Acme", "properties": {"grade": 7, "status": "x"}},
            {"subject": "Ann", "relation": "set", "object": "Record", "properties": {"grade": 7.5}},
        ],
    )
    query = "MATCH (e:person) WHERE 'vip' IN e.tags RETURN e.role, e.age + 1, e.remote, e.skills, e.own_type, e.content"
    assert list(index.cypher(query).rows[0].values()) == ["lead", 31, True, ["go"], "A", "Hi."]
    assert column(index, "MATCH ()-[f:role]->(v:Value) RETURN v.name ORDER BY f.first_day") == ["intern", "lead"]
    assert column(index, "MATCH (e {rare_19: 19}) RETURN e")[0]["properties"] == index.entity("Ann").properties
    assert column(index, "MATCH ()-[f:set|works_at]->() WHERE f.grade > 7 RETURN type(f)") == ["set"]
    assert column(index, "MATCH ()-[f {own_status: 'x'}]->(b) RETURN b.name") == ["Acme"]
    assert column(index, "MATCH (e)-[f]->() WHERE f.grade IS NULL RETURN DISTINCT e.role", at="2021") == ["intern"]

    index.put_fact("Ann", "works_at", "BigTech", replace=True)
    assert column(index, "MATCH ()-[:works_at]->(b) RETURN b.name", at="now") == ["BigTech"]


def test_every_relation_is_a_relationship_type(sample):
    for relation, count in sample.stats().relations.items():
        assert column(sample, f"MATCH ()-[f:{relation}]->() RETURN f.relation") == [relation] * count


@pytest.mark.parametrize(
    "pattern",
    [
        "(a:Entity {name: $n})-[f:works_at]->(b)",
        "(a:Person {name: $n})-[f:WORKS_FOR]->(b:company)",
        "(b)-[f:employs]->(a {name: $n})",
        "(b)<-[f:`works at`|:funds]-(a {name: $n})",
        "(a {name: $n})-[f {relation: 'works_at'}]-(b)",
    ],
)
def test_a_relation_can_be_written_in_several_ways(sample, pattern):
    found = column(sample, f"MATCH {pattern} RETURN b.name ORDER BY f.first_day", {"n": "Alice Moyo"})
    assert found == ["Halden Robotics", "Brightwater Energy"]


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("[label(f), type(f), type(head(relationships(p)))]", ["lives_in"] * 3),
        ("last(split(a.name, ' ')) + toString(toInteger('4') + 1)", "Aalto5"),
        ("[n IN nodes(p) WHERE n.type = 'place' | n.name]", ["Turku"]),
        ("date('2024-03-09') - duration({days: 7}) - duration('P1W')", "2024-02-24"),
        (r"a.name =~ '\w+ Aalto'", True),
    ],
)
def test_common_neo4j_idioms_work(sample, expression, value):
    assert column(sample, f"MATCH p = (a)-[f:lives_in]->({{name: 'Turku'}}) RETURN {expression}") == [value]


def test_paths_agree_with_the_walks(sample):
    near = column(sample, "MATCH (a {name: 'Petrel'})-[*1..2]-(b:Entity) WHERE b <> a RETURN DISTINCT b.id")
    walked = sample.traverse("Petrel", depth=2)
    assert set(near) == {step.to_id for step in walked.steps} - {None, sample.entity("Petrel").id}
    query = "MATCH p = shortestPath((a {name: 'Petrel'})-[*]-(b {name: 'Turku'})) RETURN p"
    (path,) = column(sample, query)
    assert len(path["relationships"]) == len(path["nodes"]) - 1 == len(sample.path("Petrel", "Turku").facts)


def test_the_schemas_examples_return_rows(sample):
    schema = sample.schema()
    assert len(schema.text) < 4_000
    assert schema.relations == sample.stats().relations
    for example in schema.examples:
        assert example in schema.text
        assert sample.cypher(example).rows
    for label, columns in schema.nodes.items():
        assert sample.cypher(f"MATCH (n:{label}) RETURN {', '.join(f'n.{name}' for name in columns)}").rows


@pytest.mark.parametrize(
    "query",
    [
        "CREATE (:Entity {id: 'x'})",
        "MATCH (e:Entity) sEt e.name = 'x'",
        "MATCH (e:Entity) DETACH DELETE e",
        "MATCH (e:Entity) WITH * MERGE (:Entity {id: 'x'})",
        "DROP TABLE Fact",
        "LOAD FROM 'own.csv' RETURN *",
        "WITH 1 AS x /* a **/ LOAD FROM 'own.csv' RETURN *",
        "UNWIND [1] AS x // note\rLOAD FROM 'own.csv' RETURN *",
        "WITH '\\\\' AS x LOAD/**/FROM 'own.csv' RETURN *",
        "WITH 1 AS `a``b` CALL read_csv_serial('own.csv') RETURN *",
        "RETURN `read_csv_serial`('own.csv')",
        "MATCH (e) WHERE EXISTS { LOAD FROM 'own.csv' } RETURN e",
        "COPY (MATCH (e:Entity) RETURN e.name) TO 'out.csv'",
        "EXPORT DATABASE 'out'",
        "ATTACH 'own.db' AS other (dbtype lbug)",
        "LOAD EXTENSION 'own.so'",
        "CALL threads = 8",
        "PROFILE MATCH (e) RETURN e",
        "RETURN 1; COPY (RETURN 1) TO 'out.csv'",
    ],
)
def test_a_query_that_would_do_more_than_read_is_refused(sample, tmp_path, query):
    with pytest.raises(FactloomError, match=r"read-only|several statements"):
        sample.cypher(query.replace("'own", f"'{tmp_path}/own").replace("'out", f"'{tmp_path}/out"))
    assert list(tmp_path.iterdir()) == []


def test_a_clause_that_hides_behind_a_keyword_does_not_run(sample, tmp_path):
    (tmp_path / "own.csv").write_text("secret\n")
    with pytest.raises(FactloomError, match="Parser exception"):
        sample.cypher(f"WITH 1 AS limit WITH limit LOAD FROM '{tmp_path}/own.csv' RETURN *")


def test_names_and_text_that_look_like_keywords_work(sample):
    query = """
        MATCH (call:Entity {name: 'Turku'})<--(end) // DELETE everything;
        WITH call, end, {load: 'LOAD FROM x; COPY', order: $from} AS set, 1 AS `create`
        RETURN call.name AS copy, set.load, set.order, `create`, CASE WHEN true THEN end.name END AS merge;
    """
    assert sample.cypher(query, {"from": 2}).rows == [
        {"copy": "Turku", "set.load": "LOAD FROM x; COPY", "set.order": 2, "`create`": 1, "merge": "Henrik Aalto"}
    ]


PIECES = st.sampled_from([*"'\"`\\;\n\r$([{é😀 ", "//", "/*", "*/", "LOAD FROM", "to_json($x)", "-[:a]->"])


@settings(max_examples=40)
@given(st.lists(PIECES, max_size=8).map("".join))
def test_any_text_stays_text_in_a_string_and_in_a_parameter(sample, text):
    literal = text.replace("\\", "\\\\").replace("'", "\\'")
    assert sample.cypher(f"RETURN '{literal}' AS a, $x AS b", {"x": text}).rows == [{"a": text, "b": text}]


@pytest.mark.parametrize(
    ("query", "params", "message"),
    [
        (" // nothing", None, "is empty"),
        ("MATCH (e RETURN e", None, "never closed"),
        ("RETURN 'open", None, "never ends"),
        ("RETURN “curly”", None, "is not Cypher"),
        ("MATCH (e) RETRN e", None, "RETRN"),
        ("MATCH (e:Entity) RETURN e.nmae", None, "did you mean 'name'"),
        ("RETURN $x", None, r"\$x, which has no value"),
        ("RETURN $x", ["x"], "KEY=VALUE"),
        ("RETURN $x", {"x": Path()}, "cannot be passed"),
        ("RETURN 1 AS a, 2 AS a", None, "two columns"),
    ],
)
def test_a_mistake_gets_one_line(sample, query, params, message):
    with pytest.raises(FactloomError, match=message):
        sample.cypher(query, params)


def test_a_misspelt_relation_or_type_is_pointed_out(sample):
    result = sample.cypher("MATCH (a:persn)-[:work_att]->(b) RETURN b")
    assert result.rows == []
    assert [warning.rpartition("; ")[2] for warning in result.warnings] == [
        "did you mean 'works_at'?",
        "did you mean 'person'?",
    ]


def test_results_are_plain_json(sample):
    query = "MATCH (a {name: 'Alice Moyo'})-[f:works_at {status: 'ended'}]->() RETURN a, f, sum(1), 1/0.0, $none"
    (row,) = json.loads(json.dumps(sample.cypher(query, {"none": None}).rows, allow_nan=False))
    assert (row["a"]["label"], row["a"]["aliases"]) == ("Entity", ["Moyo"])
    assert (row["f"]["first_day"], row["f"]["last_day"]) == ("2023-01-01", "2025-05-31")
    assert (row["sum(1)"], row["1/0.0"], row["$none"]) == (1, None, None)


def test_rows_are_limited_and_paged(sample):
    few, query = Index(sample.folder, cypher_rows=3), "UNWIND range(1, 5) AS n RETURN n"
    for options, rows, truncated in [
        ({}, [1, 2, 3], True),
        ({"offset": 2}, [3, 4, 5], False),
        ({"limit": 1}, [1], True),
    ]:
        for ending in ("", " LIMIT 9"):
            result = few.cypher(query + ending, **options)
            assert ([row["n"] for row in result.rows], result.truncated) == (rows, truncated)


def test_threads_get_their_own_answers(sample):
    with ThreadPoolExecutor(2) as threads:
        answers = threads.map(lambda n: column(sample, "MATCH (e {name: 'Turku'}) RETURN $n", {"n": n}), range(30))
        assert list(answers) == [[n] for n in range(30)]


def test_a_query_is_stopped_at_its_limits_and_the_next_one_runs(sample):
    with pytest.raises(FactloomError, match="cypher_seconds"):
        Index(sample.folder, cypher_seconds=0.3).cypher(ENDLESS)
    if sys.platform == "linux":
        with pytest.raises(FactloomError, match="cypher_megabytes"):
            sample.cypher("RETURN size(repeat('x', 2000000000))")
    assert column(sample, "RETURN 1") == [1]


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_the_engine_ends_when_its_parent_is_killed_during_a_query(sample):
    script = (
        "import sys, factloom; i = factloom.Index(sys.argv[1]); i.cypher('RETURN 1'); print(); i.cypher(sys.argv[2])"
    )
    command = [sys.executable, "-u", "-c", script, sample.folder, ENDLESS]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | {"OPENAI_API_KEY": "made-up"}) as parent:
        parent.stdout.readline()
        (child,) = Path(f"/proc/{parent.pid}/task/{parent.pid}/children").read_text().split()
        has_key = b"made-up" in Path(f"/proc/{child}/environ").read_bytes()
        time.sleep(0.2)
        parent.kill()

    def is_running():
        try:
            return Path(f"/proc/{child}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
        except OSError:
            return False

    assert any(not is_running() or time.sleep(0.05) for _ in range(400))
    assert not has_key


def test_the_command_line_shows_text_as_text(sample):
    query = "WITH $t AS t, [1] AS l, 1 AS i RETURN t, l[i], $n + 1"
    run = cli("cypher", "-", "--param=t=[red]a\x1b[2J", "--param=n=41", "--index", sample.folder, input=query)
    assert (run.returncode, run.stderr) == (0, "")
    header, _, row = (" ".join(line.split()) for line in run.stdout.splitlines())
    assert (header, row) == ("t l[i] $n + 1", "[red]a\ufffd[2J 1 42")


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    index = Index(tmp_path_factory.mktemp("shop") / "index")
    index.write_cypher("""
        CREATE (c:Customer:Vip {name: 'Ann', type: 'firm', `first name`: 'A', since: date('2020-01-02')}),
               (c)-[:PURCHASED {unitPrice: 2.5, on: date('2021-03-04'), from: 1}]
                ->(:Product {name: 'Tea', unitPrice: 3}),
               (:Customer {name: 'Bo'})
    """)
    index.put_fact("Acme", "acquired", "Globex")
    return index


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("MATCH (p:Product {unitPrice: 3}) RETURN p.unitPrice + p.unit_price", [6]),
        (
            "MATCH (c:Customer)-[r:PURCHASED]->() RETURN [c.`first name`, r.on, c.since]",
            [["A", "2021-03-04", "2020-01-02"]],
        ),
        ("MATCH ()-[r {unitPrice: 2.5}]->(p) WITH p, {unitPrice: 1} AS m RETURN m.unitPrice + p.unitPrice", [4]),
        ("MATCH ()-[r:PURCHASED]->() RETURN type(r)", ["PURCHASED"]),
        ("MATCH ()-[r:acquired]->() RETURN type(r)", ["acquired"]),
        ("MATCH (c:Vip:customer) RETURN c.name", ["Ann"]),
        ("MATCH (n) WHERE (n:Vip OR n:Product) AND NOT (n:Value) RETURN n.name ORDER BY n.name", ["Ann", "Tea"]),
        ("MATCH (a)-[r]->() WHERE r:PURCHASED RETURN a.name", ["Ann"]),
        (
            "MATCH (c:Customer) WITH c ORDER BY c.name DESC WHERE c.name STARTS WITH '' RETURN collect(c.name)",
            [["Bo", "Ann"]],
        ),
        ("MATCH (c:Customer) WITH c ORDER BY c.name LIMIT 2 RETURN collect(c.name)", [["Ann", "Bo"]]),
        ("MATCH (c:Vip) RETURN [head(c.aliases), last(c.tags)]", [[None, None]]),
        ("RETURN [round(2.6), round(-1.5), round(2.26, 1)]", [[3, -1, 2.3]]),
    ],
)
def test_names_answer_as_they_were_written(shop, query, found):
    assert column(shop, query) == found


def test_what_differs_from_neo4j_is_pointed_out(shop):
    result = shop.cypher("MATCH (c:Vip) RETURN c.type AS type, substring(c.name, 1, 1) AS initial")
    assert result.rows == [{"type": "Customer", "initial": "A"}]
    assert ["own_type" in result.warnings[0], "counts from 1" in result.warnings[1]] == [True, True]
    with pytest.raises(FactloomError, match=r"toInteger\(\) rounds"):
        shop.cypher("RETURN toInteger('x')")


def test_an_export_has_every_label_and_a_users_own_type(shop):
    shop.export("neo4j", format="neo4j")
    (row,) = (
        row for row in csv.DictReader(Path("neo4j/entities.csv").read_text().splitlines()) if row["name"] == "Ann"
    )
    assert (row[":LABEL"], row["type"], row["own_type"]) == ("Entity;Customer;Vip", "Customer", "firm")
