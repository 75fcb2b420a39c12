"""CPU time of an ingest, a `put_fact` and a search in this checkout, over that in another, in alternating runs.

Each run is a fresh Python process that uses the library as a program would. Make the other checkout with, say,
`git worktree add ../released 826b1a1`.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from common import ROOT, corpus, parser, print_table, read_rows


def measure(arguments):
    from factloom import Index

    def seconds(work):
        started = time.process_time()
        work()
        return time.process_time() - started

    documents = corpus(arguments.data, "musique")[: arguments.passages]
    questions = [row["question"] for row in read_rows(arguments.data / "retrieval" / "musique" / "questions.jsonl")]
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch, "corpus.jsonl")
        source.write_text("".join(json.dumps(row) + "\n" for row in documents))
        index = Index(Path(scratch, "index"), model="none")
        times = {"ingest": seconds(lambda: index.ingest([source]))}
        index.search("a question that loads what a search needs")
        times["search"] = seconds(lambda: [index.search(question) for question in questions[:60]])
        times["put_fact"] = seconds(
            lambda: [index.put_fact(f"Person {n}", "knows", f"Person {n + 1}") for n in range(128)]
        )
    print(json.dumps(times))


def run(checkout):
    environment = os.environ | {"PYTHONPATH": str(checkout / "pipeline")}
    command = [sys.executable, __file__, *sys.argv[1:], "--measure"]
    return json.loads(subprocess.run(command, env=environment, capture_output=True, check=True).stdout)


def main():
    options = parser(__doc__)
    options.add_argument("other", type=Path, help="the checkout to compare with")
    options.add_argument("--this", type=Path, default=ROOT, help="the checkout to measure")
    options.add_argument("--pairs", type=int, default=5)
    options.add_argument("--passages", type=int, default=600)
    options.add_argument("--measure", action="store_true", help="make one run, in this process")
    arguments = options.parse_args()
    if arguments.measure:
        return measure(arguments)
    pairs = [(run(arguments.this), run(arguments.other)) for _ in range(arguments.pairs)]
    ratios = {name: [this[name] / other[name] for this, other in pairs] for name in pairs[0][0]}
    rows = [[name, *(f"{figure(found):.2f}" for figure in (median, min, max))] for name, found in ratios.items()]
    return print_table(["operation", "median ratio", "least", "most"], rows)


if __name__ == "__main__":
    main()
