"""What mapping tables costs: Northwind beside `write` in another checkout, and a large table beside a tenth of it.

Each measurement is a fresh process with the default embedder. Make the other checkout with, say,
`git worktree add ../released 826b1a1`.
"""

import csv
import json
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from datetime import date
from pathlib import Path
from statistics import median

from common import ROOT, parser, print_table

NORTHWIND = ROOT / "benchmarks" / "northwind.yaml"
ORDERS = """
tables:
  customers.csv:
    entities:
      customer: {type: Customer, key: "{id}", name: "{name}", properties: [city]}
  orders.csv:
    entities:
      order: {type: Order, key: "{id}", properties: [placed, total, status, carrier]}
      customer: {type: Customer, key: "{customer}"}
    types: {placed: date, total: number}
    facts:
      - {subject: customer, relation: PLACED, object: order, valid_from: "{placed}"}
"""


def as_writes(folder):
    """The entities and facts that the mapping gives, as the arguments of `write`."""
    import yaml

    entities, facts = [], []
    for file, table in yaml.safe_load(NORTHWIND.read_text())["tables"].items():
        for row in csv.DictReader((folder / file).read_text(encoding="utf-8").splitlines()):
            cells = {column: cell for column, cell in row.items() if cell not in ("", "NULL")}

            def chosen(part, cells=cells):
                columns = part.get("properties", ())
                return {column: cell for column, cell in cells.items() if columns == "all" or column in columns}

            refs = {}
            for role, entity in table["entities"].items():
                if entity["key"].strip("{}") in cells:
                    refs[role] = f"{entity['type']}:{entity['key'].format(**row)}"
                    if "name" in entity or "properties" in entity:
                        name = entity.get("name", f"{entity['type']} {entity['key']}").format(**row)
                        entities.append(
                            {"ref": refs[role], "name": name, "type": entity["type"], "properties": chosen(entity)}
                        )
            facts += [
                {
                    "subject": refs[f["subject"]],
                    "relation": f["relation"],
                    "object": refs[f["object"]],
                    "properties": chosen(f),
                }
                for f in table.get("facts", ())
                if f["subject"] in refs and f["object"] in refs
            ]
    return entities, facts


def write_orders(folder, count):
    """A twentieth of the rows are customers, and the rest their orders."""
    chance, customers = random.Random(0), count // 20

    def word():
        return "".join(chance.choice("bdfgklmnprstv") + chance.choice("aeiou") for _ in range(3)).title()

    cities = [word() for _ in range(200)]
    lines = (f"{n},{word()} {word()},{chance.choice(cities)}\n" for n in range(customers))
    (folder / "customers.csv").write_text("id,name,city\n" + "".join(lines))
    lines = (
        f"{n},{chance.randrange(customers)},{date.fromordinal(735_600 + chance.randrange(4_000))},"
        f"{chance.uniform(5, 900):.2f},{chance.choice(['open', 'shipped', 'returned'])},{chance.choice(cities[:8])}\n"
        for n in range(count - customers)
    )
    (folder / "orders.csv").write_text("id,customer,placed,total,status,carrier\n" + "".join(lines))
    (folder / "mapping.yaml").write_text(ORDERS)


def measure(what, northwind):
    from factloom import Index

    with tempfile.TemporaryDirectory() as scratch:
        index, folder = Index(Path(scratch, "index"), model="none"), Path(scratch, "tables")
        if what.isdigit():
            folder.mkdir()
            write_orders(folder, int(what))
        items = as_writes(northwind) if what == "write" else ()
        started = time.process_time()
        if items:
            index.write(*items)
        else:
            source, mapping = (northwind, NORTHWIND) if what == "map" else (folder, folder / "mapping.yaml")
            assert not index.ingest([source], mapping=mapping).skipped
        seconds, megabytes = time.process_time() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(json.dumps({"seconds": seconds, "megabytes": megabytes, "facts": index.stats().facts}))


def run(what, checkout=ROOT):
    environment = os.environ | {"PYTHONPATH": str(checkout / "pipeline")}
    command = [sys.executable, __file__, *sys.argv[1:], "--measure", str(what)]
    return json.loads(subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout)


def main():
    options = parser(__doc__)
    options.add_argument("other", type=Path, help="the checkout whose `write` is measured")
    options.add_argument("--pairs", type=int, default=3)
    options.add_argument("--rows", type=int, default=100_000, help="0 leaves the large table out")
    options.add_argument("--measure", help="make one measurement, in this process")
    arguments = options.parse_args()
    if arguments.measure:
        return measure(arguments.measure, arguments.data / "tables" / "northwind")
    rows = []
    pairs = [(run("map"), run("write", arguments.other)) for _ in range(arguments.pairs)]
    sides = [("Northwind, mapped over written", pairs)] if pairs else []
    if count := arguments.rows:
        sides.append((f"{count:,} rows over {count // 10:,}", [(run(count), run(count // 10))]))
    for name, found in sides:
        ratio = median(one["seconds"] / other["seconds"] for one, other in found)
        both = [" and ".join(f"{side[what]:,.0f}" for side in found[-1]) for what in ("seconds", "megabytes", "facts")]
        rows.append([name, f"{ratio:.2f}", *both])
    return print_table(["what", "CPU ratio", "CPU seconds", "peak MB", "facts"], rows)


if __name__ == "__main__":
    main()
