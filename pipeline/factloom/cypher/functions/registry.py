"""The table of functions, and the checking of their arguments."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from factloom.cypher.limits import tick
from factloom.cypher.values.comparing import INSTANTS, NUMBERS, wrong_kind
from factloom.cypher.values.durations import Duration
from factloom.cypher.values.elements import Node, Path, Relationship
from factloom.errors import UsageError

_TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "number": NUMBERS,
    "integer": (int,),
    "boolean": (bool,),
    "list": (list,),
    "map": (dict,),
    "node": (Node,),
    "relationship": (Relationship,),
    "path": (Path,),
    "instant": INSTANTS,
    "duration": (Duration,),
    "any": (),
}


@dataclass(frozen=True)
class Function:
    """A function with the kinds that each argument may have. It gives null for a null unless it `takes_null`."""

    name: str
    compute: Callable[..., Any]
    kinds: tuple[str, ...]
    types: tuple[frozenset[type], ...]
    fewest: int
    takes_null: bool

    def __call__(self, *arguments: Any) -> Any:
        tick()
        for argument, kind, types in zip(arguments, self.kinds, self.types, strict=False):
            if argument is None:
                if not self.takes_null:
                    return None
            elif types and type(argument) not in types:
                wanted = kind.replace("|", " or ").replace("instant", "date or time")
                raise wrong_kind(f"{self.name}()", f"{'an' if wanted[0] == 'i' else 'a'} {wanted}", argument)
        try:
            return self.compute(*arguments)
        except (ValueError, OverflowError) as error:
            raise UsageError(f"{self.name}() was given a value out of range ({error}); correct it") from None


FUNCTIONS: dict[str, Function] = {}


def define(names: str, signature: str, compute: Callable[..., Any], *, takes_null: bool = False) -> None:
    """Add a function under each of its names. A signature such as `string|list integer?` marks what is optional."""
    kinds = tuple(signature.replace("?", "").split())
    types = tuple(frozenset(type for name in kind.split("|") for type in _TYPES[name]) for kind in kinds)
    for name in names.split():
        FUNCTIONS[name.lower()] = Function(name, compute, kinds, types, len(kinds) - signature.count("?"), takes_null)
