"""Build a command from the declaration of each verb."""

import sys
from collections.abc import Sequence
from typing import Any, Literal, get_args, get_origin

import click

from factloom.apps.cli.running import run
from factloom.apps.cli.terminal import say
from factloom.apps.cli.watching import keep_watching
from factloom.core import options as o
from factloom.core.verbs import REQUIRED, Option, Verb, section
from factloom.index import VERBS

_ROWS_FOR_PEOPLE = 50
_METAVARS = {o.Pairs: "K=V", o.StrPath: "PATH", o.When: "TIME"}

COMMON = [
    click.Option(
        ["--index"],
        metavar="DIR",
        help="The index's folder, or s3://BUCKET/PREFIX.  [env: FACTLOOM_INDEX; default: outputs/index]",
    ),
    click.Option(["--config"], metavar="FILE", help="A file of settings.  [default: factloom.yaml, if it is there]"),
    click.Option(["--json", "as_json"], is_flag=True, help="Print the result as JSON."),
    click.Option(["--verbose", "-v"], is_flag=True, expose_value=False, help="Add the traceback to an error."),
]
SCOPE = click.Option(["--scope"], metavar="NAME", help="The user or run whose own index is meant.")


def verb_commands() -> list[click.Command]:
    return [_COMMANDS.get(name, _Command)(verb) for name, verb in VERBS.items() if verb.command]


class _Command(click.Command):
    """The command of a verb. An argument that Python takes by position is one here too, and the rest are options."""

    def __init__(self, verb: Verb) -> None:
        self.verb = verb
        offered = [option for option in verb.options.values() if verb.has_flag(option)]
        self._is_paged = {"limit", "offset"} <= {option.name for option in offered}
        params = [self._parameter(option) for option in offered]
        arguments = [self._explained(param.name) for param in params if isinstance(param, click.Argument)]
        help = "\n\n".join([section(verb.method), *arguments])
        params += [] if SCOPE.name in verb.options else [SCOPE]
        super().__init__(verb.name.replace("_", "-"), params=[*params, *COMMON], help=help, callback=self.call)

    def call(self, **options: Any) -> int:
        if self.verb.stdin and options[self.verb.stdin] == "-":
            options[self.verb.stdin] = sys.stdin.read()
        if self._is_paged and options["limit"] is None and not options["as_json"]:
            options["limit"] = _ROWS_FOR_PEOPLE
        return run(self.verb.name, **options)

    def _parameter(self, option: Option) -> click.Parameter:
        flags = self.verb.flags.get(option.name)
        if option.is_positional and not flags:
            count = -1 if _is_repeatable(option) else 1
            return click.Argument([option.name], required=option.default is REQUIRED, nargs=count, type=_type(option))
        if option.name in self.verb.ignores:
            option = option._replace(help="Accepted, but this command cannot use it.")
        is_page_size = self._is_paged and option.name == "limit"
        return option_for(option, flags, f"{_ROWS_FOR_PEOPLE}, or all with --json" if is_page_size else None)

    def _explained(self, name: str | None) -> str:
        option = self.verb.options[str(name)]
        piped = " Give - to read it from standard input." if name == self.verb.stdin else ""
        return f"{option.name.upper()}: {option.help}{piped}"


class _Ingest(_Command):
    def __init__(self, verb: Verb) -> None:
        super().__init__(verb)
        help = "Keep the sources fresh until stopped, with a line for each round that changes something."
        self.params.insert(1, click.Option(["--watch"], is_flag=True, help=help))

    def call(self, watch: bool = False, **options: Any) -> int:
        from factloom.core.settings import Settings

        if Settings.load(options["config"]).dask_scheduler:
            say("warning: only the Prefect flow uses dask_scheduler, so this ingest runs here; see `factloom deploy`")
        return keep_watching(**options) if watch else super().call(**options)


class _Split(_Command):
    """`split` takes several ids after one `--document`."""

    allow_extra_args = True

    def call(self, **options: Any) -> int:
        return super().call(**options | {"document": (*options["document"], *click.get_current_context().args)})


class _Sources(_Command):
    """`sources move NAME PATH` calls the verb `sources_move`."""

    def __init__(self, verb: Verb) -> None:
        super().__init__(verb)
        self.params.insert(0, click.Argument(["move"], nargs=-1, metavar="[move NAME PATH]"))
        self.help = f"{self.help}\n\nmove NAME PATH: {VERBS['sources_move'].summary}"

    def call(self, move: Sequence[str] = (), **options: Any) -> int:
        if not move:
            return super().call(**options)
        if len(move) != 3 or move[0] != "move":
            raise click.UsageError("Give no argument, or `move NAME PATH`.")
        for warning in VERBS["sources_move"].unused({name: options.pop(name) or None for name in self.verb.options}):
            say(f"note: {warning}")
        return run("sources_move", name=move[1], path=move[2], **options)


_COMMANDS = {"ingest": _Ingest, "split": _Split, "sources": _Sources}


def option_for(option: Option, flags: str | None = None, default: object = None) -> click.Option:
    """Make an option whose default is only shown. It is never passed on, so it cannot override a config file."""
    type, is_required = _type(option), option.default is REQUIRED
    default = None if is_required else default or option.default
    metavar = option.setting.flag if option.setting else _METAVARS.get(option.type, "TEXT" if type is str else "N")
    return click.Option(
        [*(flags or f"--{option.name.replace('_', '-')}").split(), option.name],
        help=f"{option.help}  [default: {default}]" if default else option.help,
        metavar=None if isinstance(type, click.Choice) else metavar,
        multiple=_is_repeatable(option),
        required=is_required,
        **({"is_flag": True} if option.type is bool else {"type": type}),
    )


def _is_repeatable(option: Option) -> bool:
    return any(get_origin(member) is Sequence for member in get_args(option.type))


def _type(option: Option) -> Any:
    """Choose how a value is parsed. A type with several forms is parsed as the first of them."""
    first = option.type if get_origin(option.type) is Literal else next(iter(get_args(option.type)), option.type)
    if get_origin(first) is Literal:
        return click.Choice(get_args(first))
    return click.IntRange(1) if option.type == o.Positive else first if first in (int, float) else str
