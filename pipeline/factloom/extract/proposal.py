"""The `ontology` call: group the relations found in a sample, and say which are exclusive."""

from collections.abc import Mapping, Sequence
from typing import Any

from factloom.core.records import StatementRow
from factloom.errors import ReplyError
from factloom.models.chat import Chat, Task
from factloom.models.replies import STRING, array_of, as_list, as_text, object_with, strict_object
from factloom.text.names import snake_case

_EXCLUSIVE = ["object", "subject", "both"]


def proposed_relations(uses: Mapping[str, Sequence[StatementRow]], chat: Chat) -> dict[str, dict[str, Any]]:
    """Entries for an ontology file. A found relation goes under one name at most."""
    lines = [
        f"{name} ({len(found)}): " + "; ".join(f"{s.subject} → {s.object}" for s in found[:2])
        for name, found in uses.items()
    ]
    free = set(uses)
    proposed: dict[str, dict[str, Any]] = {}
    items = {snake_case(as_text(item.get("name"))): item for item in chat.ask(ONTOLOGY, "\n".join(lines))}
    for name, item in items.items():
        fields: dict[str, Any] = (
            {"one_at_a_time": side} if (side := as_text(item.get("one_at_a_time"))) in _EXCLUSIVE else {}
        )
        for key in ("synonyms", "inverses"):
            if words := sorted({snake_case(as_text(word)) for word in as_list(item.get(key))} & free - items.keys()):
                fields[key] = words
                free -= set(words)
        if name in uses or (name and fields.keys() - {"one_at_a_time"}):
            proposed[name] = fields
    return proposed


def _parse_relations(reply: str) -> list[dict[str, Any]]:
    fields = object_with(reply, "relations")
    if fields is None:
        raise ReplyError("the model's reply held no list of relations; run again, or use a stronger model")
    return [item for item in as_list(fields["relations"]) if isinstance(item, dict)]


_RELATION = strict_object(
    name=STRING,
    synonyms=array_of(STRING),
    inverses=array_of(STRING),
    one_at_a_time={"type": "string", "enum": ["no", *_EXCLUSIVE]},
)
ONTOLOGY = Task("ontology", strict_object(relations=array_of(_RELATION)), _parse_relations)
