"""The `extraction` call: its schema, its input, and its reply as claims that are still to be checked."""

from typing import Any, NamedTuple

from factloom.errors import ReplyError
from factloom.extract.findings import SplitDocument
from factloom.models.chat import Task
from factloom.models.replies import (
    INTEGERS,
    STRING,
    array_of,
    as_list,
    as_numbers,
    as_text,
    json_values,
    strict_object,
)
from factloom.text.encoding import one_line


class ClaimedEntity(NamedTuple):
    name: str
    type: str
    description: str
    aliases: list[str]


class ClaimedFact(NamedTuple):
    subject: str
    relation: str
    object: str
    sentences: list[int]
    valid_from: str
    valid_to: str
    ended: bool


class Claims(NamedTuple):
    entities: list[ClaimedEntity]
    facts: list[ClaimedFact]
    malformed: int


def render_chunk(chunk: SplitDocument) -> str:
    header = [f"{label}: {one_line(value)}" for label, value in (("Title", chunk.title), ("Date", chunk.date)) if value]
    sentences = [chunk.text[start:end] for passage in chunk.passages for start, end, _ in passage]
    return "\n".join([*header, *(f"[{number}] {one_line(text)}" for number, text in enumerate(sentences, 1))])


def parse_claims(reply: str) -> Claims:
    items = _items(json_values(reply))
    if items is None:
        raise ReplyError("the model's reply held no entities or facts as JSON; run again, or use a stronger model")
    entities = [entity for item in items if (entity := _entity(item))]
    facts = [fact for item in items if (fact := _fact(item))]
    return Claims(entities, facts, len(items) - len(entities) - len(facts))


def _items(values: list[Any]) -> list[Any] | None:
    """The entities and facts of a reply in one list, or None if it is no answer to the call."""
    for value in reversed(values):
        # Small models echo the schema, at times with their answer inside it.
        content = value.get("properties", value.get("extraction", value)) if isinstance(value, dict) else None
        if isinstance(content, dict):
            lists = [content[key] for key in ("entities", "facts") if key in content]
            if any(isinstance(part, list) for part in lists) or lists == [None, None]:
                return [item for part in lists for item in as_list(part)]
    loose = [item for value in values for item in as_list(value)]
    is_answer = values == [[]] or any(_fact(item) or (isinstance(item, dict) and _entity(item)) for item in loose)
    return loose if is_answer else None


def _entity(item: object) -> ClaimedEntity | None:
    fields = {"name": item} if isinstance(item, str) else item
    if not isinstance(fields, dict) or "subject" in fields or "schema" in fields or not as_text(fields.get("name")):
        return None
    aliases = [alias for alias in map(as_text, as_list(fields.get("aliases"))) if alias]
    return ClaimedEntity(
        as_text(fields["name"]), as_text(fields.get("type")), as_text(fields.get("description")), aliases
    )


def _fact(item: object) -> ClaimedFact | None:
    parts = ("subject", "relation", "object")
    fields = dict(zip(parts, item, strict=True)) if isinstance(item, list) and len(item) == len(parts) else item
    if not isinstance(fields, dict):
        return None
    subject, relation, target = (as_text(fields.get(part)) for part in parts)
    if not (subject and relation and target):
        return None
    bounds = as_text(fields.get("valid_from")), as_text(fields.get("valid_to"))
    ended = as_text(fields.get("ended")).lower() in ("true", "yes", "1")
    return ClaimedFact(subject, relation, target, as_numbers(fields.get("sentences")), *bounds, ended)


_DATE = {"type": ["string", "null"]}
_ENTITY = strict_object(name=STRING, type=STRING, description=STRING, aliases=array_of(STRING))
_FACT = strict_object(
    subject=STRING,
    relation=STRING,
    object=STRING,
    sentences=INTEGERS,
    valid_from=_DATE,
    valid_to=_DATE,
    ended={"type": "boolean"},
)
EXTRACTION = Task("extraction", strict_object(entities=array_of(_ENTITY), facts=array_of(_FACT)), parse_claims)
