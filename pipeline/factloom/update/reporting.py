"""The `report` call: its schema, and its reply as a report."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from factloom.core.records import Finding, ReportRow
from factloom.errors import ReplyError
from factloom.graph.briefing import Briefing
from factloom.graph.summarize import HIGHEST_RATING, in_turns
from factloom.models.chat import Chat, Task
from factloom.models.replies import INTEGERS, STRING, array_of, as_list, as_numbers, as_text, object_with, strict_object

_MOST_FINDINGS = 20
_FACTS_IN_A_FINDING = 12
_MARKS = re.compile(r" ?\[(\d{1,3}(?:\s*[,;]\s*\d{1,3})*)\]")
_DECIMAL = re.compile(r"-?\d{1,9}(?:\.\d+)?")


class _Reply(NamedTuple):
    """Each finding is a text with the numbers of its lines. `cited` are the numbers behind the summary."""

    title: str
    summary: str
    rating: int | None
    findings: list[tuple[str, list[int]]]
    cited: list[int]


def ask_for_report(briefing: Briefing, quoted: ReportRow, rests_on: Collection[str], chat: Chat) -> ReportRow:
    """A title or a rating that the reply lacks is the `quoted` report's. A finding that cites nothing is dropped."""
    reply = chat.ask(REPORT, briefing.text, rests_on)

    def facts_at(numbers: Sequence[int]) -> tuple[str, ...]:
        return in_turns(briefing.cites[number - 1] for number in numbers if 1 <= number <= len(briefing.cites))

    findings = [
        Finding(text, facts[:_FACTS_IN_A_FINDING]) for text, numbers in reply.findings if (facts := facts_at(numbers))
    ][:_MOST_FINDINGS]
    cited = in_turns([facts_at(reply.cited), *(finding.facts for finding in findings)])
    # A read shows states and events by default, and a report must cite something that such a read can see.
    holding = [excerpt.fact.id for excerpt in briefing.excerpts if excerpt.fact.can_hold]
    if cited and not briefing.parts and set(cited).isdisjoint(holding):
        cited += tuple(holding[:1])
    shown, basis = zip(*briefing.rests_on, strict=True)
    return ReportRow(
        quoted.community,
        reply.title or quoted.title,
        reply.summary,
        cited or in_turns(briefing.cites),
        shown,
        basis,
        chat.model_for(REPORT),
        quoted.rating if reply.rating is None else reply.rating,
        tuple(dict.fromkeys(finding.packed() for finding in findings)),
    )


def _parse_report(reply: str) -> _Reply:
    fields = object_with(reply, "summary", "findings") or {}
    items = (item if isinstance(item, dict) else {"text": item} for item in as_list(fields.get("findings")))
    findings = [found for item in items if (found := _cited_text(item.get("text"), item.get("facts")))[0]]
    summary, cited = _cited_text(fields.get("summary"), fields.get("facts"))
    if not summary and not findings:
        raise ReplyError("the model's reply held no report; run again, or use a stronger model")
    number = _DECIMAL.search(as_text(fields.get("rating")))
    rating = min(HIGHEST_RATING, max(0, round(float(number[0])))) if number else None
    return _Reply(as_text(fields.get("title")), summary or findings[0][0], rating, findings, cited)


def _cited_text(text: object, listed: object) -> tuple[str, list[int]]:
    """Numbers in brackets mean nothing outside the prompt, so they leave the text and count as citations."""
    return _MARKS.sub("", as_text(text)).strip(), as_numbers(listed) + as_numbers(_MARKS.findall(as_text(text)))


# Findings come first, so that the summary and the rating are written with them in view.
_FINDINGS = array_of(strict_object(text=STRING, facts=INTEGERS))
REPORT = Task(
    "report", strict_object(title=STRING, findings=_FINDINGS, summary=STRING, rating={"type": "integer"}), _parse_report
)
