"""The MCP server: a tool for each verb that suits a model."""

from functools import cache
from importlib.metadata import version
from typing import Any

from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, TextContent, Tool, ToolAnnotations

from factloom.apps.serve.arguments import FILTERS
from factloom.apps.serve.failures import Refusal
from factloom.apps.serve.guard import GRANT
from factloom.apps.serve.guidance import INSTRUCTIONS, TOOLS, WRITING
from factloom.apps.serve.indexes import DEFAULT
from factloom.apps.serve.schemas import output_schema, trimmed
from factloom.apps.serve.service import Service
from factloom.apps.serve.tokens import Grant
from factloom.apps.serve.truncation import brief
from factloom.apps.serve.verbs import VERBS
from factloom.errors import did_you_mean

_UNSAID = ("minLength", "maxLength", "maxItems", "minimum", "maximum", "propertyNames")


class ToolServer(MCPServer[None]):
    """The SDK's own tools come from functions' signatures. These come from the table that HTTP uses too."""

    def __init__(self, service: Service, *, writes: bool) -> None:
        instructions = INSTRUCTIONS + (WRITING if writes else "")
        super().__init__(
            "factloom", version=version("factloom"), instructions=instructions, log_level=None, subscriptions=False
        )
        self.middleware[:] = [step for step in self.middleware if "Telemetry" not in type(step).__name__]
        self._service = service
        self._offered = [name for name in TOOLS if writes or VERBS[name].reads]

    async def list_tools(self) -> list[Tool]:
        return list(map(_tool, self._offered))

    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: Context[None, Any] | None = None
    ) -> CallToolResult:
        if name not in TOOLS:
            raise ToolError(f"there is no tool {name[:100]!r}; {did_you_mean(name[:100], self._offered)}")
        guidance = TOOLS[name]
        for hidden in arguments.keys() & guidance.hidden:
            raise ToolError(f"{name} has no argument {hidden!r}; {did_you_mean(hidden, _argument_names(name))}")
        request = context.request_context.request if context else None
        grant = request.scope[GRANT] if request else Grant()
        index = request.path_params.get("name") if request else None
        given = dict(guidance.defaults) | {key: value for key, value in arguments.items() if value is not None}
        try:
            data, text = await self._service.call(grant, index or DEFAULT, VERBS[name], given, brief)
        except Refusal as refusal:
            raise ToolError(str(refusal)) from None
        return CallToolResult(content=[TextContent(type="text", text=text)], structured_content=data)


def _argument_names(name: str) -> list[str]:
    return [key for key in VERBS[name].arguments.model_fields if key not in TOOLS[name].hidden]


@cache
def _tool(name: str) -> Tool:
    verb, guidance = VERBS[name], TOOLS[name]
    takes, gives = trimmed(verb.schema(), *_UNSAID), output_schema(verb.result)
    takes["properties"] = {key: node for key, node in takes["properties"].items() if key not in guidance.hidden}
    for key, value in guidance.defaults.items():
        takes["properties"][key]["default"] = value
    # These filters are explained once, in `search`, and not again in each tool.
    for key in takes["properties"].keys() & (FILTERS - {"at"} if name != "search" else ()):
        takes["properties"][key].pop("description")
    if name == "write":
        for member in takes["properties"].values():
            member["items"] = trimmed(member["items"], "description")
    gives["properties"]["truncated"] = {"type": "boolean"}
    if fact := gives.get("$defs", {}).get("Fact"):
        fact["properties"]["more_evidence"] = {"type": "integer"}
    hints = ToolAnnotations(read_only_hint=verb.reads, destructive_hint=verb.effect == "removes", open_world_hint=False)
    return Tool(name=name, description=guidance.description, input_schema=takes, output_schema=gives, annotations=hints)
