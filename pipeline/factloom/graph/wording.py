"""Facts in words, as people and models see them."""

from collections.abc import Mapping
from textwrap import shorten

from factloom.core.records import EntityRow, FactRow
from factloom.text.encoding import one_line

_LONGEST_QUOTE = 400


def dates_text(valid_from: str | None, valid_to: str | None, status: str) -> str:
    if valid_from and valid_to:
        dates = f"{valid_from} to {valid_to}"
    elif valid_to:
        dates = f"until {valid_to}"
    elif valid_from:
        dates = f"from {valid_from}, ended" if status == "ended" else f"from {valid_from}"
    else:
        dates = "ended" if status == "ended" else ""
    return ", ".join(filter(None, [dates, "conflicting" if status == "conflicting" else ""]))


def fact_text(fact: FactRow, entities: Mapping[str, EntityRow]) -> str:
    target = fact.object if fact.value_type else entities[fact.object].name
    dates = dates_text(fact.valid_from, fact.valid_to, fact.status)
    return f"{entities[fact.subject].name} {fact.relation} {target}" + (f" ({dates})" if dates else "")


def quotation(text: str) -> str:
    line = one_line(text)
    if len(line) <= _LONGEST_QUOTE:
        return line
    shortened = shorten(line, _LONGEST_QUOTE, placeholder=" …")
    return shortened if len(shortened) > 2 else line[:_LONGEST_QUOTE]
