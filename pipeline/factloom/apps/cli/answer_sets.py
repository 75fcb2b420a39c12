"""Show the answer sets of a graph search: the first with the source of each answer, and the others in brief."""

from collections.abc import Sequence

from factloom import results as r
from factloom.apps.cli.facts import dated
from factloom.apps.cli.layout import Screen
from factloom.text.encoding import one_line

_OTHER_SETS, _OTHER_ANSWERS = 4, 5
_LIKELY = 0.5


def show_answer_sets(sets: Sequence[r.AnswerSet], screen: Screen) -> None:
    first = sets[0]
    if first.score < _LIKELY:
        screen.line("No path is likely to answer this. These come nearest.", "dim")
    screen.line(f"1. {_heading(first)}", "bold")
    facts = {fact.id: fact for fact in first.facts}
    for answer, ids in zip(first.answers, first.support, strict=True):
        screen.line(one_line(str(answer)), indent=3)
        for fact in (facts[id] for id in ids):
            places = (f"{span.document}:{span.start}-{span.end}" for span in fact.evidence[:1])
            screen.line("  ".join([one_line(dated(fact)), *places]), "dim", 5)
    if first.truncated:
        screen.line(f"and {first.total - len(first.answers):,} more", indent=3)
    for rank, other in enumerate(sets[1 : 1 + _OTHER_SETS], 2):
        screen.line(f"{rank}. {_heading(other)}", "bold")
        more = f", and {other.total - _OTHER_ANSWERS:,} more" if other.total > _OTHER_ANSWERS else ""
        screen.line(one_line("; ".join(map(str, other.answers[:_OTHER_ANSWERS]))) + more, indent=3)


def _heading(found: r.AnswerSet) -> str:
    return f"{one_line(found.path)}  ({found.total:,} answer{'s' * (found.total != 1)}, score {found.score:.2f})"
