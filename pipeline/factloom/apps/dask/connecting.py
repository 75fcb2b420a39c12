"""Connect to a cluster, and refuse one that cannot do the work."""

import asyncio
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from importlib.metadata import version
from typing import Any

from distributed import Client, Worker
from prefect.client.orchestration import get_client
from prefect.context import SettingsContext, serialize_context
from prefect.settings import PREFECT_CLIENT_MAX_RETRIES, get_current_settings, temporary_settings
from prefect_dask.task_runners import DaskTaskRunner

from factloom.apps.dask import ClusterError
from factloom.apps.dask.tasks import check_version
from factloom.errors import FactloomError, UsageError


@contextmanager
def connected(address: str, patience: float) -> Iterator[DaskTaskRunner]:
    if not get_current_settings().api.url:
        raise UsageError("Dask workers report to a Prefect server; start one, and set PREFECT_API_URL to it")
    with ExitStack() as stack:
        runner = stack.enter_context(DaskTaskRunner(address=address, client_kwargs={"timeout": patience}))
        try:
            client = runner.client
        except OSError:
            raise ClusterError(
                f"no Dask scheduler answers at {address}; start `dask scheduler`, or check dask_scheduler"
            ) from None
        except (ValueError, RuntimeError, TypeError) as error:
            raise UsageError(
                f"cannot use the Dask scheduler at {address} ({error}); give an address like tcp://10.0.0.5:8786"
            ) from None
        deadline = time.monotonic() + patience
        while not client.nthreads():
            if time.monotonic() > deadline:
                raise no_workers(address, patience)
            time.sleep(0.2)
        _check_workers(client)
        yield runner


def no_workers(address: str, patience: float) -> ClusterError:
    return ClusterError(
        f"the Dask cluster at {address} had no worker for {patience:g} seconds; "
        f"start one with `dask worker {address}`, or raise dask_wait_seconds"
    )


def on_each_worker(client: Client, function: Callable[..., Any], *arguments: Any) -> None:
    for worker, outcome in _outcomes(client, function, *arguments).items():
        if isinstance(outcome, FactloomError):
            raise outcome
        if isinstance(outcome, BaseException):
            raise ClusterError(
                f"the Dask worker {worker} failed ({type(outcome).__name__}: {outcome}); "
                "check that factloom[dask] is installed there"
            )


def _outcomes(client: Client, function: Callable[..., Any], *arguments: Any) -> dict[str, Any]:
    """Run a function on each worker, and return the outcomes of those that are still alive."""
    outcomes = client.run(function, *arguments, on_error="return")
    alive = client.nthreads()
    return {worker: outcome for worker, outcome in sorted(outcomes.items()) if worker in alive}


def _check_workers(client: Client) -> None:
    # This sends the standard library's function, because a worker may be unable to import ours.
    for worker, found in _outcomes(client, version, "factloom").items():
        check_version(worker, found, version("factloom"))
    on_each_worker(client, _check_prefect, serialize_context()["settings_context"])


async def _check_prefect(settings: dict[str, Any], dask_worker: Worker) -> None:
    def answers() -> bool:
        with (
            SettingsContext(**settings),
            temporary_settings({PREFECT_CLIENT_MAX_RETRIES: 0}),
            get_client(sync_client=True) as client,
        ):
            return client.api_healthcheck() is None

    if not await asyncio.to_thread(answers):
        raise ClusterError(
            f"the Dask worker {dask_worker.address} cannot reach the Prefect server; "
            "set the flow's PREFECT_API_URL to an address that workers can reach"
        )
