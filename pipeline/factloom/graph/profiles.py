"""What `put_entity` said of an entity. Each write is a patch, and the latest word on each part wins."""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple

from factloom.core.periods import period_of
from factloom.core.records import EntityRow
from factloom.text.names import is_keyed

# The time of what a mapped row says where it has no date, so that any write outranks it.
UNDATED = "0001"


class Profile(NamedTuple):
    """None leaves a part as it was. `content` is a document, with where the content starts and may end in it.

    `labels` are the types that it has besides `type`. One that `is_nameless` was given no name, and its `name` was
    made up from its type and its key or properties.
    """

    at: str = ""
    name: str | None = None
    type: str | None = None
    description: str | None = None
    content: tuple[str, int] | tuple[str, int, int] | None = None
    tags: list[str] | None = None
    ref: str | None = None
    labels: list[str] | None = None
    is_nameless: bool | None = None
    is_mapped: bool | None = None

    def packed(self) -> str:
        said = {part: value for part, value in self._asdict().items() if value is not None}
        return json.dumps(said, ensure_ascii=False) if self.at else ""


def profile_of(packed: str) -> Profile:
    return Profile(**json.loads(packed)) if packed else _NOTHING


def is_structured(entity: EntityRow) -> bool:
    """Whether a mapping or a Cypher write identifies it, so that no model need be asked what it is."""
    return is_keyed(entity.keys[0]) or bool(profile_of(entity.profile).is_mapped)


def patched(profiles: Iterable[str]) -> Profile:
    """Tables do not correct each other, so a thing that they give several types has the others as labels."""
    patches = sorted(map(json.loads, sorted(set(profiles) - {""})), key=lambda said: period_of(said["at"]))
    parts: dict[str, Any] = {}
    for patch in patches:
        if patch.get("is_mapped") and parts.get("is_mapped") and parts.get("type") and patch.get("type"):
            parts["labels"] = sorted({*(parts.get("labels") or ()), parts["type"]} - {patch["type"]}) or None
        parts.update(patch)
    return Profile(**parts)


_NOTHING = Profile()
