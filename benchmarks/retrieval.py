"""Recall of each search mode on the public sets, and with --write the fit of local search's weights.

`local` is cross-validated in two folds. `held out` uses weights fitted without any variant of that set. Each
question's candidates are gathered once, under the shipped weights, and then ranked under each fit.
"""

import gc

import yaml

from cases import BASELINES, gather_cases
from common import ROOT, parser, print_table
from factloom.operations.scoring import estimate
from factloom.search.chains import default_weights
from factloom.search.paths import find_walks, stated_facts
from fitting import fit, make_example
from sets import SETS

HEADER = """\
# The weights of local search's features: at a chain's first step, at later steps, and for stopping.
# `python benchmarks/retrieval.py --write` fits them.
"""
GROUPS = {
    "facts": "asked_fact named_topic mentions_topic fact_link asked_link onward_fact anchored_link",
    "shared names": "shared_name shared_name_if_short name_sentence named_entity",
    "subjects": "named_subject title_in_question mentions_subject subject_sentence "
    "mentions_chain_subject title_in_chain",
    "clauses": "clause_bm25 clause_bm25_if_long clause_match clause_cosine gained_clause gained_match",
    "dates": "time_match",
}


def feature_names(case):
    chain = (case.features.pool.members[0],)
    steps = {"first": case.features.of(()), "later": case.features.of(chain), "stop": case.features.of_stopping(chain)}
    return [(step, name) for step, values in steps.items() for name in values]


def recalls(cases, weights):
    return [case.recall(case.hits(weights)) for case in cases]


def percent(values):
    return f"{100 * sum(values) / len(values):.1f}"


def with_interval(values):
    found = estimate(values)
    return f"{100 * found.mean:.1f} ({100 * found.low:.1f}–{100 * found.high:.1f})"


def explained(cases, weights):
    """Of the gold chains found whole, the share with a path of facts into a gold passage, and through all of them."""
    shares = []
    for case in (case for case in cases if "gold" in case.row):
        hits, view = case.hits(weights)[:10], case.features.pool.view
        if case.recall(hits) == 1:
            stated = stated_facts(view, [hit.row for hit in hits])
            walked = {fact for walk in find_walks(view, case.features.question, stated) for fact in walk.facts}
            reached = {row.document for row, fact in stated if fact in walked} & set(case.row["gold"])
            shares.append((bool(reached), reached == set(case.row["gold"])))
    return " / ".join(percent(column) for column in zip(*shares, strict=True))


def main():
    options = parser(__doc__)
    options.add_argument("--questions", type=int, default=200, help="at most this many of each set")
    options.add_argument("--write", action="store_true", help="write the weights to configs/search.yaml")
    arguments = options.parse_args()
    # The cases are millions of objects that live to the end, and collecting among them would double the time.
    gc.disable()
    cases = {s: gather_cases(s, arguments) for s in SETS}
    names = feature_names(cases[SETS[0]][0])
    examples = {s: [make_example(c.features, c.gold(), names, default_weights()) for c in cases[s]] for s in SETS}

    def fitted(sets=SETS, questions=slice(None), without=()):
        return fit([list(filter(None, examples[s][questions])) for s in sets], names, without=without)

    weights = fitted()
    if arguments.write:
        used = {step: {name: weight for name, weight in found.items() if weight} for step, found in weights.items()}
        (ROOT / "configs" / "search.yaml").write_text(HEADER + yaml.safe_dump(used, sort_keys=False))
    even, odd = slice(0, None, 2), slice(1, None, 2)
    on_even, on_odd = fitted(questions=even), fitted(questions=odd)
    held_out = {source: fitted([s for s in SETS if s.source != source]) for source in {s.source for s in SETS}}
    rows, on_odd_half = [], {}
    for s in SETS:
        on_odd_half[s] = recalls(cases[s][odd], on_even)
        baselines = [percent([case.baselines[mode] for case in cases[s]]) for mode in BASELINES]
        local = with_interval(recalls(cases[s][even], on_odd) + on_odd_half[s])
        unseen = percent(recalls(cases[s], held_out[s.source]))
        rows.append([s.name, len(cases[s]), *baselines, local, unseen, explained(cases[s][even], weights)])
    print_table(["set", "questions", *BASELINES, "local", "local, held out", "paths: any / all"], rows)

    print("\nPoints gained or lost without each group of features, on one fold:")
    rows = []
    for group, members in GROUPS.items():
        lacking = fitted(questions=even, without=members.split())
        changes = (sum(recalls(cases[s][odd], lacking)) - sum(on_odd_half[s]) for s in SETS)
        rows.append(
            [group, *(f"{100 * change / len(on_odd_half[s]):+.1f}" for s, change in zip(SETS, changes, strict=True))]
        )
    print_table(["without", *(s.name for s in SETS)], rows)


if __name__ == "__main__":
    main()
