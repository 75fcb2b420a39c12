"""A drift answer: start from the reports that matter, and follow each lead up with a local search."""

from collections.abc import Sequence
from itertools import zip_longest

from factloom.answer.citations import Answer, OnText, unmarked
from factloom.answer.evidence import FINDINGS, Line, Ranking
from factloom.answer.items import heading_of, items_of, sources_of
from factloom.answer.local import local_evidence
from factloom.answer.overview import quote_themes
from factloom.answer.prompting import asking, model_answer
from factloom.answer.themes import Theme
from factloom.core.records import Finding, PassageRow, ReportRow
from factloom.errors import ReplyError
from factloom.models.chat import Chat, Task
from factloom.models.replies import STRING, array_of, as_list, as_text, object_with, strict_object
from factloom.search.candidates import Candidates
from factloom.search.modes import find_passages
from factloom.search.question import Question
from factloom.text.terms import terms

_REPORTS_READ = 8
_FOLLOW_UPS = 4
_FINDINGS_AS_LEADS = 5
_FINDINGS_OFFERED = 32
_PASSAGES_A_FOLLOW_UP = 4
_WEIGHT_OF_FINDINGS = 2.0


def drift(
    question: Question, candidates: Candidates, themes: Sequence[Theme], chat: Chat | None, on_text: OnText
) -> Answer:
    view, themes = candidates.view, themes[:_REPORTS_READ]

    def follow_up(text: str) -> list[PassageRow]:
        asked = Question(text, view, candidates.embedder)
        return [hit.row for hit in find_passages(asked, candidates, "local", _PASSAGES_A_FOLLOW_UP)]

    if chat is None:
        deeper = [
            theme._replace(passages=follow_up(f"{question.text} {theme.report.title}"))
            for theme in themes[:_FOLLOW_UPS]
        ]
        return quote_themes(question, candidates, deeper) if deeper else Answer()
    reports = "\n\n".join(_told(theme.report) for theme in themes)
    leads = chat.ask(FOLLOW_UPS, f"{reports}\n\n{asking(view, question)}") if themes else []
    rankings = [follow_up(text) for text in (question.text, *leads[:_FOLLOW_UPS])]
    passages = list(dict.fromkeys(row for rank in zip_longest(*rankings) for row in rank if row))
    if not passages:
        return Answer()
    # The reports take turns, each with what is nearest to the question first, as only so many lines fit.
    nearest = [
        sorted(items_of(view, question, theme._replace(passages=[])), key=lambda i: -question.share(terms(i.text)))
        for theme in themes
    ]
    items = [item for rank in zip_longest(*nearest) for item in rank if item][:_FINDINGS_OFFERED]
    sources = sources_of(view, [(item.text, [item]) for item in items])
    findings = [Line(FINDINGS, item.text, spans) for item, spans in zip(items, sources, strict=True) if spans]
    evidence = [*local_evidence(question, candidates, passages, len(passages)), Ranking(findings, _WEIGHT_OF_FINDINGS)]
    return model_answer(view, question, evidence, chat, on_text)


def _told(report: ReportRow) -> str:
    findings = [f"- {Finding.unpacked(packed).text}" for packed in report.findings] if report.model else []
    return "\n".join([heading_of(report), *map(unmarked, [report.summary, *findings[:_FINDINGS_AS_LEADS]])])


def _parse_questions(reply: str) -> list[str]:
    fields = object_with(reply, "questions")
    if fields is None:
        raise ReplyError("the model's reply held no list of questions; ask again, or use a stronger model")
    return list(filter(None, map(as_text, as_list(fields["questions"]))))


FOLLOW_UPS = Task("follow_ups", strict_object(questions=array_of(STRING)), _parse_questions)
