import csv
import json
import os

import networkx as nx
import pytest

from factloom import Document, FactloomError, Index
from loopback import ModelServer
from support import cli

TITLE = '=HYPERLINK("x") <b>&amp;'
SENTENCE = 'Ann Lee joined Acme in 2020 \x1b[2J "so" <i>]]> \\ it goes.'


@pytest.fixture(scope="module")
def odd(tmp_path_factory):
    metadata = {"note": "@SUM(1)\nnext\x01", "level": -3, "tags": ["a;b", "+c"], "a:b,c": True}
    with ModelServer() as server:
        index = Index(tmp_path_factory.mktemp("odd") / "index", model="mock", base_url=server.url)
        index.add(
            [
                Document(id="=a", title=TITLE, text=SENTENCE, date="2021-03", metadata=metadata),
                Document(id="'=a", text="Bo Lind knows Ann Lee."),
            ]
        )
    return index


def read_neo4j(folder):
    """Nodes by id space and id, and relationships, checked as the importer checks them."""
    readers = {"": str, "long": int, "double": float, "boolean": "true".__eq__, "date": str}
    readers |= dict.fromkeys(("string[]", "LABEL"), lambda text: text.split(";"))
    nodes, relationships = {}, []
    for path in folder.glob("*.csv"):
        with path.open(newline="", encoding="utf-8") as file:
            header, *rows = csv.reader(file, strict=True)
        for row in rows:
            record = {}
            for field, cell in zip(header, row, strict=True):
                name, _, kind = field.partition(":")
                if "ID(" in kind:
                    role, space = kind.rstrip(")").split("(")
                    record[role] = (space, cell)
                elif cell:
                    record[name or kind] = cell if kind == "TYPE" else readers[kind](cell)
            if "ID" in record:
                assert nodes.setdefault(record["ID"], record) is record
            else:
                relationships.append(record)
    assert all(r["START_ID"] in nodes and r["END_ID"] in nodes and r["TYPE"] for r in relationships)
    return nodes, relationships


@pytest.mark.parametrize("filters", [{}, {"at": "2024"}, {"known_at": "2001"}], ids=str)
def test_graphml_and_neo4j_hold_the_entities_and_facts(sample, tmp_path, filters):
    facts, entities = sample.facts(**filters).facts, sample.entities(**filters).entities
    sample.export("g.graphml", format="graphml", **filters)
    graph = nx.read_graphml("g.graphml", force_multigraph=True)
    assert {id: (d["label"], d["degree"], json.loads(d["aliases"])) for id, d in graph.nodes(data=True)} == {
        e.id: (e.name, e.degree, e.aliases) for e in entities
    }
    assert {id: (a, d["relation"], b, d.get("valid_to")) for a, b, id, d in graph.edges(keys=True, data=True)} == {
        f.id: (f.subject_id, f.relation, f.object_id, f.valid_to) for f in facts if f.object_id
    }

    sample.export("csv", format="neo4j", **filters)
    nodes, relationships = read_neo4j(tmp_path / "csv")
    assert {id: node["LABEL"] for (space, id), node in nodes.items() if space == "Entity"} == {
        e.id: ["Entity", e.type] if e.type else ["Entity"] for e in entities
    }
    stated = [r for r in relationships if r["TYPE"] != "NAMED_IN"]
    assert {r["id"]: (nodes[r["START_ID"]]["name"], r["TYPE"], nodes[r["END_ID"]]["name"]) for r in stated} == {
        f.id: (f.subject, f.relation, f.object) for f in facts
    }


def test_text_stays_text_in_graphml(odd):
    (said,) = odd.facts("Acme").facts[0].evidence
    result = odd.export("g.graphml", format="graphml")
    evidence = {data["evidence"] for _, _, data in nx.read_graphml("g.graphml").edges(data=True)}
    assert said.text.replace("\x1b", "\ufffd") in evidence
    assert "U+FFFD" in result.warnings[0]


def test_text_stays_text_in_csv(odd, tmp_path):
    result = odd.export("csv", format="neo4j")
    nodes, relationships = read_neo4j(tmp_path / "csv")
    document = nodes["Document", "'=a"]
    assert (document["title"], document["note"]) == (f"'{TITLE}", "'@SUM(1)\nnext\x01")
    assert (document["level"], document["tags"], document["a_b_c"]) == (-3, ["a\uff1bb", "'+c"], True)
    assert odd.facts("Acme").facts[0].evidence[0].text in [r.get("evidence") for r in relationships]
    assert len(result.warnings) == 2


@pytest.mark.parametrize("format", ["parquet", "graphml", "neo4j", "html"])
def test_an_export_replaces_only_an_earlier_export(odd, tmp_path, format):
    files = [tmp_path / name for name in odd.export("out", format=format).files]
    assert "replaced the earlier export" in odd.export("out", format=format).warnings[-1]
    files[-1].write_text("id,my own work on factloom\n")
    before = [(file.read_bytes(), file.stat().st_ino) for file in files]
    with pytest.raises(FactloomError, match="is no earlier export"):
        odd.export("out", format=format)
    assert [(file.read_bytes(), file.stat().st_ino) for file in files] == before


@pytest.mark.skipif(os.name != "posix", reason="it limits the size of files")
def test_an_export_that_cannot_finish_leaves_the_earlier_one(sample, odd, tmp_path):
    import resource

    odd.export("csv", format="neo4j")
    before = {path: path.read_bytes() for path in (tmp_path / "csv").iterdir()}

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (8_000, 8_000))

    run = cli("export", "csv", "--format", "neo4j", "--index", sample.folder, preexec_fn=limit)
    assert (run.returncode, run.stderr.count("\n")) == (1, 1)
    assert "cannot write to csv" in run.stderr
    assert {path: path.read_bytes() for path in (tmp_path / "csv").iterdir()} == before


def test_a_wrong_format_or_destination_gets_one_line(odd, tmp_path):
    (tmp_path / "file").write_text("mine")
    with pytest.raises(FactloomError, match="did you mean 'graphml'"):
        odd.export("out", format="graphxml")
    with pytest.raises(FactloomError, match="fills a folder"):
        odd.export("file", format="neo4j")
    with pytest.raises(FactloomError, match="cannot write to file"):
        odd.export("file/g.graphml", format="graphml")
    assert odd.export(tmp_path, format="graphml").files == [str(tmp_path / "graph.graphml")]
