"""Relation alignment, by rules and by a model's verdicts."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from factloom import FactloomError
from factloom.core.ontology import Ontology
from factloom.core.records import AlignmentRow
from factloom.graph.relations import Vocabulary, mark_of
from loopback import failure
from scripted import Script
from support import files_holding, graph_of, triples


@pytest.fixture
def script(model_index, server):
    return Script(model_index, server)


def test_tenses_and_passives_are_one_relation_whatever_order_they_come_in(script):
    script.add("a", "Acme/organization sponsors Rovers/organization")
    script.add("b", "Rovers/organization sponsored_by Acme/organization", "Globex sponsored Rovers/organization")
    assert triples(script.index.facts()) == [("Acme", "sponsored", "Rovers"), ("Globex", "sponsored", "Rovers")]
    acme = script.index.facts("Acme").facts[0]
    assert len(acme.evidence) == 2
    script.index.remove("b")
    assert [(fact.id, fact.relation) for fact in script.index.facts().facts] == [(acme.id, "sponsors")]


def test_words_that_only_look_alike_stay_apart(script):
    script.add(
        "a", "Ann found Tern", "Ann founded Acme", "Ann develops Kite", "Kite developers Bob", "Ann stands_by Bob"
    )
    assert {relation for _, relation, _ in triples(script.index.facts())} == {
        "found",
        "founded",
        "developed",
        "developers",
        "stands_by",
    }


def test_an_amount_after_by_is_never_made_a_subject(script):
    script.add("a", "Acme raised Fund", "Profit raised_by 12")
    assert triples(script.index.facts()) == [("Acme", "raised", "Fund"), ("Profit", "raised_by", 12)]


def test_fired_ousted_and_dismissed_are_one_relation_for_people_alone(script):
    script.add(
        "a", "Acme fired Ann/person", "Acme ousted Bob/person", "Acme dismissed Cy/person", "Acme dismissed Suit"
    )
    assert [fact.object for fact in script.index.facts(relation="fired").facts] == ["Ann", "Bob", "Cy"]
    assert triples(script.index.facts("Suit")) == [("Acme", "dismissed", "Suit")]
    assert len(script.index.facts(relation="ousted").facts) == 3


def test_only_a_person_who_runs_an_organization_leads_it(script):
    script.add("a", "Ann/person runs Acme/organization", "Ledger/product runs MySQL/product", "Ann/person runs Laps")
    assert triples(script.index.facts()) == [
        ("Ann", "leads", "Acme"),
        ("Ann", "runs", "Laps"),
        ("Ledger", "runs", "MySQL"),
    ]


@pytest.mark.parametrize(
    ("stored", "asked"),
    [("audits", "audited_by"), ("audits", "audits_by"), ("audited_by", "audits"), ("built", "built_by")],
)
def test_any_relation_reads_backwards_by_its_by_form(script, stored, asked):
    script.add("a", f"Ann {stored} Acme")
    assert triples(script.index.facts(relation=asked)) == [("Acme", asked, "Ann")]
    assert script.index.cypher(f"MATCH (a)-[:{asked}]->(b) RETURN a.name AS a, b.name AS b").rows == [
        {"a": "Acme", "b": "Ann"}
    ]


def test_an_unknown_by_form_is_refused(script):
    script.add("a", "Ann audits Acme")
    with pytest.raises(FactloomError, match="no relation 'edited_by'"):
        script.index.facts(relation="edited_by")


def test_a_model_aligns_each_name_once_and_every_member_still_works(script, server):
    script.verdicts = {"funds": {"same_as": "backs"}, "gets_money_from": {"same_as": "^funds"}}
    script.add("a", "Ann funds Acme", "Globex gets_money_from Bob", "Cy backs Initech")
    expected = [("Ann", "backs", "Acme"), ("Bob", "backs", "Globex"), ("Cy", "backs", "Initech")]
    assert triples(script.index.facts()) == triples(script.index.facts(relation="funds")) == expected
    assert ("Acme", "gets_money_from", "Ann") in triples(script.index.facts(relation="gets_money_from"))
    assert script.index.cypher("MATCH ()-[f:funds]->() RETURN count(f) AS n").rows == [{"n": 3}]
    script.add("b", "Di funded Hooli")
    assert triples(script.index.facts("Di")) == [("Di", "backs", "Hooli")]
    assert sum(call.task == "alignment" for call in server.calls) == 1
    assert triples(script.index.put_fact("Ed", "funds", "Acme")) == [("Ed", "funds", "Acme")]


def test_a_verdict_can_be_reviewed_undone_and_the_undoing_reverted(script, server):
    script.verdicts = {"funds": {"same_as": "^owns"}}
    script.add("a", "Ann funds Acme")
    (verdict,) = script.index.review().decisions
    assert (verdict.action, verdict.names, verdict.effect) == ("align", ["funds", "owns"], "is owns read backwards")
    undone = script.index.undo(verdict.id)
    assert triples(script.index.facts()) == [("Ann", "funds", "Acme")]
    assert script.index.review().decisions == []
    assert sum(call.task == "alignment" for call in server.calls) == 1
    script.index.revert(undone.commit)
    assert triples(script.index.facts()) == [("Acme", "owns", "Ann")]


def test_the_users_ontology_outranks_a_verdict(script, tmp_path):
    script.verdicts = {"funds": {"same_as": "backs"}, "backs": {"one_at_a_time": "object"}}
    script.add("a", "Ann funds Acme from=2020", "Ann backs Globex from=2022")
    assert [fact.status for fact in script.index.facts().facts] == ["ended", "open"]
    (tmp_path / "own.yaml").write_text("relations: [funds, backs]")
    script.index.rebuild(ontology=tmp_path / "own.yaml")
    assert [(fact.relation, fact.status) for fact in script.index.facts().facts] == [
        ("backs", "open"),
        ("funds", "open"),
    ]


def test_verdicts_say_what_ends_and_starts_a_state_in_documents_that_came_earlier(script):
    script.add(
        "a",
        "Ann coaches Rovers from=2019",
        "Bob trusts Ann from=2019",
        "Ann/person left Rovers/organization from=2021 kind=event",
    )
    script.verdicts = {
        "captains": {"ended_by": ["left"]},
        "relieved": {"ends": ["^coaches"]},
        "suspects": {"opposites": ["trusts"]},
        "took_over": {"starts": ["coaches"]},
    }
    script.add(
        "b",
        "Rovers relieved Ann from=2020 kind=event",
        "Bob suspects Ann from=2022",
        "Cy took_over Rovers from=2020 kind=event",
    )
    script.add("c", "Ann/person captains Rovers/organization from=2018")
    assert script.spans("coaches") == [("Ann", "2019", "2020"), ("Cy", "2020", None)]
    assert script.spans("trusts") == [("Bob", "2019", "2022")]
    assert script.spans("captains") == [("Ann", "2018", "2021")]


def test_what_is_valid_in_a_bad_reply_is_kept_and_the_rest_is_counted(script):
    script.verdicts = {
        "aids": {"same_as": "backs"},
        "backs": {"same_as": "^aids"},
        "cites": {"same_as": "quotes", "ends": 7, "one_at_a_time": "sometimes"},
        "unasked": {"same_as": "owns"},
    }
    result = script.add("a", "Ann aids Acme", "Bob backs Acme", "Cy cites Acme")
    assert triples(script.index.facts()) == [("Ann", "aids", "Acme"), ("Bob", "aids", "Acme"), ("Cy", "cites", "Acme")]
    assert result.dropped == {"alignments that make a cycle": 1, "alignments of unknown relations": 3}


def test_a_failed_call_leaves_the_names_and_is_tried_again_in_the_next_run(script, server):
    script.verdicts = failure(500)
    result = script.add("a", "Ann aids Acme", "Bob backs Acme")
    assert any("relations stay apart" in warning for warning in result.warnings)
    assert len(script.index.stats().relations) == 2
    script.verdicts = {"backs": {"same_as": "aids"}}
    script.index.ingest()
    assert script.index.stats().relations == {"aids": 2}


def test_later_calls_see_what_earlier_ones_decided(script, server, monkeypatch):
    monkeypatch.setattr("factloom.update.alignment._NAMES_IN_A_CALL", 1)
    script.verdicts = {"backs": {"same_as": "aids"}, "helps": {"same_as": "aids"}}
    script.add("a", "Ann aids Acme", "Bob backs Acme", "Cy helps Acme")
    assert script.index.stats().relations == {"aids": 3}


def test_a_purge_erases_a_name_that_its_document_gave_to_a_group(script):
    script.verdicts = {"backs": {"same_as": "^aardvarked"}}
    first = script.add("secret", "Ann aardvarked Acme").commit
    second = script.add("kept", "Bob backs Globex").commit
    assert triples(script.index.facts("Bob")) == [("Globex", "aardvarked", "Bob")]
    script.index.remove("secret", purge=True)
    assert files_holding(script.index.folder, "aardvark") == []
    assert triples(script.index.facts()) == triples(script.index.facts(commit=second)) == [("Bob", "backs", "Globex")]
    assert graph_of(script.index, commit=first) == ([], [])


NAMES = st.sampled_from(["aids", "aided_by", "backs", "helps", "helped", "owns", "leads", "funds"])


@given(st.sets(NAMES, min_size=1), st.dictionaries(NAMES, st.tuples(NAMES, st.booleans())), st.randoms())
def test_any_verdicts_give_groups_that_are_named_by_their_live_members_alone(live, verdicts, random):
    rows = {
        mark_of(name).name: AlignmentRow("", mark_of(name).name, 1, "m", str(mark_of(other).turned(is_inverse)))
        for name, (other, is_inverse) in verdicts.items()
    }
    ontology, shuffled = Ontology.load(), random.sample(list(rows.values()), len(rows))
    vocabulary = Vocabulary(ontology, dict.fromkeys(live, False), rows.values())
    assert not vocabulary.differences(Vocabulary(ontology, dict.fromkeys(sorted(live), False), shuffled))
    for name in live:
        relation = vocabulary.meaning(name).name
        assert vocabulary.meaning(relation) == (relation, False)
        assert relation == name if ontology.lists(name) else ontology.lists(relation) or relation <= name
