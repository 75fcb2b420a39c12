"""What several test files use."""

import subprocess
import sys
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from factloom import Document

ROOT = Path(__file__).parents[1]
SAMPLE = ROOT / "data"
FOUR_HOPS = "Where does the founder of the company that makes the battery used by Project Kestrel live?"


def public_data(name):
    path = ROOT.parent / "shared" / "data" / name
    if not path.exists():
        pytest.skip(f"the public data set {name} is not in ../shared/data")
    return path


def write_files(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def notes(*texts, **named):
    """Documents from texts, or from (text, date) pairs."""
    given = {f"note-{number}": text for number, text in enumerate(texts, 1)} | named
    pairs = {id: (value, None) if isinstance(value, str) else value for id, value in given.items()}
    return [Document(id=id, text=text, date=date) for id, (text, date) in pairs.items()]


def cli(*arguments, **options):
    command = [sys.executable, "-m", "factloom", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300, **options)


def triples(result):
    return [(fact.subject, fact.relation, fact.object) for fact in result.facts]


def graph_of(index, **filters):
    """The entities and facts of an index, without ids: what must equal a fresh build's."""
    filters = {"kind": "all"} | filters
    spans = {}
    for row in index.table("mentions", **filters).itertuples():
        spans.setdefault(row.entity_id, []).append((row.document, row.start, row.end))
    entities = {
        entity.id: repr((entity.model_dump(exclude={"id"}), spans.get(entity.id)))
        for entity in index.entities(**filters).entities
    }
    hidden = {"id": True, "subject_id": True, "object_id": True, "evidence": {"__all__": {"uri"}}}
    facts = [
        repr((entities[fact.subject_id], entities.get(fact.object_id), fact.model_dump(exclude=hidden)))
        for fact in index.facts(**filters).facts
    ]
    return sorted(entities.values()), sorted(facts)


def check_invariants(index):
    """Spans equal their slices, and communities and reports fit the facts."""
    texts = dict(index.table("documents")[["id", "text"]].values)
    facts = index.facts().facts
    for fact in facts:
        assert fact.evidence
        for span in fact.evidence:
            assert texts[span.document][span.start : span.end] == span.text
    for table, column in (("mentions", "name"), ("passages", "text")):
        for row in index.table(table).itertuples():
            assert texts[row.document][row.start : row.end] == getattr(row, column)

    communities = {community.id: community for community in index.communities().communities}
    top = [id for community in communities.values() if community.level == 0 for id in community.entity_ids]
    assert sorted(top) == sorted({id for fact in facts for id in (fact.subject_id, fact.object_id) if id})
    fact_ids = {fact.id for fact in facts}
    for community in communities.values():
        assert community.summary
        assert community.fact_ids
        assert fact_ids.issuperset(community.fact_ids)
        if community.parent:
            assert communities[community.parent].level == community.level - 1
            assert set(community.entity_ids) <= set(communities[community.parent].entity_ids)


def files_holding(folder, word):
    """Files under a folder that hold a word in any letter case, looking inside compressed ones too."""
    import lancedb

    contents = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    for path in folder.rglob("*.parquet"):
        contents[path] += repr(pq.read_table(path).to_pylist()).encode()
    for path in folder.rglob("lance/*.lance"):
        table = lancedb.connect(path.parent).open_table(path.stem)
        contents[path] = repr(table.to_arrow()["terms"].to_pylist()).encode()
    return [path for path, data in contents.items() if word.lower().encode() in data.lower()]
