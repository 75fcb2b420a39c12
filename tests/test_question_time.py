"""Time in the words of a question: events to count from, the newest source, bare months, and a clash with `at`."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from factloom import Index
from factloom.search.timing import references_in, timing_of
from loopback import replying, said
from support import notes

ROADMAP = {
    "january": ("Alice Moyo said that the roadmap is too ambitious.", "2024-01-10"),
    "april": ("Alice Moyo said that the roadmap needs a mobile app.", "2024-04-10"),
    "july": ("Alice Moyo said that the roadmap is on track.", "2024-07-10"),
}
BEFORE = "What did Alice say about the roadmap before the launch?"


def found(result, among=ROADMAP):
    return {passage.document for passage in result.passages} & set(among)


@pytest.fixture(scope="module")
def diary(tmp_path_factory):
    index = Index(tmp_path_factory.mktemp("diary") / "index")
    others = {
        "plan": ("The launch is planned for 1 February 2024.", "2024-01-02"),
        "checklist": ("The launch checklist was signed on 4 January 2024.", "2024-01-05"),
        "launch": ("The launch took place on 5 March 2024.", "2024-08-01"),
        "audit": ("The audit ran from 1 April 2024 to 30 April 2024.", "2024-09-01"),
        "outage": ("The outage was hard on everyone.", "2024-06-01"),
        "offsite-1": ("The offsite was held on 2 February 2024.", "2024-02-03"),
        "offsite-2": ("The offsite was held on 2 May 2024.", "2024-05-03"),
        "memoir": ("Before the launch, Alice Moyo called the roadmap a wish list.", "2024-10-01"),
        "undated": "Alice Moyo drew the roadmap.",
        "acme": "Bo Lind joined Acme in January 2023.",
        "bigtech": "Bo Lind joined BigTech in June 2025.",
        "checkout": ("Checkout failed because a certificate expired.", "2022-11-14"),
    }
    index.add(notes(**ROADMAP, **others))
    return index


@pytest.mark.parametrize("mode", ["local", "fused", "keyword", "vector"])
def test_an_event_is_dated_and_filters_every_mode(diary, mode):
    result = diary.search(BEFORE, mode=mode, top_k=20)
    assert found(result, [*ROADMAP, "memoir", "undated"]) == {"january", "memoir", "undated"}
    assert result.warnings == [
        "'the launch' was dated 2024-03-05, from a sentence in launch, and the search kept to the time before it"
    ]


@pytest.mark.parametrize(
    ("words", "period", "documents"),
    [
        ("before the launch", "..2024-03-04", {"january"}),
        ("until the launch", "..2024-03-05", {"january"}),
        ("after the launch", "2024-03-05..", {"april", "july"}),
        ("since the audit", "2024-04-01..", {"april", "july"}),
        ("after the audit", "2024-04-30..", {"july"}),
        ("during the audit", "2024-04-01..2024-04-30", {"april"}),
        ("after the outage", "2024-06-01..", {"july"}),
        ("after the launch and before the outage", "2024-03-05..2024-05-31", {"april"}),
        ("after the offsite in May", "2024-05-02..", {"july"}),
    ],
)
def test_each_side_of_an_event(diary, words, period, documents):
    question = f"What did Alice say about the roadmap {words}?"
    assert found(diary.search(question, top_k=20)) == documents
    answer = diary.query(question)
    assert answer.period == period
    assert {citation.document for citation in answer.citations} & set(ROADMAP) <= documents


@pytest.mark.parametrize(
    ("question", "note"),
    [
        ("What did Alice say about the roadmap before the merger?", "could not be dated"),
        ("What did Alice say about the roadmap before the offsite?", "several dates (2024-02-02, 2024-05-02)"),
        ("What did Alice say about the roadmap before and after the launch?", None),
        ("Did Alice say anything about the roadmap before the launch?", None),
        ("What did Alice say about the roadmap that was drawn before the launch?", None),
        ("What did Alice say about the roadmap named after the launch?", None),
    ],
)
def test_nothing_is_filtered_in_doubt(diary, question, note):
    result = diary.search(question, top_k=20)
    assert found(result) == set(ROADMAP)
    assert [note in warning for warning in result.warnings] == ([True] if note else [])


def test_an_event_is_dated_only_from_what_the_filters_allow(diary):
    result = diary.search(BEFORE, published="..2024-07", top_k=20)
    assert found(result) == set(ROADMAP)
    assert "could not be dated" in result.warnings[0]


@pytest.mark.parametrize(("words", "firm"), [("before BigTech", "Acme"), ("after Acme", "BigTech")])
def test_a_name_is_dated_by_its_facts(diary, words, firm):
    question = f"Where did Bo Lind work {words}?"
    assert [fact.object for fact in diary.search(question).facts if fact.subject == "Bo Lind"] == [firm]
    assert [fact.object for fact in diary.context(text=question).facts if fact.subject == "Bo Lind"] == [firm]
    assert firm in diary.query(question).answer


def test_an_event_fact_dates_what_the_text_words_otherwise(model_index, server):
    shipped = said("Acme", "launched", "Kestrel", 1, kind="event", valid_from="2024-03-05")
    server.respond = replying(shipped)
    model_index.add(notes(live=("Acme put Kestrel on sale on 5 March 2024.", "2024-09-01")))
    server.respond = replying()
    model_index.add(notes(**ROADMAP))
    result = model_index.search("What did Alice say about the roadmap before the Kestrel launch?")
    assert found(result) == {"january"}
    assert "2024-03-05, from an event in live" in result.warnings[0]


@pytest.mark.parametrize(
    "question", ["What is Alice's latest view of the roadmap?", "What does Alice say about the roadmap now?"]
)
@pytest.mark.parametrize("mode", ["local", "keyword"])
def test_the_newest_source_comes_first(index, question, mode):
    weekly = {f"old-{n}": (f"Alice Moyo on the roadmap: item {n} is open.", f"{1940 + n}-01-10") for n in range(70)}
    newest = ("After a long day of meetings with the whole team, Alice Moyo froze the roadmap.", "2024-07-10")
    index.add(notes(**weekly, newest=newest, other=("Alice Moyo bought a bicycle and a helmet.", "2025-01-01")))
    assert index.search(question, mode=mode).passages[0].document == "newest"
    assert index.search("Alice on the roadmap", mode=mode).passages[0].document != "newest"


@pytest.mark.parametrize(
    ("question", "period"),
    [
        ("Why did checkout fail in November?", "2022-11"),
        ("What did Alice say about the roadmap in April?", "2024-04"),
        ("What did Alice say about the roadmap before April?", "..2024-03"),
        ("What happened in July?", "2024-07"),
        ("What happened from November to February?", "2022-11..2023-02"),
        ("What happened from November to February 2024?", "2023-11..2024-02"),
        ("What happened in December?", None),
    ],
)
def test_a_bare_month_is_read_against_the_corpus(diary, question, period):
    assert diary.query(question).period == period


def test_a_period_that_at_excludes_gives_a_note(diary):
    question = "Where did Bo Lind work in 2024?"
    answer = diary.query(question, at="now")
    assert answer.answered
    assert "Acme" not in answer.answer
    for result in (answer, diary.search(question, at="now"), diary.context(text=question, at="now")):
        assert "asks about 2024, which --at now leaves out" in result.warnings[0]
    assert not diary.search(question, at="2023..2024").warnings
    assert not diary.search("Where does Bo Lind work now?", at="now").warnings
    assert "asks about ..2025-05" in diary.context(text="Where did Bo Lind work before BigTech?", at="now").warnings[0]


WORDS = "before after since during and to in the launch March May 31 29 February 2024 0001 9999 now last year ? , İ"


@given(st.lists(st.sampled_from(WORDS.split()), max_size=9).map(" ".join), st.none() | st.integers(1, 9999))
def test_any_wording_gives_a_real_period_or_none(question, year):
    period = timing_of(question, year).period
    assert period is None or period.period.start < period.period.stop
    assert all(reference.words in question for reference in references_in(question))
