import json
import os
import pty
import subprocess
import sys

import pyarrow.parquet as pq
import pytest

from factloom import Index
from loopback import failure
from support import FOUR_HOPS, SAMPLE, cli, write_files


def assert_one_line(result, status, *words):
    assert (result.returncode, result.stdout, len(result.stderr.splitlines())) == (status, "", 1), result.stderr
    for word in words:
        assert word in result.stderr


@pytest.mark.parametrize(
    ("arguments", "shown"),
    [
        (["entity", "Alice"], "Alice Moyo ─works_at→ Brightwater Energy"),
        (["entities", "--type", "company"], "Halden Robotics"),
        (["facts", "--limit", "3"], "--limit and --offset"),
        (["communities", "--level", "0"], "level 0"),
        (["documents"], "front matter"),
        (["sources"], str(SAMPLE)),
        (["stats"], "entities"),
        (["log"], "25 added"),
        (["verify"], "sound"),
        (["search", "sonar", "--mode", "keyword"], "EchoLine"),
        (["query", FOUR_HOPS], "Henrik Aalto ─lives_in→ Turku"),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_each_read_prints_for_people(sample, arguments, shown):
    result = cli(*arguments, "--index", sample.folder)
    assert result.returncode == 0, result.stderr
    assert shown in result.stdout


def test_json_is_the_result_that_the_api_returns(sample):
    printed = cli("facts", "Alice", "--at", "2024", "--json", env=os.environ | {"FACTLOOM_INDEX": str(sample.folder)})
    assert json.loads(printed.stdout) == sample.facts("Alice", at="2024").model_dump(mode="json")


def test_export_writes_the_tables_that_the_api_gives(sample, tmp_path):
    assert cli("export", "out", "--format", "parquet", "--index", sample.folder).returncode == 0
    for name in ("documents", "passages", "mentions", "entities", "facts", "communities", "reports"):
        assert (
            pq.read_table(tmp_path / "out" / f"{name}.parquet").to_pylist()
            == sample.table(name).to_dict("records")
            != []
        )


def test_a_missing_index_is_not_created_by_a_read(tmp_path):
    assert_one_line(cli("search", "x", "--index", "nowhere"), 1, "no index", "ingest")
    assert list(tmp_path.iterdir()) == []


def test_wrong_usage_gets_one_line_and_status_2(tmp_path):
    write_files(
        tmp_path,
        {
            "typo.yaml": "concurency: 4",
            "type.yaml": "concurrency: lots",
            "bad.yaml": "a: [",
            "key.yaml": "api_key: sk-1",
        },
    )
    assert_one_line(cli("stats", "--config", "typo.yaml"), 2, "concurency", "did you mean 'concurrency'")
    assert_one_line(cli("stats", "--config", "type.yaml"), 2, "concurrency", "integer")
    assert_one_line(cli("stats", "--config", "bad.yaml"), 2, "not valid YAML")
    assert_one_line(cli("stats", "--config", "key.yaml"), 2, "environment")
    assert_one_line(cli("search", "x", "--mode", "best"), 2, "--help")


def test_unknown_and_ambiguous_names_get_candidates(sample):
    assert_one_line(cli("entity", "Alise", "--index", sample.folder), 1, "did you mean 'Alice Moyo'")
    assert_one_line(cli("entity", "Sam Carter", "--index", sample.folder), 1, "accountant", "robot pilot")


def test_an_empty_folder_and_an_empty_file_are_valid_and_noted(tmp_path):
    (tmp_path / "docs").mkdir()
    result = cli("ingest", "docs")
    assert (result.returncode, "no documents were found" in result.stderr) == (0, True)
    write_files(tmp_path / "docs", {"empty.txt": ""})
    result = cli("ingest", "docs")
    assert (result.returncode, "empty" in result.stderr) == (0, True)
    assert_one_line(cli("ingest", "dcos"), 1, "does not exist")


def test_skipped_input_gives_status_3_and_the_rest_commits(tmp_path):
    write_files(tmp_path / "docs", {"a.txt": "Fine.", "b.exe": b"\x00\x01"})
    result = cli("ingest", "docs", "--json")
    assert (result.returncode, json.loads(result.stdout)["added"]) == (3, 1)
    assert "docs/b.exe" in result.stderr


def test_an_embedder_that_cannot_be_downloaded_gets_one_line(server, tmp_path):
    write_files(tmp_path, {"a.txt": "Text."})
    server.respond = lambda call: failure(500)
    hub = {"HF_HOME": str(tmp_path / "hub"), "HF_HUB_CACHE": str(tmp_path / "hub"), "HF_HUB_OFFLINE": "1"}
    result = cli("ingest", "a.txt", "--model", "m", "--base-url", server.url, env=os.environ | hub)
    assert_one_line(result, 1, "cannot download", "--embedder")
    assert server.calls == []


def test_init_writes_files_that_work_and_never_overwrites_them(tmp_path, server):
    assert cli("init").returncode == 0
    prompt = tmp_path / "prompts" / "extraction.md"
    prompt.write_text("My own words.")
    assert "left as it is" in cli("init").stderr
    index = Index(model="m", base_url=server.url)
    assert index.stats().documents == 0
    index.add([{"id": "a", "text": "Text."}])
    assert server.calls[0].body["messages"][0]["content"] == "My own words."


def test_a_documents_text_cannot_drive_the_terminal(index):
    index.add([{"id": "[bold]a\x1b[2J", "text": "Robots [red]dive[/red] \x1b]0;title\x07 deep."}])
    printed = cli("search", "robots", "--mode", "keyword", "--index", index.folder).stdout
    assert "[red]dive[/red]" in printed
    assert "\x1b" not in printed


def test_a_terminal_shows_a_progress_bar_with_the_time_left(tmp_path):
    write_files(tmp_path / "docs", {f"{n}.txt": f"Report {n}. " + "The robot dives deep. " * 40 for n in range(150)})
    reader, writer = pty.openpty()
    command = [sys.executable, "-m", "factloom", "ingest", "docs"]
    with subprocess.Popen(command, stderr=writer, env=os.environ | {"TERM": "xterm", "TTY_INTERACTIVE": "1"}):
        os.close(writer)
        shown = b""
        with os.fdopen(reader, "rb", buffering=0) as terminal, pytest.raises(OSError):
            while True:
                shown += terminal.read(4096)
    assert b"Extracting" in shown
    assert b"left" in shown
