"""Statements, kinds and qualifiers, in direct writes and in each way out of the graph."""

import asyncio
import csv
import json
from datetime import UTC, date, datetime
from pathlib import Path

import networkx
import pandas
import pytest

from factloom import Document, FactloomError
from serving import Server, mcp_over_http
from stories import DENYING, FINDING, FIRING, MARKUP, MEMO, NEWS, story_index
from support import cli, triples

TODAY = datetime.now(UTC).date().isoformat()
SUPPLIES = "Acme", "supplies", "Globex"
DETAILS = ["statement", "kind", "inferred", "end_is_limit"]


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    with story_index(tmp_path_factory.mktemp("indexes") / "story", NEWS, MEMO) as built:
        yield built


def printed(index, *arguments):
    run = cli(*arguments, "--index", index.folder)
    assert run.returncode == 0, run.stderr
    return " ".join(run.stdout.split())


def column(index, query, **filters):
    return [value for row in index.cypher(query, **filters).rows for value in row.values()]


def csv_rows(path):
    with Path(path).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize(("kind", "word"), [("plan", "planned"), ("claim", "claimed"), ("denial", "denied")])
def test_a_written_plan_claim_or_denial_reads_as_one_and_never_holds(index, kind, word):
    (fact,) = index.put_fact(*SUPPLIES, kind=kind).facts
    assert (fact.kind, fact.valid_from, fact.statement) == (kind, None, f"It is {word} that Acme supplies Globex")
    found = index.search("Who supplies Globex?")
    assert [passage.text for passage in found.passages] == [f"{fact.statement}."]
    assert found.facts == index.facts().facts == index.facts(kind="all", at="now").facts == []
    with pytest.raises(FactloomError, match="cannot replace"):
        index.put_fact(*SUPPLIES, kind=kind, replace=True)


@pytest.mark.parametrize("start", [None, "2020", TODAY[:4], TODAY])
def test_a_later_written_denial_ends_the_state_until_it_is_written_again(index, start):
    index.put_fact(*SUPPLIES, valid_from=start)
    denial = index.put_fact(*SUPPLIES, kind="denial")
    assert [(fact.status, fact.end_cause) for fact in index.facts().facts] == [("ended", denial.id)]
    assert triples(index.facts(at="now")) == []
    index.put_fact(*SUPPLIES)
    assert triples(index.facts(at="now")) == [SUPPLIES]


def test_a_written_denial_ends_what_an_undated_document_said_and_can_be_taken_back(index):
    index.add(Document(id="note", text="Bo Lind works at Acme."))
    denial = index.put_fact("Bo Lind", "works_at", "Acme", kind="denial")
    assert triples(index.facts(at="now")) == []
    index.remove(denial.id)
    assert triples(index.facts(at="now")) == [("Bo Lind", "works_at", "Acme")]


def test_a_written_event_is_dated_on_a_day_and_never_ends(index):
    visit = {"subject": "Bo", "relation": "visited", "kind": "event"}
    dates = {"Oslo": {"valid_from": "2024-03"}, "Rome": {"valid_to": "2024-05"}, "Turku": {}}
    facts = index.write(facts=[visit | {"object": place} | when for place, when in dates.items()]).facts
    assert [fact.evidence[0].text for fact in facts] == [
        "Bo visited Oslo (on 2024-03).",
        "Bo visited Rome (on 2024-05).",
        f"Bo visited Turku (on {TODAY}).",
    ]
    assert index.facts(at="now", kind="event").total == 3
    hired = index.put_fact("Acme", "hired", "Bo", kind="event", valid_from="2020")
    assert (hired.facts[0].kind, len(hired.warnings)) == ("state", 1)


def test_the_metadata_of_writes_is_matched_by_where_and_shown_in_evidence(index):
    facts = [{"subject": "Bo", "relation": "likes", "object": "Tea", "metadata": {"user": "bo"}, "tags": ["food"]}]
    entities = [{"name": "Ann", "properties": {"role": "lead"}}]
    index.write(entities, facts, metadata={"user": "ann", "day": date(2025, 1, 2)})
    index.put_fact("Cy", "likes", "Tea", metadata={"user": "cy"})
    (fact,) = index.facts(where={"user": "bo"}).facts
    assert fact.evidence[0].metadata == {"user": "bo", "day": "2025-01-02", "tags": ["food"]}
    assert [index.facts(where={"user": user}).facts[0].subject for user in ("ann", "cy")] == ["Ann", "Cy"]

    index.put_entity("Login bug", ref="t:7", tags=["open"], metadata={"user": "ann", "sprint": 3})
    index.put_entity(ref="t:7", tags=[], metadata={"sprint": None, "team": "web"})
    assert index.document("t:7").metadata == {"user": "ann", "team": "web", "ref": "t:7"}


@pytest.mark.parametrize("wrong", [{"kind": "rumour"}, {"metadata": "x"}, {"metadata": {"ref": 7}}])
def test_a_wrong_kind_or_metadata_writes_nothing(index, wrong):
    with pytest.raises(FactloomError, match="nothing was written"):
        index.put_fact(*SUPPLIES, **wrong)


def test_by_default_every_list_has_only_states_and_events(story):
    def kinds(**filters):
        lists = [
            *(getattr(story, verb)("Acme", **filters).facts for verb in ("facts", "entity", "history", "traverse")),
            [event.fact for event in story.timeline(**filters).events],
            story.diff(recorded=True, **filters).added,
        ]
        return [
            *({fact.kind for fact in facts} for facts in lists),
            set(story.table("facts", **filters).kind),
            set(story.stats(**filters).kinds),
            set(column(story, "MATCH ()-[f]->() RETURN f.kind", **filters)),
        ]

    assert kinds() == [{"state", "event"}] * 9
    assert kinds(kind="all") == [{"state", "event", "plan", "claim", "denial"}] * 9
    assert kinds(kind="denial") == [{"denial"}] * 9
    assert story.path("Acme", "Oslo").paths == []
    assert story.path("Acme", "Oslo", kind="plan").paths[0].text == "Acme ─expands_to (planned)→ Oslo"
    assert [edge.kind for edge in story.subgraph(kind="plan").edges] == ["plan"]


def test_only_a_state_ends_and_only_what_holds_is_a_property(story):
    assert [event.event for event in story.timeline(relation="hosted").events] == ["started"]
    changes = story.diff(kind="all")
    assert (changes.ended, {fact.kind for fact in changes.added}) == ([], {"event", "plan", "claim", "denial"})
    assert (story.history("Acme", kind="all").versions, story.entity("Acme", kind="all").properties) == ([], {})


def test_a_statement_and_its_qualifiers_come_only_from_documents_that_pass(story, tmp_path):
    (whole,) = story.facts(relation="fired").facts
    assert (set(whole.properties), whole.evidence_total) == ({"reason", "payoff"}, 2)
    for filters in ({"where": {"team": "press"}}, {"published": "..2023-11-18"}):
        (fact,) = story.facts(relation="fired", **filters).facts
        assert (fact.statement, set(fact.properties), fact.evidence_total) == (FIRING, {"reason"}, 1)
        assert column(story, "MATCH ()-[f:fired]->() RETURN f.statement, f.payoff", **filters) == [FIRING, None]
        for format in ("graphml", "html"):
            (file,) = story.export(tmp_path, format=format, **filters).files
            assert "secret" not in Path(file).read_text(encoding="utf-8")


def test_the_command_line_shows_statements_kinds_and_dates(story):
    facts = printed(story, "facts", "--kind", "all", "--where", "team=press")
    assert "Acme ─fired→ Bo Lind on 2023-11-17, date inferred" in facts
    assert f"{FIRING} reason: misleading its board" in facts
    for text in ("─supplies→ Globex denied", "─expands_to→ Oslo planned, 2025", "ended by 2023-11-18", MARKUP):
        assert text in facts
    assert "2023-05-02 happened Acme ─hosted→ Globex" in printed(story, "timeline")
    assert f"Globex ←supplies─ Acme (denied) {DENYING}" in printed(story, "traverse", "Globex", "--kind", "denial")
    assert "align advises a subject has one object at a time" in printed(story, "review")
    assert f"rated 7 of 10 Acme changed course. - {FINDING}" in printed(story, "communities")


def test_cypher_has_the_details_and_qualifiers_as_columns(story):
    query = "MATCH ()-[f:hosted]->() RETURN f.kind, f.own_kind, f.from, f.to, f.last_day"
    assert column(story, query) == ["event", "a summit", MARKUP, "the end", "2023-05-04"]
    assert column(story, "MATCH ()-[f:advises]->() RETURN f.inferred, f.end_is_limit") == [["valid_to"], True]
    assert FIRING in str(story.cypher(story.schema().examples[-1]).rows)


def test_a_written_property_keeps_the_column_that_it_had(index):
    own = {"kind": 3, "statement": "bank", "inferred": True}
    index.put_fact(*SUPPLIES, properties=own)
    assert column(index, "MATCH ()-[f]->() RETURN f.kind, f.statement, f.inferred, f.fact_kind") == [
        *own.values(),
        "state",
    ]
    assert "f.fact_kind is state or event" in index.schema().text
    assert "`fact_kind`" in " ".join(index.cypher("RETURN 1", kind="all").warnings)
    index.export("graph.graphml", format="graphml")
    ((*_, edge),) = networkx.read_graphml("graph.graphml").edges(data=True)
    assert edge.items() >= (own | {"fact_kind": "state"}).items()
    index.export("neo4j", format="neo4j")
    (row,) = csv_rows("neo4j/facts.csv")
    assert (row["kind:long"], row["statement"], row["fact_kind"]) == ("3", "bank", "state")


def test_tables_and_exports_end_with_the_new_columns_and_label_other_kinds(story):
    story.export("tables")
    for facts in (story.table("facts"), pandas.read_parquet("tables/facts.parquet")):
        assert list(facts.columns[-6:]) == ["evidence", *DETAILS, "evidence_total"]
        assert list(facts[facts.end_is_limit].relation) == ["advises"]
    (report,) = story.table("reports").itertuples()
    assert (report.rating, report.findings[0]["text"]) == (7, FINDING)

    for kind, denials in ((None, []), ("all", [DENYING])):
        story.export("graph.graphml", format="graphml", kind=kind)
        edges = [edge for *_, edge in networkx.read_graphml("graph.graphml").edges(data=True)]
        assert [edge["statement"] for edge in edges if edge["label"] == "supplies (denied)"] == denials
        story.export("neo4j", format="neo4j", kind=kind)
        rows = csv_rows("neo4j/facts.csv")
        assert [row["statement"] for row in rows if row["kind"] == "denial"] == denials
    assert [name.partition(":")[0] for name in rows[0]][-4:] == DETAILS
    assert [row["from"] for row in rows if row["from"]] == [f"'{MARKUP}"]


def test_http_and_mcp_take_kinds_and_metadata(tmp_path):
    denial = dict(zip(("subject", "relation", "object"), SUPPLIES, strict=True)) | {"kind": "denial"}

    async def over_mcp(url):
        async with mcp_over_http(f"{url}/v1/indexes/bo/mcp") as client:
            await client.call_tool("write", {"facts": [denial | {"kind": "plan"}], "metadata": {"user": "cy"}})
            return await client.call_tool("facts", {"kind": ["all"], "where": {"user": "cy"}})

    with Server(tmp_path) as server:
        assert server.call("bo", "put_fact", **denial, metadata={"user": "bo"})["facts"][0]["kind"] == "denial"
        assert server.call("bo", "facts")["facts"] == []
        assert server.get("/v1/indexes/bo/facts?kind=plan&kind=denial&where=user=bo").json["total"] == 1
        assert server.post("bo", "put_fact", denial | {"kind": "rumour"}).status == 422
        (fact,) = json.loads(asyncio.run(over_mcp(server.url)).content[0].text)["facts"]
    assert (fact["kind"], fact["statement"]) == ("plan", "It is planned that Acme supplies Globex")
