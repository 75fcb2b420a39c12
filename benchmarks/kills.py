"""Kill an ingest, a compaction or a purge at a random moment, again and again, and check the index each time.

Each victim is forked from a warm process, so that the kills fall in the work and not in start-up.
"""

import multiprocessing
import os
import random
import shutil
import time
from collections import Counter

from common import ROOT, ModelServer, parser, print_table
from factloom import Index
from support import check_invariants, files_holding, graph_of, write_files

SECRET = "Quorra Xylqz founded Halden Robotics in 1999."
PRELOADED = ["factloom.index", "lancedb", "openai", "onnxruntime", "pandas", "networkx"]


def ingest(index):
    index.ingest(prune=True)


def purge(index):
    index.remove("docs/secret.txt", purge=True)


def victim(operation, folder, settings, started):
    index = Index(folder, **settings)
    started.set()
    operation(index)


def run(context, operation, folder, settings, seconds=None):
    """How long it ran, and whether it was killed before it had finished."""
    started = context.Event()
    process = context.Process(target=victim, args=(operation, folder, settings, started))
    process.start()
    started.wait()
    begun = time.monotonic()
    process.join(seconds)
    process.kill()
    process.join()
    assert process.exitcode in (0, -9)
    return time.monotonic() - begun, process.exitcode != 0


def main():
    options = parser(__doc__)
    options.add_argument("--kills", type=int, default=100)
    arguments = options.parse_args()
    work = arguments.work / "kills"
    shutil.rmtree(work, ignore_errors=True)
    # The server that forks has imported LanceDB but never used it, so its warning about forks does not apply.
    os.environ["PYTHONWARNINGS"] = "ignore:lancedb fork support"
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(PRELOADED)
    docs = shutil.copytree(ROOT / "data" / "people", work / "docs")

    with ModelServer() as server:
        settings = {"model": "mock", "base_url": server.url, "concurrency": 2, "report_min_entities": 3}
        # After five commits, the sixth fills a tier of files and so compacts.
        for number in range(5):
            write_files(
                docs, {"secret.txt": SECRET, f"{number}.txt": f"Person N{number} joined Acme in {2000 + number}."}
            )
            Index(work / "base", **settings).ingest([docs])
        (docs / "0.txt").unlink()
        (docs / "1.txt").rename(docs / "one.txt")
        write_files(docs, {f"{n}.txt": f"Person N{n - 1} joined Globex in 2020." for n in range(2, 12)})

        def fresh_copy():
            shutil.rmtree(work / "index", ignore_errors=True)
            server.calls.clear()
            return shutil.copytree(work / "base", work / "index")

        expected, before = {}, graph_of(Index(work / "base"))
        for operation in (ingest, purge):
            seconds, _ = run(context, operation, fresh_copy(), settings)
            expected[operation] = seconds, graph_of(Index(work / "index")), len(server.calls)

        rng, outcomes, repaid = random.Random(1), Counter(), 0
        while outcomes.total() < arguments.kills:
            operation = rng.choice([ingest, purge])
            seconds, after, calls = expected[operation]
            # Past the time that it took before, since the machine may be slower now.
            if not run(context, operation, fresh_copy(), settings, rng.uniform(0, 1.5 * seconds))[1]:
                continue
            index = Index(work / "index", **settings)
            assert index.verify().ok, index.verify().problems
            outcomes[operation.__name__, [before, after].index(graph_of(index))] += 1
            operation(index)
            assert graph_of(index) == after
            assert index.search("Acme").passages
            assert operation is ingest or not files_holding(index.folder, "xylqz")
            check_invariants(index)
            repaid = max(repaid, len(server.calls) - calls)

    rows = [[name, outcomes[name, 0], outcomes[name, 1]] for name in ("ingest", "purge")]
    print_table(["survived kills of", "before its commit", "after it"], rows)
    print(f"most calls paid twice after one kill: {repaid}, at a concurrency of 2 (mock model)")


if __name__ == "__main__":
    main()
