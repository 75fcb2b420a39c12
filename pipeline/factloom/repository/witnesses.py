"""What the judge is shown of each side of a merge candidate: a name, as one document uses it."""

from collections.abc import Sequence
from typing import NamedTuple

from factloom.core.records import HOLDING_KINDS, FormRow, MentionRow, StatementRow, cover, grouped
from factloom.repository.merge_candidates import MergeCandidate
from factloom.repository.tables import Repository
from factloom.text.encoding import one_line
from factloom.text.names import name_key

_AROUND, _LONGEST_MENTION, _LONGEST_PART = 60, 100, 90
_FACTS_SHOWN = 2


class Witness(NamedTuple):
    """All of it comes from the form's document, so a purge of that document finds every reply that saw it."""

    form: FormRow
    context: str
    facts: tuple[str, ...]
    source: str

    def __str__(self) -> str:
        about = ", ".join(filter(None, [self.form.type, _shortened(self.form.description)]))
        text = self.form.name + (f" ({about})" if about else "") + f": “{self.context}”"
        text += f" Facts: {'; '.join(self.facts)}." if self.facts else ""
        text += f" From: {self.source}." if self.source else ""
        # A bar parts the two sides of a line.
        return one_line(text).replace("|", "/")


def witnesses(repo: Repository, candidates: Sequence[MergeCandidate]) -> list[tuple[Witness, Witness]]:
    forms = {form for candidate in candidates for form in (candidate.first, candidate.second)}
    documents = repo.documents.get(form.document for form in forms)
    mentions = grouped(repo.mentions.find(document=documents), lambda row: row.document)
    statements = grouped(repo.statements.find(document=documents), lambda row: row.document)
    passages = repo.passages.get(id for form in forms for id in form.passages)

    def witness(form: FormRow, other: FormRow) -> Witness:
        document = documents[form.document]
        order = {id: at for at, id in enumerate(document.passages)}
        own = (row for row in mentions.get(form.document, ()) if cover(row.full_name, row.type) in form.covers)
        # A text says what a thing is where it first names it.
        first = min(own, key=lambda row: (name_key(row.name) != form.key, order[row.passage], row.start), default=None)
        context = _context(first, passages[first.passage].text) if first else ""
        source = ", ".join(filter(None, [_shortened(document.title or ""), (document.day or document.date or "")[:10]]))
        return Witness(form, context, _telling_facts(statements.get(form.document, ()), form, other), source)

    return [(witness(pair.first, pair.second), witness(pair.second, pair.first)) for pair in candidates]


def _context(mention: MentionRow, text: str) -> str:
    start, end = max(0, mention.start - _AROUND), min(mention.end, mention.start + _LONGEST_MENTION) + _AROUND
    # A word that is cut in two is left out, unless the script has no spaces to show where words end.
    first = text.find(" ", start, mention.start) + 1 if start else 0
    last = text.rfind(" ", mention.end, end) if end < len(text) else -1
    return text[first or start : last if last > 0 else end].strip()


def _telling_facts(statements: Sequence[StatementRow], form: FormRow, other: FormRow) -> tuple[str, ...]:
    """Facts with a name that the other side also has a fact with come first, and then dated ones."""
    shared = {other.key, *other.neighbours} - {form.key}

    def rank(row: StatementRow) -> tuple[bool, bool, int, str]:
        is_shared = not shared.isdisjoint(map(name_key, (row.subject, row.object)))
        return not is_shared, not (row.valid_from or row.valid_to), row.start, row.id

    own = (
        row
        for row in statements
        if cover(row.subject, row.subject_type) in form.covers or cover(row.object, row.object_type) in form.covers
    )
    return tuple(dict.fromkeys(map(_fact_text, sorted(own, key=rank))))[:_FACTS_SHOWN]


def _fact_text(row: StatementRow) -> str:
    dates = "..".join(bound[:10] for bound in (row.valid_from or "", row.valid_to or "")).removesuffix("..")
    notes = ", ".join(filter(None, [dates, "" if row.kind in HOLDING_KINDS else row.kind]))
    text = f"{row.subject} {row.relation.replace('_', ' ')} {_shortened(row.object)}"
    return f"{text} ({notes})" if notes else text


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_PART else text[:_LONGEST_PART].rsplit(" ", 1)[0] + "…"
