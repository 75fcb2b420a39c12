"""The prompts and configs that ship with the package, and reading users' YAML files."""

from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from factloom.errors import UnreadableError, UsageError
from factloom.text.encoding import decode

YAML_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def packaged(folder: str) -> Path:
    """`prompts` or `configs`: inside the package in a wheel, at the top of a checkout."""
    package = Path(__file__).parents[1]
    return package / folder if (package / folder).is_dir() else package.parents[1] / folder


def read_text(path: Path) -> str:
    try:
        return decode(path.read_bytes())
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}; check the path") from error
    except UnreadableError as error:
        raise UsageError(f"cannot read {path}: {error}") from error


def read_yaml(path: Path) -> dict[str, Any]:
    return parse_yaml(read_text(path), path)


def parse_yaml(text: str, path: Path) -> dict[str, Any]:
    try:
        content = yaml.load(text, YAML_LOADER)
    except (yaml.YAMLError, ValueError) as error:
        raise UsageError(f"{path} is not valid YAML ({yaml_problem(error)}); mend it") from error
    if content is not None and not isinstance(content, dict):
        raise UsageError(f"{path} holds no `key: value` lines; `factloom init` writes an example")
    return {str(key): value for key, value in (content or {}).items()}


def yaml_problem(error: Exception) -> str:
    """The cause without the quoted line, which may hold a secret."""
    if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
        return f"line {error.problem_mark.line + 1}: {error.problem}"
    return str(error)


def first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    message = "there is no such key" if problem["type"] == "extra_forbidden" else problem["msg"]
    return ": ".join(filter(None, [".".join(map(str, problem["loc"])), message.removeprefix("Value error, ")]))
