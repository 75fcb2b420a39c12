"""A server whose embedder hangs, whose index is locked or damaged, or that is told to stop."""

import json
import shutil
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

import anyio
import pytest
from filelock import FileLock
from prometheus_client.parser import text_string_to_metric_families

from factloom import Index
from factloom.apps.serve.paths import HIDDEN, without_paths
from loopback import ModelServer
from serving import Server, mcp_over_http

ADMIN, ANN = "admin-0123456789abcdef", "ann-0123456789abcdef"
FACT = {"subject": "Bo Lind", "relation": "works_at", "object": "Acme"}


@pytest.fixture(scope="module")
def endpoint():
    with ModelServer() as running:
        yield running


@pytest.fixture
def hang(endpoint):
    """The embedder hangs on texts with the word Stuck, until this is set."""
    released = threading.Event()

    def respond(call):
        if "Stuck" in str(call.body):
            released.wait()

    endpoint.respond = respond
    yield released
    released.set()


@pytest.fixture(scope="module")
def root(tmp_path_factory, endpoint):
    folder = tmp_path_factory.mktemp("served") / "private folder" / "root"
    for name in ("ann", "zed"):
        Index(folder / name, embedder="openai:mock", base_url=endpoint.url).put_fact(**FACT)
    return folder


@pytest.fixture(scope="module")
def api(root, endpoint):
    (tokens := root.parent / "tokens").write_text(f"{ANN} index=ann\n")
    with Server(root, "--tokens", tokens, "--base-url", endpoint.url, FACTLOOM_TOKEN=ADMIN) as running:
        yield running
        assert "Traceback" not in running.log


def scraped(api, token=ADMIN):
    families = text_string_to_metric_families(api.get("/metrics", token=token).text)
    return [sample for family in families for sample in family.samples]


def metric(api, name, **labels):
    return sum(s.value for s in scraped(api) if s.name == f"factloom_{name}" and labels.items() <= s.labels.items())


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_calls_that_hang_on_the_embedder_hold_up_no_other_call(api, endpoint, hang):
    with ThreadPoolExecutor(40) as pool:
        try:
            stuck = [pool.submit(api.call, "ann", "search", ADMIN, text=f"Stuck {n}") for n in range(10)]
            stuck += [pool.submit(api.call, "ann", "query", ADMIN, text=f"Stuck {n}") for n in range(18)]
            stuck += [pool.submit(api.call, "ann", "remember", ADMIN, text="Stuck again")]
            wait_until(lambda: endpoint.in_flight >= len(stuck))
            assert api.call("ann", "search", ADMIN, text="Bo", mode="keyword")["passages"]
            assert api.call("ann", "context", ADMIN, name="Bo Lind")["facts"]
            assert api.call("ann", "query", ADMIN, text="Where does Bo Lind work?")["citations"]
            for name in ("ann", "zed"):
                assert api.call(name, "search", ADMIN, text="Bo")["mode"] == "local"
                assert api.call(name, "put_fact", ADMIN, **FACT)["commit"]
            assert not any(call.done() for call in stuck)
        finally:
            hang.set()
    assert [call.result() for call in stuck]


def test_a_read_whose_caller_left_the_queue_is_not_made(api, endpoint, hang):
    address, callers = urlsplit(api.url), []
    head = f"HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {ADMIN}\r\n\r\n"
    for number in range(70):
        callers.append(socket.create_connection((address.hostname, address.port)))
        callers[-1].sendall(f"GET /v1/indexes/zed/context?text=Stuck+{number} {head}".encode())
    wait_until(lambda: endpoint.in_flight >= 64 and metric(api, "calls_in_progress", index="zed") == 70)
    for caller in callers:
        caller.close()
    wait_until(lambda: metric(api, "calls_total", index="zed", status="499") == 6)
    assert api.call("zed", "context", ADMIN, name="Bo Lind")["facts"]
    hang.set()
    wait_until(lambda: metric(api, "calls_in_progress") == 0)


def test_writes_that_wait_for_one_lock_hold_up_no_other_index_and_no_read(api, root):
    with ThreadPoolExecutor(20) as pool, FileLock(root / "ann" / "write.lock"):
        waiting = [pool.submit(api.call, "ann", "put_fact", ADMIN, **FACT) for _ in range(20)]
        wait_until(lambda: metric(api, "calls_in_progress", index="ann") == 20)
        assert api.call("zed", "put_fact", ADMIN, **FACT)["commit"]
        assert api.call("ann", "search", ADMIN, text="Bo")["passages"]
        assert not any(call.done() for call in waiting)
    assert len({call.result()["id"] for call in waiting}) == 20


def test_no_error_shows_a_path_of_the_server(api, root):
    shutil.copytree(root / "zed", root / "broken")
    for file in (root / "broken" / "tables").iterdir():
        file.unlink()

    async def over_mcp():
        async with mcp_over_http(f"{api.url}/v1/indexes/broken/mcp", ADMIN) as client:
            return (await client.call_tool("facts", {})).content[0].text

    bodies = [api.post("broken", verb, body, token=ADMIN).error for verb, body in (("facts", {}), ("put_fact", FACT))]
    bodies += [anyio.run(over_mcp), *(api.get(f"/readyz{ask}", token=ADMIN).text for ask in ("", "?index=broken"))]
    for body in bodies:
        assert HIDDEN in body
        assert not any(part in body for part in ("private", "served", "root/"))
    assert str(root / "broken") in api.log
    assert metric(api, "index_readable", index="broken") == 0 < metric(api, "index_readable", index="zed")
    assert "'/my/own.md'" in api.post("zed", "document", {"id": "/my/own.md"}, token=ADMIN).error
    shutil.rmtree(root / "broken")


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("cannot read {other}/ontology.yaml: gone; check it", "cannot read #: gone; check it"),
        ("the model {other} has no onnx/model.onnx; check it", "the model # has no onnx/model.onnx; check it"),
        ("(Not found: srv/my root/a/lance/x.lance); run again", "(Not found: #); run again"),
        ("no file '/srv/my root/a' or file:///etc/x, and /var/y.", "no file '#' or #, and #."),
        (r"cannot use C:\Users\bo\index: locked", "cannot use #: locked"),
        ("http://localhost:1/v1 failed on notes/a.md and/or 1 / 0", None),
    ],
)
def test_a_path_is_hidden_in_any_spelling(tmp_path, message, shown):
    (other := tmp_path / "My Models" / "small one").mkdir(parents=True)
    hidden = without_paths(message.format(other=other), Path("/srv/my root"))
    assert hidden.replace(HIDDEN, "#") == (shown or message)


def test_metrics_show_a_token_its_own_index_alone_and_nothing_that_a_caller_wrote(api, root):
    before = metric(api, "calls_total", index="ann", verb="entity", status="404")
    assert api.post("ann", "entity", {"name": "Secret"}, token=ANN).status == 404
    assert api.post("Secret", "stats", token=ADMIN).status == 404
    assert api.post("zed", "stats", token=ANN).status == 403
    api.call("zed", "facts", ADMIN)
    assert metric(api, "calls_total", index="ann", verb="entity", status="404") == before + 1
    assert metric(api, "call_seconds_count", index="zed", verb="facts") == 1
    assert metric(api, "calls_total", index="", verb="stats") == 2
    assert metric(api, "index_commit", index="ann") == Index(root / "ann").stats().commit
    assert 0 < time.time() - metric(api, "index_commit_timestamp_seconds", index="ann") < 3_600
    assert {sample.labels.get("index") for sample in scraped(api, ANN)} == {"ann"}
    assert "Secret" not in api.get("/metrics", token=ADMIN).text
    assert api.get("/metrics").status == 401


def test_sigterm_ends_serve_while_calls_hang_and_keeps_what_was_acknowledged(root, endpoint, hang, tmp_path):
    folder = shutil.copytree(root / "zed", tmp_path / "zed")
    with ThreadPoolExecutor() as pool, Server(folder, "--base-url", endpoint.url) as api:
        written = api.call("zed", "put_fact", **FACT | {"object": "Nordwind"})
        stuck = [pool.submit(api.post, "zed", verb, {"text": "Stuck"}) for verb in ("search", "remember")]
        wait_until(lambda: endpoint.in_flight >= 2)
        api.process.terminate()
        assert api.process.wait(30) == 0
        assert [(call.result().status, "stopped" in call.result().error) for call in stuck] == [(503, True)] * 2
        assert "Traceback" not in api.log
    assert Index(folder).document(written["id"])
    assert Index(folder).verify().ok


def test_sigterm_ends_mcp_while_a_call_hangs(root, endpoint, hang):
    command = [sys.executable, "-m", "factloom", "mcp", "--index", root / "zed", "--base-url", endpoint.url]
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:

        def send(method, **message):
            print(json.dumps({"jsonrpc": "2.0", "method": method, **message}), file=process.stdin, flush=True)

        try:
            send("initialize", id=1, params=hello)
            process.stdout.readline()
            send("notifications/initialized")
            send("tools/call", id=2, params={"name": "search", "arguments": {"text": "Stuck"}})
            wait_until(lambda: endpoint.in_flight)
            process.terminate()
            assert process.wait(30) == 0
            assert json.loads(process.stdout.readline())["result"]["isError"]
        finally:
            process.kill()


def test_a_fact_lists_twenty_pieces_of_evidence_except_in_a_look_up(tmp_path, endpoint):
    index = Index(tmp_path / "index", embedder="openai:mock", base_url=endpoint.url)
    index.add({"id": f"n{n}", "date": str(1990 + n), "text": "Acme is based in Oslo."} for n in range(30))
    question = "Where is Acme based?"
    found, sets = index.search(question, top_k=1), index.search(question, mode="graph").answer_sets
    answers = [index.query(question, mode=mode) for mode in ("local", "graph")]
    paths = [path for result in (found, *answers) for path in result.paths]
    assert paths
    for (fact,) in (found.facts, sets[0].facts, index.context("Acme").facts, *(path.facts for path in paths)):
        assert [span.document for span in fact.evidence] == [f"n{n}" for n in (0, *range(11, 30))]
        assert fact.evidence_total == 30
    assert all(len(answer.citations) <= 20 for answer in answers)
    for (fact,) in (index.facts("Acme").facts, index.entity("Acme").facts):
        assert len(fact.evidence) == fact.evidence_total == 30
