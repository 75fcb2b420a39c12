"""A task's channel to the coordinator in the flow's process. Messages go through queues on the scheduler."""

import pickle
import threading
import time
from concurrent.futures import Future, wait
from typing import Any, NamedTuple
from uuid import uuid4

from distributed import Queue, Worker

from factloom.apps.dask import ClusterError

BEAT_SECONDS = 0.5


class Address(NamedTuple):
    """The name of the coordinator's queue, and how many seconds a worker waits to hear from it."""

    queue: str
    patience: float


class Request(NamedTuple):
    """A worker's request to the coordinator. A request with no `id` gets no answer."""

    id: str | None
    verb: str
    arguments: tuple[Any, ...]


class Envelope(NamedTuple):
    """Requests that are sent together. `channel` names the queue for their answers."""

    channel: str
    worker: str
    job: str
    requests: list[Request]


class Answer(NamedTuple):
    """The coordinator's answer to a request. An answer with no `id` only shows that the flow is alive."""

    id: str | None = None
    value: Any = None
    error: Exception | None = None


class Channel:
    """A worker's end of a channel. It opens with the first request, so it costs nothing if no model is called."""

    def __init__(self, address: Address, worker: Worker, job: str) -> None:
        self._address, self._worker, self._job = address, worker, job
        self._name = f"{address.queue}-{uuid4().hex}"
        self._lock = threading.Lock()
        self._queues: tuple[Queue, Queue] | None = None
        self._unsent: list[Request] = []
        self._awaited: dict[str, Future[Any]] = {}
        self._last_heard = 0.0

    def tell(self, verb: str, *arguments: Any) -> None:
        """Queue a request that needs no answer. It is sent with the next one that does."""
        with self._lock:
            self._unsent.append(Request(None, verb, arguments))

    def ask(self, verb: str, *arguments: Any) -> Any:
        id = uuid4().hex
        answer = self._awaited[id] = Future()
        with self._lock:
            requests, _ = self._queues = self._queues or self._open()
            self._check_alive()
            envelope = Envelope(
                self._name, self._worker.address, self._job, [*self._unsent, Request(id, verb, arguments)]
            )
            self._unsent = []
            requests.put(pickle.dumps(envelope))
        while not wait([answer], BEAT_SECONDS).done:
            self._check_alive()
        return answer.result()

    def close(self) -> None:
        if self._queues or self._unsent:
            try:
                self.ask("close")
            finally:
                if self._queues:
                    requests, answers = self._queues
                    answers.put(None)
                    requests.close()

    def _check_alive(self) -> None:
        if time.monotonic() - self._last_heard > self._address.patience:
            raise ClusterError(
                f"the Dask worker {self._worker.address} heard nothing from the flow for "
                f"{self._address.patience:g} seconds; run again, or raise dask_wait_seconds"
            )

    def _open(self) -> tuple[Queue, Queue]:
        client = self._worker.client
        requests, answers = Queue(self._address.queue, client), Queue(self._name, client)
        self._last_heard = time.monotonic()
        threading.Thread(target=self._listen, args=(answers,), daemon=True).start()
        return requests, answers

    def _listen(self, answers: Queue) -> None:
        while (message := answers.get()) is not None:
            self._last_heard = time.monotonic()
            answer: Answer = pickle.loads(message)
            if answer.id:
                awaited = self._awaited.pop(answer.id)
                awaited.set_exception(answer.error) if answer.error else awaited.set_result(answer.value)
        answers.close()
