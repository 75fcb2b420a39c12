"""A worker's stand-ins for the meter and the reply cache of the flow's process."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from uuid import uuid4

from factloom.apps.dask.channel import Line
from factloom.models.chat import Cache
from factloom.models.meter import Meter


class RelayedMeter(Meter):
    def __init__(self, line: Line) -> None:
        self._line = line
        self.wants_estimates = True

    @contextmanager
    def reserve(self, tokens: int) -> Iterator[None]:
        lease = uuid4().hex
        self._line.ask("reserve", lease, tokens)
        try:
            yield
        finally:
            self._line.ask("release", lease)

    def record(self, stage: str, **counts: int) -> None:
        self._line.tell("record", stage, counts)

    def count_failure(self) -> int:
        return int(self._line.ask("count_failure"))

    def forget_failures(self) -> None:
        self._line.tell("forget_failures")

    def expected_reply(self, stage: str, text_tokens: int) -> int:
        return int(self._line.ask("expected_reply", stage, text_tokens))

    def note_reply(self, stage: str, text_tokens: int, reply_tokens: int) -> None:
        self._line.tell("note_reply", stage, text_tokens, reply_tokens)


def relayed_cache(line: Line) -> Cache:
    def get(key: str) -> str | None:
        reply: str | None = line.ask("get", key)
        return reply

    def put(key: str, reply: str, documents: Collection[str]) -> None:
        line.ask("put", key, reply, list(documents))

    # The flow prepares its cache as it answers `get`.
    return Cache(lambda: None, get, put)
