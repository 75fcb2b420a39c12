"""Prompt tokens to index musique, against a mock server that replays GPT-3.5's extractions.

Tokens are counted on what the server receives: both messages and the schema. The recording has no statements, so its
replies are shorter than a model's to today's prompt, and the other stages' replies are a mock's.
"""

import json
import shutil
from collections import Counter

from common import corpus, parser, print_table, replaying_server
from factloom import Index
from factloom.models.tokens import count_tokens, counts_are_estimates


def main():
    arguments = parser(__doc__).parse_args()
    folder = arguments.work / "cost"
    shutil.rmtree(folder, ignore_errors=True)
    passages = len(corpus(arguments.data, "musique"))
    source = arguments.data / "retrieval" / "musique" / "corpus.jsonl"
    with replaying_server(arguments.data) as server:
        index = Index(folder, model="replay", base_url=server.url)
        estimate = index.ingest([source], dry_run=True).usage.stages
        result = index.ingest([source])
    calls, tokens = Counter(), Counter()
    written = Counter({stage: usage.output_tokens for stage, usage in result.usage.stages.items()})
    for call in server.calls:
        texts = [*(message["content"] for message in call.body["messages"]), json.dumps(call.body["response_format"])]
        calls[call.task] += 1
        tokens[call.task] += sum(map(count_tokens, texts))

    print("token counts are", "estimates" if counts_are_estimates() else "tiktoken's")
    rows = [
        [
            stage,
            calls[stage],
            round(tokens[stage] / passages),
            round(written[stage] / passages),
            estimate[stage].calls,
            round(estimate[stage].input_tokens / passages),
        ]
        for stage in calls
    ]
    total = ["all", calls.total(), round(tokens.total() / passages), round(written.total() / passages), "", ""]
    print_table(
        ["stage", "calls", "prompt tokens a passage", "output tokens a passage", "dry run: calls", "dry run: tokens"],
        [*rows, total],
    )
    large = [community for community in index.communities().communities if community.size >= 10]
    print(f"facts a passage: {index.stats().facts / passages:.1f}; skipped: {len(result.skipped)}; {result.dropped}")
    print(
        f"communities of 10 entities or more: {len(large)}; with a model's report: {sum(bool(c.model) for c in large)}"
    )


if __name__ == "__main__":
    main()
