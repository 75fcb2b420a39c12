"""What a browser loads: the explorer's files and the API's reference. They hold no data, so they need no token."""

import base64
import hashlib
from html import escape
from pathlib import Path

from fastapi import FastAPI
from starlette.responses import FileResponse, HTMLResponse

from factloom.apps.serve.arguments import FILTERS, model_of
from factloom.apps.serve.failures import Refusal
from factloom.apps.serve.schemas import Schema, input_schema

_WEB = Path(__file__).parent / "web"
# The system's own table may call a script plain text, which a browser then refuses to run.
_TYPES = {".js": "text/javascript", ".mjs": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_STYLE = """
:root { color-scheme: light dark; --line: #8884; --accent: light-dark(#0b5cad, #7db8f5) }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 58rem; margin: 2rem auto; padding: 0 1rem }
a { color: var(--accent); text-decoration: none }
nav a { margin-right: .7rem; white-space: nowrap }
h2 { margin-top: 3rem; border-bottom: 1px solid var(--line) }
h3 { margin: 2.2rem 0 .3rem; font-family: ui-monospace, monospace; font-size: 1rem; overflow-wrap: anywhere }
h3 small { color: var(--accent) }
pre { padding: .8rem; background: #8882; overflow-x: auto }
table { border-collapse: collapse; width: 100% }
td { border-top: 1px solid var(--line); padding: .25rem .6rem .25rem 0; vertical-align: top }
td:first-child { width: 11rem } td:nth-child(2) { width: 16rem }
"""
_STYLE_HASH = base64.b64encode(hashlib.sha256(_STYLE.encode()).digest()).decode()
_POLICY = f"default-src 'none'; style-src 'sha256-{_STYLE_HASH}'; base-uri 'none'; frame-ancestors 'none'"
_OPENING = """<!doctype html><html lang="en"><meta charset="utf-8"><title>factloom API</title>
<meta name="viewport" content="width=device-width, initial-scale=1"><style>{style}</style>
<h1>factloom API</h1>
<p><a href="/">Explorer</a> · <a href="/openapi.json">OpenAPI</a></p>
<p>POST a verb's arguments as a JSON object. A read also takes them as the query parameters of a GET.
A server that has tokens needs <code>Authorization: Bearer TOKEN</code>.
An error is <code>{{"error": "the cause; the remedy"}}</code>.
MCP is at <code>/v1/indexes/{{name}}/mcp</code>. Arguments in bold are required.</p>
<pre>curl HOST/v1/indexes/NAME/search --json '{{"text": "Where does Alice work?", "at": "now"}}'</pre>
"""


def add_pages(app: FastAPI) -> None:
    @app.api_route("/assets/{name:path}", methods=["GET", "HEAD"], include_in_schema=False)
    def asset(name: str) -> FileResponse:
        # A name is looked up and never joined to a path, so no spelling of it leads elsewhere.
        files = {path.relative_to(_WEB).as_posix(): path for path in _WEB.rglob("*") if path.is_file()}
        if name not in files:
            raise Refusal(404, f"the explorer has no file {name!r}; open / to load it")
        return FileResponse(files[name], media_type=_TYPES.get(files[name].suffix))

    @app.api_route("/", methods=["GET", "HEAD"], include_in_schema=False)
    def explorer() -> FileResponse:
        return asset("index.html")

    @app.get("/docs", include_in_schema=False)
    def reference() -> HTMLResponse:
        return _reference_page(app.openapi())


def _reference_page(api: Schema) -> HTMLResponse:
    """Show the OpenAPI description as a page that has no script and loads nothing."""
    routes = [(path, methods, methods.get("post") or methods["get"]) for path, methods in api["paths"].items()]
    links = " ".join(f'<a href="#{op["operationId"]}">{op["operationId"]}</a>' for *_, op in routes)
    parts = [_OPENING.format(style=_STYLE), f"<nav>{links}</nav>"]
    parts += ["<h2>Filters</h2><p>Every read takes these.</p>", _fields(input_schema(model_of(FILTERS.values())))]
    for tag in ("reads", "writes", "server"):
        parts += [f"<h2>{tag.title()}</h2>", *(_route(*route) for route in routes if tag in route[2]["tags"])]
    parts.append("<h2>Results</h2>")
    for name, schema in api["components"]["schemas"].items():
        parts.append(f'<h3 id="{name}">{name}</h3><p>{_prose(schema)}</p>{_fields(schema | {"required": []})}')
    return HTMLResponse("\n".join(parts), headers={"content-security-policy": _POLICY})


def _route(path: str, methods: Schema, operation: Schema) -> str:
    body = operation.get("requestBody", {}).get("content", {}).get("application/json", {}).get("schema")
    in_query = {p["name"]: p["schema"] for p in operation.get("parameters", []) if p["in"] == "query"}
    takes = body or {"properties": in_query}
    if "reads" in operation["tags"]:
        takes = takes | {"properties": {key: node for key, node in takes["properties"].items() if key not in FILTERS}}
    result = operation["responses"]["200"]["content"]["application/json"]["schema"]
    return (
        f'<h3 id="{operation["operationId"]}"><small>{" ".join(methods).upper()}</small> {escape(path)}</h3>'
        f"<p>{escape(operation['summary'])} Returns {_type(result)}.</p>{_fields(takes)}"
    )


def _fields(schema: Schema) -> str:
    rows = []
    for name, node in schema.get("properties", {}).items():
        shown = f"<b>{name}</b>" if name in schema.get("required", []) else name
        rows.append(f"<tr><td><code>{shown}</code><td>{_type(node)}<td>{_prose(node)}")
    return f"<table>{''.join(rows)}</table>"


def _prose(node: Schema) -> str:
    pieces = escape(node.get("description", "")).split("`")
    return "".join(f"<code>{piece}</code>" if number % 2 else piece for number, piece in enumerate(pieces))


def _type(node: Schema) -> str:
    if name := node.get("$ref", "").rpartition("/")[2]:
        return f'<a href="#{name}">{name}</a>'
    if "enum" in node:
        return " | ".join(f"<code>{escape(value)}</code>" for value in node["enum"])
    if "anyOf" in node:
        return " or ".join(dict.fromkeys(map(_type, node["anyOf"])))
    if "items" in node:
        return f"list of {_type(node['items'])}"
    return f"{{{', '.join(node['properties'])}}}" if "properties" in node else str(node.get("type", "any"))
