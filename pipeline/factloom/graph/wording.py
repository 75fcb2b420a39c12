"""Facts in words, as people and models see them."""

import json
from collections.abc import Iterable, Mapping
from textwrap import shorten

from factloom.core.records import CLAIM, DENIAL, EVENT, PLAN, STATE, EntityRow, EvidenceRow, FactRow
from factloom.text.encoding import one_line

_LONGEST_QUOTE = 400
_LABELS = {PLAN: "planned", CLAIM: "claimed", DENIAL: "denied"}


def dates_text(
    valid_from: str | None, valid_to: str | None, status: str, kind: str = STATE, end_is_limit: bool = False
) -> str:
    """What follows a fact in brackets: its kind if it does not hold, its dates, and whether it is in conflict."""
    if valid_to and end_is_limit:
        dates = f"from {valid_from}, ended by {valid_to}" if valid_from else f"ended by {valid_to}"
    elif valid_from and kind != STATE and valid_to in (None, valid_from):
        dates = f"on {valid_from}" if kind == EVENT else valid_from
    elif valid_from and valid_to:
        dates = f"{valid_from} to {valid_to}"
    elif valid_to:
        dates = f"until {valid_to}"
    elif valid_from:
        dates = f"from {valid_from}, ended" if status == "ended" else f"from {valid_from}"
    else:
        dates = "ended" if status == "ended" else ""
    return ", ".join(filter(None, [_LABELS.get(kind), dates, "conflicting" if status == "conflicting" else ""]))


def dates_of(fact: FactRow) -> str:
    return dates_text(fact.valid_from, fact.valid_to, fact.status, fact.kind, fact.end_is_limit)


def fact_text(fact: FactRow, entities: Mapping[str, EntityRow]) -> str:
    target = fact.object if fact.value_type else entities[fact.object].name
    dates = dates_of(fact)
    return f"{entities[fact.subject].name} {fact.relation} {target}" + (f" ({dates})" if dates else "")


def labelled(relation: str, kind: str) -> str:
    """Return a relation for an arrow or an edge, followed by its fact's kind if that does not hold."""
    return f"{relation} ({_LABELS[kind]})" if kind in _LABELS else relation


def statement_opening(kind: str) -> str:
    """Return the words that keep a plan, a claim or a denial from reading as a fact."""
    return f"It is {_LABELS[kind]} that " if kind in _LABELS else ""


def plain_statement(subject: str, relation: str, target: object, kind: str) -> str:
    """Return the statement of a fact that no model has worded."""
    shown = target if isinstance(target, str) else json.dumps(target, ensure_ascii=False)
    return f"{statement_opening(kind)}{subject} {relation.replace('_', ' ')} {shown}"


def wording_of(fact: FactRow, evidence: Iterable[EvidenceRow]) -> str:
    """The fullest sentence that a model wrote for a fact, among those that agree best with its dates, or ""."""

    def merit(row: EvidenceRow) -> tuple[bool, bool, int, str]:
        return row.valid_to == fact.valid_to, row.valid_from == fact.valid_from, len(row.wording), row.wording

    return max((merit(row) for row in evidence if row.wording), default=("",))[-1]


def quotation(text: str) -> str:
    line = one_line(text)
    if len(line) <= _LONGEST_QUOTE:
        return line
    shortened = shorten(line, _LONGEST_QUOTE, placeholder=" …")
    return shortened if len(shortened) > 2 else line[:_LONGEST_QUOTE]
