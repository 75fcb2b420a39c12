"""Check the Host, the Origin, the token and the size of every request before it is routed."""

import ipaddress
from collections.abc import Collection
from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from factloom.apps.serve.failures import Refusal
from factloom.apps.serve.tokens import Tokens

GRANT = "factloom.grant"
MEGABYTE = 2**20
_DRAINED = 64 * MEGABYTE
_PAGES = ("/", "/docs", "/openapi.json", "/healthz", "/favicon.ico")
_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; font-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "cache-control": "no-store",
}


@dataclass(frozen=True)
class Rules:
    """`hosts` are the names that the server goes by, besides localhost."""

    tokens: Tokens
    on_loopback: bool
    hosts: Collection[str]
    most_bytes: int


def refused(refusal: Refusal) -> JSONResponse:
    return JSONResponse({"error": str(refusal)}, refusal.status, refusal.headers)


class Guard:
    def __init__(self, app: ASGIApp, rules: Rules) -> None:
        self._app = app
        self._rules = rules

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        request = Request(scope, receive)
        try:
            self._admit(scope, request.headers)
            unread = [{"type": "http.request", "body": await self._body(request)}]
        except Refusal as refusal:
            await refused(refusal)(scope, receive, send_with_headers)
        except ClientDisconnect:
            return
        else:
            await self._app(scope, replay, send_with_headers)

    def _admit(self, scope: Scope, headers: Headers) -> None:
        host, path = headers.get("host", ""), scope["path"]
        if not self._is_own_host(host):
            raise Refusal(403, f"this server does not go by the Host {host!r}; use its address, or --allow-host")
        is_page = scope["method"] in ("GET", "HEAD") and (path in _PAGES or path.startswith("/assets/"))
        origins = headers.getlist("origin") + ([] if is_page else headers.getlist("referer"))
        # An image or a link on another site sends no Origin, and could still have a question answered at a price.
        from_afar = not is_page and headers.get("sec-fetch-site", "none") not in ("same-origin", "none")
        if from_afar or not all(self._is_own_origin(origin, host) for origin in origins):
            raise Refusal(403, "a page of another origin sent this request; call from a program, or from the explorer")
        scope[GRANT] = self._rules.tokens.grant(headers.get("authorization", ""))
        is_open = is_page or (path == "/readyz" and "authorization" not in headers)
        if scope[GRANT] is None and not is_open:
            cause = "that token is not valid" if "authorization" in headers else "this server needs a token"
            raise Refusal(401, f"{cause}; send `Authorization: Bearer TOKEN`", {"WWW-Authenticate": "Bearer"})

    def _is_own_host(self, host: str) -> bool:
        """Accept known names and addresses. A hostile page can point its own name at this server, but no address."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
            if set(host) & set("@/?#\\"):
                return False
            if name == "localhost" or name in self._rules.hosts:
                return True
            return ipaddress.ip_address(name).is_loopback or not self._rules.on_loopback
        except ValueError:
            return False

    def _is_own_origin(self, origin: str, host: str) -> bool:
        """Accept the request's own Host, or a known one, because a proxy may change the Host but not the Origin."""
        try:
            parts = urlsplit(origin)
        except ValueError:
            return False
        is_own = parts.netloc.lower() == host.lower() or parts.netloc.lower() in self._rules.hosts
        return is_own and parts.scheme in ("http", "https")

    async def _body(self, request: Request) -> bytes:
        most = self._rules.most_bytes
        too_large = Refusal(
            413, f"the request is over {most / MEGABYTE:g} MB; send it in parts, or see --max-megabytes"
        )
        declared = int(request.headers.get("content-length", 0))
        if declared > most and (declared > most + _DRAINED or "expect" in request.headers):
            raise too_large
        chunks, size = [], 0
        # A client that is cut off while it sends sees a broken pipe and no cause, so some excess is read and dropped.
        async for chunk in request.stream():
            size += len(chunk)
            if size <= most:
                chunks.append(chunk)
            elif size > most + _DRAINED:
                break
        if size > most:
            raise too_large
        return b"".join(chunks)
