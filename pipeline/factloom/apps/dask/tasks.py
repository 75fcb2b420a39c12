"""What runs on a worker."""

import asyncio
import os
import pickle
from collections.abc import Collection
from contextlib import closing
from importlib.metadata import version
from typing import Any, NamedTuple

from distributed import Worker, get_worker

from factloom.apps.dask import ClusterError
from factloom.apps.dask.channel import Address, Channel
from factloom.apps.dask.packing import unpack
from factloom.errors import ModelError


class Order(NamedTuple):
    """The work that a task is sent. `key_names` are the variables that must hold a key on the worker."""

    job: str
    work: bytes
    key_names: Collection[str]
    coordinator: Address


def run_part(wanted_version: str, order: bytes, part: bytes) -> bytes:
    """Do the work on one part. Arguments and result are pickled, or Prefect would walk through every record."""
    worker = get_worker()
    # A worker may have joined since the cluster was checked.
    check_version(worker.address, version("factloom"), wanted_version)
    return pickle.dumps(_perform(worker, pickle.loads(order), pickle.loads(part)))


async def run_once(order: Order, dask_worker: Worker) -> None:
    """Do the work once, on a thread, because Dask calls this on the loop that keeps the worker in touch."""
    await asyncio.to_thread(_perform, dask_worker, order)


def check_version(worker: str, found: object, wanted: str) -> None:
    if found != wanted:
        has = f"factloom {found}" if isinstance(found, str) else "no factloom"
        raise ClusterError(
            f"the Dask worker {worker} has {has}, and the flow has {wanted}; install factloom[dask]=={wanted} there"
        )


def check_keys(key_names: Collection[str], dask_worker: Worker) -> None:
    for name in sorted(key_names):
        if not os.environ.get(name, "").strip():
            raise ClusterError(
                f"{name} is not set on the Dask worker {dask_worker.address}; "
                "keys are never sent, so set it in each worker's environment"
            )


def _perform(worker: Worker, order: Order, *arguments: Any) -> Any:
    check_keys(order.key_names, worker)
    with closing(Channel(order.coordinator, worker, order.job)) as channel:
        try:
            return unpack(order.work, channel)(*arguments)
        except ModelError as error:
            raise type(error)(f"on the Dask worker {worker.address}: {error}") from None
