"""The page on moving from other products does what it says."""

import shutil
from pathlib import Path

from factloom import Index
from support import public_data, write_files
from test_docs import blocks, manual, run_steps, steps_of

SECTIONS = {text.partition("\n")[0]: text for text in manual("moving").split("\n## ")}


def test_from_graphrag():
    shutil.copytree(public_data("graphrag/output"), "output")
    run_steps(steps_of(SECTIONS["GraphRAG"]))


def test_from_lightrag():
    shutil.copytree(public_data("graphrag/lightrag"), "rag_storage")
    exec(blocks(SECTIONS["LightRAG"], "python")[0], script := {})
    run_steps(steps_of(SECTIONS["LightRAG"]))
    index, graph = Index("from-lightrag"), script["graph"]
    assert {entity.name for entity in index.entities().entities} == set(graph.nodes)
    assert {frozenset((f.subject, f.object)) for f in index.facts().facts} == set(map(frozenset, graph.edges))
    (fact,) = index.facts("Michel Legrand").facts
    assert fact.statement == graph.edges["Michel Legrand", "Jacques Demy"]["description"]
    assert "composed by Michel Legrand" in fact.evidence[0].text


def test_from_neo4j():
    nodes = (
        '"id","label","name","born"\n"4:a:0","Person","Fanny Ardant","1949"\n"4:a:1","Movie","The Woman Next Door",""'
    )
    links = '"source","source_label","relation","target","target_label","role"\n'
    links += '"4:a:0","Person","ACTED_IN","4:a:1","Movie","Mathilde"'
    files = {"neo4j/nodes.csv": nodes, "neo4j/relationships.csv": links}
    write_files(Path(), files | {"neo4j.yaml": blocks(SECTIONS["Neo4j"], "yaml")[0]})
    run_steps(steps_of(SECTIONS["Neo4j"]))
    facts = {fact.relation: fact for fact in Index("from-neo4j").facts("Fanny Ardant").facts}
    assert (facts["born"].object, facts["ACTED_IN"].properties) == (1949, {"role": "Mathilde"})
