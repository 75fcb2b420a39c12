"""Reading a streamed reply, and the text of a JSON field that is still arriving."""

import json
import re
from collections.abc import Callable, Iterable
from types import SimpleNamespace
from typing import Any

from factloom.text.encoding import storable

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
