"""Keep the sentences that a model cites, unless they are out of range or plainly about something else."""

import re
from typing import NamedTuple

from factloom.extract.findings import Name, Value
from factloom.extract.grounding.names import Names
from factloom.extract.grounding.text import ABOVE, ChunkText
from factloom.extract.reply import RawFact
from factloom.text.languages import ENGLISH
from factloom.text.terms import terms

_PERSONAL = "he|she|they|him|her|them|his|their|i|we|my|our|me|us|you|your"
_PERSONAL_PRONOUN = re.compile(rf"\b(?:{_PERSONAL})\b", re.IGNORECASE)
_REFERS_BACK = re.compile(rf"\b(?:{_PERSONAL}|it|its|the)\b", re.IGNORECASE)
_OPENS_WITH_A_NAME = re.compile(r"[A-Z]\w+ [A-Z]\w+ [a-z]")
# How many sentences after a name a pronoun may still stand for it.
_PRONOUN_REACH = 3


class Ends(NamedTuple):
    """A fact's subject and object, and the sentences that hold its subject, its object and its dates."""

    subject: Name
    object: Name | Value
    subject_at: set[int]
    object_at: set[int]
    dates_at: set[int]


def cited_by(raw: RawFact, text: ChunkText) -> list[int]:
    """The sentences that exist among those that a model cites, counted from 0."""
    return sorted({number - 1 for number in raw.sentences if 0 < number <= len(text.sentences)})


def supporting_sentences(raw: RawFact, ends: Ends, text: ChunkText) -> list[int]:
    """The cited sentences if they stand, else the one that the names point to, if there is one."""
    cited = cited_by(raw, text)
    relation = set(terms(raw.relation.replace("_", " ")))
    both = ends.subject_at & ends.object_at - {ABOVE}
    if cited and _stands(cited, raw, ends, text, is_said_elsewhere=any(relation & text.terms[at] for at in both)):
        return cited
    candidates = ends.object_at - {ABOVE} or ends.subject_at - {ABOVE}
    if not candidates:
        return cited
    return [max(candidates, key=lambda at: (len(relation & text.terms[at]), at in both, at in cited, -at))]


def _stands(cited: list[int], raw: RawFact, ends: Ends, text: ChunkText, *, is_said_elsewhere: bool) -> bool:
    named = [bool(found.intersection(cited)) for found in (ends.subject_at, ends.object_at)]
    said = set(terms(f"{raw.relation.replace('_', ' ')} {raw.statement}"))
    said -= set(terms(f"{ends.subject.text} {ends.object.text}"))
    if all(named) or any(said & text.terms[at] for at in cited):
        return True
    if is_said_elsewhere:
        return any(named) and bool(ends.dates_at.intersection(cited))
    if any(named) or ends.dates_at.intersection(cited):
        return True
    follows_a_name = any(0 < cited[0] - at <= _PRONOUN_REACH for at in ends.subject_at | ends.object_at if at != ABOVE)
    has_a_pronoun = any(_PERSONAL_PRONOUN.search(text.sentences[at]) for at in cited)
    # Other languages have other pronouns, or leave them out.
    return follows_a_name and (has_a_pronoun or text.language != ENGLISH)


def is_about_another(numbers: list[int], raw: RawFact, ends: Ends, text: ChunkText, names: Names) -> bool:
    """Whether the sentence opens with a third name in the subject's place, and no word could stand for the subject."""
    if ends.subject_at.intersection([ABOVE, *numbers]) or any(_REFERS_BACK.search(text.sentences[n]) for n in numbers):
        return False
    start = text.spans[numbers[0]].start
    openers = [
        name
        for name, places in names.places.items()
        if any(place.start == start and place.sentence != ABOVE for place in places)
    ]
    if not openers:
        return bool(_OPENS_WITH_A_NAME.match(text.sentences[numbers[0]])) and ends.subject.type in ("", "person")
    # A statement that has the third name too shows that the model did not mistake one for the other.
    if ends.object in openers or any(name.text in raw.statement for name in openers):
        return False
    return any(name.type == ends.subject.type or "" in (name.type, ends.subject.type) for name in openers)
