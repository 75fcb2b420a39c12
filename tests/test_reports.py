"""Reports, and what search and answers make of a model's statements."""

import shutil
import zipfile

import pytest

from factloom import Index
from loopback import extraction
from support import ROOT, check_invariants, files_holding, notes, write_files

# What the model says of a sentence: subject, relation, object, kind, statement and qualifiers.
READINGS = {
    "Ada Obi runs Acme.": ("Ada Obi", "leads", "Acme", "state", "Ada Obi runs Acme.", {}),
    "Acme let Bo Lind go in 2023.": (
        *("Acme", "fired", "Bo Lind", "event", "Acme dismissed Bo Lind for misleading its auditors."),
        {"severance": "a zeppelin"},
    ),
    "Acme says that it never bought Globex.": (
        "Acme",
        "acquired",
        "Globex",
        "denial",
        "Acme denies buying Globex.",
        {},
    ),
    "Acme eyes Oslo.": ("Acme", "moves_to", "Oslo", "plan", "Acme intends to relocate to Oslo.", {}),
    "Hooli is said to fund Umbrella.": (
        "Hooli",
        "funds",
        "Umbrella",
        "claim",
        "Hooli reportedly funds Umbrella.",
        {},
    ),
    "Ada Obi tutored Cy Rao in music.": (
        "Ada Obi",
        "tutored",
        "Cy Rao",
        "event",
        "Ada Obi tutored Cy Rao in harpsichord music.",
        {},
    ),
}
RUNS, FIRED, DENIED, PLANNED, RUMOURED, TUTORED = READINGS
STORY = " ".join([RUNS, FIRED, DENIED, PLANNED, RUMOURED])


def reading(call):
    reply = extraction(call)
    for number, sentence in call.numbered.items():
        if sentence in READINGS:
            subject, relation, target, kind, statement, qualifiers = READINGS[sentence]
            reply["entities"] += [{"name": name, "description": f"a party to {relation}"} for name in (subject, target)]
            fact = {"subject": subject, "relation": relation, "object": target, "sentences": [number], "kind": kind}
            fact |= {"statement": statement, "valid_from": "2023" if "2023" in sentence else None}
            reply["facts"].append(fact | {"qualifiers": [{"name": k, "value": v} for k, v in qualifiers.items()]})
    return reply


def echoing_report(call):
    """Everything that the model was shown comes back, so that whatever leaks into a prompt can be seen."""
    findings = [{"text": line, "facts": [number]} for number, line in call.numbered.items()]
    return {"title": "A story", "findings": findings, "summary": call.text, "rating": 7}


@pytest.fixture
def replies(server):
    """The model's reply to each task, which a test may replace."""
    by_task = {"extraction": reading, "report": echoing_report}
    server.respond = lambda call: by_task.get(call.task, lambda call: None)(call)
    return by_task


@pytest.fixture
def story(model_index, replies):
    model_index.add(notes(story=(STORY, "2024-01-05")))
    return model_index


@pytest.fixture
def family(model_index, replies):
    """A parent community with two children. Only the document `secret` has Xylqz Person."""

    def staff(firm, count):
        return " ".join(f"Person {firm}{chr(65 + n)} joined {firm}." for n in range(count))

    options = {"recluster_share": "never"}
    model_index.add(notes(link="Acme acquired Initech."), **options)
    secret = ("Xylqz Person joined Initech.", "2020-01-01")
    staffs = {"a": (staff("Acme", 16), "2024-01-01"), "b": (staff("Initech", 16), "2024-01-01")}
    model_index.add(notes(secret=secret, **staffs), **options)
    assert [community.level for community in model_index.communities().communities] == [0, 1, 1]
    return model_index


def test_a_report_is_written_from_labelled_statements_in_their_order(story, server):
    (call,) = server.calls_for("report")
    assert list(call.numbered.values()) == [
        "Ada Obi runs Acme.",
        "Acme dismissed Bo Lind for misleading its auditors. (on 2023; severance: a zeppelin)",
        "Acme denies buying Globex. (denied)",
        "Acme intends to relocate to Oslo. (planned)",
        "Hooli reportedly funds Umbrella. (claimed)",
    ]
    assert "- Bo Lind: a party to fired" in call.text
    assert "2024-01-05" in call.text


def test_findings_cite_every_kind_and_fact_ids_only_those_asked_for(story):
    kinds = {fact.id: fact.kind for fact in story.facts(kind="all").facts}
    (report,) = story.communities().communities
    assert report.rating == 7
    assert [[kinds[id] for id in finding.fact_ids] for finding in report.findings] == [
        [kind] for kind in ("state", "event", "denial", "plan", "claim")
    ]
    assert {kinds[id] for id in report.fact_ids} == {"state", "event"}
    assert set(story.communities(kind="all").communities[0].fact_ids) == kinds.keys()
    assert "Globex" not in story.communities(kind=["state", "event"]).model_dump_json()
    check_invariants(story)


def test_few_entities_with_many_statements_get_a_models_report(model_index, replies):
    model_index.add(notes(STORY), report_min_entities=4)
    assert [(c.size, c.model) for c in model_index.communities().communities] == [(3, "mock")]


def test_a_quoted_report_has_labelled_findings_and_a_rating(model_index, replies):
    model_index.add(notes(STORY), report_min_entities=99)
    (report,) = model_index.communities().communities
    assert (report.model, 0 <= report.rating <= 10) == (None, True)
    assert "Acme denies buying Globex. (denied)" in [finding.text for finding in report.findings]
    check_invariants(model_index)


def test_a_new_denial_reaches_the_report(model_index, replies):
    model_index.add(notes(f"{RUNS} {FIRED}"))
    model_index.add(notes(later=DENIED))
    assert "denies buying" in model_index.communities().communities[0].summary


def test_a_report_is_written_again_when_its_facts_gain_statements(model_index, replies, tmp_path):
    def with_statements(call):
        reply = extraction(call)
        return reply | {"facts": [f | {"statement": f"{f['subject']} is on Acme's payroll."} for f in reply["facts"]]}

    model_index.ingest([write_files(tmp_path / "docs", {"team.txt": "Ada Obi joined Acme. Bo Lind joined Acme."})])
    replies["extraction"] = with_statements
    model_index.ingest(model="stronger", reextract=True)
    assert "payroll" in model_index.communities().communities[0].summary


@pytest.mark.parametrize("budget", [1, 100])
def test_a_report_keeps_to_its_budget(model_index, server, budget):
    model_index.add(notes(" ".join(f"Person {chr(65 + n)}x joined Acme." for n in range(25))), report_tokens=budget)
    (call,) = server.calls_for("report")
    assert 1 <= len(call.numbered) <= 1 + budget // 12


@pytest.mark.parametrize(
    ("reply", "rating", "findings"),
    [
        ({"summary": "So.", "rating": "8.4/10", "findings": [{"text": "A.", "facts": [1, 99]}, 5, {}]}, 8, ["A."]),
        ({"summary": "So.", "rating": 40, "findings": ["B [2].", {"text": "Invented.", "facts": [99]}]}, 10, ["B."]),
        ({"rating": -3, "findings": {"text": "So.", "facts": "1"}}, 0, ["So."]),
        ({"summary": "So.", "rating": None, "findings": None, "facts": [1]}, 2, []),
    ],
)
def test_a_malformed_report_keeps_what_is_valid(model_index, replies, reply, rating, findings):
    replies["report"] = lambda call: reply
    model_index.add(notes(f"{RUNS} {FIRED}"))
    (report,) = model_index.communities().communities
    assert (report.summary, report.rating, [finding.text for finding in report.findings]) == ("So.", rating, findings)
    check_invariants(model_index)


def test_a_parent_is_written_from_its_childrens_reports(family, server):
    assert server.calls_for("report")[-1].text.count("Report on a part: A story") == 2
    parent = family.communities(level=0).communities[0]
    assert all(finding.fact_ids for finding in parent.findings)
    check_invariants(family)


def test_what_a_child_rests_on_is_filtered_removed_and_purged_from_its_parent(family, server):
    assert "Xylqz" in family.communities(level=0).model_dump_json()
    assert "Xylqz" not in family.communities(published="2024").model_dump_json()
    calls = len(server.calls)
    family.remove("secret", recluster_share="never")
    assert [call.task for call in server.calls[calls:]] == ["report", "report"]
    assert "Xylqz" not in family.communities().model_dump_json()
    family.remove("secret", purge=True)
    assert files_holding(family.folder, "Xylqz") == []


def test_a_description_leaves_a_report_when_an_edit_changes_it(model_index, replies):
    def describing(call):
        reply = reading(call)
        reply["entities"][0]["description"] = "a smuggler" if "smuggles" in call.text else "a manager"
        return reply

    replies["extraction"] = describing
    model_index.add(notes(a=f"{RUNS} She smuggles.", b=FIRED))
    assert "smuggler" in model_index.communities().model_dump_json()
    model_index.add(notes(a=f"{RUNS} She sings."))
    assert "smuggler" not in model_index.communities().model_dump_json()


def test_a_released_report_reads_as_it_did_and_still_passes_a_filter(tmp_path):
    with zipfile.ZipFile(ROOT / "tests" / "indexes" / "format-1.zip") as archive:
        archive.extractall(tmp_path / "old")
    index = Index(tmp_path / "old", model="none")
    reports = index.communities().communities
    assert {(report.rating, len(report.findings)) for report in reports} == {(None, 0)}
    relations = sorted({fact.relation for fact in index.facts().facts})
    assert index.communities(relation=relations).communities == reports


@pytest.mark.parametrize("citations", [[1], []], ids=["the summary", "nothing"])
def test_a_global_answer_keeps_a_point_that_cites_no_quotation(story, server, replies, citations):
    point = {"text": "Bo Lind was dismissed for misleading auditors.", "citations": citations, "importance": 9}
    invented = {"text": "Penguins took over.", "citations": [], "importance": 10}
    replies["points"] = lambda call: {"points": [invented, point]}
    result = story.query("What are the themes?", mode="global")
    assert "(rating 7)" in server.calls_for("points")[0].text
    assert "misleading auditors" in result.answer
    assert result.citations[0].text == FIRED
    assert "1 of the model's points" in result.warnings[0]


def test_drift_reads_findings_for_its_leads_and_its_answer(model_index, server, replies):
    finding = {"text": "Trust broke down.", "facts": [2]}
    replies["report"] = lambda call: {"summary": "So.", "rating": 6, "findings": [finding]}
    replies["follow_ups"] = lambda call: {"questions": []}
    model_index.add(notes(STORY))
    model_index.query("What went wrong at Acme?", mode="drift")
    assert ["Trust broke down." in call.text for call in server.calls[-2:]] == [True, True]


def test_answers_and_context_show_every_kind_and_list_only_what_holds(story, server):
    result = story.query("Did Acme acquire Globex?")
    assert "intends to relocate" not in server.calls[-1].text.partition("Facts:")[2]
    story.query("Does Acme intend to relocate?")
    story.query("Who was fired for misleading the auditors of Acme?")
    context = story.context("Acme")
    for text in ("\n".join(call.text for call in server.calls[-3:]), context.text):
        assert "Acme denies buying Globex. (denied" in text
        assert "Acme intends to relocate to Oslo. (planned" in text
        assert "misleading its auditors. (on 2023; severance: " in text
    found = story.search("Did Acme acquire Globex?")
    assert {fact.kind for fact in [*context.facts, *found.facts]} == {"state", "event"}
    every_kind = story.search("Did Acme acquire Globex?", kind="all")
    assert every_kind.facts[0].kind == "denial"
    assert {fact.kind for path in [*result.paths, *every_kind.paths] for fact in path.facts} <= {"state", "event"}
    assert "Globex" not in story.context("Acme", kind="state").text


@pytest.mark.parametrize("mode", ["local", "global"])
def test_an_answer_with_no_model_labels_a_denial(story, mode):
    answer = Index(story.folder, model="none").query("Has Acme bought Globex?", mode=mode).answer
    lines = [line for line in answer.splitlines() if "Globex" in line]
    assert lines
    assert all("(denied" in line for line in lines)


@pytest.mark.parametrize("words", ["misleading auditors", "zeppelin"])
def test_a_statement_or_a_qualifier_finds_its_fact_and_passage(story, words):
    story.add(notes(*(f"Person {name} joined Initech." for name in ("Ax", "Bx", "Cx"))))
    for is_indexed in (True, False):
        for mode in ("keyword", "local"):
            found = story.search(words, mode=mode)
            assert found.passages[0].text == STORY
            assert [evidence.text for evidence in found.facts[0].evidence] == [FIRED]
        assert "Bo Lind" in story.context(text=words).text.splitlines()[0]
        assert Index(story.folder, model="none").query(words).citations[0].text == FIRED
        if is_indexed:
            shutil.rmtree(story.folder / "lance")


def test_a_statement_finds_nothing_once_it_is_filtered_out_retracted_edited_or_purged(story):
    def finds(**filters):
        return [passage.document for passage in story.search("harpsichord", mode="keyword", **filters).passages]

    first = story.add(notes(secret=f"{TUTORED} {RUNS}"))
    assert (finds(), finds(relation="tutored")) == (["secret"], ["secret"])
    assert finds(relation="leads") == finds(kind="state") == []
    story.retract(story.facts("Cy Rao").facts[0].id)
    assert (finds(), finds(commit=first.commit)) == ([], ["secret"])
    story.undo(story.review().decisions[0].id)
    assert finds() == ["secret"]
    edit = story.add(notes(secret=f"{RUNS} Rain fell."))
    assert finds() == []
    story.revert(edit.commit)
    story.rebuild()
    assert finds() == ["secret"]
    story.remove("secret", purge=True)
    assert (finds(), files_holding(story.folder, "harpsichord")) == ([], [])


def test_statements_score_in_an_updated_index_as_in_a_fresh_one(story, server, tmp_path):
    story.add(notes(other=f"{TUTORED} {FIRED}"))
    story.add(notes(other=(f"{TUTORED} {FIRED}", "2024-02-02")))
    story.add(notes(other=FIRED, more=TUTORED))
    fresh = Index(tmp_path / "fresh", model="mock", base_url=server.url)
    fresh.add(notes(story=(STORY, "2024-01-05"), other=FIRED, more=TUTORED))
    updated, expected = (index.search("harpsichord zeppelin Acme", mode="keyword").passages for index in (story, fresh))
    assert updated == expected
