"""What is kept of a model's reply, and what is dropped as an invention."""

import json
from datetime import datetime

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from factloom import Document
from factloom.extract.grounding import ChunkText, ground
from factloom.extract.reply import parse_extraction
from factloom.extract.split import chunks, split_document
from loopback import replying, said
from support import check_invariants, write_files

CAST = {"Ines Duarte": "person", "Marlow": "organization"}
HIRED = "Marlow hired Ines Duarte in May 2022 because of her research."
LATE = "2024-03-01T23:30-08:00"


@pytest.fixture
def extract(model_index, server):
    """Index one text with this reply. Gives the facts of every kind by relation, and what was dropped."""

    def extract(text, *facts, date=None, entities=CAST):
        server.respond = replying(*facts, entities=entities)
        result = model_index.add([Document(id="text", text=text, date=date)])
        return {fact.relation: fact for fact in model_index.facts(kind="all").facts}, result.dropped

    return extract


def about_ines(relation, *sentences, **fields):
    return said("Ines Duarte", relation, "Marlow", *sentences, **fields)


def test_a_statement_a_kind_and_qualifiers_reach_the_fact(extract, model_index):
    statement = "Marlow hired Ines Duarte in May 2022."
    reason = [{"name": "Reason", "value": "her research"}]
    fact = said("Marlow", "picked", "Ines Duarte", 1, statement=statement, kind="event", qualifiers=reason)
    facts, dropped = extract(HIRED, fact)
    assert (facts["picked"].statement, facts["picked"].kind, dropped) == (statement, "event", {})
    assert facts["picked"].properties == {"reason": "her research"}
    assert facts["picked"].evidence[0].text == HIRED
    check_invariants(model_index)


def test_a_fact_of_an_unknown_kind_never_holds(extract, model_index):
    kinds = {"advises": "rumour", "audits": "negation", "backs": 7, "visits": "Plans"}
    facts, dropped = extract(HIRED, *(about_ines(relation, 1, kind=kind) for relation, kind in kinds.items()))
    assert [facts[relation].kind for relation in kinds] == ["claim", "denial", "claim", "plan"]
    assert (model_index.facts().facts, dropped) == ([], {"unknown kinds": 3})


def test_the_valid_qualifiers_are_kept_and_the_rest_counted(extract):
    mixed = [
        {"name": "reason", "value": "research"},
        {"name": "role", "value": ["a", "list"]},
        "loose words",
        {"name": "according_to", "value": "Reuters"},
        {"name": "since", "value": "1987"},
        {"name": "salary", "value": "$90,000"},
    ]
    plain = {"reason": "research"}
    facts, dropped = extract(
        HIRED, about_ines("advises", 1, qualifiers=mixed), about_ines("backs", 1, qualifiers=plain)
    )
    assert [fact.properties for fact in facts.values()] == [plain, plain]
    assert dropped == {"malformed qualifiers": 2, "qualifiers not in the text": 3}


def test_a_bad_statement_is_dropped_and_its_fact_is_kept(extract):
    statements = {
        "advises": "Ines Duarte has advised Marlow since 1998.",
        "audits": "Ines Duarte left Initech for Marlow.",
        "backs": "Initech says that Ines Duarte backs Marlow.",
        "serves": "Ines Duarte began at Marlow on 9 May 2022.",
        "visits": "Ines Duarte wurde wegen ihrer Forschung von Marlow eingestellt.",
        "knows": {"text": "an object"},
    }
    facts, dropped = extract(HIRED, *(about_ines(relation, 1, statement=s) for relation, s in statements.items()))
    assert facts.keys() == statements.keys()
    assert {fact.statement for fact in facts.values()}.isdisjoint(map(str, statements.values()))
    assert dropped == {"statements not in the text": 4, "statements in another language": 1, "malformed statements": 1}


def test_a_description_and_brackets_bring_in_no_name(model_index, server):
    entities = [
        {"name": "Ines Duarte", "type": "person", "description": "Researcher from Lisbon"},
        {"name": "Marlow (Initech)", "type": "organization", "description": "Employer of Ines Duarte"},
    ]
    server.respond = lambda call: {"entities": entities, "facts": []}
    assert model_index.add([Document(id="text", text=HIRED)]).dropped == {"descriptions not in the text": 1}
    found = {entity.name: (entity.description, entity.aliases) for entity in model_index.entities().entities}
    assert found == {"Ines Duarte": ("", []), "Marlow": ("Employer of Ines Duarte", [])}


# The text, the document's date, the model's date, and what is kept of it, with "~" if it is marked as inferred.
DATES = {
    "spelt out": ("Ines Duarte quit Marlow on 4 July 2021.", None, "2021-07-04", "2021-07-04"),
    "in another sentence": ("Talks failed on 4 July 2021. Ines Duarte quit Marlow.", None, "2021-07-04", "2021-07-04"),
    "a weekday": ("Ines Duarte quit Marlow late Tuesday.", "2024-05-09", "2024-05-07", "~2024-05-07"),
    "a bare month": ("August's row cost Ines Duarte her seat at Marlow.", "2024-02-01", "2023-08", "~2023-08"),
    "counted back": ("Ines Duarte has been at Marlow for six years.", "2024-02-01", "2018", "~2018"),
    "counted on": ("It was 2011. The next year Ines Duarte quit Marlow.", None, "2012", "~2012"),
    "in the text's words": ("Ines Duarte quit Marlow last year.", "2024-02-01", "last year", "~2023"),
    "the document's": ("Ines Duarte has quit Marlow.", "2024-02-01", "2024-02-01", "~2024-02-01"),
    "an invented day": ("Ines Duarte quit Marlow in July 2021.", None, "2021-07-01", "2021-07"),
    "an invented month": ("Ines Duarte quit Marlow in 2021.", None, "2021-01-01", "2021"),
    "the wrong weekday": ("Ines Duarte quit Marlow late Tuesday.", "2024-05-09", "2024-05-06", "~2024-05"),
    "an invented year": ("Ines Duarte quit Marlow in 2021.", "2024-02-01", "2022", None),
    "the document's for a day": ("Ines Duarte quit Marlow on Tuesday.", "2024-05-09", "2024-05-09", "~2024-05"),
    "a count": ("Ines Duarte quit Marlow with 1900 engineers.", None, "1900", None),
    "the document's for its own": ("Ines Duarte quit Marlow in 2021.", "2024-02-01", "2024-02-01", None),
}


@pytest.mark.parametrize(("text", "date", "bound", "kept"), DATES.values(), ids=DATES)
def test_a_date_is_kept_as_far_as_it_is_plausible(extract, text, date, bound, kept):
    facts, dropped = extract(text, about_ines("fell_out_with", -1, valid_from=bound), date=date)
    fact = facts["fell_out_with"]
    assert (fact.valid_from and "~" * len(fact.inferred) + fact.valid_from) == kept
    assert dropped == ({} if kept else {"dates not in the text": 1})


def test_the_documents_date_ends_only_what_is_said_to_be_over(extract):
    reply = about_ines("advises", 1, valid_to="2024-02-01"), about_ines("audits", 1, valid_to="2024-02-01", ended=True)
    facts, _ = extract("Ines Duarte advises Marlow and no longer audits it.", *reply, date="2024-02-01")
    assert (facts["advises"].valid_to, facts["audits"].valid_to) == (None, "2024-02-01")


def test_a_heading_above_the_chunk_is_sent_and_dates_it(model_index, server):
    filler = "\n\n".join(f"Entry {number} of the log says little that matters to anyone." for number in range(300))
    text = f"# Log\n\n## Old\n\nNothing.\n\n## 6 April 2020\n\n{filler}\n\nInes Duarte met Marlow."
    reply = replying(about_ines("met", -1, valid_from="2020-04-06"), entities=CAST)
    server.respond = lambda call: reply(call) if "Ines" in call.text else None
    model_index.add([Document(id="log", title="Log", text=text)])
    (last,) = (call for call in server.calls_for("extraction") if "Ines" in call.text)
    assert last.text.startswith("Title: Log\nSection: 6 April 2020\n[1] ")
    assert [fact.valid_from for fact in model_index.facts().facts] == ["2020-04-06"]


def test_a_citation_stands_unless_it_is_plainly_about_something_else(extract):
    sentences = [
        "Ines Duarte audits Marlow.",
        "She was made treasurer in 2020.",
        "Complaints go to director Ines Duarte.",
        "Prices rose.",
    ]
    cited = about_ines("treasurer_of", 2, valid_from="2020"), about_ines("sits_atop", 3), about_ines("audits", 4)
    facts, dropped = extract(" ".join(sentences), *cited)
    assert [facts[name].evidence[0].text for name in ("audits", "treasurer_of", "sits_atop")] == sentences[:3]
    assert (facts["treasurer_of"].valid_from, dropped) == ("2020", {"sentence numbers repaired": 1})


def test_a_thing_with_no_proper_name_keeps_the_models_name(extract, model_index):
    text = "Ines Duarte told Marlow about a long hike. The council fined her, and a “road safety” unit agreed."
    things = {"Marlow council": ["organization", "the council"], "Ines Duarte's hike": "event", "road safety unit": ""}
    facts = [said("Ines Duarte", f"link_{at}", thing, 1 + bool(at % 2 == 0)) for at, thing in enumerate(things)]
    facts, dropped = extract(text, *facts, entities=CAST | things)
    assert ([facts[f"link_{at}"].object for at in range(3)], dropped) == (list(things), {})
    assert all(fact.object_id for fact in facts.values())
    check_invariants(model_index)


def test_a_name_from_nowhere_is_dropped(extract, model_index):
    invented = {"Ines Okafor": "person", "Paul": "person", "Ines Duarte's yacht": "product", "Initech board": ""}
    aliased = {"Benjamin Franklin Okafor": ["person", "Ben Okafor"]}
    text = "Ines Duarte and Ben Okafor met the board of Marlow, and so did Paula."
    _, dropped = extract(text, about_ines("met", 1), entities=CAST | invented | aliased)
    assert {entity.name for entity in model_index.entities().entities} == {*CAST, "Ben Okafor"}
    assert dropped == {"names not in the text": 4}


def test_an_amount_keeps_its_words_its_number_and_its_unit(extract, model_index):
    amounts = {"raised": "$2.5 million", "grew_by": "12%", "ships": "4,000 crates", "opened": "more than 60"}
    text = "Marlow raised $2.5m, grew by 12 per cent, ships 4000 crates and opened more than sixty shops."
    facts = (said("Marlow", relation, amount, 1) for relation, amount in (amounts | {"lost": "$9 million"}).items())
    facts, dropped = extract(text, *facts, entities={"Marlow": "organization", "$2.5 million": "money"})
    assert {relation: (fact.object, fact.properties) for relation, fact in facts.items()} == {
        "raised": ("$2.5 million", {"amount": 2_500_000, "unit": "$"}),
        "grew_by": ("12%", {"amount": 12, "unit": "%"}),
        "ships": ("4,000 crates", {"amount": 4_000, "unit": "crates"}),
        "opened": ("more than 60", {"amount": 60}),
    }
    assert [entity.name for entity in model_index.entities().entities] == ["Marlow"]
    assert dropped == {"facts not in the text": 1}


def test_a_code_or_a_version_is_no_number(extract):
    codes = {"ships": "1.2.3", "dials": "0123 456 789", "goes_by": "007"}
    text = "Marlow ships 1.2.3, dials 0123 456 789 and goes by 007."
    facts, _ = extract(text, *(said("Marlow", relation, code, 1) for relation, code in codes.items()))
    assert {relation: fact.object for relation, fact in facts.items()} == codes


def test_a_number_that_the_model_copies_is_read_in_the_texts_language(extract):
    text = "Marlow hat inzwischen 2.400 Kunden und zwölf Läden, und die Marge liegt bei 7,25."
    numbers = {"customer_count": "2.400", "shop_count": "12", "margin": "7,25"}
    facts, _ = extract(text, *(said("Marlow", relation, number, 1) for relation, number in numbers.items()))
    assert [facts[relation].object for relation in numbers] == [2400, 12, 7.25]


YESTERDAY = "Ines Duarte joined Marlow yesterday."
LATE_FILES = {
    "note.md": f"---\ndate: {LATE}\n---\n{YESTERDAY}",
    "rows.jsonl": json.dumps({"text": YESTERDAY, "date": LATE}),
    "mail.eml": f"Date: Fri, 1 Mar 2024 23:30:00 -0800\nSubject: news\n\n{YESTERDAY}",
    "page.html": f'<html><head><meta name="date" content="{LATE}"></head><body><p>{YESTERDAY}</p></body></html>',
}


def test_yesterday_in_a_file_is_the_writers(index, tmp_path):
    index.ingest([write_files(tmp_path / "docs", LATE_FILES)])
    (fact,) = index.facts().facts
    assert (fact.valid_from, fact.first_stated, len(fact.evidence)) == ("2024-02-29", "2024-03-02T07:30:00Z", 4)
    assert index.ingest().unchanged == 4


def test_the_model_is_told_the_writers_day(extract, server):
    facts, _ = extract(YESTERDAY, about_ines("met", 1, valid_from="2024-02-29"), date=datetime.fromisoformat(LATE))
    assert server.calls[0].text.startswith("Date: 2024-03-01 (Friday)\n")
    assert facts["met"].valid_from == "2024-02-29"


def test_a_document_keeps_its_day_when_it_is_passed_on_and_follows_a_change_of_zone(index):
    document = Document(id="text", text=YESTERDAY, date=LATE)
    index.add([document.model_dump()])
    assert (document.date, index.facts().facts[0].valid_from) == ("2024-03-02T07:30:00Z", "2024-02-29")
    assert index.add([Document(id="text", text=YESTERDAY, date=document.date)]).changed == 1
    assert index.facts().facts[0].valid_from == "2024-03-01"


def test_messages_are_grouped_by_the_writers_day(index):
    index.remember([{"text": "Hello.", "date": "2024-03-01T09:00-08:00"}, {"text": YESTERDAY, "date": LATE}])
    assert (index.stats().documents, index.facts().facts[0].valid_from) == (1, "2024-02-29")


def test_a_document_that_was_stored_with_no_day_is_unchanged(model_index, server, tmp_path, monkeypatch):
    with monkeypatch.context() as older:
        older.setattr("factloom.read.listing.day_of_writing", lambda *_: None)
        model_index.ingest([write_files(tmp_path / "docs", LATE_FILES)])
    result = model_index.ingest()
    assert (result.unchanged, result.changed, result.usage.calls) == (4, 0, 0)


PIECES = [
    *("Ines Duarte", "Marlow", "quit", "in", "May", "2021", "31", "0", "1.250", "3,5", "Mio.", "€", "-", "(", ")", "."),
    *(
        "yesterday",
        "9999",
        "years",
        "Friday",
        "\n\n# ",
        "三",
        "年",
        "億",
        "十",
        "김하늘은",
        "เมื่อ",
        "٣",
        "²",
        "ı",
        "\u0301",
    ),
]
WORDS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=12).map(" ".join)
SHORT = st.lists(st.sampled_from(PIECES), min_size=1, max_size=3).flatmap(
    lambda pieces: st.sampled_from([" ".join(pieces), "".join(pieces)])
)
FACTS = st.fixed_dictionaries(
    {"subject": SHORT, "relation": st.just("met"), "object": SHORT, "sentences": st.lists(st.integers(0, 3))},
    optional={
        "valid_from": SHORT | st.just("1666-09-02"),
        "statement": WORDS | WORDS.map("{} and Initech".format) | WORDS.map("{} in 1666".format),
        "qualifiers": st.dictionaries(SHORT, SHORT | st.just("by Initech"), max_size=2),
    },
)


@seed(1)
@settings(max_examples=150, deadline=None, database=None)
@given(WORDS, st.lists(SHORT | st.just("Initech")), st.lists(FACTS, max_size=4), st.sampled_from([None, "2024-02-29"]))
def test_whatever_the_reply_spans_lie_in_the_text_and_nothing_comes_from_nowhere(words, entities, facts, date):
    text = f"Ines Duarte met Marlow. {words}"
    (chunk,) = chunks(split_document("text", None, date, text))
    reply = {"entities": entities, "facts": [about_ines("met", 1), *facts]}
    findings, _ = ground(parse_extraction(json.dumps(reply)), ChunkText(chunk))
    assert all(0 <= found.start < found.end <= len(text) for found in (*findings.names, *findings.facts))
    assert findings.facts
    assert "Initech" not in repr(findings)
    assert "1666" not in repr(findings)


def test_a_quotation_or_a_quality_that_the_model_did_not_list_is_a_value(extract, model_index):
    text = "Ines Duarte said: We will not sell. Her team is small. She owns two-thirds of Marlow, and knows Tom Hale."
    objects = {"said": "We will not sell", "team_is": "small", "holds": "two-thirds", "knows": "Tom Hale"}
    facts, _ = extract(text, *(said("Ines Duarte", relation, target, 1, 2, 3) for relation, target in objects.items()))
    assert {relation: fact.object for relation, fact in facts.items()} == objects
    assert facts["holds"].properties == {}
    assert {entity.name for entity in model_index.entities().entities} == {"Ines Duarte", "Marlow", "Tom Hale"}


def test_a_short_statement_is_not_taken_for_another_language(extract):
    statement = "Ines Duarte tutored Marlow on the harpsichord."
    facts, dropped = extract("Ines Duarte gave lessons at Marlow.", about_ines("taught_at", 1, statement=statement))
    assert (facts["taught_at"].statement, dropped) == (statement, {})


def test_a_word_that_is_joined_to_a_figure_before_it_is_found(extract):
    entities = {"الشركة": "organization", "مهندسين": "group"}
    facts, _ = extract("وظفت الشركة 3مهندسين أمس.", said("الشركة", "trained", "مهندسين", 1), entities=entities)
    assert [(fact.object, bool(fact.object_id)) for fact in facts.values()] == [("مهندسين", True)]
