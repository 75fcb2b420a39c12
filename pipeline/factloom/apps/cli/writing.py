"""The verbs that change an index, or set one up."""

from typing import Any

import click

from factloom.apps.cli.options import COMMON, DOCUMENT_CHOICE, DRY_RUN, EMBEDDER_AND_ONTOLOGY, MODEL, READING, flag
from factloom.apps.cli.running import DONE, run, say


@click.command()
@click.argument("paths", nargs=-1, metavar="[[NAME=]PATH]...")
@flag("--prune", "Remove the documents whose files or rows are gone.")
@flag("--force", "Prune even an empty source, or over a fifth of one.")
@DRY_RUN
@flag("--reextract", "Extract again what was extracted under other settings.")
@click.option("--readmit", multiple=True, metavar="ID", help="Take a purged document in again.")
@READING
@click.option("--meta", multiple=True, metavar="K=V", help="Metadata for every document of the source.")
@click.option(
    "--date-from",
    type=click.Choice(["metadata", "mtime", "any", "none"]),
    help="Where a file with no other date gets one.",
)
@click.option("--on-change", type=click.Choice(["replace", "supersede"]), help="Whether an edit corrects or succeeds.")
@click.option("--max-skipped", type=int, metavar="N", help="Fail if more inputs than this would be skipped.")
@EMBEDDER_AND_ONTOLOGY
@MODEL
@COMMON
def ingest(**options: Any) -> int:
    """Add new and changed documents. With no PATH, refresh every source."""
    from factloom.core.settings import Settings

    if Settings.load(options["config"]).dask_scheduler:
        say("warning: only the Prefect flow uses dask_scheduler, so this ingest runs here; see `factloom deploy`")
    return run("ingest", options)


@click.command()
@click.argument("ids", nargs=-1, metavar="[ID]...")
@DOCUMENT_CHOICE
@flag("--purge", "Erase them from history and caches too, and pass them over in later ingests.")
@DRY_RUN
@MODEL
@COMMON
def remove(**options: Any) -> int:
    """Remove documents, and all that rests on them alone."""
    return run("remove", options)


@click.command()
@click.argument("commit", type=int)
@MODEL
@COMMON
def revert(**options: Any) -> int:
    """Undo a commit's changes to documents, in a new commit."""
    return run("revert", options)


@click.command()
@MODEL
@COMMON
def recluster(**options: Any) -> int:
    """Find communities afresh."""
    return run("recluster", options)


@click.command()
@EMBEDDER_AND_ONTOLOGY
@MODEL
@COMMON
def rebuild(**options: Any) -> int:
    """Derive the graph and the search index again from the ledger."""
    return run("rebuild", options)


@click.command()
@click.argument("folder", default=".")
@COMMON
def init(**options: Any) -> int:
    """Make an empty index, and write settings, an ontology and prompts to edit."""
    return run("init", options)


@click.command()
@click.option("--name", default="default", show_default=True, help="The deployment's name.")
@click.option("--cron", metavar="EXPR", help="Run on this schedule, in UTC, refreshing every source of the index.")
@click.option("--work-pool", metavar="POOL", help="Leave runs to this process pool's workers, and return.")
@COMMON
def deploy(
    name: str, cron: str | None, work_pool: str | None, index: str | None, config: str | None, as_json: bool
) -> int:
    """Deploy the ingest as a Prefect flow, and serve its runs."""
    import json

    from factloom.apps.deployment import deploy

    def announce(deployment: str) -> None:
        if as_json:
            click.echo(json.dumps({"deployment": deployment, "work_pool": work_pool, "warnings": []}))
        runner = f"workers of the pool {work_pool} run it" if work_pool else "this process runs it until you stop it"
        say(f"deployed {deployment}; {runner}. Start a run with:")
        say(f"  prefect deployment run {deployment} -p paths='[\"/path/to/documents\"]' --watch")

    deploy(name, cron, work_pool, index, config, announce)
    return DONE


COMMANDS = [ingest, remove, revert, recluster, rebuild, init, deploy]
