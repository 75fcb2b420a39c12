"""Map the Northwind tables, and count how many of the Cypher queries that a model wrote for them run.

A query counts if it runs, whatever it returns: some are wrong, and rightly return nothing.
"""

import shutil
import time
from pathlib import Path
from statistics import median

from common import parser, print_table, read_rows
from factloom import FactloomError, Index

MAPPING = Path(__file__).with_name("northwind.yaml")


def outcomes(index, queries, dialect):
    """Yield the number of rows, or the refusal, and the seconds that each query took."""
    index.cypher("RETURN 1", dialect=dialect)
    for query in queries:
        start = time.perf_counter()
        try:
            outcome = len(index.cypher(query, dialect=dialect).rows)
        except FactloomError as error:
            outcome = str(error)
        yield outcome, time.perf_counter() - start


def main():
    arguments = parser(__doc__).parse_args()
    tables, folder = arguments.data / "tables", arguments.work / "northwind-cypher"
    shutil.rmtree(folder, ignore_errors=True)
    index = Index(folder, model="none")
    index.ingest(
        [path for path in (tables / "northwind").iterdir() if path.name in MAPPING.read_text()], mapping=MAPPING
    )
    queries = [row["cypher"] for row in read_rows(tables / "northwind-cypher.jsonl")]
    found = {dialect: list(outcomes(index, queries, dialect)) for dialect in ("neo4j", "factloom")}

    def summary(dialect):
        counts = [outcome for outcome, _ in found[dialect] if isinstance(outcome, int)]
        milliseconds = 1_000 * median(seconds for _, seconds in found[dialect])
        return (
            dialect,
            f"{len(counts)} ({len(counts) / len(queries):.1%})",
            sum(map(bool, counts)),
            f"{milliseconds:.0f}",
        )

    print_table(["dialect", f"run, of {len(queries)}", "return rows", "median ms"], map(summary, found))
    for query, (outcome, _) in zip(queries, found["neo4j"], strict=True):
        if isinstance(outcome, str):
            print(f"\n{' '.join(query.split())}\n  {outcome}")


if __name__ == "__main__":
    main()
