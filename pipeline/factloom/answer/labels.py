"""Mark quotations that state a plan, a claim or a denial, so that none is taken for a fact."""

from collections.abc import Collection

from factloom.graph.excerpts import label_of, triple_of
from factloom.query.present import Span
from factloom.query.view import View


def labels_for(view: View, spans: Collection[Span]) -> dict[Span, str]:
    """What to put after each span, such as " (denied: Acme acquired Globex)", or "" if all that it states can hold."""
    passages = view.repo.passages.get(span.passage for span in spans).values()
    stated = [(row, fact) for row, fact in view.stated_in(passages) if not fact.can_hold]
    entities = view.repo.entities.get(id for _, fact in stated for id in fact.entities)

    def label(span: Span) -> str:
        notes = dict.fromkeys(
            f"{label_of(fact)}: {triple_of(fact, tuple(entities[id].name for id in fact.entities))}"
            for row, fact in stated
            if row.passage == span.passage and row.start < span.end and span.start < row.end
        )
        return f" ({'; '.join(notes)})" if notes else ""

    return {span: label(span) for span in spans}
