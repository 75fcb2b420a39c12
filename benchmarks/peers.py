"""factloom, Microsoft GraphRAG and LightRAG, one after another against one mock server on loopback.

The server gives each GPT-3.5's recorded extractions of musique and the same embeddings. Each peer is installed from
PyPI into an environment of its own. Run nothing else meanwhile. The figures are saved as `peers/N/figures.json` under
--work after each measure, beside each system's index and output.
"""

import json
import sys
import time
from pathlib import Path

from common import parser
from peer import environments, tables
from peer.measures import Bench, serving, workload


def read_arguments():
    arguments = parser(__doc__)
    arguments.add_argument("--passages", type=int, default=600, metavar="N", help="how many to index")
    arguments.add_argument("--environments", metavar="DIR", help="holds the environments `graphrag` and `lightrag-hku`")
    arguments.add_argument(
        "--only", choices=tables.SYSTEMS, action="append", help="run this one, and keep the others' saved figures"
    )
    arguments.add_argument("--skip-slow-model", action="store_true", help="leave out the ingest against a slow model")
    return arguments.parse_args()


def main():
    arguments = read_arguments()
    data, root = arguments.data.absolute(), arguments.work.absolute() / "peers"
    job = workload(data, arguments.passages)
    installed = Path(arguments.environments or root / "environments").absolute()
    variables = environments.variables(installed)
    work = root / str(arguments.passages)
    work.mkdir(parents=True, exist_ok=True)
    saved, run = work / "figures.json", time.strftime("%Y-%m-%d %H:%M:%S")
    figures = json.loads(saved.read_text()) if arguments.only and saved.exists() else {}

    def measure(system, name):
        print(f"{time.strftime('%H:%M:%S')} {system}: {name}", file=sys.stderr)
        try:
            figures[system][name] = getattr(bench, name)(system)
        except Exception as error:
            print(f"failed: {error}", file=sys.stderr)
            figures[system][name] = {"error": str(error)}
        saved.write_text(json.dumps(figures, indent=1))

    with serving(data, variables) as url:
        bench = Bench(work, installed, variables, url, job)
        for system in arguments.only or tables.SYSTEMS:
            figures[system] = {"run": run}
            measure(system, "versions")
            measure(system, "index")
            if "error" in figures[system]["index"]:
                continue
            if system == "factloom":
                measure(system, "commands")
            measure(system, "warm")
            if system == "factloom" and not arguments.skip_slow_model:
                measure(system, "slow_model")
    tables.print_all(figures)
    sys.exit(1 if any(tables.errors(figures)) else 0)


if __name__ == "__main__":
    main()
