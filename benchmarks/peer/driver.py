"""What each system's driver does with its folder: `prepare`, `index`, or `warm`, which times single operations.

It reads `job.json` there, and appends what it finds to `events.jsonl` at once, so that a crash loses nothing.
"""

import json
import sys
import time
import traceback
from pathlib import Path

MODEL = "gpt-4.1"
EMBEDDER = "text-embedding-3-small"
DIMENSIONS = 384
CONCURRENCY = 32
OPERATIONS = ("query", "add", "remove")
REPEATS = 7
SECONDS_FOR_AN_OPERATION = 40


def titled(passage):
    """The peers show the model only a document's text, and factloom shows it the title too."""
    return f"{passage['title']}\n{passage['text']}"


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


def drive(system_class):
    folder, step = Path.cwd(), sys.argv[1]
    job = json.loads((folder / "job.json").read_text())

    def note(**event):
        with (folder / "events.jsonl").open("a") as events:
            print(json.dumps(event), file=events)

    if step == "prepare":
        system_class.prepare(folder, job["url"], job["passages"])
        return
    system = system_class(folder, job["url"])
    if step == "index":
        system.index(job["passages"])
    else:
        note(operation="counts", counts=system.counts())
        for operation in OPERATIONS:
            if hasattr(system, operation):
                _repeat(system, operation, job[operation], note)
    if hasattr(system, "close"):
        system.close()


def _repeat(system, operation, inputs, note):
    """The first input is the warm-up. The monotonic clock is the machine's, so the server's times compare with it."""
    began = time.monotonic()
    try:
        for done, value in enumerate(inputs):
            if done > 1 and time.monotonic() - began > SECONDS_FOR_AN_OPERATION:
                break
            start = time.monotonic()
            getattr(system, operation)(value)
            note(operation=operation, start=start, end=time.monotonic())
        note(operation=operation, counts=system.counts())
    except Exception as error:
        traceback.print_exc()
        note(operation=operation, error=repr(error))
