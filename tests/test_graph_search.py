"""Graph search gives complete, cited sets under the filters, and `questions` makes a test set for it."""

import json
import random

import pytest

from factloom import Index
from factloom.apps.cli import render
from factloom.apps.serve.truncation import MOST_CHARACTERS, for_a_prompt
from factloom.errors import UsageError
from factloom.search.graph import anchors, sets
from support import write_files

MAPPING = """
tables:
  customers.csv:
    entities: {customer: {type: Customer, key: "{id}", name: "{name}", properties: [country]}}
  suppliers.csv:
    entities: {supplier: {type: Supplier, key: "{id}", name: "{name}", properties: [country]}}
  orders.csv:
    entities:
      order: {type: Order, key: "{id}", properties: [orderDate]}
      customer: {type: Customer, key: "{customer}"}
      product: {type: Product, name: "{product}"}
    facts:
      - {subject: customer, relation: PLACED, object: order}
      - {subject: order, relation: CONTAINS, object: product}
"""
CUSTOMERS = {"Alder Foods": "Peru", "Birch Market": "Peru", "Cedar Deli": "Chile"}
_chance = random.Random(0)
# More orders for each customer than exploring samples, with products that only one order has.
ORDERS = [
    (
        100 + at,
        _chance.choice(list(CUSTOMERS)),
        _chance.choice(["Rooibos", f"Blend {at}"]),
        _chance.choice([2023, 2024]),
    )
    for at in range(150)
]


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    files = {
        "customers.csv": "id,name,country\n" + "".join(f"{name},{name},{land}\n" for name, land in CUSTOMERS.items()),
        "suppliers.csv": "id,name,country\n1,Dune Farms,Peru\n",
        "orders.csv": "id,customer,product,orderDate\n" + "".join("{},{},{},{}-03-01\n".format(*row) for row in ORDERS),
    }
    write_files(folder, {f"tables/{name}": text for name, text in files.items()} | {"shop.yaml": MAPPING})
    index = Index(folder / "index")
    index.ingest(folder / "tables", mapping=str(folder / "shop.yaml"))
    return index


@pytest.fixture(scope="module")
def staff(tmp_path_factory):
    def fact(subject, relation, object, start=None, end=None, **more):
        return {"subject": subject, "relation": relation, "object": object, "valid_from": start, "valid_to": end} | more

    index = Index(tmp_path_factory.mktemp("staff") / "index")
    first = [
        fact("Ada Berg", "works_at", "Acme", "2015", "2018"),
        fact("Bo Lind", "works_at", "Acme", "2017"),
        fact("Eva Moe", "works_at", "Acme", kind="denial"),
        fact("Ada Berg", "lives_in", "Oslo"),
        fact("Bo Lind", "lives_in", "Turku"),
        fact("Bo Lind", "reports_to", "Ada Berg"),
        fact("Ada Berg", "reports_to", "Dag Ruud"),
        fact("Bo Lind", "married_to", "Fia Lund"),
        fact("Acme", "acquired", "Voltaic", "2016", kind="event"),
        fact("Acme", "acquired", "Tern Labs", "2020", kind="event"),
    ]
    index.write(facts=first, metadata={"desk": "north"})
    index.write(facts=[fact("Cy Holm", "works_at", "Acme", "2022")], metadata={"desk": "south"})
    return index


def best(index, question, **filters):
    return index.search(question, mode="graph", **filters).answer_sets[0]


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Which orders did Cedar Deli place?", {f"Order {o[0]}" for o in ORDERS if o[1] == "Cedar Deli"}),
        ("Which products are in the orders of Cedar Deli?", {o[2] for o in ORDERS if o[1] == "Cedar Deli"}),
        (
            "Which orders placed by Cedar Deli contain Rooibos?",
            {f"Order {o[0]}" for o in ORDERS if o[1:3] == ("Cedar Deli", "Rooibos")},
        ),
        (
            "Which orders did Cedar Deli place in 2024?",
            {f"Order {o[0]}" for o in ORDERS if o[1::2] == ("Cedar Deli", 2024)},
        ),
        ("Which customers are in Peru?", {"Alder Foods", "Birch Market"}),
        ("Which country is Cedar Deli in?", {"Chile"}),
    ],
)
def test_the_first_set_is_complete_and_each_answer_is_cited(shop, question, expected):
    found = best(shop, question)
    assert (set(found.answers), found.total, found.truncated) == (expected, len(expected), False)
    facts = {fact.id: fact for fact in found.facts}
    for answer, ids in zip(found.answers, found.support, strict=True):
        assert answer in {end for id in ids for end in (facts[id].subject, facts[id].object)}
    assert all(fact.evidence for fact in found.facts)


@pytest.mark.parametrize(
    ("question", "filters", "expected"),
    [
        ("Who works at Acme?", {}, ["Ada Berg", "Bo Lind", "Cy Holm"]),
        ("Who works at Acme now?", {}, ["Bo Lind", "Cy Holm"]),
        ("Who worked at Acme in 2016?", {}, ["Ada Berg"]),
        ("Who works at Acme?", {"at": "2020"}, ["Bo Lind"]),
        ("Who works at Acme?", {"commit": 1}, ["Ada Berg", "Bo Lind"]),
        ("Who works at Acme?", {"where": {"desk": "south"}}, ["Cy Holm"]),
        ("Who works at Acme?", {"kind": "denial"}, ["Eva Moe"]),
        ("What did Acme acquire in 2020?", {}, ["Tern Labs"]),
        ("Who reports to Ada Berg?", {}, ["Bo Lind"]),
        ("Who does Ada Berg report to?", {}, ["Dag Ruud"]),
        ("Where does Fia Lund's husband live?", {}, ["Turku"]),
    ],
)
def test_sets_obey_the_filters_the_period_and_the_direction(staff, question, filters, expected):
    assert best(staff, question, **filters).answers == expected


def test_a_denial_never_joins_a_set_of_what_holds(staff):
    for found in staff.search("Who works at Acme?", mode="graph", kind="all").answer_sets:
        assert "Eva Moe" not in found.answers or (found.answers == ["Eva Moe"] and "deni" in found.path)


def test_the_score_tells_whether_a_path_answers(staff):
    assert best(staff, "Where does Bo Lind live?").score > 0.5
    for question in ("What is Bo Lind's favourite colour?", "Who does not work at Acme?"):
        assert best(staff, question).score < 0.5


@pytest.mark.parametrize("question", ["Who works at Initech?", "?", "the", "東京はどこですか"])
def test_a_question_that_names_nothing_has_no_sets_and_says_so(staff, question):
    result = staff.search(question, mode="graph")
    assert not result.answer_sets and not result.passages and "try the mode local" in result.warnings[0]


def test_a_bare_name_and_other_modes(staff):
    assert staff.search("Acme", mode="graph").answer_sets
    assert not staff.search("Who works at Acme?").answer_sets


def test_a_hub_gives_a_count_and_a_cut_list(shop, monkeypatch, capsys):
    monkeypatch.setattr(sets, "MOST_ANSWERS", 10)
    result = shop.search("Which orders contain Rooibos?", mode="graph")
    found, total = result.answer_sets[0], sum(order[2] == "Rooibos" for order in ORDERS)
    assert (len(found.answers), len(found.facts), found.total, found.truncated) == (10, 10, total, True)
    render.show(result)
    assert f"and {total - 10} more" in capsys.readouterr().out
    monkeypatch.setattr(anchors, "_MOST_FACTS", 10)
    assert "too many for graph search" in shop.search("Which orders contain Rooibos?", mode="graph").warnings[0]


def test_a_tool_keeps_the_whole_first_set(shop):
    result = shop.search("Which orders contain Rooibos?", mode="graph")
    data, text = for_a_prompt(result)
    assert data["answer_sets"][0]["answers"] == result.answer_sets[0].answers
    assert len(text) < MOST_CHARACTERS + 500


def test_questions_have_every_kind_and_true_answers(staff):
    made = staff.questions(count=100)
    assert {question.kind for question in made.questions} == {"one hop", "several hops", "period", "list"}
    answers = {question.question: question.answers for question in made.questions}
    assert answers["Who or what works at Acme?"] == ["Ada Berg", "Bo Lind", "Cy Holm"]
    assert not any("Eva Moe" in question.question or "Eva Moe" in question.answers for question in made.questions)
    assert "gave only" in made.warnings[0]
    assert staff.questions(count=5) == staff.questions(count=5) != staff.questions(count=5, seed=1)
    with pytest.raises(UsageError, match="1 or more"):
        staff.questions(count=0)


def test_filters_that_leave_no_fact_give_no_questions(staff):
    assert staff.questions(where={"desk": "west"}).questions == []


def test_eval_reads_what_questions_prints_and_scores_sets(shop, tmp_path, capsys):
    render.show(shop.questions(count=6))
    (tmp_path / "made.jsonl").write_text(capsys.readouterr().out)
    result = shop.eval("made.jsonl", mode=["graph", "vector"])
    graph, vector = result.modes
    assert (result.questions, result.skipped, result.warnings) == (6, [], [])
    assert graph.exact_set.mean > 0.6 and vector.exact_set is None and vector.answers_found

    line = {"question": "Which customers are in Peru?", "answers": ["alder foods", "Cedar Deli"], "complete": True}
    (tmp_path / "half.jsonl").write_text(json.dumps(line))
    (half,) = shop.eval("half.jsonl", mode="graph").modes
    assert (half.exact_set.mean, half.set_f1.mean, half.answers_found.mean) == (0, 0.5, 0.5)


def test_a_count_of_answers_is_no_value_to_look_up(index):
    index.write(
        [{"name": f"Order {n}", "type": "order", "properties": {"priority": n}} for n in (3, 4)],
        [{"subject": "Ada Berg", "relation": "placed", "object": f"Order {n}"} for n in (3, 4)],
    )
    assert best(index, "Which orders have priority 3?").answers == ["Order 3"]
    found = index.search("Which 3 orders did Ada Berg place?", mode="graph").answer_sets
    assert set(found[0].answers) == {"Order 3", "Order 4"}
    assert not any(one.path.startswith("3 ") or " and 3 " in one.path for one in found)
