"""Short documents share an extraction call, and each is still grounded, cached and purged alone."""

import json
import sqlite3
import threading
from contextlib import closing

import pytest

from factloom import Document, Index
from factloom.errors import ModelError
from factloom.models.dialect import compact
from factloom.models.tokens import count_tokens
from loopback import Reply, extraction, failure, said
from support import files_holding, graph_of, triples, write_files

PEOPLE = ["Ann Berg", "Bo Lind", "Cy Holm", "Di Moyo", "Ed Falk", "Flo Dahl"]
STAFF = {f"{name[0]}.txt": f"{name} works at Acme. The desk is new." for name in PEOPLE}


@pytest.fixture
def opened(tmp_path, server):
    def opened(name="index", **settings):
        settings = {"retries": 0, "embedder": "openai:mock"} | settings
        return Index(tmp_path / name, model="mock", base_url=server.url, **settings)

    return opened


@pytest.fixture
def staff(tmp_path):
    write_files(tmp_path / "staff", STAFF)
    return tmp_path / "staff"


def sizes(server):
    return [len(call.documents) for call in server.calls_for("extraction")]


def extracting(server, respond):
    server.respond = lambda call: respond(call) if call.task == "extraction" else None


def entity(name, type, description="", *aliases):
    return {"name": name, "type": type, "description": description, "aliases": list(aliases)}


def test_a_pack_gives_the_graph_of_single_calls_and_fills_their_cache(opened, server, staff, tmp_path):
    packed, alone = opened(pack_documents=4), opened("alone", pack_documents=1)
    estimate = packed.ingest(staff, dry_run=True).usage.stages["extraction"]
    packed.ingest(staff)
    assert sorted(sizes(server)) == [2, 4]
    sent = [text["content"] for call in server.calls_for("extraction") for text in call.body["messages"]]
    schema = compact(server.calls_for("extraction")[0].body["response_format"]["json_schema"]["schema"])
    assert (estimate.calls, estimate.input_tokens) == (2, sum(map(count_tokens, [*sent, schema, schema])))
    assert all(list(call.numbered) == list(range(1, len(call.numbered) + 1)) for call in server.calls_for("extraction"))
    alone.ingest(staff)
    assert sizes(server)[2:] == [1] * 6
    assert triples(packed.facts()) == triples(alone.facts())
    assert graph_of(packed) == graph_of(alone)

    single = {call.text: call.body for call in server.calls_for("extraction")[2:]}
    server.calls.clear()
    assert packed.ingest(staff, reextract=True, pack_documents=1).stale == 0
    packed.remove(["staff/A.txt", "staff/B.txt"])
    (staff / "C.txt").rename(staff / "moved.txt")
    assert packed.ingest(staff, prune=True).usage.stages["extraction"].cached == 2
    assert sizes(server) == []

    packed.remove("staff/D.txt", purge=True)
    (staff / "E.txt").write_text("Ed Falk lives in Oslo.")
    packed.ingest(staff)
    assert sizes(server) == [1]
    assert server.calls_for("extraction")[0].body["messages"][0] == next(iter(single.values()))["messages"][0]


def test_long_documents_are_not_packed_and_copies_are_sent_once(opened, server):
    texts = ["Ann Berg works at Acme. " * 100, "Bo Lind lives in Oslo.", "Bo Lind lives in Oslo.", "Cy Holm knows Di."]
    index = opened()
    index.add([Document(id=str(n), text=text) for n, text in enumerate(texts)])
    assert sorted(sizes(server)) == [1, 2]
    assert {evidence.document for evidence in index.facts("Bo Lind").facts[0].evidence} == {"1", "2"}


def test_nothing_of_a_purged_document_survives_in_a_neighbour(opened, server):
    secret = "Vera Quist has sarcoidosis since 1987, code 558213. The former director was born abroad. 患有肺结核"
    secret += " She met Will in May."
    leaks = ["Quist", "sarcoidosis", "1987", "558213", "former director was born", "肺结核", "2011-07-09"]
    leaks += ["with Will", "of May"]
    plain = said("Bo Lind", "works_at", "Acme", -1, statement="Bo Lind is a former employee of Acme.")
    facts = [said("Vera Quist", "has", "sarcoidosis", 1), plain]
    entities = [entity("Vera Quist", "person"), entity("Acme", "organization", "Employer of Bo Lind")]
    for leak in leaks:
        qualifiers = [{"name": "reason", "value": leak}, {"name": leak, "value": "Acme"}]
        facts += [
            said("Bo Lind", "joined", "Acme", -1, statement=f"Bo Lind of Acme: {leak}", qualifiers=qualifiers),
            said("Bo Lind", leak, "Acme", -1, valid_from=leak, valid_to=leak),
            said("Bo Lind", "knows", leak, -1),
            said(f"Bo Lind ({leak})", "knows", "Acme", -1),
        ]
        entities += [entity(f"Bo Lind ({leak})", leak, f"Knows of {leak}", leak)]

    def respond(call):
        last = len(call.numbered)
        return {"entities": entities, "facts": [f | {"sentences": [max(f["sentences"][0], 0) or last]} for f in facts]}

    extracting(server, respond)
    index = opened()
    documents = [Document(id="a", text=secret, date="2011-07-09"), Document(id="b", text="Bo Lind worked at Acme.")]
    assert index.add(documents).dropped["words of another document"]
    assert sizes(server) == [2]
    index.remove("a", purge=True)

    with closing(sqlite3.connect(index.folder / "replies.sqlite")) as cache:
        (share,) = (reply for (reply,) in cache.execute("SELECT reply FROM replies") if '"entities"' in reply)
    for leak in leaks:
        assert leak.lower() not in share.lower()
    for word in ("Quist", "sarcoidosis", "558213", "肺结核"):
        assert not files_holding(index.folder, word)
    assert plain["statement"] in share
    assert "Employer of Bo Lind" in [found.description for found in index.entities().entities]


def test_namesakes_and_dates_stay_with_their_documents(opened, server):
    documents = [
        Document(id="a", date="2020-05-04", text="Mercury sang in Queen last year. Sam Holt bought an apple."),
        Document(id="b", date="2024-02-01", text="Mercury orbits the Sun. Holt joined Apple last year."),
    ]
    entities = [
        entity("Mercury", "planet", "Orbits the Sun"),
        entity("Mercury", "person", "Sang in Queen"),
        entity("Sam Holt", "person", "", "Holt"),
        entity("Apple", "organization"),
    ]
    facts = [
        said("Mercury", "sang_in", "Queen", 1, valid_from="2019"),
        said("Mercury", "orbits", "Sun", 3, valid_from="2019"),
        said("Sam Holt", "works_at", "Apple", 4, valid_from="2023"),
    ]
    extracting(server, lambda call: {"entities": entities, "facts": facts})
    index = opened()
    index.add(documents)
    assert sizes(server) == [2]
    assert "Document 2\nDate: 2024-02-01 (Thursday)\n[3] Mercury orbits" in server.calls_for("extraction")[0].text
    dated = {fact.object: (fact.valid_from, fact.evidence[0].document) for fact in index.facts().facts}
    assert "Holt" in index.facts("Apple").facts[0].subject
    assert dated == {"Queen": ("2019", "a"), "Sun": (None, "b"), "Apple": ("2023", "b")}
    known = {found.id: (found.name, found.type) for found in index.entities().entities}
    mentions = {(row.document, *known[row.entity_id]) for row in index.table("mentions").itertuples()}
    assert {("a", "Mercury", "person"), ("b", "Mercury", "planet")} <= mentions
    assert not {("a", "Mercury", "planet"), ("b", "Mercury", "person"), ("a", "Apple", "organization")} & mentions


def test_a_relation_may_be_an_everyday_verb_that_a_neighbour_has(opened, server):
    facts = [said("Ann", "knows", "Bo", 1), said("Cy", "knows", "Di", 2), said("Cy", "blackmails", "Di", 2)]
    extracting(server, lambda call: {"facts": facts})
    index = opened()
    index.add([Document(id="a", text="Ann knows and blackmails Bo."), Document(id="b", text="Cy is a friend of Di.")])
    assert {fact.relation for fact in index.facts("Cy").facts} == {"knows", "related_to"}


def test_the_first_person_is_each_days_own_speaker(opened, server):
    extracting(server, lambda call: {"facts": [said("I", "lives_in", "Oslo", 1), said("I", "lives_in", "Rome", 2)]})
    index = opened()
    index.remember(
        [
            {"speaker": "Ann", "text": "I live in Oslo.", "date": "2024-01-01"},
            {"speaker": "Bo", "text": "I live in Rome.", "date": "2024-01-02"},
        ]
    )
    assert sizes(server) == [2]
    assert set(triples(index.facts())) == {("Ann", "lives_in", "Oslo"), ("Bo", "lives_in", "Rome")}


def miscounting(call):
    reply = extraction(call)
    return reply | {"facts": [fact | {"sentences": [99]} for fact in reply["facts"]]}


def stopping_early(call):
    reply = extraction(call)
    return reply | {"facts": reply["facts"][:4]}


def cut_off(call):
    text = json.dumps(extraction(call))
    is_long = len(call.documents) > 4
    return Reply(text[: text.rindex('"subject"') + 15], finish_reason="length") if is_long else None


def with_a_small_window(call):
    return failure(400, "maximum context length exceeded", "context_length_exceeded") if call.documents[3:] else None


@pytest.mark.parametrize(
    ("respond", "expected"),
    [
        (miscounting, [6]),
        (stopping_early, [6, 2]),
        (cut_off, [6, 2]),
        (with_a_small_window, [6, 3, 3]),
        (lambda call: {"entities": [], "facts": []} if call.documents[1:] else None, [6, *[1] * 6]),
    ],
)
def test_only_what_a_reply_leaves_unanswered_is_asked_again(opened, server, staff, respond, expected):
    extracting(server, respond)
    index = opened()
    assert not index.ingest(staff).skipped
    assert sizes(server) == expected
    found = {fact.subject: [evidence.document for evidence in fact.evidence] for fact in index.facts().facts}
    assert found == {name: [f"staff/{name[0]}.txt"] for name in PEOPLE}


@pytest.mark.parametrize("bad", [Reply("", refusal="No."), Reply("Sorry."), failure(500)], ids=["no", "text", "500"])
def test_one_bad_document_costs_only_itself(opened, server, staff, bad):
    extracting(server, lambda call: bad if "Cy Holm" in call.text else None)
    result = opened().ingest(staff)
    assert (result.added, [skip.source for skip in result.skipped]) == (5, ["staff/C.txt"])


def test_a_budget_too_small_for_a_pack_still_gets_on(opened, server, tmp_path):
    write_files(tmp_path / "long", {name: text + " It is a fine desk." * 40 for name, text in STAFF.items()})
    index = opened()
    first = index.ingest(tmp_path / "long", token_budget=3_000)
    assert first.stopped_at_budget
    assert 0 < sum(sizes(server)) < 6
    index.ingest(tmp_path / "long")
    assert sum(sizes(server)) == len(index.facts().facts) == 6


def test_the_next_batch_is_extracted_while_one_is_committed(opened, server, staff, monkeypatch):
    monkeypatch.setattr("factloom.operations.ingest.batches._BATCH_CHARACTERS", 120)
    has_asked, overlapped = threading.Event(), []

    def respond(call):
        if call.task == "extraction" and "Flo Dahl" in call.text:
            has_asked.set()
        elif "Ann Berg" in " ".join(call.body.get("input", [])):
            overlapped.append(has_asked.wait(30))

    server.respond = respond
    index = opened()
    result = index.ingest(staff)
    assert (result.commit, result.added, sizes(server), all(overlapped)) == (2, 6, [3, 3], True)
    assert sum(commit.usage.calls for commit in index.log().commits) == result.usage.calls == len(server.calls)


def test_a_failure_in_the_next_batch_ends_the_run_after_this_one_is_committed(opened, server, staff, monkeypatch):
    monkeypatch.setattr("factloom.operations.ingest.batches._BATCH_CHARACTERS", 120)
    extracting(server, lambda call: failure(401) if "Flo Dahl" in call.text else None)
    index = opened()
    with pytest.raises(ModelError, match="key"):
        index.ingest(staff)
    assert index.stats().documents == 3


def test_a_fault_in_grounding_one_share_loses_no_paid_reply(opened, server, staff, monkeypatch):
    with monkeypatch.context() as patched, pytest.raises(ZeroDivisionError):
        patched.setattr("factloom.extract.packs.ground", lambda *_: 1 / 0)
        opened().ingest(staff)
    assert opened().ingest(staff).added == len(STAFF)
    assert sizes(server) == [len(STAFF)]
