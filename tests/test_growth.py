"""What keeps a large index quick must change no result: crowds, the journal, and files that are read in parts."""

import random

import pytest

from factloom import Index
from factloom.store.store import Store
from factloom.store.tables import ALL_TABLES, OVERDUE
from support import check_invariants, files_holding, graph_of, notes, write_files


@pytest.fixture
def few_leaders(monkeypatch):
    for module in ("update.sampling", "update.entities"):
        monkeypatch.setattr(f"factloom.{module}.SAMPLE_SIZE", 2)


def hires(numbers, firm="Acme"):
    return notes(**{f"{firm.lower()}-{n}": f"Person N{n} joined {firm} in {2000 + n % 20}." for n in numbers})


def test_a_widely_named_entity_is_whole_and_can_be_split_merged_and_purged(model_index):
    index = model_index
    index.add(
        [document.model_copy(update={"metadata": {"n": n}}) for n, document in enumerate(hires(range(80), "Zyxco"))]
    )
    hub = index.entity("Zyxco")
    assert (hub.documents, hub.mentions, hub.degree) == (80, 80, 80)
    for n in (0, 1, 2, 3):
        assert "Zyxco" in [entity.name for entity in index.entities(where={"n": n}).entities]
    before = graph_of(index)

    split = index.split("Zyxco", [f"zyxco-{n}" for n in range(35)])
    assert index.entity(hub.id).documents == 45
    assert sorted(entity.degree for entity in index.entities("Zyxco", type="organization").entities) == [35, 45]
    index.undo(split.id)
    assert graph_of(index) == before

    index.add(hires(range(80, 120)))
    index.merge("Acme", "Zyxco")
    assert (index.entity("Acme").name, index.entity("Acme").degree) == ("Zyxco", 120)
    index.remove([f"zyxco-{n}" for n in range(80)], purge=True)
    assert (index.entity("Acme").documents, files_holding(index.folder, "zyxco")) == (40, [])
    check_invariants(index)


@pytest.mark.parametrize("seed", range(3))
def test_updates_among_crowds_equal_a_fresh_build(model_index, server, tmp_path, few_leaders, seed):
    chance = random.Random(seed)
    people, firms = ["Ada Obi", "Ada", "Obi", "Bo Lind", "Jordan"], ["Acme", "Acme Group", "Jordan", "Hooli"]

    def text():
        hired = f"{chance.choice(people)} joined {chance.choice(firms)} in {chance.randint(2000, 2003)}."
        return f"{hired} {chance.choice(firms)} is based in {chance.choice(['Jordan', 'Oslo'])}."

    texts = {}
    for _ in range(12):
        changed = {f"d{chance.randrange(30)}": text() for _ in range(4)}
        model_index.add(notes(**changed))
        texts |= changed
        model_index.remove(gone := chance.choice(sorted(texts)))
        del texts[gone]
    fresh = Index(tmp_path / "fresh", model="mock", base_url=server.url)
    fresh.add(notes(**texts))
    assert graph_of(model_index) == graph_of(fresh)
    assert {e.name: e.degree for e in fresh.entities().entities} == {
        e.name: e.degree for e in fresh.entities(at="..9999").entities
    }
    check_invariants(model_index)


@pytest.mark.parametrize("model", ["none", "mock"])
def test_first_reports_that_take_several_commits_are_those_of_one(tmp_path, server, monkeypatch, model):
    documents = [*notes(link="Acme acquired Initech."), *hires(range(20)), *hires(range(20, 40), "Initech")]
    documents += [*hires(range(40, 43), "Hooli"), *hires(range(43, 46), "Globex")]
    source = write_files(tmp_path / "docs", {f"{document.id}.txt": document.text for document in documents})

    def built(name):
        index = Index(tmp_path / name, model=model, base_url=server.url)
        index.ingest(source)
        check_invariants(index)
        assert "Hooli" in index.query("Tell me about Hooli", mode="global", model="none").answer
        prompts = sorted(call.text for call in server.calls_for("report"))
        server.calls.clear()
        return index.communities().communities, prompts, len(index.log().commits)

    *at_once, commits = built("at once")
    monkeypatch.setattr("factloom.update.reports._ENTITIES_IN_A_COMMIT", 5)
    monkeypatch.setattr("factloom.update.reports._OVERDUE_WORTH_FORGETTING", 0)
    *in_shares, more_commits = built("in shares")
    assert not list(Store(tmp_path / "in shares").head().events(OVERDUE))
    assert (in_shares, commits) == (at_once, 1)
    assert more_commits > 2


@pytest.mark.parametrize("room", [0, 60_000, 1 << 30])
def test_a_file_gives_the_same_rows_in_parts_and_in_memory(tmp_path, monkeypatch, room):
    monkeypatch.setattr("factloom.store.sorted_file._MOST_LOADED_BYTES", room)
    monkeypatch.setattr("factloom.store.sorted_file._SECONDS_IN_USE", 0)
    monkeypatch.setattr("factloom.store.sorted_file._MOST_REMEMBERED", 50)
    monkeypatch.setattr("factloom.store.sorted_file._GROUPS_READ_AT_ONCE", 2)
    for table in ALL_TABLES:
        monkeypatch.setitem(table.__dict__, "group_rows", 3)
    Index(tmp_path / "index").write(
        facts=[{"subject": f"P{n}", "relation": "knows", "object": f"Q{n % 7}"} for n in range(90)]
    )
    warm = Index(tmp_path / "index")
    for n in range(7):
        expected = sorted(f"P{other}" for other in range(n, 90, 7))
        for index in (warm, Index(tmp_path / "index")):
            assert sorted(fact.subject for fact in index.facts(f"Q{n}").facts) == expected


def test_a_short_form_that_very_many_share_names_none_of_them_in_a_question(tmp_path, monkeypatch):
    def named(question):
        return sorted({path.entities[0] for path in index.search(question).paths})

    index = Index(tmp_path / "index", model="none")
    surnames = ["Dunn", "Lind", "Lind", "Lind", "Marsh"]
    index.add(notes(*(f"Maria {name} joined {name}co Ltd in 2020." for name in surnames)))
    monkeypatch.setattr("factloom.search.question._MOST_SHARING_A_SHORT_FORM", 3)
    assert named("Which firm has Maria joined?") == ["Maria Dunn", "Maria Lind", "Maria Marsh"]
    monkeypatch.setattr("factloom.search.question._MOST_SHARING_A_SHORT_FORM", 2)
    assert named("Which firm has Maria joined?") == []
    assert named("Which firm has Maria Dunn joined?") == ["Maria Dunn"]
