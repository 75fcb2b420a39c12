"""A worker's stand-ins for the meter and the reply cache of the flow's process."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from uuid import uuid4

from factloom.apps.dask.channel import Channel
from factloom.models.chat import Cache
from factloom.models.meter import Meter


class RelayedMeter(Meter):
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self.wants_estimates = True

    @contextmanager
    def reserve(self, tokens: int) -> Iterator[None]:
        lease = uuid4().hex
        self._channel.ask("reserve", lease, tokens)
        try:
            yield
        finally:
            self._channel.ask("release", lease)

    def record(self, stage: str, **counts: int) -> None:
        self._channel.tell("record", stage, counts)

    def count_failure(self) -> int:
        return int(self._channel.ask("count_failure"))

    def forget_failures(self) -> None:
        self._channel.tell("forget_failures")

    def expected_reply(self, stage: str, text_tokens: int) -> int:
        return int(self._channel.ask("expected_reply", stage, text_tokens))

    def note_reply(self, stage: str, text_tokens: int, reply_tokens: int) -> None:
        self._channel.tell("note_reply", stage, text_tokens, reply_tokens)


def relayed_cache(channel: Channel) -> Cache:
    def get(key: str) -> str | None:
        reply: str | None = channel.ask("get", key)
        return reply

    def put(key: str, reply: str, documents: Collection[str]) -> None:
        channel.ask("put", key, reply, list(documents))

    # The flow prepares its cache as it answers `get`.
    return Cache(lambda: None, get, put)
