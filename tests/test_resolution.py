import json

import pytest

from factloom import FactloomError, Index
from factloom.repository.rows import Rows
from loopback import failure
from support import check_invariants, cli, files_holding, graph_of, notes, triples, write_files


def listing(server, **types):
    """Make the model list, with no facts, each of these names that a text holds. A key is a type."""

    def respond(call):
        found = [{"name": name, "type": kind} for kind, names in types.items() for name in names if name in call.text]
        return {"entities": found, "facts": []} if call.task == "extraction" else None

    server.respond = respond


def names(index):
    return sorted(entity.name for entity in index.entities().entities)


def reading(server, *facts, verdicts=lambda line: "unsure"):
    """Make the model give each fact whose cue a sentence holds, and judge each pair by its line.

    A fact is a cue, a subject, a relation and an object. A thing is "name/type/description/alias", or its start.
    """

    def listed(thing):
        name, type, description, alias = [*thing.split("/"), "", "", ""][:4]
        return {"name": name, "type": type, "description": description, "aliases": [alias] if alias else []}

    def respond(call):
        if call.task == "verdicts":
            return {"verdicts": [{"pair": n, "verdict": verdicts(line)} for n, line in call.numbered.items()]}
        if call.task != "extraction":
            return None
        found = [
            (number, listed(subject), relation, listed(target))
            for cue, subject, relation, target in facts
            for number, sentence in call.numbered.items()
            if cue in sentence
        ]
        return {
            "entities": [thing for _, subject, _, target in found for thing in (subject, target)],
            "facts": [
                {"subject": subject["name"], "relation": relation, "object": target["name"], "sentences": [number]}
                for number, subject, relation, target in found
            ],
        }

    server.respond = respond


def judged(server):
    return [line for call in server.calls_for("verdicts") for line in call.numbered.values()]


def was_judged(server, *names):
    return any({side.split(" (")[0] for side in line.split(" | ")} == set(names) for line in judged(server))


def saying(verdict):
    return lambda call: (
        {"verdicts": [{"pair": n, "verdict": verdict} for n in call.numbered]} if call.task == "verdicts" else None
    )


@pytest.mark.parametrize(
    ("text", "types", "expected"),
    [
        (
            "Dr. Alice Moyo spoke. Alice Moyo left. Moyo waved.",
            {"person": ["Dr. Alice Moyo", "Alice Moyo", "Moyo"]},
            ["Alice Moyo"],
        ),
        (
            "International Business Machines grew. IBM fell.",
            {"company": ["IBM", "International Business Machines"]},
            ["International Business Machines"],
        ),
        (
            "Alice Moyo met Ben Moyo. Moyo waved.",
            {"person": ["Alice Moyo", "Ben Moyo", "Moyo"]},
            ["Alice Moyo", "Ben Moyo", "Moyo"],
        ),
        ("Acme runs a fund. Acme Ventures is new.", {"company": ["Acme", "Acme Ventures"]}, ["Acme", "Acme Ventures"]),
    ],
    ids=["short forms", "acronym", "a shared surname", "a parent firm"],
)
def test_names_in_one_article(model_index, server, text, types, expected):
    listing(server, **types)
    model_index.add(notes(text))
    assert names(model_index) == expected


@pytest.mark.parametrize(
    ("spellings", "count"),
    [
        (["Société Générale", "SOCIETE GENERALE", "Societe Generale S.A.", "the Société Générale Company"], 1),
        (["Server 2016", "Server 2019"], 2),
        (["C", "C++", "C#"], 3),
        (["Henry II", "Henry III"], 2),
    ],
)
def test_spellings_across_documents(model_index, server, spellings, count):
    server.respond = lambda call: (
        {"entities": [{"name": call.numbered[1][7:-6]}], "facts": []} if call.task == "extraction" else None
    )
    model_index.add(notes(*(f"We use {name} here." for name in spellings)))
    assert len(names(model_index)) == count


def test_namesakes_that_the_text_tells_apart_are_two(either_index):
    either_index.add(notes("Jordan Reyes lives in Oslo. Jordan joined Acme.", "Globex is based in Jordan."))
    assert either_index.facts("Globex").facts[0].object_id != either_index.facts("Acme").facts[0].subject_id


def test_the_ontologys_aliases_join_names_unless_a_type_tells_them_apart(model_index, server):
    listing(server, country=["U.S.", "United States", "France"], language=["French"])
    model_index.add(notes("Made in the U.S. today.", "The United States and France.", "He speaks French."))
    assert names(model_index) == ["France", "French", "United States"]


def test_an_untyped_surname_follows_its_full_name_but_a_place_does_not(model_index, server):
    listing(server, **{"": ["Neda Evers", "Evers", "South Sudan", "Sudan"]})
    model_index.add(notes("Neda Evers went to South Sudan. Evers then saw Sudan."))
    assert names(model_index) == ["Neda Evers", "South Sudan", "Sudan"]


def test_two_people_with_one_name_differ_by_birth_and_a_third_text_follows_its_neighbour(index):
    born = "John Smith was born on 3 May {}. John Smith works at {}."
    index.add(notes(born.format(1950, "Acme"), born.format(1990, "Globex"), "John Smith joined Globex in 2020."))
    assert sorted(entity.documents for entity in index.entities("John Smith").entities) == [1, 2]


def test_a_lone_name_merges_only_with_a_shared_neighbour(model_index):
    model_index.add(notes("Alice Moyo joined Acme.", "Moyo founded Acme.", "Moyo lives in Lagos."))
    assert model_index.entity("Alice Moyo").documents == 2
    (pair,) = model_index.review().pairs
    assert {pair.first.name, pair.second.name} == {"Alice Moyo", "Moyo"}


DOUBTFUL = {"a.txt": "Alice Moyo joined Acme.", "b.txt": "Moyo lives in Lagos."}


@pytest.mark.parametrize(("verdict", "people"), [("same", 1), ("different", 2)])
def test_the_model_judges_a_doubtful_pair_once_and_its_verdict_lasts(model_index, server, tmp_path, verdict, people):
    server.respond = saying(verdict)
    model_index.ingest([write_files(tmp_path / "docs", DOUBTFUL)])
    (tmp_path / "docs" / "b.txt").rename(tmp_path / "docs" / "c.txt")
    model_index.ingest()
    model_index.rebuild()
    model_index.add(notes("Alice Moyo founded Initech."))
    assert len(server.calls_for("verdicts")) == 1
    assert (len(model_index.entities(type="person").entities), model_index.review().pairs) == (people, [])
    check_invariants(model_index)


def test_a_person_outranks_a_verdict_and_can_undo_it(model_index, server, tmp_path):
    server.respond = saying("same")
    model_index.ingest([write_files(tmp_path / "docs", DOUBTFUL)])
    (verdict,) = model_index.review().decisions
    split = model_index.split("Alice Moyo", "docs/b.txt")
    assert "Moyo" in names(model_index)
    model_index.undo(split.id)
    assert "Moyo" not in names(model_index)
    model_index.undo(verdict.id)
    assert ("Moyo" in names(model_index), len(server.calls_for("verdicts"))) == (True, 1)


def test_a_model_that_says_yes_to_everything_does_not_fuse_two_people(model_index, server):
    server.respond = saying("same")
    model_index.add(notes("Alice Moyo joined Acme.", "Ben Moyo joined Globex.", "Moyo lives in Lagos."))
    assert len(model_index.entities(type="person").entities) == 3


def test_a_failed_verdict_call_leaves_the_pair_apart_until_the_next_run(model_index, server, tmp_path):
    server.respond = lambda call: failure(500) if call.task == "verdicts" else None
    assert "stay apart" in model_index.ingest([write_files(tmp_path / "docs", DOUBTFUL)]).warnings[0]
    server.respond = saying("same")
    model_index.ingest()
    assert "Moyo" not in names(model_index)


def test_things_described_in_other_words_come_up_in_review_where_a_model_can_judge_them(model_index, server):
    listing(server, goal=["running goal", "40km weekly running"], place=["Oslo"])
    model_index.add(notes("She set a running goal in Oslo.", "He keeps up his 40km weekly running."))
    (pair,) = model_index.review().pairs
    assert ({pair.first.name, pair.second.name}, server.calls_for("verdicts")) == (
        {"running goal", "40km weekly running"},
        [],
    )
    server.respond = saying("same")
    result = model_index.review(judge=True)
    assert (result.pairs, result.usage.calls, len(names(model_index))) == ([], 1, 2)


FILES = {
    "a.txt": "Bea Stone joined Acme in 2020. Bea Stone lives in Oslo.",
    "b.txt": "Beatrice Rock joined Globex in 2023.",
    "c.txt": "Bea Stone founded Initech.",
}


def test_a_merge_reconciles_facts_keeps_the_older_id_and_can_be_undone(index):
    index.add(notes(FILES["a.txt"]))
    index.add(notes(later=FILES["b.txt"]))
    before, older, newer = graph_of(index), index.entity("Bea Stone").id, index.entity("Beatrice Rock").id
    decision = index.merge("Beatrice Rock", "Bea Stone")
    assert index.entity(newer).id == index.entity("Beatrice Rock").id == older
    assert index.facts("Acme").facts[0].valid_to == "2023"
    index.undo(decision.id)
    assert graph_of(index) == before
    assert index.entity("Beatrice Rock").id not in (older, newer)


def test_decisions_survive_edits_renames_and_a_rebuild(either_index, tmp_path):
    docs = write_files(tmp_path / "docs", FILES)
    either_index.ingest([docs])
    either_index.split("Bea Stone", ["docs/c.txt"])
    either_index.merge(either_index.facts("Acme").facts[0].subject_id, "Beatrice Rock")
    either_index.retract(either_index.facts("Oslo").facts[0].id)
    for name, text in FILES.items():
        (docs / name).rename(docs / f"new-{name}")
        either_index.ingest()
        write_files(docs, {f"new-{name}": f"It rained. {text}"})
        either_index.ingest()
    either_index.rebuild()
    subjects = {fact.object: fact.subject_id for fact in either_index.facts().facts}
    assert subjects.keys() == {"Acme", "Globex", "Initech"}
    assert subjects["Acme"] == subjects["Globex"] != subjects["Initech"]
    assert [decision.dormant for decision in either_index.review().decisions] == [False] * 3
    check_invariants(either_index)


def test_a_merge_lasts_while_both_names_occur_and_is_dormant_otherwise(index):
    index.add(notes(a=FILES["a.txt"], b=FILES["b.txt"]))
    index.merge("Bea Stone", "Beatrice Rock")
    index.remove("b")
    assert index.review().decisions[0].dormant
    index.add(notes(other="Beatrice Rock founded Hooli."))
    assert index.entity("Beatrice Rock").id == index.entity("Bea Stone").id


def test_the_latest_decision_wins_and_revert_takes_one_back(index):
    index.add(notes(a=FILES["a.txt"], b=FILES["b.txt"]))
    index.merge("Bea Stone", "Beatrice Rock")
    split = index.split("Bea Stone", "b")
    assert index.entity("Beatrice Rock").id != index.entity("Bea Stone").id
    index.revert(split.commit)
    assert index.entity("Beatrice Rock").id == index.entity("Bea Stone").id


def test_retracting_a_successor_reopens_the_fact_that_it_ended(index):
    index.add(notes("Bea Stone joined Acme in 2020. Bea Stone joined Globex in 2022. Bea Stone joined Acme in 2024."))
    index.retract(index.facts("Acme", at=2025).facts[0].id)
    assert [(f.object, f.status) for f in index.facts().facts] == [("Acme", "ended"), ("Globex", "open")]


def test_a_purge_erases_the_decisions_and_verdicts_that_rest_on_a_document(model_index, server):
    server.respond = saying("same")
    model_index.add(notes("Xy Vrzkplm joined Acme.", "Xy lives in Lagos.", "Bo Lind joined Acme."))
    model_index.merge("Xy Vrzkplm", "Bo Lind")
    model_index.remove("note-1", purge=True)
    assert files_holding(model_index.folder, "vrzkplm") == []
    check_invariants(model_index)


def test_curation_on_the_command_line(index):
    index.add(notes(a=FILES["a.txt"], b=FILES["b.txt"], c=FILES["c.txt"]))
    where = "--index", index.folder
    split = json.loads(cli("split", "Bea Stone", "--document", "c", "--json", *where).stdout)
    assert split["id"] in cli("review", *where).stdout
    assert "undid" in cli("undo", split["id"], *where).stdout
    with pytest.raises(FactloomError, match="no decision"):
        index.undo(split["id"])


def test_synonyms_and_inverses_are_one_fact(model_index):
    model_index.add(notes("Initech is owned by Acme.", "Acme is based in Oslo."))
    assert triples(model_index.facts()) == [("Acme", "headquartered_in", "Oslo"), ("Acme", "owns", "Initech")]
    assert triples(model_index.facts(relation="owned_by")) == [("Initech", "owned_by", "Acme")]


def test_a_closed_ontology_with_typed_properties_admits_only_what_it_lists(model_index, server, tmp_path):
    ontology = "closed: true\nrelations: [docks_at]\ntypes:\n  port:\n"
    ontology += "  vessel: {synonyms: [ship], properties: {length: number}}"
    write_files(tmp_path, {"own.yaml": ontology})

    def respond(call):
        length = "120 metres" if "120" in call.text else "135 metres"
        said = [
            ("docks_at", "Oslo"),
            ("visited", "Oslo"),
            ("docks_at", "Bo"),
            ("has_length", length),
            ("length", "Oslo"),
        ]
        entities = [
            {"name": name, "type": kind} for name, kind in (("Aurora", "ship"), ("Oslo", "port"), ("Bo", "person"))
        ]
        return {"entities": entities, "facts": [{"subject": "Aurora", "relation": r, "object": o} for r, o in said]}

    server.respond = respond
    text = "Aurora, {} metres long, met Bo in Oslo."
    model_index.add(notes((text.format(120), "2020"), (text.format(135), "2023")), ontology="own.yaml")
    assert "only these relations: docks_at, length (number)" in server.calls[0].body["messages"][0]["content"]
    assert names(model_index) == ["Aurora", "Oslo"]
    assert triples(model_index.facts(at=2024)) == [("Aurora", "docks_at", "Oslo"), ("Aurora", "length", 135)]
    versions = [(v.valid_from, v.valid_to, v.properties) for v in model_index.history("Aurora").versions]
    assert versions == [(None, "2023", {"length": 120}), ("2023", None, {"length": 135})]
    check_invariants(model_index)


@pytest.mark.parametrize(
    ("content", "cause"),
    [("relations: {a: {exclusive: true}}", "relations.a.exclusive"), ("relations: {a: [x], b: [x]}", "both a and b")],
)
def test_a_faulty_ontology_is_refused_by_its_key(index, tmp_path, content, cause):
    write_files(tmp_path, {"own.yaml": content})
    with pytest.raises(FactloomError, match=cause):
        index.add(notes("Text."), ontology="own.yaml")


def test_tune_proposes_an_ontology_that_an_ingest_takes(either_index, server, tmp_path):
    proposal = {"name": "acquainted_with", "synonyms": ["knows", "unseen"], "inverses": [], "one_at_a_time": "no"}
    server.respond = lambda call: {"relations": [proposal]} if call.task == "ontology" else None
    write_files(tmp_path / "docs", FILES | {"d.txt": "Bea Stone knows Cy Dunn."})
    result = either_index.tune(["docs"])
    assert (result.relations["works_at"], either_index.folder.exists()) == (2, False)
    either_index.ingest(["docs"], ontology=result.files[0])
    assert either_index.facts("Initech").facts
    assert ("acquainted_with" in either_index.stats().relations) == bool(server.calls)
    with pytest.raises(FactloomError, match="already there"):
        either_index.tune(["docs"])


def test_names_that_a_statement_tells_apart_stay_apart(model_index, server):
    people = [{"name": name, "type": "person"} for name in ("Mr Moyo", "Ms Moyo", "George Washington")]
    facts = [["Mr Moyo", "married_to", "Ms Moyo"], ["Ms Moyo", "lives_in", "Washington"]]
    server.respond = lambda call: {"entities": people, "facts": facts} if call.task == "extraction" else None
    model_index.add(notes("George Washington is dead. Mr Moyo married Ms Moyo. Ms Moyo lives in Washington."))
    assert triples(model_index.facts("Ms Moyo")) == [
        ("Mr Moyo", "married_to", "Ms Moyo"),
        ("Ms Moyo", "lives_in", "Washington"),
    ]


def test_an_undone_verdict_is_not_asked_again_when_its_documents_change(model_index, server):
    server.respond = saying("same")
    model_index.add(notes(*DOUBTFUL.values()))
    model_index.undo(model_index.review().decisions[0].id)
    model_index.add(notes(later="Alice Moyo knows Bob Ray."))
    model_index.remove("note-1")
    assert "Moyo" in names(model_index)


def test_retracting_a_wrong_date_of_birth_reunites_a_person(index):
    index.add(notes("Di Fox was born on 3 May 1970.", "Di Fox was born on 3 May 1907."))
    index.retract(next(fact.id for fact in index.facts().facts if fact.object == "1907-05-03"))
    assert names(index) == ["Di Fox"]


def test_one_passing_remark_does_not_describe_a_widely_named_thing(index):
    index.add(notes(remark="Norland is a dreary country."))
    assert index.entity("Norland").description == "a dreary country"
    index.add(notes(*(f"Firm{n} is based in Norland." for n in range(8))))
    assert index.entity("Norland").description == ""


@pytest.mark.parametrize(
    ("one", "other", "type"),
    [
        ("Blue Harbor", "BlueHarbor", "organization"),
        ("Vega-4", "Vega4", "product"),
        ("Tarn council", "Tarn’s council of elders", "organization"),
        ("Tarn TechWeek", "Tech Week", "event"),
        ("Ines Karlsen", "Ines Carlsen", "person"),
        ("Robert Quill", "Bob Quill", "person"),
        ("the warehouse fire", "warehouse blaze", "event"),
    ],
)
def test_lookalikes_go_to_the_model_and_its_verdict_joins_them(model_index, server, one, other, type):
    facts = [
        (f"{verb} {name}", "Uma Roy/person", verb, f"{name}/{type}")
        for verb, name in (("praised", one), ("saw", other))
    ]
    reading(server, *facts, verdicts=lambda line: "same")
    model_index.add(notes(f"Uma Roy praised {one}."))
    model_index.add(notes(later=f"Uma Roy saw {other}."))
    assert (len(judged(server)), len(names(model_index))) == (1, 2)
    check_invariants(model_index)


def test_the_judge_sees_each_names_context_facts_and_document(model_index, server):
    model_index.add(
        [
            {"id": "a", "title": "Staff | news", "date": "2021-05-03", "text": "Uma Roy founded Blue Harbor in 2019."},
            {"id": "b", "text": "BlueHarbor is based in Oslo."},
        ]
    )
    first, second = judged(server)[0].split(" | ")
    assert first.startswith("Blue Harbor (organization, ")
    assert first.endswith("Facts: Uma Roy founded Blue Harbor (2019). From: Staff / news, 2021-05-03.")
    assert "“BlueHarbor is based in Oslo.”" in second


def test_a_large_index_finds_an_old_lookalike_without_reading_every_entity(model_index, server, monkeypatch):
    model_index.add(
        notes(*(f"Person N{n} founded Firm{n}." for n in range(90)), old="Ed Voss founded Tarn Marine Institute.")
    )
    model_index.rebuild()
    scanned, scan = [], Rows.all
    monkeypatch.setattr(Rows, "all", lambda rows: scanned.append(rows.table.name) or scan(rows))
    model_index.add(notes(new="Marine Institute is based in Oslo."), recluster_share="never")
    assert was_judged(server, "Tarn Marine Institute", "Marine Institute")
    assert "entities" not in scanned


def test_an_update_judges_a_capped_number_of_pairs_and_a_rerun_judges_none(model_index, server, tmp_path):
    firms = [f"{a}{b}" for a in ("Ash", "Elm", "Fir", "Oak", "Yew") for b in ("by", "ford", "holm", "wick")]
    texts = {"a.txt": "{0} Mills is based in Oslo.", "b.txt": "{0}Mills is based in Bergen."}
    docs = write_files(tmp_path / "docs", {name: " ".join(map(text.format, firms)) for name, text in texts.items()})
    commit = model_index.ingest([docs]).commit
    assert 0 < len(judged(server)) < len(firms) <= len(model_index.review().pairs)
    calls = len(server.calls)
    assert (model_index.ingest().commit, len(server.calls)) == (commit, calls)


JOBS = notes(("Uma Roy works at Tarn Marine Institute.", "2022"), ("Uma Roy works at Marine Institute.", "2023"))


def test_a_lookalike_that_would_end_a_job_is_judged_first_and_beyond_the_cap(model_index, server, monkeypatch):
    monkeypatch.setattr("factloom.update.candidates._MORE_PAIRS", -1)
    server.respond = saying("same")
    model_index.add([*JOBS, *notes(a="Alice Moyo joined Acme.", b="Moyo lives in Lagos.")])
    assert len(judged(server)) == 1
    assert [fact.status for fact in model_index.facts("Uma Roy").facts] == ["open"]


def test_a_lookalike_that_ends_a_job_heads_the_review_if_no_model_is_sure(either_index):
    either_index.add([*JOBS, *notes(a="Alice Moyo joined Acme.", b="Moyo lives in Lagos.")])
    pair = either_index.review().pairs[0]
    assert (pair.first.name, pair.second.name) == ("Tarn Marine Institute", "Marine Institute")
    assert "ends" in pair.reason


def test_a_chain_of_verdicts_never_joins_a_pair_that_was_judged_different(model_index, server):
    spellings = ["Blue Harbor", "BlueHarbor", "Blue Harbour"]
    facts = [(f"saw {name}.", "Uma Roy/person", "saw", f"{name}/organization") for name in spellings]
    reading(server, *facts, verdicts=lambda line: "same" if "Blue Harbor" in line else "different")
    texts = notes(*(f"Uma Roy saw {name}." for name in spellings))
    model_index.add(texts)
    assert model_index.entity("BlueHarbor").id != model_index.entity("Blue Harbour").id
    before = graph_of(model_index)
    model_index.rebuild()
    assert graph_of(model_index) == before


@pytest.mark.parametrize(
    ("long", "short"),
    [
        ("Salmon Growers/organization", "Salmon/food"),
        ("Tarn Foundation/organization", "Tarn/organization"),
        ("Otto Brandt/person/a lawyer", "Otto/person/a caller"),
        ("Vesta Ltd/organization/the holding firm", "Vesta/organization/the shop"),
    ],
)
def test_no_rule_joins_two_things_that_the_model_listed(model_index, server, long, short):
    first, second = long.split("/")[0], short.split("/")[0]
    reading(server, ("met", "Uma Roy/person", "met", long), ("likes", "Uma Roy/person", "likes", short))
    model_index.add(notes(f"Uma Roy met {first}. Uma Roy likes {second}.", f"Uma Roy met {first} again."))
    assert names(model_index) == sorted([first, second, "Uma Roy"])


def test_a_parent_and_its_subsidiary_stay_apart_across_documents(model_index, server, tmp_path):
    parent, child = "Vesta Ltd/organization", "Vesta/organization"
    reading(
        server,
        ("controls", parent, "controls", child),
        ("audits", "Uma Roy/person", "audits", parent),
        ("shops", "Uma Roy/person", "shops_at", child),
    )
    texts = notes("Uma Roy audits Vesta Ltd.", "Uma Roy shops at Vesta.", "Vesta Ltd controls Vesta.")
    for text in texts:
        model_index.add([text])
    assert sorted(triples(model_index.facts())) == [
        ("Uma Roy", "audits", "Vesta Ltd"),
        ("Uma Roy", "shops_at", "Vesta"),
        ("Vesta Ltd", "controls", "Vesta"),
    ]
    fresh = Index(tmp_path / "fresh", model="mock", base_url=server.url)
    fresh.add(texts)
    assert graph_of(model_index) == graph_of(fresh)
    model_index.remove("note-3")
    assert len(names(model_index)) == 2


@pytest.mark.parametrize("name", ["{}'s sister/person//my sister", "my sister/person"])
def test_my_sister_belongs_to_her_speaker(model_index, server, name):
    said = [("Uma", "called"), ("Uma", "visited"), ("Ed", "hugged")]
    reading(server, *((verb, f"{speaker}/person", verb, name.format(speaker)) for speaker, verb in said))
    model_index.add(notes(*(f"{speaker}: I {verb} my sister." for speaker, verb in said)))
    sisters = {fact.relation: fact.object_id for fact in model_index.facts().facts}
    assert sisters["called"] == sisters["visited"] != sisters["hugged"]
    assert {"Uma", "Ed"} <= set(names(model_index))


@pytest.mark.parametrize("name", ["{} council/organization//the council", "the council/organization"])
def test_a_generic_name_joins_nothing_across_documents(model_index, server, name):
    towns = {"Tarn": "elected", "Voss": "sued"}
    reading(server, *((verb, f"{town}/place", verb, name.format(town)) for town, verb in towns.items()))
    model_index.add(notes(*(f"{town} {verb} the council." for town, verb in towns.items())))
    assert len({fact.object_id for fact in model_index.facts().facts}) == 2


def test_an_inflected_mention_is_no_alias_in_other_documents(model_index, server):
    reading(
        server,
        ("Петрова встретил", "Олег/person", "met", "Иван Петров/person//Ивана Петрова"),
        ("живёт", "Ивана Петрова/person", "lives_in", "Сочи/place"),
    )
    model_index.add(notes("Ивана Петрова встретил Олег. Иван Петров был рад.", "Ивана Петрова живёт в Сочи."))
    assert {"Иван Петров", "Ивана Петрова"} <= set(names(model_index))


def test_what_two_unnamed_writers_each_call_their_own_stays_apart(model_index, server):
    reading(server, ("lives", "my sister/person", "lives_in", "Oslo/place"))
    model_index.add(notes("Well, my sister lives in Oslo.", "And my sister lives in Oslo too."))
    assert len(model_index.entities(type="person").entities) == 2


def test_a_given_name_under_a_heading_means_the_person_in_the_heading(index):
    text = "# Staff\n\n## Laura Quill\n\nLaura joined Acme in 2019.\n\n## Laura Voss\n\nLaura lives in Oslo."
    index.add(notes(text))
    assert sorted(triples(index.facts())) == [("Laura Quill", "works_at", "Acme"), ("Laura Voss", "lives_in", "Oslo")]


def test_a_headline_that_opens_with_a_name_is_no_full_name(index):
    index.add(notes("# Laura Leaves\n\nLaura joined Acme in 2019.", "# Acme Roadmap\n\nAcme acquired Globex in 2020."))
    assert names(index) == ["Acme", "Globex", "Laura"]


def test_a_given_name_that_a_speaker_shares_is_not_taken_for_someone_else(index):
    turns = [
        "NINA ROY: Our auditor is Peter Quill, a lawyer.",
        "PETER VOSS: Can you tell me how sales are?",
        "NINA ROY: Good question, Peter. They are up.",
        "PETER VOSS: Fine.",
    ]
    index.add(notes("\n\n".join(turns)))
    assert index.entity("Peter Quill").mentions == 1


def test_a_common_noun_in_a_described_name_joins_nothing_by_rule(model_index, server):
    reading(
        server,
        ("enjoyed", "Uma/person", "enjoyed", "Uma's spring sailing trip/event//sailing"),
        ("teaches", "Uma/person", "teaches", "sailing/activity"),
    )
    model_index.add(notes("Uma enjoyed the sailing this spring.", "Uma teaches sailing."))
    assert {"Uma's spring sailing trip", "sailing"} <= set(names(model_index))
