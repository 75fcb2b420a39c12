"""MCP over streamable HTTP. It keeps no sessions, so each request is judged by its own token."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from mcp.server.transport_security import TransportSecuritySettings
from starlette.types import Receive, Scope, Send

from factloom.apps.serve.failures import Refusal
from factloom.apps.serve.guard import GRANT
from factloom.apps.serve.service import Service
from factloom.apps.serve.tools import ToolServer


class McpEndpoint:
    def __init__(self, service: Service, most_bytes: int) -> None:
        self._service = service
        self._servers = {writes: ToolServer(service, writes=writes) for writes in (False, True)}
        for server in self._servers.values():
            # This makes the session manager. The guard has checked Host and Origin already.
            server.streamable_http_app(
                json_response=True,
                stateless_http=True,
                max_request_body_size=most_bytes,
                transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
            )

    @asynccontextmanager
    async def running(self, _: object) -> AsyncIterator[None]:
        async with self._servers[False].session_manager.run(), self._servers[True].session_manager.run():
            yield

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        name = scope["path_params"].get("name", self._service.indexes.only)
        if name is None:
            raise Refusal(404, "this server holds a folder of indexes; connect to /v1/indexes/NAME/mcp")
        self._service.admitted(scope[GRANT], name)
        server = self._servers[self._service.may_write(scope[GRANT])]
        await server.session_manager.handle_request(scope, receive, send)
