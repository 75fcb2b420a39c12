"""A fact as one source states it, which is what reports and answers are written from."""

import json
from typing import NamedTuple

from factloom.core.records import EvidenceRow, FactRow, digest
from factloom.graph.wording import dates_of, dates_text
from factloom.text.terms import terms


class Excerpt(NamedTuple):
    """A fact with one piece of its evidence.

    Attributes:
        triple: The subject's name, the relation and the object's name or value.
        names: The names of the fact's entities.
        quote: The source's sentence.
        descriptions: What the same source says that each of the entities is, if that was loaded.
    """

    fact: FactRow
    evidence: EvidenceRow
    triple: str
    names: tuple[str, ...]
    quote: str
    descriptions: tuple[str, ...] = ()

    @property
    def unnamed(self) -> int:
        """How many of the entities the sentence leaves to a pronoun or to its context."""
        return sum(not any(word in self.quote for word in name.split()) for name in self.names)

    @property
    def text(self) -> str:
        """The model's statement or else the triple, with its label, dates and qualifiers."""
        return noted(self.evidence.wording or self.triple, days_of(self.fact), self.evidence.properties)

    @property
    def line(self) -> str:
        """All that a reader needs of it. A bare triple says too little without its sentence."""
        return self.text if self.evidence.wording else f"{self.text}: {self.quote}"

    @property
    def basis(self) -> str:
        """A hash of everything in it that a report's writer may see."""
        row = self.evidence
        details = [row.properties] if row.properties else []
        if row.wording:
            # The relation is not shown, so the report outlives its being given another name.
            return self._hash(row.wording, row.stated, *self.names, *details, *filter(None, self.descriptions))
        return self._hash(self.triple, *details, *filter(None, self.descriptions))

    @property
    def bases(self) -> set[str]:
        """The bases that it bears out: a writer may have seen it without descriptions, or only with its sentence."""
        return {self.basis, self._replace(descriptions=()).basis, self._hash(self.triple)}

    def _hash(self, said: str, *details: str | None) -> str:
        # Stored reports hold this hash. It tells no event from a state and no limit from an end, as theirs did not.
        fact = self.fact
        dates = dates_text(fact.valid_from, fact.valid_to, fact.status)
        text = f"{said} ({dates})" if dates else said
        return digest(text, self.quote, *([] if fact.can_hold else [fact.kind]), *details, length=16)


def triple_of(fact: FactRow, names: tuple[str, ...]) -> str:
    return f"{names[0]} {fact.relation} {fact.object if fact.value_type else names[1]}"


def days_of(fact: FactRow) -> str:
    """A fact's label and dates. Instants are cut to their day, which is all that a prompt needs of them."""
    start, end = (date and date.partition("T")[0] for date in (fact.valid_from, fact.valid_to))
    return dates_of(fact._replace(valid_from=start, valid_to=end))


def noted(said: str, dates: str, properties: str) -> str:
    """A statement, followed in brackets by its dates and by the qualifiers that it does not spell out."""
    values = {
        name: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        for name, value in qualifiers_beyond(said, properties).items()
    }
    notes = "; ".join(filter(None, [dates, *(f"{name}: {value}" for name, value in values.items())]))
    return f"{said} ({notes})" if notes else said


def qualifiers_beyond(said: str, properties: str) -> dict[str, object]:
    """The qualifiers whose values are not already words of a statement."""
    words = set(terms(said)) if properties else set()
    qualifiers = json.loads(properties or "{}")
    # The two were read from the statement's own amount, and the number would mislead without its unit.
    if isinstance(unit := qualifiers.get("unit"), str) and unit in said and any(map(str.isnumeric, said)):
        qualifiers |= dict.fromkeys(("amount", "unit"))
    return {
        name: value
        for name, value in qualifiers.items()
        if value is not None and not (isinstance(value, str) and words.issuperset(terms(value) or [value]))
    }


def label_of(fact: FactRow) -> str:
    """The word that marks a plan, a claim or a denial, or "" for a fact that can hold."""
    return dates_text(None, None, "", fact.kind)
