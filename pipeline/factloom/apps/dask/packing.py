"""Pickle work for a worker. The meter and the reply cache stay in the flow's process, and stand-ins relay to them."""

import io
import os
import pickle
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any
from uuid import uuid4

from factloom.apps.dask.channel import Channel
from factloom.core.progress import Progress
from factloom.models.chat import Cache, Reply
from factloom.models.endpoint import Endpoint
from factloom.models.meter import Meter


@dataclass
class Job:
    """Work to do on many parts. Only `id`, `work` and `key_names` travel. Once it `is_stopped`, no call starts."""

    id: str = field(default_factory=lambda: uuid4().hex)
    work: bytes = b""
    key_names: set[str] = field(default_factory=set)
    meter: Meter | None = None
    cache: Cache | None = None
    is_stopped: bool = False


def pack(work: object) -> Job:
    job, packed = Job(), io.BytesIO()

    class Packer(pickle.Pickler):
        def persistent_id(self, found: object) -> tuple[Any, ...] | None:
            if isinstance(found, Meter):
                job.meter = found
                return ("meter",)
            if isinstance(found, Cache):
                job.cache = found
                return ("cache",)
            if isinstance(found, Endpoint):
                # Its client holds the key, so the worker makes its own.
                _, key_name, _ = found.arguments
                if os.environ.get(key_name, "").strip():
                    job.key_names.add(key_name)
                return ("endpoint", *found.arguments)
            return ("progress",) if isinstance(found, Progress) else None

    Packer(packed).dump(work)
    job.work = packed.getvalue()
    return job


def unpack(work: bytes, channel: Channel) -> Any:
    class Unpacker(pickle.Unpickler):
        def persistent_load(self, left: tuple[Any, ...]) -> object:
            match left:
                case ("meter",):
                    return RelayedMeter(channel)
                case ("cache",):
                    return relayed_cache(channel)
                case ("endpoint", url, key_name, settings):
                    # Import this now, or the calls that were let through during the import would all go out at once.
                    import_module("openai.resources")
                    return Endpoint(url, key_name, settings)
            return Progress()

    return Unpacker(io.BytesIO(work)).load()


class RelayedMeter(Meter):
    """A worker's stand-in for the meter of the flow's process."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self.wants_estimates = True

    @contextmanager
    def reserve(self, tokens: int, unspent: int = 0) -> Iterator[None]:
        lease = uuid4().hex
        self._channel.ask("reserve", lease, tokens, unspent)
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

    def holds(keys: Collection[str]) -> set[str]:
        return set(channel.ask("holds", list(keys)))

    def put(replies: Sequence[Reply]) -> None:
        channel.ask("put", [reply._replace(documents=list(reply.documents)) for reply in replies])

    # The flow prepares its cache as it answers.
    return Cache(lambda: None, get, holds, put)
