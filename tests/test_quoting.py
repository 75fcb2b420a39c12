"""Answers with no model: quotations, themes, the choice between them, and the links that a search reports."""

import random
import re
from pathlib import Path

import pytest
import yaml

from factloom.answer.quoting import UNSURE
from support import FOUR_HOPS, notes, write_files

ROUTED = yaml.safe_load((Path(__file__).parents[1] / "benchmarks" / "routing-questions.yaml").read_text())["sample"]
KITCHEN = [
    "the soup needs more salt and pepper.",
    "bake the bread in a hot oven.",
    "fry the onions in butter for the soup.",
]
WEATHER = [
    "heavy rain and wind will last all night.",
    "snow and frost are due in the hills.",
    "the storm brings more rain.",
]


@pytest.mark.parametrize(
    ("question", "words"),
    [
        ("Why did the robot leak?", "The leak came from a seal"),
        ("How deep can Petrel go?", "dives to 300 metres"),
        ("How large is the workforce of Voltaic Cells?", "sixty employees"),
    ],
)
def test_the_answering_sentence_is_quoted_whatever_its_words(sample, question, words):
    result = sample.query(question)
    assert words in result.answer
    assert len(result.answer) <= 700


def test_an_answer_never_passes_700_characters_and_cites_each_line(index):
    words, dice = ["harbour", "crane", "ship", "cargo", "night", "pilot", "rope", "tide", "anchor"], random.Random(0)
    texts = [
        " ".join(f"The {' '.join(dice.choices(words, k=dice.choice([3, 20, 120])))}." for _ in range(4))
        for _ in range(6)
    ]
    index.add([{"id": str(n), "title": f"Log {n}", "text": text} for n, text in enumerate(texts)])
    for mode in ("local", "keyword", "vector"):
        result = index.query(f"Which {dice.choice(words)} has the {dice.choice(words)}?", mode=mode)
        assert 0 < len(result.citations) == len(result.answer.removeprefix(f"{UNSURE}\n").splitlines())
        assert len(result.answer) <= 700


def test_a_question_is_answered_though_its_verb_is_irregular_or_missing(index, tmp_path):
    files = {
        "cups.csv": "Team,Location,Stanley Cups\nMaple Leafs,TOR,13\nFlyers,PHI,2\n",
        "council.txt": "The steering council is a 5-person committee.",
        "memo.txt": "Robert King left Northwind in March 1998.",
    }
    write_files(tmp_path / "in", files)
    index.ingest(["in"])
    for question, words in [
        ("When did Robert King leave?", "1998"),
        ("How many Stanley Cups have the Maple Leafs won?", "13"),
    ]:
        result = index.query(question)
        assert result.answered
        assert words in result.answer.splitlines()[0]


@pytest.mark.parametrize("question", ["What is Alice Moyo's favourite colour?", "Where was Alice Moyo born?"])
def test_what_is_only_near_is_shown_with_a_warning(sample, question):
    result = sample.query(question)
    assert result.answer.startswith(UNSURE)
    assert "alice-moyo" in result.citations[0].document
    assert (result.answered, result.paths) == (False, [])


def test_a_sentence_that_does_not_name_its_subject_gets_the_title(index):
    index.add([{"id": "a", "title": "Ada Obi", "text": "A painter of harbours. She won the Tide Prize in 1999."}])
    assert index.query("Who won the Tide Prize?").answer.startswith("Ada Obi: She won the Tide Prize")


def test_a_retracted_statement_is_left_out_or_marked(index):
    index.retract(index.put_fact("Maya", "lives_in", "Paris").facts[0].id)
    index.add(notes("Ann Lee lives in Rome."))
    index.retract(index.facts("Ann Lee").facts[0].id)
    assert "Paris" not in index.query("Where does Maya live?", at="now").answer
    assert "Rome. (retracted: " in index.query("Where does Ann Lee live?").answer
    assert not re.search("Paris|Rome", index.query("What are the themes?").answer)


def test_a_written_property_is_answered_and_a_replaced_one_is_dated(index):
    index.put_fact("Maya", "has_appointment", "Dentist")
    index.put_entity("Maya", properties={"phone": "+33 1 11", "age": 40})
    index.put_entity("Maya", properties={"phone": "+33 6 22"})
    answer = index.query("What is Maya's phone number?").answer
    assert re.search(r"\+33 6 22 \[\d\]", answer)
    assert not re.search(r"\+33 1 11 \[\d\]", answer)
    assert "+33 1 11" not in index.query("What is Maya's phone number?", at="now").answer


def test_a_relatives_home_is_not_taken_for_the_speakers(index):
    said = {
        "02": "I live in Paris.",
        "04": "My sister Lena lives in Berlin.",
        "20": "Actually I moved to Lyon, not Paris.",
    }
    for day, note in said.items():
        index.remember(note, date=f"2025-11-{day}", speaker="Maya Chen")
    assert [c.text for c in index.query("Where does Maya live?", at="now").citations] == [f"Maya Chen: {said['20']}"]


def test_themes_come_from_passages_that_state_no_fact(index):
    index.add(notes(*KITCHEN, *WEATHER))
    result = index.query("Give me the big picture.")
    *themes, coverage = result.answer.split("\n\n")
    quoted = {frozenset(re.findall(r"^- (.*) \[\d\]", theme, re.MULTILINE)) for theme in themes}
    assert (result.mode, quoted) == ("global", {frozenset(KITCHEN), frozenset(WEATHER)})
    assert coverage == "These themes group all 6 passages."
    on_a_subject = index.query("What are the main themes about rain and storms?", mode="global").answer
    assert "storm" in on_a_subject
    assert "soup" not in on_a_subject
    assert not index.query("What are the main themes about cryptography?", mode="global").answered


@pytest.mark.parametrize("most_read", [4, 100])
def test_themes_say_when_they_come_from_a_sample_or_a_filter(index, monkeypatch, most_read):
    monkeypatch.setattr("factloom.answer.topics._MOST_READ", most_read)
    monkeypatch.setattr("factloom.answer.topics._MOST_GROUPED", 3)
    index.add([{"id": text, "text": text, "metadata": {"wet": text in WEATHER}} for text in KITCHEN + WEATHER])
    assert index.query("What are the themes?").answer.endswith("a sample of 3 passages.")
    filtered = index.query("What are the themes?", where={"wet": True})
    assert filtered.answer.endswith("all 3 passages that pass the filters.")
    assert {citation.text for citation in filtered.citations} == set(WEATHER)


@pytest.mark.parametrize("kind", ROUTED)
def test_auto_tells_global_questions_from_local_ones(sample, kind):
    modes = [sample.query(question).mode for question in ROUTED[kind][::2]]
    assert sum((mode == "global") == (kind == "global") for mode in modes) >= 0.8 * len(modes)


def test_one_detail_is_looked_up_though_the_question_names_the_notes(index):
    index.add(
        notes("Bo Lind left his phone at Acme. The phone number is 555 0142.", "Voltaic makes a number of phones.")
    )
    result = index.query("What is the phone number in the notes?")
    assert result.mode == "local"
    assert "555 0142" in result.answer.splitlines()[0]


def test_via_names_nothing_that_a_passage_has_no_link_to(index):
    index.add(
        notes(
            "Sam Carter joined Halden Robotics in 2020.",
            "Alice Moyo joined Halden Robotics.",
            "Skagen Wind lost a robot.",
        )
    )
    index.put_entity("Login bug", type="ticket", content="Passwords with umlauts are refused.")
    ticket, *others = index.search("Login bug").passages
    assert ticket.via == ["Login bug"]
    assert others
    assert all("Login bug" not in passage.via for passage in others)


@pytest.mark.parametrize("question", [FOUR_HOPS, "Who funds Longdive?", "How deep does Petrel dive?"])
def test_each_name_in_via_joins_two_passages(sample, question):
    names = {name: [name, *entity.aliases] for entity in sample.entities(limit=500).entities for name in [entity.name]}
    for passage in sample.search(question, top_k=20).passages:
        text = f"{passage.title} {sample.document(passage.document).text}"
        assert all(any(name in text for name in names.get(last, [last])) for last in passage.via[-1:])


def test_a_path_does_not_wander_on_from_the_evidence(index):
    index.add(notes("Ann Lee works at Acme.", "Acme is based in Oslo."))
    paths = index.search("Where does Ann Lee work?", mode="vector").paths
    assert [path.entities for path in paths] == [["Ann Lee", "Acme"]]


def test_keyword_search_finds_a_word_inside_a_longer_run(index):
    index.add(
        notes(
            "แมวนอนอยู่บนเก้าอี้",
            "부산은 항구 도시이다.",
            thai="มาลีขายของในตลาดกลางเมือง",
            korean="김하늘은 누리전자에서 일한다.",
        )
    )
    for word, document in (("ตลาด", "thai"), ("누리전자", "korean")):
        assert [passage.document for passage in index.search(word, mode="keyword").passages] == [document]


def test_the_themes_of_a_period_come_from_passages_on_it(index):
    index.add(
        [
            {
                "id": "old",
                "text": "The harbour was dredged, and two new cranes were built there.",
                "date": "2019-05-01",
            },
            {"id": "recalled", "text": "The ferry line to Turku closed for good in 2019.", "date": "2024-02-01"},
            {"id": "new", "text": "The orchard gave its best harvest of apples so far.", "date": "2024-10-01"},
        ]
    )
    result = index.query("What were the main themes in 2019?", mode="global")
    assert {citation.document for citation in result.citations} == {"old", "recalled"}
    assert result.answer.endswith("the 2 passages on 2019, of all 3 passages.")
