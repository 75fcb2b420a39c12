"""Numbered evidence for a model, and checking the numbers that its answer cites."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from factloom.errors import ReplyError
from factloom.models.chat import Chat, Task
from factloom.models.dialect import field_so_far
from factloom.models.replies import INTEGERS, STRING, as_numbers, object_with, strict_object, without_thinking
from factloom.query.present import Span, Walk
from factloom.text.encoding import storable

# Citations come first, so that a model finds its evidence before it commits to an answer.
ANSWER_SCHEMA = strict_object(citations=INTEGERS, answer=STRING)

# Three digits at most, since a year in brackets is no citation: [2019] UKSC 5.
_MARK = re.compile(r"( ?)\[(?:\^|[A-Z][a-z]+ )?(\d{1,3}(?:\s*[,;–-]\s*\d{1,3})*)\]")
_OPEN_MARK = re.compile(r" ?\[[^\]]{0,20}$")

OnText = Callable[[str], None] | None


class Answer(NamedTuple):
    """`[n]` in the text is `spans[n - 1]`. An empty text means that the index holds no answer."""

    text: str = ""
    spans: Sequence[Span] = ()
    walks: Sequence[Walk] = ()


class Numbering:
    def __init__(self) -> None:
        self._numbers: dict[Span, int] = {}

    @property
    def spans(self) -> list[Span]:
        return list(self._numbers)

    def mark(self, span: Span) -> str:
        return f"[{self._numbers.setdefault(span, len(self._numbers) + 1)}]"


def unmarked(text: str) -> str:
    """A document's own footnote marks must not pass for citations."""
    return _MARK.sub(lambda mark: mark[0].replace("[", "(").replace("]", ")"), text)


def marked_numbers(text: str) -> list[int]:
    return [number for match in _MARK.finditer(text) for number in _numbers(match)]


def _numbers(mark: re.Match[str]) -> list[int]:
    ranges = re.findall(r"(\d+)(?:\s*[–-]\s*(\d+))?", mark[2])
    return [number for first, last in ranges for number in range(int(first), int(last or first) + 1)]


def without_marks(text: str) -> str:
    return _MARK.sub("", text)


def parse_answer(reply: str) -> tuple[str, list[int]]:
    fields = object_with(reply, "answer")
    if fields is not None and isinstance(fields["answer"], str | int | float | None):
        return storable("" if fields["answer"] is None else str(fields["answer"])).strip(), as_numbers(
            fields.get("citations")
        )
    text = without_thinking(reply)
    if not text or text.startswith(("{", "```")):
        raise ReplyError("the model's reply held no answer; ask again, or use a stronger model")
    return text, []


def ask_for_answer(
    chat: Chat,
    task: Task[tuple[str, list[int]]],
    prompt: str,
    shown: dict[int, Span],
    warnings: list[str],
    on_text: OnText,
) -> Answer:
    """`on_text` sees the answer as it grows, with its citations already checked."""

    def on_reply(reply: str) -> None:
        assert on_text
        on_text(_checked(_OPEN_MARK.sub("", field_so_far(reply, "answer")), [], shown, []).text)

    return _checked(*chat.ask(task, prompt, on_reply=on_reply if on_text else None), shown, warnings)


def _checked(text: str, listed: Sequence[int], shown: dict[int, Span], warnings: list[str]) -> Answer:
    """Drop citations of evidence that the model was not shown, and number the rest from 1."""
    if not text:
        return Answer()
    numbering = Numbering()

    def renumbered(match: re.Match[str]) -> str:
        marks = "".join(dict.fromkeys(numbering.mark(shown[n]) for n in _numbers(match) if n in shown))
        return match[1] + marks if marks else ""

    cited = marked_numbers(text)
    text = _MARK.sub(renumbered, text).strip()
    if not numbering.spans:
        text = f"{text} {''.join(dict.fromkeys(numbering.mark(shown[n]) for n in listed if n in shown))}".strip()
    if invalid := len({*cited, *listed} - shown.keys()):
        warnings.append(f"{invalid} citations named no evidence that the model was shown, and were dropped")
    if not numbering.spans:
        warnings.append("the model's answer cites no evidence, so nothing in the index is known to support it")
    return Answer(text, numbering.spans)
