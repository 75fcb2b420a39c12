"""The MCP server. It offers the tools of the profiles that it was started with."""

from collections.abc import Collection, Mapping
from functools import cache
from typing import Any, NamedTuple

from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, TextContent, Tool, ToolAnnotations

from factloom import __version__
from factloom.apps.serve.arguments import FILTERS, PAGING, SERVED, schema_of
from factloom.apps.serve.failures import Refusal
from factloom.apps.serve.guard import GRANT
from factloom.apps.serve.indexes import DEFAULT
from factloom.apps.serve.profiles import ALL, PROFILES
from factloom.apps.serve.schemas import output_schema, trimmed
from factloom.apps.serve.service import Service
from factloom.apps.serve.tokens import Grant
from factloom.apps.serve.truncation import for_a_prompt
from factloom.core.verbs import Verb, section
from factloom.errors import did_you_mean

_UNSAID = ("minLength", "maxLength", "maxItems", "minimum", "maximum", "propertyNames")


class _Offer(NamedTuple):
    """A tool. A caller may replace its `defaults`, except those of the arguments that are `hidden`."""

    verb: Verb
    description: str
    defaults: Mapping[str, Any]
    hidden: Collection[str]
    obvious: Collection[str] = ()


def _offers(profile: str) -> dict[str, _Offer]:
    offers = {
        name: _Offer(verb, " ".join(section(verb.method, "Tool").split()), *verb.tool)
        for name, verb in SERVED.items()
        if verb.tool and profile == ALL
    }
    for name, alias in PROFILES[profile].aliases.items():
        verb = SERVED[alias.verb]
        offers[name] = _Offer(verb, alias.description, alias.fixed, verb.remote_options.keys() - alias.arguments)
    return offers


_OFFERS = {profile: _offers(profile) for profile in PROFILES}


class ToolServer(MCPServer[None]):
    """An MCP server whose tools come from the declarations of the verbs, as the HTTP routes do."""

    def __init__(self, service: Service, *, writes: bool) -> None:
        profiles = [PROFILES[name] for name in service.profiles]
        instructions = " ".join([*(p.instructions for p in profiles), *(p.writing for p in profiles if writes)])
        super().__init__(
            "factloom", version=__version__, instructions=instructions, log_level=None, subscriptions=False
        )
        self.middleware[:] = [step for step in self.middleware if "Telemetry" not in type(step).__name__]
        self._service = service
        self._profile_of = {name: profile for profile in service.profiles for name in _OFFERS[profile]}
        self._offered = [n for n, p in self._profile_of.items() if writes or _OFFERS[p][n].verb.effect == "reads"]

    async def list_tools(self) -> list[Tool]:
        return [_tool(self._profile_of[name], name) for name in self._offered]

    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: Context[None, Any] | None = None
    ) -> CallToolResult:
        if name not in self._profile_of:
            raise ToolError(f"there is no tool {name[:100]!r}; {did_you_mean(name[:100], self._offered)}")
        offer = _OFFERS[self._profile_of[name]][name]
        for hidden in arguments.keys() & offer.hidden:
            known = _tool(self._profile_of[name], name).input_schema["properties"]
            raise ToolError(
                f"{name} has no argument {hidden!r}; {did_you_mean(hidden, known) if known else 'give none'}"
            )
        request = context.request_context.request if context else None
        grant = request.scope[GRANT] if request else Grant()
        index = request.path_params.get("name") if request else None
        given = dict(offer.defaults) | {key: value for key, value in arguments.items() if value is not None}
        try:
            data, text = await self._service.call(
                grant,
                index or DEFAULT,
                offer.verb,
                given,
                for_a_prompt,
                request=request,
                may_be_empty=PROFILES[self._profile_of[name]].may_be_empty,
            )
        except Refusal as refusal:
            raise ToolError(str(refusal)) from None
        return CallToolResult(content=[TextContent(type="text", text=text)], structured_content=data)


@cache
def _tool(profile: str, name: str) -> Tool:
    offer = _OFFERS[profile][name]
    verb = offer.verb
    takes, gives = trimmed(schema_of(verb), *_UNSAID), output_schema(verb.result)
    takes["properties"] = {key: node for key, node in takes["properties"].items() if key not in offer.hidden}
    for key in offer.defaults.keys() - offer.hidden:
        takes["properties"][key]["default"] = offer.defaults[key]
    # To save tokens, the filters other than `at` are explained once, in `search`, and choices explain themselves.
    reads = verb.effect == "reads"
    obvious = {*offer.obvious, *PAGING, *(FILTERS.keys() - {"at"} if name != "search" else ())}
    for key, node in takes["properties"].items():
        if key in obvious or "enum" in node:
            node.pop("description", None)
    if name == "write":
        for member in (takes["properties"][key] for key in ("entities", "facts")):
            member["items"] = trimmed(member["items"], "description")
    gives["properties"]["truncated"] = {"type": "boolean"}
    if fact := gives.get("$defs", {}).get("Fact"):
        fact["properties"]["more_evidence"] = {"type": "integer"}
    hints = ToolAnnotations(read_only_hint=reads, destructive_hint=verb.effect == "destroys", open_world_hint=False)
    return Tool(name=name, description=offer.description, input_schema=takes, output_schema=gives, annotations=hints)
