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
from factloom.answer.items import Item, heading_of, items_of, sources_of
from factloom.answer.prompting import asking
from factloom.answer.themes import Theme, coverage_note, evidence_of, topic_terms
from factloom.errors import ReplyError
from factloom.models.chat import Chat, Task
from factloom.models.parallel import in_order
from factloom.models.replies import INTEGERS, STRING, array_of, as_list, as_numbers, as_text, object_with, strict_object
from factloom.models.tokens import count_tokens
from factloom.query.present import Span
from factloom.query.view import View
from factloom.search.candidates import Candidates
from factloom.search.question import Question
from factloom.text.terms import terms

_THEMES_QUOTED = 6
_QUOTES_IN_A_THEME = 3
_SPANS_OF_A_POINT = 5
_LEAST_SHARE_OF_WORDS = 0.5
_TOKENS_IN_A_CALL = 4_000
_SHARE_FOR_REDUCING = 0.2


class _Point(NamedTuple):
    text: str
    citations: list[int]
    importance: int


class _Batch(NamedTuple):
    """The reports that one call reads, and their texts, in which `[n]` is `items[n - 1]`."""

    themes: list[Theme]
    texts: list[str]
    items: list[Item]


def quote_themes(question: Question, candidates: Candidates, themes: Sequence[Theme]) -> Answer:
    topic = topic_terms(question)
    if question.names_a_stranger:
        return Answer()
    numbering = Numbering()
    seen: set[str] = set()
    sections: list[str] = []
    used = []
    for theme in themes:
        fresh = {quote: span for quote, span in evidence_of(candidates.view, question, theme) if quote not in seen}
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
    ask = asking(view, question)
    batches = _batches(view, question, themes, int(budget * (1 - _SHARE_FOR_REDUCING)))

    def points_in(batch: _Batch) -> list[tuple[_Point, list[Item]]] | ReplyError:
        try:
            points = chat.ask(POINTS, "\n\n".join([*batch.texts, ask]))
        except ReplyError as error:
            return error
        return [(point, _items_behind(point, batch.items)) for point in points]

    outcomes = in_order(points_in, batches, chat.settings.concurrency)
    failures = [outcome for outcome in outcomes if isinstance(outcome, ReplyError)]
    points = [pair for outcome in outcomes if isinstance(outcome, list) for pair in outcome]
    supported = sorted((pair for pair in points if pair[1]), key=lambda pair: -pair[0].importance)
    if failures and not supported:
        raise failures[0]
    if points and not supported:
        raise ReplyError("none of the model's points cited the reports' evidence; ask again, or use a stronger model")
    if failures:
        view.warnings.append(f"{len(failures)} of {len(batches)} batches of reports are left out: {failures[0]}")
    if unsupported := len(points) - len(supported):
        view.warnings.append(f"{unsupported} of the model's points rest on nothing in the reports, and were dropped")
    if not supported:
        return Answer()

    claims = [(without_marks(point.text), items) for point, items in supported]
    context, shown = _numbered_points(view, claims, int(budget * _SHARE_FOR_REDUCING))
    answer = ask_for_answer(chat, OVERVIEW, f"{context}\n\n{ask}", shown, view.warnings, on_text)
    answered = (batch for batch, outcome in zip(batches, outcomes, strict=True) if isinstance(outcome, list))
    read = [theme for batch in answered for theme in batch.themes]
    return answer._replace(text=f"{answer.text}\n\n{coverage_note(candidates, read)}") if answer.text else answer


def _batches(view: View, question: Question, themes: Sequence[Theme], budget: int) -> list[_Batch]:
    batches: list[_Batch] = []
    room = 0
    for theme in themes:
        items = items_of(view, question, theme)
        tokens = count_tokens(_numbered(theme, items, len(batches[-1].items) if batches else 0))
        if batches and tokens > budget:
            break
        if tokens > room:
            batches.append(_Batch([], [], []))
            room = _TOKENS_IN_A_CALL
        batch = batches[-1]
        batch.themes.append(theme)
        batch.texts.append(_numbered(theme, items, len(batch.items)))
        batch.items.extend(items)
        budget, room = budget - tokens, room - tokens
    return batches


def _numbered(theme: Theme, items: Sequence[Item], after: int) -> str:
    lines = (f"[{number}] {unmarked(item.text)}" for number, item in enumerate(items, after + 1))
    return "\n".join([heading_of(theme.report), *lines])


def _items_behind(point: _Point, items: Sequence[Item]) -> list[Item]:
    """Those that a point cites. If it cites none, the one that has most of its words, provided that it has enough."""
    if cited := [items[number - 1] for number in dict.fromkeys(point.citations) if 1 <= number <= len(items)]:
        return cited
    words = set(terms(point.text))
    shared = {item: len(words.intersection(terms(item.text))) for item in items}
    nearest = max(shared, key=shared.__getitem__)
    return [nearest] if shared[nearest] > _LEAST_SHARE_OF_WORDS * len(words) else []


def _numbered_points(view: View, claims: Sequence[tuple[str, list[Item]]], budget: int) -> tuple[str, dict[int, Span]]:
    """The points that fit, each followed by the numbers of its source spans, and those spans by number."""
    numbering, lines = Numbering(), list[str]()
    for (text, _), spans in zip(claims, sources_of(view, claims), strict=True):
        line = f"- {text} {''.join(map(numbering.mark, spans[:_SPANS_OF_A_POINT]))}"
        budget -= count_tokens(line)
        if budget < 0 and lines:
            break
        lines.append(line)
    context, spans = "\n".join(lines), numbering.spans
    return context, {number: spans[number - 1] for number in marked_numbers(context)}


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
