import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from factloom.core.periods import between
from factloom.extract.findings import Findings, Name
from factloom.extract.rules import extract_by_rules
from factloom.extract.split import split_document
from factloom.text.encoding import storable


def extract(text: str, title: str | None = None) -> Findings:
    return extract_by_rules(split_document("doc", title, "2024-06-15", text))


def written(text: str) -> list[str]:
    return [text[name.start : name.end] for name in extract(text).names]


def meant(text: str) -> list[str]:
    return [name.refers_to.text for name in extract(text).names]


def facts(text: str) -> set[str]:
    """Each as "subject relation object", then any "start..end" and "ended"."""
    return {
        f"{fact.subject.text} {fact.relation} {fact.object.text}"
        + (f" {fact.valid_from or ''}..{fact.valid_to or ''}" if fact.valid_from or fact.valid_to else "")
        + (" ended" if fact.ended else "")
        for fact in extract(text).facts
    }


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Yesterday Nadia Okafor's team met **Brenlow**.", ["Nadia Okafor", "Brenlow"]),
        ("See [Brenlow Labs](https://example.com/Labs) for more.", ["Brenlow Labs"]),
        ("Researchers met on Monday in March. However, the Dutch stayed.", []),
        ("Wow, that is AMAZING. Thanks!", []),
        ("# Why Big Plans Often Fail\n\nNobody knows.", []),
        ("# Brenlow Buys More Land\n\nThe owner of Brenlow agreed.", ["Brenlow", "Brenlow"]),
        (
            "We asked the Bank of Ghana, Ines de Sousa and Marsh & Vale.",
            ["Bank of Ghana", "Ines de Sousa", "Marsh & Vale"],
        ),
        ("We asked Nadia Okafor of Brenlow.", ["Nadia Okafor", "Brenlow"]),
        ("We use C++ on Server 2019, and they use an iPhone.", ["C++", "Server 2019", "iPhone"]),
        ("We met Brenlow Chief Executive Nadia Okafor.", ["Brenlow", "Nadia Okafor"]),
    ],
)
def test_names_are_found_with_exact_spans(text: str, names: list[str]) -> None:
    assert written(text) == names


def test_a_name_across_a_wrapped_line_is_given_on_one_line() -> None:
    assert meant("The letter that came on the second day was from Nadia\nOkafor, who lived abroad.") == ["Nadia Okafor"]


@pytest.mark.parametrize(
    ("text", "full"),
    [
        ("Dr. Nadia Okafor spoke. Okafor left early, and we thanked Nadia.", "Nadia Okafor"),
        ("The Harbour Safety Council (HSC) met. The HSC agreed.", "Harbour Safety Council"),
        ("Project Heron, also known as Greywing, is late. Greywing needs money.", "Project Heron"),
    ],
)
def test_short_forms_and_aliases_refer_to_the_full_name(text: str, full: str) -> None:
    assert meant(text) == [full] * 3


def test_a_surname_that_two_people_share_is_left_alone() -> None:
    assert meant("Anna Okafor met Peter Okafor. Later we saw Okafor.")[-1] == "Okafor"


def test_a_place_is_not_the_person_with_the_same_name() -> None:
    names = extract("Dr. Georgia Mbeki spoke. Georgia sells farms in Georgia.").names
    assert [name.refers_to for name in names] == [Name("Georgia Mbeki", "person")] * 2 + [Name("Georgia", "place")]


def test_a_weak_cue_gives_no_type() -> None:
    assert [name.refers_to for name in extract("Brenlow said that it has faith in Quillon.").names] == [
        Name("Brenlow"),
        Name("Quillon"),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "Nadia Okafor is a bridge engineer who likes rain.",
        "We met Nadia Okafor, a bridge engineer, at noon.",
        "Nadia Okafor arrived. She is a bridge engineer.",
    ],
)
def test_a_description_is_a_phrase_from_the_text(text: str) -> None:
    assert extract(text).names[0].description == "a bridge engineer"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Nadia joined Brenlow in January 2023.", {"Nadia works_at Brenlow 2023-01.."}),
        ("In 2023, Nadia joined Brenlow.", {"Nadia works_at Brenlow 2023.."}),
        ("Nadia joined Brenlow last month.", {"Nadia works_at Brenlow 2024-05.."}),
        ("Nadia left Brenlow in 2024.", {"Nadia works_at Brenlow ..2024"}),
        ("Nadia formerly worked at Brenlow.", {"Nadia works_at Brenlow ended"}),
        ("Nadia used to work at Brenlow.", {"Nadia works_at Brenlow ended"}),
        ("Nadia no longer works at Brenlow.", {"Nadia works_at Brenlow ended"}),
        ("Nadia has worked at Brenlow since 2020.", {"Nadia works_at Brenlow 2020.."}),
        ("Nadia worked at Brenlow from 2018 to 2020.", {"Nadia works_at Brenlow 2018..2020"}),
        ("Nadia worked at Brenlow until May 2020.", {"Nadia works_at Brenlow ..2020-05"}),
        ("Nadia works as an engineer at Brenlow.", {"Nadia works_at Brenlow"}),
        ("Nadia now works for Brenlow.", {"Nadia works_at Brenlow"}),
        ("Brenlow hired Nadia in 2022.", {"Brenlow hired Nadia 2022.."}),
        (
            "Nadia left Brenlow in 2021 and joined Quillon in 2022.",
            {"Nadia works_at Brenlow ..2021", "Nadia works_at Quillon 2022.."},
        ),
        (
            "Nadia left Brenlow to join Quillon in 2022.",
            {"Nadia works_at Brenlow ended", "Nadia works_at Quillon 2022.."},
        ),
        ("Nadia and Tariq work at Brenlow.", {"Nadia works_at Brenlow", "Tariq works_at Brenlow"}),
        ("Nadia was appointed chief executive of Brenlow in 2021.", {"Nadia ceo_of Brenlow 2021.."}),
        ("Nadia has been CEO of Brenlow since 2021.", {"Nadia ceo_of Brenlow 2021.."}),
        ("Nadia became Brenlow's CEO in 2021.", {"Nadia ceo_of Brenlow 2021.."}),
        ("Nadia stepped down as CEO of Brenlow in 2021.", {"Nadia ceo_of Brenlow ..2021"}),
        ("The CEO of Brenlow is Nadia Okafor.", {"Nadia Okafor ceo_of Brenlow"}),
        ("Brenlow named Nadia Okafor as its new CEO in 2021.", {"Nadia Okafor ceo_of Brenlow 2021.."}),
        (
            "Nadia Okafor succeeded Tariq Bell as CEO of Brenlow in 2021.",
            {"Nadia Okafor succeeded Tariq Bell 2021..", "Nadia Okafor ceo_of Brenlow 2021.."},
        ),
        ("We met Brenlow CEO Nadia Okafor.", {"Nadia Okafor ceo_of Brenlow"}),
        ("We met Nadia Okafor, the former CEO of Brenlow.", {"Nadia Okafor ceo_of Brenlow ended"}),
        (
            "Brenlow's founder, Nadia Okafor, lives in Lyon.",
            {"Nadia Okafor founded Brenlow", "Nadia Okafor lives_in Lyon"},
        ),
        ("Anna Okafor moved to Lyon in 2019.", {"Anna Okafor lives_in Lyon 2019.."}),
        (
            "Nadia Okafor moved from Lyon to Porto in 2019.",
            {"Nadia Okafor moved_from Lyon", "Nadia Okafor lives_in Porto 2019.."},
        ),
        ("Brenlow moved its headquarters to Lyon in 2019.", {"Brenlow headquartered_in Lyon 2019.."}),
        ("Nadia was born on 2 May 1980 in Lyon.", {"Nadia born_on 1980-05-02", "Nadia born_in Lyon"}),
        ("Brenlow was founded in 1990 by Nadia Okafor.", {"Brenlow founded_by Nadia Okafor 1990.."}),
        ("Brenlow acquired Quillon and Tarvex.", {"Brenlow acquired Quillon", "Brenlow acquired Tarvex"}),
        ("Brenlow acquired Quillon for $2 million in 2020.", {"Brenlow acquired Quillon 2020.."}),
        ("Brenlow bought Quillon, which opened in 1990.", {"Brenlow bought Quillon"}),
        ("Nadia wrote and directed Saltmarsh.", {"Nadia wrote Saltmarsh", "Nadia directed Saltmarsh"}),
        ("Brenlow, Inc. acquired Quillon.", {"Brenlow, Inc. acquired Quillon"}),
        ("Will Okafor started working at Brenlow in 2020.", {"Will Okafor works_at Brenlow 2020.."}),
        ("In 2021 Brenlow appointed Anna Bell chief executive.", {"Anna Bell ceo_of Brenlow 2021.."}),
        ("Nadia is no longer the CEO of Brenlow.", {"Nadia ceo_of Brenlow ended"}),
        ("Anna's manager is Tariq Bell.", {"Anna reports_to Tariq Bell"}),
        ("Brenlow relocated to Lyon.", {"Brenlow moved_to Lyon"}),
        ("Nadia likes tea.", {"Nadia likes tea"}),
        ("Nadia Okafor arrived. She reports to Tariq.", {"Nadia Okafor reports_to Tariq"}),
        ("Brenlow makes pumps. The company is based in Lyon.", {"Brenlow headquartered_in Lyon"}),
    ],
)
def test_a_sentence_gives_its_facts(text: str, expected: set[str]) -> None:
    assert facts(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Nadia did not join Brenlow.",
        "Nadia doesn't work at Brenlow.",
        "Nadia never worked at Brenlow.",
        "Nadia may join Brenlow.",
        "Nadia will join Brenlow.",
        "Nadia is not the CEO of Brenlow.",
        "Nadia will become Brenlow's CEO.",
        "Nadia wants to join Brenlow.",
        "Has Nadia joined Brenlow?",
        "If Nadia joins Brenlow, we lose.",
        "He denied that Nadia works at Brenlow.",
        "A friend of Nadia works at Brenlow.",
        "Nadia's brother works at Brenlow.",
        "Anna Okafor and Mary Bell arrived. She works at Brenlow.",
        "Peter Okafor arrived. She works at Brenlow.",
    ],
)
def test_what_is_not_asserted_of_a_name_gives_no_fact(text: str) -> None:
    assert facts(text) == set()


@pytest.mark.parametrize(
    "text",
    [
        "Poland joined NATO in 1999.",
        "Tariq joined Nadia Okafor on stage.",
        "Tariq joined Nadia for lunch.",
        "Nadia left Paris in 2020.",
    ],
)
def test_joining_or_leaving_is_not_always_a_job(text: str) -> None:
    assert not any("works_at" in fact for fact in facts(text))


def test_in_a_chat_i_is_the_speaker() -> None:
    found = facts("Nadia: Hi! I moved to Lyon last year.\nTariq: Nice. I work at Brenlow.")
    assert {"Nadia lives_in Lyon 2023..", "Tariq works_at Brenlow", "Nadia talked_with Tariq"} <= found


def test_characters_who_speak_in_turn_are_linked() -> None:
    story = '"Who is there?" asked Odile.\n\n"Only me," whispered Bram.\n\n"Go home," cried Odile.'
    assert facts(story) == {"Bram talked_with Odile"}


def test_people_whom_a_reporter_quotes_in_turn_are_not_linked() -> None:
    assert facts('"Prices rose," said Odile Marsh.\n\n"They will fall," said Bram Vale.') == set()


@pytest.mark.parametrize("piece", ["Ann Lee, ", "Ann joined Acme and ", "A", "( ", "a-", "Ann: I\n", "[", "'"])
def test_repetitive_text_does_not_stall(piece: str) -> None:
    started = time.process_time()
    extract(piece * (20_000 // len(piece)))
    assert time.process_time() - started < 5


_WORDS = """
    Ann Lee Acme Oslo CEO Dr. Mrs. She It I the The a of and in to as by who is was joined left born founder former
    since from 2020 May , . : ( ) " ' 's - -based @1 #0 * _ ? said asked also known İ ſ 中
"""
_SOUP = st.lists(st.sampled_from([*_WORDS.split(), "\n", "\n\n", "Ann:", "\x1c"]), max_size=40).map(" ".join)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.text().map(storable) | _SOUP)
def test_on_any_text_spans_are_exact_and_facts_join_found_names(text: str) -> None:
    document = split_document("doc", None, "2024-06-15", text)
    findings = extract_by_rules(document)
    sentences = [sentence for passage in document.passages for sentence in passage]
    for name in findings.names:
        assert text[name.start : name.end] == text[name.start : name.end].strip() != ""
        assert any(sentence.start <= name.start and name.end <= sentence.end for sentence in sentences)
    names = {name.refers_to for name in findings.names}
    for fact in findings.facts:
        assert any(passage[0].start <= fact.start < fact.end <= passage[-1].end for passage in document.passages)
        assert fact.subject in names
        assert fact.object in names or not isinstance(fact.object, Name)
        period = between(fact.valid_from, fact.valid_to)
        assert period.start < period.stop


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Nadia Okafor is a Dutch painter.", {"Nadia Okafor nationality Dutch"}),
        ("Brenlow is a South Korean software company.", {"Brenlow origin South Korean"}),
        (
            "Nadia was born in Vik, Sogn County, in the western part of Norway.",
            {f"Nadia born_in {place}" for place in ("Vik", "Sogn County", "Norway")}
            | {"Vik located_in Sogn County", "Vik located_in Norway", "Sogn County located_in Norway"},
        ),
        ("Nadia lives in Vik, Norway.", {"Nadia lives_in Vik", "Vik located_in Norway"}),
        (
            "Anna Bell (2 May 1901 in Vik – 3 June 1980 in Lyon) was a painter.",
            {
                f"Anna Bell {fact}"
                for fact in ("born_on 1901-05-02", "born_in Vik", "died_on 1980-06-03", "died_in Lyon")
            },
        ),
        ("Anna Bell arrived. We read her second novel, Saltmarsh.", {"Saltmarsh created_by Anna Bell"}),
        ("Nadia taught in Lyon and in Porto.", {"Nadia taught_in Lyon", "Nadia taught_in Porto"}),
        ("Nadia taught in Lyon before returning to Porto.", {"Nadia taught_in Lyon", "Nadia returned_to Porto"}),
        ("Nadia studied engineering at Brenlow College.", {"Nadia studied_at Brenlow College"}),
        ("We met Brenlow, a small Oslo-based company.", {"Brenlow headquartered_in Oslo"}),
        ("We like Brenlow. We bought Brenlow's Tide Meter.", {"Brenlow has Tide Meter"}),
        ("Brenlow used Quillon.", {"Brenlow uses Quillon"}),
        ("Brenlow formerly used Quillon.", {"Brenlow uses Quillon ended"}),
        ("Anna Bell was a customer of Brenlow.", {"Anna Bell customer_of Brenlow"}),
    ],
)
def test_a_phrase_gives_its_facts(text: str, expected: set[str]) -> None:
    assert facts(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Nadia Okafor is not a Dutch painter.",
        "Nadia Okafor is a French teacher.",
        "We met the Dutch painter Nadia Okafor.",
        "Nadia was not born in Vik.",
        "Nadia never taught in Lyon and in Porto.",
        "We have offices in Lyon, Porto and Vik.",
        "Like all lakes in Sogn, Tarn Lake has trout.",
        "We watched Odile's Magic Kitchen.",
        "Anna Bell goes to Tariq.",
        "The storm passed, and Brenlow hits Quillon.",
    ],
)
def test_idioms_lists_titles_and_passing_adjectives_give_no_fact(text: str) -> None:
    assert facts(text) == set()


def test_a_profile_gives_the_origin_of_those_whom_it_names() -> None:
    found = extract("Salt and Stone is a novel by the Dutch writer Anna Bell.", "Salt and Stone (novel)")
    assert {(fact.subject.text, fact.relation, fact.object.text) for fact in found.facts} == {
        ("Salt and Stone", "created_by", "Anna Bell"),
        ("Anna Bell", "nationality", "Dutch"),
    }


@pytest.mark.parametrize(
    "text",
    [
        "Brenlow is a tough nut to crack.",
        "Brenlow is the number one seller.",
        "Brenlow was a staggering $8 billion short.",
        "We met Brenlow, the company that sold it.",
        "Michigan is a great place to live.",
        "Texas is a football team.",
        "We met Anna Bell, a partner at the firm.",
    ],
)
def test_a_phrase_that_does_not_say_what_a_thing_is_is_no_description(text: str) -> None:
    assert extract(text).names[0].description == ""


def test_a_firm_named_far_more_than_its_offshoot_is_not_a_short_form() -> None:
    assert set(meant("We met Brenlow Ventures. " + "We like Brenlow. " * 5)) == {"Brenlow Ventures", "Brenlow"}


def test_a_shared_surname_goes_to_the_person_in_the_title() -> None:
    found = extract("Odile Okafor sued Peter Okafor. Okafor said that she had won.", "Odile Okafor goes to court")
    assert found.names[-1].refers_to == Name("Odile Okafor", "person")


def test_a_surname_used_alone_and_a_pronoun_make_a_person() -> None:
    assert extract("Kenzo Arakida signed. Arakida said that he was glad.").names[0].refers_to.type == "person"


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Nobody scored.\n\nQuick Strike / Power Leap / Tarvex Fire ranks 1-3", []),
        ("It ended Otters 14, Herons 6, and we left.", ["Otters", "Herons"]),
        ("See pic.example.com/VkyULPHp for the EVs.", []),
        ("We met Chief Scientist Kenzo Arakida.", ["Kenzo Arakida"]),
        ("We met Director of Sales Kenzo Arakida.", ["Kenzo Arakida"]),
        ("It cost Rs 20 in FY21-23, and has an MSRP of less than in the Nineties.", []),
        ('We met Peter "Pip" Okafor.', ['Peter "Pip" Okafor']),
        ('We heard the song "Salt on the old road".', ["Salt on the old road"]),
    ],
)
def test_tables_scores_and_links_are_not_names(text: str, names: list[str]) -> None:
    assert written(text) == names
