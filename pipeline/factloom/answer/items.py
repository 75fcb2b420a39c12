"""What a model is shown of a report, item by item, and the source spans behind each item."""

from collections.abc import Sequence
from typing import NamedTuple

from factloom.answer.citations import unmarked
from factloom.answer.themes import Theme, cited_excerpts, sentences_of
from factloom.core.records import UNRATED, Finding, ReportRow
from factloom.query.present import Span, span_of
from factloom.query.view import View
from factloom.repository.excerpts import excerpts_of
from factloom.search.question import Question
from factloom.text.terms import terms

_QUOTES_IN_A_REPORT = 5
_SENTENCES_IN_A_REPORT = 3
_SPANS_OF_AN_ITEM = 3
_FACTS_OF_AN_ITEM = 100


class Item(NamedTuple):
    """Something that an answer may cite: a summary or a finding, with its `facts`, or a quotation, with its `span`."""

    text: str
    facts: tuple[str, ...] = ()
    span: Span | None = None


def heading_of(report: ReportRow) -> str:
    is_rated = report.model and report.rating != UNRATED
    return f"Report: {unmarked(report.title)}" + (f" (rating {report.rating})" if is_rated else "")


def items_of(view: View, question: Question, theme: Theme) -> list[Item]:
    """A model's summary and findings, or else the facts that the report cites; then sentences on the question."""
    report = theme.report
    # A summary may tell of anything that its writer was shown.
    items = [Item(report.summary, tuple(dict.fromkeys([*report.facts, *report.shown])))] if report.model else []
    if report.model and report.findings:
        items += [Item(*Finding.unpacked(packed)) for packed in report.findings]
    else:
        excerpts = cited_excerpts(view, report.facts[: max(_QUOTES_IN_A_REPORT, len(report.findings))])
        items += [Item(excerpt.line, span=span_of(excerpt.evidence)) for excerpt in excerpts]
    sentences = sentences_of(view, question, theme)[:_SENTENCES_IN_A_REPORT]
    return [*items, *(Item(quote, span=span) for quote, span in sentences)]


def sources_of(view: View, claims: Sequence[tuple[str, Sequence[Item]]]) -> list[list[Span]]:
    """For each text, the spans behind the items that it cites. Of an item's many, those most like the text."""
    ids = (id for _, items in claims for item in items for id in item.facts[:_FACTS_OF_AN_ITEM])
    excerpts = excerpts_of(view.repo, view.repo.facts.get(ids).values(), view.keep_evidence)

    def behind(text: str, item: Item) -> list[Span]:
        if item.span:
            return [item.span]
        wanted = set(terms(text))
        likeness = {
            excerpt: len(wanted.intersection(terms(excerpt.line)))
            for id in item.facts[:_FACTS_OF_AN_ITEM]
            for excerpt in excerpts[id]
        }
        # One excerpt for each fact, or the sources of a well-attested one would crowd out the others.
        best = [max(excerpts[id], key=likeness.__getitem__) for id in item.facts[:_FACTS_OF_AN_ITEM]]
        ranked = sorted(best, key=lambda excerpt: -likeness[excerpt])
        if len(ranked) > _SPANS_OF_AN_ITEM:
            ranked = [excerpt for excerpt in ranked if 2 * likeness[excerpt] >= likeness[ranked[0]]]
        return list(dict.fromkeys(span_of(excerpt.evidence) for excerpt in ranked))[:_SPANS_OF_AN_ITEM]

    return [list(dict.fromkeys(span for item in items for span in behind(text, item))) for text, items in claims]
