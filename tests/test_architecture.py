import ast
import subprocess
import sys

import pytest

from loopback import Reply
from support import ROOT, write_files

PACKAGE = ROOT / "pipeline" / "factloom"
# From the top down. A module imports from its own package and from lower layers only.
LAYERS = [
    {"__main__"},
    {"apps", "__init__"},
    {"index"},
    {"direct"},
    {"ingest", "upkeep", "project", "curation", "tuning", "evaluation"},
    {"update", "query"},
    {"shared"},
    {"read", "extract", "graph", "store"},
    {"models"},
    {"settings", "ontology"},
    {"resources", "document", "writes"},
    {"text"},
    {"records", "results", "periods", "progress", "errors"},
]
DEPTH = {name: depth for depth, names in enumerate(LAYERS) for name in names}


def imported_parts(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom | ast.Import):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            assert not getattr(node, "level", 0), f"{path} has a relative import"
            names = ((prefix + alias.name).split(".") for alias in node.names)
            yield from (name[1] for name in names if name[0] == "factloom")


def test_imports_point_one_way():
    edges = {
        (path.relative_to(PACKAGE).parts[0].removesuffix(".py"), part, path.name)
        for path in PACKAGE.rglob("*.py")
        for part in imported_parts(path)
    }
    assert len(edges) > 100
    assert [edge for edge in edges if edge[0] != edge[1] and DEPTH[edge[1]] <= DEPTH[edge[0]]] == []


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"pydantic", "pyarrow", "numpy", "rich"}),
        (["entity", "Alice"], {"lancedb", "pandas", "onnxruntime", "openai", "prefect"}),
        (["entities", "robot"], {"lancedb", "pandas", "onnxruntime", "openai", "prefect"}),
        (["stats"], {"lancedb", "pandas", "onnxruntime", "openai", "prefect"}),
        (["ingest"], {"prefect", "openai", "onnxruntime", "lancedb"}),
    ],
    ids=["help", "entity", "entities", "stats", "an ingest with no change"],
)
def test_a_command_imports_nothing_heavy_that_it_does_not_use(sample, arguments, unwanted):
    command = [sys.executable, "-X", "importtime", "-m", "factloom", *arguments, "--index", str(sample.folder)]
    run = subprocess.run(command[: -2 if arguments == ["--help"] else None], capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert "click" in imported
    assert imported & unwanted == set()


def test_the_first_calls_to_a_model_wait_for_neither_the_search_engine_nor_a_vocabulary(server, tmp_path):
    write_files(tmp_path, {f"docs/{number}.txt": f"Text number {number}." for number in range(40)})
    log, seen = tmp_path / "imports.log", []
    server.respond = lambda call: seen.append(log.read_text()) or Reply()
    command = [sys.executable, "-X", "importtime", "-m", "factloom", "ingest", "docs"]
    with log.open("w") as imports:
        subprocess.run([*command, "--model", "m", "--base-url", server.url], stderr=imports, check=True)

    assert "openai" in seen[0]
    assert "lancedb" not in seen[0]
    assert "lancedb" in log.read_text()
    assert "tiktoken" not in log.read_text()
