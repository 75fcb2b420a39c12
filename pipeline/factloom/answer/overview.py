"""A global answer: map-reduce over community reports, or with no model their themes with quoted evidence."""

from collections.abc import Sequence
from typing import NamedTuple

from factloom.answer.citations import (
    ANSWER_SCHEMA,
    Answer,
    Numbering,
    OnText,
    ask_for_answer,
    marked_numbers,
    parse_answer,
    unmarked,
    without_marks,
)
from factloom.answer.local import asking
from factloom.answer.themes import Theme, coverage_note, evidence_of, sentences_of, topic_terms
from factloom.errors import ReplyError
from factloom.models.chat import Chat, Task
from factloom.models.parallel import in_order
from factloom.models.replies import INTEGERS, STRING, array_of, as_list, as_numbers, as_text, object_with, strict_object
from factloom.models.tokens import count_tokens
from factloom.query.present import span_of
from factloom.search.candidates import Candidates
from factloom.search.question import Question
from factloom.text.terms import terms

_THEMES_QUOTED = 6
_QUOTES_IN_A_THEME = 3
_EVIDENCE_IN_A_REPORT = 5
_SENTENCES_IN_A_REPORT = 3
_TOKENS_IN_A_CALL = 4_000
_SHARE_FOR_REDUCING = 0.2


class _Point(NamedTuple):
    text: str
    citations: list[int]
    importance: int


def quote_themes(question: Question, candidates: Candidates, themes: Sequence[Theme]) -> Answer:
    topic = topic_terms(question)
    if question.names_a_stranger:
        return Answer()
    numbering = Numbering()
    seen: set[str] = set()
    sections: list[str] = []
    used = []
    for theme in themes:
        fresh = {quote: span for quote, span in evidence_of(question, theme) if quote not in seen}
        if quotes := list(fresh)[:_QUOTES_IN_A_THEME]:
            seen.update(quotes)
            used.append(theme)
            lines = [f"- {unmarked(quote)} {numbering.mark(fresh[quote])}" for quote in quotes]
            sections.append("\n".join([unmarked(theme.report.title), *lines]))
        if len(sections) == _THEMES_QUOTED:
            break
    if topic and topic.isdisjoint(terms(" ".join(sections))):
        return Answer()
    return Answer("\n\n".join([*sections, coverage_note(candidates, used)]), numbering.spans)


def map_reduce(
    question: Question, candidates: Candidates, themes: Sequence[Theme], chat: Chat, on_text: OnText
) -> Answer:
    view, settings = candidates.view, chat.settings
    budget = settings.context_tokens if "context_tokens" in settings.given else settings.global_context_tokens
    numbering, ask = Numbering(), asking(view, question)
    batches = _batches(question, themes, numbering, int(budget * (1 - _SHARE_FOR_REDUCING)))

    def points_in(batch: list[tuple[Theme, str]]) -> list[_Point] | ReplyError:
        context = "\n\n".join(text for _, text in batch)
        try:
            points = chat.ask(POINTS, f"{context}\n\n{ask}")
        except ReplyError as error:
            return error
        shown = set(marked_numbers(context))
        return [point._replace(citations=[n for n in point.citations if n in shown]) for point in points]

    outcomes = in_order(points_in, batches, chat.settings.concurrency)
    failures = [outcome for outcome in outcomes if isinstance(outcome, ReplyError)]
    points = [point for outcome in outcomes if isinstance(outcome, list) for point in outcome]
    supported = sorted((point for point in points if point.citations), key=lambda point: -point.importance)
    if failures and not supported:
        raise failures[0]
    if points and not supported:
        raise ReplyError("none of the model's points cited the reports' evidence; ask again, or use a stronger model")
    if failures:
        view.warnings.append(f"{len(failures)} of {len(batches)} batches of reports are left out: {failures[0]}")
    if not supported:
        return Answer()

    lines: list[str] = []
    left = budget * _SHARE_FOR_REDUCING
    for point in supported:
        line = f"- {without_marks(point.text)} {''.join(f'[{number}]' for number in dict.fromkeys(point.citations))}"
        left -= count_tokens(line)
        if left >= 0 or not lines:
            lines.append(line)
    context = "\n".join(lines)
    spans = numbering.spans
    shown = {number: spans[number - 1] for number in marked_numbers(context)}
    answer = ask_for_answer(chat, OVERVIEW, f"{context}\n\n{ask}", shown, view.warnings, on_text)
    read = [
        theme
        for batch, outcome in zip(batches, outcomes, strict=True)
        if isinstance(outcome, list)
        for theme, _ in batch
    ]
    return answer._replace(text=f"{answer.text}\n\n{coverage_note(candidates, read)}") if answer.text else answer


def _batches(
    question: Question, themes: Sequence[Theme], numbering: Numbering, budget: int
) -> list[list[tuple[Theme, str]]]:
    batches: list[list[tuple[Theme, str]]] = []
    room = 0
    for theme in themes:
        report = theme.report
        lines = [f"Report: {unmarked(report.title)}", *([unmarked(report.summary)] if report.model else [])]
        for finding in theme.findings[:_EVIDENCE_IN_A_REPORT]:
            lines.append(f"{numbering.mark(span_of(finding.evidence))} {unmarked(f'{finding.text}: {finding.quote}')}")
        for quote, span in sentences_of(question, theme)[:_SENTENCES_IN_A_REPORT]:
            lines.append(f"{numbering.mark(span)} {unmarked(quote)}")
        tokens = count_tokens(text := "\n".join(lines))
        if batches and tokens > budget:
            break
        if tokens > room:
            batches.append([])
            room = _TOKENS_IN_A_CALL
        batches[-1].append((theme, text))
        budget, room = budget - tokens, room - tokens
    return batches


def _parse_points(reply: str) -> list[_Point]:
    fields = object_with(reply, "points")
    if fields is None:
        raise ReplyError("the model's reply held no list of points; ask again, or use a stronger model")
    items = (item if isinstance(item, dict) else {"text": item} for item in as_list(fields["points"]))
    return [
        _Point(
            text,
            as_numbers(item.get("citations")) + marked_numbers(text),
            max(as_numbers(item.get("importance")), default=1),
        )
        for item in items
        if (text := as_text(item.get("text")))
    ]


_POINT = strict_object(text=STRING, citations=INTEGERS, importance={"type": "integer"})
POINTS = Task("points", strict_object(points=array_of(_POINT)), _parse_points)
OVERVIEW = Task("overview", ANSWER_SCHEMA, parse_answer)
