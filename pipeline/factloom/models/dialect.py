"""How a chat endpoint is spoken to: the request that it accepts, and its streamed reply put together again."""

import json
import re
from collections.abc import Callable, Iterable
from types import SimpleNamespace
from typing import Any, NamedTuple

from factloom.text.encoding import storable

_FORMATS = ("json_schema", "json_object", "text")
_FORMAT_REFUSED = re.compile(r"response_format|json_schema|json_object|json mode|structured output", re.IGNORECASE)
# vLLM refuses a limit that, with the prompt, passes the model's window. Without one it uses what is left.
_LIMIT_REFUSED = re.compile(r"max_(completion_)?tokens|in the completion|\d+ output tokens")


class Dialect(NamedTuple):
    """Ollama ignores `max_completion_tokens`, and OpenAI's reasoning models refuse `max_tokens`."""

    format: str = _FORMATS[0]
    limit_name: str | None = "max_completion_tokens"
    knows_store: bool = True
    streams: bool = True

    def after(self, refusal: str) -> "Dialect":
        if self.format != _FORMATS[-1] and _FORMAT_REFUSED.search(refusal):
            return self._replace(format=_FORMATS[_FORMATS.index(self.format) + 1])
        if self.limit_name and _LIMIT_REFUSED.search(refusal):
            return self._replace(limit_name=None)
        if self.streams and "stream" in refusal:
            return self._replace(streams=False)
        return self._replace(knows_store=False) if re.search(r"\bstore\b", refusal) else self

    def request(self, name: str, schema: dict[str, Any], prompt: str, text: str, limit: int) -> dict[str, Any]:
        """What never changes comes first, for providers' prefix caches."""
        request: dict[str, Any] = {"store": False} if self.knows_store else {}
        if self.limit_name:
            request[self.limit_name] = limit
        if self.format == "json_schema":
            request["response_format"] = {
                "type": self.format,
                "json_schema": {"name": name, "schema": schema, "strict": True},
            }
        else:
            prompt += f"\nReply with one JSON object that fits this schema, `{name}`:\n{compact(schema)}"
            if self.format == "json_object":
                request["response_format"] = {"type": self.format}
        return request | {"messages": [{"role": "system", "content": prompt}, {"role": "user", "content": text}]}


def compact(schema: dict[str, Any]) -> str:
    return json.dumps(schema, separators=(",", ":"))


_WHOLE_ESCAPES = r'(?:[^"\\]|\\[^u]|\\u[dD][89abAB]\w\w\\u\w{4}|\\u(?![dD][89abAB])\w{4})*'


def gathered(chunks: Iterable[Any], on_reply: Callable[[str], None]) -> Any:
    """The chunks as one completion, or None if there were none. `on_reply` sees the reply so far, as it grows."""
    message = SimpleNamespace(content="", refusal=None)
    choice = SimpleNamespace(message=message, finish_reason=None)
    response = None
    for chunk in chunks:
        usage = chunk.usage or (response and response.usage)
        response = SimpleNamespace(choices=[choice], usage=usage, system_fingerprint=chunk.system_fingerprint)
        for part in chunk.choices or ():
            choice.finish_reason = part.finish_reason or choice.finish_reason
            message.refusal = message.refusal or getattr(part.delta, "refusal", None)
            if text := getattr(part.delta, "content", None):
                message.content += text
                on_reply(message.content)
    return response


def field_so_far(reply: str, name: str) -> str:
    visible = "" if "<think" in reply and "</think" not in reply else reply.rpartition("</think")[2]
    match = re.search(rf'"{name}"\s*:\s*"({_WHOLE_ESCAPES})', visible)
    try:
        return storable(json.loads(f'"{match[1]}"', strict=False)) if match else ""
    except ValueError:
        return ""
