"""The size of an index over that of its text, the disk that single writes take, and the cost of a long history.

It uses no model. The last measure is the CPU time of adding a document that gives one person one more employer.
"""

import json
import tempfile
import time
from pathlib import Path
from statistics import median

from common import corpus, parser, print_table
from factloom import Document, Index
from factloom.store.store import Store

SYLLABLES = ("ka", "lo", "mi", "ra", "ten", "su", "vor", "bel", "dan", "ik")


def size_of(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def over_its_text(data, scratch):
    rows = corpus(data, "musique")
    (scratch / "corpus.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    Index(scratch / "musique").ingest(scratch / "corpus.jsonl", model="none")
    return size_of(scratch / "musique") / sum(len(row["text"].encode()) for row in rows)


def over_its_live_files(scratch, writes):
    """The live files are the newest commit's tables, and a search index that is made afresh."""
    index = Index(scratch / "writes")
    for number in range(writes):
        index.put_fact(f"Anna {number}", "knows", f"Bo {number * 7 % 601}")
    whole, tables = size_of(index.folder), sum(file.size for file in Store(index.folder).head().manifest.all_files)
    index.rebuild()
    return whole / (tables + size_of(index.folder / "lance"))


def joining(number, year):
    firm = "".join(SYLLABLES[int(digit)] for digit in f"{number:05}").title()
    return Document(id=f"d{number}", text=f"Alice joined {firm} Corp in {year}.")


def long_over_short(scratch):
    times = {Index(scratch / f"history-{count}"): [] for count in (5_000, 50)}
    for index, count in zip(times, (5_000, 50), strict=True):
        index.add([joining(number, 2020) for number in range(count)])
    for number in range(90_000, 90_031):
        for index, found in times.items():
            started = time.process_time()
            index.add(joining(number, 2021))
            found.append(time.process_time() - started)
    long, short = map(median, times.values())
    return long / short


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--writes", type=int, default=2_000)
    options = arguments.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        ratios = {
            "the index of musique, over its text": over_its_text(options.data, scratch),
            f"the folder after {options.writes:,} writes, over its live files": over_its_live_files(
                scratch, options.writes
            ),
            "adding to a history of 5,000 documents, over one of 50": long_over_short(scratch),
        }
    print_table(["measure", "ratio"], ([measure, f"{ratio:.1f}"] for measure, ratio in ratios.items()))


if __name__ == "__main__":
    main()
