"""Headers, front matter and links become facts about documents."""

import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from factloom import Index
from support import check_invariants, graph_of, notes, triples, write_files

FILES = {
    "std-0033.txt": (
        "STD: 33\nTitle: Gateway rules v1.0\nAuthor: Ada Obi <ada@example.org>,\n        Bo Lind <bo at example.org>\n"
        "Status: Final\nCreated: 07-Dec-2003\nTool-Version: 3.10\nPages: 12\nReviewer: TBD\nSuperseded-By: 333\n\n"
        "Ada Obi works at Acme.\n"
    ),
    "std-0333.txt": "STD: 333\nTitle: Gateway rules v1.0.1\nAuthor: Obi, Ada\nReplaces: 33, 9\n\nIt is newer.\n",
    "wiki/plan.md": (
        "---\ntitle: Plan for the spring\nauthors:\n  - name: Bo Lind\n    email: bo@example.org\ntags: [ops, q2]\n"
        "layout: post\ndepends_on: ../std-0333.txt\n---\n[Home](index.md) | [About](about.md)\n\n"
        "Read [this](guides/2-setup.md#top), [[glossary]], [a site](https://example.org/x.md) and `[code](c.md)`.\n"
        "![a chart](chart.png) [Next](later.md)\n"
    ),
    "wiki/guides/2-setup.md": "# Setting up in 3 steps\n\nPlug it in.\n",
    "wiki/terms/glossary.md": "# Words that we use\n\nSuperseded by [the plan][p]\n\n[p]: ../plan\n",
    "site.html": (
        "<html><body><nav><a href='menu.html'>Menu</a></nav><h1>Our small site</h1><p>We like the plan, and here is "
        "<a href='wiki/plan.html'>the <b>plan</b></a> in full. <a rel='next' href='two.html'>Onward</a></p></body>"
    ),
    "mail.eml": 'From: Ada Obi <a@b.org>\nTo: "Lind, Bo" <b@b.org>, c@example.org\nSubject: On time\n\nHi.\n',
    "minutes.txt": (
        "Board minutes\n\nDate: March 5, 2024\nAttendees:\n- Ada Obi (chair)\n- Bo Lind, CFO\n"
        "Alice: hello\nZorp: Fine\nAlice: good\n"
    ),
}
OLD, NEW, PLAN = "Gateway rules v1.0", "Gateway rules v1.0.1", "Plan for the spring"
FACTS = {
    ("Ada Obi", "wrote", OLD),
    ("Bo Lind", "wrote", OLD),
    (OLD, "status", "Final"),
    (OLD, "created", "2003-12-07"),
    (OLD, "tool_version", "3.10"),
    (OLD, "pages", "12"),
    (OLD, "superseded_by", NEW),
    ("Ada Obi", "wrote", NEW),
    (NEW, "replaces", OLD),
    (NEW, "replaces", "STD 9"),
    ("Bo Lind", "wrote", PLAN),
    (PLAN, "tags", "ops"),
    (PLAN, "tags", "q2"),
    (PLAN, "depends_on", NEW),
    (PLAN, "links_to", "Setting up in 3 steps"),
    (PLAN, "links_to", "Words that we use"),
    ("Words that we use", "superseded_by", PLAN),
    ("Our small site", "links_to", PLAN),
    ("Ada Obi", "sent", "On time"),
    ("On time", "sent_to", "Bo Lind"),
    ("On time", "sent_to", "c@example.org"),
    ("docs/minutes.txt", "date", "2024-03-05"),
    ("docs/minutes.txt", "attendee", "Ada Obi"),
    ("docs/minutes.txt", "attendee", "Bo Lind"),
}


def about_documents(index):
    documents = {entity.id for entity in index.entities(type="document").entities}
    return [fact for fact in index.facts().facts if documents & {fact.subject_id, fact.object_id}]


def said(index):
    return {(fact.subject, fact.relation, str(fact.object)) for fact in about_documents(index)}


def test_headers_front_matter_and_links_are_facts_with_spans(either_index, tmp_path):
    either_index.ingest([write_files(tmp_path / "docs", FILES)])
    assert said(either_index) == FACTS
    check_invariants(either_index)
    facts = {(fact.subject, fact.relation): fact for fact in about_documents(either_index)}
    assert facts[OLD, "superseded_by"].evidence[0].text == "Superseded-By: 333"
    assert facts[PLAN, "depends_on"].evidence[0].text == "depends_on: ../std-0333.txt"
    assert facts["Our small site", "links_to"].evidence[0].start == len(
        "# Our small site\n\nWe like the plan, and here is "
    )
    assert [facts[OLD, key].value_type for key in ("created", "pages", "tool_version")] == ["date", "number", "text"]
    assert {"wrote", "sent", "works_at"} <= {fact.relation for fact in either_index.facts("Ada Obi").facts}
    assert either_index.entity("STD 33").name == OLD


def test_transcripts_prose_with_colons_and_rows_of_tables_give_nothing(index, tmp_path):
    index.ingest([write_files(tmp_path / "docs", {"orders.csv": "status,owner,due\nOpen,Ada Obi,2024-01-02\n"})])
    index.add(
        notes(
            "Alice: hello\nBob: hi\nCarol: 2024-01-02",
            "Chair: Welcome, everybody\nZorp: Thanks\nChair: Next item",
            "Update: the plant closed on Monday after a fire broke\nout in the hall.",
            "Status: nobody knows what happened to the ship.\n\nWarning: Hot surface",
            "It rained all day.\n\nAuthor: Ada Obi\nStatus: Final",
        )
    )
    assert not index.entities(type="document").entities


def test_namesakes_stay_apart_and_a_page_is_not_the_person_that_it_is_about(index, tmp_path):
    files = {f"{team}/notes.md": f"---\nteam: {team}\n---\n# Notes of the week\n\nAll is well." for team in "ab"}
    files["ada.md"] = "---\nstatus: draft\n---\n# Ada Obi\n\nAda Obi works at Acme."
    index.ingest([write_files(tmp_path / "docs", files)])
    assert len({fact.subject_id for fact in index.facts(relation="team").facts}) == 2
    assert set(triples(index.facts("docs/ada.md"))) == {
        ("docs/ada.md", "status", "draft"),
        ("docs/ada.md", "about", "Ada Obi"),
    }


def test_front_matter_and_moves_cost_no_extraction_and_no_alignment(model_index, server, tmp_path):
    folder = write_files(tmp_path / "docs", {"a.md": "---\nstatus: draft\n---\n# The first plan\n\nSee [it](b.md)."})
    model_index.ingest([folder])
    assert [call.task for call in server.calls] == ["extraction"]
    assert "draft" not in server.calls[0].text.splitlines()[-1]
    write_files(folder, {"new/a.md": (folder / "a.md").read_text().replace("draft", "final")})
    (folder / "a.md").unlink()
    assert model_index.ingest([folder]).moved == 1
    assert said(model_index) == {("The first plan", "status", "final"), ("The first plan", "links_to", "docs/new/b.md")}
    assert model_index.ingest([folder]).unchanged == 1
    assert len(server.calls) == 1


def test_an_edit_to_front_matter_supersedes(tmp_path):
    index = Index(tmp_path / "index", on_change="supersede")
    for year, status in ((2020, "draft"), (2024, "final")):
        text = f"---\ndate: {year}-01-01\nstatus: {status}\n---\n# The first plan\n\nIt is short."
        index.ingest([write_files(tmp_path / "docs", {"a.md": text})])
    assert {fact.object: fact.valid_to for fact in index.facts().facts} == {"draft": "2024-01-01", "final": None}
    assert [fact.object for fact in index.facts(at="2025").facts] == ["final"]


def test_a_closed_ontology_drops_what_it_does_not_list(tmp_path):
    (tmp_path / "o.yaml").write_text("closed: true\ntypes: {person: [], document: []}\nrelations: {wrote: {}}")
    index = Index(tmp_path / "index", ontology=tmp_path / "o.yaml")
    index.ingest([write_files(tmp_path / "docs", FILES)])
    assert set(triples(index.facts())) == {fact for fact in FACTS if fact[1] == "wrote"}


@pytest.mark.parametrize(
    "matter", ["a: &x [*x]\nstatus: ok", "status: ok\nb: [1,", "status: ok\n? [a]\n: b\nc: {d: e}"]
)
def test_odd_front_matter_keeps_its_plain_fields(matter, index, tmp_path):
    assert not index.ingest([write_files(tmp_path / "docs", {"a.md": f"---\n{matter}\n---\n"})]).skipped
    assert ("docs/a.md", "status", "ok") in said(index)


PATHS = st.sampled_from(["a.md", "b.md", "sub/a.md", "std-01.md", "std-02.md"])
TEXTS = st.builds(
    "{}{}{}".format,
    st.sampled_from(["", "---\nauthor: Ada Obi\n---\n", "---\nreplaces: STD 1\n---\n"]),
    st.sampled_from(["", "# Notes\n\n", "# Ada Obi\n\n", "STD: 2\nReplaces: 1\n\n"]),
    st.sampled_from(["Ada Obi joined Acme.", "See [it](a.md) or [[b]].", "See [[Notes]] or [it](../std-02.md)."]),
)


@settings(max_examples=6)
@given(st.lists(st.dictionaries(PATHS, TEXTS, min_size=1), min_size=2, max_size=3))
def test_any_order_of_adding_editing_and_moving_gives_a_fresh_build(tmp_path, states):
    root = Path(tempfile.mkdtemp(dir=tmp_path))
    index, fresh = Index(root / "index"), Index(root / "fresh")
    for files in states:
        shutil.rmtree(root / "docs", ignore_errors=True)
        index.ingest([write_files(root / "docs", files)], prune=True, force=True)
    fresh.ingest([root / "docs"])
    assert graph_of(index) == graph_of(fresh)
    check_invariants(index)
