"""Show facts at the command line: their arrows, dates, statements and qualifiers."""

import json
from collections.abc import Sequence
from textwrap import fill

from factloom import results as r
from factloom.apps.cli.layout import Screen
from factloom.core.records import EVENT, STATE
from factloom.graph.wording import dates_text, plain_statement
from factloom.text.encoding import one_line

_DETAIL_WIDTH = 72


def drawn(fact: r.Fact, *, is_forward: bool = True) -> str:
    if is_forward:
        return f"{fact.subject} ─{fact.relation}→ {fact.object}"
    return f"{fact.object} ←{fact.relation}─ {fact.subject}"


def dated(fact: r.Fact, *, is_forward: bool = True) -> str:
    arrow = drawn(fact, is_forward=is_forward)
    return f"{arrow}  ({dates})" if (dates := _dates(fact)) else arrow


def details(fact: r.Fact) -> list[str]:
    """Return a line for the statement if it says more than the arrow does, and one for the qualifiers."""
    is_plain = fact.statement == plain_statement(fact.subject, fact.relation, fact.object, fact.kind)
    qualifiers = "; ".join(
        f"{name}: {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
        for name, value in fact.properties.items()
    )
    return [one_line(line) for line in ("" if is_plain else fact.statement, qualifiers) if line]


def show_fact(fact: r.Fact, screen: Screen, indent: int = 0) -> None:
    screen.line(dated(fact), indent=indent)
    show_details(fact, screen, indent + 2)


def show_details(fact: r.Fact, screen: Screen, indent: int) -> None:
    for line in details(fact):
        screen.line(line, "italic", indent)


def show_facts(facts: Sequence[r.Fact], screen: Screen) -> None:
    if screen.is_wide:
        screen.table(["fact", "dates", "source", "id"], ((_cell(f), _dates(f), _source(f), f.id) for f in facts))
        return
    for fact in facts:
        show_fact(fact, screen)
        screen.line(f"{fact.id}  {_source(fact)}", "dim", 2)


def show_events(events: Sequence[r.Event], screen: Screen) -> None:
    rows = ((event.date, _what_happened(event), _cell(event.fact)) for event in events)
    screen.table(["date", "event", "fact"], rows)


def _cell(fact: r.Fact) -> str:
    """Wrap the details, so that a long statement does not squeeze the other columns."""
    lines = (fill(line, _DETAIL_WIDTH, initial_indent="  ", subsequent_indent="  ") for line in details(fact))
    return "\n".join([drawn(fact), *lines])


def _what_happened(event: r.Event) -> str:
    fact, bound = event.fact, {"started": "valid_from", "ended": "valid_to"}.get(event.event)
    word: str = event.event
    if fact.kind not in (STATE, EVENT):
        word = dates_text(None, None, "", fact.kind) + " for this date" * (event.event == "started")
    elif fact.kind == EVENT and event.event == "started":
        word = "happened"
    elif fact.end_is_limit and event.event == "ended":
        word = "ended by"
    return f"{word} (date inferred)" if bound in _worked_out(fact) else word


def _worked_out(fact: r.Fact) -> list[str]:
    """Return the inferred bounds that have no cause. Those that have one are explained beside the source."""
    causes = {"valid_from": fact.start_cause, "valid_to": fact.end_cause}
    return [bound for bound in fact.inferred if not causes[bound]]


def _dates(fact: r.Fact) -> str:
    names = {"valid_from": "start" if fact.kind == STATE else "date", "valid_to": "end"}
    inferred = " and ".join(names[bound] for bound in _worked_out(fact))
    notes = [
        dates_text(fact.valid_from, fact.valid_to, fact.status, fact.kind, fact.end_is_limit),
        inferred and f"{inferred} inferred",
        "start unknown" * fact.uncertain,
    ]
    return ", ".join(filter(None, notes))


def _source(fact: r.Fact) -> str:
    first, more = fact.evidence[0], max(fact.evidence_total, len(fact.evidence)) - 1
    causes = (("start", fact.start_cause), ("end", fact.end_cause))
    inferred = [f"{bound} inferred from {cause}" for bound, cause in causes if cause and cause != first.document]
    return "\n".join([f"{first.document}:{first.start}-{first.end}" + (f" +{more}" if more else ""), *inferred])
