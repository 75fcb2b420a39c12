"""Clients write and search through a real server while another process ingests. Then the server is killed.

It fails if any call gave an error before the kill, or if a write that was acknowledged is missing after it.
"""

import itertools
import json
import shutil
import statistics
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPException
from typing import NamedTuple

from common import ROOT, corpus, parser, print_table
from factloom import Index
from serving import Server

NAME = "load"
QUESTIONS = ["Where does Alice work?", "Who makes the Tern Battery?", "What did Google announce?", "Who owns a ticket?"]


class Call(NamedTuple):
    verb: str
    seconds: float
    error: str | None
    document: str | None
    word: str | None


def writes(client):
    """Each holds a word of its own, which is looked for afterwards."""
    for number in itertools.count():
        word = f"W{client}x{number}z"
        fact = {"subject": f"Agent {client}", "relation": "owns", "object": f"Ticket {word}"}
        entity = {"name": f"Ticket {word}", "type": "ticket", "properties": {"number": number}}
        yield (
            word,
            *[
                ("put_fact", fact),
                ("put_entity", entity),
                ("remember", {"text": f"I closed ticket {word} for Halden Robotics.", "speaker": f"Agent {client}"}),
                ("write", {"entities": [entity], "facts": [fact]}),
            ][(client + number) % 4],
        )


def searches(client):
    for number in itertools.count(client):
        yield None, "search", {"text": QUESTIONS[number % len(QUESTIONS)], "top_k": 5}


def client(server, work, killed, answered):
    calls = []
    for word, verb, arguments in work:
        started = time.monotonic()
        try:
            reply = server.post(NAME, verb, arguments)
        except (OSError, HTTPException) as error:
            if not killed.is_set():
                calls.append(Call(verb, time.monotonic() - started, repr(error), None, word))
            break
        error = None if reply.status == 200 else f"{reply.status} {reply.text}"
        calls.append(Call(verb, time.monotonic() - started, error, None if error else reply.json.get("id"), word))
        answered.set()
    answered.set()
    return calls


def keep_ingesting(folder, rows, stop):
    """One ingest after another, each of new rows, so that one is always running. Returns how each ended."""
    statuses = []
    while not stop.is_set():
        number = len(statuses)
        file = folder.parent / f"part-{number}.jsonl"
        file.write_text("".join(json.dumps(row | {"text": f"{row['text']} Part {number}."}) + "\n" for row in rows))
        command = [sys.executable, "-m", "factloom", "ingest", str(file), "--index", str(folder)]
        run = subprocess.run(command, capture_output=True, text=True)
        statuses.append(run.stderr if run.returncode else None)
    return statuses


def run(folder, rows, seconds, clients):
    """The calls that were answered, the ingests' errors or None for each, and the acknowledged writes that are gone."""
    killed = threading.Event()
    works = [kind(number) for kind in (writes, searches) for number in range(clients)]
    answered = [threading.Event() for _ in works]
    with ThreadPoolExecutor(len(works) + 1) as pool, Server(folder) as server:
        try:
            server.call(NAME, "search", text="warm up")
            ingests = pool.submit(keep_ingesting, folder, rows, killed)
            running = [pool.submit(client, server, work, killed, e) for work, e in zip(works, answered, strict=True)]
            time.sleep(seconds)
            for event in answered:
                event.wait(300)
        finally:
            killed.set()
    calls = [call for future in running for call in future.result()]
    index = Index(folder)
    # A write of several items is a document for each, under the write's id and a `#`.
    texts = {id.partition("#")[0]: text for id, text in index.table("documents")[["id", "text"]].values}
    names = " ".join(index.table("entities")["name"])
    lost = [
        call
        for call in calls
        if call.document
        and not (call.word in texts.get(call.document, "") and (call.verb == "remember" or call.word in names))
    ]
    return calls, ingests.result(), lost


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--seconds", type=float, default=60)
    arguments.add_argument("--clients", type=int, default=8, help="how many write, and how many search")
    arguments.add_argument("--articles", type=int, default=100, help="news articles in each ingest")
    options = arguments.parse_args()
    folder = options.work / "serving" / NAME
    shutil.rmtree(folder.parent, ignore_errors=True)
    Index(folder).ingest([ROOT / "data"])

    rows = corpus(options.data, "news")[: options.articles]
    calls, ingests, lost = run(folder, rows, options.seconds, options.clients)
    table = []
    for verb in sorted({call.verb for call in calls}):
        times = sorted(call.seconds for call in calls if call.verb == verb)
        failed = sum(call.verb == verb and bool(call.error) for call in calls)
        figures = statistics.median(times), times[int(0.95 * len(times))], times[-1]
        table.append([verb, len(times), failed, *(f"{figure:.2f}" for figure in figures)])
    print_table(["verb", "calls", "errors", "median, s", "95th percentile, s", "slowest, s"], table)
    errors = [*(call.error for call in calls if call.error), *filter(None, ingests), *Index(folder).verify().problems]
    acknowledged = sum(bool(call.document) for call in calls)
    print(f"\n{len(ingests)} ingests; {acknowledged} writes acknowledged, {len(lost)} lost; {len(errors)} errors")
    for problem in [*dict.fromkeys(errors), *lost][:10]:
        print(problem)
    sys.exit(bool(errors or lost))


if __name__ == "__main__":
    main()
