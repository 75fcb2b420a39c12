"""`--mapping graphrag` takes in the output of Microsoft GraphRAG."""

import uuid
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest

from factloom import Index
from support import check_invariants, cli, graph_of, public_data, triples, write_files

HARBOUR = (
    "NEWS FROM MCALLISTER MARINE\n\nIngrid van Dijk founded McAllister Marine in Tromsø. The yard, which people who "
    "fish like, employs forty. She later advised the WHO on clinic boats."
)
FERRY = "McAllister Marine built the ferry Nordlys. It sails from Tromsø every morning."
CUT = HARBOUR.index("The yard")
UNITS = {"u1": ("harbour.txt", HARBOUR[: CUT + 12]), "u2": ("harbour.txt", HARBOUR[CUT:]), "u3": ("ferry.txt", FERRY)}
ENTITIES = [
    ("INGRID VAN DIJK", "PERSON", "The founder of a boatyard", ["u1", "u2"]),
    ("MCALLISTER MARINE", "ORGANIZATION", "A boatyard in the north of Norway", ["u1", "u3"]),
    ("WHO", "ORGANIZATION", "A health agency", ["u2"]),
    ("FERRY NORDLYS OF TROMSØ", "VESSEL", "A morning ferry", ["u3"]),
]
RELATIONSHIPS = [
    ("INGRID VAN DIJK", "MCALLISTER MARINE", "Ingrid van Dijk established the boatyard", 9.0, ["u1"]),
    ("INGRID VAN DIJK", "WHO", "Van Dijk advised the WHO on clinic boats", 6.0, ["u2"]),
    ("MCALLISTER MARINE", "FERRY NORDLYS OF TROMSØ", "The yard built the ferry", 8.0, ["u3"]),
]


def write_output(entities=ENTITIES, relationships=RELATIONSHIPS, *, without=(), is_old=False):
    """Write tables with the columns of GraphRAG 3, or of 0.3. It gives entities and relationships new ids each time."""
    documents = {
        title: text for title, text in {"harbour.txt": HARBOUR, "ferry.txt": FERRY}.items() if title not in without
    }
    units = {id: unit for id, unit in UNITS.items() if unit[0] in documents}

    def rows(columns, listed):
        kept = (
            (*row[:-1], [id for id in row[-1] if id in units])
            for row in listed
            if not row[-1] or units.keys() & row[-1]
        )
        return [dict(zip(["id", *columns, "text_unit_ids"], (str(uuid.uuid4()), *row), strict=True)) for row in kept]

    tables = {
        "documents": [
            {"id": f"d-{t}", "title": t, "raw_content" if is_old else "text": text} for t, text in documents.items()
        ],
        "text_units": [
            {"id": id, "text": text, **({"document_ids": [f"d-{title}"]} if is_old else {"document_id": f"d-{title}"})}
            for id, (title, text) in units.items()
        ],
        "entities": rows(["name" if is_old else "title", "type", "description"], entities),
        "relationships": rows(["source", "target", "description", "weight"], relationships),
        "community_reports": [{"id": "r1", "title": "A report", "summary": "It is not taken in."}],
    }
    (folder := Path("output")).mkdir(exist_ok=True)
    for name, table in tables.items():
        pyarrow.parquet.write_table(
            pyarrow.Table.from_pylist(table), folder / f"{'create_final_' * is_old}{name}.parquet"
        )
    return write_files(folder, {"stats.json": '{"num_documents": 2}', "lancedb/units.lance/data/0.lance": b"\0"})


def cited(fact):
    return [evidence.text for evidence in fact.evidence]


@pytest.mark.parametrize("is_old", [False, True])
def test_entities_relationships_and_text_move_over_with_no_extraction(model_index, server, is_old):
    result = model_index.ingest(write_output(is_old=is_old), mapping="graphrag")
    assert (result.added, result.skipped, result.stale) == (2, [], 0)
    assert not server.calls_for("extraction")
    assert {(entity.name, entity.type, entity.description) for entity in model_index.entities().entities} == {
        ("Ingrid van Dijk", "person", "The founder of a boatyard"),
        ("McAllister Marine", "organization", "A boatyard in the north of Norway"),
        ("WHO", "organization", "A health agency"),
        ("Ferry Nordlys of Tromsø", "vessel", "A morning ferry"),
    }
    facts = {fact.object: fact for fact in model_index.facts("Ingrid van Dijk").facts}
    founded = facts["McAllister Marine"]
    assert (founded.relation, founded.statement) == ("related_to", "Ingrid van Dijk established the boatyard")
    assert (founded.properties, founded.valid_from) == ({"weight": 9.0}, None)
    assert cited(founded) == ["Ingrid van Dijk founded McAllister Marine in Tromsø."]
    assert cited(facts["WHO"]) == ["She later advised the WHO on clinic boats."]
    assert model_index.document("output#harbour.txt").text == HARBOUR
    assert model_index.search("sails every morning", mode="keyword").passages[0].document == "output#ferry.txt"
    check_invariants(model_index)


def test_it_syncs_like_any_source(index):
    first = index.ingest(write_output(), mapping="graphrag")
    write_output()
    assert (index.ingest().commit, index.ingest(reextract=True).commit) == (first.commit, first.commit)

    corrected = [(*RELATIONSHIPS[0][:3], 2.0, ["u1"]), RELATIONSHIPS[2]]
    result = index.ingest(write_output(relationships=corrected))
    assert (result.changed, result.unchanged) == (1, 1)
    assert [fact.properties for fact in index.facts("Ingrid van Dijk").facts] == [{"weight": 2.0}]

    assert index.ingest(write_output(relationships=corrected, without=["ferry.txt"]), prune=True).removed == 1
    fresh = Index("fresh")
    fresh.ingest("output", mapping="graphrag")
    assert graph_of(index) == graph_of(fresh)
    assert triples(index.facts()) == [("Ingrid van Dijk", "related_to", "McAllister Marine")]


def test_a_damaged_table_is_named_and_loses_nothing(index):
    index.ingest(write_output(), mapping="graphrag")
    before = graph_of(index)
    Path("output/relationships.parquet").write_bytes(b"PAR1\0 cut short")
    run = cli("ingest", "--prune", "--force", "--index", index.folder)
    assert run.returncode
    assert "relationships.parquet" in run.stderr
    assert graph_of(index) == before


def test_rows_with_no_source_text_are_kept_and_a_row_with_no_name_is_skipped(index):
    entities = [*ENTITIES, ("OLA BERG", "PERSON", "Ola Berg is a pilot.", []), ("", "", "", ["u1"])]
    relationships = [*RELATIONSHIPS, ("OLA BERG", "HARBOUR BOARD", "Ola Berg chairs the Harbour Board.", None, [])]
    result = index.ingest(write_output(entities, relationships), mapping="graphrag")
    assert ["entities, row 6" in skip.source for skip in result.skipped] == [True]
    (fact,) = index.facts("Ola Berg").facts
    assert (fact.object, fact.properties, cited(fact)) == ("Harbour Board", {}, ["Ola Berg chairs the Harbour Board."])


def test_a_lone_name_stays_one_entity_and_a_common_word_is_no_name(index):
    entities = [("KIM", "PERSON", "A skipper", ["u1", "u3"]), ("IT", "ORGANIZATION", "A department", ["u3"])]
    index.ingest(write_output([*ENTITIES, *entities]), mapping="graphrag")
    found = [entity for entity in index.entities().entities if entity.name.upper() in ("KIM", "IT", "WHO")]
    assert sorted((e.name, e.aliases, e.documents) for e in found) == [("IT", [], 1), ("Kim", [], 2), ("WHO", [], 1)]


def test_text_units_stand_in_for_missing_documents(index):
    (write_output() / "documents.parquet").unlink()
    assert index.ingest("output", mapping="graphrag").added == 3
    assert cited(index.facts("WHO").facts[0]) == ["She later advised the WHO on clinic boats."]


@pytest.mark.parametrize("files", [{"memo.txt": "A memo."}, {"entities.parquet": "", "relationships.parquet": ""}])
def test_a_folder_that_is_not_its_output_gets_one_line(index, files):
    folder = write_files(Path("other"), files)
    for name in files.keys() - {"memo.txt"}:
        pyarrow.parquet.write_table(pyarrow.table({"colour": ["red"]}), folder / name)
    run = cli("ingest", folder, "--mapping", "graphrag", "--index", index.folder)
    (line,) = run.stderr.splitlines()
    assert run.returncode
    assert "is not the output of GraphRAG" in line
    assert not index.folder.exists() or not index.sources().sources


def test_output_that_graphrag_wrote_moves_over_whole(index):
    folder = public_data("graphrag/output")
    result = index.ingest(folder, mapping="graphrag")
    assert (result.added, result.skipped) == (6, [])

    def rows(name):
        return pyarrow.parquet.read_table(folder / f"{name}.parquet").to_pylist()

    entities = index.entities().entities
    assert {(e.name.upper(), e.description) for e in entities} == {
        (r["title"], r["description"]) for r in rows("entities")
    }
    assert {"McDonnell Douglas", "NASA", "Cahiers du cinéma", "Jean-Luc Godard", "Yale University"} <= {
        e.name for e in entities
    }
    facts = {(fact.subject.upper(), fact.object.upper()): fact for fact in index.facts().facts}
    assert {ends: (fact.statement, fact.properties["weight"]) for ends, fact in facts.items()} == {
        (row["source"], row["target"]): (row["description"], row["weight"]) for row in rows("relationships")
    }
    assert "to Horace Roberts" in cited(facts["HORACE ROBERTS", "CHARLOTTE FITCH ROBERTS"])[0]
    for evidence in (evidence for fact in facts.values() for evidence in fact.evidence):
        source = (folder.parent / "input" / evidence.document.removeprefix("output#")).read_text(encoding="utf-8")
        assert evidence.text == source[evidence.start : evidence.end]
    assert index.ingest().commit == result.commit
