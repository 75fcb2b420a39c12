"""Register the ingest flow with a Prefect server, and serve its runs."""

import asyncio
from collections.abc import Callable
from pathlib import Path

from prefect.client.orchestration import get_client
from prefect.client.schemas.objects import ConcurrencyLimitConfig, ConcurrencyLimitStrategy
from prefect.deployments.runner import RunnerDeployment
from prefect.exceptions import ObjectNotFound
from prefect.runner import Runner
from prefect.settings import get_current_settings
from prefect.types.entrypoint import EntrypointType

from factloom.apps.flows import FLOW_NAME, ingest_flow
from factloom.errors import FactloomError, NotFoundError, UsageError
from factloom.index import Index
from factloom.settings import CONFIG_NAME

_POLL_SECONDS = 2


def deploy(
    name: str,
    cron: str | None,
    work_pool: str | None,
    index: str | None,
    config: str | None,
    on_ready: Callable[[str], None],
) -> None:
    """The index, the config file and the working directory of this command become the runs' defaults."""
    config = config or (CONFIG_NAME if Path(CONFIG_NAME).is_file() else None)
    parameters = {
        "index": str(Index(index, config=config).path),
        "config": config and str(Path(config).expanduser().absolute()),
        "working_directory": str(Path.cwd()),
    }
    try:
        deployment = RunnerDeployment.from_flow(
            ingest_flow,
            name=name,
            cron=cron,
            parameters=parameters,
            concurrency_limit=ConcurrencyLimitConfig(limit=1, collision_strategy=ConcurrencyLimitStrategy.ENQUEUE),
            work_pool_name=work_pool,
            entrypoint_type=EntrypointType.MODULE_PATH,
        )
    except ValueError as error:
        raise UsageError(
            f"--name {name!r} or --cron {cron!r} is not valid; use a plain name, and a schedule like '0 2 * * *'"
        ) from error
    _check_server(work_pool)
    if work_pool:
        deployment.apply()
        on_ready(f"{FLOW_NAME}/{name}")
        return

    async def serve() -> None:
        runner = Runner(name=FLOW_NAME, query_seconds=_POLL_SECONDS, limit=1)
        await runner.aadd_deployment(deployment)
        on_ready(f"{FLOW_NAME}/{name}")
        await runner.start()

    asyncio.run(serve())


def _check_server(work_pool: str | None) -> None:
    if not get_current_settings().api.url:
        raise FactloomError(
            "no Prefect server is set; run `prefect server start`, and set PREFECT_API_URL=http://127.0.0.1:4200/api"
        )
    with get_client(sync_client=True) as client:
        if client.api_healthcheck():
            raise FactloomError("cannot reach the Prefect server; run `prefect server start`, or check PREFECT_API_URL")
        try:
            if work_pool:
                client.read_work_pool(work_pool)
        except ObjectNotFound as error:
            raise NotFoundError(
                f"there is no work pool {work_pool!r}; run `prefect work-pool create {work_pool} --type process`"
            ) from error
