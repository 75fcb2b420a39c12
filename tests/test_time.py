from datetime import date
from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from factloom import FactloomError, Index
from factloom.core.ontology import Ontology
from factloom.core.periods import now, period_of
from factloom.core.records import EvidenceRow
from factloom.graph.reconcile import reconcile, validity
from factloom.graph.relations import Vocabulary
from loopback import ModelServer
from support import notes

ACME = "Alice Moyo joined Acme in January 2023."
BIGTECH = "Alice Moyo joined BigTech in June 2025."


def jobs(index, **filters):
    return [fact.object for fact in index.facts("Alice", relation="works_at", **filters).facts]


@pytest.mark.parametrize("order", list(permutations([("acme", ACME), ("bigtech", BIGTECH)])))
def test_a_later_job_ends_an_earlier_one_in_either_order_of_arrival(either_index, order):
    for id, text in order:
        either_index.add(notes(**{id: text}))
    periods = {2022: [], 2024: ["Acme"], "2025-05": ["Acme"], "2024..": ["Acme", "BigTech"]}
    periods |= {at: ["BigTech"] for at in ("2025-06", date(2026, 1, 1), "now")}
    assert {at: jobs(either_index, at=at) for at in periods} == periods
    ended = either_index.facts("Acme").facts[0]
    assert (ended.valid_from, ended.valid_to, ended.end_cause, ended.status) == (
        "2023-01",
        "2025-06",
        "bigtech",
        "ended",
    )


def test_a_return_is_a_third_fact_and_a_remark_about_the_past_ends_nothing(either_index):
    either_index.add(
        notes(
            ACME,
            BIGTECH,
            "Alice Moyo joined Acme in March 2026.",
            ("Alice Moyo formerly worked at Initech.", "2026-08"),
        )
    )
    spells = [(fact.object, fact.valid_from, fact.status) for fact in either_index.history("Alice").facts]
    assert spells == [
        ("Initech", None, "ended"),
        ("Acme", "2023-01", "ended"),
        ("BigTech", "2025-06", "ended"),
        ("Acme", "2026-03", "open"),
    ]
    assert jobs(either_index, at="now") == ["Acme"]
    assert [(f.object, f.uncertain) for f in either_index.facts("Alice", at=2024).facts] == [
        ("Acme", False),
        ("Initech", True),
    ]


def test_liking_tea_does_not_end_liking_coffee(index):
    index.add(notes(("Alice Moyo likes coffee.", "2020"), ("Alice Moyo likes tea.", "2024")))
    assert [(fact.object, fact.status) for fact in index.facts().facts] == [("coffee", "open"), ("tea", "open")]


def test_a_new_chief_executive_ends_the_former_ones_term(either_index):
    either_index.add(
        notes("Bo Lind became chief executive of Acme in 2019.", "Cy Dunn became chief executive of Acme in 2024.")
    )
    assert [(fact.subject, fact.valid_to) for fact in either_index.facts().facts] == [
        ("Bo Lind", "2024"),
        ("Cy Dunn", None),
    ]


def test_undated_rivals_both_stand_as_conflicting_and_are_up_for_review(either_index):
    either_index.add(notes("Alice Moyo works at Acme.", "Alice Moyo works at Globex."))
    assert [(fact.object, fact.status) for fact in either_index.review().conflicts] == [
        ("Acme", "conflicting"),
        ("Globex", "conflicting"),
    ]
    assert either_index.stats().conflicts == 2


@pytest.mark.parametrize(
    ("words", "claimed", "bounds"),
    [
        ("from 2019 to March 2021", ("2019", "2021-03-31"), ("2019", "2021-03")),
        ("since last year", ("last year", "present"), ("2023", None)),
        ("since yesterday", ("2024-05-09", None), ("2024-05-09", None)),
        ("until Q3 2023", (None, "Q3 2023"), (None, "2023-09")),
        ("from 1492 to 1501", ("1492", "1501"), ("1492", "1501")),
        ("since May 2300", ("2300-05", None), ("2300-05", None)),
    ],
)
def test_dates_in_text_keep_their_precision(either_index, server, words, claimed, bounds):
    fact = {
        "subject": "Bo Lind",
        "relation": "works_at",
        "object": "Acme",
        "valid_from": claimed[0],
        "valid_to": claimed[1],
    }
    server.respond = lambda call: {"entities": [], "facts": [fact]}
    either_index.add(notes((f"Bo Lind {'has ' * ('since' in words)}worked at Acme {words}.", "2024-05-10")))
    (row,) = either_index.table("facts", at=next(filter(None, bounds))).itertuples()
    assert (row.valid_from, row.valid_to) == bounds


@pytest.mark.parametrize(
    ("filters", "named"),
    [
        ({"at": "03/04/2025"}, "03/04/2025"),
        ({"at": "2025..2023"}, "ends before"),
        ({"published": "soonish"}, "soonish"),
        ({"relation": "work_att"}, "works_at"),
        ({"commit": 99}, "commit 99"),
        ({"source": "dta"}, "data"),
        ({"where": "team"}, "KEY=VALUE"),
    ],
)
def test_a_bad_filter_is_named(sample, filters, named):
    with pytest.raises(FactloomError, match=named):
        sample.facts(**filters)


@pytest.mark.parametrize(
    ("question", "period", "firms"),
    [
        ("Where did Alice work in 2024?", "2024", ["Halden"]),
        ("Where does Alice work now?", "now", ["Brightwater"]),
        ("Where did Alice work before 2025?", "..2024", ["Halden"]),
        ("How has Alice's employment changed?", None, ["Halden", "Brightwater"]),
    ],
)
def test_a_question_gives_its_own_period(sample, question, period, firms):
    result = sample.query(question)
    assert result.period == period
    assert [word for word in result.answer.split() if word in ("Halden", "Brightwater")] == firms


def test_the_model_sees_the_period_and_each_facts_dates_and_status(sample, server):
    Index(sample.folder, model="mock", base_url=server.url).query("Where did Alice work in 2024?")
    text = server.calls[0].text
    assert "Period: 2024" in text
    assert text.index("Halden Robotics (2023-01 to 2025-06); status: ended") < text.index(
        "Energy (from 2025-06); status: open"
    )


@pytest.mark.parametrize("filters", [{"at": "..2022"}, {"published": "..2022"}, {"where": {"team": "sales"}}], ids=str)
def test_a_global_query_under_a_filter_uses_only_what_passes_it(model_index, server, filters):
    early = {"id": "a", "text": "Bo Lind joined Acme in 2020.", "date": "2020", "metadata": {"team": "sales"}}
    model_index.add([early, *notes(("Cy Dunn joined Acme in 2025. Di Fox joined Acme in 2025.", "2025"))])
    server.calls.clear()
    result = model_index.query("What are the themes?", mode="global", **filters)
    assert [citation.document for citation in result.citations] == ["a"]
    assert (
        "Dunn" not in "".join(call.text for call in server.calls) + model_index.communities(**filters).model_dump_json()
    )


def test_diff_and_timeline_on_the_valid_axis(sample):
    changes = sample.diff("Alice", since=2024, until=2026, relation="works_at")
    assert ([f.object for f in changes.added], [f.object for f in changes.ended]) == (
        ["Brightwater Energy"],
        ["Halden Robotics"],
    )
    events = [(e.date, e.event, e.fact.object) for e in sample.timeline("Alice", relation="works_at").events]
    assert events == [
        ("2023-01", "started", "Halden Robotics"),
        ("2025-06", "ended", "Halden Robotics"),
        ("2025-06", "started", "Brightwater Energy"),
    ]
    with pytest.raises(FactloomError, match="before --since"):
        sample.diff(since=2026, until=2024)


def test_diff_on_the_recorded_axis_takes_times_or_commits(index):
    index.add(notes(ACME, gone="Bo Lind lives in Oslo."))
    between = now()
    index.add(notes(later=BIGTECH))
    index.remove("gone")
    for changes in (index.diff(since=between, until="now", recorded=True), index.diff(since=1, until=3, recorded=True)):
        assert ([f.object for f in changes.added], [f.object for f in changes.removed]) == (["BigTech"], ["Oslo"])
        assert [(c.before.status, c.after.status) for c in changes.changed] == [("open", "ended")]
    assert [fact.object for fact in index.diff("Bo Lind", since=1, recorded=True).removed] == ["Oslo"]


PEOPLE, FIRMS, YEARS = ["Al Ash", "Bo Birch"], ["Acme", "Globex", "Initech"], range(2018, 2024)
CLAIM = st.tuples(st.sampled_from(PEOPLE), st.sampled_from(FIRMS), st.sampled_from(YEARS))


def holding(claims, year, side):
    """By brute force: in a year, those claims hold that are the latest so far on their side of the relation."""
    begun = [claim for claim in claims if claim[2] <= year]
    return {claim[:2] for claim in begun if claim[2] == max(other[2] for other in begun if other[side] == claim[side])}


@settings(max_examples=400)
@given(st.lists(CLAIM, max_size=9), st.sampled_from([("works_at", 0), ("ceo_of", 1)]), st.randoms())
def test_reconciliation_agrees_with_brute_force_in_any_order(claims, exclusive, random):
    relation, side = exclusive
    rows = [
        EvidenceRow(f"s{n}", f"d{n}", "p", 0, 1, person, relation, firm, None, str(year), None, False, None)
        for n, (person, firm, year) in enumerate(claims)
    ]
    facts = reconcile(rows, ONTOLOGY)
    assert sorted(row for _, members in facts for row in members) == sorted(rows)
    for year in range(2017, 2025):
        held = [(f.subject, f.object) for f, _ in facts if validity(f).overlaps(period_of(str(year)))]
        assert sorted(held) == sorted(holding(claims, year, side))
    last = holding(claims, 2030, side)
    contested = {pair for pair in last if sum(other[side] == pair[side] for other in last) > 1}
    assert {(f.subject, f.object) for f, _ in facts if f.status == "conflicting"} == contested
    random.shuffle(rows)
    assert reconcile(rows, ONTOLOGY) == facts


ONTOLOGY = Vocabulary(Ontology.load())


@settings(max_examples=8)
@given(st.lists(st.tuples(st.sampled_from("abc"), st.lists(CLAIM, max_size=3)), min_size=2, max_size=6))
def test_an_index_agrees_with_brute_force_on_both_axes(tmp_path_factory, writes):
    with ModelServer() as server:
        index = Index(tmp_path_factory.mktemp("axes"), model="mock", base_url=server.url)
        documents, believed = {}, []
        for id, claims in writes:
            documents[id] = claims
            index.add(notes(**{id: " ".join("{} joined {} in {}.".format(*claim) for claim in claims)}))
            believed.append((now(), [claim for found in documents.values() for claim in found]))
    for time, claims in believed:
        for year in YEARS:
            held = {(fact.subject, fact.object) for fact in index.facts(at=year, known_at=time).facts}
            assert held == holding(claims, year, 0)
