"""The `factloom` command. It imports little until a verb runs, so that `--help` is quick."""

import gc
import os
import sys
import traceback
from typing import NoReturn

import click

from factloom import __version__
from factloom.apps.cli.chat import chat
from factloom.apps.cli.commands import verb_commands
from factloom.apps.cli.serving import deploy, mcp, serve
from factloom.apps.cli.terminal import FAILED, WRONG_USAGE, say
from factloom.errors import FactloomError, UsageError

_INTERRUPTED = 130


@click.group(
    commands=[*verb_commands(), chat, serve, mcp, deploy],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(__version__)
def factloom() -> None:
    """Turn documents into a knowledge graph of dated facts, and answer questions from it."""


def main() -> NoReturn:
    try:
        sys.exit(factloom.main(prog_name="factloom", standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(WRONG_USAGE)
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "factloom"
        _fail(f"{' '.join(error.format_message().split())} See `{command} --help`.", WRONG_USAGE)
    except (click.Abort, KeyboardInterrupt):
        say("interrupted; completed commits stand, and running again goes on from there")
        sys.stdout.flush()
        # A normal exit would wait for the threads whose calls are still in flight.
        os._exit(_INTERRUPTED)
    except FactloomError as error:
        _fail(str(error), WRONG_USAGE if isinstance(error, UsageError) else FAILED)
    except Exception as error:
        _fail(f"unexpected {type(error).__name__}: {' '.join(str(error).split())}; --verbose shows where", FAILED)
    finally:
        # Without this, the interpreter's last garbage collection would walk every library that was imported.
        gc.freeze()


def _fail(message: str, status: int) -> NoReturn:
    if {"--verbose", "-v"} & set(sys.argv[1:]):
        traceback.print_exc()
    say(f"error: {message}")
    sys.exit(status)
