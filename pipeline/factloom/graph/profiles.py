"""What `put_entity` said of an entity. Each write is a patch, and the latest word on each part wins."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from factloom.core.periods import period_of


class Profile(NamedTuple):
    """None leaves a part as it was. `content` is a document and the offset in it at which the content starts.

    `labels` are the types that it has besides `type`. One that `is_nameless` was given no name, and its `name` was
    made up from its type and its key or properties.
    """

    at: str = ""
    name: str | None = None
    type: str | None = None
    description: str | None = None
    content: tuple[str, int] | None = None
    tags: list[str] | None = None
    ref: str | None = None
    labels: list[str] | None = None
    is_nameless: bool | None = None

    def packed(self) -> str:
        said = {part: value for part, value in self._asdict().items() if value is not None}
        return json.dumps(said, ensure_ascii=False) if self.at else ""


def profile_of(packed: str) -> Profile:
    return Profile(**json.loads(packed)) if packed else _NOTHING


def patched(profiles: Iterable[str]) -> Profile:
    parts = {}
    for patch in sorted((json.loads(text) for text in profiles if text), key=lambda said: period_of(said["at"])):
        parts.update(patch)
    return Profile(**parts)


_NOTHING = Profile()
