"""The figures, and their ratios beside the goals, as Markdown."""

from fractions import Fraction

from common import print_table
from peer.driver import CONCURRENCY, DIMENSIONS
from peer.measures import SLOW_SECONDS

SYSTEMS = ("factloom", "graphrag", "lightrag")
STAGES = ("extraction", "gleaning", "summaries", "verdicts", "alignment", "reports")
OPERATIONS = {"add": "adding one document", "remove": "removing one document", "query": "a warm local query"}
SLOW = f"ingest at {SLOW_SECONDS} s a call"
SETTINGS = {
    "factloom": f"concurrency {CONCURRENCY}",
    "graphrag": f"JSONL input, concurrent_requests {CONCURRENCY}, vector_size {DIMENSIONS}",
    "lightrag": f"llm_model_max_async and embedding_func_max_async {CONCURRENCY}, "
    f"max_parallel_insert {CONCURRENCY // 3}, embedding_batch_num 32, no reranker",
}


def find(figures, *path):
    for key in path:
        figures = (figures or {}).get(key)
    return figures


def errors(figures, path=()):
    for key, value in figures.items():
        if key == "error":
            yield f"{' '.join(path)}: {value}"
        elif isinstance(value, dict):
            yield from errors(value, (*path, key))


def print_figures(figures):
    def row(label, form, *path):
        values = [find(figures, system, *path) for system in SYSTEMS]
        return [label, *("" if value is None else form.format(value) for value in values)]

    rows = [row(kind, "{:,}", "warm", "counts", kind) for kind in ("documents", "entities", "relations", "communities")]
    rows += [
        row("index: CPU seconds", "{:.1f}", "index", "cpu"),
        row("index: wall seconds", "{:.1f}", "index", "wall"),
        row("index: embedding calls", "{:,}", "index", "embedding"),
        row("index: chat calls", "{:,}", "index", "calls"),
        row("index: prompt tokens", "{:,}", "index", "tokens"),
        *(row(f"{s}: calls / tokens", "{0[calls]:,} / {0[tokens]:,}", "index", "stages", s) for s in STAGES),
    ]
    for operation, label in OPERATIONS.items():
        runs = [find(figures, system, "warm", operation) or {} for system in SYSTEMS]
        cells = [f"{r['seconds'] * 1000:,.0f} ({r['runs']})" if "runs" in r else "failed" if r else "" for r in runs]
        rows.append([f"{label}: ms (runs)", *cells])
    helps = [find(figures, "factloom", "commands", key) for key in ("help", "graphrag_help")]
    rows += [
        row("a query's context: passages", "{:g}", "warm", "query", "passages"),
        row("a query's prompt tokens", "{:,.0f}", "warm", "query", "tokens"),
        ["`--help`: seconds", *(f"{seconds:.3f}" if seconds else "" for seconds in helps), ""],
        row("a cold `entity`: seconds", "{:.3f}", "commands", "entity"),
        row(f"{SLOW}: wall seconds", "{:.1f}", "slow_model", "wall"),
        row(f"its calls × {SLOW_SECONDS} s ÷ {CONCURRENCY}", "{:.1f}", "slow_model", "ideal"),
    ]
    print_table(["measure", *SYSTEMS], [cells for cells in rows if any(cells[1:])])


def print_ratios(figures):
    def row(label, ours, theirs, against, goal):
        if not ours or not theirs:
            return [label, "", "not measured", f"≤ {goal}", ""]
        ratio = ours / theirs
        shown = f"{ratio:.3f}" + (f" = 1/{1 / ratio:.1f}" if ratio < 1 else "")
        return [label, against, shown, f"≤ {goal}", "met" if ratio <= Fraction(goal) else "**missed**"]

    def against_best(label, goal, *path):
        found = [(value, peer) for peer in SYSTEMS[1:] if (value := find(figures, peer, *path))]
        return row(label, find(figures, "factloom", *path), *min(found, default=(None, "")), goal)

    commands, slow = (find(figures, "factloom", key) or {} for key in ("commands", "slow_model"))
    rows = [
        against_best("CPU seconds to index", "1/20", "index", "cpu"),
        against_best("prompt tokens", "1/5", "index", "tokens"),
        against_best("chat calls", "2/3", "index", "calls"),
        *(against_best(label, "1/5", "warm", operation, "seconds") for operation, label in OPERATIONS.items()),
        row(SLOW, slow.get("wall"), slow.get("ideal"), f"calls × {SLOW_SECONDS} s ÷ {CONCURRENCY}", "1.25"),
        row("`--help`", commands.get("help"), commands.get("graphrag_help"), "`graphrag --help`", "1/10"),
        row("a cold `entity`", commands.get("entity"), commands.get("graphrag_help"), "`graphrag --help`", "1/3"),
    ]
    print_table(["measure", "against", "ratio", "goal", "result"], rows)


def print_all(figures):
    print_figures(figures)
    print()
    print_ratios(figures)
    print()
    for system in filter(figures.get, SYSTEMS):
        print(f"- {figures[system]['versions']}: defaults, but for {SETTINGS[system]}.")
    if len({entry["run"] for entry in figures.values()}) > 1:
        print("- Not from one run:", ", ".join(f"{system} {entry['run']}" for system, entry in figures.items()))
    for error in errors(figures):
        print(f"- FAILED {error}")
