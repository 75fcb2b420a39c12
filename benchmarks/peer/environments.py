"""Each peer's virtual environment, and the variables that every measured process runs with."""

import os
import subprocess
import sys

from common import ROOT

# LightRAG installs `openai` by itself on first use unless it is there.
PINS = {
    "graphrag": {"graphrag": "3.3.0", "litellm": "1.100.1", "openai": "2.54.0"},
    "lightrag": {"lightrag-hku": "1.5.7", "openai": "3.76.1"},
}
PRINT_VERSIONS = "import importlib.metadata as m, sys; print(', '.join(f'{n} {m.version(n)}' for n in sys.argv[1:]))"


def python_of(system, environments):
    if system not in PINS:
        return sys.executable
    folder = environments / next(iter(PINS[system]))
    python, unfinished = folder / "bin" / "python", folder / "unfinished"
    if unfinished.exists() or not python.exists():
        print(f"installing {system} in {folder}", file=sys.stderr)
        folder.mkdir(parents=True, exist_ok=True)
        unfinished.touch()
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        pins = [f"{name}=={version}" for name, version in PINS[system].items()]
        subprocess.run([python, "-m", "pip", "install", "--quiet", *pins], check=True, stdout=sys.stderr)
        unfinished.unlink()
    return python


def versions(system, python):
    return subprocess.check_output([python, "-c", PRINT_VERSIONS, *PINS.get(system, [system])], text=True).strip()


def variables(environments):
    """Little is inherited, so that no key, proxy or setting of the caller's reaches a system."""
    packages = python_of("graphrag", environments).parents[1] / "lib"
    vocabulary = next(packages.glob("*/site-packages/litellm/litellm_core_utils/tokenizers"))
    inherited = {name: os.environ[name] for name in ("PATH", "HOME", "TMPDIR", "LANG") if name in os.environ}
    return inherited | {
        "PYTHONPATH": str(ROOT / "benchmarks"),
        "OPENAI_API_KEY": "loopback",
        "GRAPHRAG_API_KEY": "loopback",
        "TIKTOKEN_CACHE_DIR": str(vocabulary),
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        "HF_HUB_OFFLINE": "1",
        "PIP_NO_INDEX": "1",
        "DO_NOT_TRACK": "1",
        "ORT_DISABLE_TELEMETRY": "1",
    }
