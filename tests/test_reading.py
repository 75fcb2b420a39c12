import codecs
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from factloom import FactloomError, Index
from factloom.extract.split import chunks, split_document
from support import triples, write_files

JOINED = "Zoë Adler joined Acme in January 2023.\nShe lives in Oslo."


def rows(*objects):
    return "\n".join(row if isinstance(row, str) else json.dumps(row) for row in objects)


def documents(index):
    return {document.id: document for document in index.documents().documents}


def test_dates_come_from_front_matter_then_fields_then_file_names(index, tmp_path):
    files = {
        "2020-01-01-a.md": "---\ndate: 2024-03-05\ntitle: Plan\ncode: 007\ntags: [x, y]\n---\nText.",
        "sub/2021-06-07 b.txt": "Text too.",
        "c.md": "# A heading\n\nMore text.",
        "rows.jsonl": rows({"id": "r1", "text": "A row.", "Date": "June 2019", "team": "hr"}),
    }
    assert index.ingest([write_files(tmp_path / "wiki", files)]).undated == 1
    found = documents(index)
    assert {id: (d.title, d.date, d.date_source) for id, d in found.items()} == {
        "wiki/2020-01-01-a.md": ("Plan", "2024-03-05", "front matter"),
        "wiki/sub/2021-06-07 b.txt": (None, "2021-06-07", "file name"),
        "wiki/c.md": ("A heading", None, None),
        "wiki/rows.jsonl#r1": (None, "2019-06", "field"),
    }
    assert found["wiki/2020-01-01-a.md"].metadata == {"code": "007", "tags": ["x", "y"]}
    assert [d.id for d in index.documents(where={"tags": "y"}).documents] == ["wiki/2020-01-01-a.md"]
    assert [d.id for d in index.documents(where="team=hr").documents] == ["wiki/rows.jsonl#r1"]


def test_encodings_line_ends_and_accents_give_one_text(index, tmp_path):
    files = {
        "plain.txt": JOINED,
        "bom.TXT": codecs.BOM_UTF8 + JOINED.encode(),
        "wide.txt": JOINED.encode("utf-16"),
        "crlf.txt": JOINED.replace("\n", "\r\n"),
        "decomposed.txt": JOINED.replace("ë", "e\u0308"),
    }
    index.ingest([write_files(tmp_path / "docs", files)])
    assert list(index.table("documents")["text"]) == [JOINED] * len(files)
    assert triples(index.facts("Acme")) == [("Zoë Adler", "works_at", "Acme")]


def test_a_bad_row_is_named_by_its_line_and_costs_only_itself(index, tmp_path):
    bad = [
        "{broken",
        {"id": "b", "words": "x"},
        {"id": "a", "text": "Again."},
        {"text": "x", "date": "03/04/2025"},
        "[1]",
    ]
    write_files(tmp_path, {"rows.jsonl": rows({"id": "a", "text": "Good."}, *bad, "", {"text": "No id."})})
    result = index.ingest(["rows.jsonl"])
    assert result.added == 2
    result.skipped.sort(key=lambda skip: skip.source)
    assert [skip.source for skip in result.skipped] == [f"rows.jsonl, line {line}" for line in range(2, 7)]
    for skip, word in zip(result.skipped, ["JSON", "--text-field", "taken", "03/04/2025", "object"], strict=True):
        assert word in skip.cause


def test_a_source_remembers_its_options(index, tmp_path):
    files = {
        "a.jsonl": rows({"key": 1, "body": "One."}),
        "drafts/b.jsonl": rows({"key": 2, "body": "Two."}),
        "c.md": "x",
    }
    write_files(tmp_path / "in", files)
    options = {"include": "*.jsonl", "exclude": "drafts", "text_field": "body", "id_field": "key", "meta": {"a": "b"}}
    index.ingest(["wiki=in"], **options)
    write_files(tmp_path / "in", {"d.jsonl": rows({"key": 3, "body": "Three."})})
    result = Index(index.folder).ingest()
    assert (result.added, result.unchanged, result.skipped) == (1, 1, [])
    assert {id: d.metadata for id, d in documents(index).items()} == {
        "wiki/a.jsonl#1": {"a": "b"},
        "wiki/d.jsonl#3": {"a": "b"},
    }


def test_a_path_inside_a_source_belongs_to_it_and_names_are_never_shared(index, tmp_path):
    write_files(tmp_path, {"one/docs/a.txt": "A.", "two/docs/b.txt": "B."})
    index.ingest(["one/docs"])
    write_files(tmp_path, {"one/docs/sub/c.txt": "C."})
    index.ingest(["one/docs/sub/c.txt"])
    with pytest.raises(FactloomError, match="NAME="):
        index.ingest(["two/docs"])
    index.ingest(["other=two/docs"])
    assert list(documents(index)) == ["docs/a.txt", "docs/sub/c.txt", "other/b.txt"]


def test_a_moved_source_keeps_its_documents(index, tmp_path):
    index.ingest([write_files(tmp_path / "docs", {"a.txt": JOINED})])
    (tmp_path / "docs").rename(tmp_path / "elsewhere")
    assert "is not there" in index.ingest().skipped[0].cause
    assert index.sources_move("docs", "elsewhere").sources[0].documents == 1
    assert index.ingest().unchanged == 1
    assert documents(index)["docs/a.txt"].uri == (tmp_path / "elsewhere" / "a.txt").as_uri()


def test_clutter_links_and_the_index_itself_are_passed_over(tmp_path):
    folder = write_files(tmp_path / "docs", {"a.txt": "A.", ".hidden.txt": "x", ".git/config": "x", "~$a.txt": "x"})
    write_files(tmp_path, {"outside.txt": "x"})
    (folder / "link.txt").symlink_to(tmp_path / "outside.txt")
    (folder / "loop").symlink_to(folder)
    index = Index(folder / "index")
    index.ingest([folder])
    again = index.ingest([folder])
    assert (again.added, again.unchanged, again.skipped) == (0, 1, [])


def test_a_file_that_fails_to_read_keeps_its_earlier_version(index, tmp_path):
    folder = write_files(tmp_path / "docs", {"a.txt": JOINED, "b.txt": "B."})
    index.ingest([folder])
    write_files(folder, {"a.txt": b"\x00\x01\x02\xff\x00"})
    result = index.ingest([folder], prune=True)
    assert ([skip.source for skip in result.skipped], result.removed) == (["docs/a.txt"], 0)
    assert triples(index.facts("Acme"))
    with pytest.raises(FactloomError, match="--max-skipped"):
        index.ingest([folder], max_skipped=0)


PIECES = [
    "A word",
    "and more of them ",
    ". ",
    "Dr. X",
    "\n",
    "\n\n",
    "# Heading\n",
    "字" * 90,
    "。",
    " ",
    "é" * 400,
    "- ",
]


@settings(max_examples=150)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=8), max_size=120).map("".join))
def test_splitting_loses_no_text_and_keeps_passages_small(text):
    document = split_document("id", None, None, text)
    passages = [text[passage[0].start : passage[-1].end] for passage in document.passages]
    assert "".join("".join(passages).split()) == "".join(text.split())
    assert all(len(" ".join(passage.split()).encode()) <= 1_150 for passage in passages)
    assert [passage for chunk in chunks(document) for passage in chunk.passages] == document.passages
