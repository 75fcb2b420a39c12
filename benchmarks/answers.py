"""Have a real model answer a sample of musique, chat and Northwind questions, and save the answers to be judged.

Each line of the output has a question, the answer, and a reference: the set's gold answers, or for Northwind the rows
of the query that another model wrote for it, which is not always right. The script prints the calls and the tokens.
"""

import json
import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from statistics import mean

from common import parser, print_table, read_rows
from factloom import FactloomError, Index
from sets import RetrievalSet

COUNTS = {"musique": 40, "chat": 20, "northwind": 20}
MAPPING = Path(__file__).with_name("northwind.yaml")


def sample(name, arguments):
    """The folder of a set's index, and its questions with their references."""
    if name != "northwind":
        found = RetrievalSet(name)
        rows = random.Random(arguments.seed).sample(found.questions(arguments.data), COUNTS[name])
        return found.index(arguments).folder, {row["question"]: row["answers"] for row in rows}
    tables, index = arguments.data / "tables", Index(arguments.work / "northwind", model="none")
    index.ingest([p for p in (tables / name).iterdir() if p.name in MAPPING.read_text()], mapping=MAPPING)
    references = {}
    for row in random.Random(arguments.seed).sample(read_rows(tables / "northwind-cypher.jsonl"), COUNTS[name]):
        references[row["question"]] = {"cypher": row["cypher"]}
        with suppress(FactloomError):
            references[row["question"]]["rows"] = index.cypher(row["cypher"], dialect="neo4j", limit=40).rows
    return index.folder, references


def main():
    options = parser(__doc__)
    options.add_argument("--model", required=True)
    options.add_argument("--base-url")
    options.add_argument("--seed", type=int, default=1, help="0 gives the sample that the prompts were mended on")
    options.add_argument("--mode", default="auto")
    options.add_argument("--sets", nargs="+", choices=list(COUNTS), default=list(COUNTS))
    arguments, rows = options.parse_args(), []
    for name in arguments.sets:
        folder, references = sample(name, arguments)
        index = Index(folder, model=arguments.model, base_url=arguments.base_url, timeout_seconds=3_600)
        with ThreadPoolExecutor(len(references)) as pool:
            results = list(pool.map(lambda text, index=index: index.query(text, mode=arguments.mode), references))
        with (arguments.work / f"answers-{name}-{arguments.mode}.jsonl").open("w") as file:
            for (question, reference), result in zip(references.items(), results, strict=True):
                fields = result.model_dump(include={"answer", "answers", "cypher", "warnings"})
                steps = [f"{step.tool}: {step.text} → {step.found}" for step in result.steps]
                print(json.dumps({"question": question, "reference": reference, **fields, "steps": steps}), file=file)
        calls, tokens = mean(r.usage.calls for r in results), mean(r.usage.input_tokens for r in results)
        rows.append([name, len(results), sum(r.answered for r in results), f"{calls:.2f}", f"{tokens:,.0f}"])
    print_table(["set", "questions", "answered", "calls", "prompt tokens"], rows)


if __name__ == "__main__":
    main()
