"""What a browser loads: the explorer's files and the API's reference. They hold no data, so they need no token."""

from pathlib import Path

from fastapi import FastAPI
from starlette.responses import FileResponse, HTMLResponse

from factloom.apps.serve.failures import Refusal
from factloom.apps.serve.reference import reference_page

_WEB = Path(__file__).parent / "web"
# The system's own table may call a script plain text, which a browser then refuses to run.
_TYPES = {".js": "text/javascript", ".mjs": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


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
        return reference_page(app.openapi())
