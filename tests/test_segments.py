"""A search from the stored arrays gives what a search from the rows gives, whatever has happened to the index."""

import shutil
import zipfile
from itertools import cycle
from pathlib import Path

import pytest

from factloom import Document, Index
from support import files_holding, notes

STORY = notes(
    ("Ada Obi founded Acme in 2019. Acme is based in Oslo.", "2019-05-01"),
    ("Bo Lind joined Acme in 2021. Bo Lind knows Cy Dunn.", "2021-03-01"),
    ("Globex acquired Initech in 2022. Cy Dunn joined Globex in 2020.", "2022-08-01"),
    "Zylqor Works is based in Lima. Ada Obi knows Dee Marsh.",
)
QUESTIONS = ["Where is the firm that Bo Lind joined based?", "Whom did Ada Obi know in May 2019, and who owns Initech?"]
FILTERS = [{}, {}, {"at": "2020"}, {"relation": "knows"}, {"published": "2021.."}, {"mode": "fused"}]


def searches(index, **more):
    results = [index.search(question, **filters, **more) for question, filters in zip(cycle(QUESTIONS), FILTERS)]
    return [[(p.document, p.start, p.via, pytest.approx(p.score)) for p in result.passages] for result in results]


def from_rows(index):
    shutil.rmtree("copy", ignore_errors=True)
    return searches(Index(shutil.copytree(index.folder, "copy", ignore=shutil.ignore_patterns("lance"))))


def array_files(index):
    return sorted((index.folder / "lance" / "arrays").glob("*"))


def test_every_kind_of_write_shows_at_once_and_earlier_commits_stay_as_they_were(model_index):
    index = model_index
    index.add(STORY)
    writes = [
        lambda: index.put_fact("Bo Lind", "works_at", "Initech", valid_from="2020"),
        lambda: index.merge("Globex", "Acme"),
        lambda: index.retract(index.facts("Ada Obi", relation="knows").facts[0].id),
        lambda: index.add(Document(id="note-2", text=STORY[1].text, date="2019-05-03", title="Ada Obi")),
        lambda: index.add(notes(("Ada Obi founded Initech in 2018.", "2023-01-01"))),
        index.ingest,
        lambda: index.remove("note-3"),
    ]
    seen = {index.stats().commit: searches(index)}
    for write in writes:
        write()
        seen[index.stats().commit] = found = searches(index)
        assert found == from_rows(index)
    assert len({repr(found) for found in seen.values()}) >= len(writes)
    index.ingest()
    assert {commit: searches(Index(index.folder), commit=commit) for commit in seen} == seen


def test_lancedb_proposes_what_a_scan_of_the_vectors_finds(model_index, monkeypatch):
    index = model_index
    index.add(STORY)
    index.add(notes(later="Bo Lind knows Ada Obi. Initech is based in Lima."))
    index.remove(STORY[1].id)
    scanned, by_vector = searches(index), index.search(QUESTIONS[0], mode="vector", commit=1).passages
    monkeypatch.setattr("factloom.search.candidates._MOST_NUMBERS_SCANNED", 0)
    assert searches(index) == scanned
    proposed = index.search(QUESTIONS[0], mode="vector", commit=1).passages
    assert [p.document for p in proposed] == [p.document for p in by_vector]
    assert len(proposed) == len(STORY)


def test_a_damaged_file_of_arrays_changes_no_result_and_an_ingest_mends_it(model_index):
    model_index.add(STORY)
    expected, (file,) = searches(model_index), array_files(model_index)
    model_index.close()
    file.write_bytes(file.read_bytes().replace(b"knows", b"hates"))
    index = Index(model_index.folder)
    assert searches(index) == expected
    assert "an ingest mends it" in index.search(QUESTIONS[0]).warnings[0]
    assert not index.verify().ok
    model_index.ingest()
    assert (index.search(QUESTIONS[0]).warnings, index.verify().ok) == ([], True)


def test_a_purge_erases_the_arrays_also_for_a_reader_that_has_them_open(model_index):
    model_index.add(STORY)
    reader = Index(model_index.folder)
    assert reader.search("Zylqor", mode="keyword").passages
    assert set(array_files(reader)) <= set(files_holding(reader.folder, "zylqor"))
    model_index.remove("note-4", purge=True)
    assert array_files(reader)
    assert files_holding(reader.folder, "zylqor") == []
    assert reader.search("Zylqor", mode="keyword", commit=1).passages == []


def test_an_index_of_the_first_release_gets_arrays_with_its_first_write(tmp_path):
    with zipfile.ZipFile(Path(__file__).parent / "indexes" / "format-1.zip") as archive:
        archive.extractall(tmp_path / "index")
    index = Index(tmp_path / "index", model="none")
    before = index.search("Who joined BigTech?").passages[0]
    assert not array_files(index)
    index.put_fact("Pat", "knows", "Quinn")
    assert array_files(index)
    assert index.search("Who joined BigTech?").passages[0].text == before.text
