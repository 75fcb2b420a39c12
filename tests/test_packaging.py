"""factloom as users get it: installed outside the checkout, from a wheel or from git."""

import json
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
import zipfile
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from factloom import __version__
from support import ROOT, write_files

pytestmark = pytest.mark.xdist_group("packaging")

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


@pytest.fixture(autouse=True)
def no_checkout_on_the_path(monkeypatch):
    """A checkout on the caller's PYTHONPATH would be imported in place of what was installed."""
    monkeypatch.delenv("PYTHONPATH", raising=False)


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=600, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def build_wheel(folder):
    """By way of a source distribution, so that what that one lacks shows too."""
    run(sys.executable, "-m", "build", "--outdir", folder, ROOT)
    return next(folder.glob("*.whl"))


def install(requirement, folder):
    """Install into a new environment that borrows this one's dependencies, and return its folder of commands."""
    venv.create(folder, symlinks=True)
    python = folder / "bin" / "python"
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", "--no-compile", requirement)
    # The .pth files in a folder that is added this way are not read, so the editable install stays out of reach.
    packages = next(folder.glob("lib/*/site-packages"))
    (packages / "dependencies.pth").write_text("\n".join({sysconfig.get_path(name) for name in ("purelib", "platlib")}))
    imported = run(python, "-c", "import factloom; print(factloom.__file__)", cwd=folder)
    assert Path(imported.strip()).resolve().is_relative_to(folder.resolve())
    return folder / "bin"


def check_that_it_ingests_and_answers(commands, folder):
    write_files(folder, {"docs/2024-03-01-news.md": "Alice Moreau joined Acme Corp in March 2024."})
    run(commands / "factloom", "ingest", "docs", cwd=folder)
    result = json.loads(run(commands / "factloom", "query", "Where does Alice Moreau work?", "--json", cwd=folder))
    assert "Acme Corp" in result["answer"]
    assert result["citations"][0]["document"] == "docs/2024-03-01-news.md"


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    return build_wheel(tmp_path_factory.mktemp("dist"))


def test_a_wheel_holds_the_prompts_the_configs_and_nothing_beside_the_package(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = set(archive.namelist())
    for folder in ("prompts", "configs"):
        files = {f"factloom/{path.relative_to(ROOT).as_posix()}" for path in (ROOT / folder).rglob("*.*")}
        assert files
        assert files <= names
    assert "factloom/py.typed" in names
    assert {name.split("/")[0] for name in names} == {"factloom", f"factloom-{__version__}.dist-info"}


def test_installed_from_a_wheel_it_ingests_and_answers(wheel, tmp_path):
    check_that_it_ingests_and_answers(install(wheel, tmp_path / "venv"), tmp_path)


@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
def test_installed_from_a_git_url_with_every_extra_it_ingests_and_answers(tmp_path):
    # A repository of the files as they are now, since the checkout may have changes, or no history.
    repository = tmp_path / "repository"
    for name in ("pipeline", "prompts", "configs"):
        shutil.copytree(ROOT / name, repository / name)
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, repository)
    git = ("git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@example.com")
    run(*git, "init")
    run(*git, "add", ".")
    run(*git, "commit", "--no-gpg-sign", "--message", "Everything")

    # Older versions of pip refuse a URL that has no host.
    url = repository.as_uri().replace("file://", "git+file://localhost", 1)
    commands = install(f"factloom[all] @ {url}", tmp_path / "venv")

    extras = "from importlib.metadata import metadata; print(*metadata('factloom').get_all('Provides-Extra'))"
    assert "all" in run(commands / "python", "-c", extras).split()
    check_that_it_ingests_and_answers(commands, tmp_path)


def test_the_constraints_pin_each_direct_dependency_to_a_version_that_the_project_allows():
    lines = (ROOT / "constraints.txt").read_text().splitlines()
    pairs = [line.split("==") for line in lines if line and not line.startswith("#")]
    pins = {canonicalize_name(name): version for name, version in pairs}
    groups = [PROJECT["dependencies"], *PROJECT["optional-dependencies"].values()]
    wanted = [need for group in groups for need in map(Requirement, group) if need.name != "factloom"]
    assert pins.keys() == {canonicalize_name(need.name) for need in wanted}
    for need in wanted:
        assert pins[canonicalize_name(need.name)] in need.specifier
