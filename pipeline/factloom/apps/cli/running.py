"""Run a verb: call `Index`, print its result, and choose the exit status."""

import gc
import os
import re
import sys
from typing import Any

import click

DONE, FAILED, WRONG_USAGE, SKIPPED_INPUT, AT_BUDGET = range(5)

_ROWS_FOR_PEOPLE = 50
_SKIPS_SHOWN = 20
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """A document's control characters must not drive the terminal."""
    return _CONTROL.sub("\ufffd", text)


def say(message: str) -> None:
    click.echo(printable(message), err=True)


class _Stream:
    """An answer, printed as it arrives."""

    text = ""

    def extend(self, text: str) -> None:
        if text.startswith(self.text):
            click.echo(printable(text[len(self.text) :]), nl=False)
            self.text = text

    def finish(self, text: str) -> None:
        """A call that had to be made again gives another answer, which is then printed whole."""
        click.echo(printable(text[len(self.text) :] if text.startswith(self.text) else f"\n\n{text}"))


def run(verb: str, options: dict[str, Any]) -> int:
    # Looking for plug-ins reads every package's metadata, and one of them would report what is validated.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    gc.disable()
    from factloom.apps.cli.bars import progress_bars
    from factloom.index import Index, watched

    # Modules live until the end, so the collector need not go over them again.
    gc.freeze()
    # Rows come by the thousand and form no cycles. This process is the command's own, so it may collect less often.
    gc.set_threshold(200_000)
    gc.enable()
    index = Index(options.pop("index"), config=options.pop("config"))
    as_json = options.pop("as_json")
    if "limit" in options and options["limit"] is None and not as_json and verb != "eval":
        options["limit"] = _ROWS_FOR_PEOPLE
    arguments = {name: value for name, value in options.items() if value is not None and value != ()}
    streamed = _Stream()
    with progress_bars() as progress:
        on_answer = streamed.extend if sys.stdout.isatty() and not as_json else None
        result = getattr(watched(index, progress, on_answer=on_answer), verb)(**arguments)

    if streamed.text:
        streamed.finish(result.answer)
        result = result.model_copy(update={"answer": ""})
    skipped = getattr(result, "skipped", [])
    for skip in skipped[:_SKIPS_SHOWN]:
        say(f"skipped {skip.source}: {skip.cause}")
    if skipped[_SKIPS_SHOWN:]:
        say(f"skipped {len(skipped) - _SKIPS_SHOWN} more, which --json lists")
    for warning in result.warnings:
        say(f"note: {warning}")
    if as_json:
        sys.stdout.buffer.write(result.model_dump_json(indent=2).encode() + b"\n")
        sys.stdout.flush()
    else:
        from factloom.apps.cli.render import show

        show(result)
    if getattr(result, "stopped_at_budget", False):
        return AT_BUDGET
    return SKIPPED_INPUT if skipped else DONE if getattr(result, "ok", True) else FAILED
