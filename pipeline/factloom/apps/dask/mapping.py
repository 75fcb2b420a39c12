"""Map work over a cluster as Prefect tasks, and notice when the cluster can no longer finish it."""

import pickle
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from contextvars import copy_context
from importlib.metadata import version
from math import ceil
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

import numpy as np
from distributed import KilledWorker
from prefect import Task
from prefect.cache_policies import NO_CACHE
from prefect_dask.task_runners import DaskTaskRunner, PrefectDaskFuture

from factloom.apps.dask import ClusterError
from factloom.apps.dask.channel import BEAT_SECONDS
from factloom.apps.dask.connecting import connected, no_workers, on_each_worker
from factloom.apps.dask.coordinator import Coordinator
from factloom.apps.dask.packing import Job, pack
from factloom.apps.dask.tasks import Order, check_keys, run_once, run_part
from factloom.core.records import in_parts
from factloom.errors import FactloomError
from factloom.models.embedder import Embedder, OnDone, Vector

T = TypeVar("T")
R = TypeVar("R")

# With this many parts in flight no thread waits for the flow, and a whole source is never in memory at once.
_PARTS_FOR_A_THREAD = 2
# An endpoint's replies are cached by the call, so parts hold whole calls: the same ones on any cluster, or none.
_TEXTS_IN_A_CALL = 128
_MOST_CALLS_IN_A_PART = 8


@contextmanager
def open_cluster(address: str, patience: float) -> Iterator["Cluster"]:
    with connected(address, patience) as runner:
        cluster = Cluster(runner, address, patience)
        try:
            yield cluster
        finally:
            cluster.close()


class Cluster:
    """A Dask cluster that runs a flow's work. It must be made inside the flow, and then any thread may use it."""

    def __init__(self, runner: DaskTaskRunner, address: str, patience: float) -> None:
        self._runner, self._client, self._address, self._patience = runner, runner.client, address, patience
        self._context = copy_context()
        self._version = version("factloom")
        self._checked_keys: set[str] = set()
        self._closed = threading.Event()
        self._failure: Exception | None = None
        self.threads = max(1, sum(self._client.nthreads().values()))
        self._coordinator = Coordinator(self._client, patience, self._start)
        self._start(self._watch)

    def map(self, stage: str, work: Callable[[list[T]], R], parts: Iterable[list[T]]) -> Iterator[R]:
        """Yield the results in order. After a failure no call starts, but those in flight finish, as they are paid."""
        name = f"{stage} part"
        task = Task(run_part, name=name, task_run_name=name, cache_policy=NO_CACHE, persist_result=False)
        waiting = enumerate(parts)
        running: dict[int, PrefectDaskFuture[bytes]] = {}
        finished: SimpleQueue[int] = SimpleQueue()
        results: dict[int, R] = {}
        given = 0
        with self._job(work) as (job, order):
            packed = pickle.dumps(order)
            try:
                while True:
                    while len(running) < _PARTS_FOR_A_THREAD * self.threads and (found := next(waiting, None)):
                        running[found[0]] = self._submit(task, packed, *found, finished)
                    if not running:
                        return
                    position = self._next(finished)
                    results[position] = self._result(running.pop(position))
                    while given in results:
                        yield results.pop(given)
                        given += 1
            except Exception:
                job.is_stopped = True
                with suppress(ClusterError):
                    while running:
                        del running[self._next(finished)]
                raise

    def everywhere(self, work: Callable[[], None]) -> None:
        with self._job(work) as (_, order), self._explained():
            on_each_worker(self._client, run_once, order)

    def close(self) -> None:
        self._closed.set()
        for job in list(self._coordinator.jobs.values()):
            job.is_stopped = True
        self._coordinator.abandon()
        if not self._failure and self._client.status == "running":
            self._coordinator.close()

    @contextmanager
    def _job(self, work: object) -> Iterator[tuple[Job, Order]]:
        job = pack(work)
        if unchecked := job.key_names - self._checked_keys:
            with self._explained():
                on_each_worker(self._client, check_keys, unchecked)
            self._checked_keys |= unchecked
        self._coordinator.jobs[job.id] = job
        try:
            yield job, Order(job.id, job.work, job.key_names, self._coordinator.address)
        finally:
            job.is_stopped = True
            del self._coordinator.jobs[job.id]

    def _submit(
        self, task: Task[Any, bytes], order: bytes, position: int, part: object, finished: SimpleQueue[int]
    ) -> PrefectDaskFuture[bytes]:
        parameters = {"wanted_version": self._version, "order": order, "part": pickle.dumps(part)}
        with self._explained():
            future: PrefectDaskFuture[bytes] = self._context.copy().run(self._runner.submit, task, parameters)
            future.wrapped_future.add_done_callback(lambda _: finished.put(position))
        return future

    def _next(self, finished: SimpleQueue[int]) -> int:
        while not (self._failure or self._closed.is_set()):
            with suppress(Empty):
                return finished.get(timeout=BEAT_SECONDS)
        raise self._failure or self._lost()

    def _result(self, future: PrefectDaskFuture[bytes]) -> Any:
        with self._explained():
            # What a task's own code raises comes inside its state, so any error here is the cluster's.
            state = future.wrapped_future.result()
        return pickle.loads(self._context.copy().run(state.result))

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except FactloomError:
            raise
        except (Exception, CancelledError) as error:
            raise self._failure or self._explain(error) from error

    def _explain(self, error: BaseException) -> ClusterError:
        if isinstance(error, KilledWorker):
            return ClusterError(
                "one task killed several Dask workers in turn; see their logs, give them more memory, and run again"
            )
        if isinstance(error, OSError | CancelledError) or self._client.status != "running":
            return self._lost()
        return ClusterError(
            f"the Dask cluster at {self._address} failed ({type(error).__name__}: {error}); "
            f"check that its scheduler and workers have factloom[dask]=={self._version}"
        )

    def _lost(self) -> ClusterError:
        return ClusterError(
            f"lost the Dask scheduler at {self._address}; completed commits stand, so restart it and run again"
        )

    def _start(self, work: Callable[[], None]) -> None:
        def guarded() -> None:
            try:
                with self._explained():
                    work()
            except FactloomError as error:
                if not (self._closed.is_set() or self._failure):
                    self._failure = error
                    self._coordinator.abandon()
                    # Without this, a thread that is fetching a result would wait for ever.
                    self._client.close()

        threading.Thread(target=guarded, daemon=True).start()

    def _watch(self) -> None:
        last_fine = time.monotonic()
        while not self._closed.wait(BEAT_SECONDS):
            # Callers are listed first, so that a worker that has only just joined is not taken for a dead one.
            calling = self._coordinator.workers()
            alive = self._client.nthreads()
            self._coordinator.drop(calling - alive.keys())
            self._coordinator.beat()
            self.threads = max(1, sum(alive.values()))
            if alive or not self._coordinator.jobs:
                last_fine = time.monotonic()
            elif time.monotonic() - last_fine > self._patience:
                raise no_workers(self._address, self._patience)


class SpreadEmbedder:
    """An embedder whose work is done by a cluster's workers."""

    def __init__(self, embedder: Embedder, cluster: Cluster) -> None:
        self.name = embedder.name
        self._embedder, self._cluster = embedder, cluster

    def load(self) -> None:
        self._cluster.everywhere(self._embedder.load)

    def embed(self, texts: Sequence[str], on_done: OnDone = lambda texts: None) -> Vector:
        if not texts:
            return np.zeros((0, 0), dtype=np.float32)
        calls = min(ceil(len(texts) / _TEXTS_IN_A_CALL / self._cluster.threads), _MOST_CALLS_IN_A_PART)
        step = calls * _TEXTS_IN_A_CALL
        parts = list(in_parts(texts, step))
        vectors = np.concatenate(list(self._cluster.map("embed", self._embedder.embed, parts)))
        on_done(texts)
        return vectors

    def embed_questions(self, texts: Sequence[str]) -> Vector:
        return self._embedder.embed_questions(texts)
