"""Make JSON schemas, and leave out the keywords that tell a reader nothing."""

from collections.abc import Callable
from typing import Any

from pydantic import BaseModel

Schema = dict[str, Any]


def input_schema(model: type[BaseModel]) -> Schema:
    """Give a schema with no `$ref`, which many clients do not follow, and no null, which means "left out"."""
    schema = model.model_json_schema()
    definitions = schema.pop("$defs", {})

    def plain(node: Schema) -> Schema:
        if "$ref" in node:
            node = definitions[node["$ref"].rpartition("/")[2]] | _without(node, "$ref")
        if "anyOf" in node:
            members = [plain(member) for member in node["anyOf"] if member != {"type": "null"}]
            node = _without(node, "anyOf") | (members[0] if len(members) == 1 else {"anyOf": members})
        node = _without(_with_children(node, plain), "title")
        return _without(node, "default") if not node.get("default") else node

    return _without(plain(schema), "description")


def output_schema(model: type[BaseModel]) -> Schema:
    def plain(node: Schema) -> Schema:
        if node.get("$ref", "").endswith("/JsonValue"):
            return {}
        node = _without(_with_children(node, plain), "title", "description", "default", "required")
        if node.get("additionalProperties") == {}:
            node = _without(node, "additionalProperties")
        if "anyOf" in node and all(member.keys() == {"type"} for member in node["anyOf"]):
            return {"type": [member["type"] for member in node["anyOf"]]}
        return node

    full = model.model_json_schema(mode="serialization")
    full.get("$defs", {}).pop("JsonValue", None)
    return plain(full) | {"required": full["required"]}


def trimmed(node: Schema, *keywords: str) -> Schema:
    return _without(_with_children(node, lambda child: trimmed(child, *keywords)), *keywords)


def _without(node: Schema, *keywords: str) -> Schema:
    return {key: value for key, value in node.items() if key not in keywords}


def _with_children(node: Schema, change: Callable[[Schema], Schema]) -> Schema:
    """Change each schema inside a node. The names of properties stay, since one may be `title` or `description`."""
    changed = dict(node)
    for key, value in node.items():
        if key in ("properties", "$defs"):
            changed[key] = {name: change(child) for name, child in value.items()}
        elif key == "anyOf":
            changed[key] = list(map(change, value))
        elif key in ("items", "additionalProperties") and isinstance(value, dict):
            changed[key] = change(value)
    return changed
