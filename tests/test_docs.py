"""The commands in the manual run, and print what it says."""

import os
import re
import subprocess
import sys
from pathlib import Path

from support import ROOT, SAMPLE

README = (ROOT / "README.md").read_text(encoding="utf-8")


def blocks(text, language):
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def shell(script, **variables):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"} | variables
    run = subprocess.run(["bash", "-e", "-c", script], capture_output=True, text=True, env=environment)
    assert run.returncode == 0, run.stderr
    return " ".join(run.stdout.split())


def test_the_readmes_commands_run_and_print_what_it_shows(tmp_path, server):
    (tmp_path / "data").symlink_to(SAMPLE)
    printed = shell(
        "".join(block for block in blocks(README, "sh") if "make " not in block), OPENAI_BASE_URL=server.url
    )
    assert " ".join(blocks(README, "text")[0].split()) in printed
    assert server.calls_for("answer")


def test_the_readmes_python_runs(capsys):
    exec("".join(blocks(README, "python")), {})
    printed = capsys.readouterr().out
    assert "Acme 2025-06 Bo Lind joined Acme" in printed
    assert printed.endswith("\n- Bo Lind works at BigTech (from 2026-02)\n")


def test_the_page_on_memory_prints_what_it_shows(capsys):
    page = (ROOT / "docs" / "memory.md").read_text(encoding="utf-8")
    exec("".join(blocks(page, "python")), {})
    shown = blocks(page, "text")[0] + "https://tracker.example/T-7\n"
    assert re.sub(r"as of [\d-]+", "", capsys.readouterr().out) == re.sub(r"as of [\d-]+", "", shown)


def test_the_example_of_the_two_axes_prints_what_the_page_shows():
    session = "".join(blocks((ROOT / "docs" / "time.md").read_text(encoding="utf-8"), "console"))
    steps = [step.splitlines() for step in re.split(r"^\$ ", session, flags=re.MULTILINE)[1:]]
    outputs = shell("\necho @@@\n".join(command for command, *_ in steps)).split("@@@")
    for (command, *shown), printed in zip(steps, outputs, strict=True):
        assert re.search(".*".join(re.escape(" ".join(line.split())) for line in shown), printed), (command, printed)
        assert printed.count("→") == " ".join(shown).count("→") or "query" in command


def test_links_in_the_manual_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), (page.name, target)
