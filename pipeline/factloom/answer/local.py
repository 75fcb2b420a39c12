"""A local answer by a model, from the passages and facts that a search found."""

from collections.abc import Sequence

from factloom.answer.citations import (
    ANSWER_SCHEMA,
    Answer,
    Numbering,
    OnText,
    ask_for_answer,
    parse_answer,
    unmarked,
)
from factloom.answer.labels import labels_for
from factloom.core.records import STATE, FactRow, PassageRow, grouped
from factloom.graph.excerpts import noted, triple_of
from factloom.graph.wording import dates_of
from factloom.models.chat import Chat, Task
from factloom.models.tokens import count_tokens
from factloom.query.present import Span, present_walks, span_of
from factloom.query.view import View
from factloom.search.candidates import Candidates
from factloom.search.modes import ranked_facts, whole
from factloom.search.paths import find_walks, stated_facts
from factloom.search.question import Question
from factloom.text.encoding import one_line

ANSWER = Task("answer", ANSWER_SCHEMA, parse_answer)

_SHARE_FOR_FACTS = 0.3
_SHARE_FOR_FINDINGS = 0.25
_PATHS_SHOWN = 3


def model_answer(
    question: Question,
    candidates: Candidates,
    passages: Sequence[PassageRow],
    chat: Chat,
    on_text: OnText,
    findings: Sequence[tuple[str, Sequence[Span]]] = (),
) -> Answer:
    """`findings` are what reports say, each with its sources, to show beside the facts that the passages state."""
    view, budget = candidates.view.for_text(), chat.settings.context_tokens
    stated = stated_facts(view, passages)
    walks = find_walks(view, question, stated)
    facts = ranked_facts(question, candidates, [fact for walk in walks for fact in walk.facts], stated)
    entities = view.repo.entities.get(id for fact in facts for id in fact.entities)
    documents = view.repo.documents.get(passage.document for passage in passages)
    witness = {
        fact: max((row for row, _ in pairs), key=lambda row: (question.statement_share(row), len(row.wording)))
        for fact, pairs in grouped(stated, lambda pair: pair[1]).items()
    }
    # Prose says for itself that something is planned or denied, but the text of a direct write may not.
    labels = labels_for(view, [whole(passage) for passage in passages if documents[passage.document].is_written])

    def passage_line(passage: PassageRow) -> str:
        document = documents[passage.document]
        about = ", ".join(filter(None, [passage.title, (document.day or document.date or "")[:10]]))
        return (f"({about}) " if about else "") + one_line(passage.text) + labels.get(whole(passage), "")

    def fact_line(fact: FactRow) -> str:
        row, names = witness[fact], tuple(entities[id].name for id in fact.entities)
        line = one_line(noted(row.wording or triple_of(fact, names), dates_of(fact), row.properties))
        return f"{line}; status: {fact.status}" if fact.kind == STATE else line

    path_lines = _fitting([path.text for path in present_walks(view, walks[:_PATHS_SHOWN])], int(0.1 * budget))
    finding_lines = _fitting([text for text, _ in findings], int(_SHARE_FOR_FINDINGS * budget))
    for_facts = int(_SHARE_FOR_FACTS * budget) - sum(map(_line_tokens, finding_lines)) // 2
    fact_lines = _fitting(list(map(fact_line, facts)), for_facts)
    left = budget - sum(map(_line_tokens, [*path_lines, *finding_lines, *fact_lines]))
    passage_lines = _fitting(list(map(passage_line, passages)), left) or [passage_line(passages[0])[: max(left, 1)]]

    numbering = Numbering()
    sections = {
        "Passages": [
            f"{numbering.mark(whole(p))} {unmarked(line)}" for p, line in zip(passages, passage_lines, strict=False)
        ],
        "Facts": [
            f"{numbering.mark(span_of(witness[f]))} {unmarked(line)}"
            for f, line in zip(facts, fact_lines, strict=False)
        ],
        "Findings of reports": [
            f"{''.join(map(numbering.mark, spans))} {unmarked(line)}"
            for (_, spans), line in zip(findings, finding_lines, strict=False)
        ],
        "Paths": path_lines,
    }
    context = "\n\n".join("\n".join([f"{name}:", *lines]) for name, lines in sections.items() if lines)
    prompt = f"{context}\n\n{asking(view, question)}"
    answer = ask_for_answer(chat, ANSWER, prompt, dict(enumerate(numbering.spans, 1)), view.warnings, on_text)
    cited = {span.passage for span in answer.spans}
    return answer._replace(
        walks=[w for w in walks if any(row.passage in cited for row, f in stated if f == w.facts[-1])]
    )


def asking(view: View, question: Question) -> str:
    period = view.at or question.period
    return (f"Period: {period.text}\n" if period else "") + f"Question: {question.as_asked}"


def _line_tokens(line: str) -> int:
    return count_tokens(line) + 4


def _fitting(lines: Sequence[str], budget: int) -> list[str]:
    kept = []
    for line in lines:
        budget -= _line_tokens(line)
        if budget < 0:
            break
        kept.append(line)
    return kept
