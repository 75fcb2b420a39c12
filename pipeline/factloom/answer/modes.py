"""The query modes, and their result."""

from factloom.answer.citations import Answer, OnText
from factloom.answer.drift import drift
from factloom.answer.local import ANSWER, model_answer
from factloom.answer.overview import map_reduce, quote_themes
from factloom.answer.quoting import quote_answer
from factloom.answer.routing import is_global
from factloom.answer.themes import find_themes
from factloom.core.records import PassageRow
from factloom.errors import UsageError, did_you_mean
from factloom.models.chat import Chat
from factloom.query.present import present_spans, present_walks
from factloom.results import QueryResult
from factloom.search.candidates import Candidates
from factloom.search.modes import SEARCH_MODES, find_passages, ranked_facts
from factloom.search.question import Question

QUERY_MODES = ("auto", "global", "drift", *SEARCH_MODES)
NO_ANSWER = "The index holds no answer to this question."
QUOTING_NOTICE = "no model is named, so the embedded default answers by quoting the documents; see --model"

_FACTS_FOLLOWED = 6


def query(
    question: Question, candidates: Candidates, mode: str, top_k: int, chat: Chat | None, on_text: OnText = None
) -> QueryResult:
    view = candidates.view
    if mode not in QUERY_MODES:
        raise UsageError(f"there is no query mode {mode!r}; {did_you_mean(mode, QUERY_MODES)}")
    is_auto = mode == "auto"
    if is_auto:
        mode = "global" if is_global(question.as_asked, len(question.names)) else "local"
    if mode == "global":
        answer = _global(question, candidates, chat, on_text)
    elif mode == "drift":
        answer = drift(question, candidates, find_themes(question, candidates), chat, on_text)
    else:
        answer = _local(question, candidates, mode, top_k, chat, on_text)
    if is_auto and mode == "global" and not answer.text:
        # Reports cover only what has entities, and the passages may still hold it.
        mode, answer = "local", _local(question, candidates, "local", top_k, chat, on_text)
    spans = present_spans(view, answer.spans)
    period = view.at or question.period
    return QueryResult(
        answer=answer.text or NO_ANSWER,
        answered=bool(answer.spans),
        mode=mode,
        model=chat.model_for(ANSWER) if chat else None,
        citations=[spans[span] for span in answer.spans],
        paths=present_walks(view, answer.walks),
        period=period.text if period else None,
        warnings=[*view.warnings, *([] if chat else [QUOTING_NOTICE])],
    )


def _global(question: Question, candidates: Candidates, chat: Chat | None, on_text: OnText) -> Answer:
    themes = find_themes(question, candidates)
    if not themes:
        return Answer()
    return (
        map_reduce(question, candidates, themes, chat, on_text) if chat else quote_themes(question, candidates, themes)
    )


def _local(
    question: Question, candidates: Candidates, mode: str, top_k: int, chat: Chat | None, on_text: OnText
) -> Answer:
    passages = [hit.row for hit in find_passages(question, candidates, mode, top_k)]
    if mode == "local":
        passages = list(dict.fromkeys([*passages, *_stating_asked_facts(question, candidates)]))
    if not passages:
        return Answer()
    return (
        model_answer(question, candidates, passages, chat, on_text)
        if chat
        else quote_answer(candidates.view.for_text(), question, passages)
    )


def _stating_asked_facts(question: Question, candidates: Candidates) -> list[PassageRow]:
    """A fact with the question's entity and relation bears on it, however its passage is worded."""
    view = candidates.view.for_text()
    facts = [fact for fact in view.facts_of(question.entities) if question.relation_share(fact)]
    chosen = ranked_facts(question, candidates, sorted(facts, key=lambda fact: -fact.support))[:_FACTS_FOLLOWED]
    witnesses = {row.fact: row.passage for row in view.evidence_of(chosen)}
    return view.keep_passages(view.repo.passages.get(witnesses.values()).values())
