"""The `extraction` call: its schema, its input, and its reply as raw entities and facts, still to be checked."""

import re
from typing import Any, NamedTuple

from factloom.errors import ReplyError
from factloom.extract.findings import SplitDocument
from factloom.extract.turns import Turns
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
    without_thinking,
)
from factloom.text.encoding import one_line

_SECTIONS = ("entities", "facts", "relationships", "relations", "triples")
_TRAILING_COMMA = re.compile(r",\s*([}\]])")


class RawEntity(NamedTuple):
    name: str
    type: str
    description: str
    aliases: list[str]


class RawFact(NamedTuple):
    subject: str
    relation: str
    object: str
    sentences: list[int]
    valid_from: str
    valid_to: str
    ended: bool


class RawExtraction(NamedTuple):
    entities: list[RawEntity]
    facts: list[RawFact]
    malformed: int


def render_chunk(chunk: SplitDocument) -> str:
    header = [f"{label}: {one_line(value)}" for label, value in (("Title", chunk.title), ("Date", chunk.date)) if value]
    spans = [sentence for passage in chunk.passages for sentence in passage]
    sentences = [chunk.text[start:end] for start, end, _ in spans]
    # A chunk may open in the middle of a long turn.
    if spans and (speaker := Turns(chunk).speaker_at(spans[0].start)) and not sentences[0].startswith(f"{speaker}:"):
        sentences[0] = f"{speaker}: {sentences[0]}"
    return "\n".join([*header, *(f"[{number}] {one_line(text)}" for number, text in enumerate(sentences, 1))])


def parse_extraction(reply: str) -> RawExtraction:
    """A reply that leaves it in doubt whether there were facts is a failure, and not "nothing found"."""
    values = json_values(_TRAILING_COMMA.sub(r"\1", reply))
    sections = [section for value in values if (section := _sections(value))]
    parts = [part for section in sections for part in section.values()] if sections else values
    items = [item for part in parts for item in as_list(part)]
    entities = [entity for item in items if (sections or isinstance(item, dict)) and (entity := _entity(item))]
    facts = [fact for item in items if (fact := _fact(item))]
    offered = [section[key] for section in sections for key in section.keys() - {"entities"}]
    says_there_are_none = (offered and not any(offered)) or without_thinking(reply).strip("`json \n") == "[]"
    # Where the facts are all there but malformed, asking again would likely give the same.
    is_whole = any(section.get("facts") for section in sections) and entities
    if not (facts or says_there_are_none or is_whole):
        raise ReplyError("the model's reply held no readable facts as JSON; run again, or use a stronger model")
    return RawExtraction(entities, facts, len(items) - len(entities) - len(facts) if sections else 0)


def _sections(value: Any) -> dict[str, Any]:
    """The lists of an object that answers the call. Small models echo the schema, at times with their answer in it."""
    content = value.get("properties", value.get("extraction", value)) if isinstance(value, dict) else None
    found = {key: content[key] for key in _SECTIONS if key in content} if isinstance(content, dict) else {}
    return {key: part for key, part in found.items() if isinstance(part, list | None) or _fact(part)}


def _entity(item: object) -> RawEntity | None:
    fields = {"name": item} if isinstance(item, str) else item
    if not isinstance(fields, dict) or "subject" in fields or "schema" in fields or not as_text(fields.get("name")):
        return None
    aliases = [alias for alias in map(as_text, as_list(fields.get("aliases"))) if alias]
    return RawEntity(as_text(fields["name"]), as_text(fields.get("type")), as_text(fields.get("description")), aliases)


def _fact(item: object) -> RawFact | None:
    parts = ("subject", "relation", "object")
    fields = dict(zip(parts, item, strict=True)) if isinstance(item, list) and len(item) == len(parts) else item
    if not isinstance(fields, dict):
        return None
    fields = {"relation": fields.get("predicate"), **fields}
    subject, relation, target = (as_text(fields.get(part)) for part in parts)
    if not (subject and relation and target):
        return None
    bounds = as_text(fields.get("valid_from")), as_text(fields.get("valid_to"))
    ended = as_text(fields.get("ended")).lower() in ("true", "yes", "1")
    return RawFact(subject, relation, target, as_numbers(fields.get("sentences")), *bounds, ended)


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
EXTRACTION = Task("extraction", strict_object(entities=array_of(_ENTITY), facts=array_of(_FACT)), parse_extraction)
