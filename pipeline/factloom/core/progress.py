"""The two ways in which a caller takes part in a long operation: it follows it, and it may run its stages."""

import logging
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

_log = logging.getLogger(__name__)


class Progress:
    """Is told how far an operation has come. This one ignores it, and the command line's draws bars."""

    def expect(self, characters: int) -> None:
        """This much text is to be ingested in all."""

    def enter(self, characters: int) -> None:
        """Work starts on the next batch, which holds this much of the text."""

    def begin(self, activity: str, total: int) -> None:
        """An activity starts, with this many steps, or 0 if they cannot be counted."""

    def advance(self, steps: int = 1) -> None:
        """Steps of the activity that began last are done."""


class Executor:
    """Runs an operation's stages. This one calls them in place, and the Prefect flow's makes each a task."""

    def run(self, stage: str, work: Callable[[], T]) -> T:
        """Run a stage. Each may be run again after it fails."""
        _log.debug("running the stage %s", stage)
        return work()

    def map(
        self, stage: str, work: Callable[[Iterable[T]], R], items: Iterable[T], size: Callable[[T], int]
    ) -> Iterator[R]:
        """Cut the items into parts, and give the result of `work` for each, in order. Here there is one part.

        On a cluster `work` is pickled, and reaches no file. `size` is an item's cost, in characters of text.
        """
        yield work(items)

    def delegate(self, embedder: T) -> T:
        """The embedder to load and call in place of this one, which on a cluster runs on the workers."""
        return embedder
