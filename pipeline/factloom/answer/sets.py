"""Answers from graph search: its sets as lines for a model to choose from, or the best one as it stands."""

from collections.abc import Sequence

from factloom.answer.citations import Answer, Numbering, unmarked
from factloom.answer.evidence import SETS, Line, Ranking
from factloom.answer.look_ups import listed
from factloom.answer.quoting import UNSURE
from factloom.core.records import FactRow
from factloom.query.present import Span, span_of
from factloom.query.view import View
from factloom.search.graph.sets import RankedSet

_ANSWERS_WORDED = 100
_LONGEST_LIKELY_SET, _LONGEST_OTHER_SET = 2_400, 240
_LIKELY = 0.3
_SURE = 0.5
# A graph extracted from prose often lacks the right path, and a wrong one then takes its chance.
_SURE_IN_PROSE = 0.8
# Quotations can show this many answers as well as a list can, and they say more.
_FEW = 3


def set_lines(view: View, sets: Sequence[RankedSet], weight: float) -> Ranking:
    def line(found: RankedSet) -> Line:
        longest = _LONGEST_LIKELY_SET if found.score >= _LIKELY else _LONGEST_OTHER_SET
        text = f"{found.path} has {_count(found)}: {listed(found.answers, found.total, longest)}"
        return Line(SETS, text, list(dict.fromkeys(_sources(view, found).values())), answers=found.answers)

    return Ranking(list(map(line, sets)), weight)


def is_better_than_quoting(view: View, found: RankedSet) -> bool:
    if found.score < _LIKELY:
        return False
    if found.total > _FEW and found.score >= _SURE_IN_PROSE:
        return True
    documents = view.repo.documents.get(row.document for row in view.evidence_of(found.facts)).values()
    if found.total <= _FEW:
        return found.score >= _SURE and all(document.mapping for document in documents)
    return all(document.mapping or document.is_written for document in documents)


def set_answer(view: View, found: RankedSet) -> Answer:
    sources, numbering = _sources(view, found), Numbering()
    worded = [
        f"{unmarked(listed([end.answer]))} {''.join(dict.fromkeys(numbering.mark(sources[f]) for f in end.facts))}"
        for end in found.ends[:_ANSWERS_WORDED]
    ]
    if more := found.total - len(worded):
        worded.append(f"and {more:,} more")
    if found.total > len(found.ends):
        view.warnings.append(f"`answers` holds {len(found.ends):,} of {found.total:,}; page through them with Cypher")
    is_unsure = found.score < _LIKELY
    text = f"{UNSURE}\n" * is_unsure + f"{unmarked(found.path)} has {_count(found)}:\n{'; '.join(worded)}"
    return Answer(
        text, list(dict.fromkeys([*numbering.spans, *sources.values()])), answers=found.answers, is_unsure=is_unsure
    )


def _count(found: RankedSet) -> str:
    return f"{found.total:,} answer{'s' * (found.total != 1)}"


def _sources(view: View, found: RankedSet) -> dict[FactRow, Span]:
    """The latest statement of each fact, in the order of the answers."""
    rows = sorted(view.evidence_of(facts := found.facts), key=lambda row: (row.stated or "", row.statement))
    latest = {row.fact: span_of(row) for row in rows}
    return {fact: latest[fact.id] for fact in facts}
