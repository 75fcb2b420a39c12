"""Kinds of fact, and what ends a state: limits, returns, interim holders, events, denials and opposites."""

import json
from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from factloom import FactloomError
from factloom.core.ontology import Ontology
from factloom.core.periods import period_of
from factloom.core.records import KINDS, StatementRow, cover
from factloom.graph.conform import conforming_statements
from factloom.graph.evidence import as_evidence
from factloom.graph.reconcile import reconcile
from factloom.graph.relations import Vocabulary
from scripted import Script
from support import triples

ANN, BOB, ACME = "Ann Ash/person", "Bob Birch/person", "Acme/organization"


@pytest.fixture
def script(model_index, server):
    return Script(model_index, server)


def test_plans_claims_and_denials_are_kept_apart_and_never_hold(script):
    script.add("a", *(f"Acme supplies Globex kind={kind}" for kind in ("plan", "claim", "denial")), "Acme owns Kite")
    assert (
        triples(script.index.facts()) == triples(script.index.facts(kind="all", at="now")) == [("Acme", "owns", "Kite")]
    )
    assert sorted(fact.kind for fact in script.index.facts(kind="all").facts) == ["claim", "denial", "plan", "state"]
    assert sorted(fact.kind for fact in script.index.facts(kind=["plan", "claim"]).facts) == ["claim", "plan"]
    assert script.index.entity("Globex").degree == 0
    with pytest.raises(FactloomError, match="did you mean 'denial'"):
        script.index.facts(kind="denials")


def test_an_event_is_a_fact_for_each_date_and_matches_from_then_on(script):
    script.add(
        "a", "Ann visited Oslo kind=event from=2021-03", "Ann visited Oslo kind=event from=2023-05-02 to=2023-05-04"
    )
    script.add("b", "Ann visited Oslo kind=event from=2021")
    assert script.spans("visited") == [("Ann", "2021-03", None), ("Ann", "2023-05-02", "2023-05-04")]
    assert [len(script.spans("visited", at=at)) for at in ("2020", "2022", "now")] == [0, 1, 2]


def test_an_unknown_end_is_a_limit_until_an_end_is_stated(script):
    script.add("a", f"{ANN} former_ceo_of {ACME}", date="2024-06-01")
    (fact,) = script.index.facts().facts
    assert (fact.relation, fact.valid_to, fact.end_is_limit, fact.inferred) == (
        "ceo_of",
        "2024-06-01",
        True,
        ["valid_to"],
    )
    script.add("b", f"{ANN} ceo_of {ACME} to=2019")
    (fact,) = script.index.facts().facts
    assert (fact.valid_to, fact.end_is_limit, fact.inferred) == ("2019", False, [])


def test_a_successor_with_no_start_gives_only_a_limit(script):
    script.add("a", f"{ANN} ceo_of {ACME} from=2015")
    script.add("b", f"{BOB} ceo_of {ACME}", date="2024-06-01")
    assert [(f.valid_to, f.end_is_limit) for f in script.index.facts().facts] == [("2024-06-01", True), (None, False)]


VOCABULARY = Vocabulary(Ontology.load(), {"coach_of": True})
TYPES = {
    "Ann": "person",
    "Bob": "person",
    "Acme": "organization",
    "Acme board": "organization",
    "Acme Labs": "organization",
    "Tea": "",
}


def said(
    subject, relation, target, start=None, end=None, *, on=None, kind="state", ended=False, document=None, **details
):
    return subject, relation, target, start, end, on, kind, ended, document, json.dumps(details) if details else ""


def facts_from(statements):
    documents = {}
    for number, (subject, relation, target, start, end, on, kind, ended, document, details) in enumerate(statements):
        ends = subject, TYPES[subject], relation, target, TYPES[target], None
        row = StatementRow(
            f"s{number}", document or f"d{number}", "p", 0, 1, *ends, start, end, ended, kind=kind, properties=details
        )
        documents.setdefault((document or number, on), []).append(row)
    entity_of = {cover(*name): name[0] for name in TYPES.items()}
    evidence = []
    for (_, on), rows in documents.items():
        evidence += as_evidence(conforming_statements(rows, VOCABULARY.ontology), entity_of, on, VOCABULARY)
    return [fact for fact, _ in reconcile(evidence, VOCABULARY)]


STORIES = {
    "a vague end belongs to the first term": (
        [
            said("Ann", "ceo_of", "Acme", None, "2022-05-03", on="2022-05-20"),
            said("Ann", "ceo_of", "Acme", "2022-05-10", on="2022-05-20"),
            said("Ann", "ceo_of", "Acme", None, "2022-05", on="2022-07-01"),
            said("Ann", "ceo_of", "Acme", on="2022-09-01"),
        ],
        {"Ann  to 2022-05-03", "Ann 2022-05-10 to "},
    ),
    "a vague end that was told before the return": (
        [said("Ann", "ceo_of", "Acme", None, "2022-05", on="2022-05-04"), said("Ann", "ceo_of", "Acme", "2022-05-10")],
        {"Ann  to 2022-05", "Ann 2022-05-10 to "},
    ),
    "a vague end of a short term": (
        [said("Ann", "ceo_of", "Acme", "2022-05-10"), said("Ann", "ceo_of", "Acme", None, "2022-05", on="2022-08")],
        {"Ann 2022-05-10 to 2022-05"},
    ),
    "a return in the year of leaving": (
        [said("Ann", "member_of", "Acme", "2015", "2020"), said("Ann", "member_of", "Acme", "2020-09")],
        {"Ann 2015 to 2020", "Ann 2020-09 to "},
    ),
    "a coarse start yields to a precise one": (
        [
            said("Ann", "ceo_of", "Acme", "2022"),
            said("Ann", "ceo_of", "Acme", "2022-02-01"),
            said("Bob", "ceo_of", "Acme", "2022-08"),
        ],
        {"Ann 2022-02-01 to 2022-08", "Bob 2022-08 to "},
    ),
    "a coarse end yields to the successor's start": (
        [said("Ann", "ceo_of", "Acme", "2015", "2022"), said("Bob", "ceo_of", "Acme", "2022-08-01")],
        {"Ann 2015 to 2022-08-01", "Bob 2022-08-01 to "},
    ),
    "an interim holder of an office that is not exclusive": (
        [
            said("Ann", "acting_coach_of", "Acme", "2021"),
            said("Bob", "coach_of", "Acme", "2022"),
            said("Tea", "coach_of", "Acme", "2023"),
        ],
        {"Ann 2021 to 2022", "Bob 2022 to ", "Tea 2023 to "},
    ),
    "an interim holder who is confirmed": (
        [said("Ann", "interim_ceo_of", "Acme", "2021"), said("Ann", "ceo_of", "Acme", "2022")],
        {"Ann 2021 to 2022", "Ann 2022 to "},
    ),
    "an appointment that starts later": (
        [
            said("Ann", "ceo_of", "Acme", "2015"),
            said("Bob", "ceo_of", "Acme", "2024-09-01", on="2024-02-01"),
            said("Bob", "ceo_of", "Acme", on="2024-03-01"),
        ],
        {"Ann 2015 to 2024-09-01", "Bob 2024-09-01 to "},
    ),
    "leaving": (
        [said("Ann", "works_at", "Acme", "2015"), said("Ann", "quit", "Acme", "2020-04", kind="event")],
        {"Ann 2015 to 2020-04"},
    ),
    "leaving, and coming back": (
        [
            said("Ann", "works_at", "Acme", "2015"),
            said("Ann", "left", "Acme", "2020-04", kind="event"),
            said("Ann", "works_at", "Acme", on="2023"),
        ],
        {"Ann 2015 to 2020-04", "Ann 2023 to "},
    ),
    "a plan to leave": (
        [said("Ann", "works_at", "Acme", "2015"), said("Ann", "left", "Acme", "2020", kind="plan")],
        {"Ann 2015 to "},
    ),
    "a board fires the chief executive that the same report names": (
        [
            said("Ann", "ceo_of", "Acme", on="2022-05-04", document="news"),
            said("Acme board", "ousted", "Ann", "2022-05-03", on="2022-05-04", kind="event", document="news"),
        ],
        {"Ann  to 2022-05-03"},
    ),
    "leaving the board is not leaving the firm": (
        [said("Ann", "works_at", "Acme", "2015"), said("Ann", "left", "Acme board", "2020", kind="event")],
        {"Ann 2015 to "},
    ),
    "a term that is over ends the one before it": (
        [said("Ann", "ceo_of", "Acme", "2015"), said("Bob", "ceo_of", "Acme", "2018", "2021", ended=True)],
        {"Ann 2015 to 2018", "Bob 2018 to 2021"},
    ),
    "leaving one post, which a role names": (
        [
            said("Ann", "ceo_of", "Acme", "2015"),
            said("Ann", "chair_of", "Acme", "2016"),
            said("Ann", "stepped_down_from", "Acme", "2024-01-09", kind="event", role="chief executive"),
        ],
        {"Ann 2015 to 2024-01-09", "Ann 2016 to "},
    ),
    "leaving one post and staying in another": (
        [
            said("Ann", "ceo_of", "Acme", None, "2024-01-09", on="2024-01-10", document="news"),
            said("Ann", "chair_of", "Acme", on="2024-01-10", document="news"),
            said("Ann", "left", "Acme", "2024-01-09", on="2024-01-10", kind="event", document="news"),
        ],
        {"Ann  to 2024-01-09", "Ann  to "},
    ),
    "leaving one post and taking another that day": (
        [
            said("Ann", "chair_of", "Acme", "2024-01-09", document="news"),
            said("Ann", "left", "Acme", "2024-01-09", kind="event", document="news"),
        ],
        {"Ann 2024-01-09 to "},
    ),
    "one who left long ago is back": (
        [
            said("Ann", "works_at", "Acme", on="2024-06-01", document="news"),
            said("Ann", "left", "Acme", "2018", on="2024-06-01", kind="event", document="news"),
        ],
        {"Ann  to "},
    ),
    "one who once left is back": (
        [
            said("Ann", "works_at", "Acme", on="2024-06-01", document="news"),
            said("Ann", "left", "Acme", on="2024-06-01", kind="event", document="news"),
        ],
        {"Ann  to "},
    ),
    "another firm with a like name fires": (
        [said("Ann", "works_at", "Acme", "2015"), said("Acme Labs", "fired", "Ann", "2020", kind="event")],
        {"Ann 2015 to "},
    ),
    "a present state beside an old event": (
        [said("Ann", "sponsors", "Acme", "2012", kind="event"), said("Ann", "sponsors", "Acme", on="2024")],
        {"Ann  to "},
    ),
    "ex officio is not former": ([said("Ann", "ex_officio_member_of", "Acme", on="2024")], {"Ann  to "}),
    "a later denial": (
        [said("Ann", "owns", "Acme", on="2020"), said("Ann", "owns", "Acme", on="2022", kind="denial")],
        {"Ann  to 2022"},
    ),
    "an earlier denial": (
        [said("Ann", "owns", "Acme", on="2022"), said("Ann", "owns", "Acme", on="2020", kind="denial")],
        {"Ann  to "},
    ),
    "opposites in turn": (
        [
            said("Ann", relation, "Tea", on=on)
            for relation, on in (("loves", "2020"), ("hates", "2021"), ("loves", "2023"))
        ],
        {"Ann  to 2021", "Ann  to 2023", "Ann 2023 to "},
    ),
}


@pytest.mark.parametrize(("statements", "expected"), STORIES.values(), ids=STORIES)
def test_states_start_and_end_rightly_in_any_order(statements, expected):
    for order in permutations(statements):
        states = [fact for fact in facts_from(order) if fact.kind == "state"]
        assert sorted(f"{f.subject} {f.valid_from or ''} to {f.valid_to or ''}" for f in states) == sorted(expected)


def test_events_with_different_amounts_stay_apart():
    told = [("2021", "5 million"), (None, 5_000_000), ("2021-06", "7 million"), (None, "9 million")]
    facts = facts_from([said("Ann", "paid", "Acme", date, kind="event", amount=amount) for date, amount in told])
    assert {(fact.valid_from, fact.support) for fact in facts} == {("2021", 2), ("2021-06", 1), (None, 1)}


def test_an_undated_leaving_ends_an_undated_state():
    facts = facts_from([said("Ann", "works_at", "Acme"), said("Ann", "left", "Acme", kind="event")])
    assert [(fact.status, fact.valid_to) for fact in facts if fact.kind == "state"] == [("ended", None)]


DATES = st.sampled_from([None, "2020", "2020-03", "2020-03-09", "2020-09", "2021", "2022-01-01"])
STATEMENTS = st.builds(
    said,
    st.sampled_from(["Ann", "Bob"]),
    st.sampled_from(["ceo_of", "interim_ceo_of", "left", "member_of", "loves", "hates"]),
    st.just("Acme"),
    DATES,
    DATES,
    on=DATES,
    kind=st.sampled_from(["", "state", *KINDS]),
    ended=st.booleans(),
)


@settings(max_examples=500)
@given(st.lists(STATEMENTS, max_size=7))
def test_every_statement_supports_one_fact_and_no_fact_ends_before_it_starts(statements):
    facts = facts_from(statements)
    assert sum(fact.support for fact in facts) == len(statements)
    for fact in (fact for fact in facts if fact.valid_from and fact.valid_to):
        assert not period_of(fact.valid_to).precedes(period_of(fact.valid_from))


def test_retracting_a_denial_reopens_the_state_and_leaves_it_in_place(script):
    script.add("a", "Ann owns Acme", date="2020")
    script.add("b", "Ann owns Acme kind=denial", date="2022")
    assert script.spans("owns", at="now") == []
    script.index.retract(script.index.facts(kind="denial").facts[0].id)
    assert script.spans("owns", at="now", kind="all") == [("Ann", None, None)]


def test_a_removed_event_does_not_end_a_state_that_comes_later(script):
    script.add("a", f"{ANN} left {ACME} from=2024 kind=event")
    script.add("b", f"{BOB} works_at {ACME}")
    script.index.remove("a")
    script.add("c", f"{ANN} works_at {ACME} from=2022")
    assert ("Ann Ash", "2022", None) in script.spans("works_at")
