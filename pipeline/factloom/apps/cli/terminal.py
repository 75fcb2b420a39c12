"""Messages on standard error, and the exit statuses."""

import re

import click

DONE, FAILED, WRONG_USAGE, SKIPPED_INPUT, AT_BUDGET = range(5)

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Replace control characters, so that a document's text cannot drive the terminal."""
    return _CONTROL.sub("\ufffd", text)


def say(message: str) -> None:
    click.echo(printable(message), err=True)
