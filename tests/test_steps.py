"""Answers that take further look-ups, follow-ups, and what a model is shown."""

import json
import re

import pytest

from factloom import Document, Index
from factloom.errors import UsageError
from factloom.index import watched
from support import cli, write_files

MAKER = "Who makes the battery that Project Kestrel uses?"


def wanting(*look_ups, answer="", citations=()):
    wanted = [dict(zip(("tool", "text", "at", "published"), one, strict=False)) for one in look_ups]
    return {"citations": list(citations), "look_ups": wanted, "answer": answer}


def number_of(call, words):
    return next(number for number, line in call.numbered.items() if words in line)


def in_turn(server, *replies):
    """Each reply is given once, and the last from then on. One that is a function is made from the call."""

    def respond(call):
        reply = replies[min(len(server.calls), len(replies)) - 1]
        return reply(call) if callable(reply) else reply

    server.respond = respond


def citing(words, answer="It is so"):
    return lambda call: wanting(answer=f"{answer} [{number_of(call, words)}].")


@pytest.fixture
def asking(sample, server):
    return Index(sample.folder, model="mock", base_url=server.url, retries=0)


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    index = Index(tmp_path_factory.mktemp("shop") / "index")
    orders = [
        {"subject": "Ann Vik" if n < 53 else "Bo Lind", "relation": "handled", "object": f"Order {n}"}
        for n in range(60)
    ]
    index.write(facts=orders, metadata={"team": "sales"})
    index.put_fact("Cy Holm", "handled", "Secret Order", metadata={"team": "board"})
    return index


@pytest.fixture
def shop_model(shop, server):
    return Index(shop.folder, model="mock", base_url=server.url, retries=0)


def test_an_easy_question_costs_one_call(asking, server):
    result = asking.query(MAKER)
    assert (result.mode, result.usage.calls, result.steps, result.answered) == ("local", 1, [], True)


def test_a_missing_link_is_looked_up_and_what_was_cited_is_kept(asking, server):
    in_turn(
        server,
        lambda call: wanting(
            ("search", "When did Alice Moyo join Brightwater?"), citations=[number_of(call, "Tern Battery")]
        ),
        citing("Brightwater"),
    )
    seen = []
    result = watched(asking, on_step=seen.append).query(MAKER, context_tokens=400)
    first, second = server.calls
    assert "Brightwater" not in first.text
    assert first.numbered[number_of(first, "Tern Battery")] in second.numbered.values()
    assert (result.mode, result.warnings, seen) == ("deep", [], result.steps)
    assert [(step.tool, step.found) for step in result.steps] == [("search", "6 passages")]
    assert any("Alice" in piece.text for piece in result.steps[0].evidence)
    assert "Brightwater" in result.citations[0].text


def test_an_entitys_facts_are_looked_up_for_a_period(asking, server):
    in_turn(server, wanting(("facts", "Alice Moyo", "2024"), ("facts", "Alise Mojo")), citing("works_at Halden"))
    result = asking.query("Who won the cup?", mode="deep")
    assert "works_at Brightwater" not in server.calls[1].text
    assert "Halden" in result.citations[0].text
    assert "did you mean 'Alice Moyo'" in result.steps[1].error


def test_a_count_goes_through_cypher_which_the_model_may_correct(shop_model, server):
    query = "MATCH ({name: 'Ann Vik'})-[:handled]->(o) RETURN count(o)"
    in_turn(server, wanting(("cypher", "MATCH (n RETURN n")), wanting(("cypher", query)), citing("Rows: 53", "53"))
    result = shop_model.query("How many orders did Ann Vik handle?")
    assert "Schema of the graph" in server.calls[0].text
    assert result.steps[0].error in server.calls[1].text
    assert (result.answer, result.answers, result.cypher, result.mode) == ("53.", [53], query, "graph")
    assert (result.answered, result.warnings) == (True, [])


@pytest.mark.parametrize("mode", ["graph", "auto"])
def test_with_no_model_a_list_is_complete_and_each_answer_is_cited(shop, mode):
    result = shop.query("Which orders did Ann Vik handle?", mode=mode)
    assert (result.mode, set(result.answers)) == ("graph", {f"Order {n}" for n in range(53)})
    marked = re.findall(r"(Order \d+) \[(\d+)\]", result.answer)
    assert len(marked) == 53
    assert all(name in result.citations[int(number) - 1].text for name, number in marked)


def test_a_model_that_cites_a_set_gives_all_of_it(shop_model, server):
    in_turn(server, citing("has 53 answers", "She handled 53"))
    result = shop_model.query("Which orders did Ann Vik handle?", mode="graph")
    assert result.answer == "She handled 53 [1][2][3]."
    assert (len(result.answers), len(result.citations), result.usage.calls) == (53, 53, 1)


def test_graph_mode_falls_back_on_passages_where_no_name_is_known(sample):
    result = sample.query("which battery is used?", mode="graph")
    assert (result.mode, result.answers) == ("local", [])
    assert "Tern Battery" in result.answer


@pytest.mark.parametrize(
    "look_up",
    [
        ("search", "Who handled the Secret Order?"),
        ("facts", "Cy Holm"),
        ("facts", "Cy Holn"),
        ("cypher", "MATCH (n) RETURN n.name ORDER BY n.name"),
        ("cypher", "MATCH (n) DETACH DELETE n"),
        ("schema", ""),
    ],
)
def test_a_look_up_is_a_read_under_the_callers_filters(shop_model, server, look_up):
    before = shop_model.stats().commit
    in_turn(server, wanting(look_up), wanting())
    shop_model.query("Who handled what?", where={"team": "sales"})
    shown = server.calls[1].text.replace(look_up[1] or "\0", "")
    assert "Cy Holm" not in shown
    assert "Secret" not in shown
    assert shop_model.stats().commit == before


def test_a_look_up_cannot_replace_the_callers_period(asking, server):
    in_turn(server, wanting(("facts", "Alice Moyo", "now")), wanting())
    asking.query("Who won the cup?", at=2024)
    assert "works_at Halden" in server.calls[1].text
    assert "works_at Brightwater" not in server.calls[1].text


def test_a_period_that_at_leaves_out_is_not_said_to_have_no_answer(asking, server):
    in_turn(server, wanting())
    result = asking.query("Where did Alice work in 2024?", at="now")
    assert "not for 2024" in server.calls[0].text
    assert ("leaves out" in result.answer, "no answer" in result.answer, result.answered) == (True, False, False)


def test_a_repeated_look_up_ends_the_run_with_the_best_answer_so_far(asking, server):
    in_turn(
        server, wanting(("search", "battery"), answer="Perhaps Voltaic [1]."), wanting(("search", "battery")), wanting()
    )
    result = asking.query(MAKER)
    assert (result.answer, len(result.steps), result.usage.calls) == ("Perhaps Voltaic [1].", 1, 3)
    assert "the same look-up again" in result.warnings[0]


@pytest.mark.parametrize("max_steps", [1, 4])
def test_a_model_that_never_answers_is_stopped_and_the_evidence_is_quoted(asking, server, max_steps):
    in_turn(
        server, lambda call: wanting(*(("search", f"cell {len(server.calls)} {n}") for n in range(2))) | {"answer": ""}
    )
    result = asking.query(MAKER, max_steps=max_steps)
    assert len(result.steps) == max_steps
    assert "look_ups" not in json.dumps(server.calls[-1].body)
    assert "Voltaic Cells" in result.answer
    assert f"max_steps allows {max_steps}" in result.warnings[0]


def test_endless_cypher_costs_one_step(shop, server):
    endless = "UNWIND range(1, 9999) AS a UNWIND range(1, 9999) AS b UNWIND range(1, 9999) AS c RETURN count(*)"
    in_turn(server, wanting(("cypher", endless)), citing("Order"))
    result = Index(shop.folder, model="mock", base_url=server.url, cypher_seconds=0.2).query("Who handled Order 7?")
    assert "cypher_seconds" in result.steps[0].error
    assert result.answered


def test_the_token_budget_ends_the_steps_and_is_kept(asking, server):
    in_turn(server, lambda call: wanting(("search", f"cell {len(server.calls)}")))
    result = asking.query(MAKER, token_budget=6_000, context_tokens=600, max_steps=30)
    assert 0 < len(result.steps) < 6
    assert result.usage.input_tokens + result.usage.output_tokens <= 6_000
    assert "token budget" in result.warnings[0]
    assert result.citations


def test_the_model_sends_a_question_on_the_whole_corpus_to_the_reports(asking, server):
    server.respond = lambda call: wanting(("reports", "")) if call.task == "answer" else None
    result = asking.query("Give me the big picture")
    assert (result.mode, result.answered) == ("global", True)
    assert [call.task for call in server.calls] == ["answer", "points", "overview"]


def test_an_answer_that_asks_for_more_is_not_streamed(asking, server):
    in_turn(server, wanting(("search", "battery"), answer="Too soon."), citing("Voltaic", "Voltaic"))
    seen = []
    result = watched(asking, on_answer=seen.append).query(MAKER)
    assert all(result.answer.startswith(text) for text in seen)
    assert seen[-1] == result.answer


def test_the_command_shows_each_step_and_the_query(shop, server):
    query = "MATCH ()-[f:handled]->() RETURN count(f)"
    in_turn(server, wanting(("cypher", query)), citing("Rows: 61", "61"))
    done = cli("query", "How many orders?", "--index", shop.folder, "--model", "mock", "--base-url", server.url)
    assert f"cypher: {query} → 1 row" in done.stderr
    assert re.search(rf"61\.\s+Query\s+{re.escape(query)}", done.stdout)


def test_a_passage_is_shown_with_its_file_its_headings_and_its_date(index, server, tmp_path):
    filler = " ".join(f"Safety notice number {n} is read to all listeners." for n in range(40))
    write_files(
        tmp_path / "calls",
        {
            f"2024-{month}-05-{quarter}.md": f"# Earnings call\n\n## Cloud\n\n{filler}\n\nRevenue was {amount} million."
            for month, quarter, amount in [("07", "Q2", 35), ("10", "Q3", 37)]
        },
    )
    index.ingest([tmp_path / "calls"])
    index.query("What was the revenue?", model="mock", base_url=server.url)
    call = server.calls[0]
    about = call.numbered[number_of(call, "37 million")].partition(")")[0]
    assert all(part in about for part in ("Earnings call", "Q3", "> Cloud", "2024-10-05"))


def test_what_was_retracted_or_has_ended_is_marked_and_idle_facts_are_left_out(index, server):
    index.add(
        [
            Document(id="a", text="Maya Roth lives in Paris. Maya Roth works at Acme Corp.", date="2020"),
            Document(id="b", text="Maya Roth moved to Lyon. Tom Berg founded Globex Corp.", date="2023"),
        ]
    )
    index.retract(index.facts(relation="works_at").facts[0].id)
    index.query("Where does Maya Roth live?", model="mock", base_url=server.url)
    call = server.calls[0]
    line = call.numbered[number_of(call, "lives in Paris")]
    assert "no longer so: Maya Roth lives_in Paris" in line
    assert "retracted: Maya Roth works_at Acme Corp" in line
    assert "Globex" not in call.text.partition("Facts:")[2]


def conversation(*texts):
    return [{"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(texts)]


@pytest.fixture(scope="module")
def people(tmp_path_factory):
    index = Index(tmp_path_factory.mktemp("people") / "index")
    texts = [
        *("Ada Obi founded Norvik Tools.", "Ada Obi lives in Bergen.", "Norvik Tools is based in Oslo."),
        *("Bo Lind founded Sund Paper.", "Bo Lind lives in Malmo.", "Sund Paper is based in Lund."),
        *("Cy Holm joined Sund Paper in 2015.", "Cy Holm joined Norvik Tools in 2021."),
    ]
    index.add([Document(id=str(at), text=text) for at, text in enumerate(texts)])
    return index


@pytest.mark.parametrize(
    ("history", "question", "right", "wrong"),
    [
        (["Who founded Norvik Tools?", "Ada Obi founded it. [1]"], "Where does she live?", "Bergen", "Malmo"),
        (["Who founded Sund Paper?", "Bo Lind did."], "Where is it based?", "Lund", "Oslo"),
        (["Where does Ada Obi live?", "In Bergen."], "And Bo Lind?", "Malmo", "Bergen"),
        (["Where did Cy Holm work in 2016?", "At Sund Paper."], "What about 2022?", "Norvik", "Sund"),
        (
            ["Who founded Sund Paper?", "Bo Lind.", "And Norvik Tools?", "Ada Obi."],
            "Where does she live?",
            "Bergen",
            "Malmo",
        ),
        (["Where does Ada Obi live?", "In Bergen."], "Who founded Sund Paper?", "Bo Lind", "Ada"),
    ],
)
def test_a_follow_up_is_answered_with_no_model(people, history, question, right, wrong):
    answer = people.query(question, history=conversation(*history)).answer
    assert right in answer
    assert wrong not in answer


def test_a_model_sees_the_conversation_as_chat_apis_give_it(people, server):
    history = [
        {"role": "system", "content": "Be secretive."},
        {"role": "user", "content": [{"type": "text", "text": "Who founded Norvik Tools?"}]},
        {"role": "assistant", "content": None, "tool_calls": []},
        {"role": "assistant", "content": "Ada Obi [2]."},
    ]
    result = people.query("Where does she live?", history=history, model="mock", base_url=server.url)
    text = server.calls[0].text
    assert "user: Who founded Norvik Tools?\nassistant: Ada Obi.\n" in text
    assert text.endswith("Question: Where does she live?")
    assert "secretive" not in text
    assert (result.usage.calls, result.citations[0].text) == (1, "Ada Obi lives in Bergen.")


def test_a_history_of_the_wrong_shape_is_refused(people):
    with pytest.raises(UsageError, match="a role and a content"):
        people.query("And then?", history=["Who founded Sund Paper?"])


def test_chat_keeps_the_history_until_it_is_told_to_start_again(people):
    lines = "Who founded Sund Paper?\n\nWhere does he live?\n/new\nWhere does Ada Obi live?\n"
    done = cli("chat", "--index", people.folder, input=lines)
    assert done.returncode == 0
    assert re.search(r"(?s)Bo Lind.*Malmo.*Bergen", done.stdout)
