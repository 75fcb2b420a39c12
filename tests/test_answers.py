import asyncio
import json

import pytest

from factloom import FactloomError, Index
from factloom.index import watched
from factloom.models.tokens import count_tokens
from loopback import failure
from support import FOUR_HOPS, check_invariants, cli, notes, public_data, write_files

MODES = ["local", "fused", "vector", "keyword"]


def assert_citations_resolve(index, result):
    texts = dict(index.table("documents")[["id", "text"]].values)
    assert result.citations
    for number, citation in enumerate(result.citations, 1):
        assert f"[{number}]" in result.answer
        assert texts[citation.document][citation.start : citation.end] == citation.text


@pytest.fixture
def asking(sample, server):
    return Index(sample.folder, model="mock", base_url=server.url, retries=0)


def test_the_sample_graph_is_sound(sample):
    check_invariants(sample)
    assert sample.entity("Longdive").id == sample.entity("Project Kestrel").id
    assert sample.entity("MSB").name == "Maritime Safety Board"
    assert sample.entity("Jordan").type == "place"
    assert sample.entity("Sam Carter (accountant)").id != sample.entity("Sam Carter (robot pilot)").id


@pytest.mark.parametrize("mode", MODES)
def test_every_search_mode_finds_a_plain_match_first(sample, mode):
    passages = sample.search("Which sonar finds cracks in steel?", mode=mode, top_k=3).passages
    assert passages[0].document == "data/announcements/2023-06-01-acquisition.md"
    assert [passage.score for passage in passages] == sorted((passage.score for passage in passages), reverse=True)
    assert len(passages) <= 3


def test_local_search_follows_a_chain_that_fused_search_misses(sample):
    def has_the_whole_chain(mode):
        found = " ".join(passage.text for passage in sample.search(FOUR_HOPS, mode=mode, top_k=5).passages)
        return all(step in found for step in ("uses the Tern", "makes the Tern", "founded Voltaic", "lives in Turku"))

    assert (has_the_whole_chain("local"), has_the_whole_chain("fused")) == (True, False)
    result = sample.search(FOUR_HOPS)
    assert "Henrik Aalto" in next(passage.via for passage in result.passages if "Turku" in passage.text)
    assert result.paths[0].entities == ["Project Kestrel", "Tern Battery", "Voltaic Cells", "Henrik Aalto", "Turku"]


def test_with_no_model_the_answer_quotes_the_chain_and_says_so(sample):
    result = sample.query(FOUR_HOPS)
    assert (result.mode, len(result.citations), result.citations[-1].text) == (
        "local",
        4,
        "Henrik Aalto lives in Turku.",
    )
    assert "no model" in result.warnings[0]
    assert_citations_resolve(sample, result)


def test_a_global_answer_with_no_model_gives_distinct_themes(sample):
    result = sample.query("What are the main themes of these documents?")
    assert result.mode == "global"
    titles = [theme.splitlines()[0] for theme in result.answer.split("\n\n")]
    assert any(title.startswith("Halden Robotics, ") and "Ingrid Solberg" in title for title in titles)
    assert len({citation.text for citation in result.citations}) == len(result.citations) > 6
    assert_citations_resolve(sample, result)


@pytest.mark.parametrize(
    "question",
    ["What is the capital of France?", "how do volcanoes erupt", "of the"],
)
def test_a_question_that_the_index_cannot_answer_is_told_so(sample, question):
    result = sample.query(question)
    assert (result.answer, result.answered, result.citations) == (
        "The index holds no answer to this question.",
        False,
        [],
    )


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    "text",
    ['"a quoted" OR NOT \\ (x:* \'', "the of and", "海底机器人", "روبوت", "robot " * 10_000, "\ud800?"],
    ids=range(6),
)
def test_odd_questions_get_a_result(sample, mode, text):
    json.loads(sample.search(text, mode=mode).model_dump_json())


def test_an_empty_question_is_refused(sample):
    with pytest.raises(FactloomError, match="empty"):
        sample.search("  ")


@pytest.mark.parametrize("mode", MODES)
def test_filters_apply_before_the_cut(index, mode):
    crowd = notes(*(f"The robot dives deep, says report {n}." for n in range(150)))
    index.add([*crowd, {"id": "wanted", "text": "Lunch was served beside a robot.", "metadata": {"team": "hr"}}])
    assert [
        p.document for p in index.search("robot dives deep", mode=mode, top_k=2, where={"team": "hr"}).passages
    ] == ["wanted"]


def test_a_model_sees_dates_and_only_its_valid_citations_are_kept(asking, server):
    server.respond = lambda call: {"answer": "At Halden [2][99], I think [77].", "citations": [2, 99]}
    result = asking.query("Where did Alice work?", at=2024)
    assert "Alice Moyo works_at Halden Robotics (2023-01 to 2025-06)" in server.calls[0].text
    assert "Alice Moyo works_at Brightwater" not in server.calls[0].text
    assert (result.answer, result.usage.calls, len(result.warnings)) == ("At Halden [1], I think.", 1, 1)
    assert_citations_resolve(asking, result)


def test_the_context_stays_within_its_budget(asking, server):
    asking.query(FOUR_HOPS, context_tokens=200)
    asking.query(FOUR_HOPS)
    small, large = (len(call.text.split()) for call in server.calls)
    assert small < 200 < large


def test_a_model_that_finds_no_answer_is_believed(asking, server):
    server.respond = lambda call: {"answer": "", "citations": []}
    assert "no answer" in asking.query("Who won the cup?").answer


@pytest.mark.parametrize("mode", ["local", "global"])
def test_a_failed_call_is_an_error_and_not_an_empty_answer(asking, server, mode):
    server.respond = lambda call: failure(500)
    with pytest.raises(FactloomError, match="HTTP 500"):
        asking.query("What about robots?", mode=mode)


def test_a_global_answer_leads_through_reports_to_source_spans(asking, server):
    result = asking.query("What are the themes?", mode="global")
    assert [call.task for call in server.calls] == ["points", "overview"]
    assert_citations_resolve(asking, result)


@pytest.mark.parametrize("texts", [[], [""], ["it rained all day."], ["Zanzibar is lovely. So is Oslo."]], ids=range(4))
def test_an_index_with_no_text_entity_or_edge_gives_valid_empty_results(either_index, texts):
    either_index.add(notes(*texts))
    assert either_index.facts().facts == either_index.communities().communities == []
    themes = either_index.query("What are the themes?", mode="global")
    assert themes.answered == (any(texts) and not themes.model)
    for mode in MODES:
        assert either_index.search("anything", mode=mode).facts == []
    assert len(either_index.export("out").files) == 7


def test_the_api_works_inside_a_running_event_loop(model_index):
    async def notebook_cell():
        model_index.add(notes("Alice Moyo joined Acme in January 2023."))
        return model_index.query("Where does Alice Moyo work?")

    assert "Acme" in asyncio.run(notebook_cell()).answer


def test_a_whole_book_gives_exact_spans_and_a_graph_of_its_characters(index):
    index.ingest([public_data("a-christmas-carol.txt")])
    check_invariants(index)
    assert "Scrooge" in index.entities().entities[0].name


@pytest.mark.parametrize(
    "question",
    ["who funds project kestrel", "Who funds Project Kestrle?", "Who funds Longdive?", "Who pays for a week at sea?"],
    ids=["lower case", "a typo", "an alias", "no name"],
)
def test_local_search_needs_no_exact_name(sample, question):
    assert any("funds Project Kestrel" in passage.text for passage in sample.search(question, top_k=2).passages)


def test_a_global_question_reads_no_more_than_its_budget_and_reports_a_failed_batch(asking, server, monkeypatch):
    monkeypatch.setattr("factloom.answer.overview._TOKENS_IN_A_CALL", 300)
    server.respond = lambda call: failure(500) if len(server.calls) == 1 else None
    result = asking.query("What are the themes?", mode="global", global_context_tokens=1_000, concurrency=1)
    assert sum(count_tokens(call.text) for call in server.calls) <= 1_100
    assert "1 of" in result.warnings[0]
    assert "% of the entities that have a fact" in result.answer


def test_drift_follows_reports_up_with_local_searches(sample, asking, server):
    server.respond = lambda call: (
        {"questions": ["Where does Henrik Aalto live?"]} if call.task == "follow_ups" else None
    )
    result = asking.query("What do we know about our suppliers?", mode="drift")
    assert [call.task for call in server.calls] == ["follow_ups", "answer"]
    assert "lives in Turku" in server.calls[1].text
    assert_citations_resolve(asking, result)
    assert_citations_resolve(sample, sample.query("What do we know about batteries?", mode="drift"))


def test_an_answer_streams_with_its_citations_already_checked(asking, server):
    server.respond = lambda call: {"answer": 'At "Halden" [2][99], où 😀 she stayed [1].', "citations": []}
    seen = []
    result = watched(asking, on_answer=seen.append).query("Where did Alice work?")
    assert result.answer == 'At "Halden" [1], où 😀 she stayed [2].' == seen[-1]
    assert len(set(seen)) > 5
    assert all(result.answer.startswith(text) for text in seen)
    assert result.usage.input_tokens > 0


def test_eval_compares_modes_and_names_the_worst_misses(sample, asking, server, tmp_path):
    lines = [
        {"question": "Who runs three harbours?", "gold": ["aqaba"], "answers": ["Red Sea Ports"]},
        {
            "question": "Where does Henrik Aalto live?",
            "evidence": ["lives  in Turku", "in no document"],
            "answers": ["Turku"],
        },
        {"answers": ["no question"]},
    ]
    write_files(tmp_path, {"q.jsonl": "\n".join(map(json.dumps, lines)).encode("utf-16")})
    result = sample.eval("q.jsonl", mode=["local", "keyword"])
    assert [(scores.mode, scores.recall.mean, scores.f1) for scores in result.modes] == [
        ("local", 0.75, None),
        ("keyword", 0.75, None),
    ]
    assert (result.modes[0].recall.low, result.modes[0].recall.high) == (0.5, 1)
    assert (result.modes[0].misses[0].missing, result.skipped[0].source) == (["in no document"], "q.jsonl, line 3")

    server.respond = lambda call: {"answer": "The Red Sea Ports [1]" if "harbours?" in call.text else "in Turku [1]"}
    (scores,) = asking.eval("q.jsonl", mode="local").modes
    assert (scores.exact_match.mean, scores.f1.mean) == (0.5, pytest.approx((1 + 2 / 3) / 2))
    assert "recall" in cli("eval", "q.jsonl", "--index", sample.folder, "--mode", "fused").stdout


def test_a_name_that_the_model_missed_in_one_document_still_links_it(model_index):
    others = (f"The harbour crane number {n} was built long ago, and its maker lives abroad." for n in range(30))
    model_index.add(notes(*others, first="The lighthouse was built by Orla Quinn.", second="Orla Quinn lives in Oslo."))
    passages = model_index.search("Where does the builder of the lighthouse live?", top_k=2).passages
    assert [(passage.document, passage.via) for passage in passages] == [("first", []), ("second", ["Orla Quinn"])]


@pytest.mark.parametrize(
    ("question", "words"),
    [
        ("Where did Alice work before Brightwater Energy?", "joined Halden Robotics"),
        ("Who was the chief executive before Daniel Okoro?", "Ingrid Solberg is the chief executive"),
        ("Where did Alice work in 2019?", "may not answer"),
        ("What happened in October 2024?", "Daniel Okoro became"),
    ],
)
def test_quoted_answers_mind_sequence_and_period(sample, question, words):
    assert words in sample.query(question).answer


def test_a_heading_leads_to_what_stands_under_it(index):
    page = "# Leave policy\n\nStaff get thirty days a year.\n\n## Action items\n\n- Book the room\n- Call the printer"
    index.add(notes(page, "Alice Moyo joined Acme in January 2023."))
    assert index.query("What are the action items?").answer == "- Book the room [1]\n- Call the printer [2]"
    assert "thirty days" in index.query("Give me a summary of the leave policy").answer


def test_ranges_and_labelled_marks_are_citations_and_a_year_is_not(asking, server):
    server.respond = lambda call: {"answer": "One [Passage 3]. Others [1-2]. See [2019] UKSC 5.", "citations": []}
    assert asking.query("Where did Alice work?").answer == "One [1]. Others [2][3]. See [2019] UKSC 5."
