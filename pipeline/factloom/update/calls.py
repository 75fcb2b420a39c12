"""Model calls that a commit can do without."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from factloom.core.progress import Progress
from factloom.errors import FactloomError, StorageError
from factloom.models.chat import Chat
from factloom.models.parallel import in_order

T = TypeVar("T")
R = TypeVar("R")


def try_each(
    call: Callable[[T], R], items: Sequence[T], chat: Chat, progress: Progress
) -> tuple[list[R], list[FactloomError]]:
    """The results and the failures, each in order. A fault of the disk still stops the commit."""

    def attempt(item: T) -> R | FactloomError:
        try:
            return call(item)
        except StorageError:
            raise
        except FactloomError as error:
            return error

    outcomes = in_order(attempt, items, chat.settings.concurrency, lambda _: progress.advance())
    results = [outcome for outcome in outcomes if not isinstance(outcome, FactloomError)]
    return results, [outcome for outcome in outcomes if isinstance(outcome, FactloomError)]
