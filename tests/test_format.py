"""Indexes that earlier formats stored must open, whole. Never regenerate one of a format that was released."""

import json
import shutil
import zipfile
from pathlib import Path

import pytest

from factloom import Index
from support import check_invariants, notes

STORED = Path(__file__).parent / "indexes"
ARCHIVES = [STORED / "format-1.zip", STORED / "format-2.zip"]


@pytest.mark.parametrize("archive", ARCHIVES, ids=lambda path: path.stem)
def test_a_stored_index_opens_whole_and_takes_updates(archive, tmp_path):
    with zipfile.ZipFile(archive) as opened:
        opened.extractall(tmp_path / "index")
    index = Index(tmp_path / "index", model="none")
    assert index.verify().ok
    for commit, expected in json.loads(archive.with_suffix(".json").read_text()).items():
        facts = index.facts(commit=int(commit)).facts
        assert [
            [f.id, f.subject, f.relation, f.object, f.valid_from, f.valid_to, f.evidence[0].text] for f in facts
        ] == expected
    assert [decision.action for decision in index.review().decisions] == ["retract", "merge"]
    assert index.search("Who joined BigTech?").passages[0].document == "bigtech"

    index.add(notes("Alice Moyo joined Initech in 2026."))
    assert index.facts("BigTech").facts[0].valid_to == "2026"
    shutil.rmtree(index.folder / "lance")
    index.rebuild()
    check_invariants(index)
