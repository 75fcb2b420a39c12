"""The verbs that serve an index to programs and people."""

from contextlib import suppress
from typing import TYPE_CHECKING, Any

import click

from factloom.apps.cli.options import COMMON, MODEL, flag, together
from factloom.apps.cli.running import DONE, say
from factloom.errors import NotFoundError

if TYPE_CHECKING:
    from factloom.apps.serve.service import Service

_SERVING = together(flag("--read-only", "Refuse every write."), MODEL, COMMON)


@click.command()
@click.argument("root", required=False)
@click.option("--host", default="127.0.0.1", metavar="H", help="Any but loopback needs a token.  [default: 127.0.0.1]")
@click.option("--port", type=click.IntRange(0, 65_535), default=8000, metavar="N", help="[default: 8000]")
@click.option("--tokens", metavar="FILE", help="A line for each: TOKEN [index=NAME] [read-only].")
@click.option("--allow-host", multiple=True, metavar="NAME", help="A host name that callers may use. Needs a token.")
@click.option(
    "--max-megabytes", type=click.IntRange(1), default=4, metavar="N", help="The largest request.  [default: 4]"
)
@_SERVING
def serve(
    root: str | None,
    host: str,
    port: int,
    tokens: str | None,
    allow_host: tuple[str, ...],
    max_megabytes: int,
    **options: Any,
) -> int:
    """Serve the HTTP API, MCP and the explorer.

    ROOT is an index, or a folder of indexes with one for each agent. FACTLOOM_TOKEN holds a token for all of them.
    """
    from factloom.apps.serve.listening import listen
    from factloom.apps.serve.tokens import Tokens

    as_json = options["as_json"]
    known, service = Tokens(tokens), _service(root, options)
    indexes = service.indexes

    def announce(url: str) -> None:
        for warning in known.warnings:
            say(f"note: {warning}")
        what = f"the index {indexes.only!r} in" if indexes.only else "the indexes in"
        say(f"serving {what} {indexes.root} at {url}{' (read-only)' if service.read_only else ''}")
        if as_json:
            click.echo(f'{{"url": "{url}"}}')

    with suppress(KeyboardInterrupt):
        listen(service, known, host, port, names=allow_host, megabytes=max_megabytes, announce=announce)
    return DONE


@click.command()
@_SERVING
def mcp(**options: Any) -> int:
    """Serve MCP on standard input and output."""
    from factloom.apps.serve.tools import ToolServer

    service = _service(None, options)
    ToolServer(service, writes=not service.read_only).run("stdio")
    return DONE


def _service(root: str | None, options: dict[str, Any]) -> "Service":
    from factloom.apps.serve.indexes import Indexes, is_index
    from factloom.apps.serve.service import Service

    read_only = options.pop("read_only")
    del options["as_json"]
    indexes = Indexes(root, options)
    if read_only and not (is_index(indexes.root) if indexes.only else indexes.root.is_dir()):
        raise NotFoundError(f"there is no index at {indexes.root}, and --read-only cannot make one; check the path")
    return Service(indexes, read_only=read_only)


COMMANDS = [serve, mcp]
