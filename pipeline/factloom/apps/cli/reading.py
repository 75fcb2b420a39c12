"""The verbs that read an index."""

import sys
from typing import Any

import click

from factloom.apps.cli.options import COMMON, ENDPOINTS, FILTERS, MODEL, OFFSET, PAGE, TOP_K, flag, together
from factloom.apps.cli.running import run

_SEARCH_MODES = ["local", "fused", "vector", "keyword"]
_LISTING = together(FILTERS, PAGE, COMMON)


@click.command()
@click.argument("text")
@click.option("--mode", type=click.Choice(_SEARCH_MODES), help="`local`, the default, follows chains of passages.")
@TOP_K
@OFFSET
@FILTERS
@ENDPOINTS
@COMMON
def search(**options: Any) -> int:
    """Find evidence, with no chat call."""
    return run("search", options)


@click.command()
@click.argument("text")
@click.option(
    "--mode", type=click.Choice(["auto", "global", "drift", *_SEARCH_MODES]), help="`auto` picks local or global."
)
@TOP_K
@click.option("--context-tokens", type=int, metavar="N", help="How much evidence the model sees.")
@FILTERS
@MODEL
@COMMON
def query(**options: Any) -> int:
    """Answer a question, with citations."""
    return run("query", options)


@click.command()
@click.argument("name")
@_LISTING
def entity(**options: Any) -> int:
    """Show an entity, found by name, alias or id, with its facts."""
    return run("entity", options)


@click.command()
@click.argument("text", required=False)
@click.option("--type", metavar="TYPE", help="Only entities of this type.")
@_LISTING
def entities(**options: Any) -> int:
    """List entities, the best-connected first."""
    return run("entities", options)


@click.command()
@click.argument("name", required=False)
@_LISTING
def facts(**options: Any) -> int:
    """List the facts about an entity, or all of them."""
    return run("facts", options)


@click.command()
@click.option("--level", type=int, metavar="N", help="Only this level; 0 is the top.")
@_LISTING
def communities(**options: Any) -> int:
    """List communities with their reports."""
    return run("communities", options)


@click.command()
@_LISTING
def documents(**options: Any) -> int:
    """List documents."""
    return run("documents", options)


@click.command()
@click.argument("move", nargs=-1, metavar="[move NAME PATH]")
@FILTERS
@COMMON
def sources(move: tuple[str, ...], **options: Any) -> int:
    """List sources, or say where one is now."""
    if move and (len(move) != 3 or move[0] != "move"):
        raise click.UsageError("Give no argument, or `move NAME PATH`.")
    if not move:
        return run("sources", options)
    return run(
        "sources_move",
        {name: options[name] for name in ("index", "config", "as_json")} | {"name": move[1], "path": move[2]},
    )


@click.command()
@_LISTING
def log(**options: Any) -> int:
    """List commits, the newest first."""
    return run("log", options)


@click.command()
@FILTERS
@COMMON
def stats(**options: Any) -> int:
    """Count what the index holds."""
    return run("stats", options)


@click.command()
@click.argument("dest")
@click.option(
    "--format",
    type=click.Choice(["parquet", "graphml", "neo4j", "html"]),
    help="`parquet`, the default, and `neo4j` fill a folder; the others are one file.",
)
@FILTERS
@COMMON
def export(**options: Any) -> int:
    """Write the graph out for other tools."""
    return run("export", options)


@click.command()
@click.argument("query")
@click.option("--param", "params", multiple=True, metavar="K=V", help="The value of $K: JSON, or else text.")
@_LISTING
def cypher(**options: Any) -> int:
    """Run a read-only Cypher query. With - as QUERY, read it from standard input."""
    return run("cypher", options | ({"query": sys.stdin.read()} if options["query"] == "-" else {}))


@click.command()
@FILTERS
@COMMON
def schema(**options: Any) -> int:
    """Show what a Cypher query can use, with examples."""
    return run("schema", options)


@click.command()
@COMMON
def verify(**options: Any) -> int:
    """Check every file, and say what to do about each damaged one."""
    return run("verify", options)


@click.command("eval")
@click.argument("questions", metavar="QUESTIONS.jsonl")
@click.option(
    "--mode",
    multiple=True,
    type=click.Choice([*_SEARCH_MODES, "auto", "global", "drift"]),
    help="[default: the four search modes]",
)
@click.option(
    "--characters", type=int, metavar="N", help="How much returned text counts for evidence.  [default: 8000]"
)
@click.option("--limit", type=click.IntRange(1), metavar="N", help="Ask only the first so many questions.")
@FILTERS
@MODEL
@COMMON
def evaluate(**options: Any) -> int:
    """Compare modes on your own questions."""
    return run("eval", options)


_DIRECTION = click.option("--direction", type=click.Choice(["out", "in", "both"]), help="[default: both]")


@click.command()
@click.argument("name")
@click.option("--depth", type=int, metavar="N", help="How many steps, up to 10.  [default: 2]")
@_DIRECTION
@click.option("--order", type=click.Choice(["bfs", "dfs"]), help="Breadth or depth first.  [default: bfs]")
@_LISTING
def traverse(**options: Any) -> int:
    """Walk the facts around an entity."""
    return run("traverse", options)


@click.command()
@click.argument("a")
@click.argument("b")
@click.option("--depth", type=int, metavar="N", help="The longest path to look for.  [default: 10]")
@_DIRECTION
@FILTERS
@COMMON
def path(**options: Any) -> int:
    """Find a shortest chain of facts between two entities."""
    return run("path", options)


@click.command()
@click.argument("name")
@_LISTING
def history(**options: Any) -> int:
    """Show an entity's facts in the order of time, and the versions of its properties."""
    return run("history", options)


@click.command()
@click.argument("name", required=False)
@_LISTING
def timeline(**options: Any) -> int:
    """List the starts and ends of facts, in order."""
    return run("timeline", options)


@click.command()
@click.argument("name", required=False)
@click.option("--since", metavar="X", help="A date; with --recorded, a time or a commit.")
@click.option("--until", metavar="Y", help="The same, for the other end.")
@flag("--recorded", "Compare what the index knew, and not what held in the world.")
@_LISTING
def diff(**options: Any) -> int:
    """Show which facts began and ended between two times."""
    return run("diff", options)


COMMANDS = [
    evaluate,
    traverse,
    path,
    history,
    timeline,
    diff,
    search,
    query,
    entity,
    entities,
    facts,
    communities,
    documents,
    sources,
    log,
    stats,
    cypher,
    schema,
    export,
    verify,
]
