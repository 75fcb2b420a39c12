"""Crowds keep a name that thousands of documents use as cheap to resolve as one that a few dozen use.

Of the forms that are alike in all but their document and neighbours, those with the lowest ids lead: they are
resolved. The rest are a crowd, which is only counted, and which goes where most of its leaders go. Ids are hashes, so
the leaders are a fair sample, and the same in whatever order the documents came.
"""

from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence

from factloom.graph.forms import PERSON
from factloom.records import CrowdRow, FormRow, digest, grouped

LEADERS = 32

# A key and a document that a merge or a split points at. Such a form always leads, and for itself alone.
Pins = Container[tuple[str, str]]


def key_mark(key: str) -> str:
    """Crowds hold no name, so that a purge has none to erase."""
    return digest(key, length=16)


def crowd_of(form: FormRow) -> str | None:
    """A lone given name is told apart by its neighbours alone, and each of an agent's patches counts."""
    if form.profile or (form.kind == PERSON and " " not in form.key and not form.anchor):
        return None
    said = form.key, form.kind, form.type, form.name, form.aliases, form.marks, form.alias_keys, form.short_keys
    # No key opens with a space.
    return " " + digest(*said, form.anchor, bool(form.description), length=16)


def samples(forms: Iterable[FormRow], pins: Pins) -> dict[str, list[FormRow]]:
    """The forms that could be in each crowd, the lowest id first."""
    free = sorted((form for form in forms if (form.key, form.document) not in pins), key=lambda form: form.id)
    return {id: found for id, found in grouped(free, crowd_of).items() if id}


def counted(crowd: CrowdRow, joining: Sequence[FormRow], leaving: Sequence[FormRow]) -> CrowdRow:
    def totals(forms: Sequence[FormRow]) -> tuple[int, int]:
        return sum(form.mentions for form in forms), sum(len(form.passages) for form in forms)

    more, fewer = totals(joining), totals(leaving)
    return crowd._replace(
        forms=crowd.forms + len(joining) - len(leaving),
        mentions=crowd.mentions + more[0] - fewer[0],
        passages=crowd.passages + more[1] - fewer[1],
        floor=min([crowd.floor, *(form.id for form in joining)]),
    )


def weights(crowds: Iterable[CrowdRow], leaders: Mapping[str, Sequence[FormRow]]) -> dict[str, float]:
    """How many forms each leader of a crowd stands for."""
    return {form.id: 1 + crowd.forms / len(leaders[crowd.id]) for crowd in crowds for form in leaders[crowd.id]}


def followed(leaders: Sequence[FormRow], entity_of: Mapping[str, str]) -> str:
    return Counter(entity_of[form.id] for form in leaders).most_common(1)[0][0]
