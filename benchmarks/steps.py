"""How often the model's last prompt holds every gold passage of a musique question, with and without look-ups.

The planner is a replay: it searches for MuSiQue's own sub-questions one at a time, each with the gold answers of the
earlier ones filled in. It reads nothing and cites nothing, so this measures the look-ups and not a model.
A long gold passage is stored in parts, and counts only if all of them are shown.
"""

import re
from statistics import mean

from common import ModelServer, parser, print_table, read_rows
from factloom import Index
from sets import RetrievalSet


def searches(steps):
    return [
        re.sub(r"#(\d)", lambda found: steps[int(found[1]) - 1]["answer"], step["question"]).replace(" >> ", " ")
        for step in steps
    ]


def bare(text):
    return re.sub(r"\W", "", text)


def planner(texts):
    waiting = list(texts)

    def respond(call):
        wanted = [{"tool": "search", "text": waiting.pop(0)}] if waiting and "Look-ups left" in call.text else []
        return {"citations": [], "look_ups": wanted, "answer": "" if wanted else "An answer [1]."}

    return respond


def main():
    options = parser(__doc__)
    options.add_argument("--questions", type=int, help="ask only this many")
    arguments, musique = options.parse_args(), RetrievalSet("musique")
    plans = {row["question"]: row["steps"] for row in read_rows(arguments.data / "retrieval/musique/steps.jsonl")}
    rows = []
    with ModelServer() as server:
        index = Index(musique.index(arguments).folder, model="replay", base_url=server.url)
        parts = index.table("passages").groupby("document")["text"].agg(list)
        for mode in ("local", "deep"):
            found = []
            for question in musique.questions(arguments.data)[: arguments.questions]:
                server.respond = planner(searches(plans[question["question"]]))
                usage = index.query(question["question"], mode=mode).usage
                shown = bare(server.calls[-1].text)
                is_whole = all(bare(part) in shown for id in question["gold"] for part in parts[id])
                found.append((100 * is_whole, usage.calls, usage.input_tokens))
            rows.append([mode, *(f"{mean(column):,.1f}" for column in zip(*found, strict=True))])
    print_table(["mode", "every gold passage, %", "calls", "prompt tokens"], rows)


if __name__ == "__main__":
    main()
