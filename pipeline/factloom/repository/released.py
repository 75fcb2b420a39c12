"""The defaults of the release that wrote format 1, by which an index of it is read and known to be unedited."""

from functools import cache
from typing import Any

from factloom.core.ontology import Ontology
from factloom.core.records import BY_MODEL, digest
from factloom.core.resources import packaged, read_yaml


def is_released_ontology(ontology: Ontology) -> bool:
    return bool(digest(ontology.model_dump_json(exclude_defaults=True)) == _released()["ontology"])


def is_released_prompt(name: str, text: str) -> bool:
    return bool(digest(*text.split()) == _released()["prompts"].get(name))


def released_extraction(model: str | None, own_prompt: str | None, ontology: Ontology) -> str:
    """What `Setup.extraction` was in that release."""
    released = _released()
    prompt = (own_prompt or released["extraction"]).replace("{ontology}", ontology.guidance())
    extractor = (model, prompt) if model else (None, released["rules_version"])
    return (BY_MODEL if model else "") + digest(released["splitter_version"], *extractor, length=12)


@cache
def _released() -> dict[str, Any]:
    return read_yaml(packaged("configs") / "format-1.yaml")
