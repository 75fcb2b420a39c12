"""For "now" and "latest": put the newest of the passages that match about equally well first."""

from collections.abc import Sequence

from factloom.core.periods import period_of
from factloom.core.records import PassageRow, grouped
from factloom.search.candidates import Candidates
from factloom.search.chains import Hit
from factloom.search.question import Question
from factloom.search.reading import read

_AS_GOOD = 0.75
_PROMOTED = 2
_LOOKALIKES = 500


def newest_first(question: Question, candidates: Candidates, hits: Sequence[Hit]) -> list[Hit]:
    """Only a few move, so that the best match stays near the top where a newer passage merely shares its words."""
    view = candidates.view
    topic = {term: weight for term, weight in question.weights.items() if term not in question.period_terms}
    if not hits or not (best := read(hits[0].row).best_window(topic)):
        return list(hits)
    top = hits[0]
    if not (date := view.repo.documents.get([top.row.document])[top.row.document].date):
        return list(hits)
    # In a long series, such as weekly reports, the newest need not be among the hits at all.
    held = {term: weight for term, weight in topic.items() if term in read(top.row).terms}
    rows = [*(hit.row for hit in hits), *sorted(candidates.matching(PassageRow, held, _LOOKALIKES, every=True))]
    documents = view.repo.documents.get(row.document for row in rows)
    starts = {id: period_of(row.date).start for id, row in documents.items() if row.date}
    newer = [
        row
        for row in dict.fromkeys(rows)
        if row.document in starts
        and starts[row.document] >= period_of(date).stop
        and read(row).best_window(topic) >= _AS_GOOD * best
    ]
    stated = grouped(view.stated_in(newer), lambda pair: pair[0].passage)

    def is_outdated(row: PassageRow) -> bool:
        asked = [fact for _, fact in stated.get(row.id, ()) if question.relation_share(fact)]
        return bool(asked) and not any(map(question.is_timely, asked))

    promoted = sorted((row for row in newer if not is_outdated(row)), key=lambda row: -starts[row.document])[:_PROMOTED]
    vias = {hit.row: hit.via for hit in hits}
    return [*(Hit(row, top.score, vias.get(row, [])) for row in promoted), *(h for h in hits if h.row not in promoted)]
