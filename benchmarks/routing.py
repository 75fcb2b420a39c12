"""How often `auto`, with no model, sends a question to the right one of `global` and `local`."""

import yaml

from cases import opened, sampled_questions
from common import ROOT, parser, print_table, read_rows
from factloom import Index
from factloom.answer.routing import is_global
from factloom.search.candidates import Candidates
from factloom.search.question import Question
from sets import RetrievalSet

LOCAL_SETS = ("news", "chat", "musique", "hotpotqa", "timeqa")


def groups(arguments):
    """Each group of questions, with its name, its index's folder, and whether they are global."""
    sample = Index(arguments.work / "sample", model="none")
    sample.ingest([ROOT / "data"])
    folders = {"sample": sample.folder} | {name: RetrievalSet(name).index(arguments).folder for name in LOCAL_SETS}
    for corpus, kinds in yaml.safe_load((ROOT / "benchmarks" / "routing-questions.yaml").read_text()).items():
        yield from ((f"written for {corpus}", folders[corpus], kind, texts) for kind, texts in kinds.items())
    rows = read_rows(arguments.data / "retrieval" / "news" / "global-questions.jsonl")
    yield "news", folders["news"], "global", [row["question"] for row in rows]
    for name in LOCAL_SETS:
        yield name, folders[name], "local", [r["question"] for r in sampled_questions(RetrievalSet(name), arguments)]


def routed_right(folder, kind, texts):
    view, lance, embedder = opened(folder)
    questions = (Question(text, view, embedder, respell=True) for text in texts)
    return sum(is_global(question, Candidates(view, lance, embedder)) == (kind == "global") for question in questions)


def main():
    options = parser(__doc__)
    options.add_argument("--questions", type=int, default=200, help="at most this many of each public set")
    rows = (
        [name, kind, len(texts), routed_right(folder, kind, texts)]
        for name, folder, kind, texts in groups(options.parse_args())
    )
    print_table(["questions", "kind", "asked", "routed right"], rows)


if __name__ == "__main__":
    main()
