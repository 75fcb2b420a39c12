"""The options that several verbs share."""

from collections.abc import Callable
from typing import Any

import click

Decorator = Callable[[Any], Any]


def together(*options: Decorator) -> Decorator:
    def decorate(function: Any) -> Any:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


def flag(name: str, help: str) -> Decorator:
    return click.option(name, is_flag=True, help=help)


COMMON = together(
    click.option("--index", metavar="DIR", help="The index's folder.  [env: FACTLOOM_INDEX; default: outputs/index]"),
    click.option("--config", metavar="FILE", help="A file of settings.  [default: factloom.yaml, if it is there]"),
    click.option("--json", "as_json", is_flag=True, help="Print the result as JSON."),
    click.option("--verbose", "-v", is_flag=True, expose_value=False, help="Add the traceback to an error."),
)
ENDPOINTS = together(
    click.option("--base-url", metavar="URL", help="An OpenAI-compatible endpoint.  [env: OPENAI_BASE_URL]"),
    click.option("--embedder-base-url", metavar="URL", help="An endpoint of the embedder's own."),
)
MODEL = together(
    click.option("--model", metavar="NAME", help="A chat model, or `none`.  [default: the one the index remembers]"),
    ENDPOINTS,
    click.option("--concurrency", type=int, metavar="N", help="Calls in flight at once."),
    click.option("--tokens-per-minute", type=int, metavar="N", help="A limit on the rate of spending."),
    click.option("--token-budget", type=int, metavar="N", help="Stop before spending more tokens than this."),
)
EMBEDDER_AND_ONTOLOGY = together(
    click.option("--embedder", metavar="NAME", help="An ONNX model on Hugging Face or in a folder, or openai:MODEL."),
    click.option("--ontology", metavar="FILE", help="The types and relations to use."),
)
READING = together(
    click.option("--include", multiple=True, metavar="GLOB", help="Read only the files that match."),
    click.option("--exclude", multiple=True, metavar="GLOB", help="Leave out the files that match."),
    click.option("--text-field", metavar="NAME", help="The field that holds a row's text."),
    click.option("--id-field", metavar="NAME", help="The field that holds a row's id."),
    click.option("--title-field", metavar="NAME", help="The field that holds the title."),
    click.option("--date-field", metavar="NAME", help="The field that holds the date."),
    click.option("--date-order", type=click.Choice(["dmy", "mdy"]), help="How to read dates like 03/04/2025."),
    click.option("--encoding", metavar="NAME", help="The encoding of text files, if it cannot be worked out."),
)
DOCUMENT_CHOICE = together(
    click.option("--source", multiple=True, metavar="NAME", help="Only documents of this source."),
    click.option("--where", multiple=True, metavar="K=V", help="Only documents with this metadata."),
)
FILTERS = together(
    click.option("--at", metavar="PERIOD", help="Only facts that held then: 2024, 2023..2025, ..2024-03 or now."),
    click.option("--known-at", metavar="TIME", help="Read the index as it was at this time."),
    click.option("--commit", type=int, metavar="N", help="Read the index as it was at this commit."),
    click.option("--published", metavar="PERIOD", help="Only documents dated in this period."),
    DOCUMENT_CHOICE,
    click.option("--relation", multiple=True, metavar="R", help="Only facts with this relation."),
)
OFFSET = click.option("--offset", type=int, metavar="N", help="Skip this many first.")
PAGE = together(
    click.option("--limit", type=int, metavar="N", help="Show at most this many.  [default: 50, or all with --json]"),
    OFFSET,
)
TOP_K = click.option("--top-k", "--limit", "top_k", type=int, metavar="N", help="How many passages.  [default: 10]")
DRY_RUN = flag("--dry-run", "List what would change, and change nothing.")
