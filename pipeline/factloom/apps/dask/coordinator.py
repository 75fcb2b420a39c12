"""The coordinator, which answers the workers' requests from the run's one meter and the index's reply cache."""

import pickle
import threading
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import partial
from typing import Any
from uuid import uuid4

from distributed import Client, Queue

from factloom.apps.dask import ClusterError
from factloom.apps.dask.channel import Address, Answer, Envelope, Request
from factloom.apps.dask.packing import Job
from factloom.errors import FactloomError

# A busy process can be silent for some seconds, however soon the user wants to hear of a missing cluster.
_LEAST_PATIENCE = 30.0


@dataclass
class _Caller:
    worker: str
    answers: Queue
    leases: dict[str, threading.Event] = field(default_factory=dict)
    is_lost: bool = False

    def answer(self, answer: Answer) -> None:
        if not self.is_lost:
            self.answers.put(pickle.dumps(answer))


class Coordinator:
    """The flow's end of every channel. `start` runs a function on a thread, and ends the run if it fails."""

    def __init__(self, client: Client, patience: float, start: Callable[[Callable[[], None]], None]) -> None:
        self.address = Address(f"factloom-{uuid4().hex}", max(patience, _LEAST_PATIENCE))
        self.jobs: dict[str, Job] = {}
        self._client, self._start = client, start
        self._requests = Queue(self.address.queue, client)
        self._callers: dict[str, _Caller] = {}
        self._lost: set[str] = set()
        self._lock = threading.RLock()
        start(self._serve)

    def workers(self) -> set[str]:
        """Return the workers that have a channel open."""
        with self._lock:
            return {caller.worker for caller in self._callers.values()}

    def beat(self) -> None:
        with self._lock:
            for caller in self._callers.values():
                caller.answer(Answer())

    def drop(self, workers: Collection[str]) -> None:
        """Free what these workers held. Dask runs their tasks again elsewhere."""
        with self._lock:
            for name in [name for name, caller in self._callers.items() if caller.worker in workers]:
                self._lost.add(name)
                caller = self._callers.pop(name)
                _free(caller)
                # Cached replies must not stay in the scheduler's memory.
                caller.answers.get(batch=True)
                caller.answers.close()

    def abandon(self) -> None:
        """Wake every thread that holds a lease, without the scheduler, which may be gone."""
        for caller in list(self._callers.values()):
            _free(caller)

    def close(self) -> None:
        self._requests.put(None)
        self._requests.close()

    def _serve(self) -> None:
        while (message := self._requests.get()) is not None:
            envelope: Envelope = pickle.loads(message)
            for request in envelope.requests:
                self._handle(envelope, request)

    def _handle(self, envelope: Envelope, request: Request) -> None:
        try:
            job = self.jobs.get(envelope.job)
            if request.verb in ("reserve", "release", "close"):
                self._steer(envelope, request, job)
                return
            # A request from a lost worker is still carried out, because it may store a reply that was paid for.
            answer = Answer(request.id, _carry_out(_running(job), request.verb, *request.arguments))
        except FactloomError as error:
            answer = Answer(request.id, error=error)
        with self._lock:
            if request.id and (caller := self._caller(envelope)):
                caller.answer(answer)

    def _caller(self, envelope: Envelope) -> _Caller | None:
        if envelope.channel not in self._callers and envelope.channel not in self._lost:
            self._callers[envelope.channel] = _Caller(envelope.worker, Queue(envelope.channel, self._client))
        return self._callers.get(envelope.channel)

    def _steer(self, envelope: Envelope, request: Request, job: Job | None) -> None:
        with self._lock:
            if not (caller := self._caller(envelope)):
                return
            if request.verb == "reserve":
                work = partial(self._lend, _running(job), caller, request.id, *request.arguments)
                self._start(work)
                return
            caller.answer(Answer(request.id))
            if request.verb == "release":
                caller.leases.pop(*request.arguments).set()
            else:
                _free(self._callers.pop(envelope.channel))
                caller.answers.close()

    def _lend(self, job: Job, caller: _Caller, id: str | None, lease: str, tokens: int, unspent: int) -> None:
        """Hold a reservation for as long as the worker's call lasts."""
        assert job.meter
        returned = threading.Event()
        try:
            _check_going(job, caller)
            with job.meter.reserve(tokens, unspent):
                with self._lock:
                    _check_going(job, caller)
                    caller.leases[lease] = returned
                    caller.answer(Answer(id))
                returned.wait()
                if lease in caller.leases:
                    job.meter.forfeit(tokens)
        except FactloomError as error:
            with self._lock:
                caller.answer(Answer(id, error=error))


def _free(caller: _Caller) -> None:
    caller.is_lost = True
    for returned in list(caller.leases.values()):
        returned.set()


def _running(job: Job | None) -> Job:
    if job is None:
        raise ClusterError("the run that this task belongs to has stopped; see that run for the cause")
    return job


def _check_going(job: Job, caller: _Caller) -> None:
    _running(None if job.is_stopped or caller.is_lost else job)


def _carry_out(job: Job, verb: str, *arguments: Any) -> Any:
    if verb in ("get", "holds", "put"):
        assert job.cache
        job.cache.prepare()
        return getattr(job.cache, verb)(*arguments)
    assert job.meter
    if verb == "record":
        stage, counts = arguments
        return job.meter.record(stage, **counts)
    return getattr(job.meter, verb)(*arguments)
