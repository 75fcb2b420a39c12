"""A real `factloom serve` on loopback, and plain clients for it."""

import http.client
import json
import os
import subprocess
import sys
import tempfile
from contextlib import asynccontextmanager, closing
from typing import NamedTuple
from urllib.parse import urlsplit


class Reply(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    text: str

    @property
    def json(self):
        return json.loads(self.text)

    @property
    def error(self):
        assert self.headers["content-type"] == "application/json"
        assert self.json.keys() == {"error"}
        assert "\n" not in self.json["error"]
        return self.json["error"]


class Server:
    """Use it in `with`. It listens on a free port, which `url` names."""

    def __init__(self, *arguments, **environment):
        self._command = [sys.executable, "-m", "factloom", "serve", "--port", "0", "--json", *map(str, arguments)]
        self._environment = os.environ | environment

    def __enter__(self):
        self._log = tempfile.TemporaryFile("a+")
        self.process = subprocess.Popen(self._command, stdout=subprocess.PIPE, stderr=self._log, env=self._environment)
        announced = self.process.stdout.readline()
        assert announced, self.log
        self.url = json.loads(announced)["url"]
        return self

    def __exit__(self, *_):
        self.kill()
        self.process.stdout.close()
        self._log.close()

    def kill(self):
        self.process.kill()
        self.process.wait()

    @property
    def log(self):
        self._log.seek(0)
        return self._log.read()

    def request(self, method, path, body=None, token=None, **headers):
        """The path goes as it is written. A body that is an iterator is sent in chunks."""
        sent = {name.replace("_", "-"): value for name, value in headers.items()}
        if token:
            sent["authorization"] = f"Bearer {token}"
        if body is not None:
            sent.setdefault("content-type", "application/json")
        with closing(http.client.HTTPConnection(urlsplit(self.url).netloc, timeout=300)) as connection:
            connection.request(method, path, json.dumps(body) if isinstance(body, dict | list) else body, sent)
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read().decode())

    def get(self, path, **options):
        return self.request("GET", path, **options)

    def post(self, index, verb, body=None, **options):
        return self.request("POST", f"/v1/indexes/{index}/{verb}", body, **options)

    def call(self, index, verb, /, token=None, **arguments):
        """The result of a call that must work."""
        reply = self.post(index, verb, arguments, token=token)
        assert reply.status == 200, reply.text
        return reply.json


@asynccontextmanager
async def mcp_over_http(url, token=None, **options):
    import httpx2
    from mcp import Client
    from mcp.client.streamable_http import streamable_http_client

    headers = {"authorization": f"Bearer {token}"} if token else {}
    async with (
        httpx2.AsyncClient(headers=headers, trust_env=False, timeout=300) as web,
        Client(streamable_http_client(url, http_client=web), **options) as client,
    ):
        yield client


def mcp_over_stdio(*arguments, **options):
    from mcp import Client, StdioServerParameters

    command = ["-m", "factloom", "mcp", *map(str, arguments)]
    return Client(StdioServerParameters(command=sys.executable, args=command, env=dict(os.environ)), **options)
