"""Put a question to a model with its evidence, and turn the lines that the reply cites into an answer's sources."""

from collections.abc import Sequence

from factloom.answer.citations import (
    ANSWER_SCHEMA,
    Answer,
    OnText,
    checked,
    checked_so_far,
    marked_numbers,
    parse_answer,
)
from factloom.answer.evidence import Line, Ranking, fitted, numbered
from factloom.core.periods import now
from factloom.models.chat import Chat, Task
from factloom.query.present import Span
from factloom.query.view import View
from factloom.search.question import Question

ANSWER = Task("answer", ANSWER_SCHEMA, parse_answer)

_MARKS_OF_A_LINE = 3


def asking(view: View, question: Question) -> str:
    """The end of a prompt: the conversation so far, the time, and the question."""
    period, excluded = view.at or question.period, question.excluded_period
    lines = [
        *(["Conversation so far:", *question.conversation, ""] if question.conversation else []),
        f"Today: {now()[:10]}",
        *([f"Period: {period.text}"] if period else []),
        *([f"The evidence is only for that period, and not for {excluded.text}."] if excluded else []),
        f"Question: {question.as_asked}",
    ]
    return "\n".join(lines)


def model_answer(view: View, question: Question, rankings: Sequence[Ranking], chat: Chat, on_text: OnText) -> Answer:
    if not (lines := fitted(rankings, chat.settings.context_tokens)):
        return Answer()
    return one_call(chat, ANSWER, f"{numbered(lines)}\n\n{asking(view, question)}", lines, view.warnings, on_text)


def one_call(
    chat: Chat,
    task: Task[tuple[str, list[int]]],
    prompt: str,
    lines: Sequence[Line],
    warnings: list[str],
    on_text: OnText,
) -> Answer:
    on_reply = on_text and (lambda reply: on_text(checked_so_far(reply, sources(lines))))
    return answer_from(*chat.ask(task, prompt, on_reply=on_reply), lines, warnings)


def sources(lines: Sequence[Line]) -> dict[int, Sequence[Span]]:
    return {number: line.spans[:_MARKS_OF_A_LINE] for number, line in enumerate(lines, 1)}


def answer_from(text: str, listed: Sequence[int], lines: Sequence[Line], warnings: list[str]) -> Answer:
    """The sources of a long list would bury the text in marks, so most of them follow those that it marks."""
    answer = checked(text, listed, sources(lines), warnings)
    cited = [lines[n - 1] for n in dict.fromkeys(marked_numbers(text) or listed) if text and 1 <= n <= len(lines)]
    queries = [line for line in cited if line.cypher]
    chosen = queries[-1] if queries else next((line for line in cited if line.answers), None)
    return answer._replace(
        spans=list(dict.fromkeys([*answer.spans, *(span for line in cited for span in line.spans)])),
        walks=list(dict.fromkeys(walk for line in cited for walk in line.walks)),
        answers=chosen.answers if chosen else (),
        cypher=chosen.cypher if chosen else None,
    )
