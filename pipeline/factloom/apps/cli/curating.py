"""The verbs that correct a graph, or shape its ontology."""

from typing import Any

import click

from factloom.apps.cli.options import COMMON, FILTERS, MODEL, PAGE, READING, flag, together
from factloom.apps.cli.running import run

_DECIDING = together(MODEL, COMMON)


@click.command()
@flag("--judge", "Have the model judge the pairs first. Giving --model does the same.")
@FILTERS
@PAGE
@_DECIDING
def review(**options: Any) -> int:
    """List names that may be one entity, conflicting facts, and decisions."""
    return run("review", options)


@click.command()
@click.argument("a")
@click.argument("b")
@_DECIDING
def merge(**options: Any) -> int:
    """Make two entities one."""
    return run("merge", options)


@click.command()
@click.argument("name")
@click.argument("more", nargs=-1, metavar="")
@click.option("--document", multiple=True, required=True, metavar="ID...", help="The documents that mean another.")
@_DECIDING
def split(document: tuple[str, ...], more: tuple[str, ...], **options: Any) -> int:
    """Make what some documents call NAME an entity of its own."""
    return run("split", options | {"document": document + more})


@click.command()
@click.argument("fact_id")
@_DECIDING
def retract(**options: Any) -> int:
    """Take a fact out of the graph."""
    return run("retract", options)


@click.command()
@click.argument("decision_id")
@_DECIDING
def undo(**options: Any) -> int:
    """Take back a decision, or a model's verdict."""
    return run("undo", options)


@click.command()
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@click.option("--output", metavar="FILE", help="Where to write it.  [default: proposed-ontology.yaml]")
@click.option("--sample", type=int, metavar="N", help="How many chunks to extract.  [default: 30]")
@READING
@_DECIDING
def tune(**options: Any) -> int:
    """Sample a corpus, and propose an ontology for it."""
    return run("tune", options)


COMMANDS = [review, merge, split, retract, undo, tune]
