"""A real Prefect server, which the tests of the flow and of the cluster share."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
import urllib.error
import urllib.request
from contextlib import contextmanager, suppress

import pytest

KEY = "sk-must-never-be-shown"
PATIENCE = 180


def eventually(check):
    deadline = time.monotonic() + PATIENCE
    while not (found := check()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.25)
    return found


class Prefect:
    """A server's address, and the commands that a user would run against it."""

    def __init__(self, home, port):
        self.home, self.port, self.url = home, port, f"http://127.0.0.1:{port}/api"
        self.env = {name: value for name, value in os.environ.items() if not name.startswith("PREFECT_")} | {
            "PREFECT_HOME": str(home),
            "PREFECT_API_URL": self.url,
            "PREFECT_SERVER_API_PORT": str(port),
            "PREFECT_SERVER_UI_ENABLED": "false",
            "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
            "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
            "PREFECT_WORKER_QUERY_SECONDS": "1",
            "DO_NOT_TRACK": "1",
            "OPENAI_API_KEY": KEY,
            "COLUMNS": "300",
        }
        self.env_without_url = {name: value for name, value in self.env.items() if name != "PREFECT_API_URL"}

    def api(self, path, body=None):
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(self.url + path, data, {"Content-Type": "application/json"})
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

        def attempt():
            try:
                with opener.open(request, timeout=PATIENCE) as response:
                    return [json.load(response)]
            except urllib.error.HTTPError as error:
                # The server says 503 while its SQLite file is busy, and Prefect's own client tries again too.
                if error.code != 503:
                    raise

        return eventually(attempt)[0]

    def is_up(self):
        with suppress(OSError):
            return self.api("/health")

    @contextmanager
    def running(self, *command, log, env=None, cwd=None):
        with log.open("w") as output:
            process = subprocess.Popen(
                command, stdout=output, stderr=output, env=env or self.env, cwd=cwd, start_new_session=True
            )
        try:
            yield process
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            print(log.read_text()[-6000:])

    @contextmanager
    def serving(self, *options, folder, env=None):
        log = folder / "deploy.log"
        command = (sys.executable, "-m", "factloom", "deploy", *options)
        with self.running(*command, log=log, env=env, cwd=folder) as process:
            eventually(lambda: "deployed" in log.read_text() or process.poll() is not None)
            assert process.poll() is None
            yield process

    def deployment(self, name):
        return self.api(f"/deployments/name/factloom-ingest/{name}")

    def watch(self, name, **parameters):
        options = [part for key, value in parameters.items() for part in ("-p", f"{key}={json.dumps(value)}")]
        command = [sys.executable, "-m", "prefect", "deployment", "run", f"factloom-ingest/{name}", *options]
        command += ["--watch", "--watch-interval", "1"]
        return subprocess.run(command, env=self.env, capture_output=True, text=True, timeout=PATIENCE)

    def start(self, name="default", **parameters):
        return self.api(f"/deployments/{self.deployment(name)['id']}/create_flow_run", {"parameters": parameters})["id"]

    def state(self, run):
        return self.api(f"/flow_runs/{run}")["state"]

    def outcome(self, run):
        eventually(lambda: self.state(run)["type"] in ("COMPLETED", "FAILED", "CRASHED", "CANCELLED"))
        return self.state(run)["type"], self.state(run)["message"]

    def tasks(self, run):
        found = self.api("/task_runs/filter", {"flow_runs": {"id": {"any_": [run]}}})
        return {task["name"]: (task["state_type"], task["run_count"]) for task in found}

    def summary(self, run):
        return self.api("/artifacts/filter", {"artifacts": {"flow_run_id": {"any_": [run]}}})[0]["data"]

    def warnings(self, run):
        logs = self.api("/logs/filter", {"logs": {"flow_run_id": {"any_": [run]}, "level": {"ge_": 30}}})
        return " ".join(log["message"] for log in logs)

    def has_stored(self, text):
        return any(text.encode() in path.read_bytes() for path in self.home.glob("prefect.db*"))


@pytest.fixture(scope="session")
def prefect(tmp_path_factory):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    found = Prefect(tmp_path_factory.mktemp("prefect"), port)
    with found.running(sys.executable, "-m", "prefect", "server", "start", log=found.home / "server.log") as process:
        eventually(lambda: process.poll() is not None or found.is_up())
        assert process.poll() is None
        yield found


@pytest.fixture
def closed_port():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]
