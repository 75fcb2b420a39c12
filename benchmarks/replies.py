"""How a real model's extractions fare: python benchmarks/replies.py --model NAME --base-url URL

It indexes the sample corpus one document at a time, and then asks it two questions.
"""

import shutil
from collections import Counter

from common import ROOT, parser, print_table
from factloom import Index
from factloom.core.settings import SourceOptions
from factloom.read.listing import read_targets
from factloom.read.sources import find_targets

QUESTIONS = ["Who makes the Tern Battery?", "Where did Alice Moyo work in 2024?"]


def main():
    options = parser(__doc__)
    options.add_argument("--model", required=True)
    options.add_argument("--base-url")
    options.add_argument("--chunks", type=int, default=25)
    arguments = options.parse_args()
    shutil.rmtree(arguments.work / "replies", ignore_errors=True)
    settings = {"concurrency": 1, "max_output_tokens": 900, "temperature": 0, "context_tokens": 700}
    index = Index(arguments.work / "replies", model=arguments.model, base_url=arguments.base_url, **settings)

    listing = read_targets(find_targets([ROOT / "data"], {}, SourceOptions()), [], [], parse_seconds=60)
    outcomes, claims = Counter(), Counter()
    for row, text in list(listing.documents.values())[::-1][: arguments.chunks]:
        result = index.add([{"id": row.id, "title": row.title, "date": row.date, "text": text}])
        is_repaired = result.dropped or result.usage.stages["extraction"].calls > 1
        outcomes["dropped" if result.skipped else "repaired" if is_repaired else "valid"] += 1
        claims.update(result.dropped)
        print(row.id, result.dropped, *(skip.cause for skip in result.skipped), flush=True)
    print_table(["valid", "repaired", "dropped"], [[outcomes[name] for name in ("valid", "repaired", "dropped")]])
    print(f"{index.stats().facts} facts kept; {dict(claims)}")
    for question in QUESTIONS:
        result = index.query(question)
        print(question, result.answer, [citation.text[:80] for citation in result.citations], result.warnings)


if __name__ == "__main__":
    main()
