"""The verbs for an agent's memory."""

import sys
from typing import Any

import click

from factloom.apps.cli.options import COMMON, FILTERS, MODEL
from factloom.apps.cli.running import run


@click.command()
@click.argument("text")
@click.option("--id", metavar="ID", help="The note's id. The same id again replaces the note.")
@click.option("--date", metavar="DATE", help="When it was said.  [default: now]")
@click.option("--speaker", metavar="NAME", help='Who says it, and so who "I" is.')
@click.option("--tag", "tags", multiple=True, metavar="TAG", help="A label, which --where tags=TAG matches.")
@MODEL
@COMMON
def remember(text: str, **options: Any) -> int:
    """Keep a note, and the facts in it. A TEXT of - is read from standard input."""
    return run("remember", options | {"text": sys.stdin.read() if text == "-" else text})


@click.command()
@click.argument("name", required=False)
@click.option("--text", metavar="TEXT", help="Put the facts that bear on this first.")
@click.option("--context-tokens", type=int, metavar="N", help="The most tokens that the block may take.")
@FILTERS
@COMMON
def context(**options: Any) -> int:
    """Print a block of current, dated facts for a prompt."""
    return run("context", options)


COMMANDS = [remember, context]
